//! From probabilities to a decision for each unit, such that a reader finds the text whole.

pub(super) mod inserts;
mod items;
mod prose;
mod repeats;

use std::ops::Range;

use super::PageClass;
use super::features::Features;
use super::hints::{Hint, Hints};
use super::outline::{Outline, Region};
use crate::dom::Dom;

/// What is not kept merely for standing among kept text.
const UNINVITED: Hints =
    Hints::CLUTTER.with(Hints::FURNITURE).with(Hints::of(&[Hint::Control, Hint::AriaHidden, Hint::Noscript]));

pub fn choose(dom: &Dom, features: &Features, probabilities: &[f32]) -> Vec<bool> {
    let outline = features.outline;
    let probabilities = items::evened(features, probabilities);
    let cut = best_cut(outline, &probabilities);
    let kept = probabilities.iter().map(|&probability| probability > cut).collect();
    let mut choice = Choice { dom, outline, probabilities, kept };
    let class = features.class();
    match class {
        PageClass::Listing => choice.keep_the_listing(features),
        PageClass::Forum | PageClass::Article => choice.name_authors(features, class),
        _ => {}
    }
    choice.fill_holes(features.is_news && class == PageClass::Article);
    choice.keep_plain_sections();
    choice.keep_what_is_introduced();
    choice.complete_lists_and_tables();
    choice.keep_labels();
    choice.complete_tabs();
    choice.keep_footnotes();
    choice.keep_endnotes();
    choice.keep_prices(features);
    if let Some(headline) = features.headline
        && class != PageClass::Documentation
    {
        choice.drop_inserts(headline, class);
    }
    choice.drop_repeats(class);
    choice.match_headings(features);

    if let Some(headline) = features.headline {
        choice.keep_headline(headline);
        choice.keep_standfirst(headline);
    }
    choice.kept
}

/// The least probability worth keeping: the one that gives the best expected F1 over words.
fn best_cut(outline: &Outline, probabilities: &[f32]) -> f32 {
    let mut units: Vec<_> =
        probabilities.iter().enumerate().map(|(unit, &probability)| (probability, outline.unit_words(unit))).collect();
    units.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let content: f32 = units.iter().map(|(probability, words)| probability * words).sum();
    let mut right = 0.0;
    let mut taken = 0.0;
    let mut best = 0.0f32;
    for (probability, words) in units {
        right += probability * words;
        taken += words;
        best = best.max(2.0 * right / (taken + content));
    }
    // One more word raises F1 exactly when its probability is above half of F1.
    best / 2.0
}

struct Choice<'a> {
    dom: &'a Dom,
    outline: &'a Outline,
    probabilities: Vec<f32>,
    kept: Vec<bool>,
}

impl Choice<'_> {
    /// The probability of a word in these units.
    fn probability(&self, units: &Range<usize>) -> f32 {
        let content: f32 = units.clone().map(|unit| self.probabilities[unit] * self.outline.unit_words(unit)).sum();
        content / self.outline.word_count(units.clone()).max(1.0)
    }

    /// Keeps `units`, but for the controls and clutter among them that `around` is not part of.
    fn invite(&mut self, units: Range<usize>, around: &Region) {
        for unit in units {
            let hints = self.outline.region_of(unit).hints.without(around.hints);
            self.kept[unit] |= !hints.any(UNINVITED) || (hints.has(Hint::Note) && !hints.has(Hint::Control));
        }
    }
}
