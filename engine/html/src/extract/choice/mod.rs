//! From chances to a decision for each unit, such that a reader finds the text whole.

mod clutter;
mod items;
mod manual;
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

pub fn choose(dom: &Dom, features: &Features, chances: &[f32]) -> Vec<bool> {
    let outline = features.outline;
    let mut chances = items::evened(features, chances);
    clutter::rule_out(outline, features.headline, &mut chances);
    let cut = best_cut(outline, &chances);
    let mut choice = Choice { dom, outline, kept: chances.iter().map(|&chance| chance > cut).collect() };
    let class = match features.class() {
        class if class != PageClass::Forum && choice.teaches_code() => PageClass::Documentation,
        class => class,
    };
    match class {
        PageClass::Documentation => choice.complete_manual(features.headline),
        PageClass::Listing => choice.keep_the_listing(features),
        PageClass::Forum => choice.name_authors(features),
        _ => {}
    }
    choice.fill_holes();
    choice.keep_what_is_introduced();
    choice.complete_lists_and_tables();
    choice.keep_labels();
    choice.complete_tabs();
    choice.keep_footnotes();
    choice.keep_prices(features);
    choice.drop_repeats(class);
    choice.match_headings(features);

    if let Some(headline) = features.headline {
        choice.keep_headline(headline);
        choice.keep_standfirst(headline);
    }
    choice.kept
}

/// The least chance worth keeping: the one that gives the best expected F1 over words.
fn best_cut(outline: &Outline, chances: &[f32]) -> f32 {
    let mut units: Vec<_> =
        chances.iter().enumerate().map(|(unit, &chance)| (chance, outline.unit_words(unit))).collect();
    units.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let content: f32 = units.iter().map(|(chance, words)| chance * words).sum();
    let (mut right, mut taken, mut best) = (0.0, 0.0, 0.0f32);
    for (chance, words) in units {
        (right, taken) = (right + chance * words, taken + words);
        best = best.max(2.0 * right / (taken + content));
    }
    // One more word raises F1 exactly when its chance is above half of F1.
    best / 2.0
}

struct Choice<'a> {
    dom: &'a Dom,
    outline: &'a Outline,
    kept: Vec<bool>,
}

impl Choice<'_> {
    /// Keeps `units`, but for the controls and clutter among them that `around` is not part of.
    fn invite(&mut self, units: Range<usize>, around: &Region) {
        for unit in units {
            let hints = self.outline.region_of(unit).hints.without(around.hints);
            self.kept[unit] |= !hints.any(UNINVITED) || (hints.has(Hint::Note) && !hints.has(Hint::Control));
        }
    }
}
