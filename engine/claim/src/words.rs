//! Whether the words of one phrase say all that those of another do.

use super::{
    chunks::{Article, Kind, Phrase},
    lexicon::{Class, Trait},
    tokens::Token,
};

/// The one way in which a passage may differ from a claim and still be about the same thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    None,
    Negation,
    Opposite,
    Number,
}

impl Difference {
    /// The claim's words are among the passage's, in order, and end in the same head.
    pub fn words(self, given: &Phrase, wanted: &Phrase, exact: bool) -> bool {
        // Under a negation a wider word says more, not less.
        let same = |given: &Token, wanted: &Token| {
            self.word(given, wanted) && (!exact || given.meaning == wanted.meaning || !given.is_a(&wanted.meaning))
        };
        let is_date = given.kind() == Kind::Date && wanted.kind() == Kind::Date;
        // Tom Baker is no baker.
        let is_surname = given.head().is_name()
            && given.words.len() > 1
            && given.article == Article::None
            && !wanted.head().capital
            && wanted.head().is_doer()
            && !wanted.head().is_a("place");
        if !(is_date || same(given.head(), wanted.head())) || is_surname {
            return false;
        }
        let mut wanted_words = wanted.words.iter().rev().peekable();
        let mut dropped: Vec<&Token> = Vec::new();
        let mut next_is_kept = false;
        for word in given.words.iter().rev() {
            let is_kept = wanted_words.next_if(|wanted| same(word, wanted)).is_some();
            // A count is of exactly what follows it, and York is not New York.
            let is_same_count = || dropped.iter().all(|word| word.is_name() && wanted.head().class == Class::Word);
            let is_other_name = !is_kept && next_is_kept && word.is(Trait::Prefix) && word.capital;
            // An Irish-born singer need not be Irish, nor an English-language film English.
            let compound = dropped.last().filter(|next| !next_is_kept && next.hyphenated);
            let is_cut =
                compound.is_some_and(|end| end.is_participle() || end.form == "language" && word.country().is_some());
            if is_other_name || is_kept && (is_cut || word.class == Class::Number && !is_same_count()) {
                return false;
            }
            dropped.extend((!is_kept).then_some(word));
            next_is_kept = is_kept;
        }
        let is_rounded = wanted_words.next_if(|word| word.meaning == "about").is_some();
        if wanted_words.next().is_some() || is_rounded && !dropped.is_empty() {
            return false;
        }
        // Who sold over 900 records sold records.
        let hedges_count = |word: &Token| {
            matches!(word.meaning.as_str(), "more_than" | "at_least" | "about")
                && dropped.iter().any(|word| word.class == Class::Number)
        };
        let is_loose = |word: &Token| {
            let is_in_name = word.class == Class::Number && given.kind() == Kind::Name;
            // A fictional character is a character, but a fictional town is no town.
            let limits =
                word.limits() && !(given.head().is_a("character") && word.form == "fictional") && !hedges_count(word);
            let is_half = word.is_name() && given.words.iter().any(|word| word.is(Trait::Title));
            !(limits || is_in_name || is_half) && word.form.starts_with(char::is_alphanumeric)
        };
        dropped.iter().all(|word| !exact && is_loose(word))
    }

    pub fn word(self, given: &Token, wanted: &Token) -> bool {
        let shape = |token: &Token| {
            (
                token.class,
                token.class == Class::Date && token.meaning.len() == 4,
                token.meaning.starts_with(char::is_alphabetic),
            )
        };
        match self {
            _ if given.form == wanted.form => true,
            Self::Number if given.is_numeric() && wanted.is_numeric() => shape(given) == shape(wanted),
            Self::Opposite if given.is_opposite_of(wanted) => true,
            _ if given.capital && wanted.capital && given.nickname() == Some(&wanted.form) => true,
            // `two Ash Awards` are each an `Ash Award`, but Williams is not William.
            _ if given.is_name() && wanted.capital || wanted.is_name() && given.capital => {
                given.is_class() && given.form.strip_suffix('s') == Some(&wanted.form) && !given.is_a("person")
            }
            _ => given.is_a(&wanted.meaning),
        }
    }
}
