//! What follows from a frame with any other verb than `be`.

use super::Paraphrases;
use crate::{
    chunks::{Article, Kind, Phrase},
    frames::{Argument, Frame, Role, arguments, verb_is},
    lexicon::{Class, Inflection, Trait},
    tokens::Token,
};

impl Paraphrases<'_> {
    /// An album released in 1999 is a 1999 album.
    pub(super) fn dated_work(&mut self) {
        let years = arguments(self.frame, &Role::after("in"))
            .map(Phrase::head)
            .filter(|year| year.years().is_some())
            .cloned()
            .collect::<Vec<_>>();
        let is_first = verb_is(self.frame, &["releas"]) && self.frame.verbs.passive;
        for (work, year) in self
            .subjects
            .clone()
            .iter()
            .flat_map(|work| years.iter().map(move |year| (work, year)))
            .filter(|_| is_first)
        {
            let classes: Vec<_> = self.reading.classes_of(work).map(|(_, class)| class).collect();
            for class in classes
                .iter()
                .filter(|class| class.head().is_a("work") && classes.iter().all(|other| !other.has(Class::Date)))
            {
                let words = [std::slice::from_ref(year), &class.words].concat();
                self.frames.push(Frame::stating(
                    std::slice::from_ref(work),
                    Role::Object,
                    Phrase { article: Article::Indefinite, words, bounds: Vec::new() },
                ));
            }
        }
    }

    /// `, making it one of the oldest` says that it is.
    pub(super) fn made_so(&mut self) {
        let after_subject =
            self.frame.arguments.iter().rposition(|own| own.is_subject).map_or(0, |subject| subject + 1);
        let [object, class, rest @ ..] = &self.frame.arguments[after_subject..] else { return };
        let noun = class.phrase.head();
        if verb_is(self.frame, &["make", "elect", "appoint"])
            && (&object.role, &class.role) == (&Role::Object, &Role::Complement)
            && (class.phrase.article == Article::Definite || noun.form == "one" || noun.is_a("person"))
            && !self.frame.has_dependents
        {
            let rest = rest.iter().map(|own| (own.role.clone(), own.phrase.clone()));
            self.add(
                std::slice::from_ref(&object.phrase),
                "be",
                [(Role::Object, class.phrase.clone())].into_iter().chain(rest),
            );
        }
    }

    /// It has a height of 30 m: its height is 30 m.
    pub(super) fn measures(&mut self) {
        if let ([owner, measure], true) = (self.frame.arguments.as_slice(), verb_is(self.frame, &["have"]))
            && let [(_, amount)] = measure.phrase.bounds.as_slice()
            && amount.has(Class::Number)
            && measure.phrase.article == Article::Indefinite
        {
            let bounds = vec![("of".into(), owner.phrase.clone())];
            let named = Phrase { article: Article::Definite, bounds, ..measure.phrase.clone() };
            self.add(&[named], "be", [(Role::Object, amount.clone())]);
        }
    }

    /// It premiered in May: its premiere was in May.
    pub(super) fn event_as_noun(&mut self) {
        let Some(noun) = self.frame.verb().event() else { return };
        let is_circumstance = |own: &&Argument| !own.is_subject && !matches!(own.role, Role::Actor);
        let rest: Vec<_> = self.frame.arguments.iter().filter(is_circumstance).collect();
        if rest.iter().any(|own| own.is_under || !matches!(own.role, Role::After(_))) {
            return;
        }
        let rest = || rest.iter().map(|own| (own.role.clone(), own.phrase.clone()));
        for subject in self.subjects.clone() {
            let event = Phrase::owned(Token::word(noun), subject.clone());
            self.add(std::slice::from_ref(&event), "be", rest());
            self.add(std::slice::from_ref(&event), "happen", rest());
            self.add(&[subject], "have", std::iter::once((Role::Object, event)).chain(rest()));
        }
    }

    /// Who founded it is its founder.
    pub(super) fn doers(&mut self) {
        let (frame, verb) = (self.frame, self.frame.verb());
        let Some(doer) = verb.doer().filter(|_| verb.inflection != Some(Inflection::Gerund)) else { return };
        let with_role =
            |role: Role| frame.arguments.iter().filter(move |own| own.role == role).map(|own| own.phrase.clone());
        let actors: Vec<_> = with_role(Role::Actor).collect();
        let first = self.frames.len();
        for object in with_role(Role::Object).filter(|object| !actors.is_empty() && object.kind() != Kind::Amount) {
            let title = Phrase {
                bounds: vec![("of".into(), object)],
                article: Article::Definite,
                ..Phrase::of(Token::word(doer))
            };
            let one = Phrase { bounds: vec![("of".into(), title.clone())], ..Phrase::of(Token::word("one")) };
            for title in std::iter::once(title).chain((actors.len() > 1).then_some(one)) {
                self.add(&actors, "be", [(Role::Object, title)]);
            }
        }
        // Who directed a firm may have left it.
        let is_work = with_role(Role::Object).all(|object| self.reading.is_a(&object, "work"));
        let lasts = is_work || verb.is(Trait::Making) && verb.meaning != "direct";
        self.frames[first..].iter_mut().for_each(|title| title.verbs.past &= !lasts);
    }
}
