//! What the second forest knows besides: how the first judged a unit's neighbours, regions and peers.

use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::backbone::Backbone;
use super::features::Features;
use super::model::Row;
use super::ranges::{Landmark, Running};
use super::words::Word;

pub struct Context<'a> {
    features: &'a Features<'a>,
    probabilities: &'a [f32],
    /// Words, each counted by its probability of being content.
    content: Running,
    /// For each path, the sum of its units' probabilities and their number.
    peers: FxHashMap<Word, (f32, f32)>,
    /// For each text, the best probability of any copy of it.
    copies: FxHashMap<Word, f32>,
    /// For each word, how much likely content has it.
    topic: FxHashMap<Word, f32>,
    /// For each unit, where the next heading is.
    section_ends: Vec<usize>,
    near_content: Landmark,
    backbone: Backbone<'a>,
}

impl<'a> Context<'a> {
    pub fn of(features: &'a Features<'a>, probabilities: &'a [f32]) -> Self {
        let outline = features.outline;
        let words = |unit| outline.unit_words(unit);
        let mut peers = FxHashMap::<Word, (f32, f32)>::default();
        let mut copies = FxHashMap::<Word, f32>::with_capacity_and_hasher(outline.units.len(), FxBuildHasher);
        let mut topic = FxHashMap::<Word, f32>::default();
        for (index, (unit, &probability)) in outline.units.iter().zip(probabilities).enumerate() {
            let (sum, count) = peers.entry(outline.region_of(index).path).or_default();
            *sum += probability;
            *count += 1.0;
            let best = copies.entry(unit.fingerprint).or_default();
            *best = best.max(probability);
            if probability > 0.5 {
                outline.words[unit.text_words.clone()].iter().for_each(|&word| *topic.entry(word).or_default() += 1.0);
            }
        }
        let mut section_ends = vec![probabilities.len(); probabilities.len()];
        for unit in (1..probabilities.len()).rev() {
            section_ends[unit - 1] = if outline.region_of(unit).heading > 0 { unit } else { section_ends[unit] };
        }
        Self {
            features,
            probabilities,
            content: Running::of(probabilities.iter().enumerate().map(|(unit, probability)| probability * words(unit))),
            peers,
            copies,
            topic,
            section_ends,
            backbone: Backbone::of(outline, |unit| (probabilities[unit] - 0.5).max(0.0) * 2.0 * words(unit)),
            near_content: Landmark::best(outline, |unit| (probabilities[unit] - 0.5) * words(unit)),
        }
    }

    pub fn describe(&self, unit: usize, row: &mut impl Row) {
        let features = self.features;
        let outline = self.features.outline;
        let page = self.content.over(&(0..self.probabilities.len())).max(1.0);
        features.describe(unit, row);
        row.put("first probability", self.probabilities[unit]);
        for reach in [1, 3, 12] {
            let [before, after] = features.sides(unit, reach).map(|side| self.mean(&side));
            row.put("probability before", before);
            row.put("probability after", after);
            row.put("lesser of the two", before.min(after));
        }
        for region in outline.surroundings(unit).take(4) {
            row.put("region's probability", self.mean(&region.units));
            row.put("region's share of the content", self.content.over(&region.units) / page);
        }
        let item = features.item_of(unit);
        row.put("item's probability", item.map_or(-1.0, |item| self.mean(&item.units)));
        row.put("items' probability", item.map_or(-1.0, |item| self.mean(&outline.regions[item.parent].units)));
        let (sum, count) = self.peers[&outline.region_of(unit).path];
        row.put("peers' probability", sum / count);
        row.put("a copy's lead", self.copies[&outline.units[unit].fingerprint] - self.probabilities[unit]);
        let heading = features.heading_of(unit);
        row.put("heading's probability", self.probabilities[heading]);
        row.put("section's probability", self.mean(&(heading + 1..self.section_ends[unit])));
        for region in [outline.region_of(unit)].into_iter().chain(outline.surroundings(unit).take(1)) {
            let wider = &outline.regions[region.wider].units;
            row.put("probability earlier in the wider region", self.mean(&(wider.start..region.units.start)));
            row.put("probability later in it", self.mean(&(region.units.end..wider.end)));
        }
        features.describe_place(&self.backbone, unit, row);
        row.put("box's probability", self.mean(&self.backbone.box_of(unit).units));
        row.put("words on topic", self.on_topic(unit));
        self.near_content.describe(outline, unit, row);
        row.put("best region's probability", self.mean(&self.near_content.units));
        row.put("best region's share of the content", self.content.over(&self.near_content.units) / page);
        row.put("share of content before", self.content.over(&(0..unit)) / page);
        row.put("content after", self.content.over(&(unit + 1..self.probabilities.len())));
    }

    /// The probability of a word in these units, or -1 if they have none.
    fn mean(&self, units: &Range<usize>) -> f32 {
        let words = self.features.outline.word_count(units.clone());
        if words > 0.0 { self.content.over(units) / words } else { -1.0 }
    }

    /// The share of a unit's words that other likely content has too.
    fn on_topic(&self, unit: usize) -> f32 {
        let outline = self.features.outline;
        let words = &outline.words[outline.units[unit].text_words.clone()];
        let own = f32::from(self.probabilities[unit] > 0.5);
        let shared = words.iter().filter(|word| self.topic.get(word).is_some_and(|&count| count > own));
        shared.count() as f32 / words.len().max(1) as f32
    }
}
