//! A cursor, however it was changed, gives a typed error or a page within the cap.
#![no_main]

use std::sync::LazyLock;

use doc::{markdown_of, tokens};
use fit::{Request, Selection, fit};
use formats::Page;

const CAP: usize = 128;

/// A page with blocks that have to be split, and each of its cursors.
static PAGED: LazyLock<(Selection, Vec<String>)> = LazyLock::new(|| {
    let rows = "| 潮汐 | é |\n".repeat(60);
    let lines = "let é = 1;\n".repeat(60);
    let prose = "Marée **haute** à [midi](/x). ".repeat(60);
    let markdown =
        format!("# Log\n\n| a | b |\n|-|-|\n{rows}\n```\n{lines}```\n\n{prose}\n\n{}", "1. step\n   - é\n".repeat(50));
    let page =
        Page::parse(markdown.as_bytes(), Some("text/markdown"), &"https://example.com/".parse().unwrap()).unwrap();
    let selection = Selection::new(page.content().blocks);
    let next = |cursor| fit(&selection, &Request { cap: Some(CAP), cursor, ..Request::default() }).unwrap().next_cursor;
    let cursors =
        std::iter::successors(next(None), |cursor| next(Some(*cursor))).map(|cursor| cursor.to_string()).collect();
    (selection, cursors)
});

// A real cursor with edits, since a made-up one would never match a block's hash.
libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u8, u8)>, &str)| {
    let (selection, cursors) = &*PAGED;
    let (which, edits, tail) = input;
    let mut text = cursors[usize::from(which) % cursors.len()].clone().into_bytes();
    let length = text.len();
    edits.into_iter().for_each(|(at, byte)| text[usize::from(at) % length] = byte);
    let Ok(cursor) = (String::from_utf8_lossy(&text) + tail).parse() else { return };
    if let Ok(fitted) = fit(selection, &Request { cap: Some(CAP), cursor: Some(cursor), ..Request::default() }) {
        assert!(tokens::count(&markdown_of(&fitted.blocks)) <= CAP);
    }
});
