//! Tokens grouped into noun phrases, verb groups and the words that connect them.

use super::{
    lexicon::{Class, Inflection, Trait},
    tokens::Token,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Article {
    #[default]
    None,
    Indefinite,
    Definite,
    /// A quality, which is no thing: a `rock band` is not `a rock`.
    Never,
}

/// A noun or adjective with the words before it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Phrase {
    pub article: Article,
    pub words: Vec<Token>,
    /// What narrows it down: `of the club`, `per month`, an owner (under `'s`), a restrictive clause.
    pub bounds: Vec<(String, Phrase)>,
}

/// Phrases in a list are of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Date,
    Amount,
    Name,
    Common,
}

impl Phrase {
    pub fn of(word: Token) -> Self {
        Self { words: vec![word], ..Self::default() }
    }

    pub fn name(word: &str) -> Self {
        Self::of(Token { capital: true, ..Token::word(word) })
    }

    pub fn owned(noun: Token, owner: Self) -> Self {
        Self { article: Article::Definite, words: vec![noun], bounds: vec![("'s".into(), owner)] }
    }

    pub fn is_same_bound(a: &str, b: &str) -> bool {
        a == b || matches!((a, b), ("of", "'s") | ("'s", "of"))
    }

    pub fn bound(&self, word: &str) -> Option<&Self> {
        self.bounds.iter().rev().find(|(own, _)| Self::is_same_bound(own, word)).map(|(_, bound)| bound)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.words == other.words && self.bounds == other.bounds
    }

    /// Whether two names have the same words, however the parser has taken them apart.
    pub fn is_spelled_as(&self, other: &Self) -> bool {
        let is_spelled = |word: &&Token| !matches!(word.form.as_str(), "the" | "of");
        let has_no_owner =
            |name: &Self| name.with_bounds().iter().flat_map(|part| &part.bounds).all(|(word, _)| word == "of");
        self.words[0] == other.words[0]
            && has_no_owner(self)
            && has_no_owner(other)
            && self.all_words().into_iter().filter(is_spelled).eq(other.all_words().into_iter().filter(is_spelled))
    }

    /// Whether it is a name and nothing more, unlike `southern France`, `Carry-On Luggage` or `Older Americans`.
    pub fn is_plain_name(&self) -> bool {
        let is_people = self.head().form.strip_suffix('s').is_some_and(|one| Token::word(one).country().is_some());
        self.words.iter().all(|word| word.capital)
            && !self.words.get(1).is_some_and(|second| second.hyphenated)
            && !self.words[0].is(Trait::Adjective)
            && !is_people
    }

    pub fn is_pronoun(&self) -> bool {
        self.head().class == Class::Pronoun
    }

    pub fn is_there(&self) -> bool {
        self.words.len() == 1 && self.head().form == "there"
    }

    pub fn head(&self) -> &Token {
        self.words.last().expect("a phrase has a word")
    }

    pub fn kind(&self) -> Kind {
        match self.head() {
            head if head.class == Class::Date => Kind::Date,
            head if head.capital && head.class == Class::Word && !self.has(Class::Number) => Kind::Name,
            _ if self.has(Class::Number) && !self.words[0].capital => Kind::Amount,
            head if head.class == Class::Number => Kind::Name,
            _ => Kind::Common,
        }
    }

    pub fn has(&self, class: Class) -> bool {
        self.words.iter().any(|word| word.class == class)
    }

    pub fn is_ranked(&self) -> bool {
        self.words.iter().any(|word| word.is(Trait::Rank) && !word.is_name())
    }

    pub fn is_limited(&self) -> bool {
        self.words.iter().any(|word| word.is(Trait::Limit) || word.is(Trait::Whole))
    }

    /// `American singer Ann Cole` as `an American singer` and `Ann Cole`. `New York` and `rural India` are not such.
    pub fn description_and_name(&self) -> Option<(Self, Self)> {
        // `the state of Ohio`
        if let [(word, name)] = self.bounds.as_slice()
            && word == "of"
            && self.article == Article::Definite
            && self.head().is(Trait::Named)
            && name.kind() == Kind::Name
            && self.words.iter().rev().skip(1).all(|word| word.capital && !word.is(Trait::Rank))
        {
            return Some((
                Self { article: Article::Indefinite, words: self.words.clone(), bounds: Vec::new() },
                name.clone(),
            ));
        }
        let is_in_name = |word: &Token| word.is_name() || word.class == Class::Number;
        let at = self.words.iter().rposition(|word| !is_in_name(word))?;
        let (description, name) = self.words.split_at(at + 1);
        let noun = &description[at];
        let is_noun = noun.is_class() && !noun.is(Trait::Part) && (!noun.capital || noun.is_a("person"))
            || !noun.capital
                && noun.class == Class::Word
                && (self.article == Article::Definite || noun.is_doer() && !noun.is(Trait::Limit))
                && !noun.is_adjective()
                && !noun.is(Trait::Prefix)
                && !noun.is(Trait::Rank);
        if !(is_noun && name.first().is_some_and(|first| first.is_name() && !first.hyphenated))
            || description.iter().any(|word| word.limits() && word.form != "former" && word.form != "late")
            || noun.is(Trait::Whole)
        {
            return None;
        }
        let (owners, bounds): (Vec<_>, _) = self.bounds.iter().cloned().partition(|(word, _)| word == "'s");
        let article = if owners.is_empty() { Article::Indefinite } else { Article::Definite };
        Some((
            Self { article, words: description.to_vec(), bounds: owners },
            Self { article: Article::None, words: name.to_vec(), bounds },
        ))
    }

    /// `a 2004 French war film` as `a 2004 film`, `a French film` and `a war film`, which may come in any order.
    pub fn facets(&self) -> Vec<Self> {
        let is_free = |pair: &&[Token]| {
            pair[0].class == Class::Date || pair[0].country().is_some() && !pair[1].hyphenated && !pair[1].capital
        };
        let free =
            if self.is_ranked() || self.is_limited() { 0 } else { self.words.windows(2).take_while(is_free).count() };
        let with_head = |word: &Token| vec![word.clone(), self.head().clone()];
        let each = self.words[..free].iter().map(with_head).chain([self.words[free..].to_vec()]);
        each.map(|words| Self { words, ..self.clone() }).collect()
    }

    /// `WHO`, for `the World Health Organization`.
    pub fn is_initials_of(&self, full: &Self) -> bool {
        let words = full.all_words();
        words.len() > 1
            && matches!(self.words.as_slice(), [only] if only.capital && only.form.chars().eq(words.iter().filter_map(|word| word.form.chars().next())))
    }

    pub fn with_bounds(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.bounds.iter().flat_map(|(_, bound)| bound.with_bounds())).collect()
    }

    pub fn all_words(&self) -> Vec<&Token> {
        self.with_bounds().into_iter().flat_map(|phrase| &phrase.words).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verbs {
    pub verb: Option<Token>,
    pub modal: Option<String>,
    pub adverbs: Vec<Token>,
    pub negated: bool,
    pub never: bool,
    pub passive: bool,
    pub past: bool,
    /// `has won`: an event, like the past, and no general truth.
    pub perfect: bool,
    pub has_auxiliary: bool,
}

impl Verbs {
    pub fn of(verb: &str) -> Self {
        Self { verb: Some(Token::word(verb)), ..Self::default() }
    }

    pub fn inflection(&self) -> Option<Inflection> {
        self.verb.as_ref().filter(|_| !self.has_auxiliary)?.inflection
    }

    pub fn is_finite(&self) -> bool {
        !matches!(self.inflection(), Some(Inflection::Participle | Inflection::Gerund))
    }

    pub fn is_copula(&self) -> bool {
        self.verb.as_ref().is_some_and(|verb| verb.class == Class::Be)
    }
}

#[derive(Clone, Debug)]
pub enum Chunk {
    Phrase(Phrase),
    Verbs(Verbs),
    /// Any other token.
    Single(Token),
}

impl Chunk {
    pub fn class(&self) -> Option<Class> {
        self.single().map(|token| token.class)
    }

    pub fn single(&self) -> Option<&Token> {
        if let Self::Single(token) = self { Some(token) } else { None }
    }

    pub fn phrase(&self) -> Option<&Phrase> {
        if let Self::Phrase(phrase) = self { Some(phrase) } else { None }
    }

    pub fn verbs(&self) -> Option<&Verbs> {
        if let Self::Verbs(verbs) = self { Some(verbs) } else { None }
    }

    pub fn is(&self, meaning: &str) -> bool {
        matches!(self, Self::Single(token) if token.meaning == meaning)
    }
}
