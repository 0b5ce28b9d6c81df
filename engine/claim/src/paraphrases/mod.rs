//! Other ways to say what a frame says, where they turn on the shape of its words. The rest are in `rules.txt`.

mod classes;
mod events;

use super::{
    chunks::{Article, Kind, Phrase, Verbs},
    frames::{Frame, Role, arguments},
    lexicon::Trait,
    reading::Reading,
};

/// `by American singer Ann Cole` says what she is.
pub fn descriptions(frame: &Frame) -> Vec<Frame> {
    let phrases = frame.arguments.iter().flat_map(|argument| argument.phrase.with_bounds());
    let described = phrases.filter_map(Phrase::description_and_name).filter(|(class, _)| class.head().is_class());
    described.map(|(class, name)| Frame::stating(&[name], Role::Object, class)).collect()
}

pub fn paraphrases(frame: &Frame, reading: &Reading) -> Vec<Frame> {
    if let Some(undone) = undone(frame, reading) {
        return vec![undone];
    }
    let mut said = Paraphrases { frame, reading, subjects: frame.subjects(), frames: Vec::new() };
    if !frame.is_plain() || frame.arguments.iter().any(|own| frame.is_hedged_by(own) || own.is_only()) {
        return said.frames;
    }
    said.wider_places();
    said.possessions();
    if !frame.verbs.is_copula() {
        said.doers();
        said.event_as_noun();
        said.measures();
        said.made_so();
        said.dated_work();
        return said.frames;
    }
    said.shared_origin();
    for predicate in arguments(frame, &Role::Object) {
        said.origin(predicate);
        said.demonyms(predicate);
        said.qualities(predicate);
        said.former(predicate);
        if !predicate.is_limited() {
            said.wider_classes(predicate);
            said.titles(predicate);
            said.work(predicate);
            said.size(predicate);
        }
    }
    said.frames
}

/// Who failed to sign, refused to or could not did not sign.
fn undone(frame: &Frame, reading: &Reading) -> Option<Frame> {
    let has_failed = |first: &Frame| {
        first.asserted
            && first.verb().is(Trait::Failing)
            && !first.verbs.negated
            && !first.verbs.passive
            && first.verbs.modal.is_none()
            && first.arguments.iter().all(|own| own.is_subject)
    };
    let is_undone = match &frame.link {
        Some((word, Some(first))) if word == "to" => has_failed(&reading.frames[*first]) && !frame.verbs.negated,
        _ => {
            frame.asserted
                && frame.verbs.negated
                && frame.verbs.modal.as_deref() == Some("could")
                && !frame.verbs.is_copula()
                && !frame.verbs.perfect
        }
    };
    let verbs = Verbs {
        negated: true,
        modal: None,
        past: frame.verbs.past || frame.verbs.modal.is_some(),
        ..frame.verbs.clone()
    };
    (is_undone && !frame.has_dependents).then(|| Frame { verbs, asserted: true, whole: false, ..frame.clone() })
}

struct Paraphrases<'a> {
    frame: &'a Frame,
    reading: &'a Reading,
    subjects: Vec<Phrase>,
    frames: Vec<Frame>,
}

impl Paraphrases<'_> {
    fn add(&mut self, subjects: &[Phrase], verb: &str, arguments: impl IntoIterator<Item = (Role, Phrase)>) {
        let verbs = Verbs { past: self.frame.is_past(), ..Verbs::of(verb) };
        let mut frame = Frame::new(subjects, verbs);
        arguments.into_iter().for_each(|(role, phrase)| frame.add(role, phrase));
        self.frames.push(frame);
    }

    fn subject_is(&mut self, role: Role, phrase: Phrase) {
        self.add(&self.subjects.clone(), "be", [(role, phrase)]);
    }

    /// The same frame with one argument in other words.
    fn reword(&mut self, old: &Phrase, new: Phrase) {
        let mut frame = self.frame.clone();
        frame.arguments.iter_mut().filter(|own| own.phrase == *old).for_each(|own| own.phrase = new.clone());
        self.frames.push(frame);
    }

    /// What is in the north of Peru is in Peru, though the largest there need not be the largest here.
    fn wider_places(&mut self) {
        let is_measured =
            self.frame.is_ranked() || self.frame.arguments.iter().any(|own| own.phrase.kind() == Kind::Amount);
        for place in arguments(self.frame, &Role::after("in")).filter(|_| !is_measured) {
            match (place.words.as_slice(), place.bound("of")) {
                (_, Some(whole))
                    if place.head().is(Trait::Part) || place.head().is_a("place") && whole.kind() == Kind::Name =>
                {
                    self.reword(place, whole.clone());
                }
                ([side, continent], _) if side.is(Trait::Prefix) && continent.is_a("continent") => {
                    self.reword(place, Phrase::of(continent.clone()));
                }
                ([origin, continent], _)
                    if continent.form == "continent"
                        && let Some(name) = origin.country() =>
                {
                    self.reword(place, Phrase::name(name));
                }
                _ => {}
            }
        }
    }

    /// `Ann's son` and `the capital of Peru` say that there is one.
    fn possessions(&mut self) {
        for owned in self.frame.arguments.iter().filter(|own| !own.is_under).flat_map(|own| own.phrase.with_bounds()) {
            let owned = owned.description_and_name().map_or(owned.clone(), |(description, _)| description);
            if let [(word, owner)] = owned.bounds.as_slice()
                && (word == "'s" || word == "of" && owned.article == Article::Definite && owned.head().is_class())
                && owned.kind() == Kind::Common
                && !owned.is_limited()
                && self.reading.names_of(owner).any(|name| name.kind() == Kind::Name)
            {
                let thing = Phrase { article: Article::Indefinite, words: owned.words.clone(), bounds: Vec::new() };
                self.add(std::slice::from_ref(owner), "have", [(Role::Object, thing)]);
                // `until her death in 1981`
                if owned.head().form == "death" && word == "'s" {
                    self.frames.push(Frame::new(std::slice::from_ref(owner), Verbs { past: true, ..Verbs::of("die") }));
                }
            }
        }
    }
}
