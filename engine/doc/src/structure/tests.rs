use proptest::prelude::*;

use super::*;
use crate::markdown::compose;
use crate::{Content, Feed, FeedItem, Meta};

fn paragraph(text: impl Into<String>) -> Block {
    Block::new(BlockKind::Paragraph, text)
}

fn texts(block: &Block) -> Vec<String> {
    block.units().into_iter().map(|unit| unit.text).collect()
}

fn sources(block: &Block) -> Vec<&str> {
    block.units().into_iter().map(|unit| &block.text[unit.bytes]).collect()
}

#[test]
fn prose_splits_into_sentences_without_their_markup() {
    let block = paragraph("\\# One **is bold. So is** [two](https://x.test/a.b). Run `a. B` now.[^1] End");
    assert_eq!(texts(&block), ["# One is bold.", "So is two.", "Run a. B now.", "End"]);
    assert_eq!(sources(&block)[..2], ["\\# One **is bold.", "So is** [two](https://x.test/a.b)."]);
}

#[test]
fn a_part_may_start_with_a_link_that_looks_like_a_task() {
    assert_eq!(texts(&paragraph("We post. [X](https://x.test/) has it.")), ["We post.", "X has it."]);
}

#[test]
fn a_footnote_mark_stays_with_its_sentence() {
    let block = paragraph("It rained.[^1][^2] 下雨了。[^3]好。 It stopped.[^4]");
    let sentences = sources(&block);
    assert!(sentences.len() >= 3 && sentences.iter().all(|sentence| !sentence.starts_with(['[', '^'])));
}

#[test]
fn a_row_has_its_cells_and_its_header() {
    let table = compose::plain_table(&["Part", "Mass"], &[["*keel*", "9 t"], ["a|b", ""]]);
    assert_eq!(texts(&table), ["Part | Mass", "*keel* | 9 t", "a|b | "]);
    let row = &table.units()[2];
    let header = ["Part", "Mass"].map(String::from).into();
    assert_eq!(row.kind, UnitKind::Row { cells: vec!["a|b".into(), String::new()], header });
    assert_eq!(Divided::new(&table).part(row.bytes.clone()).text, "| Part | Mass |\n| --- | --- |\n| a\\|b | |");
    assert_eq!(texts(&compose::plain_table(&[""; 0], &[vec!["1"], vec!["2", "3"]])), ["1 | ", "2 | 3"]);
}

#[test]
fn code_splits_into_lines_without_its_fence() {
    let block = compose::code("json", "{\n\n  \"a\": \"```\"\n}").unwrap();
    assert_eq!(block.code(), Some(Code { language: "json", text: "{\n\n  \"a\": \"```\"\n}" }));
    assert_eq!(texts(&block), ["{", "  \"a\": \"```\"", "}"]);
    assert_eq!(sources(&block), texts(&block));
}

#[test]
fn an_item_is_a_unit_without_its_number_or_what_is_nested_in_it() {
    let inner = compose::list(None, [vec![paragraph("Inner")]]);
    let code = compose::code("sh", "pump\n  --prime").unwrap();
    let list = compose::list(Some(7), [vec![paragraph("Open it. Wait."), inner], vec![paragraph("Run:"), code]]);
    assert_eq!(sources(&list), ["Open it. Wait.", "Inner", "Run:", "pump", "  --prime"]);
    let kinds: Vec<_> = list.units().into_iter().map(|unit| unit.kind).collect();
    let item = |depth| UnitKind::Item { depth };
    assert_eq!(kinds, [item(1), item(2), item(1), UnitKind::Line, UnitKind::Line]);
}

#[test]
fn a_table_read_in_batches_gives_the_events_of_the_whole() {
    let rows: Vec<_> = (0..6000).map(|n| [format!("**row** {n}"), format!("[é](https://x.test/{n})")]).collect();
    let table = compose::table(&["a".into(), "b".into()], rows.iter().map(|row| row.iter().map(String::as_str)));
    assert!(table.text.len() > 3 * TABLE_BATCH_BYTES);
    let mut whole = Parser::new_ext(&table.text, DIALECT).into_offset_iter();
    walk(&table, DIALECT, |event, bytes| assert_eq!(Some((event, bytes)), whole.next()));
    assert_eq!(whole.next(), None);
}

#[test]
fn link_targets_and_escapes_are_not_searched() {
    assert_eq!(links::searchable(r"[A](https://x.example/rudder_(part)) max\_tokens"), "[A  max_tokens");
}

fn any_block() -> impl Strategy<Value = Block> {
    let text = "[a-z]{1,5}( [A-Za-z]{1,6}|\\. |[*_`#<>\\[\\]\\\\é好。-]){0,20}";
    let leaf = prop_oneof![
        3 => text.prop_map(|text| compose::paragraph(&text).unwrap()),
        1 => "(So \\*\\*[a-z]{3}\\. And [a-z]{3}\\*\\* `a\\. B` \\[c\\. D\\]\\(https://x\\.test/\\)\\. ){1,3}End".prop_map(paragraph),
        1 => (1..=6_u8, "[A-Z][a-z]{2,8}").prop_map(|(level, text)| compose::heading(level, &text)),
        1 => "[a-z]{1,5}(\n| |[a-z`]){0,30}".prop_map(|code| compose::code("sh", &code).unwrap()),
        1 => prop::collection::vec([text, text], 1..4).prop_map(|rows| compose::plain_table(&["A", "B"], &rows)),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let blocks = prop::collection::vec(inner, 1..3);
        prop_oneof![
            (prop::option::of(1..20_u32), prop::collection::vec(blocks.clone(), 1..4))
                .prop_map(|(first, items)| compose::list(first, items)),
            blocks.prop_map(compose::quote),
        ]
    })
}

fn any_content() -> impl Strategy<Value = Content> {
    let block = (any_block(), any::<(Vec<String>, Option<String>, Option<u32>)>())
        .prop_map(|(block, (anchors, caption, element))| Block { anchors, caption, element, ..block });
    let meta = any::<[Option<String>; 4]>().prop_map(|[author, published_at, lang, canonical]| Meta {
        author,
        published_at,
        lang,
        canonical,
    });
    let item = any::<(String, String, Option<String>, Option<String>)>()
        .prop_map(|(title, link, published_at, summary)| FeedItem { title, link, published_at, summary });
    let feed = (".*", prop::collection::vec(item, 0..3)).prop_map(|(title, items)| Feed { title, items });
    (".*", meta, prop::collection::vec(block, 0..3), prop::option::of(feed))
        .prop_map(|(title, meta, blocks, feed)| Content { title, meta, blocks, feed })
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn units_hold_all_that_is_seen_once_and_in_order(block in any_block()) {
        let units = block.units();
        prop_assert!(units.windows(2).all(|pair| pair[0].bytes.end <= pair[1].bytes.start));
        let letters = |text: String| text.replace(|c: char| c.is_whitespace() || c == '|', "");
        prop_assert_eq!(letters(texts(&block).concat()), letters(block.visible_text()));
    }
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn a_stored_document_loads_as_it_was(content in any_content()) {
        let stored = serde_json::to_string(&content).unwrap();
        prop_assert_eq!(serde_json::from_str::<Content>(&stored).unwrap(), content);
    }
}

#[test]
fn an_empty_fence_is_no_place_to_cut() {
    let block = Block::new(BlockKind::List, "- Run it:\n\n  ```\n  ```\n- Then wait.");
    assert_eq!(texts(&block).last().map(String::as_str), Some("Then wait."));
    let block = Block::new(BlockKind::Paragraph, "Run it:\n```\n```\nThen wait.");
    assert_eq!(texts(&block).last().map(String::as_str), Some("Then wait."));
}
