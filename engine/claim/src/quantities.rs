//! Amounts and dates that lie within a claim's bounds: 12 is `more than 10`, and 1884 is `before 1900`.

use super::{
    chunks::{Article, Kind, Phrase},
    frames::{Argument, Role},
    lexicon::Class,
    tokens::Token,
};

/// The values that the start of a phrase allows.
struct Range {
    low: f64,
    high: f64,
    /// How many words say so.
    length: usize,
}

impl Range {
    fn of(phrase: &Phrase) -> Option<Self> {
        let value = |word: &Token| word.meaning.parse::<f64>().ok().filter(|_| word.class == Class::Number);
        let (first, second) = (&phrase.words[0], phrase.words.get(1).and_then(value));
        let (low, high, length) = match (first.meaning.as_str(), second) {
            ("more_than", Some(value)) => (value.next_up(), f64::MAX, 2),
            ("at_least", Some(value)) => (value, f64::MAX, 2),
            ("less_than", Some(value)) => (f64::MIN, value.next_down(), 2),
            ("at_most", Some(value)) => (f64::MIN, value, 2),
            ("multipl", _) => (2.0, f64::MAX, 1),
            ("several", _) => (3.0, f64::MAX, 1),
            _ if let Some(value) = value(first) => (value, value, 1),
            _ if phrase.article != Article::None && phrase.kind() != Kind::Amount => (1.0, f64::MAX, 0),
            _ => return None,
        };
        Some(Self { low, high, length })
    }
}

/// The claim's phrase with the passage's amount in place of a bound that the amount keeps.
/// An upper bound holds only if the claim `is_whole`: who sold 5 in May need not have sold fewer than 10.
pub fn bounded_amount(given: &Phrase, wanted: &Phrase, is_whole: bool) -> Option<Phrase> {
    let (has, wants) = (Range::of(given)?, Range::of(wanted)?);
    let is_within = wants.low <= has.low && has.high <= wants.high && (is_whole || wants.high == f64::MAX);
    // `over 100` for `over 800` is true, but more likely a slip than a summary.
    let is_restated = has.length < 2 || wants.length < 2 || given.words[1] == wanted.words[1];
    let words = [&given.words[..has.length], &wanted.words[wants.length..]].concat();
    (is_within && is_restated && wants.length > 0 && !words.is_empty()).then(|| Phrase { words, ..wanted.clone() })
}

/// Whether what happened at the passage's date happened `before` or `after` the claim's.
pub fn is_bounded_date(given: &Argument, wanted: &Argument) -> bool {
    let years = |argument: &Argument| argument.phrase.head().years().filter(|_| argument.phrase.kind() == Kind::Date);
    let (Some(has), Some(wants), Role::After(word)) = (years(given), years(wanted), &wanted.role) else { return false };
    given.role == Role::after("in")
        && (word == "before" && has.end() < wants.start() || word == "after" && has.start() > wants.end())
}
