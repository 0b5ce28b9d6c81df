//! Measures over runs of units.

use std::ops::Range;

use super::model::Row;
use super::outline::Outline;

/// Sums of one number per unit, over any range of units.
pub struct Running(Vec<f64>);

impl Running {
    pub fn of(values: impl Iterator<Item = f32>) -> Self {
        // `scan` would hide the length from `collect`, which would then grow the vector in steps.
        let mut sum = 0.0;
        let sums = values.map(|value| {
            sum += f64::from(value);
            sum
        });
        Self([0.0].into_iter().chain(sums).collect())
    }

    pub fn over(&self, units: &Range<usize>) -> f32 {
        (self.0[units.end] - self.0[units.start]) as f32
    }
}

/// How near each region is to a landmark: the smallest region that holds both.
pub struct Landmark {
    pub units: Range<usize>,
    common: Vec<usize>,
}

impl Landmark {
    pub fn at(outline: &Outline, units: Range<usize>) -> Self {
        let mut common = Vec::with_capacity(outline.regions.len());
        for (index, region) in outline.regions.iter().enumerate() {
            let holds = index == 0 || (region.units.start <= units.start && units.end <= region.units.end);
            common.push(if holds { index } else { common[region.parent] });
        }
        Self { units, common }
    }

    /// The region whose units have the greatest sum of `gain`.
    pub fn best(outline: &Outline, gain: impl Fn(usize) -> f32) -> Self {
        let gains = Running::of((0..outline.units.len()).map(gain));
        let best = outline.regions.iter().max_by(|a, b| gains.over(&a.units).total_cmp(&gains.over(&b.units)));
        Self::at(outline, best.map_or(0..0, |region| region.units.clone()))
    }

    pub fn describe(&self, outline: &Outline, unit: usize, row: &mut impl Row) {
        let common = &outline.regions[self.common[outline.units[unit].region]];
        let (units_away, words_away) = if unit < self.units.start {
            (-((self.units.start - unit) as f32), -outline.word_count(unit..self.units.start))
        } else if unit >= self.units.end {
            ((unit + 1 - self.units.end) as f32, outline.word_count(self.units.end..unit) + 1.0)
        } else {
            (0.0, 0.0)
        };
        row.put("units from the landmark", units_away);
        row.put("words from the landmark", words_away);
        row.put("share of the region that holds the landmark too", outline.share(common));
        row.put("depth below that region", (outline.region_of(unit).depth - common.depth) as f32);
    }
}
