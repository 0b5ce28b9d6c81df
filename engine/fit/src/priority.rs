//! In which order candidates are offered the budget.

use doc::BlockKind;

use crate::candidates::Candidate;
use crate::focus::Weighed;
use crate::scores::highest;

/// How much of a sentence's priority is its own score rather than its block's.
const OWN_WEIGHT: f32 = 0.4;
/// What a sentence gains from those before and after it, which often hold what it refers to.
const PREVIOUS_WEIGHT: f32 = 0.25;
const NEXT_WEIGHT: f32 = 0.1;
/// What takes much of the budget has to be better than what could have its room. A priority is divided by
/// `(1 + SCALE × share of the budget) ^ EXPONENT`, which is 1.2 for a tenth of the budget and 1.6 for all of it.
const SIZE_PENALTY_SCALE: f32 = 25.0;
const SIZE_PENALTY_EXPONENT: f32 = 0.15;
/// What a candidate usually costs beside its text: a share of a heading, and the marks of a cut.
const OVERHEAD_TOKENS: usize = 10;
/// By meaning, a block answers without the parts whose priority is less than this share of its best one's.
const MIN_NEEDED_SHARE: f32 = 0.25;

/// By meaning: the odds of holding the answer, for each token. That order keeps the answer most often.
pub fn by_odds(candidates: &mut [Candidate], pages: &[Weighed]) {
    let factors: Vec<_> = pages.iter().map(|page| page.scores.odds_factor(page.source)).collect();
    for candidate in candidates.iter_mut() {
        let scores = pages[candidate.source].scores;
        let following = &scores.of_blocks(candidate.source)[candidate.blocks.start + 1..candidate.blocks.end];
        let probability = scores.probability_in(candidate.source, candidate.blocks.start, &candidate.bytes)
            + following.iter().filter_map(|block| block.probability).sum::<f32>();
        candidate.priority = factors[candidate.source] * probability / (candidate.tokens + OVERHEAD_TOKENS) as f32;
    }
    for siblings in candidates.chunk_by_mut(is_same_block) {
        let best = highest(siblings.iter().map(|part| part.priority));
        for part in siblings.iter_mut().filter(|part| !part.is_instruction) {
            part.is_dispensable = part.priority < MIN_NEEDED_SHARE * best;
        }
    }
}

/// A section or entry opens with what it is about, in words that seldom repeat its name. So that comes first.
pub fn favour_openings(candidates: &mut [Candidate], pages: &[Weighed]) {
    let openings: Vec<_> = pages.iter().map(Weighed::opening).collect();
    for candidate in candidates {
        if candidate.bytes.start == 0 && openings[candidate.source] == Some(candidate.blocks.start) {
            candidate.priority = f32::INFINITY;
        }
    }
}

fn is_same_block(a: &Candidate, b: &Candidate) -> bool {
    (a.source, a.blocks.start) == (b.source, b.blocks.start)
}

pub fn penalise_size(candidates: &mut [Candidate], cap: usize) {
    for candidate in candidates.iter_mut().filter(|candidate| !candidate.is_instruction) {
        let size = 1.0 + SIZE_PENALTY_SCALE * candidate.tokens as f32 / cap as f32;
        candidate.priority *= size.powf(-SIZE_PENALTY_EXPONENT);
    }
}

/// By words: mixes each part's own score into the priority that it has from its block.
pub fn of_parts(parts: &mut [Candidate], pages: &[Weighed]) {
    let Some(first_page) = pages.first() else { return };
    let to_score = |part: &Candidate| pages[part.source].part(part.blocks.start, part.bytes.clone());
    let all_scores = first_page.scores.of_parts(&parts.iter().map(to_score).collect::<Vec<_>>());
    // Scores are brought to the scale of priorities by matching the best of each.
    let best_score = highest(all_scores.iter().copied()).max(f32::MIN_POSITIVE);
    let best_priority = highest(parts.iter().map(|part| part.priority));

    let mut scored = 0;
    for siblings in parts.chunk_by_mut(is_same_block) {
        let scores = &all_scores[scored..scored + siblings.len()];
        scored += siblings.len();
        let best_sibling = highest(scores.iter().copied());
        let weighed = &pages[siblings[0].source];
        let block = siblings[0].blocks.start;
        let are_rows = matches!(weighed.page().blocks[block].kind, BlockKind::List | BlockKind::Table);
        for (index, part) in siblings.iter_mut().enumerate() {
            if part.is_instruction {
                continue;
            }
            let score = scores[index];
            if are_rows && best_sibling > 0.0 {
                // Rows stand alone: one that does not match gains nothing from those that do.
                part.is_dispensable = score < best_sibling / 2.0;
                part.priority = (part.priority * score / best_sibling).max(best_priority * score / best_score);
            } else {
                let previous = if index > 0 { scores[index - 1] } else { 0.0 };
                let next = scores.get(index + 1).copied().unwrap_or(0.0);
                let in_context = score + (PREVIOUS_WEIGHT * previous + NEXT_WEIGHT * next);
                let own = OWN_WEIGHT * best_priority * in_context / best_score;
                part.priority = (1.0 - OWN_WEIGHT) * weighed.salience[block] + own;
            }
        }
    }
}
