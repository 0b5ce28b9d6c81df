use std::{collections::BTreeMap, fs};

use doc::{Block, BlockKind, Content, markdown::compose::heading};
use proptest::{prelude::*, test_runner::RngSeed};
use rusqlite::types::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::*;

const SENTENCES: [&str; 8] = [
    "The ferry leaves at noon.",
    "Dogs ride the ferry for free.",
    "Call tide.table_for to get the tides.",
    "Die Fähre ist nicht für die Hunde.",
    "All rights are reserved.",
    "- [Ferries](https://a.example/0)\n- [Tides](https://a.example/1)",
    "## Tides",
    "## Ferries",
];
const PATHS: [&str; 5] = ["0", "1", "2", "changelog", "llms-full.txt"];

fn url(path: &str) -> Url {
    format!("https://a.example/{path}").parse().unwrap()
}

fn block(text: &str) -> Block {
    match text.strip_prefix("## ") {
        Some(title) => heading(2, title),
        None => Block::new(if text.starts_with('-') { BlockKind::List } else { BlockKind::Paragraph }, text),
    }
}

fn read(index: &Index, path: &str, texts: &[&str]) -> Change {
    let content = Content { blocks: texts.iter().copied().map(block).collect(), ..Content::default() };
    let record = Record { url: url(path), fetched_ms: 0, source: serde_json::Value::Null };
    Change::read(record, content, index.known(&url(path)).unwrap().as_ref())
}

fn vector_of(text: &str) -> Vec<f32> {
    Sha256::digest(text).iter().map(|&byte| f32::from(byte) - 127.5).collect()
}

/// Gives the texts that it embedded.
fn embed(index: &Index) -> Vec<String> {
    let mut embedded = Vec::new();
    while let Some(passages) = index.unembedded(2).unwrap() {
        index.add_vectors(&passages, &passages.texts.iter().map(|text| vector_of(text)).collect::<Vec<_>>()).unwrap();
        embedded.extend(passages.texts);
    }
    embedded
}

fn shelf(capacity: u64) -> (tempfile::TempDir, Shelf) {
    let folder = tempfile::tempdir().unwrap();
    let shelf = Shelf::new(folder.path().into(), capacity);
    (folder, shelf)
}

/// All that the index holds, but for its ids and for which copy of a repeated text was embedded.
fn dump(index: &Index) -> Vec<Vec<String>> {
    let queries = [
        "SELECT url, checksum, role, language, passages, is_embedded, content FROM pages LEFT JOIN contents ON page = id",
        "SELECT count(*) FROM contents",
        "SELECT url, block, start, end, passages.role, is_prose, hash, headings, text, terms
         FROM passages LEFT JOIN pages ON page = pages.id",
        "SELECT term, url, block, start FROM postings LEFT JOIN passages ON doc = passages.id
         LEFT JOIN pages ON page = pages.id",
        "SELECT * FROM terms",
        "SELECT * FROM texts",
        "SELECT text_hash, EXISTS (SELECT 1 FROM passages WHERE hash = vectors.hash) FROM vectors",
        "SELECT text_hash FROM sketches",
    ];
    let dump = index.read(|db| {
        db.execute_batch("CREATE VIRTUAL TABLE temp.postings USING fts5vocab (main, words, instance)")?;
        let mut tables = Vec::new();
        for query in queries {
            let mut query = db.prepare(query)?;
            let columns = query.column_count();
            let rows = query.query_map([], |row| {
                Ok(format!("{:?}", (0..columns).map(|column| row.get::<_, Value>(column)).collect::<Vec<_>>()))
            })?;
            let mut rows: Vec<_> = rows.collect::<rusqlite::Result<_>>()?;
            rows.sort();
            tables.push(rows);
        }
        Ok(tables)
    });
    dump.unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn after_any_changes_an_index_equals_one_built_from_scratch(
        rounds in prop::collection::vec(
            (
                prop::collection::btree_map(
                    prop::sample::select(&PATHS[..]),
                    prop::option::weighted(0.75, prop::collection::vec(prop::sample::select(&SENTENCES[..]), 0..7)),
                    1..4,
                ),
                any::<bool>(),
            ),
            1..8,
        ),
    ) {
        let (_folder, shelf) = shelf(u64::MAX);
        let changed = shelf.open(&url("changed/")).unwrap();
        let mut site = BTreeMap::new();
        for (pages, is_embedded) in rounds {
            let change = |(path, texts): (&&str, &Option<Vec<&str>>)| match texts {
                Some(texts) => read(&changed, path, texts),
                None => Change::Removed(url(path)),
            };
            changed.apply(pages.iter().map(change).collect()).unwrap();
            site.extend(pages);
            if is_embedded {
                embed(&changed);
            }
        }
        let fresh = shelf.open(&url("fresh/")).unwrap();
        let pages = site.iter().filter_map(|(path, texts)| Some(read(&fresh, path, texts.as_ref()?)));
        fresh.apply(pages.collect()).unwrap();
        embed(&changed);
        embed(&fresh);
        prop_assert_eq!(dump(&changed), dump(&fresh));
    }
}

#[test]
fn only_new_prose_is_embedded_and_a_repeated_text_once() {
    let (_folder, shelf) = shelf(u64::MAX);
    let index = shelf.open(&url("")).unwrap();
    let changes = vec![
        read(&index, "changelog", &["Fixed the ferry."]),
        read(&index, "a", &["## Ferries", "At noon.", "All rights reserved.", SENTENCES[5]]),
        read(&index, "b", &["All rights reserved."]),
    ];
    index.apply(changes).unwrap();
    assert_eq!(embed(&index), ["Ferries\nAt noon.", "Ferries\nAll rights reserved."]);

    index.apply(vec![read(&index, "a", &["## Ferries", "At dusk.", "At noon.", "All rights reserved."])]).unwrap();
    assert_eq!(index.counts().unwrap(), Counts { pages: 3, unembedded: 1, failed: 0 });
    assert_eq!(embed(&index), ["Ferries\nAt dusk."]);
    let hits = index.ask("").unwrap().by_meaning(&vector_of("Ferries\nAt dusk."), 1).unwrap();
    assert_eq!((hits[0].text.as_str(), hits[0].block), ("At dusk.", 1));
}

#[test]
fn the_entry_is_found_before_lists_changelogs_and_copies() {
    let (_folder, shelf) = shelf(u64::MAX);
    let index = shelf.open(&url("")).unwrap();
    let mut changes = vec![read(&index, "changelog", &["The tides got a table in 1.2."])];
    changes.extend((0..8).map(|page| read(&index, &page.to_string(), &["See the tides.", SENTENCES[5]])));
    changes.push(read(&index, "entry", &["Call tide.table_for."]));
    index.apply(changes).unwrap();

    let hits = index.ask("tables of tides").unwrap().by_words(20).unwrap();
    assert_eq!((hits[0].text.as_str(), hits[0].weight), ("Call tide.table_for.", 1.0));
    assert!(hits.len() == 8 && hits[1..].iter().all(|hit| hit.weight < 1.0));
    assert_eq!(index.ask("what changed in 1.2").unwrap().by_words(1).unwrap()[0].weight, 1.0);
}

#[test]
fn a_snapshot_does_not_see_later_changes() {
    let (_folder, shelf) = shelf(u64::MAX);
    let index = shelf.open(&url("")).unwrap();
    index.apply(vec![read(&index, "a", &["The ferry leaves."])]).unwrap();
    let snapshot = index.ask("ferry").unwrap();
    index.apply(vec![Change::Removed(url("a"))]).unwrap();
    let page = snapshot.by_words(1).unwrap()[0].page;
    assert_eq!(snapshot.page(page).unwrap().1.blocks[0].text, "The ferry leaves.");
}

#[test]
fn damage_is_told_from_other_errors() {
    let (_folder, shelf) = shelf(u64::MAX);
    let index = shelf.open(&url("")).unwrap();
    index.apply(vec![read(&index, "a", &["The ferry leaves."])]).unwrap();
    index.write(|db| db.execute_batch("UPDATE contents SET content = replace(content, 'leaves', 'sinks')")).unwrap();
    assert!(matches!(index.ask("ferry").unwrap().page(1), Err(IndexError::Damaged(_))));
    index.write(|db| db.execute_batch("DROP TABLE terms")).unwrap();
    assert!(matches!(index.ask("ferry").unwrap().by_words(1), Err(IndexError::Damaged(_))));

    index.write(|db| db.execute_batch("UPDATE formats SET version = 99")).unwrap();
    assert!(matches!(shelf.open(&url("")), Err(IndexError::Store(_))));
    let file = index.folder.join("index.sqlite");
    drop(index);
    fs::write(file, "not a database, but long enough to be taken for one").unwrap();
    assert!(matches!(shelf.open(&url("")), Err(IndexError::Damaged(_))));
}

#[test]
fn the_least_recently_used_site_makes_room() {
    let (folder, unbounded) = shelf(u64::MAX);
    for path in ["a/", "b/", "c/", "a/"] {
        unbounded.open(&url(path)).unwrap();
    }
    let newest = unbounded.open(&url("d/")).unwrap();
    let total: u64 = unbounded.list().unwrap().iter().map(|shelved| shelved.bytes).sum();
    let shelf = Shelf::new(folder.path().into(), total - 1);
    shelf.make_room_for(&newest).unwrap();
    let left: Vec<_> = shelf.list().unwrap().into_iter().map(|shelved| shelved.root).collect();
    assert_eq!(left, ["d/", "a/", "c/"].map(url));
}

#[test]
fn one_task_has_a_duty_until_it_ends_and_learns_of_a_removal() {
    let (_folder, shelf) = shelf(u64::MAX);
    let index = shelf.open(&url("")).unwrap();
    let duty = index.take_on(Duty::Crawl).unwrap();
    assert!(duty.is_some() && index.take_on(Duty::Crawl).unwrap().is_none());
    drop(duty);
    assert!(index.take_on(Duty::Crawl).unwrap().is_some());

    assert!(shelf.remove(&url("")).unwrap());
    let rebuilt = shelf.open(&url("")).unwrap();
    shelf.discard(&index).unwrap();
    assert!(index.is_removed() && !rebuilt.is_removed());
}

#[test]
fn a_removed_index_can_be_asked_more_than_once() {
    let (_folder, shelf) = shelf(u64::MAX);
    let index = shelf.open(&url("")).unwrap();
    shelf.remove(&url("")).unwrap();
    index.ask("ferry").unwrap();
    index.ask("tides").unwrap();
}
