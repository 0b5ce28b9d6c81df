//! Picks what a query asks for.

use std::ops::Range;

use doc::outline::Outline;

use crate::{FocusStatus, rank::Relevance, scores::highest};

/// The coverage that makes a block, with its headings, a hit.
pub const HIT_COVERAGE: f32 = 0.5;
/// The coverage with which a heading alone names its section as the answer.
pub const SECTION_COVERAGE: f32 = 0.66;
/// A heading may have this much less coverage than the best block, and still name the answer.
const HEADING_ALLOWANCE: f32 = 0.15;

/// A section whose heading names the query, or else the best block or instruction.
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
        // A link to the answer is not the answer, unless the text has no hit.
        let best = match best_where(&|index| !page.is_heading(index) && !is_links(index)) {
            Some(text) if coverage(text) >= HIT_COVERAGE => text,
            text => {
                let links = best_where(&|index| coverage(index) >= HIT_COVERAGE && is_links(index));
                links.or(text).or_else(|| best_where(&|_| true))?
            }
        };

        let min_coverage = SECTION_COVERAGE.max(coverage(best) - HEADING_ALLOWANCE);
        if let Some(heading) = best_where(&|index| page.is_heading(index) && coverage(index) >= min_coverage) {
            return Some(Self { blocks: named_by(page, heading), is_section: true, status: FocusStatus::Hit });
        }
        // A heading's words may be those that the block has already, so they count for half.
        let from_headings = highest(page.ancestors(best).map(coverage)) * (1.0 - coverage(best)) / 2.0;
        let status = if coverage(best) + from_headings >= HIT_COVERAGE { FocusStatus::Hit } else { FocusStatus::Weak };
        if page.is_heading(best) {
            return Some(Self { blocks: named_by(page, best), is_section: true, status });
        }
        let group = &groups[groups.partition_point(|group| group.end <= best)];
        Some(Self { blocks: group.clone(), is_section: false, status })
    }
}

/// A heading's section. The page's title spans everything, so it stands only for the text up to the next heading.
pub fn named_by(page: &Outline, heading: usize) -> Range<usize> {
    let section = page.section_of(heading);
    if section.end < page.blocks.len() || page.headings().next() != Some(heading) {
        return section;
    }
    let body = section.clone().find(|&index| !page.is_heading(index)).unwrap_or(heading);
    heading..(body + 1..section.end).find(|&index| page.is_heading(index)).unwrap_or(section.end)
}
