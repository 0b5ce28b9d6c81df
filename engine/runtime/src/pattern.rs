//! A regular expression as a setting.

use flow::{Failure, Json};
use regex::{Regex, RegexBuilder};

/// Matches in any letter case, and `^` and `$` at each line.
pub fn compile(name: &str, source: Option<&str>) -> Result<Option<Regex>, Failure> {
    source.map(regex).transpose().map_err(|problem| Failure::invalid_argument(name, problem))
}

pub fn check(value: &Json) -> Result<(), String> {
    value.as_str().map_or(Ok(()), |source| regex(source).map(drop))
}

pub fn regex(source: &str) -> Result<Regex, String> {
    RegexBuilder::new(source).case_insensitive(true).multi_line(true).build().map_err(|error| {
        let explanation = error.to_string();
        format!(
            "is not a regular expression: {}",
            explanation.lines().last().unwrap_or_default().trim_start_matches("error: ")
        )
    })
}
