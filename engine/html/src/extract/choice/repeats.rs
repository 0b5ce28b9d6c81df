//! Text that a page says twice: for a second screen size, in a carousel's clones, as a pull quote or a quoted post.

use rustc_hash::FxHashMap;

use super::Choice;
use crate::extract::PageClass;
use crate::extract::hints::{Hint, Hints};
use crate::extract::outline::{Outline, Region};
use crate::extract::ranges::Running;

/// A shorter repeat is a label.
const PASSAGE_WORDS: f32 = 10.0;
/// Far from its original, a shorter one may be a reminder.
const MOVED_WORDS: f32 = 20.0;
/// No small print is this long.
const SECTION_WORDS: f32 = 150.0;
/// In a thread, a shorter quotation shows what a post answers.
const LONG_QUOTE_WORDS: f32 = 40.0;

/// Which kept units repeat an earlier kept unit.
struct Repeats {
    fresh: Running,
    repeated: Running,
    /// The repeated sentences that play another part than their original does, unlike the small print of like items.
    moved: Running,
    /// For each unit, the original of the last repeat so far.
    originals: Vec<usize>,
}

impl Repeats {
    fn of(outline: &Outline, kept: &[bool]) -> Self {
        let mut firsts = FxHashMap::default();
        // One hash of 32 bits would collide on a long page.
        let text = |unit: usize| (outline.units[unit].fingerprint, outline.units[unit].pattern);
        let first = |unit: usize| kept[unit].then(|| *firsts.entry(text(unit)).or_insert(unit));
        let firsts: Vec<_> = (0..kept.len()).map(first).collect();
        let words_where = |test: &dyn Fn(usize, usize) -> bool| {
            let counts = |unit: usize| firsts[unit].is_some_and(|first| test(unit, first));
            Running::of((0..kept.len()).map(|unit| if counts(unit) { outline.unit_words(unit) } else { 0.0 }))
        };
        let originals = firsts.iter().enumerate().scan(0, |last, (unit, first)| {
            *last = first.filter(|&first| first < unit).unwrap_or(*last);
            Some(*last)
        });
        Self {
            fresh: words_where(&|unit, first| unit == first),
            repeated: words_where(&|unit, first| unit != first),
            moved: words_where(&|unit, first| {
                outline.unit_words(unit) >= PASSAGE_WORDS
                    && outline.region_of(unit).path != outline.region_of(first).path
            }),
            originals: originals.collect(),
        }
    }
}

impl Choice<'_> {
    /// Drops a region that says nothing new, unless the repeat may be meant: in code, a table, a refrain, a short
    /// quotation, or one entry after another.
    pub(super) fn drop_repeats(&mut self, class: PageClass) {
        let outline = self.outline;
        let repeats = Repeats::of(self.outline, &self.kept);
        let is_needless = |region: &Region| {
            let words = repeats.repeated.over(&region.units);
            let is_part = outline.regions[region.parent].hints.any(Hints::of(&[Hint::Table, Hint::Quote]));
            if words < PASSAGE_WORDS || is_part || region.hints.has(Hint::Code) {
                return false;
            }
            let fresh = repeats.fresh.over(&region.units);
            let original = repeats.originals[region.units.end - 1];
            if region.own_hints.has(Hint::Quote) && class == PageClass::Forum {
                // All that may be new is who is quoted.
                return words >= LONG_QUOTE_WORDS && fresh < PASSAGE_WORDS;
            }
            let is_refrain =
                region.own_hints.has(Hint::Paragraph) && outline.region_of(original).parent == region.parent;
            if fresh > 0.0 || original >= region.units.start || is_refrain {
                return false;
            }
            let follows_at_once = repeats.fresh.over(&(original + 1..region.units.start)) == 0.0;
            let is_in_running_text = region.units.len() == 1 && region.twins > 1;
            let is_moved = repeats.moved.over(&region.units) >= MOVED_WORDS && !is_in_running_text;
            follows_at_once || (class != PageClass::Documentation && (is_moved || words >= SECTION_WORDS))
        };
        let mut done = 0;
        for region in &outline.regions {
            if region.units.start >= done && is_needless(region) {
                self.kept[region.units.clone()].fill(false);
                done = region.units.end;
            }
        }
    }
}
