//! A sentence as tokens, with numbers, amounts and dates each in one spelling.

use std::{ops::Deref, rc::Rc};

use unicode_segmentation::UnicodeSegmentation;

use super::{
    lexicon::{Class, Inflection, Lexeme, Trait, Vocabulary, expressions_from},
    rewrites::rewritten,
};

/// A hyphen after one of these does not end the word.
const PREFIXES: [&str; 9] = ["co", "non", "anti", "un", "re", "pre", "post", "self", "so"];
/// Text that has been through a Penn Treebank tokeniser has `-LRB-` for `(`.
const SPELLED_BRACKETS: [(&str, Class); 4] =
    [("LRB", Class::Open), ("RRB", Class::Close), ("LSB", Class::Open), ("RSB", Class::Close)];
const SCALES: [(&str, i32); 6] =
    [("hundred", 2), ("thousand", 3), ("million", 6), ("billion", 9), ("bn", 9), ("trillion", 12)];

#[derive(Clone, Debug)]
pub struct Token {
    pub lexeme: Rc<Lexeme>,
    /// Capitalised, which at the start of a sentence says little.
    pub capital: bool,
    pub first: bool,
    /// Tied to the word before by a hyphen.
    pub hyphenated: bool,
}

impl Deref for Token {
    type Target = Lexeme;

    fn deref(&self) -> &Lexeme {
        &self.lexeme
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.form == other.form
    }
}

impl Token {
    /// An English word.
    pub fn word(word: &str) -> Self {
        Self::new(Lexeme::english(word))
    }

    pub fn new(lexeme: impl Into<Rc<Lexeme>>) -> Self {
        Self { lexeme: lexeme.into(), capital: false, first: false, hyphenated: false }
    }

    pub fn is_name(&self) -> bool {
        self.capital && !self.first && self.class == Class::Word
    }

    pub fn is_content(&self) -> bool {
        matches!(self.class, Class::Word | Class::Adverb | Class::Number | Class::Date)
    }

    /// A number, an ordinal or part of a date.
    pub fn is_numeric(&self) -> bool {
        matches!(self.class, Class::Number | Class::Date) || starts_with_digit(&self.meaning)
    }

    /// Whether leaving it out would change what is said.
    pub fn limits(&self) -> bool {
        self.is(Trait::Limit) || self.meaning == "0" || self.form.starts_with("non") || self.form.starts_with("anti-")
    }

    /// Whether it can be the verb of a clause.
    pub fn is_finite(&self) -> bool {
        let is_verb = self.inflection == Some(Inflection::Past)
            || self.is(Trait::Verb) && matches!(self.inflection, Some(Inflection::Base | Inflection::ThirdPerson));
        matches!(self.class, Class::Be | Class::Have | Class::Do | Class::Modal)
            || self.class == Class::Word && !self.capital && is_verb
    }

    /// `located in`, but not `based on`.
    pub fn is_locative(&self, next: Option<&Self>) -> bool {
        self.is(Trait::Locative)
            && !(self.form == "based" && next.is_some_and(|next| next.form == "on" || next.form == "upon"))
    }

    pub fn is_past(&self) -> bool {
        matches!(self.form.as_str(), "was" | "were" | "had" | "did")
            || self.class == Class::Word && self.is_participle()
    }

    pub fn is_punctuation(&self) -> bool {
        matches!(self.class, Class::Comma | Class::Dash | Class::Open | Class::Close | Class::Stop)
    }

    pub fn recast(&mut self, text: impl Into<String>, class: Class) {
        self.lexeme = Rc::new(Lexeme::literal(text, class));
    }
}

pub fn tokens(sentence: &str, vocabulary: &mut Vocabulary) -> Vec<Token> {
    let pieces: Vec<_> = sentence.split_word_bounds().collect();
    let mut lexer = Lexer { pieces: &pieces, at: 0, vocabulary, tokens: Vec::new(), currency: None };
    while lexer.at < pieces.len() {
        lexer.step();
    }
    rewritten(lexer.tokens)
}

struct Lexer<'a> {
    pieces: &'a [&'a str],
    at: usize,
    vocabulary: &'a mut Vocabulary,
    tokens: Vec<Token>,
    /// A sign that stood before its amount and goes after it.
    currency: Option<Token>,
}

impl<'a> Lexer<'a> {
    /// The piece `offset` places after the one just taken.
    fn piece(&self, offset: isize) -> &'a str {
        (self.at - 1).checked_add_signed(offset).and_then(|index| self.pieces.get(index)).unwrap_or(&"")
    }

    fn step(&mut self) {
        self.at += 1;
        let (before, piece, after) = (self.piece(-1), self.piece(0), self.piece(1));
        let is_word = |piece: &str| piece.ends_with(char::is_alphanumeric);
        let class = match piece {
            "-" if self.piece(2) == "-"
                && let Some(&(_, bracket)) = SPELLED_BRACKETS.iter().find(|(name, _)| *name == after) =>
            {
                self.at += 2;
                bracket
            }
            _ if starts_with_digit(piece) => return self.number(piece, ""),
            _ if piece.contains(char::is_alphanumeric) => return self.word(piece),
            "-" | "−" if starts_with_digit(after) && !is_word(before) && before != "-" => {
                self.at += 1;
                return self.number(after, "-");
            }
            "-" if is_word(before) && is_word(after) && !(starts_with_digit(before) && starts_with_digit(after)) => {
                return;
            }
            "'" | "’" if after == "s" || before.ends_with('s') && after.trim().is_empty() => {
                self.at += usize::from(after == "s");
                Class::Possessive
            }
            "$" | "€" | "£" | "¥" if starts_with_digit(after) => {
                self.currency = Some(Token::new(self.vocabulary.get(piece)));
                return;
            }
            // `Procter & Gamble` is one name.
            "&" if let Some(last) = self.tokens.last_mut().filter(|last| last.capital)
                && self.pieces[self.at..]
                    .iter()
                    .find(|next| **next != " ")
                    .is_some_and(|next| next.starts_with(char::is_uppercase)) =>
            {
                last.lexeme = Rc::new(Lexeme { class: Class::Word, ..Lexeme::clone(last) });
                return self
                    .tokens
                    .push(Token { capital: true, ..Token::new(Lexeme::literal("&", Class::Word).with(Trait::Title)) });
            }
            "&" => return self.word("and"),
            "/" if self.tokens.iter().rev().take(2).any(|token| token.class == Class::Number) => {
                return self.word("per");
            }
            "," | "，" | "、" => Class::Comma,
            "-" | "−" | "–" | "—" => Class::Dash,
            "(" | "[" => Class::Open,
            ")" | "]" => Class::Close,
            ";" | ":" => Class::Stop,
            "?" | "？" => Class::Question,
            _ if piece.chars().all(|c| c.is_whitespace() || ".!\"'`*“”‘’«»„…。！".contains(c)) => {
                return;
            }
            // Signs such as `%`, `<`, `+` and `✗` mean something.
            _ => return self.word(piece),
        };
        if class != Class::Dash || self.tokens.last().is_none_or(|last| last.class != Class::Dash) {
            self.tokens.push(Token::new(Lexeme::literal(piece, class)));
        }
    }

    fn word(&mut self, piece: &str) {
        let hyphenated = self.piece(-1) == "-" && self.piece(-2).ends_with(char::is_alphanumeric);
        let (word, clitic) = without_clitic(piece);
        let lexeme = self.vocabulary.get(word);
        let mut token = Token::new(self.longer_word(&lexeme.form).unwrap_or(lexeme));
        // `iPhone` and `macOS` are names too.
        token.capital = word.contains(char::is_uppercase) && word != "I";
        // In English text, a word in a script without capitals is a name.
        token.capital |= self.vocabulary.is_english()
            && word.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase() && !c.is_ascii());
        token.capital |= token.is(Trait::Particle) && self.tokens.last().is_some_and(|last| last.capital);
        token.first = self.tokens.iter().rev().all(Token::is_punctuation);
        token.hyphenated = hyphenated;
        let is_capital_inside =
            token.capital && !token.first || word.len() > 1 && !word.contains(char::is_lowercase) && token.capital;
        let is_article = matches!(token.form.as_str(), "the" | "an");
        let before_capital = self.piece(1) == " " && self.piece(2).starts_with(char::is_uppercase);
        let after_title_verb = self.tokens.last().is_some_and(|last| {
            last.is_name() && last.is(Trait::Verb) || last.is_name() && last.inflection == Some(Inflection::Past)
        });
        // `I Kissed a Girl`
        if before_capital
            && (token.class == Class::Pronoun && token.first
                || after_title_verb && matches!(token.class, Class::Indefinite | Class::Definite) && !token.capital)
        {
            token.capital = true;
            token.lexeme = Rc::new(Lexeme { class: Class::Word, ..Lexeme::clone(&token) }.with(Trait::Title));
        }
        // `Will Smith`, `Sicily is`
        let opens_name =
            token.class == Class::Modal && before_capital && !self.pieces.contains(&"?") && token.form != "should"
                || token.class == Class::Adverb
                    && token.form.ends_with('y')
                    && (matches!(self.piece(2), "is" | "was" | "has" | "(") || before_capital && !token.limits());
        if token.first && token.capital && opens_name {
            token.lexeme = Rc::new(Lexeme { class: Class::Word, ..Lexeme::clone(&token) });
        }
        if token.is(Trait::Suffix) && is_capital_inside {
            self.tokens.pop_if(|last| last.class == Class::Comma);
            return;
        }
        if token.class == Class::Number && !is_capital_inside {
            return self.amount(token);
        }
        if token.is(Trait::Month) && token.capital {
            token.lexeme = Rc::new(Lexeme::literal(&token.meaning, Class::Word).with(Trait::Month));
        } else if (is_capital_inside
            || hyphenated
            || self.piece(1) == "-" && self.piece(2).starts_with(char::is_alphabetic))
            && !matches!(token.class, Class::Word | Class::Not)
            && !is_article
        {
            // Inside a title or a compound, a function word is a word like any other.
            token.lexeme = Rc::new(Lexeme { class: Class::Word, ..Lexeme::clone(&token) });
        } else if word.len() <= 3
            && token.capital
            && self.tokens.last().is_some_and(|last| last.class == Class::Number && starts_with_digit(&last.form))
        {
            // `MB` is not `Mb`, nor `M` `m`.
            token.recast(word, Class::Word);
        }
        self.tokens.push(token);
        match clitic {
            "" => {}
            "'s" => self.tokens.push(Token::new(Lexeme::literal(clitic, Class::Possessive))),
            _ => self.tokens.push(Token::new(self.vocabulary.get(clitic))),
        }
    }

    /// Takes the rest of a fixed expression or of a word with a prefix.
    fn longer_word(&mut self, form: &str) -> Option<Rc<Lexeme>> {
        if PREFIXES.contains(&form) && self.piece(1) == "-" && self.piece(2).starts_with(char::is_alphabetic) {
            self.at += 2;
            return Some(self.vocabulary.get(&format!("{form}-{}", self.piece(0))));
        }
        let follows = |expression: &&&str| {
            (0..).step_by(2).zip(expression.split('_')).skip(1).all(|(offset, word)| self.piece(offset) == word)
        };
        let expression = expressions_from(form).iter().find(follows)?;
        self.at += 2 * expression.matches('_').count();
        Some(self.vocabulary.get(expression))
    }

    fn number(&mut self, piece: &str, sign: &str) {
        let (digits, suffix) =
            piece.split_at(piece.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').unwrap_or(piece.len()));
        let is_grouped = digits.split('.').next().unwrap_or(digits).split(',').skip(1).all(|group| group.len() == 3);
        let value = if is_grouped && self.vocabulary.is_english() { digits.replace(',', "") } else { digits.into() };
        let number =
            Lexeme { meaning: format!("{sign}{value}"), ..Lexeme::literal(format!("{sign}{digits}"), Class::Number) };
        match suffix {
            "" if digits.len() == 4 && self.iso_date(digits) => {}
            "st" | "nd" | "rd" | "th" => {
                self.tokens.push(Token::new(Lexeme::literal(format!("{digits}th"), Class::Word).with(Trait::Rank)));
            }
            "s" | "'s" | "’s" if digits.len() == 4 => {
                self.tokens.push(Token::new(Lexeme::literal(format!("{digits}s"), Class::Date)))
            }
            "s" if digits.len() == 2
                && digits.ends_with('0')
                && digits >= "30"
                && self.tokens.last().is_some_and(|last| last.form == "the") =>
            {
                self.tokens.push(Token::new(Lexeme::literal(format!("19{digits}s"), Class::Date)))
            }
            "" => self.amount(Token::new(number)),
            _ => {
                self.amount(Token::new(number));
                self.word(suffix);
            }
        }
    }

    fn iso_date(&mut self, year: &str) -> bool {
        const MONTHS: [&str; 12] =
            ["Jan", "Feb", "March", "April", "May", "June", "July", "Aug", "Sep", "Oct", "Nov", "Dec"];
        let part = |offset| {
            Some(self.piece(offset))
                .filter(|part| part.len() == 2 && self.piece(offset - 1) == "-")?
                .parse::<usize>()
                .ok()
        };
        let Some((month, day)) = part(2).and_then(|month| MONTHS.get(month.checked_sub(1)?)).zip(part(4)) else {
            return false;
        };
        self.at += 4;
        self.tokens.push(Token::new(Lexeme::literal(day.to_string(), Class::Number)));
        self.word(month);
        self.tokens.push(Token::new(Lexeme::literal(year, Class::Number)));
        true
    }

    /// Completes a number with what follows it: `twenty-one`, `2.5 million`, a currency sign.
    fn amount(&mut self, mut number: Token) {
        while matches!(self.piece(1), " " | "-" | "\u{a0}") && !self.piece(2).is_empty() {
            let (Ok(value), next) = (number.meaning.parse::<f64>(), self.vocabulary.get(self.piece(2))) else { break };
            let is_tens = number.form.ends_with("ty")
                && next.class == Class::Number
                && next.form.len() > 2
                && next.meaning.len() == 1;
            let total = match SCALES.iter().find(|(scale, _)| *scale == next.form) {
                Some((_, power)) => format!("{}e{power}", number.meaning).parse(),
                None if is_tens => next.meaning.parse().map(|units: f64| value + units),
                None => break,
            };
            let Ok::<f64, _>(total) = total else { break };
            number.lexeme =
                Rc::new(Lexeme { meaning: total.to_string(), ..Lexeme::literal(format!("{total} "), Class::Number) });
            self.at += 2;
        }
        // Before a number these are not places.
        // `34 episodes over two seasons` is no bound either.
        let follows_count = self.tokens.iter().rev().nth(2).is_some_and(|count| count.class == Class::Number)
            && self.tokens.iter().rev().nth(1).is_some_and(|noun| noun.is_plural());
        if let Some(bound) = self.tokens.last_mut().filter(|_| !follows_count) {
            match bound.form.as_str() {
                "over" | "above" => bound.lexeme = self.vocabulary.get("more_than"),
                "under" | "below" => bound.lexeme = self.vocabulary.get("less_than"),
                "around" | "some" => bound.lexeme = self.vocabulary.get("about"),
                _ => {}
            }
        }
        self.tokens.push(number);
        self.tokens.extend(self.currency.take());
    }
}

fn starts_with_digit(piece: &str) -> bool {
    piece.starts_with(|c: char| c.is_ascii_digit())
}

fn without_clitic(piece: &str) -> (&str, &'static str) {
    const CLITICS: [(&str, &str); 6] =
        [("s", "'s"), ("t", "n't"), ("re", "'re"), ("ve", "'ve"), ("ll", "'ll"), ("d", "'d")];
    let split = piece
        .rsplit_once(['\'', '’'])
        .and_then(|(word, ending)| Some((word, CLITICS.iter().find(|(known, _)| *known == ending)?.1)));
    match split {
        _ if piece.eq_ignore_ascii_case("cannot") => ("can", "n't"),
        Some(("can" | "Can", "n't")) => ("can", "n't"),
        Some(("won" | "Won", "n't")) => ("will", "n't"),
        Some((word, "n't")) => (word.strip_suffix('n').unwrap_or(word), "n't"),
        Some(split) => split,
        None => (piece, ""),
    }
}
