//! A sentence as read: its frames, and which of its phrases stand for the same thing.

use super::{
    chunks::{Article, Kind, Phrase},
    frames::{Argument, Frame, Role, arguments, verb_is},
    lexicon::{Class, Trait},
    paraphrases::{descriptions, paraphrases},
    rules,
    tokens::Token,
};

/// How often a paraphrase is paraphrased again, and how many frames that may make of one sentence.
const ROUNDS: usize = 3;
const MAX_FRAMES: usize = 200;
/// A sentence with more phrases is a list, and is not paraphrased.
const MAX_PHRASES: usize = 48;

#[derive(Clone, Default)]
pub struct Reading {
    pub frames: Vec<Frame>,
    /// A phrase, and another that can take its place.
    aliases: Vec<(Phrase, Phrase)>,
}

impl Reading {
    pub fn new(frames: Vec<Frame>) -> Self {
        let mut reading = Self { frames, aliases: Vec::new() };
        let described = reading.phrases().filter_map(|phrase| Some((phrase.clone(), phrase.description_and_name()?.1)));
        let names = reading.frames.iter().filter(|frame| frame.is_plain()).flat_map(other_names);
        for (known, name) in described.chain(names).collect::<Vec<_>>() {
            reading.add_alias(known, name);
        }
        reading.add(reading.frames.iter().filter(|frame| frame.asserted).flat_map(descriptions).collect());
        reading
    }

    pub fn add_alias(&mut self, known: Phrase, name: Phrase) {
        let bare = self.aliases.iter().filter(|(described, _)| described.is_same(&known)).map(|(_, bare)| bare);
        let pairs: Vec<_> = bare.chain([&known]).map(|known| (known.clone(), name.clone())).collect();
        for pair in pairs {
            if self.aliases.len() < MAX_PHRASES && !self.aliases.contains(&pair) {
                self.aliases.push(pair);
            }
        }
    }

    /// Adds the other ways to say what the frames say.
    pub fn add_paraphrases(&mut self) {
        if self.phrases().count() > MAX_PHRASES {
            return;
        }
        // The dead, and works, stay what they were.
        let is_dead = self.frames.iter().any(|frame| frame.link.is_some() && verb_is(frame, &["die"]));
        if let Some(main) = self.frames.iter_mut().find(|frame| frame.link.is_none() && frame.classifies()) {
            let is_timeless = arguments(main, &Role::Object)
                .all(|class| class.article != Article::Definite && (is_dead || class.head().is_a("work")));
            main.verbs.past &= !is_timeless;
        }
        // A made-up subject such as `her birthday` leads nowhere.
        let own: Vec<_> = self.phrases().filter(|phrase| !phrase.bounds.is_empty()).cloned().collect();
        let leads_on = |frame: &&Frame| {
            frame.arguments.iter().all(|one| {
                !one.is_subject || one.phrase.bounds.is_empty() || own.iter().any(|own| own.head() == one.phrase.head())
            })
        };
        let mut done = 0;
        for _ in 0..ROUNDS {
            let fresh = &self.frames[std::mem::replace(&mut done, self.frames.len())..];
            let said = fresh
                .iter()
                .filter(leads_on)
                .flat_map(|frame| [paraphrases(frame, self), rules::apply(frame, self)])
                .flatten();
            self.add(said.take(MAX_FRAMES).collect());
        }
    }

    fn add(&mut self, implied: Vec<Frame>) {
        for frame in implied {
            let is_known =
                |known: &Frame| known.asserted && known.verbs == frame.verbs && known.arguments == frame.arguments;
            if self.frames.len() < MAX_FRAMES && !self.frames.iter().any(is_known) {
                self.frames.push(Frame { link: Some((String::new(), None)), ..frame });
            }
        }
    }

    /// Every phrase, with those inside others.
    pub fn phrases(&self) -> impl Iterator<Item = &Phrase> {
        self.frames.iter().flat_map(|frame| &frame.arguments).flat_map(|argument| argument.phrase.with_bounds())
    }

    /// The subject of the first clause that stands by itself, if it is one thing.
    pub fn subject(&self) -> Option<&Phrase> {
        let main = self.frames.iter().find(|frame| frame.link.is_none())?;
        let mut subjects = main.arguments.iter().filter(|argument| argument.is_subject).map(|subject| &subject.phrase);
        subjects.next().filter(|first| subjects.all(|other| other.is_initials_of(first)))
    }

    /// The phrase itself, and all that can take its place.
    pub fn names_of<'a>(&'a self, phrase: &'a Phrase) -> impl Iterator<Item = &'a Phrase> {
        let others = self.aliases.iter().filter(move |(known, _)| known.is_same(phrase)).map(|(_, name)| name);
        std::iter::once(phrase).chain(others)
    }

    pub fn are_one(&self, a: &Phrase, b: &Phrase) -> bool {
        self.names_of(a).any(|a| self.names_of(b).any(|b| a.is_same(b)))
    }

    /// What the sentence says that something is, each with the frame that says so.
    pub fn classes_of<'a>(&'a self, thing: &'a Phrase) -> impl Iterator<Item = (&'a Frame, &'a Phrase)> {
        let is_it = move |argument: &Argument| argument.is_subject && self.are_one(&argument.phrase, thing);
        self.frames
            .iter()
            .filter(move |frame| frame.classifies() && frame.is_plain() && frame.arguments.iter().any(is_it))
            .flat_map(|frame| arguments(frame, &Role::Object).map(move |class| (frame, class)))
    }

    /// The nouns that say what something is. A name's own last word is none: Tom Baker need not bake.
    pub fn nouns_for<'a>(&'a self, thing: &'a Phrase) -> impl Iterator<Item = &'a Token> {
        let is_institution = ["organization", "award", "event"].iter().any(|kind| thing.head().is_a(kind));
        let own = Some(thing)
            .filter(|thing| thing.kind() == Kind::Common || thing.article == Article::Definite || is_institution);
        own.into_iter().chain(self.classes_of(thing).map(|(_, class)| class)).map(Phrase::head)
    }

    pub fn is_a(&self, thing: &Phrase, class: &str) -> bool {
        self.nouns_for(thing).any(|noun| noun.is_a(class))
    }
}

/// Pairs of a subject and another name for it: `known as Sam Oak`, or `Ann Lind` for `Ann Lind Roth`.
fn other_names(frame: &Frame) -> Vec<(Phrase, Phrase)> {
    let [subject] = &frame.subjects()[..] else { return Vec::new() };
    let is_name = |name: &&Phrase| name.kind() == Kind::Name;
    let mut names = Vec::new();
    if frame.verbs.passive && verb_is(frame, &["know", "call", "name", "titl", "abbreviat"]) {
        names.extend(arguments(frame, &Role::after("as")).filter(is_name).cloned());
        names.extend(arguments(frame, &Role::Complement).filter(is_name).cloned());
        // `known by her pen name Ada Lind`
        let described = frame.arguments.iter().filter_map(|argument| argument.phrase.description_and_name());
        names.extend(described.filter(|(description, _)| description.head().form == "name").map(|(_, name)| name));
        // Who is named Director is not called so.
        names.retain(|name| verb_is(frame, &["know"]) || frame.link.is_some() && !name.head().is_a("person"));
    }
    if verb_is(frame, &["bear"]) && subject.kind() == Kind::Name {
        names.extend(arguments(frame, &Role::Complement).filter(is_name).cloned());
        // A person goes by their first name and one of the others.
        let surnames = subject.words.iter().skip(1).filter(|word| !word.is(Trait::Particle) && !subject.is_limited());
        let short =
            |surname: &Token| Phrase { words: vec![subject.words[0].clone(), surname.clone()], ..subject.clone() };
        names.extend(surnames.map(short));
    }
    // `Ostria, officially the Republic of Ostria,`
    if frame.verbs.is_copula() && frame.link.is_some() && subject.kind() == Kind::Name {
        let repeats = |name: &&Phrase| name.all_words().contains(&subject.head()) && name.head().class == Class::Word;
        names.extend(arguments(frame, &Role::Object).filter(is_name).filter(repeats).cloned());
    }
    names.into_iter().map(|name| (subject.clone(), name)).collect()
}
