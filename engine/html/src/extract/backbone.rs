//! An article's paragraphs are made from one template. Where a unit stands among them, and in what kind of box
//! between them, tells a teaser, a caption or an appeal from the text in any language.

use rustc_hash::FxHashMap;

use super::model::Row;
use super::outline::{Outline, Region};
use super::ranges::Running;
use super::words::{Count, Word};

/// The units that play the page's weightiest part.
pub struct Backbone<'a> {
    outline: &'a Outline,
    units: Vec<usize>,
    /// For each unit and the end, how many of `units` are before it.
    ranks: Vec<u32>,
    /// Their weights.
    weights: Running,
    /// Their share of all weight.
    share: f32,
    /// For each region, the outermost around it that has none of them; or itself.
    boxes: Vec<usize>,
}

impl<'a> Backbone<'a> {
    pub fn of(outline: &'a Outline, weight: impl Fn(usize) -> f32) -> Self {
        let all = 0..outline.units.len();
        let mut parts = FxHashMap::<Word, f32>::default();
        for unit in all.clone().filter(|&unit| weight(unit) > 0.0) {
            *parts.entry(outline.region_of(unit).path).or_default() += weight(unit);
        }
        let best = parts.iter().max_by(|a, b| a.1.total_cmp(b.1).then(a.0.cmp(b.0)));
        let is_member = |unit: usize| best.is_some_and(|(&path, _)| outline.region_of(unit).path == path);

        let mut units = Vec::new();
        let mut ranks = vec![0];
        for unit in all.clone() {
            if is_member(unit) {
                units.push(unit);
            }
            ranks.push(units.len() as u32);
        }
        let mut boxes = Vec::with_capacity(outline.regions.len());
        for (index, region) in outline.regions.iter().enumerate() {
            let around = &outline.regions[region.parent].units;
            let is_outermost = index == 0 || ranks[around.end] > ranks[around.start];
            boxes.push(if is_outermost { index } else { boxes[region.parent] });
        }
        let weights = Running::of(all.clone().map(|unit| if is_member(unit) { weight(unit) } else { 0.0 }));
        let share = weights.over(&all) / all.map(weight).sum::<f32>().max(1.0);
        Self { outline, units, ranks, weights, share, boxes }
    }

    /// The region that sets a unit apart from the backbone.
    pub fn box_of(&self, unit: usize) -> &'a Region {
        &self.outline.regions[self.boxes[self.outline.units[unit].region]]
    }

    /// The words from `unit` to the first of the backbone; negative if that comes earlier.
    pub fn words_from(&self, unit: usize) -> f32 {
        let first = self.units.first().copied().unwrap_or(0);
        self.outline.word_count(0..first) - self.outline.word_count(0..unit)
    }

    pub fn describe(&self, unit: usize, row: &mut impl Row) {
        let outline = self.outline;
        let [rank, next_rank] = [unit, unit + 1].map(|at| self.ranks[at] as usize);
        let previous = rank.checked_sub(1).map(|rank| self.units[rank]);
        let next = self.units.get(next_rank);
        row.flag("in the backbone", next_rank > rank);
        row.put("backbone's share", self.share);
        row.put("backbone before", self.weights.over(&(0..unit)));
        row.put("backbone after", self.weights.over(&(unit + 1..outline.units.len())));
        row.put("units since the backbone", previous.map_or(1000.0, |previous| (unit - previous) as f32));
        row.put("units until the backbone", next.map_or(1000.0, |next| (next - unit) as f32));

        let depth = self.units.first().map_or(0, |&first| outline.region_of(first).depth) as f32;
        let own_box = self.box_of(unit);
        row.put("depth below the backbone", outline.region_of(unit).depth as f32 - depth);
        row.put("box's depth below it", own_box.depth as f32 - depth);
        row.put("box's units", own_box.units.len() as f32);
        row.put("box's words", own_box.tally.get(Count::Words));
        row.put("box linked", own_box.tally.per_word(Count::LinkWords));
        row.put("box's images", own_box.tally.get(Count::Images));
        row.put("box's fields", own_box.tally.get(Count::Fields));
    }
}
