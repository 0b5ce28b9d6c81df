//! The results of a run, and how they read on a terminal.

use std::{fmt, path::PathBuf, time::Duration};

use crate::{
    problem::{Kind, Problem},
    suite::CaseFile,
};

const LABEL_WIDTH: usize = 11;

/// From best to worst; the number is the exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed = 0,
    Failed = 1,
    Malformed = 2,
}

#[derive(Debug)]
pub struct CaseResult {
    pub path: PathBuf,
    pub verdict: Verdict,
    pub time: Duration,
    /// `file:line: what went wrong`; empty for a pass.
    pub headline: String,
    /// The rule, the line, and what was expected and found.
    pub explanation: String,
}

impl CaseResult {
    pub(crate) fn new(file: &CaseFile, problem: Option<&Problem>, time: Duration) -> Self {
        let path = file.path.clone();
        let Some(problem) = problem else {
            return Self { path, verdict: Verdict::Passed, time, headline: String::new(), explanation: String::new() };
        };
        let line = problem.line_in(&file.source);
        let about = file.case.as_ref().ok().and_then(|case| case.about.as_deref());

        let mut explanation = String::new();
        if let Some(about) = about {
            explanation += &labelled("about", about);
        }
        if problem.offset.is_some()
            && let Some(source) = file.source.lines().nth(line - 1)
        {
            explanation += &labelled("line", source);
        }
        for (label, text) in &problem.details {
            explanation += &labelled(label, text);
        }
        Self {
            verdict: if problem.kind == Kind::Malformed { Verdict::Malformed } else { Verdict::Failed },
            headline: printable(&format!("{}:{line}: {}", path.display(), problem.message)),
            explanation: printable(&explanation),
            path,
            time,
        }
    }
}

/// A line of an explanation. Further lines of the text stand under its first.
fn labelled(label: &str, text: &str) -> String {
    let text = text.replace('\n', &format!("\n{:LABEL_WIDTH$}  ", ""));
    format!("{label:>LABEL_WIDTH$}: {text}\n")
}

impl fmt::Display for CaseResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.verdict {
            Verdict::Passed => write!(f, "ok {}", self.path.display()),
            Verdict::Failed => write!(f, "FAILED {}\n{}", self.headline, self.explanation),
            Verdict::Malformed => write!(f, "MALFORMED {}\n{}", self.headline, self.explanation),
        }
    }
}

#[derive(Debug)]
pub struct Report {
    /// In the order of their paths.
    pub results: Vec<CaseResult>,
    pub skipped: usize,
}

impl Report {
    pub fn verdict(&self) -> Verdict {
        self.results.iter().map(|result| result.verdict).max().unwrap_or(Verdict::Passed)
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.results.iter().filter(|result| result.verdict == verdict).count()
    }
}

/// The summary.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.skipped > 0 {
            writeln!(f, "{} left out", self.skipped)?;
        }
        let passed = self.count(Verdict::Passed);
        write!(f, "{passed} passed, {} failed", self.results.len() - passed)
    }
}

/// Escapes what would steer a terminal or is not allowed in XML: a server's output is only text.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if (character.is_control() && character != '\n') || matches!(character, '\u{fffe}' | '\u{ffff}') {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}
