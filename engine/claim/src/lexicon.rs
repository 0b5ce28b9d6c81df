//! What a word can be and what it means, from `english.txt` and from its shape.

use std::{cmp::Reverse, ops::RangeInclusive, rc::Rc, sync::LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use fit::rank::{Language, unaccented};

static ENGLISH: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::parse(include_str!("english.txt")));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Indefinite,
    Definite,
    Pronoun,
    Be,
    Have,
    Do,
    Modal,
    Not,
    And,
    But,
    Relative,
    Preposition,
    Link,
    Filler,
    Adverb,
    Word,
    Number,
    /// A day, month or year.
    Date,
    Possessive,
    Comma,
    Dash,
    Open,
    Close,
    /// A colon or semicolon.
    Stop,
    Question,
}

/// The form that a word has if it is a verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inflection {
    Base,
    ThirdPerson,
    Past,
    /// A past participle that cannot be a simple past.
    Participle,
    Gerund,
}

/// A property that `english.txt` gives to a list of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    Doubt,
    Disowning,
    Limit,
    Rank,
    Whole,
    Month,
    Verb,
    Ergative,
    Casting,
    Denying,
    Failing,
    Managing,
    Measure,
    Transitive,
    Earlier,
    Named,
    Label,
    Personal,
    Adjective,
    /// A small word inside a title.
    Title,
    Making,
    Locative,
    Factive,
    Catenative,
    Suffix,
    Part,
    Genre,
    Sort,
    Particle,
    Prefix,
}

#[derive(Clone, Debug)]
pub struct Lexeme {
    /// In lower case and without accents. Names are compared by this.
    pub form: String,
    /// The stem that the word's inflections and synonyms share.
    pub meaning: String,
    pub class: Class,
    pub inflection: Option<Inflection>,
    /// A bit for each [`Trait`].
    pub traits: u64,
}

impl Lexeme {
    /// A number or a punctuation mark.
    pub fn literal(text: impl Into<String>, class: Class) -> Self {
        let form = text.into();
        Self { meaning: form.clone(), form, class, inflection: None, traits: 0 }
    }

    pub fn english(word: &str) -> Self {
        ENGLISH.describe(word.into())
    }

    pub fn with(self, added: Trait) -> Self {
        Self { traits: self.traits | 1 << added as u32, ..self }
    }

    pub fn is(&self, wanted: Trait) -> bool {
        self.traits >> wanted as u32 & 1 == 1
    }

    /// Whether this is a case of a wider meaning: a drummer is a musician is a person, and 1947 is in the 1940s.
    pub fn is_a(&self, wider: &str) -> bool {
        let mut kinds = std::iter::successors(Some(&self.meaning), |&meaning| ENGLISH.wider.get(meaning));
        let is_within = |own: RangeInclusive<u32>| {
            years_of(wider).is_some_and(|years| years.contains(own.start()) && years.contains(own.end()))
        };
        kinds.any(|kind| kind == wider) || self.years().is_some_and(is_within)
    }

    /// The years of a year, a decade or a century. Which century 1900 is in depends on who counts.
    pub fn years(&self) -> Option<RangeInclusive<u32>> {
        years_of(&self.meaning).filter(|_| self.class == Class::Date)
    }

    /// Whether it is known as a noun for a kind of person or thing.
    pub fn is_class(&self) -> bool {
        ENGLISH.nouns.contains(&self.meaning) && !matches!(self.inflection, Some(Inflection::Past | Inflection::Gerund))
    }

    /// `only`, `solely`
    pub fn is_only(&self) -> bool {
        self.class == Class::Adverb && self.is(Trait::Whole)
    }

    pub fn is_doer(&self) -> bool {
        let ends_so = |ending: &&str| self.form.strip_suffix(ending).is_some_and(|stem| stem.len() > 1);
        self.is_a("person") || ["er", "or", "ist", "ian", "man"].iter().any(ends_so)
    }

    pub fn is_plural(&self) -> bool {
        self.inflection == Some(Inflection::ThirdPerson)
            && !self.form.ends_with("series")
            && !self.form.ends_with("species")
            || matches!(self.form.as_str(), "people" | "children" | "men" | "women")
    }

    pub fn is_participle(&self) -> bool {
        matches!(self.inflection, Some(Inflection::Past | Inflection::Participle))
    }

    pub fn is_adjective(&self) -> bool {
        const ENDINGS: [&str; 10] = ["al", "ous", "ic", "ive", "ory", "ful", "less", "able", "ible", "ular"];
        self.is(Trait::Adjective)
            || self.is_participle()
            || self.form.len() > 5 && !self.is_class() && ENDINGS.iter().any(|ending| self.form.ends_with(ending))
    }

    /// `death`, for `died`.
    pub fn event(&self) -> Option<&'static str> {
        ENGLISH.events.get(&self.meaning).copied()
    }

    /// `Indian`, for `India`.
    pub fn demonym(&self) -> Option<&'static str> {
        ENGLISH.countries.iter().find(|(_, country)| **country == self.form).map(|(demonym, _)| *demonym)
    }

    pub fn nickname(&self) -> Option<&'static str> {
        ENGLISH.nicknames.get(self.form.as_str()).copied()
    }

    /// `India`, for `Indian`.
    pub fn country(&self) -> Option<&'static str> {
        ENGLISH.countries.get(self.form.as_str()).copied()
    }

    /// `found`, for `founder`.
    pub fn deed(&self) -> Option<&'static str> {
        ENGLISH.deeds.iter().find(|(doer, _)| *doer == self.meaning || *doer == self.form).map(|&(_, deed)| deed)
    }

    /// `founder`, for `founded`.
    pub fn doer(&self) -> Option<&'static str> {
        ENGLISH.doers.get(&self.meaning).copied()
    }

    pub fn is_opposite_of(&self, other: &Self) -> bool {
        let (a, b) = (&self.meaning, &other.meaning);
        ENGLISH.opposites.iter().any(|(left, right)| (left, right) == (a, b) || (left, right) == (b, a))
    }
}

fn years_of(date: &str) -> Option<RangeInclusive<u32>> {
    if let Some(century) = date.strip_suffix("th century") {
        let start = century.parse::<u32>().ok()?.checked_sub(1)?.checked_mul(100)?;
        return Some(start + 1..=start.checked_add(99)?);
    }
    let year = date.trim_end_matches('s').parse().ok().filter(|year| (1000..10_000).contains(year))?;
    Some(year..=year + if date.ends_with('s') { 9 } else { 0 })
}

/// The words met so far, each looked up and stemmed once.
#[derive(Default)]
pub struct Vocabulary {
    language: Language,
    known: FxHashMap<String, Rc<Lexeme>>,
}

impl Vocabulary {
    pub fn new(language: Language) -> Self {
        Self { language, known: FxHashMap::default() }
    }

    /// The grammar here is that of English. In other languages every word counts, as it is written.
    pub fn is_english(&self) -> bool {
        self.language == Language::default()
    }

    pub fn get(&mut self, word: &str) -> Rc<Lexeme> {
        if let Some(known) = self.known.get(word) {
            return Rc::clone(known);
        }
        let lower = word.to_lowercase().replace('’', "'");
        let lexeme = Rc::new(if self.is_english() {
            ENGLISH.describe(unaccented(&lower).collect())
        } else {
            Lexeme { meaning: self.language.stem(&lower).into(), ..Lexeme::literal(lower, Class::Word) }
        });
        self.known.insert(word.into(), Rc::clone(&lexeme));
        lexeme
    }
}

/// The fixed expressions that start with a lower-case word, each with `_` between its words.
pub fn expressions_from(word: &str) -> &'static [&'static str] {
    ENGLISH.expressions.get(word).map_or(&[], Vec::as_slice)
}

#[derive(Default)]
struct Lexicon {
    classes: FxHashMap<&'static str, Class>,
    /// Numbers in words, as digits.
    numbers: FxHashMap<&'static str, String>,
    irregular: FxHashMap<&'static str, (&'static str, Inflection)>,
    uninflected: FxHashSet<&'static str>,
    traits: FxHashMap<&'static str, u64>,
    expressions: FxHashMap<&'static str, Vec<&'static str>>,
    deeds: Vec<(&'static str, &'static str)>,
    doers: FxHashMap<String, &'static str>,
    events: FxHashMap<String, &'static str>,
    spellings: FxHashMap<String, &'static str>,
    /// The meanings that are a kind of something, or have kinds.
    nouns: FxHashSet<String>,
    nicknames: FxHashMap<&'static str, &'static str>,
    countries: FxHashMap<&'static str, &'static str>,
    /// These three hold stems.
    synonyms: FxHashMap<String, String>,
    wider: FxHashMap<String, String>,
    opposites: Vec<(String, String)>,
}

impl Lexicon {
    fn parse(text: &'static str) -> Self {
        let mut lexicon = Self::default();
        for (label, words) in
            text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "))
        {
            let words: Vec<_> = words.split(' ').collect();
            for word in &words {
                if let Some((first, _)) = word.split_once('_') {
                    lexicon.expressions.entry(first).or_default().push(word);
                }
            }
            lexicon.learn(label, &words);
        }
        lexicon
            .expressions
            .values_mut()
            .for_each(|longest_first| longest_first.sort_by_key(|text| Reverse(text.len())));
        lexicon
    }

    fn learn(&mut self, label: &str, words: &[&'static str]) {
        let numbered = |first: usize, spell: fn(usize) -> String| words.iter().copied().zip((first..).map(spell));
        let pairs = words.chunks_exact(2).map(|pair| (pair[0], pair[1]));
        match label {
            "indefinite" => self.classify(words, Class::Indefinite),
            "definite" => self.classify(words, Class::Definite),
            "pronoun" => self.classify(words, Class::Pronoun),
            "be" => self.classify(words, Class::Be),
            "have" => self.classify(words, Class::Have),
            "do" => self.classify(words, Class::Do),
            "modal" => self.classify(words, Class::Modal),
            "not" => self.classify(words, Class::Not),
            "and" => self.classify(words, Class::And),
            "but" => self.classify(words, Class::But),
            "relative" => self.classify(words, Class::Relative),
            "preposition" => self.classify(words, Class::Preposition),
            "link" => self.classify(words, Class::Link),
            "filler" => self.classify(words, Class::Filler),
            "adverb" => self.classify(words, Class::Adverb),
            "doubt" => self.mark(words, Trait::Doubt),
            "disowning" => [Trait::Doubt, Trait::Disowning].into_iter().for_each(|added| self.mark(words, added)),
            "limit" => self.mark(words, Trait::Limit),
            "rank" | "superlative" => self.mark(words, Trait::Rank),
            "whole" => self.mark(words, Trait::Whole),
            "month" => self.mark(words, Trait::Month),
            "verb" => self.mark(words, Trait::Verb),
            "ergative" => self.mark(words, Trait::Ergative),
            "casting" => self.mark(words, Trait::Casting),
            "denying" => self.mark(words, Trait::Denying),
            "failing" => self.mark(words, Trait::Failing),
            "managing" => self.mark(words, Trait::Managing),
            "label" => self.mark(words, Trait::Label),
            "transitive" => self.mark(words, Trait::Transitive),
            "earlier" => self.mark(words, Trait::Earlier),
            "named" => self.mark(words, Trait::Named),
            "measure" => self.mark(words, Trait::Measure),
            "personal" => self.mark(words, Trait::Personal),
            "adjective" => self.mark(words, Trait::Adjective),
            "events" => self.events.extend(pairs.map(|(verb, noun)| (stem(verb), noun))),
            "spellings" => self.spellings.extend(words[1..].iter().map(|word| (word.to_lowercase(), words[0]))),
            "making" => self.mark(words, Trait::Making),
            "locative" => self.mark(words, Trait::Locative),
            "factive" => self.mark(words, Trait::Factive),
            "catenative" => self.mark(words, Trait::Catenative),
            "suffix" => self.mark(words, Trait::Suffix),
            "part" => self.mark(words, Trait::Part),
            "genre" => self.mark(words, Trait::Genre),
            "sort" => self.mark(words, Trait::Sort),
            "particle" => self.mark(words, Trait::Particle),
            "prefix" => self.mark(words, Trait::Prefix),
            "deeds" => {
                self.deeds.extend(pairs.clone());
                self.doers.extend(pairs.rev().map(|(doer, deed)| (stem(deed), doer)));
            }
            "nicknames" => self.nicknames.extend(pairs),
            "countries" => self.countries.extend(pairs),
            "noun" => self.uninflected.extend(words),
            "count" => self.numbers.extend(numbered(0, |number| number.to_string())),
            "tens" => self.numbers.extend(numbered(1, |number| format!("{number}0"))),
            "decade" => self.numbers.extend(numbered(2, |number| format!("19{number}0s"))),
            "ordinal" => {
                self.numbers.extend(numbered(1, |number| format!("{number}th")));
                self.mark(words, Trait::Rank);
            }
            "forms" => {
                self.mark(&words[..1], Trait::Verb);
                for (index, &form) in words.iter().enumerate().skip(1).rev() {
                    let inflection = if index == 1 { Inflection::Past } else { Inflection::Participle };
                    self.irregular.insert(form, (words[0], inflection));
                }
            }
            "same" => self.synonyms.extend(words[1..].iter().map(|word| (stem(word), stem(words[0])))),
            "kinds" => {
                let kinds: Vec<_> =
                    words[1..].iter().map(|word| (self.meaning(word), self.meaning(words[0]))).collect();
                self.nouns.extend(kinds.iter().flat_map(|(kind, wider)| [kind.clone(), wider.clone()]));
                self.wider.extend(kinds);
            }
            "opposite" => self.opposites.push((self.meaning(words[0]), self.meaning(words[1]))),
            unknown => unreachable!("english.txt has the unknown label {unknown}"),
        }
    }

    fn classify(&mut self, words: &[&'static str], class: Class) {
        self.classes.extend(words.iter().map(|&word| (word, class)));
    }

    fn mark(&mut self, words: &[&'static str], added: Trait) {
        words.iter().for_each(|word| *self.traits.entry(word).or_default() |= 1 << added as u32);
    }

    fn meaning(&self, word: &str) -> String {
        let stem = stem(word);
        self.synonyms.get(&stem).cloned().unwrap_or(stem)
    }

    fn describe(&self, form: String) -> Lexeme {
        let form = self.spellings.get(&form).map_or(form, |&usual| usual.into());
        // A co-founder is a founder.
        let word = form.strip_prefix("co-").unwrap_or(&form);
        let regular = !self.uninflected.contains(word);
        let (base, inflection) = match self.irregular.get(word) {
            Some(&(base, inflection)) => (base, Some(inflection)),
            None => (word, regular.then(|| inflection_by_shape(word)).flatten()),
        };
        let is_adverb = regular && word.len() > 4 && word.ends_with("ly");
        let class = self.classes.get(word).copied().unwrap_or(if is_adverb { Class::Adverb } else { Class::Word });
        let meaning = match (self.numbers.get(word), class) {
            (Some(digits), _) => digits.clone(),
            (_, Class::Be) => "be".into(),
            (_, Class::Have) => "have".into(),
            (_, Class::Do) => "do".into(),
            (_, Class::Word | Class::Adverb) => self.meaning(base),
            _ => self.synonyms.get(&stem(word)).map_or(word, String::as_str).into(),
        };
        let class = if meaning.bytes().all(|byte| byte.is_ascii_digit()) { Class::Number } else { class };
        let traits_of = |word: &str| self.traits.get(word).copied().unwrap_or(0);
        let mut traits = traits_of(word) | traits_of(base) | traits_of(&meaning) & !(1 << Trait::Verb as u32);
        if class == Class::Word && inflection != Some(Inflection::Base) {
            traits = bases_of(word).fold(traits, |traits, base| traits | traits_of(&base) & INHERITED);
        }
        Lexeme { meaning, class, inflection, traits, form }
    }
}

/// The traits that pass from a word to its inflections.
const INHERITED: u64 = 1 << Trait::Verb as u32
    | 1 << Trait::Doubt as u32
    | 1 << Trait::Disowning as u32
    | 1 << Trait::Catenative as u32
    | 1 << Trait::Ergative as u32
    | 1 << Trait::Casting as u32
    | 1 << Trait::Denying as u32
    | 1 << Trait::Transitive as u32
    | 1 << Trait::Failing as u32
    | 1 << Trait::Managing as u32
    | 1 << Trait::Measure as u32
    | 1 << Trait::Making as u32
    | 1 << Trait::Factive as u32;

/// A word without its inflection. Snowball alone would also strip the ends of `employer`, `university` and `harmless`.
fn stem(word: &str) -> String {
    let singular = word.strip_suffix('s').unwrap_or(word);
    let base = ["ed", "ing"].iter().find_map(|ending| singular.strip_suffix(ending)).unwrap_or(singular);
    let mut core = base.trim_end_matches(['s', 'e', 'i', 'y']).to_owned();
    if let Some(last) = core.pop().filter(|&last| !core.ends_with(last)) {
        core.push(last);
    }
    if word.len() <= 3 || core.len() == word.len() {
        return word.into();
    }
    let stem = Language::default().stem(word);
    if stem.len() < core.len() { core } else { stem.into() }
}

fn inflection_by_shape(word: &str) -> Option<Inflection> {
    Some(match word {
        _ if word.len() > 3 && word.ends_with("ed") => Inflection::Past,
        _ if word.len() > 4 && word.ends_with("ing") => Inflection::Gerund,
        _ if word.ends_with('s') && !["ss", "us", "is"].iter().any(|ending| word.ends_with(ending)) => {
            Inflection::ThirdPerson
        }
        _ => Inflection::Base,
    })
}

/// What a word might be an inflection of.
fn bases_of(word: &str) -> impl Iterator<Item = String> {
    const ENDINGS: [(&str, &str); 8] =
        [("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e")];
    ENDINGS.iter().filter_map(move |(ending, restored)| Some([word.strip_suffix(ending)?, restored].concat()))
}
