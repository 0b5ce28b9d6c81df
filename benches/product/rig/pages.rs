//! Pages and labelled data to measure with.

use std::{fs, io::Read, path::Path};

use flate2::read::GzDecoder;
use serde_json::Value;

const MAX_GENERATED_PAGES: usize = 1000;

/// An article of about 1 KB a section, inside a site's usual furniture. Other topics give other text.
pub fn article(topic: &str, sections: usize) -> String {
    const THINGS: [&str; 7] = ["anchor", "bilge pump", "compass", "halyard", "rudder", "tide table", "winch"];
    let body: String = (0..sections)
        .map(|section| {
            let paragraphs: String = (section * 4..section * 4 + 4)
                .map(|n| {
                    format!(
                        "<p>Entry {n} on {topic} records how the {} behaved that morning, what had changed since the \
                         visit before, and which of the <a href=\"/stations/{n}\">{} remaining stations</a> still had \
                         to be looked at. The crew agreed to check the {} next.</p>",
                        THINGS[n % 7],
                        n + 3,
                        THINGS[n * n % 5],
                    )
                })
                .collect();
            format!("<h2 id=\"part-{section}\">Part {section} of {topic}</h2>{paragraphs}")
        })
        .collect();
    format!(
        "<!doctype html><html lang=en><title>Notes on {topic}</title><nav><a href=/>Home</a> <a href=/about>About</a></nav>\
         <main><h1>Notes on {topic}</h1>{body}</main><footer>All rights reserved.</footer></html>"
    )
}

/// At most `limit` articles of mixed lengths.
pub fn generated(limit: usize) -> Vec<Vec<u8>> {
    (0..limit.min(MAX_GENERATED_PAGES)).map(|n| article(&format!("survey {n}"), 2 + n * 7 % 60).into_bytes()).collect()
}

/// At most `limit` pages, spread evenly over the folder.
pub fn load(folder: &Path, limit: usize) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).expect("a folder of pages").map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| [".html", ".html.gz"].iter().any(|end| path.to_string_lossy().ends_with(end)));
    assert!(!paths.is_empty(), "{} holds no .html or .html.gz file", folder.display());
    paths.sort();
    paths.iter().step_by(paths.len().div_ceil(limit)).map(|path| read_file(path)).collect()
}

/// A page of WCXB, from the `--data` folder.
pub fn wcxb_page(data: &Path, name: &str) -> Vec<u8> {
    read_file(&data.join(format!("wcxb/html/{name}.html.gz")))
}

/// The records of a JSON Lines file.
pub fn read_rows(path: &Path) -> Vec<Value> {
    let bytes = read_file(path);
    serde_json::Deserializer::from_slice(&bytes).into_iter::<Value>().map(Result::unwrap).collect()
}

pub fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

/// Text as HTML.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// Unpacked, if its name ends in `.gz`.
pub fn read_file(path: &Path) -> Vec<u8> {
    let bytes = fs::read(path).unwrap();
    if path.extension().is_none_or(|extension| extension != "gz") {
        return bytes;
    }
    let mut page = Vec::new();
    GzDecoder::new(bytes.as_slice()).read_to_end(&mut page).unwrap();
    page
}
