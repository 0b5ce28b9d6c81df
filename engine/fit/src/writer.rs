//! Writes out what was chosen of a page, in page order, and accounts for the rest.

use std::{borrow::Cow, ops::Range};

use super::{
    Reason,
    choice::Choice,
    divide::Divided,
    draft::{Loss, Piece},
    focus::Weighed,
    instruction, largest,
    passages::DividedBlocks,
};
use doc::{BlockKind, tokens};

pub struct Writer<'w, 'a> {
    pub weighed: &'w Weighed<'a>,
    pub source: usize,
    pub divided: &'w DividedBlocks<'a>,
}

impl<'a> Writer<'_, 'a> {
    /// Marks at most `snips` gaps: first those inside a section, which a reader could not otherwise see.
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
        gaps.sort_by_key(|&(at, _)| pieces.get(at).map_or(1, |next| if next.block.level.is_some() { 2 } else { 0 }));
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
        let blocks = match self.divided.get(&(self.source, index)) {
            _ if parts[0].len() == page.blocks[index].text.len() => return vec![Piece::whole(page, index)],
            Some(divided) => divided.excerpt(parts),
            None => Divided::new(&page.blocks[index]).excerpt(parts),
        };
        blocks.into_iter().map(|block| Piece::part(block, index)).collect()
    }

    /// Why something is missing before the piece at `at`, if it is and nothing else says so.
    fn gap(&self, pieces: &[Piece], at: usize) -> Option<Reason> {
        let (weighed, before, after) = (self.weighed, at.checked_sub(1).map(|at| &pieces[at]), pieces.get(at));
        if before.is_some_and(Piece::is_snip) || after.is_some_and(Piece::is_snip) {
            return None;
        }
        let from = before.map_or(0, |piece| piece.origin + 1);
        let between = (from..after.map_or(weighed.wanted.len(), |piece| piece.origin)).filter_map(|index| {
            match weighed.selection.cuts[index] {
                // Who asks for a section needs no mark of the page around it.
                Some(reason) => before.and(after).map(|_| reason),
                None if weighed.wanted[index] => Some(Reason::Budget),
                None => weighed.filtered.binary_search(&index).ok().map(|_| Reason::FocusFiltered),
            }
        });
        // Prose shows its cuts itself.
        let with_rows_cut =
            before.filter(|piece| matches!(&piece.block, Cow::Owned(part) if part.kind != BlockKind::Paragraph));
        let was_filtered = with_rows_cut.map(|piece| weighed.wanted_parts.contains_key(&piece.origin));
        between.chain(was_filtered.map(|filtered| if filtered { Reason::FocusFiltered } else { Reason::Budget })).min()
    }

    pub fn losses(&self, choice: &Choice) -> Vec<Loss> {
        let (weighed, page) = (self.weighed, self.weighed.page());
        let mut losses = weighed.selection.losses();
        losses.extend(weighed.filtered.iter().map(|&index| Loss::whole(page, index, Reason::FocusFiltered)));
        let mut kept = choice.parts().into_iter().peekable();
        for block in weighed.groups.iter().flat_map(Range::clone) {
            let text = &page.blocks[block].text;
            let (mut bytes, mut tokens) = (text.len(), page.size(block).followed);
            let mut shrink_to = |parts: &[Range<usize>], reason| {
                let bytes_left = parts.iter().map(Range::len).sum();
                if bytes_left < bytes {
                    let tokens_left = parts.iter().map(|part| tokens::count(&text[part.clone()])).sum();
                    losses.push(Loss { block, reason, tokens: tokens.saturating_sub(tokens_left).max(1) });
                    (bytes, tokens) = (bytes_left, tokens_left);
                }
            };
            weighed.wanted_parts.get(&block).into_iter().for_each(|parts| shrink_to(parts, Reason::FocusFiltered));
            shrink_to(&kept.next_if(|(index, _)| *index == block).unwrap_or_default().1, Reason::Budget);
        }
        losses
    }
}
