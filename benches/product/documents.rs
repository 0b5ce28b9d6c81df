//! PDFs and Office files: how their cost grows, and what they cost beside LiteParse and markitdown.
//!
//! The peers run if `BENCH_PYTHON` names a Python that has `liteparse` and `markitdown[docx]`. `BENCH_PDFS` names a
//! folder of real PDFs to compare on.

use std::{env, fs, path::Path};

use tokio::process::Command;

use crate::rig::{
    Bench, Product,
    documents::{csv, pdf, report, workbook},
};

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
