//! Whose verb it is: the clause's own, a second one, a dependent one, or one that describes a phrase.

use super::Parser;
use crate::{
    chunks::{Article, Chunk, Kind, Phrase, Verbs},
    frames::{Argument, Frame, Role, arguments, verb_is},
    lexicon::{Class, Inflection, Trait},
};

/// A clause after one of these is stated as fact.
const ASSERTING_LINKS: [&str; 10] =
    ["", "even_though", "so", "because", "although", "though", "while", "whereas", "where", "after"];

impl Parser<'_> {
    fn object_follows(&self) -> bool {
        self.ahead(1).and_then(Chunk::phrase).is_some_and(|object| object.kind() != Kind::Date)
    }

    /// Whether the clause's own verb is still to come, after a comma.
    fn verb_comes_later(&self) -> bool {
        let is_finite = |chunk: &Chunk| chunk.verbs().is_some_and(Verbs::is_finite);
        self.chunks[self.at..]
            .windows(2)
            .any(|pair| matches!(pair[0].class(), Some(Class::Comma | Class::Dash)) && is_finite(&pair[1]))
    }

    /// `The rules made in 2025 will`: only phrases lie between this verb and one that needs a subject.
    fn own_verb_follows(&self) -> bool {
        let rest = &self.chunks[self.at + 1..];
        let is_attached =
            |pair: &&[Chunk]| matches!(pair, [word, Chunk::Phrase(_)] if word.class() == Some(Class::Preposition));
        let length = 2 * rest.chunks(2).take_while(is_attached).count();
        length > 0
            && self.link.is_none()
            && rest
                .get(length)
                .and_then(Chunk::verbs)
                .is_some_and(|verbs| verbs.has_auxiliary || verbs.inflection() == Some(Inflection::ThirdPerson))
    }

    pub(super) fn verbs(&mut self, mut verbs: Verbs) -> Option<()> {
        if self.main.is_some_and(|main| self.frames[main].classifies())
            && self.last_argument().is_some_and(|last| !last.phrase.is_ranked())
        {
            self.settled = self.frames.len();
        }
        let before = self.before();
        let after_break = self.is_after(&[Class::Comma, Class::Dash, Class::Stop]);
        if self.is_after(&[Class::Relative]) || self.link.is_none() && before.is_some_and(|before| before.is("that")) {
            let is_restrictive =
                self.chunks[self.at.saturating_sub(2)..].first().is_some_and(|host| host.phrase().is_some());
            return self.modifier(verbs, is_restrictive);
        }
        if let Some(Chunk::Single(preposition)) = before
            && preposition.class == Class::Preposition
        {
            return self.dependent(verbs, preposition.meaning.clone());
        }
        if before.is_some_and(|before| before.verbs().is_some()) {
            return self.dependent(verbs, "to".into());
        }
        let in_series = after_break
            && self.chunks[..self.at - 1].last().is_some_and(|before| before.verbs().is_some())
            && self.main.is_some();
        if (self.is_after(&[Class::And, Class::But]) || in_series)
            && let Some(current) = self.current
        {
            return self.coordinated(verbs, current);
        }
        let is_naming = verbs
            .verb
            .as_ref()
            .is_some_and(|verb| ["call", "name", "titl", "entitl", "dub", "bear"].contains(&verb.meaning.as_str()));
        let is_participle = match verbs.inflection() {
            Some(Inflection::Participle | Inflection::Gerund) => true,
            Some(Inflection::Past) if self.main.is_none() => {
                self.subjects.is_empty()
                    || before.is_none()
                    || after_break && self.verb_comes_later()
                    || self.own_verb_follows()
            }
            Some(Inflection::Past) => !self.object_follows() || !after_break || is_naming,
            _ => false,
        };
        if is_participle {
            verbs.passive = verbs.inflection() != Some(Inflection::Gerund);
            // `Police believe Bob killed Carl`
            if verbs.passive && self.object_follows() && !is_naming {
                return None;
            }
            return self.modifier(verbs, before.is_some_and(|before| before.phrase().is_some()));
        }
        match self.main {
            Some(main) if after_break => self.coordinated(verbs, main),
            Some(_) => None,
            None => self.main_verb(verbs),
        }
    }

    fn main_verb(&mut self, mut verbs: Verbs) -> Option<()> {
        self.subjects.first()?;
        verbs.negated ^= std::mem::take(&mut self.negated);
        let link = self.link.take();
        self.unasserted |=
            link.as_deref().is_some_and(|word| !ASSERTING_LINKS.contains(&word) || word == "after" && !verbs.past);
        self.current = None;
        let main = self.open(Frame::new(&self.subjects, verbs), link);
        self.main = Some(main);
        for orphan in std::mem::take(&mut self.orphans) {
            let subjects = Frame::new(&self.subjects, self.frames[orphan].verbs.clone()).arguments;
            self.frames[orphan].arguments.extend(subjects);
            let is_unreal = self.unasserted || self.frames[main].verbs.modal.is_some();
            self.frames[orphan].asserted &= !is_unreal;
            let is_past = self.frames[main].verbs.past;
            self.frames[orphan].verbs.past |= is_past;
        }
        let mut fronted = Frame::new(&[], Verbs::default());
        self.fronted.drain(..).for_each(|(role, phrase)| fronted.add(role, phrase));
        self.frames[main].arguments.splice(0..0, fronted.arguments);
        Some(())
    }

    /// A second verb of the same subject. Without auxiliaries of its own it shares those of the first.
    fn coordinated(&mut self, mut verbs: Verbs, first: usize) -> Option<()> {
        let is_finite = verbs.has_auxiliary
            || verbs.inflection() == Some(Inflection::ThirdPerson)
            || self.object_follows() && verbs.past;
        let is_participial = |frame: &Frame| {
            let is_relative = frame.link.as_ref().is_some_and(|(word, _)| word.is_empty())
                && matches!(frame.verbs.inflection(), Some(Inflection::Past | Inflection::ThirdPerson));
            !frame.verbs.has_auxiliary
                && (frame.verbs.passive
                    || frame.link.is_some() && !is_relative && frame.verbs.inflection() != verbs.inflection())
        };
        // `hired Ann, who sings, and lives in Peru`: either may live there.
        let is_other = |main: usize| self.frames[main].subjects() != self.frames[first].subjects();
        if self.main.is_some_and(is_other)
            && !is_participial(&self.frames[first])
            && self.chunks[self.at - 2].class() == Some(Class::Comma)
        {
            return None;
        }
        let first = self.main.filter(|_| is_finite && is_participial(&self.frames[first])).unwrap_or(first);
        let earlier = self.frames[first].clone();
        if !verbs.has_auxiliary {
            if earlier.verbs.negated && !self.is_after(&[Class::But]) && !verbs.past {
                return None;
            }
            verbs.modal.clone_from(&earlier.verbs.modal);
            verbs.past |= earlier.is_past() && verbs.inflection() != Some(Inflection::ThirdPerson);
            // `is vegan and made with oats`, `was a hit and praised by all`
            let is_before = |words: &[&str]| self.ahead(1).is_some_and(|next| words.iter().any(|word| next.is(word)));
            let is_state = is_before(&["by"])
                || !earlier.verbs.past && is_before(&["with", "of"]) && !verbs.verb.as_ref()?.is(Trait::Ergative);
            let stays_passive =
                !self.object_follows() && (earlier.verbs.passive || earlier.verbs.is_copula() && is_state);
            verbs.passive = verbs.inflection() == Some(Inflection::Participle)
                || verbs.inflection() == Some(Inflection::Past) && stays_passive;
            if verbs.verb.as_ref()?.is_locative(self.ahead(1).and_then(Chunk::single)) && !self.object_follows() {
                verbs = Verbs { past: self.main.is_some_and(|main| self.frames[main].verbs.past), ..Verbs::of("be") };
            }
        }
        let is_bare = earlier.arguments.iter().all(|own| own.is_subject || own.role == Role::Manner)
            && self.chunks[..self.at]
                .iter()
                .rfind(|chunk| !matches!(chunk.class(), Some(Class::And | Class::Comma)))
                .is_some_and(|chunk| chunk.verbs().is_some());
        let shares = is_bare
            && earlier.verbs.passive == verbs.passive
            && (verbs.passive
                || earlier.verb().is(Trait::Transitive)
                || earlier.verb().meaning == verbs.verb.as_ref()?.meaning);
        let index = self.open(Frame::new(&earlier.subjects(), verbs), None);
        (self.frames[index].link, self.frames[index].asserted) = (earlier.link, earlier.asserted);
        self.sharing.extend(shares.then_some((first, index)));
        Some(())
    }

    /// `written and directed by Ann`, `designs and sells phones`, `born and raised in Lima`
    pub(super) fn share_arguments(&mut self) {
        while let Some((first, second)) = self.sharing.pop() {
            let is_shared = |own: &&Argument| {
                !own.is_subject
                    && !own.is_under
                    && (matches!(own.role, Role::Actor | Role::Object)
                        || own.role == Role::after("in")
                            && own.phrase.kind() == Kind::Name
                            && self.frames[first].verbs.passive)
            };
            let shared: Vec<_> = self.frames[second].arguments.iter().filter(is_shared).cloned().collect();
            self.frames[first].arguments.extend(shared);
        }
    }

    /// An infinitive, or a gerund after a preposition: `plans to open`, `accused of stealing`.
    fn dependent(&mut self, verbs: Verbs, link: String) -> Option<()> {
        let Some(current) = self.current else {
            // `Despite being a singer, she`: it is about a subject that is still to come.
            self.subjects.is_empty().then_some(())?;
            let is_stated = link == "after" || link == "despite";
            let index = self.open(Frame::new(&[], Verbs { past: link == "after", ..verbs }), Some(link));
            self.frames[index].asserted = is_stated;
            self.orphans.push(index);
            return Some(());
        };
        let is_class = verb_is(&self.frames[current], &["be", "becom"]) && link == "to";
        let last = self.frames[current].arguments.iter_mut().rfind(|last| last.role != Role::Manner);
        let ranked = last.filter(|last| !last.is_subject && last.phrase.is_ranked());
        // The first to win it won it.
        let is_feat = ranked.as_ref().is_some_and(|class| {
            is_class
                && class.role == Role::Object
                && class.phrase.head().is_a("person")
                && class
                    .phrase
                    .words
                    .iter()
                    .all(|word| !["best", "worst", "last", "next", "most", "least"].contains(&word.form.as_str()))
        });
        if let Some(last) = ranked {
            last.phrase.bounds.push((link.clone(), Phrase::of(verbs.verb.clone()?)));
        }
        let first = &self.frames[current];
        let (is_bare, is_plain) = (self.last_argument().is_none(), first.is_plain());
        let is_known_for = first.verb().meaning == "know" && link == "for";
        let is_managed = is_bare && link == "to" && first.verb().is(Trait::Managing) && !first.verbs.passive;
        let is_done = link == "after" || link == "by" || is_known_for || is_managed || is_feat;
        let past = first.verbs.past || first.verbs.perfect || is_known_for || is_feat;
        let mut frame = Frame::new(&first.subjects(), Verbs { past, ..verbs });
        // The first verb alone says too little: `refused`, `used`.
        let is_whole = first.whole || is_bare && link != "after";
        // `is able to`, `is the way to`
        let needs_it = first.verbs.is_copula()
            && arguments(first, &Role::Object).any(|own| own.article != Article::Indefinite)
            && !is_done;
        frame.whole = is_whole && !(is_plain && is_done);
        self.frames[current].whole = is_whole || needs_it && link == "to" && !self.frames[current].is_ranked();
        let index = self.open(frame, Some(link));
        self.frames[index].asserted = is_plain && is_done;
        Some(())
    }

    /// A relative clause or a participle, which describes the phrase before it or the subject.
    fn modifier(&mut self, mut verbs: Verbs, is_restrictive: bool) -> Option<()> {
        if verbs.passive
            && verbs.verb.as_ref().is_some_and(|verb| verb.is_locative(self.ahead(1).and_then(Chunk::single)))
        {
            verbs = Verbs::of("be");
        }
        // `was a firm selling phones` does not say that it still sells them.
        if !verbs.past
            && !verbs.has_auxiliary
            && !matches!(verbs.inflection(), Some(Inflection::Base | Inflection::ThirdPerson))
            || verbs.is_copula() && !verbs.has_auxiliary
        {
            verbs.past = self.main.is_some_and(|main| self.frames[main].verbs.past);
        }
        let is_relative = !self.is_after(&[Class::Comma, Class::Dash, Class::Stop])
            && self.before().is_some_and(|before| before.phrase().is_none());
        let bound = ("that".to_owned(), Phrase::of(verbs.verb.clone()?));
        let (mut hosts, mut whole, mut is_unclear) = (self.subjects.clone(), false, false);
        if let Some(last) = self.last_argument().filter(|_| self.main.is_some()).cloned() {
            let current = self.current?;
            let innermost =
                last.phrase.bounds.last().filter(|(word, _)| word != "'s").map_or(&last.phrase, |(_, bound)| bound);
            let is_predicate = self.frames[current].classifies()
                && !self.subjects.iter().any(Phrase::is_there)
                && last.role == Role::Object
                && innermost.kind() != Kind::Name
                && (last.phrase.bounds.is_empty() || innermost.article == Article::None);
            let is_afterthought = !is_restrictive
                && !is_relative
                && (verbs.inflection() == Some(Inflection::Gerund)
                    || self.frames[self.main?].classifies() && last.phrase.bounds.is_empty());
            // `that` never follows a name, nor `who` a date.
            let passes_over = (innermost.kind() == Kind::Name && self.before().is_some_and(|before| before.is("that"))
                || innermost.kind() == Kind::Date)
                && self.frames[self.main?].classifies();
            is_unclear = !passes_over
                && innermost.kind() == Kind::Name
                && innermost.article == Article::None
                && self.before().is_some_and(|before| before.is("that"));
            hosts = if is_predicate {
                self.frames[current].subjects()
            } else if is_afterthought || passes_over {
                hosts
            } else {
                vec![innermost.clone()]
            };
            if is_restrictive && last.phrase.is_ranked() {
                self.frames[current].arguments.last_mut()?.phrase.bounds.push(bound);
                whole = true;
            }
        } else if is_restrictive
            && let Some(subject) = self.subjects.last_mut().filter(|subject| !subject.head().is_name())
        {
            subject.bounds.push(bound);
            whole = true;
        }
        // `teams who plan ahead` does not say that teams do.
        let picks_some = is_restrictive
            && !verbs.passive
            && hosts.iter().any(|host| {
                host.article == Article::None
                    && host.head().is_plural()
                    && !host.head().is_name()
                    && host.kind() != Kind::Amount
            });
        let shares_doubt =
            self.main.is_some_and(|main| self.frames[main].verbs.negated || self.frames[main].verbs.modal.is_some())
                || self.current.is_some_and(|current| !self.frames[current].asserted);
        let index = self.open(Frame { whole, ..Frame::new(&hosts, verbs) }, Some(String::new()));
        self.frames[index].asserted &= !shares_doubt && !is_unclear && !picks_some;
        if hosts.is_empty() {
            self.orphans.push(index);
        }
        Some(())
    }
}
