//! Lists of URLs as people save them: a URL on each line, or a spreadsheet's export with a column of them.

mod layout;

use std::io::{self, BufRead, BufReader, Cursor, Read};

use self::layout::{Columns, Layout};
use crate::Object;

/// How much of the start of a file decides its layout.
const HEAD_BYTES: usize = 16 << 10;
/// Twice what common servers take as a URL.
const MAX_LINE_BYTES: usize = 16 << 10;

/// A row of a list.
pub struct Entry {
    /// Or what stands in its place, to become a failed row.
    pub url: String,
    /// The other cells, by their header. One that has no name of its own is `column1`, `column2` and so on.
    pub columns: Object,
}

type Entries = Box<dyn Iterator<Item = io::Result<Entry>> + Send>;

/// Drops a byte order mark, and decodes the UTF-16 that one may announce.
pub fn as_utf8<R: Read>(file: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file)
}

/// Streams the entries. `is_named_csv`: the file's name says that it is a table, which settles a doubt.
pub fn read_url_list(file: impl Read + Send + 'static, is_named_csv: bool) -> io::Result<Entries> {
    let mut text = as_utf8(file);
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    if head.contains(&0) {
        return Err(io::Error::other("it is not a text file; save it as CSV or with one URL on each line"));
    }
    let mut whole_lines = head.len();
    if head.len() == HEAD_BYTES {
        whole_lines = head.iter().rposition(|byte| b"\r\n".contains(byte)).unwrap_or(0);
    }
    let Layout { start, columns } = layout::find(&head[..whole_lines], is_named_csv)?;
    let rest = Cursor::new(head.split_off(start)).chain(text);

    let Some(columns) = columns else {
        let entry = |line: String| Some(Entry { url: url_in(&line)?, columns: Object::new() });
        return Ok(Box::new(lines(BufReader::new(rest)).filter_map(move |line| line.map(entry).transpose())));
    };
    let table =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(columns.delimiter).from_reader(rest);
    let entry = move |row: csv::Result<csv::ByteRecord>| Ok(entry_in(&row?, &columns));
    Ok(Box::new(table.into_byte_records().map(entry).filter_map(Result::transpose)))
}

/// `None` for a blank row or a comment.
fn entry_in(row: &csv::ByteRecord, layout: &Columns) -> Option<Entry> {
    // A row without a URL is reported too.
    let cell = row.get(layout.url).filter(|cell| !cell.trim_ascii().is_empty());
    let url = url_in(&String::from_utf8_lossy(cell.unwrap_or(row.as_slice())))?;
    let mut columns = Object::new();
    for (index, cell) in row.iter().enumerate() {
        let cell = String::from_utf8_lossy(cell.trim_ascii());
        let name = layout.names.get(index).filter(|name| !name.is_empty());
        if index == layout.url || (name.is_none() && cell.is_empty()) {
            continue;
        }
        let name = match name {
            Some(name) if name != "url" && !columns.contains_key(name) => name.clone(),
            _ => format!("column{}", index + 1),
        };
        columns.insert(name, cell.into());
    }
    Some(Entry { url, columns })
}

/// Ends at LF, CRLF or CR. Of an overlong line only the start is kept.
fn lines(mut text: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    let mut next = move || {
        let mut line = Vec::new();
        loop {
            let buffer = text.fill_buf()?;
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then_some(line));
            }
            let end = buffer.iter().position(|byte| b"\r\n".contains(byte));
            let taken = end.unwrap_or(buffer.len());
            line.extend(buffer[..taken].iter().take((MAX_LINE_BYTES + 1).saturating_sub(line.len())));
            text.consume(taken + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(line));
            }
        }
    };
    std::iter::from_fn(move || {
        next().map(|line| line.map(|line| String::from_utf8_lossy(&line).into_owned())).transpose()
    })
}

/// `None` for a blank line, a comment, a Markdown fence, or a row of empty cells.
fn url_in(line: &str) -> Option<String> {
    let is_filler = |letter: char| letter.is_whitespace() || "\"'“”<>,;|\u{feff}\u{200b}\u{1a}".contains(letter);
    if line.len() > MAX_LINE_BYTES {
        return Some(format!(
            "(a line past the limit of {MAX_LINE_BYTES} bytes) {}",
            &line[..line.floor_char_boundary(100)]
        ));
    }
    let line = line.trim_matches(is_filler);
    if line.starts_with('#') || line.starts_with("```") || !line.contains(char::is_alphanumeric) {
        return None;
    }
    let lower = line.to_ascii_lowercase();
    let start = ["http://", "https://"].iter().filter_map(|scheme| lower.find(scheme)).min();
    // A bullet, a name or another cell may stand before the URL, but not the start of another URL.
    let start = start
        .filter(|&start| line[..start].chars().next_back().is_none_or(|before| is_filler(before) || before == '('));
    let Some(start) = start else { return Some(line.to_owned()) };
    let (before, url) = line.split_at(start);
    let url = url.split(['\t', '"', '>']).next().unwrap_or(url);
    let url = match before.chars().next_back() {
        Some('(') => url.rsplit_once(')').map_or(url, |(url, _)| url),
        Some(delimiter @ (',' | ';' | '|')) => url.split(delimiter).next().unwrap_or(url),
        _ => url.split(" #").next().unwrap_or(url),
    };
    Some(url.trim_end_matches(is_filler).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const URLS: [&str; 2] = ["https://a.example/x,y", "http://b.example/?q=1;2"];

    fn urls(bytes: impl Into<Vec<u8>>) -> Vec<String> {
        read_url_list(Cursor::new(bytes.into()), false).unwrap().map(|entry| entry.unwrap().url).collect()
    }

    fn first(text: &'static str, is_named_csv: bool) -> io::Result<(String, String)> {
        let entry = read_url_list(text.as_bytes(), is_named_csv)?.next().unwrap()?;
        Ok((entry.url, serde_json::json!(entry.columns).to_string()))
    }

    #[test]
    fn other_columns_are_kept_with_or_without_a_header() {
        for (text, columns) in [
            ("http://a.example/,First page\nhttp://b.example/,Second\n", r#"{"column2":"First page"}"#),
            ("17;http://a.example/;sea\n", r#"{"column1":"17","column3":"sea"}"#),
            ("Sources\n\nid,page\n17,http://a.example/\n", r#"{"id":"17"}"#),
            ("Address,URL,x,x\nPier 4,http://a.example/,1,2\n", r#"{"Address":"Pier 4","x":"1","column4":"2"}"#),
        ] {
            assert_eq!(first(text, false).unwrap(), ("http://a.example/".into(), columns.into()), "{text:?}");
        }
    }

    #[test]
    fn a_comma_that_could_be_either_is_decided_by_the_file_name_or_asked_about() {
        let text = "http://a.example/,sea\nhttp://b.example/,land\n";
        assert_eq!(first(text, true).unwrap().0, "http://a.example/");
        assert!(first(text, false).unwrap_err().to_string().contains("every line has a `,`"));
        assert_eq!(urls(format!("url\n{text}"))[0], "http://a.example/,sea");
    }

    #[test]
    fn every_way_of_saving_a_list_gives_the_same_urls() {
        for layout in [
            "A\nB",
            "\u{feff}A\r\n\r\n  B  \r\n\u{1a}",
            "A\rB\r",
            "# my list, from https://c.example\nA # first\nB\n",
            "URL\nA\nB\n",
            "Reading list\n\nPage URL\n\"A\"\n\"B\"\n,,\n",
            "Name,Link,Note\n\"One, two\",\"A\",\"two\nlines\"\n,,\nThree,B,\n",
            "sep=;\nurl;note\nA;x\n\"B\";y\n",
            "\"A\",First page\nB,Second page\n",
            "```csv\n\"A\",First page\nB,\n```\n",
            "A\tFirst\nB\tSecond\n",
            "- [One](A)\n- <B>\n",
            "[\n  \"A\",\n  \"B\"\n]\n",
        ] {
            let text = layout.replace('A', URLS[0]).replace('B', URLS[1]);
            assert_eq!(urls(text.clone()), URLS, "{layout:?}");
            let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert_eq!(urls(utf16), URLS, "{layout:?} as UTF-16");
        }
    }

    #[test]
    fn a_line_without_a_url_is_kept_to_be_reported() {
        assert_eq!(
            urls("https://a.example\nnot one\nb.example/go?to=https://c.example"),
            ["https://a.example", "not one", "b.example/go?to=https://c.example"]
        );
        assert_eq!(urls("name,url\nOne,\n"), ["One"]);
        assert!(urls("https://a.example/".to_owned() + &"x".repeat(100_000))[0].starts_with("(a line past the limit"));
    }
}
