//! When a page does not vouch for a sentence: it hedges it, takes it back, or gives it as someone else's word.

use std::ops::Range;

use super::{
    lexicon::{Class, Trait},
    passages::{Passage, is_latin},
    tokens::Token,
};
use doc::{Block, BlockKind};

/// How words for a myth, a rumour or a falsehood begin in other languages than English.
const DENIALS: &str = "mythos mythen irrtum irrtüm gerücht falsch unwahr mythe rumeur faux fausse mito falso falsa bulo \
    boato bufala fabel onjuist onwaar nieprawda fałsz миф слух неправд ложь неверн заблужден міф 谣言 误区 謠言 不属实 \
    是错误的 是假的 誤解 迷信 デマ 誤り";
const QUOTATION_MARKS: [(char, char); 6] = [('„', '“'), ('“', '”'), ('«', '»'), ('»', '«'), ('「', '」'), ('"', '"')];

/// What the blocks so far say about the next one.
#[derive(Default)]
pub struct Context {
    /// The level of a heading such as `Common myths`, while its section lasts.
    myths: Option<u8>,
    /// Whether the text under the last heading is the myths themselves, and not the answer to one.
    lists_myths: bool,
    /// `The leaflet wrongly states:`
    introduced: bool,
}

impl Context {
    /// Takes in the next block, and tells whether it is disowned as a whole.
    pub fn disowns(&mut self, block: &Block, passages: &[Passage], is_english: bool) -> bool {
        let has_foreign_denial =
            || !(is_english && passages.iter().all(|passage| is_latin(&passage.tokens))) && has_denial(&block.text);
        let tokens = || passages.iter().flat_map(|passage| &passage.tokens);
        if block.kind == BlockKind::Heading {
            let level = block.level.unwrap_or(block.text.bytes().take_while(|&byte| byte == b'#').count() as u8);
            let denies = tokens().any(|token| token.is(Trait::Disowning)) || has_foreign_denial();
            self.myths = self.myths.filter(|&outer| outer < level);
            let is_myth = self.myths.is_some() || denies;
            // Under `Myth: bats are blind` comes the answer.
            let states_it = block.text.trim_end_matches(['*', ' ', ':']).contains([':', '：']);
            self.lists_myths = denies && !(states_it && level > 1);
            self.myths = self.myths.or(self.lists_myths.then_some(level));
            self.introduced = false;
            return is_myth;
        }
        let is_introduced = std::mem::take(&mut self.introduced);
        if let Some(last) = passages.last().filter(|_| block.text.trim_end_matches('*').ends_with([':', '：'])) {
            let doubts = |token: &Token| token.is(Trait::Doubt) || token.class == Class::Not;
            self.introduced = last.tokens.iter().any(doubts) || has_foreign_denial();
        }
        is_introduced || self.lists_myths || block.text.contains("~~")
    }
}

fn has_denial(text: &str) -> bool {
    let is_denial = |word: &str| {
        DENIALS.split(' ').any(|denial| match word.strip_prefix(denial) {
            Some(ending) if denial.starts_with(char::is_lowercase) => ending.chars().count() <= 3,
            _ => !denial.starts_with(char::is_lowercase) && word.contains(denial),
        })
    };
    text.to_lowercase().split(|letter: char| !letter.is_alphabetic()).any(is_denial)
}

/// The words by which a sentence hedges, reports or sets a condition.
pub fn doubts(sentence: &[Token]) -> impl Iterator<Item = &Token> {
    let is_timeless = |token: &Token| {
        matches!(token.class, Class::Modal | Class::Not)
            || matches!(token.form.as_str(), "is" | "are" | "has" | "have" | "does" | "do")
    };
    let doubts = move |&(at, token): &(usize, &Token)| match token.form.as_str() {
        // With a date, or in a dated story, these tell the time.
        "until" if sentence.get(at + 1).is_some_and(|next| next.class == Class::Date) => false,
        "when" | "until" => {
            !(sentence.iter().any(|token| token.years().is_some()) && sentence[..at].iter().any(Token::is_past))
                || sentence.iter().any(is_timeless)
                || sentence.get(at + 1).is_some_and(|next| next.is_participle())
        }
        "provided" | "providing" => sentence
            .get(at + 1)
            .is_some_and(|next| next.class == Class::Pronoun && next.form != "them" || next.form == "that"),
        _ => token.is(Trait::Doubt),
    };
    sentence.iter().enumerate().filter(doubts).map(|(_, token)| token).filter(|token| !token.is_name())
}

/// `This is false.`
pub fn takes_back(sentence: &str, tokens: &[Token], is_english: bool) -> bool {
    if !is_english {
        return tokens.len() <= 8 && has_denial(sentence);
    }
    let start = &tokens[..tokens.len().min(8)];
    let points_back =
        tokens.len() <= 2 || start.iter().take(3).any(|token| matches!(token.form.as_str(), "this" | "that" | "it"));
    let is_untrue =
        || start.iter().any(|token| token.class == Class::Not) && start.iter().any(|token| token.form == "true");
    points_back && (start.iter().any(|token| token.is(Trait::Disowning)) || is_untrue())
}

/// The stretches of a line that stand in quotation marks, with the marks.
pub fn quotations(line: &str) -> Vec<Range<usize>> {
    let (mut found, mut from) = (Vec::new(), 0);
    let has_marks = !line.is_ascii() || line.contains('"');
    while has_marks && let Some(offset) = line[from..].find(QUOTATION_MARKS.map(|(open, _)| open)) {
        let start = from + offset;
        let Some(&(open, close)) = QUOTATION_MARKS.iter().find(|(open, _)| line[start..].starts_with(*open)) else {
            break;
        };
        from = start + open.len_utf8();
        // `a 27" screen`
        if line[..start].ends_with(|last: char| last.is_ascii_alphanumeric()) {
            continue;
        }
        let Some(length) = line[from..].find(close) else { break };
        from += length + close.len_utf8();
        found.push(start..from);
    }
    found
}
