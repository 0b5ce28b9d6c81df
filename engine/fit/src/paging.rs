//! Fills a budget from the top of a page, or from a cursor, losing nothing.

use doc::{Block, BlockKind, Divided, Grain, markdown::compose, tokens};

use crate::bisect::largest;
use crate::cursor::Position;
use crate::draft::{Draft, Loss, Meter};
use crate::piece::{Piece, markdown_tokens};
use crate::{Reason, Selection};

pub fn page_from<'a>(selection: &'a Selection, start: Position, meter: &Meter) -> Draft<'a> {
    let page = &*selection.page;
    let resumed = (start.offset > 0).then(|| Divided::new(&page.blocks[start.block]));
    let pieces: Vec<_> = rest(selection, start, resumed.as_ref()).collect();
    let pager = Pager { selection, meter, reserves_snip: !pieces.is_empty() && meter.affordable_snips() > 0 };
    let mut losses = selection.losses();
    // The first test spares a long page a copy of its pieces.
    if markdown_tokens(&pieces) <= meter.cap {
        let whole = pager.with_gaps(&pieces);
        if meter.fits(&whole) {
            return Draft { pieces: whole, losses, ..Draft::default() };
        }
    }

    let (kept, part) = pager.cut(&pieces, start, resumed);
    let dropped = &pieces[kept..];
    let mut pieces = pieces[..kept].to_vec();
    losses.extend(dropped.iter().map(|piece| Loss {
        block: piece.origin,
        reason: Reason::Budget,
        tokens: piece.size.followed,
    }));
    let first_loss = losses.len() - dropped.len();
    let mut next = Position { block: dropped[0].origin, offset: 0 };
    if let Some((part, offset)) = part {
        losses[first_loss].tokens = losses[first_loss].tokens.saturating_sub(part.size.alone).max(1);
        next.offset = offset;
        pieces.push(part);
    }
    // A part can be the end of its block, when only the block's wrapping was too large.
    if next.offset == page.blocks[next.block].text.len() {
        losses.remove(first_loss);
        let Some(following) = dropped.get(1) else { return Draft { pieces, losses, ..Draft::default() } };
        next = Position { block: following.origin, offset: 0 };
    }
    let marked = pager.with_snip(&pieces);
    let pieces = if meter.fits(&marked) { marked } else { pager.with_gaps(&pieces) };
    Draft { pieces, losses, next: Some(next), ..Draft::default() }
}

/// The least cap at which the page from `start` has no next page.
pub fn budget_for_rest(selection: &Selection, start: Position, meter: &Meter) -> usize {
    meter.cost(&page_from(selection, start, &Meter { cap: usize::MAX, mirrors: None }).pieces)
}

fn rest<'a>(selection: &'a Selection, start: Position, resumed: Option<&Divided>) -> impl Iterator<Item = Piece<'a>> {
    let first = resumed.map(|divided| Piece::part(divided.part(start.offset..divided.text().len()), start.block));
    let whole_from = start.block + usize::from(first.is_some());
    let whole = selection.indexes().filter(move |&index| index >= whole_from);
    first.into_iter().chain(whole.map(|index| Piece::whole(&selection.page, index)))
}

struct Pager<'a> {
    selection: &'a Selection,
    meter: &'a Meter<'a>,
    /// Whether text makes way for the SNIP that ends a page.
    reserves_snip: bool,
}

impl Pager<'_> {
    /// How many pieces are kept whole, and the part of the next one with the offset where it ends.
    fn cut<'p>(
        &self,
        pieces: &[Piece<'p>],
        start: Position,
        resumed: Option<Divided>,
    ) -> (usize, Option<(Piece<'p>, usize)>) {
        let kept = largest(pieces.len() - 1, |count| self.fits(&pieces[..count]));
        // Headings and signatures go to the next page with the block that they introduce.
        let parent = |at: usize| self.selection.page.ancestors(pieces[at].origin).next();
        let introduces_next = |&at: &usize| !pieces[at].is_snip() && parent(at + 1) == Some(pieces[at].origin);
        let before_headings = (0..kept).rev().take_while(introduces_next).last().unwrap_or(kept);
        // A block that can have a page to itself is not cut.
        if self.meter.fits(&self.with_gaps(&pieces[before_headings..=kept])) {
            return (if before_headings > 0 { before_headings } else { kept + 1 }, None);
        }

        let origin = pieces[kept].origin;
        let block = &self.selection.page.blocks[origin];
        let from = if kept == 0 { start.offset } else { 0 };
        let divided = match resumed {
            Some(resumed) if kept == 0 => resumed,
            _ => Divided::new(block),
        };
        let fits_after = |before: &[Piece], part: Block| self.fits(&[before, &[Piece::part(part, origin)]].concat());
        let end = split(
            &divided,
            from,
            self.meter.cap,
            |part| fits_after(&pieces[..kept], part),
            |part| fits_after(&pieces[before_headings..kept], part),
        );
        match end {
            Some(end) => (kept, Some((Piece::part(divided.part(from..end), origin), end))),
            None if kept > 0 => (if before_headings > 0 { before_headings } else { kept }, None),
            None if self.meter.mirrors.is_some() => (0, None),
            // Even a table's header, or the markers of a deep nest, can be more than a page. Then its source is shown.
            None => {
                let end = |length: usize| block.text.floor_char_boundary(from + length);
                let source = |length: usize| as_code(&block.text[from..end(length)]);
                let length = largest(block.text.len() - from, |length| fits_after(&[], source(length)));
                (0, Some((Piece::part(source(length), origin), end(length))))
            }
        }
    }

    /// Whether these pieces fit on a page that has a next one.
    fn fits(&self, pieces: &[Piece]) -> bool {
        self.meter.fits(&if self.reserves_snip { self.with_snip(pieces) } else { self.with_gaps(pieces) })
    }

    fn with_snip<'p>(&self, pieces: &[Piece<'p>]) -> Vec<Piece<'p>> {
        let mut marked = self.with_gaps(pieces);
        marked.extend(pieces.last().map(|last| Piece::snip(Reason::Budget.as_str(), last.origin)));
        marked
    }

    /// Marks the gaps between selected sections.
    fn with_gaps<'p>(&self, pieces: &[Piece<'p>]) -> Vec<Piece<'p>> {
        let mut marked = Vec::with_capacity(pieces.len() + 1);
        for (at, piece) in pieces.iter().enumerate() {
            if at > 0
                && let Some(reason) = self.selection.cuts[piece.origin - 1]
            {
                marked.push(Piece::snip(reason.as_str(), piece.origin));
            }
            marked.push(piece.clone());
        }
        marked
    }
}

/// Where to end the part that starts at `from`. A row, sentence or word is cut only if no page could hold it whole.
fn split(
    divided: &Divided,
    from: usize,
    cap: usize,
    fits_here: impl Fn(Block) -> bool,
    fits_a_page: impl Fn(Block) -> bool,
) -> Option<usize> {
    let max_bytes = cap.saturating_mul(tokens::MAX_TOKEN_BYTES);
    let boundary = |length: usize| divided.text().floor_char_boundary(from + length);
    let mut limit = boundary(largest((divided.text().len() - from - 1).min(max_bytes), |length| {
        fits_here(divided.part(from..boundary(length)))
    }));
    loop {
        // Narrows down to the coarsest unit that lies across the limit and could have a page to itself.
        let mut unit = from..divided.text().len();
        for grain in Grain::ALL {
            for cut in divided.cuts(grain, unit.clone()) {
                if cut > limit {
                    unit.end = cut;
                    break;
                }
                unit.start = cut;
            }
            if unit.len() <= max_bytes && fits_a_page(divided.part(unit.clone())) {
                break;
            }
        }
        if unit.start == from {
            let fits = unit.end < divided.text().len() && fits_here(divided.part(from..unit.end));
            return fits.then_some(unit.end);
        }
        // A shorter text can have more tokens, so the cut itself is checked.
        if fits_here(divided.part(from..unit.start)) {
            return Some(unit.start);
        }
        limit = unit.start - 1;
    }
}

fn as_code(source: &str) -> Block {
    compose::code("", source).unwrap_or_else(|| Block::new(BlockKind::Code, "```\n```"))
}
