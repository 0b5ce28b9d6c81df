//! Which of a page's units its true text is made of.

use html::dom::{Dom, NodeId};
use html::extract::outline::{Contents, Outline};
use rustc_hash::{FxHashMap, FxHashSet};

/// Matches start from this many words in a row.
const SEED_WORDS: usize = 3;
/// A seed that the truth has more often than this is tried only at its first places.
const MAX_PLACES: usize = 40;

/// How many units from a match a stray word may be.
const MAX_REACH: usize = 10;

pub fn unit_text(dom: &Dom, outline: &Outline, unit: usize) -> String {
    let shown =
        outline.units[unit].nodes.clone().map(NodeId).filter(|node| outline.contents[node.index()] != Contents::Hidden);
    shown.map(|node| dom.text(node).unwrap_or(if matches!(dom.tag(node), "br" | "div") { " " } else { "" })).collect()
}

/// For each unit, the share of its words that the truth has. Each true word is used once, the longest runs first,
/// so that a menu entry or a teaser does not take the credit for the same words in the text.
pub fn label(units: &[Vec<u64>], truth: &[u64]) -> Vec<f32> {
    let page = units.concat();
    let mut page_used = vec![false; page.len()];
    let mut truth_used = vec![false; truth.len()];
    for (length, at, from) in common_runs(&page, truth) {
        let free: Vec<_> = (0..length).filter(|step| !page_used[at + step] && !truth_used[from + step]).collect();
        if free.len() >= SEED_WORDS {
            for step in free {
                page_used[at + step] = true;
                truth_used[from + step] = true;
            }
        }
    }
    let mut used = page_used.into_iter();
    let mut matched: Vec<_> =
        units.iter().map(|unit| used.by_ref().take(unit.len()).filter(|&used| used).count()).collect();

    // What is left of the truth, reordered or too short for a run, goes to the units nearest to matched text.
    let mut left = FxHashMap::<u64, usize>::default();
    for (&word, is_used) in truth.iter().zip(truth_used) {
        if !is_used {
            *left.entry(word).or_default() += 1;
        }
    }
    for unit in by_distance(&matched, units) {
        let available = units[unit].iter().filter(|word| left.get(word).is_some_and(|&count| count > 0)).count();
        if 4 * (matched[unit] + available) >= 3 * units[unit].len() {
            for word in &units[unit] {
                if let Some(count) = left.get_mut(word).filter(|count| **count > 0 && matched[unit] < units[unit].len())
                {
                    *count -= 1;
                    matched[unit] += 1;
                }
            }
        }
    }
    units.iter().zip(matched).map(|(unit, matched)| matched as f32 / unit.len().max(1) as f32).collect()
}

/// The maximal runs of words that both have, as length and starts, longest first.
fn common_runs(page: &[u64], truth: &[u64]) -> Vec<(usize, usize, usize)> {
    let mut places = FxHashMap::<&[u64], Vec<usize>>::default();
    for (from, seed) in truth.windows(SEED_WORDS).enumerate() {
        places.entry(seed).or_default().push(from);
    }
    let mut runs = Vec::new();
    for (at, seed) in page.windows(SEED_WORDS).enumerate() {
        for &from in places.get(seed).into_iter().flatten().take(MAX_PLACES) {
            if at == 0 || from == 0 || page[at - 1] != truth[from - 1] {
                let length = page[at..].iter().zip(&truth[from..]).take_while(|(a, b)| a == b).count();
                runs.push((length, at, from));
            }
        }
    }
    runs.sort_by_key(|&(length, ..)| std::cmp::Reverse(length));
    runs
}

/// The units that are near one that is mostly matched, nearest first.
fn by_distance(matched: &[usize], units: &[Vec<u64>]) -> Vec<usize> {
    let is_anchor = |&unit: &usize| matched[unit] >= SEED_WORDS && 2 * matched[unit] > units[unit].len();
    let anchors: Vec<_> = (0..units.len()).filter(is_anchor).collect();
    let distance = |unit: usize| {
        let next = anchors.partition_point(|&anchor| anchor < unit);
        anchors[next.saturating_sub(1)..].iter().take(2).map(|anchor| anchor.abs_diff(unit)).min()
    };
    let mut near: Vec<_> =
        (0..units.len()).filter(|&unit| distance(unit).is_some_and(|distance| distance <= MAX_REACH)).collect();
    near.sort_by_cached_key(|&unit| distance(unit));
    near
}

/// The units that the truth leaves out only because it stops early, as when it gives the first posts of a thread: they
/// come after its end, and are built like several that it has. A reader wants them, so they are not trained on.
pub fn abridged(outline: &Outline, labels: &[f32]) -> Vec<usize> {
    let mut wanted = FxHashMap::<u32, usize>::default();
    let mut seen = FxHashSet::default();
    let last = labels.iter().rposition(|&label| label > 0.5).unwrap_or(0);
    let mut left_out = Vec::new();
    for (unit, &label) in labels.iter().enumerate().filter(|&(unit, _)| outline.unit_words(unit) >= 10.0) {
        let count = wanted.entry(outline.region_of(unit).path).or_default();
        *count += usize::from(label > 0.5);
        if seen.insert(outline.units[unit].fingerprint) && label < 0.5 && *count >= 3 && unit > last {
            left_out.push(unit);
        }
    }
    left_out
}
