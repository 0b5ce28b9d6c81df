//! Where a noun phrase belongs, and the role that it has as an argument.

use super::{Parser, lists::as_one_of};
use crate::{
    chunks::{Article, Chunk, Kind, Phrase, Verbs},
    frames::{Frame, Role, arguments},
    lexicon::Class,
};

impl Parser<'_> {
    pub(super) fn phrase(&mut self, phrase: Phrase) -> Option<()> {
        let preposition = match self.before() {
            Some(Chunk::Single(token)) if token.class == Class::Preposition => Some(token.meaning.clone()),
            Some(Chunk::Single(token)) if token.class == Class::Dash && self.is_range(&phrase) => Some("to".into()),
            _ => None,
        };
        let is_boundary = self.is_after(&[
            Class::And,
            Class::But,
            Class::Comma,
            Class::Dash,
            Class::Stop,
            Class::Link,
            Class::Relative,
        ]);
        if let Some(word) = preposition {
            if ["after", "before", "since", "until", "as"].contains(&word.as_str())
                && (self.main.is_some()
                    || self.subjects.is_empty() && self.fronted.is_empty() && self.frames.is_empty())
                && self.starts_clause(&phrase)
                && phrase.kind() != Kind::Date
            {
                self.link = Some(word);
                return self.new_clause(phrase);
            }
            return self.prepositional(word, phrase);
        }
        // `born Howard O'Brien; October 4, 1941`
        if let Some(birth) = self
            .frames
            .last_mut()
            .filter(|last| self.main.is_none() && phrase.kind() == Kind::Date && last.is_undated_birth())
        {
            birth.add(Role::after("in"), phrase);
            return Some(());
        }
        if self.main.is_none()
            && (self.current.is_none()
                || is_boundary && !(self.is_after(&[Class::And, Class::Comma]) && self.last_argument().is_some()))
        {
            return self.before_verb(phrase);
        }
        if is_boundary && self.main.is_some() && self.starts_clause(&phrase) {
            return self.new_clause(phrase);
        }
        if self.link.is_some() || self.is_after(&[Class::Relative]) {
            return None;
        }
        if is_boundary {
            return self.list_item(phrase);
        }
        let frame = &self.frames[self.current?];
        let role = match phrase.kind() {
            Kind::Date => Role::after("in"),
            _ if frame.verbs.passive || self.last_argument().is_some() => Role::Complement,
            _ => Role::Object,
        };
        self.argument(role, phrase);
        Some(())
    }

    /// `1927–1941`, `5–10 kg`
    fn is_range(&self, end: &Phrase) -> bool {
        let start = self.chunks[..self.at].iter().rev().find_map(Chunk::phrase);
        start.is_some_and(|start| start.kind() == end.kind()) && matches!(end.kind(), Kind::Date | Kind::Amount)
    }

    fn prepositional(&mut self, word: String, mut phrase: Phrase) -> Option<()> {
        let follows_phrase = self.at > 1 && self.chunks[self.at - 2].phrase().is_some();
        if self.current.is_none()
            && follows_phrase
            && word == "to"
            && phrase.kind() == Kind::Date
            && self.life_span(&phrase).is_some()
        {
            return Some(());
        }
        if self.current.is_none() && follows_phrase && !self.subjects.is_empty() {
            // `cats and dogs in Peru`
            let last = self.subjects.len() - 1;
            let is_shared = self.subjects[last].kind() == Kind::Common;
            let narrowed = self
                .subjects
                .iter_mut()
                .enumerate()
                .filter(|(at, subject)| *at == last || is_shared && subject.bounds.is_empty());
            narrowed.for_each(|(_, subject)| subject.bounds.push((word.clone(), phrase.clone())));
            return Some(());
        }
        let role = match self.current.map(|current| &self.frames[current]) {
            Some(frame)
                if (word == "by" || word == "because_of")
                    && frame.verbs.passive
                    && (matches!(phrase.kind(), Kind::Name | Kind::Common)
                        || phrase.kind() == Kind::Amount && phrase.head().is_doer()) =>
            {
                Role::Actor
            }
            // `several films, including Green Door`
            Some(_)
                if word == "including"
                    && let Some(whole) = self.last_argument() =>
            {
                let (role, noun) = (whole.role.clone(), whole.phrase.head().clone());
                phrase = as_one_of(&noun, phrase);
                role
            }
            _ => Role::After(word),
        };
        // `in Paris and Zeta in Lyon`: the item before began a parallel clause without a verb.
        let after_item = self.at > 2 && self.chunks[self.at - 3].class() == Some(Class::And) && follows_phrase;
        if let Some(current) = self.current.filter(|_| after_item) {
            let arguments = &self.frames[current].arguments;
            if arguments.iter().any(|earlier| earlier.role == role && earlier.phrase.kind() == phrase.kind()) {
                return None;
            }
        }
        // A verb has one date, so a second is that of something in between.
        let is_dated = |frame: &Frame| arguments(frame, &role).any(|earlier| earlier.kind() == Kind::Date);
        if phrase.kind() == Kind::Date
            && self.current.is_some_and(|current| is_dated(&self.frames[current]))
            && self.last_argument().is_some_and(|last| last.phrase.kind() != Kind::Date && !last.is_under)
        {
            self.argument(Role::after(","), phrase);
            return Some(());
        }
        self.argument(role, phrase);
        Some(())
    }

    /// Two full dates right after a name are those of a birth and a death. Two years may also be those of a war.
    fn life_span(&mut self, end: &Phrase) -> Option<()> {
        let start = self.chunks[self.at - 2].phrase().filter(|start| start.head().years().is_some())?;
        let host = self.subjects.first().filter(|host| host.kind() == Kind::Name && host.words.len() > 1)?.clone();
        let years = end.head().years()?.start().checked_sub(*start.head().years()?.start())?;
        let dated = |verbs, dates: &[(&str, &Phrase)]| {
            let mut frame = Frame::new(std::slice::from_ref(&host), verbs);
            dates.iter().for_each(|&(word, date)| frame.add(Role::after(word), date.clone()));
            Frame { link: Some((String::new(), None)), asserted: !self.unasserted, ..frame }
        };
        let past = |verb, passive| Verbs { passive, past: true, has_auxiliary: true, ..Verbs::of(verb) };
        let frames = match (host.article, start.words.len()) {
            (Article::None, 3) if years >= 10 => {
                vec![dated(past("bear", true), &[("in", start)]), dated(past("die", false), &[("in", end)])]
            }
            // A shorter span, or one after a title, is more likely a time in office.
            (Article::None, _) if years < 25 || host.words[0].is_a("person") => return None,
            _ => vec![dated(Verbs::of("span"), &[("from", start), ("to", end)])],
        };
        self.frames.extend(frames);
        Some(())
    }

    /// `Paris, the capital of France`
    pub(super) fn apposition(&mut self, names: Vec<Phrase>, description: Phrase) {
        self.open(Frame::stating(&names, Role::Object, description), Some(String::new()));
    }
}
