//! Writing for people. Control characters never reach the terminal, and a closed pipe ends the program quietly.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, IsTerminal, Write},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};

use crate::commands::Stop;

/// How often a progress bar is brought up to date.
pub const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// Writes a line to stdout.
pub fn say(text: impl Display) -> Result<(), Stop> {
    let mut stdout = io::stdout().lock();
    let written = writeln!(stdout, "{}", harmless(&text.to_string())).and_then(|()| stdout.flush());
    written.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::Quiet,
        _ => Stop::failed(format_args!("cannot write to stdout: {error}")),
    })
}

/// The same for a command whose exit code is its verdict. A closed pipe must not turn a failure into exit 0, so the
/// command goes on.
pub fn say_verdict(text: impl Display) -> Result<(), Stop> {
    match say(text) {
        Err(Stop::Quiet) => Ok(()),
        written => written,
    }
}

/// Writes a line to stderr.
pub fn complain(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", harmless(&text.to_string()));
}

/// `1 page`, or `2 pages`.
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    if count == N::from(1) { format!("1 {noun}") } else { format!("{count} {noun}s") }
}

/// Drawn only if stderr is a terminal, and cleared when it is dropped.
pub fn progress_bar(template: &str) -> ProgressBar {
    ProgressBar::no_length().with_style(ProgressStyle::with_template(template).expect("a valid template"))
}

/// Shows a mistake in a file at its line, on stderr.
pub fn explain(diagnostic: &dyn Diagnostic) {
    let theme = if io::stderr().is_terminal() { GraphicalTheme::unicode_nocolor() } else { GraphicalTheme::none() };
    let mut text = String::new();
    let _ = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).render_report(&mut text, diagnostic);
    complain(text);
}

/// Spells control characters as JSON does, so that JSON output keeps its meaning.
fn harmless(text: &str) -> Cow<'_, str> {
    let is_harmful = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    if !text.contains(is_harmful) {
        return text.into();
    }
    text.chars()
        .map(|letter| if is_harmful(letter) { format!("\\u{:04x}", letter as u32) } else { letter.into() })
        .collect()
}
