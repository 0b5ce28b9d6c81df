//! What follows `and`, `but` or a comma within a clause: an item of a list, another name, or a parallel frame.

use super::Parser;
use crate::{
    chunks::{Article, Chunk, Kind, Phrase, Verbs},
    frames::{Argument, Frame, Role},
    lexicon::{Class, Trait},
    tokens::Token,
};

impl Parser<'_> {
    pub(super) fn list_item(&mut self, item: Phrase) -> Option<()> {
        let current = self.current?;
        let Some(last) = self.last_argument().cloned() else { return self.is_after(&[Class::Dash]).then_some(()) };
        let is_class = self.frames[current].verbs.is_copula() && last.role == Role::Object;
        let is_aside = self.follows_comma() && !self.is_in_list();
        if self.is_after(&[Class::But]) {
            return self.correction(current, last, item);
        } else if is_aside && describes(&item, &last.phrase) {
            self.apposition(vec![last.phrase], item);
        } else if is_aside && names(&item, &last.phrase) {
            let named = Frame::stating(std::slice::from_ref(&item), Role::Object, last.phrase);
            let asserted = self.frames[current].is_plain();
            self.frames.push(Frame { link: Some((String::new(), None)), asserted, ..named });
            self.argument(last.role, item);
        } else if let Some(also) = self.second_class(&last, &item) {
            self.open(also, Some(String::new()));
        } else if is_class && !is_aside && continues_bound(&item, &last.phrase) {
            self.argument(Role::Object, Phrase { bounds: vec![("of".into(), item)], ..last.phrase });
        } else if is_class && !self.follows_comma() && lends_head(&item, &last.phrase) {
            self.frames[current].arguments.last_mut()?.phrase.words.push(item.head().clone());
            self.argument(Role::Object, item);
        } else if may_be_bound(&item, &last) {
            self.argument(Role::after(","), item);
        } else if lends_bounds(&item, &last.phrase) {
            self.frames[current].arguments.last_mut()?.phrase.bounds.clone_from(&item.bounds);
            self.argument(last.role, Phrase { article: Article::Definite, ..item });
        } else {
            self.next_item(current, last, item);
        }
        Some(())
    }

    fn follows_comma(&self) -> bool {
        self.is_after(&[Class::Comma, Class::Dash, Class::Stop])
    }

    pub(super) fn is_in_list(&self) -> bool {
        let is_part =
            |chunk: &&Chunk| chunk.phrase().is_some() || matches!(chunk.class(), Some(Class::Comma | Class::And));
        self.chunks[self.at..].iter().take_while(is_part).any(|chunk| chunk.class() == Some(Class::And))
    }

    /// An item takes the role of the last argument of its kind. If other arguments came between, as in
    /// `5 cars in 2019 and 10 cars in 2020`, it starts a parallel frame.
    fn next_item(&mut self, current: usize, last: Argument, item: Phrase) {
        let earlier = &self.frames[current].arguments;
        let repeats_role =
            self.ahead(1).and_then(Chunk::single).is_some_and(|next| last.role == Role::after(&next.meaning));
        let may_restart = !self.follows_comma() || repeats_role && last.phrase.kind() != item.kind();
        let like = earlier
            .iter()
            .rposition(|own| !own.is_subject && own.role != Role::Manner && own.phrase.kind() == item.kind());
        if let Some(like) = like.filter(|&like| may_restart && earlier[like].role != last.role) {
            let role = earlier[like].role.clone();
            self.parallel(current, like);
            return self.argument(role, item);
        }
        let item = match last.phrase.description_and_name() {
            Some((description, _)) => as_one_of(description.head(), item),
            None => item,
        };
        self.argument(last.role, item);
    }

    /// `is not an actor but a director`
    fn correction(&mut self, current: usize, last: Argument, item: Phrase) -> Option<()> {
        let frame = &self.frames[current];
        (frame.verbs.negated && last.phrase.kind() == item.kind() && self.ahead(1).is_none()).then_some(())?;
        self.parallel(current, frame.arguments.len() - 1);
        let verbs = &mut self.frames.last_mut()?.verbs;
        (verbs.negated, verbs.never) = (false, false);
        self.argument(last.role, item);
        Some(())
    }

    /// `is a university in Lima and a member of the league`
    fn second_class(&self, last: &Argument, item: &Phrase) -> Option<Frame> {
        let main = Some(&self.frames[self.main?]).filter(|main| main.classifies() && main.is_plain())?;
        let ends_place = last.phrase.with_bounds().last()?.kind() == Kind::Name
            && [Role::after("in"), Role::after("from")].contains(&last.role);
        let is_title = item.is_ranked()
            || item.head().is_a("person")
            || main.is_ranked() && !item.bounds.is_empty() && !item.head().is(Trait::Part);
        let is_class = item.article == Article::Indefinite || item.article == Article::Definite && is_title;
        (ends_place && self.is_after(&[Class::And]) && is_class && item.kind() == Kind::Common).then(|| {
            let mut also = Frame::new(&main.subjects(), main.verbs.clone());
            also.add(Role::Object, item.clone());
            also
        })
    }

    /// Goes on in a copy of a frame that has only its first arguments.
    fn parallel(&mut self, frame: usize, kept: usize) {
        let mut copy = self.frames[frame].clone();
        copy.arguments.truncate(kept);
        copy.has_dependents = false;
        self.current = Some(self.frames.len());
        self.frames.push(copy);
    }

    /// `to Oslo in May and to Lima in June`, `known for singing and for her films`
    pub(super) fn second_preposition(&mut self, preposition: &Token) {
        // `, and in 2005 she left`
        let subject = if self.ahead(2).is_some_and(|next| next.class() == Some(Class::Comma)) { 3 } else { 2 };
        if self.ahead(subject).and_then(Chunk::phrase).is_some()
            && self.ahead(subject + 1).and_then(Chunk::verbs).is_some_and(Verbs::is_finite)
        {
            let unasserted = self.unasserted;
            self.end_clause();
            self.unasserted = unasserted;
            return;
        }
        let Some(frame) = self.current.map(|current| &self.frames[current]) else { return };
        let role = if preposition.form == "by" && frame.verbs.passive {
            Role::Actor
        } else {
            Role::after(&preposition.meaning)
        };
        let is_date = |phrase: &Phrase| phrase.kind() == Kind::Date;
        let next_is_date = self.ahead(1).and_then(Chunk::phrase).is_some_and(is_date);
        let after_subject = frame.arguments.iter().rposition(|own| own.is_subject).map_or(0, |subject| subject + 1);
        let first = frame.arguments[after_subject..]
            .iter()
            .position(|own| own.role == role && is_date(&own.phrase) == next_is_date);
        match (first, &frame.link) {
            (Some(first), _) => self.parallel(self.current.unwrap_or_default(), after_subject + first),
            (None, &Some((ref word, Some(parent)))) if *word == preposition.meaning => {
                self.parallel(parent, usize::MAX);
                self.frames.last_mut().into_iter().for_each(|copy| copy.whole = false);
            }
            _ => {}
        }
    }

    /// `is a poet, not a judge`, `had two sons and no daughters`
    pub(super) fn denied_item(&mut self, denial: &Token) -> Option<()> {
        let (current, item) = (self.current?, self.ahead(1)?.phrase()?);
        let last =
            self.last_argument().filter(|last| last.phrase.kind() == item.kind() || last.role == Role::Object)?;
        let (role, frame) = (last.role.clone(), &self.frames[current]);
        let is_last = self.ahead(2).is_none_or(|next| next.class() == Some(Class::Comma));
        (is_last && !frame.verbs.negated && matches!(denial.form.as_str(), "no" | "not")).then_some(())?;
        let first = frame.arguments.iter().position(|own| own.role == role && !own.is_subject)?;
        self.parallel(current, first);
        let denied = self.frames.last_mut()?;
        denied.verbs.negated = true;
        denied.arguments.retain(|own| !own.phrase.head().is_only());
        self.argument(role, item.clone());
        self.at += 1;
        Some(())
    }
}

/// In `the films Green Door and Cold Water`, each name is that of a film.
pub fn as_one_of(noun: &Token, mut item: Phrase) -> Phrase {
    if noun.is_plural() && noun.is_a("work") && item.words.iter().all(Token::is_name) {
        item.words.insert(0, noun.clone());
    }
    item
}

/// `Lima, the capital`
fn describes(item: &Phrase, last: &Phrase) -> bool {
    let is_class = item.kind() == Kind::Common && item.article != Article::None;
    last.kind() == Kind::Name && (is_class || item.head().form == "one" && !item.bounds.is_empty())
}

/// `her first album, Prism`
fn names(item: &Phrase, last: &Phrase) -> bool {
    (item.kind(), last.kind()) == (Kind::Name, Kind::Common)
        && last.article != Article::None
        && last.bounds.iter().all(|(word, _)| word == "'s")
        && !last.head().is_plural()
        && ["person", "work", "group", "compani"].iter().any(|class| last.head().is_a(class))
}

/// `a member of the league and NATO`, `a centre of finance and shipping`
fn continues_bound(item: &Phrase, last: &Phrase) -> bool {
    let Some((_, bound)) = last.bounds.last().filter(|(word, _)| word == "of") else { return false };
    let is_bare = |phrase: &Phrase| phrase.article == Article::None && phrase.bounds.is_empty();
    last.head().meaning != "1"
        && !last.is_ranked()
        && bound.kind() == item.kind()
        && !item.head().is_doer()
        && (item.kind() == Kind::Name || is_bare(bound) && is_bare(item) && !item.is_ranked())
}

/// `a stage and screen actor` is no stage.
fn lends_head(item: &Phrase, last: &Phrase) -> bool {
    let (head, word) = (item.head(), last.head());
    let is_modifier = word.is_adjective()
        || word.country().is_some()
        || !word.is_doer() && (head.is_a("person") || head.is_class() && !word.is_class());
    (last.article, item.article, item.kind()) == (Article::Indefinite, Article::None, Kind::Common)
        && last.bounds.is_empty()
        && item.words.len() > 1
        && is_modifier
}

/// `the capital and largest city of Ostria`
fn lends_bounds(item: &Phrase, last: &Phrase) -> bool {
    (last.article, last.kind(), item.article, item.kind())
        == (Article::Definite, Kind::Common, Article::None, Kind::Common)
        && last.bounds.is_empty()
}

/// `met the author of novels and essays`: the item may belong to the bound, so neither reading is used.
fn may_be_bound(item: &Phrase, last: &Argument) -> bool {
    let is_own = item.article != Article::None
        || item.head().is_a("person")
        || last.role == Role::after("in") && item.kind() == Kind::Name;
    !is_own && last.phrase.bounds.iter().any(|(word, _)| word != "'s")
}
