//! Picks what a query asks for, and says how sure that is.

use std::ops::Range;

use doc::outline::Outline;

use crate::FocusStatus;
use crate::rank::{Relevance, SURE_COVERAGE, standing_out};

/// The coverage with which a heading or a signature alone names its section as the answer.
pub const SECTION_COVERAGE: f32 = 0.66;
/// A heading may have this much less coverage than the best block, and still name the answer.
const HEADING_ALLOWANCE: f32 = 0.15;
/// By meaning, it also has to be more likely than not that its section answers.
const MIN_SECTION_PROBABILITY: f32 = 0.5;
/// From this probability on, `hit` and `complete` are said. The estimate runs a little low, so those that reach it are
/// right nine times in ten or more.
pub const SURE_PROBABILITY: f32 = 0.85;

/// A section or entry that the query names, or else the best block or instruction.
pub struct Answer {
    pub blocks: Range<usize>,
    pub is_section: bool,
    pub status: FocusStatus,
}

impl Answer {
    /// None when nothing matches. `relevance` and `salience` are by block, and `groups` are blocks that stay together.
    pub fn find(page: &Outline, relevance: &[Relevance], salience: &[f32], groups: &[Range<usize>]) -> Option<Self> {
        let coverage = |index: usize| relevance[index].coverage;
        // Among equals, the first.
        let best_where = |test: &dyn Fn(usize) -> bool| {
            let matching = (0..page.blocks.len()).filter(|&index| relevance[index].score > 0.0 && test(index));
            matching.min_by(|&a, &b| salience[b].total_cmp(&salience[a]))
        };
        let is_links = |index: usize| page.blocks[index].is_navigation();
        // A link to the answer is not the answer, unless the text has no match.
        let best = match best_where(&|index| !page.is_heading(index) && !is_links(index)) {
            Some(text) if relevance[text].is_match() => text,
            text => {
                let links = best_where(&|index| relevance[index].is_match() && is_links(index));
                links.or(text).or_else(|| best_where(&|_| true))?
            }
        };
        let probability_of = |blocks: Range<usize>| {
            relevance[best].probability.map(|_| relevance[blocks].iter().filter_map(|it| it.probability).sum::<f32>())
        };

        let min_coverage = SECTION_COVERAGE.max(coverage(best) - HEADING_ALLOWANCE);
        let names_answer = |index: usize| {
            owns_blocks(page, index)
                && coverage(index) >= min_coverage
                && probability_of(named_by(page, index)).is_none_or(|it| it >= MIN_SECTION_PROBABILITY)
        };
        let best = best_where(&names_answer).unwrap_or(best);
        let is_section = owns_blocks(page, best);
        let blocks = if is_section {
            named_by(page, best)
        } else {
            groups[groups.partition_point(|group| group.end <= best)].clone()
        };

        // The status speaks of the section that the reply names, and not of the one block.
        let section = listed_owner(page, best).map_or_else(|| page.section_of(best), |owner| named_by(page, owner));
        let is_sure = match probability_of(section.start..section.end.max(blocks.end)) {
            Some(probability) => probability >= SURE_PROBABILITY,
            None => {
                coverage_under_headings(page, relevance, best) >= SURE_COVERAGE || standing_out(relevance) == Some(best)
            }
        };
        Some(Self { blocks, is_section, status: if is_sure { FocusStatus::Hit } else { FocusStatus::Weak } })
    }
}

/// A heading's words may be those that the block has already, so they count for half.
fn coverage_under_headings(page: &Outline, relevance: &[Relevance], index: usize) -> f32 {
    let own = relevance[index].coverage;
    let of_headings = page.ancestors(index).map(|heading| relevance[heading].coverage).fold(0.0, f32::max);
    own + of_headings * (1.0 - own) / 2.0
}

/// Whether a block is a heading, or the signature of an entry.
pub fn owns_blocks(page: &Outline, index: usize) -> bool {
    page.is_heading(index) || page.is_entry(index)
}

/// The innermost section or entry that holds a block and has an anchor.
pub fn listed_owner(page: &Outline, index: usize) -> Option<usize> {
    std::iter::once(index).chain(page.ancestors(index)).find(|&owner| page.is_listed(owner))
}

/// A heading's section, or an entry. The page's title spans everything, so it stands only for the text up to the next
/// heading.
pub fn named_by(page: &Outline, owner: usize) -> Range<usize> {
    let section = page.extent(owner);
    if section.end < page.blocks.len() || page.headings().next() != Some(owner) {
        return section;
    }
    let body = section.clone().find(|&index| !page.is_heading(index)).unwrap_or(owner);
    owner..(body + 1..section.end).find(|&index| page.is_heading(index)).unwrap_or(section.end)
}
