//! Lines such as "5 minutes ago" or "120 views", in which two honest copies of a page may differ.

use std::sync::LazyLock;

use regex::Regex;

/// A longer line is taken to say something more.
const MAX_BYTES: usize = 120;

static FURNITURE: LazyLock<Regex> = LazyLock::new(|| {
    let month = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?";
    let weekday = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?";
    let day = r"\d{1,2}(?:st|nd|rd|th)?";
    let date = format!(r"{weekday}(?:\d+[-./]\d+[-./]\d+|{day} {month},? \d{{4}}|{month} {day},? \d{{4}})");
    let time = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d:?\d\d))?";
    let span = r"(?:\d+|an?) ?(?:s|m|h|d|(?:sec(?:ond)?|min(?:ute)?|hour|day|week|month|year)s?)";
    let count = r"\d+(?:[.,]\d+)*[km]?";
    let counted = r"(?:(?:page ?)?view|visit|visitor|hit|read|like|comment|follower|reaction)s?|repl(?:y|ies)";
    let patterns = [
        format!(r"(?:(?:last )?(?:posted|updated|edited|active) )?(?:{span} ago|just now)"),
        // A date by itself may be a deadline, so it needs a label that says it is about this copy.
        format!(
            r"(?:(?:last )?updated|generated|rendered|retrieved)(?: on| at|:)? (?:{date}(?:(?:t|,? (?:at )?){time})?|{time})"
        ),
        format!(r"(?:generated|rendered|served) in {count} ?(?:ms|s|seconds)"),
        format!(r"{count} (?:{counted}|(?:users?|people|guests?) online)"),
        format!(r"(?:{counted})(?: count| number)?:? #?{count}"),
        format!(r"(?:viewed|read|visited) {count} times"),
    ];
    Regex::new(&format!(r"(?i-u)\b(?:{})\b", patterns.join("|"))).expect("a valid pattern")
});

/// Whether a line says nothing but how old this copy is, or how often it was seen.
pub fn is_furniture(line: &str) -> bool {
    line.len() <= MAX_BYTES
        && FURNITURE.is_match(line)
        && !FURNITURE.replace_all(line, "").contains(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::is_furniture;

    #[test]
    fn only_a_line_that_stands_alone_is_furniture() {
        for line in [
            "5 minutes ago",
            "Posted an hour ago · 1.3k views",
            "Updated 2026-03-01T09:30:00Z.",
            "Generated on Monday, March 2nd, 2026 at 9:41 pm",
            "Comments: 3",
        ] {
            assert!(is_furniture(line), "{line}");
        }
        for line in ["3 March 2027", "Applications close on 2027-03-03.", "100 shares", "It fell 5 years ago.", "17:00"]
        {
            assert!(!is_furniture(line), "{line}");
        }
    }
}
