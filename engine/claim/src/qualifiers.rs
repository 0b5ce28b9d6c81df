//! The phrases of a passage that may restrict a claim, and that the claim leaves out.
//!
//! Their words do not tell whether they do: `for members` restricts `Shipping is free`, and `for example` does not. So
//! this only finds them, and the model is asked about each.

use crate::terms::terms;

const OPENERS: [&str; 14] =
    ["for", "in", "on", "to", "with", "within", "during", "over", "under", "who", "only", "until", "except", "subject"];

pub fn omitted_qualifiers(claim: &str, passage: &str) -> Vec<String> {
    let claimed = terms(claim);
    let is_claimed = |word: &&str| terms(word).iter().any(|term| claimed.contains(term));
    let states_claim = |segment: &&str| {
        let given = terms(segment);
        claimed.iter().all(|term| given.contains(term))
    };
    let segments = segments(passage);
    let mut qualifiers = Vec::new();
    for (index, segment) in segments.iter().enumerate() {
        let words: Vec<&str> = segment.split_whitespace().collect();
        let mut omitted: Vec<&[&str]> = words.split(is_claimed).collect();
        // What stands before the claim's first word is about something else, unless it is a segment of its own beside
        // the claim, as in `On Sundays, the ferry is free`.
        let mut beside = segments.iter().take(index + 2).skip(index.saturating_sub(1));
        if omitted.len() > 1 || !beside.any(states_claim) {
            omitted.remove(0);
        }
        qualifiers.extend(omitted.into_iter().filter_map(qualifier));
    }
    qualifiers
}

/// What stands between commas, semicolons and brackets. A comma with no space after it is inside a number.
fn segments(passage: &str) -> Vec<&str> {
    passage.trim_end_matches('.').split([';', '(', ')']).flat_map(|segment| segment.split(", ")).collect()
}

/// A phrase that ends in a function word, as `on Linux and` does, runs on into what the claim has.
fn qualifier(words: &[&str]) -> Option<String> {
    let [first, rest @ ..] = words else { return None };
    let opener = first.to_lowercase();
    let is_whole = rest.last().is_some_and(|last| !terms(last).is_empty());
    (OPENERS.contains(&opener.as_str()) && is_whole).then(|| format!("{opener} {}", rest.join(" ")))
}
