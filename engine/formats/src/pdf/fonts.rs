//! Tells the fonts of fixed pitch by the glyphs that they draw. A font's own flags are seldom right.

use rustc_hash::FxHashMap;

/// So many different letters of one width are no coincidence.
const MIN_LETTERS: u32 = 4;

#[derive(Default)]
pub struct Fonts {
    indexes: FxHashMap<u128, usize>,
    seen: Vec<Seen>,
}

#[derive(Default)]
struct Seen {
    /// A bit for each ASCII letter.
    letters: u64,
    advance: Option<f64>,
    is_proportional: bool,
    is_substitute: bool,
}

impl Fonts {
    pub fn index(&mut self, key: u128) -> usize {
        *self.indexes.entry(key).or_insert_with(|| {
            self.seen.push(Seen::default());
            self.seen.len() - 1
        })
    }

    /// `advance` is in ems.
    pub fn note(&mut self, font: usize, text: &str, advance: f64) {
        let seen = &mut self.seen[font];
        match text.as_bytes() {
            &[letter] if letter.is_ascii_alphabetic() => seen.letters |= 1 << (letter - b'A'),
            [b'0'..=b'9' | b'.' | b',' | b'(' | b')'] => {}
            // An ideograph: Latin letters beside these are half as wide, in prose too.
            _ if advance > 0.9 => {}
            _ => return,
        }
        seen.is_proportional |= (*seen.advance.get_or_insert(advance) - advance).abs() > 0.005;
    }

    /// A font that the file lacks is drawn with another, each glyph stretched to the width of its own. That shows
    /// in a run whose glyphs differ in scale.
    pub fn is_substitute(&mut self, font: usize, has_uneven_run: impl FnOnce() -> bool) -> bool {
        let seen = &mut self.seen[font];
        seen.is_substitute = seen.is_substitute || has_uneven_run();
        seen.is_substitute
    }

    pub fn has_fixed_pitch(&self, font: usize) -> bool {
        let seen = &self.seen[font];
        !seen.is_proportional && seen.letters.count_ones() >= MIN_LETTERS
    }
}
