//! Differences between two contracts, and how they read on a terminal.

use std::{collections::BTreeSet, fmt};

use serde_json::{Map, Value};

/// A value that is longer as JSON is prose or a schema, and is better read in a diff of the two files.
const MAX_QUOTED_BYTES: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Impact {
    /// Something that worked for a client may now fail.
    Breaking,
    Added,
    /// Wording, hints and defaults.
    Changed,
}

#[derive(Debug)]
pub struct Change {
    pub impact: Impact,
    /// Such as `tool read_file`.
    pub subject: String,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Changes(pub Vec<Change>);

impl Changes {
    pub fn count(&self, impact: Impact) -> usize {
        self.0.iter().filter(|change| change.impact == impact).count()
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return write!(f, "no changes");
        }
        for (impact, heading) in
            [(Impact::Breaking, "Breaking"), (Impact::Added, "Added"), (Impact::Changed, "Changed")]
        {
            if self.count(impact) == 0 {
                continue;
            }
            writeln!(f, "{heading}")?;
            let changes: Vec<_> = self.0.iter().filter(|change| change.impact == impact).collect();
            for group in changes.chunk_by(|a, b| a.subject == b.subject) {
                let texts: Vec<_> = group.iter().map(|change| change.text.as_str()).collect();
                // A name with a line break must not pass for a line of the report.
                writeln!(f, "{}", format!("  {}: {}", group[0].subject, texts.join("; ")).replace('\n', "\\n"))?;
            }
            writeln!(f)?;
        }
        let [breaking, added, changed] =
            [Impact::Breaking, Impact::Added, Impact::Changed].map(|impact| self.count(impact));
        write!(f, "{breaking} breaking, {added} added, {changed} changed")
    }
}

/// How a field went from one value to another. Null stands for a missing field.
pub fn transition(field: &str, old: &Value, new: &Value) -> String {
    let is_short = old.to_string().len().max(new.to_string().len()) <= MAX_QUOTED_BYTES;
    match (old, new) {
        (Value::Null, _) if is_short => format!("{field} is now {new}"),
        (Value::Null, _) => format!("{field} is new"),
        (_, Value::Null) if is_short => format!("{field} is no longer {old}"),
        (_, Value::Null) => format!("{field} is gone"),
        _ if is_short => format!("{field} was {old}, is now {new}"),
        _ => format!("{field} differs"),
    }
}

/// The keys of either object.
pub fn keys<'a>(old: &'a Value, new: &'a Value) -> BTreeSet<&'a str> {
    [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys).map(String::as_str).collect()
}
