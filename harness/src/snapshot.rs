//! Expected values that are kept in files beside the case.

use std::{fs, io::ErrorKind, path::PathBuf};

use serde_json::Value;
use similar::TextDiff;

use crate::{
    content::write_file,
    mask::{Mask, masked},
    problem::{Kind, Problem, Result},
};

const MAX_SHOWN_DIFF_LINES: usize = 60;

#[derive(Debug, Default, Clone)]
pub struct Snapshots {
    pub folder: PathBuf,
    pub update: bool,
    pub masks: Vec<Mask>,
}

impl Snapshots {
    /// The same, with these fields masked too.
    pub fn hiding(&self, fields: &[String]) -> Self {
        let mut snapshots = self.clone();
        snapshots.masks.extend(fields.iter().cloned().map(Mask::Field));
        snapshots
    }

    pub fn check(&self, file: &str, value: &Value) -> Result<()> {
        let path = self.folder.join(file);
        let actual = match masked(&self.masks, "", value) {
            Value::String(text) => text + "\n",
            other => format!("{other:#}\n"),
        };
        if self.update {
            return write_file(&path, actual.as_bytes())
                .map_err(|error| Problem::broken(format!("cannot record {file}: {error}")));
        }
        let recorded = fs::read_to_string(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Problem::broken(format!("the snapshot {file} is missing; record it with --update")),
            _ => Problem::broken(format!("cannot read {file}: {error}")),
        })?;
        // An editor may add a byte order mark, and Git may check the file out with CRLF.
        let [recorded, actual] =
            [recorded, actual].map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        if recorded.lines().eq(actual.lines()) {
            return Ok(());
        }
        Err(Problem::new(Kind::Mismatch, format!("the snapshot {file} differs")).with("diff", diff(&recorded, &actual)))
    }
}

fn diff(recorded: &str, actual: &str) -> String {
    let diff = TextDiff::from_lines(recorded, actual).unified_diff().header("expected", "actual").to_string();
    let lines: Vec<_> = diff.lines().collect();
    match lines.split_at_checked(MAX_SHOWN_DIFF_LINES) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{}\n… {} more lines of diff; --update writes the whole file", shown.join("\n"), rest.len())
        }
        _ => lines.join("\n"),
    }
}
