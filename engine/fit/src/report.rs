//! What a reply says about its own cuts.

use doc::outline::Outline;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::{MAX_BUDGET, MIN_BUDGET, answer::listed_owner, draft::Loss};

/// The report is outside the budget, so it names only this many sections, and each only so far.
const MAX_SECTIONS: usize = 32;
/// Where they come by likelihood, the first few are all that is worth reading.
const MAX_LIKELY_SECTIONS: usize = 6;
const MAX_NAME_CHARS: usize = 80;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Compile {
    pub tokens: usize,
    /// The budget cut something.
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<Omitted>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Omitted {
    pub reasons: Vec<Reason>,
    pub tokens_dropped: usize,
    /// The headings of the sections that lost something, in page order; the deepest go unnamed first. If the answer
    /// may be among them, only the likeliest, in that order.
    pub sections: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_sections: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Budget,
    FocusFiltered,
    Fragment,
    Selectors,
    /// An earlier source of a digest has the same block.
    Duplicate,
}

impl Reason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Budget => "budget",
            Self::FocusFiltered => "focus_filtered",
            Self::Fragment => "fragment",
            Self::Selectors => "selectors",
            Self::Duplicate => "duplicate",
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_str().serialize(serializer)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Focus {
    pub status: FocusStatus,
    /// None for a fragment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranker: Option<Ranker>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched_anchor: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FocusStatus {
    Hit,
    Weak,
    Miss,
}

/// What judged the text against the query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ranker {
    Words,
    Meaning,
}

/// Whether the selected answer is all there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Completeness {
    pub status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete_reason: Option<IncompleteReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggested_min_tokens: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum IncompleteReason {
    FocusBodyFiltered,
    FocusBodyTruncated,
}

impl Completeness {
    pub const COMPLETE: Self = Self { status: "complete", incomplete_reason: None, suggested_min_tokens: None };
    pub const UNKNOWN: Self = Self { status: "unknown", incomplete_reason: None, suggested_min_tokens: None };
    pub const FILTERED: Self = Self::incomplete(IncompleteReason::FocusBodyFiltered, None);

    pub(super) fn truncated(needed: usize) -> Self {
        let suggested = (needed <= MAX_BUDGET).then_some(needed.max(MIN_BUDGET));
        Self::incomplete(IncompleteReason::FocusBodyTruncated, suggested)
    }

    const fn incomplete(reason: IncompleteReason, suggested_min_tokens: Option<usize>) -> Self {
        Self { status: "incomplete", incomplete_reason: Some(reason), suggested_min_tokens }
    }
}

impl Compile {
    pub(super) fn new(page: &Outline, losses: &[Loss], tokens: usize) -> Self {
        let mut reasons: Vec<_> = losses.iter().map(|loss| loss.reason).collect();
        reasons.sort_unstable();
        reasons.dedup();
        let mut headings: Vec<_> = losses.iter().filter_map(|loss| page.heading_of(loss.block)).collect();
        headings.sort_unstable_by_key(|&heading| (page.blocks[heading].level, heading));
        headings.dedup();
        let more_sections = headings.len().checked_sub(MAX_SECTIONS).filter(|&more| more > 0);
        headings.truncate(MAX_SECTIONS);
        headings.sort_unstable();
        Self {
            tokens,
            truncated: reasons.contains(&Reason::Budget),
            omitted: (!reasons.is_empty()).then(|| Omitted {
                reasons,
                tokens_dropped: losses.iter().map(|loss| loss.tokens).sum(),
                sections: headings.into_iter().map(|heading| name_of(page, heading)).collect(),
                more_sections,
            }),
        }
    }

    /// Names the sections and entries that lost the most salient blocks, in place of all in page order.
    pub(super) fn name_likeliest(&mut self, page: &Outline, losses: &[Loss], salience: &[f32]) {
        let Some(omitted) = &mut self.omitted else { return };
        let mut lost: Vec<_> = losses.iter().map(|loss| loss.block).collect();
        lost.sort_by(|&a, &b| salience[b].total_cmp(&salience[a]).then(a.cmp(&b)));
        let mut seen = FxHashSet::default();
        let mut owners: Vec<_> = lost.into_iter().filter_map(|block| listed_owner(page, block)).collect();
        owners.retain(|&owner| seen.insert(owner));
        omitted.more_sections = owners.len().checked_sub(MAX_LIKELY_SECTIONS).filter(|&more| more > 0);
        omitted.sections = owners.iter().take(MAX_LIKELY_SECTIONS).map(|&owner| name_of(page, owner)).collect();
    }
}

/// A heading's text or an entry's anchor, either of which works as a selector.
fn name_of(page: &Outline, owner: usize) -> String {
    let name = if page.is_heading(owner) { page.title(owner) } else { page.anchor(owner).to_owned() };
    name.chars().take(MAX_NAME_CHARS).collect()
}
