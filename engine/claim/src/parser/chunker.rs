//! Where noun phrases and verb groups begin and end.

use crate::{
    chunks::{Article, Chunk, Phrase, Verbs},
    lexicon::{Class, Inflection, Lexeme, Trait},
    tokens::Token,
};

pub fn chunks(tokens: &[Token]) -> Vec<Chunk> {
    let mut chunker = Chunker { rest: tokens, chunks: Vec::new(), clause_has_verb: false };
    let deed = chunker.deed();
    chunker.chunks.extend(deed.map(Chunk::Phrase));
    while let Some(token) = chunker.rest.first() {
        let chunk = if is_auxiliary(token) || chunker.starts_with_verb(None) {
            chunker.clause_has_verb = true;
            Chunk::Verbs(chunker.verbs())
        } else if let Some(phrase) = chunker.phrase() {
            Chunk::Phrase(phrase)
        } else {
            chunker.clause_has_verb &=
                matches!(token.class, Class::Preposition | Class::Adverb | Class::Open | Class::Close);
            Chunk::Single(chunker.take())
        };
        chunker.chunks.push(chunk);
    }
    chunker.chunks
}

fn is_auxiliary(token: &Token) -> bool {
    matches!(token.class, Class::Be | Class::Have | Class::Do | Class::Modal)
}

fn is_bound(token: &Token) -> bool {
    matches!(token.meaning.as_str(), "of" | "per" | "than") && token.class == Class::Preposition
}

fn owner_of(article: &Token) -> Option<Phrase> {
    const OWNERS: [(&str, &str); 7] =
        [("his", "he"), ("her", "she"), ("its", "it"), ("their", "they"), ("our", "we"), ("your", "you"), ("my", "i")];
    OWNERS.iter().find(|(form, _)| *form == article.form).map(|(_, owner)| Phrase::of(Token::word(owner)))
}

struct Chunker<'a> {
    rest: &'a [Token],
    chunks: Vec<Chunk>,
    clause_has_verb: bool,
}

impl Chunker<'_> {
    fn take(&mut self) -> Token {
        let (first, rest) = self.rest.split_first().expect("callers have looked");
        self.rest = rest;
        first.clone()
    }

    fn take_if(&mut self, wanted: impl Fn(&Token) -> bool) -> Option<Token> {
        self.rest.first().is_some_and(wanted).then(|| self.take())
    }

    /// `Reducing the intake of sugar can`: all before the verb is its subject, with the gerund as its head.
    fn deed(&mut self) -> Option<Phrase> {
        let gerund = self
            .rest
            .first()
            .filter(|first| first.inflection == Some(Inflection::Gerund) && self.starts_with_verb(None))?;
        let length = self.rest.iter().position(|token| {
            is_auxiliary(token)
                || token.is_punctuation()
                || matches!(token.class, Class::Link | Class::Relative | Class::Not)
        })?;
        (length > 1 && is_auxiliary(&self.rest[length])).then_some(())?;
        let words = [&self.rest[1..length], &[Token { capital: false, ..gerund.clone() }]].concat();
        self.rest = &self.rest[length..];
        Some(Phrase { words, ..Phrase::default() })
    }

    /// Whether a verb comes next, perhaps after adverbs. `phrase` is the noun phrase so far, if one is open.
    fn starts_with_verb(&self, phrase: Option<&Phrase>) -> bool {
        let adverbs =
            self.rest.iter().take_while(|token| token.class == Class::Adverb || token.form == "never").count();
        let Some((word, after)) = self.rest[adverbs..].split_first() else { return false };
        let next = after.first();
        if is_auxiliary(word) {
            return true;
        }
        let is_compound = word.hyphenated || next.is_some_and(|next| next.hyphenated);
        let lacks_noun =
            phrase.is_some_and(|phrase| phrase.words.last().is_none_or(|last| last.class == Class::Adverb));
        if word.class != Class::Word || word.is_name() || is_compound || lacks_noun || next.is_some_and(is_auxiliary) {
            return false;
        }
        let before = self.chunks.last().filter(|_| phrase.is_none());
        let after_class = |class| before.is_some_and(|before| before.class() == Some(class));
        let noun_follows = next.is_some_and(|next| next.class == Class::Word && !next.capital);
        let object_follows = next.is_some_and(|next| {
            matches!(next.class, Class::Indefinite | Class::Definite | Class::Number)
                || next.is(Trait::Limit) && after.get(1).is_some_and(|count| count.class == Class::Number)
        });
        let complement_follows = object_follows
            || word.is(Trait::Factive) && next.is_some_and(|next| next.form == "that")
            || next.is_some_and(|next| {
                next.is_name() || next.class == Class::Preposition && (!is_bound(next) || word.meaning == "consist")
            });
        let after_verb = before.is_some_and(|before| before.verbs().is_some());
        let earlier = self.chunks.iter().rev().find_map(Chunk::verbs);
        match word.inflection {
            None => false,
            Some(_)
                if phrase.is_some_and(|phrase| {
                    phrase.words.iter().rev().take(2).any(|last| last.form == "most")
                        || phrase.words.last().is_some_and(|last| last.is(Trait::Rank) && !last.capital)
                }) =>
            {
                false
            }
            Some(Inflection::Past | Inflection::Participle) if word.first => {
                !noun_follows && !next.is_some_and(Token::is_name)
            }
            Some(Inflection::Past | Inflection::Participle) => {
                let is_attribute =
                    after_verb || after_class(Class::Preposition) && !before.is_some_and(|before| before.is("to"));
                // `Avoid salted nuts`
                let is_order =
                    |first: &Token| first.first && first.is(Trait::Verb) && first.inflection == Some(Inflection::Base);
                let inside_object =
                    phrase.is_some_and(|phrase| self.clause_has_verb || phrase.words.last().is_some_and(is_order));
                !(noun_follows && (is_attribute || inside_object))
            }
            Some(Inflection::Gerund) if word.first && next.is_some_and(Token::is_name) => false,
            Some(Inflection::Gerund) if phrase.is_some() => complement_follows && self.clause_has_verb,
            Some(Inflection::Gerund) => {
                let continues = after_class(Class::And) && earlier.and_then(Verbs::inflection) == word.inflection;
                complement_follows || continues || after_class(Class::Comma) || after_verb && !noun_follows
            }
            Some(Inflection::Base) if before.is_some_and(|before| before.is("to")) => {
                word.is(Trait::Verb)
                    || object_follows
                    || self
                        .chunks
                        .iter()
                        .rev()
                        .nth(1)
                        .and_then(Chunk::verbs)
                        .is_some_and(|verbs| verbs.verb.as_ref().is_some_and(|verb| verb.is(Trait::Catenative)))
            }
            // `helps identify`
            Some(Inflection::Base)
                if after_verb
                    && earlier.and_then(|verbs| verbs.verb.as_ref()).is_some_and(|verb| verb.meaning == "help") =>
            {
                word.is(Trait::Verb)
            }
            Some(_) if self.clause_has_verb || word.first => false,
            Some(inflection) => {
                let is_third_person = inflection == Inflection::ThirdPerson;
                // A clause has a verb, so the last word that could be one is.
                let is_forced = after_class(Class::Relative)
                    || before.is_some_and(|before| before.is("that")) && is_third_person
                    || before.and_then(Chunk::phrase).is_some_and(Phrase::is_pronoun)
                    || earlier.is_none() && is_third_person && !word.is_class() && !after.iter().any(Token::is_finite);
                let is_known =
                    word.is(Trait::Verb) || is_forced || object_follows && (is_third_person || earlier.is_none());
                let verb_follows = next.is_some_and(|next| {
                    next.class == Class::Word
                        && !next.capital
                        && next.is(Trait::Verb)
                        && next.inflection != Some(Inflection::Base)
                        && after.get(1).is_some_and(|next| !next.is_punctuation())
                        && !matches!(word.inflection, Some(Inflection::ThirdPerson))
                        || next.inflection == Some(Inflection::Past)
                            && after.get(1).is_none_or(|next| next.class != Class::Word || next.capital)
                });
                let has_subject = match phrase.or(before.and_then(Chunk::phrase)).map(Phrase::head) {
                    Some(head) if head.class == Class::Pronoun || head.capital && !head.first && is_third_person => {
                        true
                    }
                    Some(head) => {
                        let is_plural = head.is_plural();
                        (is_plural != is_third_person || head.capital && (is_third_person || object_follows))
                            && (earlier.is_none() || next.is_some_and(|next| !next.is_punctuation()))
                    }
                    None => {
                        let continues = earlier.is_some_and(|verbs| {
                            !verbs.is_copula()
                                && verbs.verb.as_ref().is_some_and(|verb| verb.inflection == word.inflection)
                        });
                        // A plural seldom stands before a noun, nor a noun before an article.
                        let is_second = after_class(Class::And)
                            && earlier.is_some()
                            && !word.is_class()
                            && if is_third_person {
                                noun_follows
                            } else {
                                object_follows || next.is_some_and(Token::is_name)
                            };
                        // `Zeta, a maker of pumps, employs engineers`
                        let ends_aside = after_class(Class::Comma)
                            && earlier.is_none()
                            && is_third_person
                            && noun_follows
                            && word.is(Trait::Verb);
                        after_class(Class::Relative)
                            || is_second
                            || ends_aside
                            || after_class(Class::Comma)
                                && continues
                                && self.chunks.iter().rev().nth(1).is_some_and(|first| first.verbs().is_some())
                            || before.is_some_and(|before| before.is("that"))
                            || before.is_some_and(|before| before.class() != Some(Class::Preposition))
                                && (is_third_person || continues)
                                && (complement_follows || continues && noun_follows)
                    }
                };
                is_known
                    && has_subject
                    && !verb_follows
                    && !next.is_some_and(|next| is_bound(next) && !word.meaning.starts_with("consist"))
            }
        }
    }

    fn verbs(&mut self) -> Verbs {
        let mut verbs = Verbs::default();
        loop {
            let between = self
                .rest
                .iter()
                .take_while(|token| matches!(token.class, Class::Adverb | Class::Not) && token.form != "no")
                .count();
            let next = self.rest.get(between);
            let is_word = |token: &Token| {
                token.class == Class::Word
                    && !token.capital
                    && !self.rest.get(between + 1).is_some_and(|next| next.hyphenated)
            };
            let continues = next.is_some_and(|next| match verbs.verb.as_ref().map(|verb| verb.class) {
                None => true,
                Some(Class::Word) => false,
                Some(_) if is_auxiliary(next) => true,
                Some(Class::Be) => {
                    is_word(next) && (next.is_participle() || next.inflection == Some(Inflection::Gerund))
                }
                Some(Class::Have) => is_word(next) && next.is_participle(),
                Some(_) => is_word(next),
            });
            for _ in 0..between {
                match self.take_if(|token| continues || token.class == Class::Not) {
                    Some(token) if token.class == Class::Not => {
                        (verbs.negated, verbs.never) = (!verbs.negated, token.form == "never")
                    }
                    Some(adverb) => verbs.adverbs.push(adverb),
                    None => break,
                }
            }
            if !continues {
                return verbs;
            }
            let mut token = self.take();
            if verbs.verb.is_none() {
                // `Backups run daily`, but `shops run by`.
                let subject = self.chunks.first().and_then(Chunk::phrase).filter(|_| self.chunks.len() == 1);
                let has_subject = subject.is_some_and(|subject| subject.head().is_plural() || subject.is_pronoun());
                if matches!(token.form.as_str(), "run" | "come" | "become")
                    && has_subject
                    && self.rest.first().is_none_or(|next| next.form != "by")
                {
                    token = Token::new(Lexeme { inflection: Some(Inflection::Base), ..Lexeme::clone(&token) });
                }
                verbs.past = token.is_past() || token.form == "having" && self.rest.iter().take(2).any(Token::is_past);
            }
            // What is being built is not built yet.
            if token.class == Class::Modal || token.form == "being" && verbs.is_copula() && verbs.modal.is_none() {
                verbs.modal = Some(token.meaning.clone());
            }
            verbs.has_auxiliary |= is_auxiliary(&token);
            verbs.perfect |= verbs.verb.as_ref().is_some_and(|verb| verb.class == Class::Have);
            verbs.passive = verbs.is_copula() && token.class == Class::Word && token.is_participle();
            if !(verbs.passive && token.is_locative(self.rest.first())) {
                verbs.verb = Some(token);
            } else {
                verbs.passive = false;
                return verbs;
            }
        }
    }

    /// Whether the comma here is that of `is a small, quiet town`, and not one in a list.
    fn parts_adjectives(&self, phrase: &Phrase) -> bool {
        let length = self.rest[1..].iter().take_while(|token| token.is_content()).count();
        let (words, after) = self.rest[1..].split_at(length);
        phrase.article == Article::Indefinite
            && self.chunks.last().and_then(Chunk::verbs).is_some_and(Verbs::is_copula)
            && matches!(phrase.words.as_slice(), [only] if !only.is_a("person") && !only.is_a("work") && !only.is_a("place"))
            && words.len() > 1
            && words[0].inflection != Some(Inflection::Gerund)
            && !after.first().is_some_and(|next| matches!(next.class, Class::Comma | Class::And))
            && (phrase.head().is_adjective() && words.len() > 2
                || words.iter().take(2).all(|word| {
                    word.hyphenated || !matches!(word.inflection, Some(Inflection::Past | Inflection::Participle))
                }))
    }

    fn phrase(&mut self) -> Option<Phrase> {
        if let Some(pronoun) = self.take_if(|token| token.class == Class::Pronoun) {
            return Some(Phrase::of(pronoun));
        }
        let start = self.rest;
        let mut phrase = Phrase::default();
        if let Some(article) = self.take_if(|token| matches!(token.class, Class::Indefinite | Class::Definite)) {
            phrase.article = if article.class == Class::Definite { Article::Definite } else { Article::Indefinite };
            if !self.rest.first().is_some_and(Token::is_content) {
                return Some(Phrase::of(article));
            }
            phrase.bounds.extend(owner_of(&article).map(|owner| ("'s".into(), owner)));
        }
        while let Some(token) = self.rest.first() {
            let last = phrase.words.last();
            let next_is_content = self.rest.get(1).is_some_and(Token::is_content);
            if token.class == Class::Possessive && last.is_some() && next_is_content {
                self.take();
                phrase = Phrase { article: Article::Definite, words: Vec::new(), bounds: vec![("'s".into(), phrase)] };
                continue;
            }
            if token.class == Class::Comma && self.parts_adjectives(&phrase) {
                self.take();
                continue;
            }
            // `the rock band The Lamps`
            if token.class == Class::Definite
                && token.capital
                && last.is_some_and(|last| !last.capital)
                && self.rest.get(1).is_some_and(Token::is_name)
            {
                self.take();
                continue;
            }
            let is_loose_adverb =
                token.class == Class::Adverb && phrase.article == Article::None && (last.is_some() || !next_is_content)
                    || token.class == Class::Adverb && last.is_some() && !next_is_content;
            let is_new_date = token.class == Class::Date
                && last.is_some_and(|last| last.class != Class::Date)
                && self.rest.get(1).is_some_and(|next| next.class == Class::Date);
            let ends_date = token.class != Class::Date
                && phrase.article == Article::None
                && phrase.bounds.is_empty()
                && last.is_some_and(|last| last.class == Class::Date);
            let is_open = last.is_some() || self.rest.len() < start.len();
            if !token.is_content()
                || is_loose_adverb
                || is_new_date
                || ends_date
                || is_open && self.starts_with_verb(Some(&phrase))
            {
                break;
            }
            phrase.words.push(self.take());
        }
        if phrase.words.is_empty() {
            self.rest = start;
            return None;
        }
        let before_bound = self.rest;
        if let Some(preposition) = self.take_if(is_bound) {
            match if self.starts_with_verb(None) && self.rest[0].inflection == Some(Inflection::Gerund) {
                None
            } else {
                self.phrase()
            } {
                Some(bound) => phrase.bounds.push((preposition.meaning.clone(), bound)),
                None => self.rest = before_bound,
            }
        }
        Some(phrase)
    }
}
