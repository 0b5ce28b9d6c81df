//! PDFs and Office files: how their cost grows, and what they cost beside LiteParse and markitdown.
//!
//! The peers run if `BENCH_PYTHON` names a Python that has `liteparse` and `markitdown[docx]`. `BENCH_PDFS` names a
//! folder of real PDFs to compare on.

use std::{
    env,
    fmt::Write as _,
    fs,
    io::{Cursor, Read, Write},
    path::Path,
};

use tokio::process::Command;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::rig::{Bench, Product};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/documents/fixtures");
/// Each reads the files named after it.
const LITEPARSE: &str = "import sys, liteparse; reader = liteparse.LiteParse(ocr_enabled=False, output_format='markdown', quiet=True)\n\
    for file in sys.argv[1:]: reader.parse(file)";
const MARKITDOWN: &str = "import sys, markitdown; reader = markitdown.MarkItDown()\n\
    for file in sys.argv[1:]: reader.convert(file)";

pub async fn run(bench: &Bench) {
    let product = bench.product(&[]);
    let save = |name: String, bytes: Vec<u8>| {
        let path = product.folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        path.display().to_string()
    };

    let pdf: fn(usize) -> Vec<u8> = pdf;
    for (extension, count, make) in [("pdf", 200, pdf), ("xlsx", 20_000, workbook), ("csv", 20_000, csv)] {
        let mut cpu = Vec::new();
        for count in [count, 10 * count] {
            let file = save(format!("{count}.{extension}"), make(count));
            let cost = product.cost(2, async || drop(product.run(&["read", &file]).await)).await;
            bench.figure(&format!("{extension}, {count} pages or rows"), cost);
            cpu.push(cost.cpu_ms);
        }
        bench.ratio(&format!("{extension}, CPU at ten times the size"), cpu[1] / cpu[0], ..=15.0);
    }

    let Ok(python) = env::var("BENCH_PYTHON") else { return bench.figure("peers", "not run: BENCH_PYTHON is not set") };
    let pdfs = match env::var("BENCH_PDFS") {
        Ok(folder) => pdfs_in(Path::new(&folder)),
        Err(_) => (1..=20).map(|pages| save(format!("{pages}.pdf"), pdf(pages))).collect(),
    };
    let reports = (1..=10).map(|size| save(format!("{size}.docx"), report(10 * size))).collect();
    for (name, script, files, target) in
        [("LiteParse", LITEPARSE, pdfs, 1.0), ("markitdown", MARKITDOWN, reports, 10.0)]
    {
        let ours = cpu_per_file(&product, &files, || product.command(&["read"])).await;
        let peer = || {
            let mut command = Command::new(&python);
            command.args(["-c", script]);
            command
        };
        let theirs = cpu_per_file(&product, &files, peer).await;
        bench.figure(&format!("CPU a file, ours and {name}'s"), format!("{ours:>9.2} ms {theirs:>9.2} ms"));
        bench.ratio(&format!("CPU of {name} over ours"), theirs / ours, target..);
    }
}

/// Without what it costs to start and to read the first.
async fn cpu_per_file(product: &Product, files: &[String], command: impl Fn() -> Command) -> f64 {
    let cpu = async |files: &[String]| {
        let round = async || assert!(command().args(files).output().await.unwrap().status.success());
        product.cost(3, round).await.cpu_ms
    };
    (cpu(files).await - cpu(&files[..1]).await) / (files.len() - 1) as f64
}

fn pdfs_in(folder: &Path) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path().canonicalize().unwrap());
    let mut files: Vec<_> =
        paths.map(|path| path.display().to_string()).filter(|path| path.ends_with(".pdf")).collect();
    files.sort();
    files
}

/// Each page has 30 lines of prose and a table of 10 rows.
fn pdf(pages: usize) -> Vec<u8> {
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

fn csv(rows: usize) -> Vec<u8> {
    (0..rows).flat_map(|row| format!("Berth {row},{row}.5,{row}\n").into_bytes()).collect()
}

fn workbook(rows: usize) -> Vec<u8> {
    let row = |number| {
        let name = format!(r#"<c r="A{number}" t="inlineStr"><is><t>Berth {number}</t></is></c>"#);
        format!(r#"<row r="{number}">{name}<c r="B{number}"><v>{number}.5</v></c></row>"#)
    };
    let rows: String = (10..10 + rows).map(row).collect();
    with_more("fees.xlsx", "xl/worksheets/sheet2.xml", "</sheetData>", &rows)
}

/// Each section has a heading and five paragraphs; 50 make about 15 pages.
fn report(sections: usize) -> Vec<u8> {
    let heading = r#"<w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr><w:r><w:t>Readings</w:t></w:r></w:p>"#;
    let sentence = "<w:r><w:t>The gauge on the north quay was read, and the ledger was </w:t></w:r>\
        <w:r><w:rPr><w:b/></w:rPr><w:t>kept.</w:t></w:r>";
    let section = [heading, &format!("<w:p>{}</w:p>", sentence.repeat(3)).repeat(5)].concat();
    with_more("rules.docx", "word/document.xml", "<w:sectPr", &section.repeat(sections))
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
