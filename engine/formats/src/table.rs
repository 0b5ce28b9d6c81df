//! Tables from formats that do not say which row is the header.

use csv::StringRecord;
use doc::Block;
use doc::markdown::{compose, escape::Place, inline::escaped};

use crate::PageError;

/// Of one sheet, empty ones included.
const MAX_CELLS: usize = 20_000_000;
/// How many rows above a sheet's header may be its title and notes.
const MAX_TITLE_ROWS: usize = 10;
const MIN_COLUMNS_UNDER_NOTES: usize = 5;

/// A sheet's title rows as paragraphs, then its table without empty rows and columns.
pub fn of_sheet(mut rows: Vec<StringRecord>) -> Result<Vec<Block>, PageError> {
    let filled = |row: &StringRecord| row.iter().filter(|text| !text.trim().is_empty()).count();
    rows.retain(|row| filled(row) > 0);
    let widest = rows.iter().take(MAX_TITLE_ROWS + 1).map(filled).max().unwrap_or(0);
    // Such as `Updated,2026-04-01` above a wide table.
    let is_note = |row: &StringRecord| widest >= MIN_COLUMNS_UNDER_NOTES && row.iter().skip(2).all(str::is_empty);
    let titles = rows.iter().take(MAX_TITLE_ROWS + 1).position(|row| filled(row) > 1 && !is_note(row)).unwrap_or(0);
    let (titles, rows) = rows.split_at(titles);
    let paragraph = |row: &StringRecord| compose::paragraph(&Vec::from_iter(row).join(" "));
    let mut blocks: Vec<_> = titles.iter().filter_map(paragraph).collect();

    let mut is_used = vec![false; rows.iter().map(StringRecord::len).max().unwrap_or(0)];
    for (column, text) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        is_used[column] |= !text.trim().is_empty();
    }
    let columns: Vec<_> = (0..is_used.len()).filter(|&column| is_used[column]).collect();
    if columns.len() * rows.len() > MAX_CELLS {
        return Err(PageError::TooManyParts(format!("{MAX_CELLS} cells in a sheet")));
    }
    let cells = |row: &StringRecord| -> Vec<_> {
        columns.iter().map(|&column| escaped(row.get(column).unwrap_or_default(), Place::Cell)).collect()
    };
    let Some(first) = rows.first().map(cells) else { return Ok(blocks) };
    let (header, body) =
        if names_columns(&first) { (first, &rows[1..]) } else { (vec![String::new(); first.len()], rows) };
    blocks.push(compose::table(&header, body.iter().map(|row| cells(row).into_iter())));
    Ok(blocks)
}

/// Whether a first row can be a header: it has no number but a year.
pub fn names_columns(row: &[impl AsRef<str>]) -> bool {
    let is_amount = |text: &str| {
        let is_year = text.parse().is_ok_and(|year: u16| (1800..2200).contains(&year));
        let digits = text.trim_start_matches('-');
        !is_year
            && digits.contains(|c: char| c.is_ascii_digit())
            && digits.chars().all(|c| "0123456789.,%$€£ ".contains(c))
    };
    !row.iter().any(|text| is_amount(text.as_ref()))
}

/// Whether a cell that spans is written in each of its slots.
#[cfg(feature = "documents")]
pub fn is_repeated(text: &str, slots: usize) -> bool {
    const MAX_REPEATED_BYTES: usize = 1200;
    text.len().saturating_mul(slots.saturating_sub(1)) <= MAX_REPEATED_BYTES
}
