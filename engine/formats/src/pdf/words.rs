//! Words, and the runs that they form along a baseline.

use unicode_bidi::{Level, ParagraphBidiInfo};

/// Gaps, in ems: wider than kerning, and wider than a space in justified text.
pub const WORD_GAP: f64 = 0.15;
pub const PHRASE_GAP: f64 = 0.8;
/// Fewer dots than this are an ellipsis.
const MIN_LEADER_DOTS: usize = 5;

pub const BULLETS: [char; 12] = ['•', '◦', '▪', '‣', '●', '■', '○', '□', '❖', '➢', '►', '∙'];

/// Glyphs of one font and size that touch. Positions are in points, measured along and across the text's own
/// direction, with `y` at the baseline and growing from line to line.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub y: f64,
    pub size: f64,
    /// How many quarter turns the text is rotated by.
    pub turns: u8,
    pub font: usize,
    /// A space was drawn before it.
    pub after_space: bool,
    pub has_fixed_pitch: bool,
    /// It has a fixed pitch, and the document's prose has not.
    pub is_code: bool,
}

impl Word {
    pub fn center(&self) -> f64 {
        (self.left + self.right) / 2.0
    }

    /// Half way up its small letters.
    pub fn middle(&self) -> f64 {
        self.y - 0.3 * self.size
    }

    pub fn is_dots(&self) -> bool {
        self.text.chars().all(|c| matches!(c, '.' | '…' | '·'))
    }

    pub fn opens_comment(&self) -> bool {
        ["#", "//", "/*"].iter().any(|sign| self.text.starts_with(sign))
    }

    /// The distance to the next word, in ems.
    pub fn gap_to(&self, next: &Word) -> f64 {
        (next.left - self.right) / self.size.max(next.size)
    }
}

/// Some words on one baseline, from left to right: a line, or a phrase of one.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    pub words: Vec<&'a Word>,
    pub left: f64,
    pub right: f64,
    pub y: f64,
    pub size: f64,
    pub font: usize,
}

impl<'a> Run<'a> {
    /// There is at least one word.
    pub fn new(words: Vec<&'a Word>) -> Self {
        // A bullet, an initial or a raised mark does not set the size.
        let longest = *words.iter().max_by_key(|word| word.text.len()).unwrap_or(&words[0]);
        let is_main = |word: &&&Word| {
            (1.15..1.7).contains(&(word.size / longest.size)) && word.text.contains(char::is_alphanumeric)
        };
        let main = words.iter().find(is_main).unwrap_or(&longest);
        let right = words.iter().map(|word| word.right).fold(f64::MIN, f64::max);
        Self { left: words[0].left, right, y: main.y, size: main.size, font: longest.font, words }
    }

    /// Half way up its small letters.
    pub fn middle(&self) -> f64 {
        self.y - 0.3 * self.size
    }

    pub fn center(&self) -> f64 {
        (self.left + self.right) / 2.0
    }

    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    /// In bytes, with spaces.
    pub fn length(&self) -> usize {
        self.words.iter().map(|word| word.text.len() + 1).sum::<usize>() - 1
    }

    pub fn split(&self, is_break: impl Fn(&Word, &Word) -> bool) -> impl Iterator<Item = Run<'a>> {
        self.words.chunk_by(move |word, next| !is_break(word, next)).map(|words| Run::new(words.to_vec()))
    }

    /// Without the dots that lead the eye along a line; `None` if it has nothing else.
    pub fn without_leaders(&self) -> Option<Run<'a>> {
        let stretches = self.words.chunk_by(|word, next| word.is_dots() == next.is_dots());
        let words: Vec<_> = stretches.filter(|words| !is_leader(words)).flatten().copied().collect();
        (!words.is_empty()).then(|| Run::new(words))
    }

    pub fn has_leader(&self) -> bool {
        self.words.chunk_by(|word, next| word.is_dots() == next.is_dots()).any(is_leader)
    }

    /// Whether it is all in the font of code, but for a comment.
    pub fn is_code(&self) -> bool {
        let mut before_comment = self.words.iter().take_while(|word| !word.opens_comment());
        // Quotes and braces often come from another font.
        self.words.iter().take(2).any(|word| word.is_code)
            && before_comment.all(|word| word.is_code || word.text.chars().all(|c| "'`\"{}<>\\|_~^*".contains(c)))
    }

    /// A leader becomes one ellipsis, since its dots would cost more tokens than the words.
    pub fn text(&self) -> String {
        let mut text = String::with_capacity(self.length());
        let mut previous: Option<&Word> = None;
        for stretch in self.words.chunk_by(|word, next| word.is_dots() == next.is_dots()) {
            if is_leader(stretch) {
                text.push_str(" … ");
                previous = None;
                continue;
            }
            for word in stretch {
                if previous.replace(word).is_some_and(|previous| word.after_space || previous.gap_to(word) > WORD_GAP) {
                    text.push(' ');
                }
                if self.is_raised(word) && word.text.chars().all(|c| c.is_ascii_digit() || c == ',') {
                    text.extend(word.text.chars().map(superscript));
                } else {
                    text.push_str(&word.text);
                }
            }
        }
        in_logical_order(text)
    }

    /// With as many spaces between the words as there is room for.
    pub fn spaced_text(&self) -> String {
        let pitch = self.pitch();
        let mut text = self.words[0].text.clone();
        for pair in self.words.windows(2) {
            let spaces = ((pair[1].left - pair[0].right) / pitch).round() as usize;
            let least = usize::from(pair[0].gap_to(pair[1]) > 2.0 * WORD_GAP);
            text.extend(std::iter::repeat_n(' ', spaces.clamp(least, MAX_SPACES)));
            text.push_str(&pair[1].text);
        }
        text
    }

    /// The width of a character of code.
    pub fn pitch(&self) -> f64 {
        let word = self.words.iter().find(|word| word.is_code).unwrap_or(&self.words[0]);
        ((word.right - word.left) / word.text.chars().count() as f64).max(0.3 * word.size)
    }

    fn is_raised(&self, word: &Word) -> bool {
        word.size < 0.9 * self.size && self.y - word.y > 0.15 * self.size
    }
}

/// In a row, in code: no page is wider.
pub const MAX_SPACES: usize = 200;

fn is_leader(words: &[&Word]) -> bool {
    words[0].is_dots() && words.iter().map(|word| word.text.len()).sum::<usize>() >= MIN_LEADER_DOTS
}

pub const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

fn superscript(c: char) -> char {
    c.to_digit(10).map_or(c, |digit| SUPERSCRIPTS[digit as usize])
}

/// Words that were drawn one after the other with no wide gap. These never reach from one column into the next.
pub fn phrases<'a>(words: &[&'a Word]) -> Vec<Run<'a>> {
    let follows = |word: &&Word, next: &&Word| {
        (next.y - word.y).abs() < 0.6 * word.size.max(next.size) && (-1.0..PHRASE_GAP).contains(&word.gap_to(next))
    };
    words.chunk_by(follows).map(|words| Run::new(words.to_vec())).collect()
}

/// From top to bottom.
pub fn lines<'a>(mut phrases: Vec<Run<'a>>) -> Vec<Run<'a>> {
    phrases.sort_by(|a, b| a.y.total_cmp(&b.y));
    let mut lines = Vec::new();
    let mut rest = &phrases[..];
    while let [first, others @ ..] = rest {
        let is_level =
            |other: &&Run| other.y - first.y < 0.5 * first.size.max(other.size).min(1.4 * first.size.min(other.size));
        let (level, below) = rest.split_at(1 + others.iter().take_while(is_level).count());
        let mut words: Vec<_> = level.iter().flat_map(|phrase| &phrase.words).copied().collect();
        words.sort_by(|a, b| a.left.total_cmp(&b.left));
        // Bold is sometimes faked by drawing the text twice.
        words.dedup_by(|a, b| a.text == b.text && a.left - b.left < (WORD_GAP * a.size).min((b.right - b.left) / 2.0));
        lines.push(Run::new(words));
        rest = below;
    }
    lines
}

pub fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}') && c.is_alphabetic()
}

/// A PDF stores Hebrew and Arabic as they look, from the left. Reordering them for display once more undoes that.
fn in_logical_order(text: String) -> String {
    if text.is_ascii() || !text.contains(is_right_to_left) {
        return text;
    }
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let is_mainly_so = 2 * text.chars().filter(|&c| is_right_to_left(c)).count() > letters;
    let direction = if is_mainly_so { Level::rtl() } else { Level::ltr() };
    ParagraphBidiInfo::new(&text, Some(direction)).reorder_line(0..text.len()).into_owned()
}
