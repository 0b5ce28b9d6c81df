//! Narrow columns often have their names written upwards. Those are stood upright, so that they stay in their cells.

use hayro_interpret::kurbo::Point;

use super::regions;
use crate::pdf::shapes::Shapes;
use crate::pdf::words::{self, Run, Word};

const UPWARDS: u8 = 3;

/// Each rotated phrase in a lattice of upright text becomes one narrow word on the floor of its cell.
pub fn stand_upright(words: &mut Vec<Word>, shapes: &Shapes) {
    if words.iter().all(|word| word.turns != UPWARDS) {
        return;
    }
    let rules = shapes.rules(0);
    let place = |word: &Word| match word.turns {
        UPWARDS => Point::new(word.middle(), -word.center()),
        _ => Point::new(word.center(), word.middle()),
    };
    for area in regions::lattices(&rules) {
        let inside = |turns| words.iter().filter(move |word| word.turns == turns && area.contains(place(word)));
        let rotated: Vec<_> = inside(UPWARDS).collect();
        if rotated.is_empty() || 2 * inside(0).count() < rotated.len() {
            continue;
        }
        let upright = |phrase: &Run| {
            let Point { x, y } = place(phrase.words[0]);
            let floor = rules.horizontal.iter().find(|rule| rule.at > y && rule.covers(x)).map_or(y, |rule| rule.at);
            let half = 0.45 * phrase.size;
            let text = phrase.text();
            Word { text, left: x - half, right: x + half, y: floor, turns: 0, after_space: true, ..*phrase.words[0] }
        };
        let upright: Vec<_> = words::phrases(&rotated).iter().map(upright).collect();
        words.retain(|word| word.turns != UPWARDS || !area.contains(place(word)));
        words.extend(upright);
    }
}
