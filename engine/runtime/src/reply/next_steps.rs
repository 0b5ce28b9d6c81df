//! What to do after each kind of failure.

use std::sync::LazyLock;

use flow::{Code, Decision, Failure};
use indexmap::IndexMap;

static NEXT_STEPS: LazyLock<IndexMap<String, Decision>> =
    LazyLock::new(|| toml::from_str(include_str!("next_steps.toml")).expect("the table of next steps is valid"));

/// Every failure code with its next step. `http_4xx` and `http_5xx` stand for the statuses not listed.
pub fn failure_codes() -> impl Iterator<Item = (&'static str, &'static Decision)> {
    NEXT_STEPS.iter().map(|(code, decision)| (code.as_str(), decision))
}

/// Adds the code's usual next step, unless the operator knew a better one.
pub(crate) fn advise(mut failure: Failure) -> Failure {
    if failure.decisions.is_empty() {
        let class = if matches!(failure.code, Code::Http(500..)) { "http_5xx" } else { "http_4xx" };
        let decision = NEXT_STEPS.get(&failure.code.to_string()).unwrap_or(&NEXT_STEPS[class]).clone();
        failure.decisions.push(decision);
    }
    failure
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_and_the_enum_have_the_same_codes() {
        let listed: Vec<_> = NEXT_STEPS.keys().filter(|name| !name.starts_with("http_")).collect();
        assert!(Code::NAMED.iter().all(|code| listed.contains(&&code.to_string())));
        assert_eq!(listed.len(), Code::NAMED.len());
    }
}
