use proptest::prelude::*;
use pulldown_cmark::{Event, Parser};

use super::*;
use crate::{rank::words, seeded, sidecar::Wanted};
use doc::{
    BlockKind, DIALECT, Feed, FeedItem,
    links::without_targets,
    markdown::compose,
    markdown_of,
    tokens::{count, count_json},
};

fn paragraph(text: impl Into<String>) -> Block {
    Block::new(BlockKind::Paragraph, text)
}

fn list(numbered: bool, items: Vec<Vec<Block>>) -> Block {
    compose::list(numbered.then_some(1), items)
}

fn table(rows: &[[String; 2]]) -> Block {
    compose::table(&["HEAD".into(), "HEAD".into()], rows.iter().map(|row| row.iter().map(String::as_str)))
}

fn prose(most_sentences: usize) -> impl Strategy<Value = String> {
    let word = prop_oneof![
        12 => "pump|valve|tide|anchor|the|of|[a-z]{2,9}",
        1 => "\\*\\*[a-z]{3} [a-z]{4}\\*\\*|\\*[a-z]{5} tide\\*|`[a-z]{3} <b> [a-z]{3}`",
        1 => "\\[[a-z]{4} pump\\]\\(https://x\\.example/[a-z]{9}\\)|[一-俿]{2,12}|/[a-z]{3}|-|#",
    ];
    let sentence = prop::collection::vec(word, 1..14).prop_map(|words| format!("So {}.", words.join(" ")));
    prop::collection::vec(sentence, 1..=most_sentences).prop_map(|sentences| sentences.join(" "))
}

fn any_block() -> impl Strategy<Value = Block> {
    let lines = prop::collection::vec("( {2})?[a-z]{2,8}( [a-z]{2,8}){0,6}|>|", 0..50);
    let leaf = prop_oneof![
        6 => prose(4).prop_map(paragraph),
        1 => prose(25).prop_map(paragraph),
        1 => lines.prop_map(|lines| compose::code("sh", &format!("run\n{}", lines.join("\n"))).unwrap()),
        1 => prop::collection::vec([prose(1), prose(2)], 1..12).prop_map(|rows| table(&rows)),
    ];
    let nested = leaf.prop_recursive(2, 12, 4, |inner| {
        let item = (prose(2), prop::option::of(inner.clone()))
            .prop_map(|(text, inner)| [paragraph(text)].into_iter().chain(inner).collect());
        prop_oneof![
            3 => (any::<bool>(), prop::collection::vec(item, 1..6)).prop_map(|(numbered, items)| list(numbered, items)),
            1 => prop::collection::vec(inner, 1..3).prop_map(compose::quote),
        ]
    });
    prop_oneof![
        3 => (1..4_u8, "(Pump|Tide|[A-Z][a-z]{3,8})( [a-z]{2,8}){0,2}").prop_map(|(level, text)| compose::heading(level, &text)),
        5 => prose(4).prop_map(paragraph),
        4 => nested,
    ]
}

fn any_page() -> impl Strategy<Value = Selection> {
    prop::collection::vec(any_block(), 0..14).prop_map(Selection::new)
}

fn any_query() -> impl Strategy<Value = Option<&'static str>> {
    prop::sample::select(vec![None, Some("pump"), Some("tide valve"), Some("the anchor of a pump"), Some("absentee")])
}

/// Runs `test` with the sidecars that the low bits of `flags` ask for.
fn with_sidecars<T>(flags: u8, test: impl FnOnce(Wanted) -> T) -> T {
    let item =
        |n| FeedItem { title: format!("Item {n}"), link: format!("https://x.example/{n}"), ..FeedItem::default() };
    let feed = Feed { title: "News".into(), items: (0..9).map(item).collect() };
    let on = |bit: u8| flags >> bit & 1 == 1;
    let leaf_of = |text: &str| format!("{:064x}", (text.len() as u128 + 1).wrapping_mul(u128::MAX / 7919));
    test(Wanted {
        blocks: on(0),
        rank_blocks: on(1),
        leaf_of: on(2).then_some(&leaf_of),
        selector_of: Some(&|_| Some("main > p".into())),
        tables: on(3),
        chunks: on(4),
        toc: on(5),
        feed: on(6).then_some(&feed),
        tag_trust: false,
    })
}

fn any_flags() -> impl Strategy<Value = u8> {
    prop_oneof![Just(0), 0..128_u8]
}

fn counted(fitted: &Fitted) -> usize {
    let sidecars = serde_json::to_value(&fitted.sidecars).unwrap();
    let leaves = if fitted.sidecars.leaves.is_empty() { 0 } else { count_json(&fitted.sidecars.leaves) };
    count(&markdown_of(&fitted.blocks)) + sidecars.as_object().unwrap().values().map(count_json).sum::<usize>() + leaves
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scoring {
    Words,
    Passages,
    Probabilities,
}

fn any_scoring() -> impl Strategy<Value = Scoring> {
    prop::sample::select(&[Scoring::Words, Scoring::Passages, Scoring::Probabilities][..])
}

fn scores_of(page: &Selection, query: &str, scoring: Scoring) -> Scores {
    if scoring == Scoring::Words {
        return Scores::by_words(query, &[page]);
    }
    let passages = passages(&[page], 200);
    let texts: Vec<_> = passages.iter().map(Passage::with_context).collect();
    let mut relevance = rank::texts(query, &texts);
    if scoring == Scoring::Probabilities {
        let total: f32 = relevance.iter().map(|relevance| relevance.score).sum();
        for relevance in &mut relevance {
            relevance.probability = Some(relevance.score / (total + 0.01));
        }
    }
    Scores::by_passage(&[page], passages.iter().zip(relevance))
}

fn read(selection: &Selection, request: Request) -> Fitted {
    fit(selection, &request).unwrap()
}

fn pages(selection: &Selection, cap: usize, sidecars: Wanted) -> Vec<Fitted> {
    let page = |cursor| read(selection, Request { cap: Some(cap), cursor, sidecars, ..Request::default() });
    let next = |last: &Fitted| last.next_cursor.map(|cursor| page(Some(cursor.to_string().parse().unwrap())));
    std::iter::successors(Some(page(None)), next).take(2000).collect()
}

/// What a reader sees, but for spaces and the table header that each part repeats. Raw HTML is a fault.
fn seen<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> String {
    let visible = blocks.into_iter().filter(|block| block.kind != BlockKind::Snip).map(|block| {
        let is_html = |event: Event| matches!(event, Event::Html(_) | Event::InlineHtml(_));
        assert!(!Parser::new_ext(&block.text, DIALECT).any(is_html), "{}", block.text);
        block.visible_text().replace("HEAD", "")
    });
    visible.collect::<String>().split_whitespace().collect()
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn no_reply_exceeds_its_cap(page in any_page(), cap in 128..1200_usize, flags in any_flags(), focus in any_query(), filter: bool, scoring in any_scoring()) {
        let scores = focus.map(|query| scores_of(&page, query, scoring));
        let focus = scores.as_ref();
        let fitted = with_sidecars(flags, |sidecars| read(&page, Request { cap: Some(cap), focus, filter, sidecars, cursor: None }));
        prop_assert_eq!(fitted.compile.tokens, counted(&fitted));
        prop_assert!(fitted.compile.tokens <= cap);
        prop_assert_eq!(fitted.compile.omitted.is_none(), fitted.blocks[..] == page[..]);
        seen(&fitted.blocks);
        if flags & 1 == 1 && !fitted.sidecar_truncated {
            let mut records = fitted.sidecars.blocks.clone();
            records.sort_by_key(|record| record.index);
            let texts: Vec<_> = records.iter().map(|record| record.text.as_str()).collect();
            prop_assert_eq!(texts.join("\n\n"), markdown_of(&fitted.blocks));
        }
    }

    #[test]
    fn pages_concatenate_to_the_whole(page in any_page(), cap in 128..500_usize, flags in prop_oneof![3 => Just(0), 1 => any_flags()]) {
        let pages = with_sidecars(flags, |sidecars| pages(&page, if flags == 0 { cap } else { 4 * cap }, sidecars));
        prop_assert!(pages.iter().all(|page| page.compile.truncated == page.next_cursor.is_some()));
        prop_assert_eq!(seen(pages.iter().flat_map(|page| &page.blocks)), seen(page.iter()));
    }

    #[test]
    fn a_retry_with_the_suggested_budget_holds_the_answer(page in any_page(), flags in any_flags(), focus in any_query(), filter: bool, scoring in any_scoring()) {
        let scores = focus.map(|query| scores_of(&page, query, scoring));
        let focus = scores.as_ref();
        let at = |cap| with_sidecars(flags, |sidecars| read(&page, Request { cap: Some(cap), focus, filter, sidecars, cursor: None }));
        if let Some(suggested) = at(128).completeness.and_then(|completeness| completeness.suggested_min_tokens) {
            prop_assert!(suggested > 128);
            prop_assert_eq!(at(suggested).completeness.unwrap().incomplete_reason, None);
        }
    }

    #[test]
    fn splitting_large_blocks_loses_nothing(page in any_page()) {
        let mut split = page.clone();
        split.split_blocks(128);
        prop_assert_eq!(seen(split.iter()), seen(page.iter()));
    }

    #[test]
    fn pages_share_one_budget(pages in prop::collection::vec(any_page(), 1..4), cap in 128..900_usize, each in 128..900_usize, focus in any_query(), filter: bool, combined: bool) {
        let extra = |all: &[Vec<Block>]| all.iter().filter(|blocks| !blocks.is_empty()).map(|blocks| 60 + count(&markdown_of(blocks))).sum();
        let pages: Vec<_> = pages.iter().collect();
        let scores = focus.map(|query| Scores::by_words(query, &pages));
        let request = Share { cap: Some(cap), cap_each: Some(each), focus: scores.as_ref(), filter, keep_titles: true, extra: combined.then_some(&extra) };
        let excerpts = share(&pages, &request);
        prop_assert!(excerpts.iter().all(|excerpt| excerpt.compile.tokens == count(&markdown_of(&excerpt.blocks)) && excerpt.compile.tokens <= each));
        let blocks: Vec<_> = excerpts.iter().map(|excerpt| excerpt.blocks.clone()).collect();
        let spent: usize = excerpts.iter().map(|excerpt| excerpt.compile.tokens).sum();
        prop_assert!(spent + request.extra.map_or(0, |extra| extra(&blocks)) <= cap);
    }

    #[test]
    fn every_anchor_leads_to_its_section(page in any_page()) {
        let toc = read(&page, Request { sidecars: Wanted { toc: true, ..Wanted::default() }, ..Request::default() }).sidecars.toc;
        for entry in toc {
            let mut section = page.clone();
            section.select_fragment(&entry.anchor);
            prop_assert_eq!((section[0].visible_text(), count(&markdown_of(&section))), (entry.text, entry.tokens));
        }
    }

    #[test]
    fn dropping_targets_keeps_what_is_seen(block in any_block()) {
        let compact = without_targets(&block);
        prop_assert!(!compact.text.contains("https"));
        prop_assert_eq!(compact.visible_text(), block.visible_text());
    }
}

fn filler(topic: &str, paragraphs: usize) -> Vec<Block> {
    (0..paragraphs).map(|n| paragraph(format!("Note {n} on {topic} tells what the watch saw before dawn."))).collect()
}

fn focused(blocks: Vec<Block>, query: &str, cap: usize, filter: bool) -> (String, Fitted) {
    let page = blocks.into();
    let scores = Scores::by_words(query, &[&page]);
    let fitted = read(&page, Request { cap: Some(cap), focus: Some(&scores), filter, ..Request::default() });
    (markdown_of(&fitted.blocks), fitted)
}

#[test]
fn what_has_no_place_to_cut_is_still_paged() {
    let wide: Vec<_> = (0..150).map(|n| format!("column{n}")).collect();
    let wide_table = compose::table(&wide, [wide.iter().map(String::as_str)].into_iter());
    let nest = (0..90).fold(paragraph("deep ".repeat(300).trim()), |inner, _| list(false, vec![vec![inner]]));
    for block in [paragraph("x7".repeat(900)), wide_table, nest, compose::heading(1, "long ".repeat(400).trim())] {
        let pages = pages(&vec![block.clone()].into(), 128, Wanted::default());
        assert!(pages.iter().all(|page| page.compile.tokens <= 128) && pages.last().unwrap().next_cursor.is_none());
        let letters = |text: String| words(&text).concat();
        assert_eq!(letters(seen(pages.iter().flat_map(|page| &page.blocks))), letters(seen([&block])));
    }
}

#[test]
fn a_long_table_repeats_its_header_and_fills_each_page() {
    let rows: Vec<_> = (0..200).map(|n| [format!("row {n}"), "x".into()]).collect();
    let pages = pages(&vec![table(&rows)].into(), 200, Wanted::default());
    assert!(pages.iter().all(|page| page.blocks[0].text.starts_with("| HEAD | HEAD |\n| --- | --- |\n| row")));
    assert!(pages[..pages.len() - 1].iter().all(|page| page.compile.tokens > 185));
}

#[test]
fn a_cursor_follows_its_block_through_a_change() {
    let blocks = filler("tides", 30);
    let first = read(&blocks.clone().into(), Request { cap: Some(128), ..Request::default() });
    let delivered = first.blocks.len() - 1;
    let resume = |blocks: Vec<Block>| fit(&blocks.into(), &Request { cursor: first.next_cursor, ..Request::default() });
    let moved = resume([filler("news", 3), blocks.clone()].concat()).unwrap();
    assert!(moved.page_changed && moved.blocks == blocks[delivered..]);
    assert_eq!(resume(blocks[delivered..].to_vec()), Err(CursorError::Stale));
}

#[test]
fn a_table_may_grow_while_it_is_read() {
    let rows: Vec<_> = (0..60).map(|n| [format!("row {n}"), "x".into()]).collect();
    let first = read(&vec![table(&rows[..50])].into(), Request { cap: Some(128), ..Request::default() });
    let rest = read(&vec![table(&rows)].into(), Request { cursor: first.next_cursor, ..Request::default() });
    assert!(rest.page_changed);
    assert_eq!(seen(first.blocks.iter().chain(&rest.blocks)), seen([&table(&rows)]));
}

#[test]
fn prose_is_cut_to_its_relevant_sentences() {
    let padding = "The crew kept to the usual round of duties on that day. ".repeat(15);
    let (markdown, _) = focused(
        vec![paragraph(format!("{padding}The keel weighs **nine** tons. {padding}End."))],
        "keel weight",
        128,
        false,
    );
    assert!(markdown.contains("The keel weighs **nine** tons.") && markdown.contains('…'), "{markdown}");
}

#[test]
fn an_instruction_is_whole_or_named() {
    let steps = list(true, filler("valves", 12).into_iter().map(|step| vec![step]).collect());
    let instruction = vec![paragraph("To prime the pump:"), steps, compose::code("", "pumpctl prime").unwrap()];
    let (markdown, _) = focused([filler("tides", 20), instruction].concat(), "prime the pump", 128, false);
    assert!(
        markdown.contains("<!-- SNIP budget: 12 steps and 1 code block, ") && !markdown.contains("prime"),
        "{markdown}"
    );
}

#[test]
fn a_statement_before_an_example_stands_without_it() {
    let example = compose::code("", &"sleep 30\n".repeat(90)).unwrap();
    let keeps = |text: &str| focused(vec![paragraph(text), example.clone()], "timeout", 128, false).0.contains(text);
    assert!(keeps("The timeout is half a minute.") && !keeps("To set the timeout, run the following."));
}

#[test]
fn links_and_rows_are_judged_one_by_one() {
    let link = |name: &str| vec![paragraph(format!("[{name}](https://x.example/)"))];
    let links = list(false, ["Sails", "Bilge pumps", "Flags"].map(link).into());
    let (markdown, fitted) = focused(vec![links], "pump", 500, true);
    assert_eq!(markdown, "- [Bilge pumps](https://x.example/)\n\n<!-- SNIP focus_filtered -->");
    assert!(!fitted.compile.truncated);

    let rows: Vec<_> = (0..300).map(|n| [format!("part_{n}"), format!("{n} kg")]).collect();
    let (markdown, fitted) = focused(vec![table(&rows)], "part_250", 128, false);
    assert!(markdown.starts_with("| HEAD") && markdown.contains("| part_250 | 250 kg |"), "{markdown}");
    assert_eq!(fitted.completeness, Some(Completeness::COMPLETE));
}

#[test]
fn a_callers_scores_choose_the_rows_and_sentences() {
    let rows: Vec<_> = (0..300).map(|n| [format!("part {n}"), format!("{n} kg")]).collect();
    let prose = paragraph((0..200).map(|n| format!("Day {n} was calm. ")).collect::<String>().trim());
    let page = vec![compose::heading(1, "Boat"), compose::heading(2, "Parts"), table(&rows), prose].into();
    let passages = passages(&[&page], 40);
    let find = |text: &str| passages.iter().find(|passage| passage.text.contains(text)).unwrap();
    let (row, sentences) = (find("part 250"), find("Day 150"));
    assert_eq!(row.with_context(), "Boat > Parts\nHEAD | HEAD\npart 250 | 250 kg");
    assert_eq!(sentences.text, "Day 150 was calm. Day 151 was calm.");

    let relevance = rank::Relevance { score: 1.0, coverage: 1.0, probability: None };
    let scores = Scores::by_passage(&[&page], [(row, relevance), (sentences, relevance)]);
    let fitted = read(&page, Request { cap: Some(128), focus: Some(&scores), ..Request::default() });
    let markdown = markdown_of(&fitted.blocks);
    assert!(markdown.contains("| part 250 | 250 kg |") && markdown.contains(&sentences.text), "{markdown}");
    assert_eq!(fitted.focus.unwrap().status, FocusStatus::Hit);
}
