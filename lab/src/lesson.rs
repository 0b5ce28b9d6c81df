//! A page with a label and a training weight for each of its units.

use std::path::Path;
use std::{fs, io};

use html::dom::{Dom, NodeId};
use html::extract::features::Features;
use html::extract::outline::Outline;
use html::extract::{Selection, Verdict, choice, select, verdict};

use crate::corpus::Sample;
use crate::labels::{abridged, label, unit_text};
use crate::score::{visible_text, word_f1, words};

/// The sites are dealt into this many folds, each of which is held out in turn.
pub const FOLDS: u32 = 4;
/// Words added to a text's size, so that the units of a tiny page do not weigh too much.
const SMOOTHING_WORDS: f32 = 200.0;

pub struct Lesson<'a> {
    pub sample: &'a Sample,
    pub dom: Dom,
    pub outline: Outline,
    pub labels: Vec<f32>,
    /// How much keeping each unit changes the page's F1, roughly, in hundredths.
    pub weights: Vec<f32>,
}

impl<'a> Lesson<'a> {
    pub fn of(sample: &'a Sample) -> Self {
        let dom = Dom::parse(&String::from_utf8_lossy(&sample.html));
        let outline = Outline::of(&dom);
        let units: Vec<_> = (0..outline.units.len()).map(|unit| words(&unit_text(&dom, &outline, unit))).collect();
        let truth = words(sample.truth("main_content"));
        let labels = label(&units, &truth);

        let size = truth.len() as f32;
        let found: f32 = units.iter().zip(&labels).map(|(unit, label)| unit.len() as f32 * label).sum();
        // A page counts for less if much of its ground truth is missing from its HTML.
        let trust = sample.weight * (found / size.max(1.0)).powi(2);
        let weight = |unit: &Vec<u64>| trust * (100.0 * (unit.len() as f32 + 2.0) / (size + SMOOTHING_WORDS)).min(5.0);
        let mut weights: Vec<_> = units.iter().map(weight).collect();
        for unit in abridged(&outline, &labels) {
            weights[unit] = 0.0;
        }
        Self { sample, dom, outline, labels, weights }
    }

    /// The first weights assume an output as long as the ground truth. This rescales them to the length that these
    /// probabilities predict. Otherwise a page whose ground truth is only its first paragraph would outweigh dozens
    /// of fully labelled pages.
    pub fn rescale_weights(&mut self, probabilities: &[f32]) {
        let size = words(self.sample.truth("main_content")).len() as f32 + SMOOTHING_WORDS;
        let kept = probabilities
            .iter()
            .enumerate()
            .map(|(unit, probability)| probability * self.outline.unit_words(unit))
            .sum::<f32>();
        for weight in &mut self.weights {
            *weight *= 2.0 * size / (size + kept + SMOOTHING_WORDS);
        }
    }

    pub fn fold(&self) -> u32 {
        self.sample.site() % FOLDS
    }

    /// The score of the Markdown that a selection gives.
    pub fn f1(&self, selection: &Selection) -> f32 {
        let is_read = verdict(&self.dom, selection) == Verdict::Usable;
        let blocks = if is_read { html::render(&self.dom, selection, &self.sample.url) } else { Vec::new() };
        word_f1(&visible_text(&blocks), self.sample.truth("main_content"))
    }

    /// What the product selects, given these probabilities.
    pub fn selection(&self, features: &Features, probabilities: &[f32]) -> Selection {
        select(&self.dom, &self.outline, || (choice::choose(&self.dom, features, probabilities), features.class()))
    }

    /// Writes the page's score, then a line for each unit: kept or not, probability, label, tag and text.
    pub fn explain(&self, features: &Features, probabilities: &[f32], folder: &Path) -> io::Result<()> {
        let selection = &self.selection(features, probabilities);
        let wanted: Vec<_> = self.labels.iter().map(|&label| label > 0.45).collect();
        let best = self.f1(&Selection::of_units(&self.dom, &self.outline, &wanted));
        let is_kept = |unit: usize| {
            let mut nodes = self.outline.units[unit].nodes.clone().map(NodeId);
            nodes.any(|node| selection.keeps(node) && self.dom.is_text(Some(node)))
        };
        let line = |unit: usize| {
            let text = unit_text(&self.dom, &self.outline, unit).split_whitespace().collect::<Vec<_>>().join(" ");
            let tag = self.dom.tag(self.outline.region_of(unit).element);
            format!(
                "{} {:.2} {:.1} {tag} {text}\n",
                if is_kept(unit) { '+' } else { '-' },
                probabilities[unit],
                self.labels[unit]
            )
        };
        let Sample { name, kind, url, .. } = self.sample;
        let head = format!("{:.3} of {best:.3} {kind} {url} taken for {:?}\n", self.f1(selection), features.class());
        fs::create_dir_all(folder)?;
        fs::write(folder.join(format!("{name}.txt")), head + &(0..self.labels.len()).map(line).collect::<String>())
    }
}
