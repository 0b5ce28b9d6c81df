//! PDFs and Office files of any size.

use std::{
    fmt::Write as _,
    fs,
    io::{Cursor, Read, Write},
    path::Path,
};

use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/documents/fixtures");
const SENTENCE: &str = "The gauge on the north quay was read, and the ledger was kept.";

/// Each page has 30 lines of prose and a table of 10 rows.
pub fn pdf(pages: usize) -> Vec<u8> {
    let kids: String = (0..pages).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {pages}/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>>>"),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
    ];
    for page in 0..pages {
        let mut text = "72 293 300 0.5 re 72 160 300 0.5 re f BT /F 10 Tf 12 TL 72 680 Td".to_owned();
        for line in 0..30 {
            write!(
                text,
                "(On day {page} at minute {line} the gauge on the north quay was read, and the ledger kept) '"
            )
            .unwrap();
        }
        text.push_str(" 0 -26 Td");
        for row in 0..10 {
            write!(text, "(Station {row}) ' 150 0 Td ({page}.5) Tj 100 0 Td ({row}.25) Tj -250 0 Td").unwrap();
        }
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", 5 + 2 * page));
        objects.push(format!("<</Length {}>>stream\n{text} ET\nendstream", text.len() + " ET".len()));
    }
    let mut file = "%PDF-1.4\n".to_owned();
    let mut offsets = String::new();
    for (object, number) in objects.iter().zip(1..) {
        writeln!(offsets, "{:010} 00000 n ", file.len()).unwrap();
        writeln!(file, "{number} 0 obj\n{object}\nendobj").unwrap();
    }
    let size = objects.len() + 1;
    let trailer = format!("trailer<</Root 1 0 R/Size {size}>>\nstartxref\n{}\n%%EOF", file.len());
    format!("{file}xref\n0 {size}\n0000000000 65535 f \n{offsets}{trailer}").into_bytes()
}

pub fn csv(rows: usize) -> Vec<u8> {
    (0..rows).flat_map(|row| format!("Berth {row},{row}.5,{row}\n").into_bytes()).collect()
}

pub fn workbook(rows: usize) -> Vec<u8> {
    let row = |number| {
        let name = format!(r#"<c r="A{number}" t="inlineStr"><is><t>Berth {number}</t></is></c>"#);
        format!(r#"<row r="{number}">{name}<c r="B{number}"><v>{number}.5</v></c></row>"#)
    };
    let rows: String = (10..10 + rows).map(row).collect();
    with_more("fees.xlsx", "xl/worksheets/sheet2.xml", "</sheetData>", &rows)
}

/// Each section has a heading and five paragraphs; 50 make about 15 pages.
pub fn report(sections: usize) -> Vec<u8> {
    let heading = r#"<w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>Readings</w:t></w:r></w:p>"#;
    let sentence = "<w:r><w:t>The gauge on the north quay was read, and the ledger was </w:t></w:r>\
        <w:r><w:rPr><w:b/></w:rPr><w:t>kept.</w:t></w:r>";
    let section = [heading, &format!("<w:p>{}</w:p>", sentence.repeat(3)).repeat(5)].concat();
    with_more("rules.docx", "word/document.xml", "<w:sectPr", &section.repeat(sections))
}

pub fn open_document(paragraphs: usize) -> Vec<u8> {
    with_more("rules.odt", "content.xml", "</office:text>", &format!("<text:p>{SENTENCE}</text:p>").repeat(paragraphs))
}

pub fn slides(paragraphs: usize) -> Vec<u8> {
    let more = format!("<a:p><a:r><a:t>{SENTENCE}</a:t></a:r></a:p>").repeat(paragraphs);
    with_more("talk.pptx", "ppt/slides/slide2.xml", "</p:txBody>", &more)
}

pub fn book(paragraphs: usize) -> Vec<u8> {
    with_more(
        "rules.epub",
        "OEBPS/sections/section0001.xhtml",
        "</body>",
        &format!("<p>{SENTENCE}</p>").repeat(paragraphs),
    )
}

pub fn rich_text(paragraphs: usize) -> Vec<u8> {
    format!(r"{{\rtf1\ansi {}}}", format!(r"{SENTENCE}\par ").repeat(paragraphs)).into_bytes()
}

/// A fixture in which one part has `more` before a tag.
fn with_more(fixture: &str, part: &str, tag: &str, more: &str) -> Vec<u8> {
    let mut archive = ZipArchive::new(fs::File::open(Path::new(FIXTURES).join(fixture)).unwrap()).unwrap();
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let mut file = archive.by_index(index).unwrap();
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).unwrap();
        if file.name() == part {
            bytes = String::from_utf8(bytes).unwrap().replacen(tag, &[more, tag].concat(), 1).into_bytes();
        }
        writer.start_file(file.name(), SimpleFileOptions::default()).unwrap();
        writer.write_all(&bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
