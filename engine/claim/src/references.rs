//! What `she`, `its`, `the film` and a bare surname stand for. Where two things could be meant, neither is.

use super::{
    chunks::{Article, Kind, Phrase},
    frames::{Argument, Frame, Role, arguments, verb_is},
    lexicon::{Class, Trait},
    passages::Passages,
    reading::Reading,
    tokens::Token,
};

/// How many sentences back a reference is followed.
const REACH: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Reference<'a> {
    Person,
    Thing,
    Several,
    /// `the film`
    Noun(&'a Token),
}

impl<'a> Reference<'a> {
    fn of(phrase: &'a Phrase) -> Option<Self> {
        let [word] = phrase.words.as_slice() else { return None };
        let is_noun = phrase.article == Article::Definite && phrase.bounds.is_empty() && !word.capital;
        match word.form.as_str() {
            "he" | "she" | "him" => Some(Self::Person),
            "it" => Some(Self::Thing),
            "they" | "them" => Some(Self::Several),
            _ => (is_noun && word.is_class() && !word.is_plural()).then_some(Self::Noun(word)),
        }
    }
}

impl Passages {
    /// Lets each reference in a sentence go by the names of what it stands for.
    pub fn resolve(&self, passage: usize, reading: &Reading) -> Reading {
        let mut resolved = reading.clone();
        let mut seen = Vec::new();
        for (phrase, reference) in reading.phrases().filter_map(|phrase| Some((phrase, Reference::of(phrase)?))) {
            if seen.contains(&phrase) {
                continue;
            }
            seen.push(phrase);
            // In `Ann hired him` and `Acme sold it`, the object is not the subject.
            let is_object = |frame: &Frame| arguments(frame, &Role::Object).any(|object| object == phrase);
            let is_other = reading
                .frames
                .iter()
                .any(|frame| is_object(frame) && !(verb_is(frame, &["make"]) && frame.link.is_some()))
                || matches!(phrase.head().form.as_str(), "him" | "them") && !reading.frames.iter().any(is_object);
            let earlier = self.antecedent(reference, passage, REACH);
            let names = match reading.subject() {
                Some(subject) if subject.is_same(phrase) => earlier,
                Some(subject)
                    if Reference::of(subject).is_none() && !is_other && !matches!(reference, Reference::Noun(_)) =>
                {
                    let agrees = |own: &&Phrase| earlier.iter().all(|other| other.head() == own.head());
                    let own = meant(reference, reading, subject).filter(agrees);
                    own.into_iter().flat_map(|own| reading.names_of(own)).cloned().collect()
                }
                Some(subject)
                    if Reference::of(subject).is_some()
                        && !is_other
                        && matches!(reference, Reference::Thing | Reference::Several)
                        && Reference::of(subject) != Some(Reference::Person) =>
                {
                    let own = meant(reference, reading, subject).and_then(Reference::of);
                    own.map_or(Vec::new(), |own| self.antecedent(own, passage, REACH))
                }
                Some(subject) if subject.bounds.iter().any(|(_, owner)| owner.is_same(phrase)) => earlier,
                _ => Vec::new(),
            };
            // `His wife said that she` has a subject that the pronoun is inside of.
            let is_inside = |name: &Phrase| name.all_words().contains(&phrase.head()) && name.kind() != Kind::Name;
            names.into_iter().filter(|name| !is_inside(name)).for_each(|name| resolved.add_alias(phrase.clone(), name));
        }
        resolved
    }

    /// The names of what a reference stands for, from the sentences before this one.
    fn antecedent(&self, reference: Reference, passage: usize, reach: usize) -> Vec<Phrase> {
        let Some(before) = passage.checked_sub(1).filter(|&before| !self[before].is_heading) else {
            let words = passage.checked_sub(1).map_or(&self.title, |heading| &self[heading].tokens);
            let fits = |last: &Token| !matches!(reference, Reference::Noun(noun) if noun != last);
            let is_name = words.last().is_some_and(fits) && words.iter().all(Token::is_content);
            return Vec::from_iter(is_name.then(|| Phrase { words: words.clone(), ..Phrase::default() }));
        };
        let Some(reading) = self.parsed(before).filter(|_| reach > 0) else { return Vec::new() };
        let Some(subject) = reading.subject() else { return Vec::new() };
        if let Reference::Noun(noun) = reference
            && subject.kind() != Kind::Name
        {
            let is_another = |phrase: &Phrase| phrase.head().is_a(&noun.meaning) && Reference::of(phrase).is_none();
            let is_clear = !has_rival(reference, reading, subject) && !reading.phrases().any(is_another);
            return if is_clear { self.antecedent(reference, before, reach - 1) } else { Vec::new() };
        }
        let Some(found) = meant(reference, reading, subject) else { return Vec::new() };
        let further = Reference::of(found).map(|further| self.antecedent(further, before, reach - 1));
        let named = reading.names_of(found).filter(|name| name.head().class != Class::Pronoun);
        named.cloned().chain(further.into_iter().flatten()).collect()
    }

    /// Whether the page calls a person `full`, and calls nobody else by the end of that name, `short`.
    pub fn is_full_name(&self, full: &[Token], short: &[Token]) -> bool {
        let is_plain = |word: &Token| word.capital && word.class == Class::Word;
        let Some(added) = full.strip_suffix(short).filter(|added| !added.is_empty()) else { return false };
        if !full.iter().chain(short).all(is_plain)
            || added.iter().any(|word| word.is(Trait::Limit) || word.is(Trait::Prefix))
        {
            return false;
        }
        let holders = self.holding(&short[0]);
        let sentences = holders.iter().map(|&passage| &self[passage].tokens).chain([&self.title]);
        let runs = sentences.flat_map(|tokens| tokens.chunk_by(|a, b| is_plain(a) && is_plain(b)));
        // `Professor Quinn` is no other Quinn.
        let untitled =
            runs.map(|run| &run[run.iter().take_while(|word| word.is_a("person")).count().min(run.len() - 1)..]);
        let names: Vec<_> = untitled.filter(|name| name.len() > short.len() && name.last() == short.last()).collect();
        let is_it = |name: &&[Token]| {
            added.iter().all(|added| name.iter().any(|word| word == added || word.nickname() == Some(&added.form)))
        };
        // Paris is no short form of Disneyland Paris.
        let is_personal = |word: &Token| word.is(Trait::Personal) || word.is_a("person");
        let speaks_of_person =
            |&passage: &usize| self.with_next(passage).flat_map(|near| &near.tokens).any(is_personal);
        !names.is_empty() && names.iter().all(is_it) && holders.iter().any(speaks_of_person)
    }
}

/// The phrase of a sentence that a reference after it stands for.
fn meant<'a>(reference: Reference, reading: &'a Reading, subject: &'a Phrase) -> Option<&'a Phrase> {
    let is_person = reading.is_a(subject, "person") || Reference::of(subject) == Some(Reference::Person);
    // A capital at the start of a sentence does not make `Students` a name.
    let is_common_plural = subject.head().is_plural() && !subject.head().is_name();
    let fits = match reference {
        Reference::Noun(noun) => reading.is_a(subject, &noun.meaning),
        Reference::Thing => !is_person && (!subject.head().is_plural() || subject.head().is_name()),
        Reference::Several => {
            subject.head().is_plural() && !is_person || is_common_plural || reading.is_a(subject, "organization")
        }
        Reference::Person => {
            !is_common_plural && (is_person || !is_thing(reading, subject) && subject.kind() == Kind::Name)
        }
    };
    if fits {
        return (!has_rival(reference, reading, subject)).then_some(subject);
    }
    // `Roar is a song by Ann Cole for her first album`
    let is_maker = |argument: &&Argument| {
        !argument.is_subject && (argument.role == Role::Actor || argument.role == Role::after("by"))
    };
    let mut makers =
        reading.frames.iter().flat_map(|frame| &frame.arguments).filter(is_maker).map(|maker| &maker.phrase);
    let first = makers.next().filter(|maker| maker.kind() == Kind::Name && reading.is_a(subject, "work"))?;
    let is_alone = makers.all(|other| reading.are_one(first, other))
        && reading
            .phrases()
            .all(|other| other.kind() != Kind::Name || !reading.is_a(other, "person") || reading.are_one(first, other));
    (is_alone && (reference == Reference::Person || reading.is_a(first, "group") && reference == Reference::Several))
        .then_some(first)
}

fn is_thing(reading: &Reading, phrase: &Phrase) -> bool {
    !reading.is_a(phrase, "person")
        && (phrase.article != Article::None || reading.nouns_for(phrase).any(|noun| noun.is_class()))
}

/// Whether a reference could stand for something else in a sentence than its subject.
fn has_rival(reference: Reference, reading: &Reading, subject: &Phrase) -> bool {
    reading.frames.iter().filter(|frame| frame.link.is_none()).any(|frame| {
        let is_rival = |phrase: &Phrase| {
            let is_name = phrase.kind() == Kind::Name;
            let is_owned = phrase.bounds.iter().any(|(_, owner)| Reference::of(owner) == Some(reference));
            let is_common =
                phrase.kind() == Kind::Common && phrase.article != Article::None && !frame.verbs.is_copula();
            match reference {
                Reference::Person => is_name && !is_thing(reading, phrase) || is_common && phrase.head().is_a("person"),
                Reference::Thing | Reference::Several => (is_name || is_common && !is_owned) && !frame.verbs.passive,
                Reference::Noun(noun) => {
                    let is_known = reading.nouns_for(phrase).next().is_some();
                    is_name && !frame.verbs.passive && (!is_known || reading.is_a(phrase, &noun.meaning))
                }
            }
        };
        let others = frame.arguments.iter().filter(|argument| matches!(argument.role, Role::Actor | Role::Object));
        others
            .map(|argument| &argument.phrase)
            .filter(|phrase| {
                phrase.head().class != Class::Pronoun
                    && !reading.are_one(phrase, subject)
                    && !phrase.is_initials_of(subject)
            })
            .any(is_rival)
    })
}
