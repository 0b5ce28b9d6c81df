//! Who did what: a frame is one verb with its arguments.

use super::{
    chunks::{Article, Kind, Phrase, Verbs},
    lexicon::Trait,
    tokens::Token,
};

/// What follows one of these belongs to it, not to the verb.
const OPENERS: [&str; 14] = [
    "until",
    "after",
    "before",
    "despite",
    "without",
    "unlike",
    "like",
    "against",
    "near",
    "since",
    "amid",
    "because_of",
    "instead_of",
    "rather_than",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Actor,
    Object,
    /// A second object, or what a passive verb leaves over.
    Complement,
    Manner,
    After(String),
}

impl Role {
    pub fn after(preposition: &str) -> Self {
        Self::After(preposition.into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub role: Role,
    pub phrase: Phrase,
    /// The grammatical subject, whatever its role.
    pub is_subject: bool,
    /// It stands after an opener such as `despite`, and belongs to that.
    pub is_under: bool,
}

impl Argument {
    /// `only`, as said of the verb.
    pub fn is_only(&self) -> bool {
        self.role == Role::Manner && self.phrase.head().is_only()
    }
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub verbs: Verbs,
    pub arguments: Vec<Argument>,
    /// The word that makes this a dependent clause, and the frame that it depends on.
    pub link: Option<(String, Option<usize>)>,
    /// Whether the sentence says that this is so.
    pub asserted: bool,
    /// Leaving anything out would change the meaning.
    pub whole: bool,
    pub has_dependents: bool,
}

impl Frame {
    pub fn new(subjects: &[Phrase], verbs: Verbs) -> Self {
        let role = if verbs.passive { Role::Object } else { Role::Actor };
        let mut frame =
            Self { verbs, arguments: Vec::new(), link: None, asserted: true, whole: false, has_dependents: false };
        frame.arguments.extend(subjects.iter().map(|subject| Argument {
            role: role.clone(),
            phrase: subject.clone(),
            is_subject: true,
            is_under: false,
        }));
        for adverb in std::mem::take(&mut frame.verbs.adverbs) {
            frame.add(Role::Manner, Phrase::of(adverb));
        }
        frame
    }

    /// `X is P`, or `X is in P`.
    pub fn stating(subjects: &[Phrase], role: Role, predicate: Phrase) -> Self {
        let mut frame = Self::new(subjects, Verbs::of("be"));
        frame.add(role, predicate);
        frame
    }

    pub fn add(&mut self, role: Role, phrase: Phrase) {
        let opens = |earlier: &Argument| {
            matches!(&earlier.role, Role::After(word) if OPENERS.contains(&word.as_str()))
                && earlier.phrase.kind() != Kind::Date
        };
        // What stands before the subject ends there.
        let is_under = self.arguments.iter().rev().take_while(|earlier| !earlier.is_subject).any(opens);
        self.arguments.push(Argument { role, phrase, is_subject: false, is_under });
    }

    pub fn verb(&self) -> &Token {
        self.verbs.verb.as_ref().expect("a frame has a verb")
    }

    /// Whether it may be over. A bare participle, as in `a film directed by`, has no tense.
    pub fn is_past(&self) -> bool {
        self.verbs.past && (self.verbs.has_auxiliary || !self.verbs.passive)
    }

    /// Said to be so, with no `not` or `may`.
    pub fn is_plain(&self) -> bool {
        self.asserted && !self.whole && !self.verbs.negated && self.verbs.modal.is_none()
    }

    pub fn is_ranked(&self) -> bool {
        self.arguments.iter().any(|own| !own.is_subject && own.role != Role::Manner && own.phrase.is_ranked())
    }

    /// Whether an argument is a word such as `almost`, without which the frame is not so.
    pub fn is_hedged_by(&self, argument: &Argument) -> bool {
        let word = argument.phrase.head();
        argument.role == Role::Manner && word.is(Trait::Limit) && !(word.is(Trait::Earlier) && self.verbs.past)
    }

    /// Whether an argument is what is lacking or kept away, so that a wider word for it says more.
    pub fn denies(&self, argument: &Argument) -> bool {
        argument.role == Role::Object && self.verb().is(Trait::Denying) || argument.role == Role::after("without")
    }

    /// Whether a claim has to repeat all of it, in no wider words.
    pub fn is_exact(&self) -> bool {
        let is_whole = |argument: &Argument| {
            // `is the only album` ranks it, as `is the first album` does.
            let ranks =
                self.verbs.is_copula() && argument.role == Role::Object && argument.phrase.article == Article::Definite;
            argument
                .phrase
                .words
                .iter()
                .any(|word| word.is(Trait::Whole) && !(word.is_name() || ranks && word.is(Trait::Rank)))
        };
        // Who only sells red cars only sells cars.
        let is_plain_object = |own: &Argument| own.role == Role::Object && !own.is_subject && !is_whole(own);
        let is_simple = self.arguments.len() == 3
            && self.arguments.iter().any(Argument::is_only)
            && self.arguments.iter().any(is_plain_object);
        self.whole || self.verbs.negated || !is_simple && self.arguments.iter().any(is_whole)
    }

    pub fn subjects(&self) -> Vec<Phrase> {
        self.arguments.iter().filter(|argument| argument.is_subject).map(|argument| argument.phrase.clone()).collect()
    }

    pub fn is_undated_birth(&self) -> bool {
        self.verb().form == "born" && self.arguments.iter().all(|argument| argument.phrase.kind() != Kind::Date)
    }

    /// `X is a Y`: what is said of the Y is said of X.
    pub fn classifies(&self) -> bool {
        self.verbs.is_copula()
            && self
                .arguments
                .iter()
                .any(|argument| argument.role == Role::Object && argument.phrase.article != Article::None)
    }
}

/// The phrases that have this role, other than the subject.
pub fn arguments<'a>(frame: &'a Frame, role: &'a Role) -> impl Iterator<Item = &'a Phrase> {
    let stands = move |argument: &&Argument| argument.role == *role && !argument.is_subject && !argument.is_under;
    frame.arguments.iter().filter(stands).map(|argument| &argument.phrase)
}

pub fn verb_is(frame: &Frame, verbs: &[&str]) -> bool {
    verbs.contains(&frame.verb().meaning.as_str())
}
