//! One budget for several pages.

use doc::Block;

use crate::candidates::{Candidate, DividedBlocks, candidates};
use crate::choice::{Choice, choose, settle};
use crate::draft::Meter;
use crate::focus::Weighed;
use crate::piece::{Piece, blocks_of, markdown_tokens};
use crate::writer::Writer;
use crate::{Compile, Focus, Scores, Selection};

/// Where pages take turns and need not all appear, only as many do as can each have this much.
const MIN_TURN_TOKENS: usize = 250;

type Extra<'a> = &'a dyn Fn(&[Vec<Block>]) -> usize;

#[derive(Clone, Copy, Default)]
pub struct Share<'a> {
    /// A hard limit on the tokens of all excerpts, and of what `extra` counts.
    pub cap: Option<usize>,
    pub cap_each: Option<usize>,
    /// The scores of the same pages.
    pub focus: Option<&'a Scores>,
    pub filter: bool,
    /// Every page keeps its title. Otherwise a page of which nothing is chosen has no blocks at all.
    pub keep_titles: bool,
    /// The tokens of anything else that is made of the excerpts.
    pub extra: Option<Extra<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub blocks: Vec<Block>,
    pub compile: Compile,
    pub focus: Option<Focus>,
    /// Whether any word of the query is on the page.
    pub has_query_words: Option<bool>,
}

/// Spends the budget on the best passages wherever they are. Without a focus, the pages take turns from the top.
pub fn share(selections: &[&Selection], request: &Share) -> Vec<Excerpt> {
    let unscored = Scores::by_passage(selections, []);
    let mut pages = Weighed::all(selections, request.focus.unwrap_or(&unscored), 0, request.filter);
    if request.keep_titles {
        pages.iter_mut().for_each(Weighed::keep_title);
    }
    let cap = request.cap.unwrap_or(usize::MAX / 2);
    let cap_each = request.cap_each.unwrap_or(cap).min(cap);
    let mut budget = Budget { pages: &pages, divided: DividedBlocks::default(), cap, cap_each, request, snips: 0 };

    let everything: Option<Vec<_>> = pages.iter().map(|page| Choice::everything(page, cap_each)).collect();
    let chosen = if let Some(everything) = everything
        && budget.fits(&everything)
    {
        budget.make_room_for_snips(&everything);
        everything
    } else {
        // Blocks are divided more finely for a smaller share. With a focus, one page may get it all.
        let has_answer = pages.iter().any(|page| page.answer.is_some());
        let largest_share = if has_answer { cap } else { cap / 2 };
        let (mut candidates, divided) = candidates(&pages, cap_each.min(largest_share));
        if !request.keep_titles && !has_answer {
            candidates.retain(|candidate| candidate.source <= cap / MIN_TURN_TOKENS);
        }
        budget.divided = divided;
        let titles = budget.titles();
        budget.make_room_for_snips(&titles);
        budget.fill(&candidates, &titles)
    };
    let excerpts = budget.writers().zip(&chosen).map(|(writer, choice)| {
        let pieces = budget.pieces(&writer, choice);
        Excerpt {
            compile: Compile::new(writer.weighed.page(), &writer.losses(choice), markdown_tokens(&pieces)),
            blocks: blocks_of(pieces),
            focus: request.focus.map(|_| writer.weighed.focus_with_duplicates()),
            has_query_words: request.focus.map(|_| writer.weighed.has_query_words()),
        }
    });
    excerpts.collect()
}

/// Weighs a choice for each page against the caps.
struct Budget<'t, 'a> {
    pages: &'t [Weighed<'a>],
    divided: DividedBlocks<'a>,
    cap: usize,
    cap_each: usize,
    request: &'t Share<'t>,
    /// How many gaps each page may mark.
    snips: usize,
}

impl<'a> Budget<'_, 'a> {
    fn writers(&self) -> impl Iterator<Item = Writer<'_, 'a>> {
        self.pages.iter().map(|weighed| Writer { weighed, divided: &self.divided })
    }

    fn pieces(&self, writer: &Writer<'_, 'a>, choice: &Choice) -> Vec<Piece<'a>> {
        if !self.request.keep_titles && choice.is_empty() { Vec::new() } else { writer.pieces(choice, self.snips) }
    }

    /// The tokens of each excerpt, and of everything.
    fn cost(&self, chosen: &[Choice]) -> (Vec<usize>, usize) {
        let all: Vec<_> = self.writers().zip(chosen).map(|(writer, choice)| self.pieces(&writer, choice)).collect();
        let each: Vec<_> = all.iter().map(|pieces| markdown_tokens(pieces)).collect();
        let extra = self.request.extra.map_or(0, |extra| extra(&all.into_iter().map(blocks_of).collect::<Vec<_>>()));
        let total = each.iter().sum::<usize>() + extra;
        (each, total)
    }

    fn fits(&self, chosen: &[Choice]) -> bool {
        let (each, total) = self.cost(chosen);
        total <= self.cap && each.iter().all(|&tokens| tokens <= self.cap_each)
    }

    fn make_room_for_snips(&mut self, chosen: &[Choice]) {
        self.snips = Meter { mirrors: None, cap: self.cap_each.min(self.cap / chosen.len().max(1)) }.affordable_snips();
        if !self.fits(chosen) {
            self.snips = 0;
        }
    }

    /// The pages' titles, as far as they fit.
    fn titles(&self) -> Vec<Choice> {
        let mut titles = vec![Choice::default(); self.pages.len()];
        if !self.request.keep_titles {
            return titles;
        }
        for (source, page) in self.pages.iter().enumerate() {
            titles[source] = Choice::of(page, page.title());
            if !self.fits(&titles) {
                titles[source] = Choice::default();
            }
        }
        titles
    }

    /// An estimate can fall short. A page that overruns its own cap then gets less room, and all is chosen again.
    fn fill(&self, candidates: &[Candidate], first: &[Choice]) -> Vec<Choice> {
        let mut rooms = vec![self.cap_each; self.pages.len()];
        loop {
            let choices_for = |room| choose(self.pages, candidates, first, room, &rooms);
            let chosen = choices_for(settle(self.cap, |room| self.cost(&choices_for(room)).1));
            let (each, _) = self.cost(&chosen);
            if each.iter().all(|&tokens| tokens <= self.cap_each) {
                return chosen;
            }
            for (room, tokens) in rooms.iter_mut().zip(each) {
                *room = room.saturating_sub(tokens.saturating_sub(self.cap_each));
            }
        }
    }
}
