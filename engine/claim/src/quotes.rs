//! A claim in the sentence's own words: all of them, or all but some parts that the rest does not depend on.
//! This needs no parse of the whole sentence.

use super::{
    lexicon::{Class, Inflection, Trait},
    parser::{MAX_TOKENS, is_clause, label_length},
    tokens::Token,
    words::Difference,
};

/// After a comma, these open a part that only adds to what came before.
const ADDING: [&str; 12] =
    ["and", "but", "so", "which", "who", "whose", "where", "while", "whereas", "because", "although", "though"];

/// Whether the claim is the sentence, but for punctuation, letter case and the spelling of numbers.
pub fn is_whole(sentence: &[Token], claim: &[Token], allowed: Difference) -> bool {
    let mut given = sentence.iter().filter(|token| counts(token));
    claim
        .iter()
        .filter(|token| counts(token))
        .all(|wanted| given.next().is_some_and(|given| is_same(given, wanted, allowed)))
        && given.next().is_none()
}

fn counts(token: &Token) -> bool {
    !token.is_punctuation() && token.class != Class::Filler
}

fn is_same(given: &Token, wanted: &Token, allowed: Difference) -> bool {
    given == wanted || given.is_numeric() && allowed.word(given, wanted)
}

/// Whether the claim is an English sentence without some of its optional parts.
pub fn is_shortened(sentence: &[Token], claim: &[Token], allowed: Difference) -> bool {
    let same = |given: &Token, wanted: &Token| is_same(given, wanted, allowed);
    let words: Vec<_> = claim.iter().filter(|token| counts(token)).collect();
    let mut given = sentence.iter();
    if sentence.len() > MAX_TOKENS
        || !words.iter().all(|wanted| given.any(|given| same(given, wanted)))
        || !is_clause(claim)
    {
        return false;
    }
    // For each place in the sentence, how many of the claim's words can lie before it.
    let mut reached = vec![Vec::new(); sentence.len() + 1];
    reached[0].push(0);
    for (at, token) in sentence.iter().enumerate() {
        let mut here = std::mem::take(&mut reached[at]);
        here.sort_unstable();
        here.dedup();
        for end in if here.is_empty() { Vec::new() } else { optional_ends(sentence, at) } {
            reached[end].extend(&here);
        }
        let step = |&done: &usize| match words.get(done) {
            _ if !counts(token) => Some(done),
            next => next.filter(|wanted| same(token, wanted)).map(|_| done + 1),
        };
        reached[at + 1].extend(here.iter().filter_map(step));
    }
    reached[sentence.len()].contains(&words.len())
}

/// Where the parts end that start at this place and may be left out.
fn optional_ends(sentence: &[Token], at: usize) -> Vec<usize> {
    let (before, rest) = sentence.split_at(at);
    let is_open = before.iter().filter(|token| token.class == Class::Open).count()
        > before.iter().filter(|token| token.class == Class::Close).count();
    let lengths = match rest[0].class {
        _ if is_open => Vec::new(),
        Class::Open => Vec::from_iter(aside(rest)),
        _ if at == 0 => openings(sentence),
        Class::Comma | Class::Dash | Class::Stop => addition(before, rest),
        _ => Vec::new(),
    };
    lengths.into_iter().map(|length| at + length).collect()
}

/// Whether some words could narrow or take back those around them.
fn qualifies(part: &[Token]) -> bool {
    part.iter().any(|token| token.class == Class::Question || token.is(Trait::Doubt) || token.is_only())
}

fn aside(rest: &[Token]) -> Option<usize> {
    let inside = &rest[1..rest.iter().position(|token| token.class == Class::Close)?];
    let narrows =
        |token: &Token| matches!(token.class, Class::Not | Class::Open | Class::But) || token.is(Trait::Limit);
    let is_condition = inside
        .first()
        .is_some_and(|first| matches!(first.class, Class::Preposition | Class::Link) && first.meaning != "including");
    (!qualifies(inside) && !is_condition && !inside.iter().any(narrows)).then_some(inside.len() + 2)
}

/// `But`, or a first clause that the next does not lie inside of.
fn openings(sentence: &[Token]) -> Vec<usize> {
    let joins = |token: &Token| matches!(token.form.as_str(), "and" | "but" | "yet" | "so");
    let concedes = matches!(sentence[0].form.as_str(), "although" | "though" | "because");
    let mut lengths =
        Vec::from_iter(Some(label_length(sentence).max(usize::from(joins(&sentence[0])))).filter(|&length| length > 0));
    for (at, token) in sentence.iter().enumerate().skip(1) {
        let embeds = matches!(token.class, Class::Link | Class::Relative | Class::Modal) || token.form == ":";
        let is_joint = token.class == Class::Comma && sentence.get(at + 1).is_some_and(joins);
        if (is_joint || token.form == ";" || token.class == Class::Comma && concedes)
            && is_clause(&sentence[usize::from(concedes)..at])
        {
            let length = at + 1 + usize::from(is_joint);
            let first = sentence[length..].split(|token| token.class == Class::Comma).next().unwrap_or_default();
            lengths.extend((is_clause(first) && sentence[0].class != Class::Preposition).then_some(length));
        }
        // What follows `In Peru,` or `shows that` may hold only there.
        if embeds || token.class == Class::Comma && lengths.is_empty() && !is_joint {
            break;
        }
    }
    lengths
}

/// `, which …` up to the next comma or the end, and `, and …` or `, making …` up to the end.
fn addition(before: &[Token], rest: &[Token]) -> Vec<usize> {
    let Some(opener) = rest[1..].iter().find(|token| token.class != Class::Filler) else { return Vec::new() };
    let mut lengths = Vec::new();
    if rest[0].class == Class::Comma && opener.class == Class::Relative {
        let end = rest[1..].iter().position(|token| token.class == Class::Comma).map(|end| end + 1);
        let resumes = |&end: &usize| {
            !is_clause(before) && rest.get(end + 1).is_some_and(Token::is_finite) && !qualifies(&rest[..end])
        };
        lengths.extend(end.filter(resumes));
    }
    let is_joined = matches!(opener.class, Class::And | Class::But);
    let adds = match opener.class {
        // `, but not for children` and the end of a list belong to what came before.
        _ if is_joined => {
            is_clause(&rest[2..]) && !rest.iter().any(|token| opener.class == Class::But && token.class == Class::Not)
        }
        _ if rest[0].form == ";" => is_clause(&rest[1..]),
        Class::Word if opener.inflection == Some(Inflection::Gerund) => !opener.capital && !opener.is(Trait::Limit),
        _ => ADDING.contains(&opener.form.as_str()) || opener.meaning == "including",
    };
    let last_clause =
        before.rsplit(|token| matches!(token.class, Class::Link | Class::Relative)).next().unwrap_or(before);
    let is_complete = is_clause(before) && last_clause.iter().any(Token::is_finite);
    lengths.extend((adds && rest[0].form != ":" && is_complete && !qualifies(rest)).then_some(rest.len()));
    lengths
}
