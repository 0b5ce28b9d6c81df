//! What the model is bad at. It reads for the gist, and so passes a changed number or a dropped condition.

use fit::rank::words;

use crate::{
    numbers::numbers,
    page::Page,
    passages::Passage,
    stance::{Stance, quotations},
    terms::{stems, terms},
};

const NEGATIONS: [&str; 4] = ["not", "no", "never", "cannot"];
const HEDGES: [&str; 7] = ["allegedly", "reportedly", "purportedly", "supposedly", "perhaps", "possibly", "probably"];
/// Before a noun, these say that there is no such thing yet.
const PLANS: [&str; 4] = ["planned", "proposed", "upcoming", "future"];
const CONDITIONS: [&str; 7] = ["if", "unless", "when", "whenever", "provided", "as long as", "so long as"];
const LIMITS_BEFORE: [&str; 8] = ["some", "most", "many", "few", "or", "of", "if", "whether"];
const LIMITS_AFTER: [&str; 3] = ["or", "per", "except"];
/// How words begin that give a statement to someone.
const ATTRIBUTIONS: [&str; 10] =
    ["said", "say", "told", "accord", "state", "wrote", "claim", "argue", "describ", "announc"];
const PRONOUNS: [&str; 12] =
    ["he", "she", "it", "they", "his", "her", "its", "their", "this", "that", "these", "those"];
/// `Europe` and `European`, `Libya` and `Libyan`.
const DEMONYM_ENDINGS: [&str; 4] = ["n", "an", "ean", "ian"];
/// Fewer words in quotation marks are a term, not a quotation.
const MIN_QUOTED_WORDS: usize = 3;

pub const DROPS_LIMIT: &str = "the passage has a limit that the claim leaves out";
pub const IS_QUOTED: &str = "the page only quotes someone as saying this";

/// Why `evidence`, which is built around the passage `main`, cannot back the claim, whatever the model says.
/// `qualifiers` are the phrases of `main` that the claim leaves out.
pub fn objection(
    claim: &str,
    evidence: &str,
    main: &Passage,
    qualifiers: &[String],
    page: &Page,
) -> Option<&'static str> {
    if changes_number(claim, evidence) {
        Some("the passages lack a number or date that the claim gives")
    } else if adds_name(claim, main, page) {
        Some("the page lacks a name that the claim gives")
    } else if misquotes(claim, evidence) {
        Some("the passages lack the claim's quotation")
    } else if flips_negation(claim, &main.text) {
        Some("the passage and the claim differ by a negation")
    } else if drops_hedge(claim, &main.text) || drops_condition(claim, &main.text) {
        Some("the passage hedges or sets a condition, and the claim leaves that out")
    } else if drops_plan(claim, &main.text) {
        Some("the passage speaks of a plan, and the claim of a fact")
    } else if widens(claim, &main.text) || widens_subject(claim, &main.text, qualifiers) {
        Some(DROPS_LIMIT)
    } else if main.stance == Stance::Quoted && !attributes(claim) {
        Some(IS_QUOTED)
    } else {
        None
    }
}

fn changes_number(claim: &str, evidence: &str) -> bool {
    let given = numbers(evidence);
    numbers(claim).iter().any(|number| !number.is_idiom && !given.iter().any(|given| number.follows_from(given)))
}

pub fn starts_with_pronoun(sentence: &str) -> bool {
    let first = sentence.split_whitespace().next().unwrap_or_default();
    words(first).first().is_some_and(|word| PRONOUNS.contains(&word.as_str()))
}

fn is_name(word: &str) -> bool {
    word.trim_start_matches(|first: char| !first.is_alphanumeric()).starts_with(char::is_uppercase)
}

fn adds_name(claim: &str, main: &Passage, page: &Page) -> bool {
    let is_known = |stem: &String| {
        let is_kin =
            |ending| page.has(&format!("{stem}{ending}")) || stem.strip_suffix(ending).is_some_and(|it| page.has(it));
        page.has(stem) || DEMONYM_ENDINGS.into_iter().any(is_kin)
    };
    let words: Vec<&str> = claim.split_whitespace().collect();
    words.iter().enumerate().any(|(place, word)| {
        // Of `Canadian-born`, only the first part is a name.
        let name: Vec<&str> = word.split('-').filter(|part| is_name(part) || part.contains('_')).collect();
        if stems(&name.join(" ")).iter().all(is_known) {
            return false;
        }
        match words.get(place + 1).filter(|next| is_name(next) && word.ends_with(char::is_alphabetic)) {
            // A page may call Ann Cole just `Cole`, unless it is about another Cole.
            Some(surname) => has_first_name(surname, page),
            // Any first word has a capital. It matters where the model would take `He` to mean whoever is claimed.
            None => place > 0 || starts_with_pronoun(&main.text),
        }
    })
}

fn has_first_name(surname: &str, page: &Page) -> bool {
    let Some(stem) = stems(surname).into_iter().next() else { return false };
    page.holding(&stem).any(|passage| {
        let words: Vec<&str> = passage.text.split_whitespace().collect();
        words.windows(2).any(|pair| {
            let is_first_name =
                is_name(pair[0]) && pair[0].ends_with(char::is_alphabetic) && !stems(pair[0]).is_empty();
            is_first_name && stems(pair[1]).first() == Some(&stem)
        })
    })
}

/// The words of a text, with a space around each, so that phrases can be looked for.
fn spaced(text: &str) -> String {
    format!(" {} ", words(text).join(" "))
}

fn misquotes(claim: &str, evidence: &str) -> bool {
    let evidence = spaced(evidence);
    let stretches = quotations(claim).into_iter().flat_map(|quotation| claim[quotation].split(['…', '.', '[', ']']));
    stretches
        .filter(|stretch| words(stretch).len() >= MIN_QUOTED_WORDS)
        .any(|stretch| !evidence.contains(&spaced(stretch)))
}

fn is_negation(word: &str) -> bool {
    NEGATIONS.contains(&word) || word.ends_with("n't") || word.ends_with("n’t")
}

/// Whether two words stand side by side in both texts with a negation between them in only one, and it has not just moved.
pub fn flips_negation(claim: &str, passage: &str) -> bool {
    let count = |text| words(text).iter().filter(|word| is_negation(word)).count();
    let given = neighbours(passage);
    let is_flipped = |(pair, is_negated): ([String; 2], bool)| {
        given.contains(&(pair.clone(), !is_negated)) && !given.contains(&(pair, is_negated))
    };
    count(claim) != count(passage) && neighbours(claim).into_iter().any(is_flipped)
}

fn neighbours(text: &str) -> Vec<([String; 2], bool)> {
    let mut pairs = Vec::new();
    let mut previous = String::new();
    let mut is_negated = false;
    for stem in stems(text) {
        if is_negation(&stem) {
            is_negated = true;
        } else {
            pairs.push(([previous, stem.clone()], is_negated));
            previous = stem;
            is_negated = false;
        }
    }
    pairs
}

fn drops_hedge(claim: &str, passage: &str) -> bool {
    let hedges = |text| words(text).iter().any(|word| HEDGES.contains(&word.as_str()));
    hedges(passage) && !hedges(claim) && !attributes(claim)
}

/// `Orders arrive overnight`, for `Orders over $50 arrive overnight`. A plural with no article speaks of them all.
fn widens_subject(claim: &str, passage: &str, qualifiers: &[String]) -> bool {
    let Some(subject) = words(claim).into_iter().next().filter(|word| word.ends_with('s')) else { return false };
    let passage = spaced(passage);
    qualifiers.iter().any(|qualifier| passage.contains(&spaced(&format!("{subject} {qualifier}"))))
}

/// `The law bans fireworks`, for `The proposed law bans fireworks`.
fn drops_plan(claim: &str, passage: &str) -> bool {
    let claimed = stems(claim);
    let is_claimed = |word: &str| stems(word).iter().any(|stem| claimed.contains(stem));
    let looks_ahead = PLANS.into_iter().any(is_claimed) || words(claim).iter().any(|it| it == "will" || it == "would");
    !looks_ahead && words(passage).windows(2).any(|pair| PLANS.contains(&pair[0].as_str()) && is_claimed(&pair[1]))
}

/// The claim may put a condition in any way, but has to say something of it.
fn drops_condition(claim: &str, passage: &str) -> bool {
    let condition = |clause: &str| {
        let clause = spaced(clause);
        CONDITIONS.iter().find_map(|word| Some(terms(clause.split_once(&format!(" {word} "))?.1)))
    };
    if condition(claim).is_some() {
        return false;
    }
    let claimed = terms(claim);
    let mut conditions = passage.split([',', ';', '(', ')']).filter_map(condition);
    conditions.any(|terms| !terms.is_empty() && !terms.iter().any(|term| claimed.contains(term)))
}

/// Whether the claim copies a stretch of the passage, and so says more than it. Leaving words out is mostly harmless,
/// but not from `some mushrooms`, `Acme or Zeta`, `$20 per month`, `not open on Mondays` or `the largest in Norway`.
fn widens(claim: &str, passage: &str) -> bool {
    let copied = spaced(claim);
    let is_superlative = |word: &str| word.len() > "west".len() && word.ends_with("est");
    let is_sweeping = copied.split(' ').any(|word| is_negation(word) || is_superlative(word));
    passage.split([',', ';', '(', ')']).map(spaced).any(|clause| {
        let Some((before, after)) = clause.split_once(&copied) else { return false };
        let previous = before.rsplit(' ').next().unwrap_or_default();
        let next = after.split(' ').next().unwrap_or_default();
        LIMITS_BEFORE.contains(&previous)
            || LIMITS_AFTER.contains(&next)
            || is_sweeping && !["", "and", "but"].contains(&next)
    })
}

fn attributes(claim: &str) -> bool {
    let is_attribution = |word: &String| ATTRIBUTIONS.iter().any(|start| word.starts_with(start));
    !quotations(claim).is_empty() || words(claim).iter().any(is_attribution)
}
