//! Any WARC file, gzipped or not, is read to its end, and a page that is added to it can be read back.
#![no_main]

use std::sync::LazyLock;

use archive::warc::{NewRecord, Writer};
use archive::{Capture, Found, pages_in};
use occamflow_fuzz::url_of;

const MAX_BYTES: usize = 1 << 16;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join(if bytes.starts_with(b"\x1f\x8b") { "a.warc.gz" } else { "a.warc" });
    std::fs::write(&path, bytes).unwrap();
    // Gzip packs at most about a thousand bytes into one.
    assert!(pages_in(&path, MAX_BYTES).unwrap().nth(1000 * bytes.len()).is_none());

    let Ok(writer) = Writer::open(&path, "software: fuzz\r\n") else { return };
    let added = Capture { url: url_of("added"), status: 200, headers: Default::default(), body: "tide".into() };
    writer.append(NewRecord::response(&added).unwrap()).unwrap();
    drop(writer);
    let Some(Found::Page(last)) = pages_in(&path, MAX_BYTES).unwrap().last() else { panic!("the page is lost") };
    assert_eq!(last.capture.unwrap().body, added.body);
});
