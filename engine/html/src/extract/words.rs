//! Text and class names as hashed words, and the counts that tell prose from labels in any script.

use std::ops::{Add, Sub};

use rustc_hash::FxHashSet;

/// A word in lower case, hashed. The model's lexicons are keyed by it, so it must not vary between builds.
pub type Word = u32;

const FNV_BASIS: Word = 0x811c_9dc5;
const MAX_WORD_LETTERS: u32 = 40;

pub const fn mix(word: Word, value: u32) -> Word {
    (word ^ value).wrapping_mul(0x0100_0193)
}

/// The hash of a lower-case ASCII word.
pub const fn word(text: &str) -> Word {
    let mut hash = FNV_BASIS;
    let mut at = 0;
    while at < text.len() {
        hash = mix(hash, text.as_bytes()[at] as u32);
        at += 1;
    }
    hash
}

/// The words of a class list or id: runs of letters, split where camelCase turns.
pub fn name_words(names: &str, mut each: impl FnMut(Word)) {
    let mut hash = FNV_BASIS;
    let mut length = 0;
    let mut after_lower = false;
    for byte in names.bytes().chain([b' ']) {
        let is_letter = byte.is_ascii_alphabetic();
        if !is_letter || (after_lower && byte.is_ascii_uppercase()) {
            if length > 1 {
                each(hash);
            }
            hash = FNV_BASIS;
            length = 0;
        }
        if is_letter {
            hash = mix(hash, u32::from(byte | 0x20));
            length += 1;
        }
        after_lower = byte.is_ascii_lowercase();
    }
}

/// What a stretch of the page holds. Tallies add and subtract, so a running sum answers for any range of units.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally([u32; 11]);

#[derive(Clone, Copy)]
pub enum Count {
    Words,
    LinkWords,
    /// Unlinked words of units that are long enough to be sentences.
    ProseWords,
    Capitalised,
    Numbers,
    Commas,
    Stops,
    Prices,
    Links,
    Images,
    Fields,
}

impl Tally {
    pub fn get(&self, count: Count) -> f32 {
        self.0[count as usize] as f32
    }

    pub fn count(&mut self, count: Count, amount: u32) {
        self.0[count as usize] += amount;
    }

    pub fn words(&self) -> u32 {
        self.0[Count::Words as usize]
    }

    pub fn per_word(&self, count: Count) -> f32 {
        self.get(count) / self.get(Count::Words).max(1.0)
    }

    /// Counts `text` and passes on its words. Digits all read as 0, so that dates and prices have a shape.
    pub fn read(&mut self, text: &str, mut each: impl FnMut(Word)) {
        let mut hash = FNV_BASIS;
        let mut length = 0;
        for letter in text.trim_ascii().chars().chain([' ']) {
            // Most letters are small ones inside a word.
            if letter.is_ascii_lowercase() && length < MAX_WORD_LETTERS - 1 {
                hash = mix(hash, letter as u32);
                length += 1;
                continue;
            }
            if let Some(folded) = fold(letter) {
                if length == 0 {
                    self.count(Count::Capitalised, letter.is_uppercase().into());
                    self.count(Count::Numbers, letter.is_ascii_digit().into());
                }
                hash = mix(hash, folded);
                length += 1;
                if length < longest_word(letter) {
                    continue;
                }
            }
            if length > 0 {
                self.count(Count::Words, 1);
                each(hash);
                hash = FNV_BASIS;
                length = 0;
            }
            match letter {
                ' ' => {}
                ',' | ';' | '，' | '、' | '；' | '،' => self.count(Count::Commas, 1),
                '$' | '€' | '£' | '¥' | '₹' | '₽' | '₩' | '￥' => self.count(Count::Prices, 1),
                _ => self.count(Count::Stops, ends_sentence(letter).into()),
            }
        }
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] - other.0[at]))
    }
}

pub fn word_set<'a>(texts: impl IntoIterator<Item = &'a str>) -> FxHashSet<Word> {
    let mut set = FxHashSet::default();
    texts.into_iter().for_each(|text| Tally::default().read(text, |word| _ = set.insert(word)));
    set
}

pub fn ends_sentence(letter: char) -> bool {
    matches!(letter, '.' | '!' | '?' | '。' | '！' | '？' | '؟' | '۔' | '।' | '።' | '။' | '។')
}

/// What a letter adds to its word's hash, or `None` if it is not part of a word.
fn fold(letter: char) -> Option<u32> {
    match letter {
        'a'..='z' | 'A'..='Z' => Some(letter as u32 | 0x20),
        '0'..='9' => Some('0' as u32),
        '\0'..='\x7f' => None,
        // Accents, and the vowel and tone marks of Indic scripts and Thai.
        '\u{300}'..='\u{36f}' | '\u{900}'..='\u{963}' | '\u{966}'..='\u{eff}' => Some(letter as u32),
        _ => letter.is_alphanumeric().then_some(letter as u32),
    }
}

/// Scripts without spaces are cut into pieces that say about as much as an English word.
fn longest_word(letter: char) -> u32 {
    match letter {
        '\0'..='\u{dff}' => MAX_WORD_LETTERS,
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => 5,
        '\u{3040}'..='\u{30ff}' => 3,
        '\u{3400}'..='\u{9fff}' => 2,
        _ => MAX_WORD_LETTERS,
    }
}
