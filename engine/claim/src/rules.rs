//! The rules of `rules.txt`. Both sides of a rule are English, read by the parser that reads pages.

use super::{
    chunks::{Article, Kind, Phrase},
    entail::may_leave_out,
    frames::{Argument, Frame, Role},
    lexicon::{Class, Trait, Vocabulary},
    parser,
    reading::Reading,
    tokens::{Token, tokens},
};

thread_local! {
    static RULES: Vec<Rule> = parse(include_str!("rules.txt"));
}

struct Rule {
    given: Frame,
    follows: Frame,
    /// The sides mean the same, so the rule also holds under `not` and `may`.
    is_exact: bool,
}

/// What each variable stands for.
type Bindings<'a> = Vec<(&'a Token, Phrase)>;

/// What follows from a frame by one rule.
pub fn apply(frame: &Frame, reading: &Reading) -> Vec<Frame> {
    let mut said = Vec::new();
    RULES.with(|rules| {
        let may_apply = |rule: &&Rule| {
            rule.given.verb().meaning == frame.verb().meaning
                && (frame.is_plain() || rule.is_exact && frame.asserted && !frame.whole && !frame.has_dependents)
        };
        for rule in rules.iter().filter(may_apply) {
            rule.bind_from(&mut Vec::new(), &Vec::new(), frame, reading, &mut said);
        }
    });
    said
}

impl Rule {
    /// Tries each argument of the frame for the next one of the rule, after those `used` so far.
    fn bind_from<'a>(
        &'a self,
        used: &mut Vec<usize>,
        bound: &Bindings<'a>,
        frame: &Frame,
        reading: &Reading,
        said: &mut Vec<Frame>,
    ) {
        let Some(pattern) = self.given.arguments.get(used.len()) else {
            return said.extend(self.conclude(used, bound, frame));
        };
        for (index, argument) in frame.arguments.iter().enumerate() {
            if argument.role != pattern.role || argument.is_under || used.contains(&index) {
                continue;
            }
            let mut bound = bound.clone();
            if bind(&pattern.phrase, &argument.phrase, !frame.is_plain(), reading, &mut bound) {
                used.push(index);
                self.bind_from(used, &bound, frame, reading, said);
                used.pop();
            }
        }
    }

    fn conclude(&self, used: &[usize], bound: &Bindings, frame: &Frame) -> Option<Frame> {
        let mut said = self.follows.clone();
        said.arguments.iter_mut().for_each(|argument| argument.phrase = filled(&argument.phrase, bound));
        let own = said.arguments.clone();
        let is_taken = |argument: &Argument| {
            let is_date = |argument: &Argument| argument.phrase.kind() == Kind::Date;
            used.iter()
                .map(|&index| &frame.arguments[index])
                .chain(&own)
                .any(|own| own.role == argument.role && is_date(own) == is_date(argument))
        };
        // Where it was written is not where its writer is, and `to the north` is not mutual.
        let is_mutual = said.verb().meaning == frame.verb().meaning && !said.verb().is(Trait::Casting);
        let keeps_all = self.is_exact || !(said.verbs.is_copula() || frame.verbs.is_copula() || is_mutual);
        let is_lasting = self.given.verbs.past && !said.verbs.past;
        let mut kept = vec![true; frame.arguments.len()];
        for (index, argument) in frame.arguments.iter().enumerate().filter(|(index, _)| !used.contains(index)) {
            let is_free = match argument.role {
                Role::Actor => keeps_all && self.follows.arguments.iter().all(|own| own.role != Role::Actor),
                Role::Object | Role::Complement => false,
                Role::Manner => self.is_exact || keeps_all && !argument.is_only(),
                Role::After(_) => {
                    keeps_all || argument.phrase.kind() == Kind::Date && !frame.verbs.is_copula() && !is_lasting
                }
            };
            kept[index] = is_free && !is_taken(argument);
            said.arguments.extend(kept[index].then(|| argument.clone()));
        }
        // What is said of `raw milk` as a subject must not become a thing said of milk.
        let is_general = |subject: &Phrase| {
            subject.kind() != Kind::Name
                && subject.article != Article::Definite
                && subject.words.len() + subject.bounds.len() > 1
        };
        let subjects = used.iter().map(|&index| &frame.arguments[index]).filter(|argument| argument.is_subject);
        let moves_subject = subjects
            .map(|subject| &subject.phrase)
            .any(|subject| is_general(subject) && !said.subjects().contains(subject));
        if moves_subject || !may_leave_out(frame, &kept, said.is_ranked()) {
            return None;
        }
        let verbs = &mut said.verbs;
        if verbs.past == self.given.verbs.past {
            (verbs.past, verbs.perfect) = (frame.is_past(), frame.verbs.perfect);
        }
        (verbs.negated, verbs.never, verbs.modal) = (frame.verbs.negated, frame.verbs.never, frame.verbs.modal.clone());
        Some(said)
    }
}

fn is_variable(word: &Token) -> bool {
    word.capital && word.form.len() == 1
}

fn bind<'a>(pattern: &'a Phrase, phrase: &Phrase, exact: bool, reading: &Reading, bound: &mut Bindings<'a>) -> bool {
    let (head, modifiers) = pattern.words.split_last().expect("a phrase has a word");
    if is_variable(head) {
        let is_date = matches!(head.form.as_str(), "d" | "e");
        let fits = is_date == (phrase.kind() == Kind::Date)
            && (!matches!(head.form.as_str(), "m" | "n")
                || reading.names_of(phrase).any(|name| name.kind() == Kind::Name))
            && modifiers.iter().all(|class| reading.is_a(phrase, &class.meaning));
        bound.extend(fits.then(|| (head, phrase.clone())));
        return fits;
    }
    let others = &phrase.words[..phrase.words.len() - 1];
    let has = |modifier: &'a Token| match others.iter().find(|word| word.class == Class::Date) {
        Some(year) if is_variable(modifier) => {
            bound.push((modifier, Phrase::of(year.clone())));
            true
        }
        _ => others.iter().any(|word| word.meaning == modifier.meaning),
    };
    let is_whole = phrase.words.len() == pattern.words.len() && phrase.bounds.len() == pattern.bounds.len();
    phrase.head().is_a(&head.meaning)
        && (!phrase.head().is_name() || phrase.article != Article::None || !phrase.bounds.is_empty())
        && (!exact || is_whole && phrase.head().meaning == head.meaning)
        && phrase.words.iter().all(|word| !word.limits() || pattern.words.contains(word))
        && modifiers.iter().all(has)
        && pattern.bounds.iter().all(|(word, inner)| {
            let is_alone = pattern.bounds.len() == 1 && phrase.bounds.len() == 1;
            let fits = |(own, _): &&(String, Phrase)| own == word || is_alone && Phrase::is_same_bound(own, word);
            phrase.bounds.iter().find(fits).is_some_and(|(_, given)| bind(inner, given, exact, reading, bound))
        })
}

fn filled(pattern: &Phrase, bound: &Bindings) -> Phrase {
    let value = |word: &Token| bound.iter().find(|(variable, _)| *variable == word).map(|(_, value)| value);
    if let Some(value) = value(pattern.head()) {
        return value.clone();
    }
    let words =
        pattern.words.iter().flat_map(|word| value(word).map_or(std::slice::from_ref(word), |value| &value.words));
    let bounds = pattern.bounds.iter().map(|(word, inner)| (word.clone(), filled(inner, bound)));
    Phrase { article: pattern.article, words: words.cloned().collect(), bounds: bounds.collect() }
}

fn parse(text: &str) -> Vec<Rule> {
    let mut vocabulary = Vocabulary::default();
    let mut frame = |side: &str| match parser::frames(&tokens(side, &mut vocabulary)).as_deref() {
        Ok([frame]) => frame.clone(),
        _ => unreachable!("`{side}` in rules.txt is not one clause"),
    };
    let mut rules = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let is_exact = line.contains(" = ");
        let (left, right) = line.split_once(if is_exact { " = " } else { " => " }).expect("a rule has two sides");
        let [left, right] = [left, right].map(|side| side.split(" | ").map(&mut frame).collect::<Vec<_>>());
        for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
            let directions = [(a, b), (b, a)].into_iter().take(1 + usize::from(is_exact));
            rules.extend(directions.map(|(given, follows)| Rule {
                given: given.clone(),
                follows: follows.clone(),
                is_exact,
            }));
        }
    }
    rules
}
