//! One spelling for dates.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

static ISO_DATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("([0-9]{4})-(0[1-9]|1[0-2])-([0-3][0-9])").expect("the pattern is valid"));

/// `1971-05-04` becomes `4 May 1971`.
pub fn spell_dates(text: &str) -> Cow<'_, str> {
    ISO_DATE.replace_all(text, |date: &Captures| {
        let month: usize = date[2].parse().expect("it is two digits");
        format!("{} {} {}", date[3].trim_start_matches('0'), MONTHS[month - 1], &date[1])
    })
}

/// The month that a word names or abbreviates.
pub fn month(word: &str) -> Option<&'static str> {
    MONTHS
        .into_iter()
        .find(|month| word.len() >= 3 && month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
}
