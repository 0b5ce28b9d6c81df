//! Any list of URLs is refused, or gives entries of which none is empty.
#![no_main]

// By its path, since its crate would bring in the browser and the cluster.
#[path = "../../engine/jobs/src/url_list/mod.rs"]
mod url_list;

type Object = serde_json::Map<String, serde_json::Value>;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for is_named_csv in [false, true] {
        let Ok(entries) = url_list::read_url_list(std::io::Cursor::new(bytes.to_vec()), is_named_csv) else { continue };
        for entry in entries.flatten() {
            assert!(!entry.url.is_empty());
            assert!(!entry.columns.contains_key("url"));
        }
    }
});
