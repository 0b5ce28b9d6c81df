//! A workbook too large for anydoc, read by calamine. That gives numbers as they are stored, without their formats.

use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible};
use csv::StringRecord;
use doc::Block;
use doc::markdown::compose;

use crate::{PageError, table};

pub fn read(bytes: &[u8]) -> Result<Vec<Block>, PageError> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| PageError::Damaged)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let mut blocks = Vec::new();
    for sheet in &sheets {
        let cells = workbook.worksheet_range(&sheet.name).map_err(|_| PageError::Damaged)?;
        let rows: Vec<StringRecord> = cells.rows().map(|row| row.iter().map(text).collect()).collect();
        drop(cells);
        if sheets.len() > 1 && !rows.is_empty() {
            blocks.push(compose::plain_heading(2, &sheet.name));
        }
        blocks.extend(table::of_sheet(rows)?);
    }
    Ok(blocks)
}

fn text(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) => time_text(time),
        Data::Bool(value) => value.to_string().to_uppercase(),
        // Spreadsheets show 15 digits, which hides what binary fractions add to a sum.
        Data::Float(number) if number.fract() != 0.0 => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        other => other.to_string(),
    }
}

fn time_text(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64() * 86_400.0).round() as i64;
        return format!("{}:{:02}:{:02}", seconds / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
