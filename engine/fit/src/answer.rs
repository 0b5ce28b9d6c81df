//! Picks what a query asks for.

use std::ops::Range;

use super::{FocusStatus, focus::Weighed, instruction::is_navigation};
use doc::outline::Outline;

/// The share of a query that a block and its headings must hold for a hit, and a heading alone to name a section.
pub const HIT: f32 = 0.5;
pub const NAMES_SECTION: f32 = 0.66;
/// A heading may hold this much less of the query than the best block, and still name the answer.
const HEADING_ALLOWANCE: f32 = 0.15;

/// A section whose heading names the query, or else the best block or instruction.
pub struct Answer {
    pub blocks: Range<usize>,
    pub is_section: bool,
    pub status: FocusStatus,
}

impl Answer {
    /// None when nothing matches.
    pub fn find(weighed: &Weighed) -> Option<Self> {
        let (page, coverage) = (weighed.page(), |index: usize| weighed.relevance[index].coverage);
        let best_where = |test: &dyn Fn(usize) -> bool| {
            let matching = (0..page.blocks.len()).filter(|&index| weighed.relevance[index].score > 0.0 && test(index));
            matching.min_by(|&a, &b| weighed.salience[b].total_cmp(&weighed.salience[a]))
        };
        // A link to the answer is not the answer, unless the text has none.
        let is_body =
            |index: usize, links: bool| !page.is_heading(index) && is_navigation(&page.blocks[index]) == links;
        let text = best_where(&|index| is_body(index, false));
        let link = || best_where(&|index| coverage(index) >= HIT && is_body(index, true));
        let best =
            text.filter(|&text| coverage(text) >= HIT).or_else(link).or(text).or_else(|| best_where(&|_| true))?;

        let least = NAMES_SECTION.max(coverage(best) - HEADING_ALLOWANCE);
        let named = best_where(&|index| page.is_heading(index) && coverage(index) >= least);
        // A heading's words may be those that the block has already, so they count for half.
        let from_headings = page.ancestors(best).map(coverage).fold(0.0, f32::max) * (1.0 - coverage(best)) / 2.0;
        let is_hit = named.is_some() || coverage(best) + from_headings >= HIT;
        let heading = named.or(page.is_heading(best).then_some(best));
        let group = || weighed.groups[weighed.groups.partition_point(|group| group.end <= best)].clone();
        Some(Self {
            blocks: heading.map_or_else(group, |heading| named_by(page, heading)),
            is_section: heading.is_some(),
            status: if is_hit { FocusStatus::Hit } else { FocusStatus::Weak },
        })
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
