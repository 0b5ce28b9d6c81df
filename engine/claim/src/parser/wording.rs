//! Turns of phrase put into the plain words that the parser reads.

use crate::{
    lexicon::{Class, Inflection, Lexeme, Trait},
    tokens::Token,
};

/// How many tokens open a sentence as `Note:` or `Key takeaway:` does.
pub fn label_length(tokens: &[Token]) -> usize {
    let colon = tokens.iter().take(3).position(|token| token.form == ":");
    let is_label = |&colon: &usize| {
        matches!(&tokens[..colon], [.., last] if last.is(Trait::Label))
            && (colon == 1 || matches!(tokens[0].form.as_str(), "key" | "pro" | "fun" | "quick" | "the"))
    };
    colon.filter(is_label).map_or(0, |colon| colon + 1)
}

pub fn plain(tokens: &[Token]) -> Vec<Token> {
    let mut plain: Vec<Token> = Vec::with_capacity(tokens.len());
    let (mut rest, mut awaits_but) = (&tokens[label_length(tokens)..], false);
    while let Some(token) = rest.first() {
        let form = |at: usize| rest.get(at).filter(|token| !token.is_name()).map_or("", |token| token.form.as_str());
        let is_past = matches!(form(0), "was" | "were" | "got");
        let (length, words): (_, &[&str]) = match (form(0), form(1), form(2)) {
            ("not_only", ..) => {
                awaits_but = true;
                (1, &[])
            }
            ("but", ..) if std::mem::take(&mut awaits_but) => (1, &["and"]),
            ("and" | "but" | "yet" | "so", ..)
                if plain.is_empty() && rest.get(1).is_some_and(|next| !next.hyphenated) =>
            {
                (1, &[])
            }
            ("get" | "gets" | "got", ..)
                if rest.get(1).is_some_and(|next| next.is_participle() && !next.capital)
                    && rest.get(2).is_none_or(|after| after.class != Class::Word) =>
            {
                (1, if is_past { &["was"] } else { &["is"] })
            }
            (_, "unable", "to") | (_, "incapable", "of") if token.class == Class::Be => {
                (3, if is_past { &["could", "not"] } else { &["can", "not"] })
            }
            ("is" | "are", "able", "to") | ("is" | "are", "capable", "of") => (3, &["can"]),
            // `is a kind of`, `is the name of a`
            ("a", "type" | "kind" | "sort" | "form", "of")
                if plain.last().is_some_and(|last| last.class == Class::Be) =>
            {
                (3, &["a"])
            }
            ("the", "name" | "title", "of")
                if matches!(form(3), "a" | "an") && plain.last().is_some_and(|last| last.class == Class::Be) =>
            {
                (3, &[])
            }
            (_, "yet", "to") if token.class == Class::Have && rest.len() > 3 => {
                let done = Lexeme { inflection: Some(Inflection::Participle), ..Lexeme::clone(&rest[3]) };
                plain.extend([token.clone(), Token::word("not"), Token::new(done)]);
                (4, &[])
            }
            ("lacks" | "lacked", next, _) if !["of", "in", "for"].contains(&next) => {
                (1, if form(0) == "lacks" { &["has", "no"] } else { &["had", "no"] })
            }
            ("zero", ..) if plain.last().is_some_and(|last| last.class == Class::Have) => (1, &["no"]),
            ("any", ..) if plain.iter().any(|earlier| earlier.class == Class::Not) => (1, &["a"]),
            ("too", "" | ",", _) if rest.get(1).is_none_or(Token::is_punctuation) => (1, &[]),
            // `Orr, then the capital,`
            (time, article @ ("a" | "an" | "the"), _)
                if (token.is(Trait::Earlier) || time == "then" || time == "once")
                    && plain
                        .last()
                        .is_some_and(|last| matches!(last.class, Class::Comma | Class::Open | Class::Dash)) =>
            {
                (2, if article == "the" { &["the", "former"] } else { &["a", "former"] })
            }
            _ if token.class == Class::Filler => (1, &[]),
            // `However, it`
            (",", ..) if plain.last().is_none_or(|last| last.class == Class::Comma) => (1, &[]),
            ("so", next, _) if next != "far" && plain.last().is_some_and(Token::is_punctuation) => {
                plain.push(Token::new(Lexeme::literal("so", Class::Link)));
                (1, &[])
            }
            _ => {
                plain.push(token.clone());
                (1, &[])
            }
        };
        plain.extend(words.iter().map(|word| Token::word(word)));
        rest = &rest[length..];
    }
    plain
}
