//! What follows from `X is P`, where P is the predicate.

use super::Paraphrases;
use crate::{
    chunks::{Article, Kind, Phrase, Verbs},
    frames::{Frame, Role, arguments},
    lexicon::{Class, Trait},
    tokens::Token,
};

impl Paraphrases<'_> {
    /// An Indian cricketer is Indian and from India.
    pub(super) fn origin(&mut self, predicate: &Phrase) {
        // A French teacher teaches French, and a Thai restaurant serves Thai food.
        if matches!(predicate.head().form.as_str(), "teacher" | "tutor" | "speaker" | "restaurant") {
            return;
        }
        let words = &predicate.words;
        for (at, word) in words.iter().enumerate().take(words.len().max(2) - 1) {
            let Some(country) = word.country() else { continue };
            let next = words.get(at + 1);
            if next.is_some_and(|next| next.hyphenated && next.form == "born") {
                let mut birth = Frame::new(&self.subjects, Verbs { passive: true, past: true, ..Verbs::of("born") });
                birth.add(Role::after("in"), Phrase::name(country));
                self.frames.push(birth);
            }
            let is_bound = |before: &Token| {
                before.capital && before.class != Class::Date || before.limits() && before.form != "former"
            };
            // `Irish-American`, but not `Irish-born` or `Latin American`.
            let is_tied = if word.hyphenated && at > 0 {
                words[at - 1].country().is_none()
            } else {
                words[..at].last().is_some_and(is_bound)
            };
            if is_tied || next.is_some_and(|next| next.hyphenated && next.country().is_none()) {
                continue;
            }
            if word.hyphenated && at > 0 {
                self.subject_is(Role::Object, Phrase { words: words[at - 1..=at].to_vec(), ..Phrase::default() });
            }
            self.subject_is(Role::Object, Phrase { article: Article::Indefinite, ..Phrase::of(word.clone()) });
            self.subject_is(Role::after("from"), Phrase::name(country));
            if predicate.head().is_a("place") && self.frame.arguments.len() == 2 {
                self.subject_is(Role::after("in"), Phrase::name(country));
            }
            for subject in self.subjects.clone() {
                let nationality = Phrase::owned(Token::word("nationality"), subject);
                self.add(&[nationality], "be", [(Role::Object, Phrase::of(word.clone()))]);
            }
        }
    }

    /// A town in India is an Indian town.
    pub(super) fn demonyms(&mut self, predicate: &Phrase) {
        let words = &predicate.words;
        let lies_there = predicate.head().is_a("place") && !predicate.is_ranked();
        let (within, from) = (Role::after("in"), Role::after("from"));
        let places = arguments(self.frame, &within).filter(|_| lies_there).chain(arguments(self.frame, &from));
        for origin in places.filter(|place| place.words.len() == 1).filter_map(|place| place.head().demonym()) {
            if predicate.article == Article::Indefinite
                && words.iter().all(|word| word.country().is_none() && !word.limits())
            {
                let words = [Phrase::name(origin).words, words.clone()].concat();
                self.subject_is(Role::Object, Phrase { words, ..predicate.clone() });
            }
        }
    }

    /// An Irish novelist and teacher is an Irish teacher.
    pub(super) fn shared_origin(&mut self) {
        let mut classes = arguments(self.frame, &Role::Object);
        let Some(first) = classes.next().filter(|first| first.article == Article::Indefinite) else { return };
        let stands_alone = |pair: &&[Token]| pair[0].country().is_some() && !pair[1].hyphenated && !pair[1].capital;
        let Some(at) = first.words.windows(2).position(|pair| stands_alone(&pair)) else { return };
        let origin = &first.words[..=at];
        let is_job =
            |job: &&Phrase| job.article == Article::None && job.head().is_doer() && job.words[0].country().is_none();
        for job in classes.filter(is_job).filter(|_| !first.is_limited()) {
            self.subject_is(
                Role::Object,
                Phrase { article: Article::Indefinite, words: [origin, &job.words].concat(), ..job.clone() },
            );
        }
    }

    /// An infectious disease is infectious, but a criminal lawyer is no criminal, nor a used car dealer used.
    pub(super) fn qualities(&mut self, predicate: &Phrase) {
        let mut rest = &predicate.words[..predicate.words.len() - 1];
        while !rest.is_empty() && predicate.article == Article::Indefinite {
            let is_joined = |at: usize| rest[at].hyphenated || rest[at - 1].class == Class::Adverb;
            let start = (1..rest.len()).rev().find(|&at| !is_joined(at)).unwrap_or(0);
            let (before, quality) = rest.split_at(start);
            let last = &quality[quality.len() - 1];
            let is_own = !predicate.head().is_a("person") || last.is(Trait::Limit);
            if !last.is_adjective() || predicate.head().hyphenated || before.iter().any(Token::limits) {
                return;
            }
            if is_own
                && let [participle] = quality
                && participle.is_participle()
            {
                self.frames.push(Frame::new(
                    &self.subjects,
                    Verbs { verb: Some(last.clone()), passive: true, ..Verbs::default() },
                ));
            } else if is_own {
                self.subject_is(
                    Role::Object,
                    Phrase { article: Article::Never, words: quality.to_vec(), bounds: Vec::new() },
                );
            }
            rest = before;
        }
    }

    /// A former senator was a senator.
    pub(super) fn former(&mut self, predicate: &Phrase) {
        let words: Vec<_> = predicate
            .words
            .iter()
            .filter(|word| !matches!(word.form.as_str(), "former" | "retired"))
            .cloned()
            .collect();
        if (1..predicate.words.len()).contains(&words.len()) {
            let class = Phrase { article: Article::Indefinite, words, bounds: predicate.bounds.clone() };
            let mut then = Frame::stating(&self.subjects, Role::Object, class);
            then.verbs.past = true;
            self.frames.push(then);
        }
    }

    pub(super) fn wider_classes(&mut self, predicate: &Phrase) {
        let (head, words) = (predicate.head(), &predicate.words);
        for (index, pair) in words.windows(2).enumerate() {
            // A comedy film is a comedy, and a singer-songwriter a singer.
            if pair[0].is(Trait::Genre) && head.is_a("work")
                || pair[1].hyphenated && pair.iter().all(|word| word.is_a("person"))
            {
                self.subject_is(
                    Role::Object,
                    Phrase { article: Article::Indefinite, words: words[..=index].to_vec(), bounds: Vec::new() },
                );
            }
        }
        // One of the largest cities is a city, and a species of bird a bird.
        if let Some(class) = predicate.bound("of").filter(|_| head.is(Trait::Sort) || head.form == "one") {
            let words = class.words.rsplit(|word| word.is(Trait::Rank)).next().unwrap_or_default().to_vec();
            if !words.is_empty() && class.kind() == Kind::Common {
                self.subject_is(
                    Role::Object,
                    Phrase { article: Article::Indefinite, words, bounds: class.bounds.clone() },
                );
            }
        }
    }

    /// From `X is the P of Y`.
    pub(super) fn titles(&mut self, predicate: &Phrase) {
        let (subjects, head, owner) = (self.subjects.clone(), predicate.head(), predicate.bound("of"));
        let is_alone = self.frame.arguments.iter().all(|own| own.is_subject || own.role == Role::Object);
        if predicate.article == Article::Definite
            && !predicate.bounds.is_empty()
            && (is_alone || !predicate.is_ranked())
        {
            self.add(
                std::slice::from_ref(predicate),
                "be",
                subjects.iter().map(|subject| (Role::Object, subject.clone())),
            );
        }
        if head.is_a("place") && predicate.article == Article::Definite {
            // The largest city of Peru is the largest city in Peru, and the other way round.
            let bare = Phrase { bounds: Vec::new(), ..predicate.clone() };
            if let Some(owner) = owner.filter(|owner| owner.kind() == Kind::Name && predicate.bounds.len() == 1) {
                self.add(&subjects, "be", [(Role::Object, bare), (Role::after("in"), owner.clone())]);
            } else if let [_, _, whole] = self.frame.arguments.as_slice()
                && whole.role == Role::after("in")
                && whole.phrase.kind() != Kind::Date
                && predicate.bounds.is_empty()
            {
                self.subject_is(Role::Object, Phrase { bounds: vec![("of".into(), whole.phrase.clone())], ..bare });
            }
        }
        // A video game developer develops video games.
        if let (Some(verb), [.., noun, _], None) = (head.deed(), predicate.words.as_slice(), owner)
            && noun.is_a("work")
            && !predicate.is_ranked()
        {
            let words = predicate.words[..predicate.words.len() - 1]
                .rsplit(|word| word.capital || word.is_adjective())
                .next()
                .unwrap_or_default();
            if !words.is_empty() {
                self.add(&subjects, verb, [(Role::Object, Phrase { words: words.to_vec(), ..Phrase::default() })]);
            }
        }
        if let Some(verb) = head.deed().filter(|_| !predicate.is_ranked() && predicate.kind() == Kind::Common) {
            // The author of a book wrote it.
            self.add(&subjects, verb, owner.map(|object| (Role::Object, object.clone())));
        }
        let is_job = head.is_a("person") && !head.is_a("relativ") && !head.is(Trait::Personal);
        if is_job && predicate.bounds.is_empty() && is_alone && !predicate.is_ranked() {
            self.add(&subjects, "work", [(Role::after("as"), predicate.clone())]);
        }
    }

    /// A novel by her is her novel.
    pub(super) fn work(&mut self, class: &Phrase) {
        if !class.head().is_a("work") {
            return;
        }
        // An Ann Cole album.
        let by = Role::after("by");
        let makers = arguments(self.frame, &by)
            .chain(class.bounds.iter().filter(|(word, _)| word == "'s").map(|(_, owner)| owner));
        let reading = self.reading;
        for name in
            makers.flat_map(|maker| reading.names_of(maker)).filter(|name| name.words.iter().all(|word| word.capital))
        {
            let words = [&name.words, std::slice::from_ref(class.head())].concat();
            if name.bounds.is_empty() && name.words.iter().all(|word| word.country().is_none()) {
                self.subject_is(Role::Object, Phrase { article: Article::Indefinite, words, bounds: Vec::new() });
            }
        }
        for maker in arguments(self.frame, &by).filter(|_| class.bounds.is_empty()) {
            self.subject_is(Role::Object, Phrase { bounds: vec![("of".into(), maker.clone())], ..class.clone() });
            let maker_has = Phrase { article: Article::Indefinite, ..class.clone() };
            self.add(std::slice::from_ref(maker), "have", [(Role::Object, maker_has)]);
        }
    }

    /// A town in Peru with 900 people has 900 people.
    pub(super) fn size(&mut self, class: &Phrase) {
        let arguments = &self.frame.arguments;
        let Some(with) = arguments.iter().position(|argument| argument.role == Role::after("with")) else { return };
        let is_own = arguments[..with]
            .iter()
            .all(|earlier| earlier.is_subject || earlier.role == Role::Object || earlier.phrase.kind() == Kind::Name);
        if is_own
            && !class.is_ranked()
            && class.bounds.is_empty()
            && ["place", "compani", "school", "build"].iter().any(|kind| class.head().is_a(kind))
            && arguments[with].phrase.with_bounds().iter().any(|part| part.kind() == Kind::Amount)
        {
            let rest = arguments[with + 1..].iter().map(|later| (later.role.clone(), later.phrase.clone()));
            let had = std::iter::once((Role::Object, arguments[with].phrase.clone())).chain(rest);
            self.add(&self.subjects.clone(), "have", had);
        }
    }
}
