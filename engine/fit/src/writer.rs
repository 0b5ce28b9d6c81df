//! Writes out what was chosen of a page, in page order, and accounts for the rest.

use std::{borrow::Cow, ops::Range};

use doc::{BlockKind, Divided, tokens};

use crate::bisect::largest;
use crate::candidates::DividedBlocks;
use crate::choice::Choice;
use crate::draft::Loss;
use crate::focus::Weighed;
use crate::piece::Piece;
use crate::{Reason, instruction};

pub struct Writer<'w, 'a> {
    pub weighed: &'w Weighed<'a>,
    pub divided: &'w DividedBlocks<'a>,
}

/// In the order in which gaps get a SNIP: first those that a reader could not otherwise see.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    InsideSection,
    AtEnd,
    BeforeHeading,
}

impl<'a> Writer<'_, 'a> {
    /// Marks at most `snips` gaps.
    pub fn pieces(&self, choice: &Choice, snips: usize) -> Vec<Piece<'a>> {
        let mut pieces: Vec<_> = choice.parts().iter().flat_map(|(index, parts)| self.block(*index, parts)).collect();
        let note =
            |group: &Range<usize>| Piece::snip(&instruction::describe(self.weighed.page(), group), group.end - 1);
        pieces.extend(choice.notes.iter().map(note));
        pieces.sort_by_key(|piece| piece.origin);
        if snips == 0 {
            return pieces;
        }
        let mut gaps: Vec<_> = (0..=pieces.len()).filter_map(|at| Some((at, self.gap(&pieces, at)?))).collect();
        gaps.sort_by_key(|&(at, _)| match pieces.get(at) {
            Some(next) if next.block.level.is_some() => Gap::BeforeHeading,
            Some(_) => Gap::InsideSection,
            None => Gap::AtEnd,
        });
        gaps.truncate(snips);
        gaps.sort_unstable();
        let mut gaps = gaps.into_iter().peekable();
        let mut marked = Vec::with_capacity(pieces.len() + gaps.len());
        for (at, piece) in pieces.into_iter().map(Some).chain([None]).enumerate() {
            marked.extend(gaps.next_if(|gap| gap.0 == at).map(|(_, reason)| Piece::snip(reason.as_str(), 0)));
            marked.extend(piece);
        }
        marked
    }

    /// The pieces of a choice that `fits` with `snips` SNIPs, with as many more as fit too.
    pub fn with_spare_snips(&self, choice: &Choice, snips: usize, fits: impl Fn(&[Piece]) -> bool) -> Vec<Piece<'a>> {
        let all = self.pieces(choice, usize::MAX);
        if fits(&all) {
            return all;
        }
        let spare = all.iter().filter(|piece| piece.is_snip()).count().saturating_sub(snips);
        self.pieces(choice, snips + largest(spare, |more| fits(&self.pieces(choice, snips + more))))
    }

    fn block(&self, index: usize, parts: &[Range<usize>]) -> Vec<Piece<'a>> {
        let page = self.weighed.page();
        let blocks = match self.divided.get(&(self.weighed.source, index)) {
            _ if parts[0].len() == page.blocks[index].text.len() => return vec![Piece::whole(page, index)],
            Some(divided) => divided.excerpt(parts),
            None => Divided::new(&page.blocks[index]).excerpt(parts),
        };
        blocks.into_iter().map(|block| Piece::part(block, index)).collect()
    }

    /// Why something is missing before the piece at `at`, if it is and nothing else says so.
    fn gap(&self, pieces: &[Piece], at: usize) -> Option<Reason> {
        let weighed = self.weighed;
        let before = pieces[..at].last();
        let after = pieces.get(at);
        if before.is_some_and(Piece::is_snip) || after.is_some_and(Piece::is_snip) {
            return None;
        }
        let from = before.map_or(0, |piece| piece.origin + 1);
        let to = after.map_or(weighed.wanted.len(), |piece| piece.origin);
        let why_missing = |index: usize| match weighed.selection.cuts[index] {
            Some(reason) if before.is_some() && after.is_some() => Some(reason),
            // A reader who asks for a section needs no mark of the page around it.
            Some(_) => None,
            None if weighed.wanted[index] => Some(Reason::Budget),
            None if weighed.filtered.binary_search(&index).is_ok() => Some(Reason::FocusFiltered),
            // An earlier reply delivered it.
            None => None,
        };
        (from..to).filter_map(why_missing).chain(before.and_then(|piece| self.why_rows_were_cut(piece))).min()
    }

    fn why_rows_were_cut(&self, piece: &Piece) -> Option<Reason> {
        // Prose shows its cuts itself.
        if matches!(piece.block, Cow::Borrowed(_)) || piece.block.kind == BlockKind::Paragraph {
            None
        } else if self.weighed.wanted_parts.contains_key(&piece.origin) {
            Some(Reason::FocusFiltered)
        } else {
            Some(Reason::Budget)
        }
    }

    pub fn losses(&self, choice: &Choice) -> Vec<Loss> {
        let weighed = self.weighed;
        let page = weighed.page();
        let mut losses = weighed.selection.losses();
        losses.extend(weighed.filtered.iter().map(|&index| Loss::whole(page, index, Reason::FocusFiltered)));
        let mut kept = choice.parts().into_iter().peekable();
        for block in weighed.groups.iter().flat_map(Range::clone) {
            // A block can lose some rows to the filter, and then more to the budget.
            let text = &page.blocks[block].text;
            let mut bytes = text.len();
            let mut tokens = page.size(block).followed;
            let mut shrink_to = |parts: &[Range<usize>], reason| {
                let bytes_left = parts.iter().map(Range::len).sum();
                if bytes_left < bytes {
                    let tokens_left = parts.iter().map(|part| tokens::count(&text[part.clone()])).sum();
                    losses.push(Loss { block, reason, tokens: tokens.saturating_sub(tokens_left).max(1) });
                    bytes = bytes_left;
                    tokens = tokens_left;
                }
            };
            if let Some(parts) = weighed.wanted_parts.get(&block) {
                shrink_to(parts, Reason::FocusFiltered);
            }
            let (_, kept_parts) = kept.next_if(|(index, _)| *index == block).unwrap_or_default();
            shrink_to(&kept_parts, Reason::Budget);
        }
        losses
    }
}
