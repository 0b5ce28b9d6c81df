//! No sitemap panics, gzipped or not.
#![no_main]

// By its path, since it is private, and its crate would bring in the whole product.
#[path = "../../engine/runtime/src/sitemaps/file.rs"]
#[expect(dead_code)]
mod file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = file::SitemapFile::parse(bytes, &occamflow_fuzz::url_of("sitemap.xml"), 1 << 16);
});
