//! Values parted by commas, semicolons, tabs or bars, as a table.

use csv::{Reader as Records, ReaderBuilder, StringRecord};
use doc::Content;
use rustc_hash::FxHashMap;

use super::{Format, Read, Reader, never, source, text::verbatim};
use crate::limits::{self, MAX_PARTS};
use crate::{PageError, body::Body, charset::Declaration, table};

/// Of two that fit equally well the later wins, since a comma is also the decimal mark of files that use the others.
const DELIMITERS: [u8; 4] = *b"|,;\t";
/// The delimiter is chosen by so many rows.
const SAMPLE_ROWS: usize = 200;

pub(super) const READER: Reader = Reader {
    format: Format::Csv,
    name: "csv",
    has_signature: never,
    // Windows registers `.csv` under Excel's type, and servers pass that on.
    is_declared: |body| {
        matches!(body.subtype(), "csv" | "tsv" | "tab-separated-values" | "comma-separated-values" | "vnd.ms-excel")
            && !body.is_binary()
            && !body.is_markup()
    },
    is_named: |body| matches!(body.extension(), "csv" | "tsv"),
    is_likely: never,
    read: Read::Text(read),
};

/// What cannot be made a table without a guess is kept as it was written.
fn read(body: &Body) -> Result<Content, PageError> {
    let text = verbatim(&body.text(Declaration::None));
    Ok(match rows(&text).and_then(|rows| table::of_sheet(rows).ok()) {
        Some(blocks) => Content { blocks, ..Content::default() },
        None => source::fenced(&text, "csv"),
    })
}

fn rows(text: &str) -> Option<Vec<StringRecord>> {
    if limits::lines(text) > MAX_PARTS {
        return None;
    }
    // Excel takes a first line such as `sep=;` for the name of the delimiter.
    let (delimiter, text) = match text.strip_prefix("sep=").map(str::as_bytes) {
        Some(&[delimiter, b'\r' | b'\n', ..]) => (delimiter, &text["sep=;".len()..]),
        _ => (DELIMITERS.into_iter().max_by_key(|&delimiter| regular_rows(text, delimiter))?, text),
    };
    let rows: Vec<_> = records(text, delimiter).into_records().take(MAX_PARTS + 1).collect::<Result<_, _>>().ok()?;
    // A quote that is never closed takes the rows after it for its cell.
    let has_open_quote = text.matches('"').count() % 2 == 1 && rows.iter().any(|row| row.as_slice().contains('\n'));
    (!has_open_quote && rows.len() <= MAX_PARTS && !has_surplus_cells(&rows)).then_some(rows)
}

fn records(text: &str, delimiter: u8) -> Records<&[u8]> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// How many of the first rows this delimiter cuts into the same number of cells.
fn regular_rows(text: &str, delimiter: u8) -> usize {
    let mut counts = FxHashMap::<usize, usize>::default();
    for row in records(text, delimiter).into_records().take(SAMPLE_ROWS).flatten().filter(|row| row.len() > 1) {
        *counts.entry(row.len()).or_default() += 1;
    }
    counts.into_values().max().unwrap_or(0)
}

/// A few rows that are longer than the header and the rest have a delimiter inside a value, which shifts the others.
fn has_surplus_cells(rows: &[StringRecord]) -> bool {
    let Some(width) = rows.iter().map(StringRecord::len).find(|&width| width > 1) else { return false };
    let is_regular = 2 * rows.iter().filter(|row| row.len() == width).count() >= rows.len();
    is_regular && rows.iter().any(|row| row.iter().skip(width).any(|text| !text.trim().is_empty()))
}
