//! CPU time from a page's bytes to its Markdown.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use formats::Page;

use url::Url;

use crate::corpus;

type Extractor = fn(&[u8], &Url);

const EXTRACTORS: &[(&str, Extractor)] = &[
    ("occamflow", |html, url| {
        if let Ok(page) = Page::parse(html, Some("text/html"), url) {
            black_box((page.verdict(), doc::markdown_of(&page.content().blocks)));
        }
    }),
    ("  parsing alone", |html, url| _ = black_box(Page::parse(html, Some("text/html"), url))),
    #[cfg(feature = "peers")]
    ("dom_smoothie", |html, _| {
        let config = dom_smoothie::Config { text_mode: dom_smoothie::TextMode::Markdown, ..Default::default() };
        let reader = dom_smoothie::Readability::new(&*String::from_utf8_lossy(html), None, Some(config));
        _ = black_box(reader.and_then(|mut reader| reader.parse()));
    }),
    #[cfg(feature = "peers")]
    ("rs-trafilatura", |html, _| {
        let options = rs_trafilatura::Options { output_markdown: true, ..Default::default() };
        _ = black_box(rs_trafilatura::extract_with_options(&String::from_utf8_lossy(html), &options));
    }),
];

/// The extractors take turns, and each is given its best round.
pub fn run(folder: &Path, rounds: usize, every: usize) -> Result<()> {
    let mut files = corpus::files(folder)?;
    files.retain(|file| file.to_string_lossy().trim_end_matches(".gz").ends_with(".html"));
    let pages = files.iter().step_by(every.max(1)).map(|file| corpus::read(file)).collect::<Result<Vec<_>>>()?;
    ensure!(!pages.is_empty(), "{} has no .html or .html.gz files", folder.display());

    let url = corpus::any_url();
    let mut best = vec![f64::INFINITY; EXTRACTORS.len()];
    for _ in 0..rounds {
        for ((_, extract), best) in EXTRACTORS.iter().zip(&mut best) {
            let start = ProcessTime::now();
            pages.iter().for_each(|html| extract(html, &url));
            *best = best.min(start.elapsed().as_secs_f64() * 1000.0 / pages.len() as f64);
        }
    }
    println!(
        "{} pages of {} KB on average",
        pages.len(),
        pages.iter().map(Vec::len).sum::<usize>() / pages.len() / 1000
    );
    for ((name, _), milliseconds) in EXTRACTORS.iter().zip(&best) {
        println!("{name:16} {milliseconds:7.2} ms a page {:6.2}x", milliseconds / best[0]);
    }
    Ok(())
}
