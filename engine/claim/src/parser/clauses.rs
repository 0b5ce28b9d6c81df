//! Where a clause begins, and what its subject is.

use super::Parser;
use crate::{
    chunks::{Article, Chunk, Kind, Phrase},
    frames::{Frame, Role},
    lexicon::{Class, Inflection, Trait},
};

impl Parser<'_> {
    /// Whether the phrase here is the subject of a new clause.
    pub(super) fn starts_clause(&self, phrase: &Phrase) -> bool {
        let mut offset = 1;
        while self.ahead(offset).is_some_and(|chunk| chunk.class() == Some(Class::Preposition))
            && self.ahead(offset + 1).is_some_and(|chunk| chunk.phrase().is_some())
        {
            offset += 2;
        }
        let Some(verbs) = self.ahead(offset).and_then(Chunk::verbs) else { return false };
        // `is a singer and actress known for`
        let continues_list = phrase.article == Article::None
            && phrase.kind() == Kind::Common
            && phrase.head().class != Class::Pronoun
            && self.main.is_some_and(|main| self.frames[main].classifies());
        match verbs.inflection() {
            Some(Inflection::Participle | Inflection::Gerund) => false,
            Some(Inflection::Past) => {
                !continues_list
                    && !self.ahead(offset + 1).is_some_and(|next| {
                        next.is("by")
                            && self
                                .ahead(offset + 2)
                                .and_then(Chunk::phrase)
                                .is_none_or(|agent| agent.kind() != Kind::Amount)
                    })
            }
            _ => true,
        }
    }

    /// A phrase before the clause's verb is its subject, one of several, another name for it, or an aside.
    pub(super) fn before_verb(&mut self, phrase: Phrase) -> Option<()> {
        let is_clause = self.starts_clause(&phrase);
        let is_conjunct = self.is_after(&[Class::And])
            || self.is_after(&[Class::Comma])
                && (self.ahead(1).is_some_and(|next| next.class() == Some(Class::And))
                    || self.is_in_list()
                        && self
                            .subjects
                            .first()
                            .is_some_and(|first| (first.kind(), first.article) == (phrase.kind(), phrase.article)));
        self.current = None;
        if self.subjects.is_empty() && (is_clause || self.fronted.is_empty() || !is_conjunct)
            || is_conjunct && !self.subjects.is_empty()
        {
            self.add_subject(phrase);
        } else if self.subjects.is_empty() {
            self.fronted.push((self.fronted.last()?.0.clone(), phrase));
        } else if let [town] = self.subjects.as_mut_slice()
            && self.at == 2
            && is_clause
            && [&*town, &phrase].iter().all(|name| name.kind() == Kind::Name && name.article == Article::None)
        {
            // `Orr, Peru is`
            town.bounds.push(("in".into(), phrase));
        } else if is_clause {
            // `A unitary state, Croatia is`
            let ends_fronted = !self.orphans.is_empty() || !self.fronted.is_empty();
            (ends_fronted || self.subjects.iter().all(|earlier| earlier.article == Article::Indefinite))
                .then_some(())?;
            self.subjects = vec![phrase];
        } else if self.is_after(&[Class::Comma])
            && (phrase.article != Article::None
                || self.subjects[0].kind() == Kind::Common && phrase.kind() == Kind::Name)
        {
            self.apposition(self.subjects.clone(), phrase);
        }
        Some(())
    }

    /// In `acidic foods and drinks` and `the sale of cars and vans`, the last may be narrowed as the first is.
    fn add_subject(&mut self, mut subject: Phrase) {
        if let Some(first) = self
            .subjects
            .first()
            .filter(|_| subject.article == Article::None && subject.kind() == Kind::Common && !subject.is_pronoun())
        {
            let shared = if first.bounds.is_empty() { &first.words[..first.words.len() - 1] } else { &first.words };
            subject.words.splice(0..0, shared.iter().cloned());
        }
        self.subjects.push(subject);
    }

    /// `a singer whose career spans`
    pub(super) fn owned_clause(&mut self) -> Option<()> {
        let (owned, current) = (self.ahead(1)?.phrase()?, &self.frames[self.current.filter(|_| self.main.is_some())?]);
        let last = self.last_argument().filter(|last| !last.phrase.is_ranked() && last.phrase.bounds.is_empty())?;
        let owner = match current.subjects().as_slice() {
            [subject] if current.classifies() && last.role == Role::Object => subject.clone(),
            _ => last.phrase.clone(),
        };
        let bounds = [vec![("'s".into(), owner)], owned.bounds.clone()].concat();
        let is_stated = current.is_plain();
        self.end_clause();
        self.subjects.push(Phrase { article: Article::Definite, bounds, words: owned.words.clone() });
        (self.link, self.unasserted) = (Some(String::new()), !is_stated);
        self.at += 1;
        Some(())
    }

    pub(super) fn new_clause(&mut self, subject: Phrase) -> Option<()> {
        if self.is_after(&[Class::Relative]) {
            self.link = Some("which".into());
        }
        // `, for which she won a prize` adds a fact about someone already known.
        if let [.., comma, preposition, _] = &self.chunks[..self.at]
            && comma.class() == Some(Class::Comma)
            && (preposition.is("for") || preposition.is("with"))
            && matches!(self.link.as_deref(), Some("which" | "whom"))
            && matches!(subject.head().form.as_str(), "he" | "she")
        {
            self.link = Some("whereas".into());
        }
        let parent = self.current;
        // `Before Ann left, Tom moved` says that Tom moved.
        let is_time = |first: &Frame| {
            first.link.as_ref().is_some_and(|(word, _)| {
                ["after", "before", "since", "as", "when", "even_when", "even_if"].contains(&word.as_str())
            })
        };
        let ends_opening =
            self.main == Some(0) && is_time(&self.frames[0]) && self.link.is_none() && self.is_after(&[Class::Comma]);
        let stays_unasserted = self.unasserted && !self.is_after(&[Class::Stop]) && !ends_opening;
        self.end_clause();
        (self.subjects, self.unasserted) = (vec![subject], stays_unasserted);
        self.orphans.clear();
        let is_fact = parent.is_some_and(|parent| {
            let frame = &self.frames[parent];
            frame.verbs.verb.as_ref().is_some_and(|verb| verb.is(Trait::Factive))
                && !frame.verbs.negated
                && frame.verbs.modal.is_none()
                && frame.arguments.iter().all(|argument| argument.is_subject)
        });
        if is_fact && self.link.as_deref() == Some("that") {
            self.link = Some("whereas".into());
        }
        Some(())
    }
}
