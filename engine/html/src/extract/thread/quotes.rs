//! Quotations of earlier posts.

use rustc_hash::FxHashMap;

use super::bodies::Body;
use crate::extract::hints::Hint;
use crate::extract::outline::Outline;

/// A shorter quotation shows which part of a post is answered. A longer one only says it all again.
const MIN_REPEATED_WORDS: f32 = 25.0;
/// A quotation may add this many words of its own, to say who is quoted.
const MAX_FRESH_WORDS: f32 = 12.0;
/// A shorter text may be equal to an earlier one by chance.
const MIN_TRACED_WORDS: f32 = 4.0;

/// For each body, the earlier one that it quotes first. A long quotation of that one is no longer `kept`.
pub fn trace(outline: &Outline, bodies: &[Body], kept: &mut [bool]) -> Vec<Option<usize>> {
    let mut sources = FxHashMap::default();
    let mut quoted = vec![None; bodies.len()];
    let is_quoted = |unit: usize| outline.region_of(unit).hints.has(Hint::Quote);
    let text = |unit: usize| (outline.units[unit].pattern, outline.unit_tally(unit).words());
    for (index, body) in bodies.iter().enumerate() {
        let units: Vec<_> = body.region.units.clone().collect();
        for run in units.chunk_by(|&a, &b| is_quoted(a) == is_quoted(b)) {
            if !is_quoted(run[0]) {
                for &unit in run {
                    sources.entry(text(unit)).or_insert(index);
                }
                continue;
            }
            let source_of = |&unit: &usize| sources.get(&text(unit)).copied().filter(|&source| source < index);
            let traced = run.iter().filter(|&&unit| outline.unit_words(unit) >= MIN_TRACED_WORDS).find_map(source_of);
            quoted[index] = quoted[index].or(traced);
            let words = |is_repeat: bool| -> f32 {
                let units = run.iter().filter(|unit| (source_of(unit) == quoted[index]) == is_repeat);
                units.map(|&unit| outline.unit_words(unit)).sum()
            };
            let opens_post = run[0] == body.region.units.start;
            if traced.is_some() && opens_post && words(true) >= MIN_REPEATED_WORDS && words(false) <= MAX_FRESH_WORDS {
                kept[run[0]..run[0] + run.len()].fill(false);
            }
        }
    }
    quoted
}
