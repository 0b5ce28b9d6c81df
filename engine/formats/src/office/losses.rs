//! anydoc skips a sheet, slide or chapter that it cannot read, and says so only in its log. That is a damaged file.

use std::cell::Cell;

use log::{Level, LevelFilter, Log, Metadata, Record};

/// Its other warnings are of links, styles and markup that it mends.
const SIGNS_OF_LOSS: [&str; 5] =
    ["skipping unreadable", "skipping unusable", "skipping corrupt", "skipping sheet", "may be partial"];

thread_local! {
    static HAS_LOST: Cell<bool> = const { Cell::new(false) };
}

/// The result of `parse`, and whether it left something out. This takes the process's logger.
pub fn watch<T>(parse: impl FnOnce() -> T) -> (T, bool) {
    if log::set_logger(&Watcher).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
    HAS_LOST.set(false);
    (parse(), HAS_LOST.get())
}

struct Watcher;

impl Log for Watcher {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= Level::Warn && metadata.target().starts_with("anydoc")
    }

    fn log(&self, record: &Record) {
        let message = record.args().to_string();
        if self.enabled(record.metadata()) && SIGNS_OF_LOSS.iter().any(|sign| message.contains(sign)) {
            HAS_LOST.set(true);
        }
    }

    fn flush(&self) {}
}
