//! Whether a list is a table, and which of its columns holds the URLs. The start of the file decides.

use std::io;

/// In the order in which they are believed: a tab is never part of a URL, and a comma most often.
const DELIMITERS: [u8; 4] = *b"\t|;,";
/// Names of a column of URLs, the surest first.
const HEADINGS: [&str; 9] = ["url", "urls", "uri", "href", "link", "links", "loc", "website", "address"];

pub(super) struct Layout {
    /// Where the rows start.
    pub start: usize,
    /// `None` if the URLs are the only column, so that their commas are their own.
    pub columns: Option<Columns>,
}

pub(super) struct Columns {
    pub delimiter: u8,
    pub url: usize,
    /// Empty if there is no header.
    pub names: Vec<String>,
}

/// `head` is whole lines. `is_named_csv`: the file's name says that it is a table.
pub(super) fn find(head: &[u8], is_named_csv: bool) -> io::Result<Layout> {
    // The lines above the first URL, each with the offset of its end: a title, a header, or lines that are no URL.
    let mut above = Vec::new();
    let mut end = 0;
    for line in head.split_inclusive(|byte| b"\r\n".contains(byte)) {
        let text = String::from_utf8_lossy(line);
        if text.contains("://") && !text.starts_with('#') {
            break;
        }
        end += line.len();
        if text.contains(char::is_alphanumeric) {
            above.push((text, end));
        }
    }
    if let Some(layout) = above.iter().rev().find_map(|(line, end)| under_known_header(line, *end)) {
        return Ok(layout);
    }

    let rows = String::from_utf8_lossy(&head[end..]);
    let Some((mut columns, width)) = sniff(&rows, is_named_csv)? else { return Ok(Layout { start: 0, columns: None }) };
    let mut start = 0;
    if let Some((line, end)) = above.last().filter(|(line, _)| !line.starts_with('#')) {
        let names = cells(line, columns.delimiter);
        // `example.com/a` is a URL without its scheme, and no name of a column.
        if names.len() == width && !names[columns.url].contains('.') {
            columns.names = names;
            start = *end;
        }
    }
    Ok(Layout { start, columns: Some(columns) })
}

fn under_known_header(line: &str, end: usize) -> Option<Layout> {
    let count = |delimiter: &u8| line.bytes().filter(|byte| byte == delimiter).count();
    let delimiter = DELIMITERS.into_iter().max_by_key(count).filter(|delimiter| count(delimiter) > 0);
    let names = cells(line, delimiter.unwrap_or(b','));
    let exact = HEADINGS.iter().find_map(|heading| names.iter().position(|name| name.eq_ignore_ascii_case(heading)));
    let url = exact.or_else(|| names.iter().position(|name| has_the_word_url(name)))?;
    Some(Layout { start: end, columns: delimiter.map(|delimiter| Columns { delimiter, url, names }) })
}

/// As in "Page URL" or `source_url`.
fn has_the_word_url(name: &str) -> bool {
    let is_url = |word: &str| word.eq_ignore_ascii_case("url") || word.eq_ignore_ascii_case("urls");
    !name.contains(['.', '#']) && name.split([' ', '_', '-']).any(is_url)
}

/// The columns of rows that have no header to go by, and how many the first row has.
fn sniff(rows: &str, is_named_csv: bool) -> io::Result<Option<(Columns, usize)>> {
    let without_comments = rows.split(['\r', '\n']).map(|line| line.split(" #").next().unwrap_or_default().trim());
    let lines: Vec<_> = without_comments.filter(|line| line.contains("://") && !line.starts_with('#')).collect();
    let mut delimiter = DELIMITERS[0];
    let mut rows = Vec::new();
    for candidate in DELIMITERS {
        let parted: Vec<_> = lines.iter().filter_map(|line| Parted::at(candidate, line)).collect();
        // A JSON array has a comma after each URL, and nothing behind it.
        if parted.len() > rows.len() && parted.iter().any(|row| row.filled > 1) {
            delimiter = candidate;
            rows = parted;
        }
    }
    let Some(first) = rows.first() else { return Ok(None) };

    // No URL has a space or a quote in it, or starts after a delimiter.
    let is_certain = rows.iter().any(|row| row.url > 0 || row.line.contains([' ', '\t', '"']));
    let is_on_most_lines = rows.len() * 2 >= lines.len();
    let is_on_every_line = rows.len() == lines.len();
    if (is_certain && (is_on_most_lines || is_named_csv)) || (is_named_csv && is_on_every_line) {
        return Ok(Some((Columns { delimiter, url: first.url, names: Vec::new() }, first.width)));
    }
    if is_on_every_line && rows.len() > 1 && rows.iter().all(|row| row.width == first.width) {
        let delimiter = char::from(delimiter);
        return Err(io::Error::other(format!(
            "every line has a `{delimiter}`, as in `{}`. If that is part of the URLs, put a line `url` above them; \
             if it parts columns, put a header such as `url{delimiter}label` there",
            first.line
        )));
    }
    Ok(None)
}

/// A line in which a delimiter parts a URL from other cells.
struct Parted<'a> {
    line: &'a str,
    /// The URL's column.
    url: usize,
    width: usize,
    /// The cells that are not empty.
    filled: usize,
}

impl<'a> Parted<'a> {
    fn at(delimiter: u8, line: &'a str) -> Option<Self> {
        let cells = cells(line, delimiter);
        let url = cells.iter().position(|cell| is_url(cell))?;
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        if cells.len() > 1 { Some(Self { line, url, width: cells.len(), filled }) } else { None }
    }
}

fn is_url(cell: &str) -> bool {
    let scheme = cell.split_once("://").map_or("", |(scheme, _)| scheme);
    (scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")) && !cell.contains(['"', '\t', ' '])
}

fn cells(line: &str, delimiter: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).delimiter(delimiter).from_reader(line.as_bytes());
    let record = reader.records().next().and_then(Result::ok).unwrap_or_default();
    record.iter().map(|cell| cell.trim().to_owned()).collect()
}
