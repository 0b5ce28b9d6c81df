use doc::{Block, BlockKind};
use proptest::prelude::*;

use crate::{Difference, Sameness, compare};

/// Blocks from Markdown, told apart by how they start.
fn page(texts: &[&str]) -> Vec<Block> {
    let block = |text: &&str| match text.chars().next() {
        Some('#') => Block { level: text.find(' ').map(|at| at as u8), ..Block::new(BlockKind::Heading, *text) },
        Some('|') => Block::new(BlockKind::Table, *text),
        Some('`') => Block::new(BlockKind::Code, *text),
        _ => Block::new(BlockKind::Paragraph, *text),
    };
    texts.iter().map(block).collect()
}

fn differences(pages: &[&[&str]], sameness: Sameness) -> Vec<Difference> {
    let pages: Vec<_> = pages.iter().map(|texts| page(texts)).collect();
    compare(&pages.iter().map(|blocks| blocks.iter().collect()).collect::<Vec<_>>(), sameness).differences
}

fn shown(differences: &[Difference]) -> Vec<(&str, &[usize])> {
    differences.iter().map(|it| (it.text.as_str(), &it.holders[..])).collect()
}

fn table(changed: usize) -> String {
    let rows = (0..1000).map(|n| format!("\n| Item {n} | {} |", if n == 700 { changed } else { n }));
    format!("| Item | Price |\n| --- | --- |{}", rows.collect::<String>())
}

#[test]
fn one_cell_of_a_long_table_shows_as_its_row_and_hides_nothing_after_it() {
    let found = differences(&[&[&table(1), "Open."], &[&table(2), "Closed."]], Sameness::Markdown);
    assert_eq!(
        shown(&found),
        [("| Item 700 | 1 |", &[0][..]), ("Open.", &[0]), ("| Item 700 | 2 |", &[1]), ("Closed.", &[1])]
    );
    assert_eq!(found[0].header.as_deref(), Some("Item | Price"));
}

#[test]
fn a_row_that_two_of_three_versions_share_is_listed_once() {
    let other_row = table(1).replace("Item 5 ", "Thing 5 ");
    let found = differences(&[&[&table(1)], &[&other_row], &[&table(2)]], Sameness::VisibleText);
    assert_eq!(
        shown(&found),
        [("Item 5 | 5", &[0, 2][..]), ("Item 700 | 1", &[0, 1]), ("Thing 5 | 5", &[1]), ("Item 700 | 2", &[2])]
    );
}

#[test]
fn each_change_in_one_very_long_line_is_shown() {
    let line = |first: &str, last: &str| {
        let between: String = (0..5000).map(|n| format!("\"key{n}\":{n},")).collect();
        format!("```json\n{{\"a\":\"{first}\",{between}\"z\":\"{last}\"}}\n```")
    };
    let found = differences(&[&[&line("red", "north")], &[&line("blue", "south")]], Sameness::Markdown);
    let text: String = found.iter().map(|it| it.text.as_str()).collect();
    assert!(["red", "north", "blue", "south"].iter().all(|word| text.contains(word)) && text.len() < 4000);
}

#[test]
fn a_huge_heading_names_its_section_by_its_start() {
    let heading = format!("# {}", "x".repeat(1_000_000));
    let version = |last: &'static str| [vec![heading.as_str()], vec!["Calm."; 2000], vec![last]].concat();
    let found = differences(&[&version("Open."), &version("Closed.")], Sameness::Markdown);
    assert_eq!(shown(&found), [("Open.", &[0][..]), ("Closed.", &[1])]);
    assert_eq!(found[0].section, Some(format!("{}…", "x".repeat(160))));
}

#[test]
fn a_block_is_partial_only_if_it_was_cut() {
    let sparse = format!("```\nstart{}end\n```", "\n".repeat(5000));
    let found = differences(&[&[sparse.as_str()], &["Gone."]], Sameness::Markdown);
    assert!(found[0].is_partial && !found[0].text.contains("end"));

    let code = |language: &str| format!("```{language}\n{}```", "echo tide\n".repeat(300));
    let found = differences(&[&[code("sh").as_str()], &[code("bash").as_str()]], Sameness::Markdown);
    assert!(!found[0].is_partial && found[0].text == code("sh"));
}

#[test]
fn text_under_another_heading_differs_but_a_renamed_heading_is_one_difference() {
    let safe = ["## Safe", "Water", "## Poison", "Bleach"];
    let found = differences(&[&safe, &["## Safe", "Bleach", "## Poison", "Water"]], Sameness::VisibleText);
    let placed: Vec<_> = found.iter().map(|it| (it.text.as_str(), it.section.as_deref().unwrap())).collect();
    assert_eq!(placed, [("Water", "Safe"), ("Bleach", "Poison"), ("Bleach", "Safe"), ("Water", "Poison")]);

    let found = differences(&[&safe, &["## Safe", "Water", "## Toxic", "Bleach"]], Sameness::VisibleText);
    assert_eq!(shown(&found), [("Poison", &[0][..]), ("Toxic", &[1])]);
}

#[test]
fn blocks_that_swap_places_differ_but_a_deleted_copy_moves_nothing() {
    let fares = ["Adults", "£5", "Children", "£2"];
    let found = differences(&[&fares, &["Adults", "£2", "Children", "£5"], &fares], Sameness::VisibleText);
    assert!(found.iter().all(|it| it.is_moved && it.holders == [&[0, 2][..], &[1]][it.position.source]));
    assert_eq!(found.len(), 4);

    let found = differences(&[&["Free", "Bikes", "Free"], &["Bikes", "Free"]], Sameness::VisibleText);
    assert!(found.len() == 1 && !found[0].is_moved);
}

#[test]
fn furniture_is_minor_only_if_every_version_has_its_own() {
    let minor = |pages: &[&[&str]]| differences(pages, Sameness::VisibleText).iter().all(|it| it.is_minor);
    assert!(minor(&[&["Fares", "5 minutes ago"], &["Fares", "6 minutes ago"]]));
    assert!(!minor(&[&["Fares", "5 minutes ago"], &["Fares"]]));
    assert!(!minor(&[&["You own 100 shares."], &["You own 90,000 shares."]]));
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn a_sentence_that_some_version_lacks_is_shown_and_equal_versions_show_nothing(
        pages in prop::collection::vec(prop::collection::vec(prop::collection::vec("[A-H]", 1..30), 0..5), 2..5),
    ) {
        let sentence = |letter: &String| format!("{letter}xxxxxxxxxxxxxxxxxxxxxxxx happened.");
        let paragraph = |letters: &Vec<String>| letters.iter().map(sentence).collect::<Vec<_>>().join(" ");
        let texts: Vec<Vec<String>> = pages.iter().map(|page| page.iter().map(paragraph).collect()).collect();
        let texts: Vec<Vec<&str>> = texts.iter().map(|page| page.iter().map(String::as_str).collect()).collect();
        let found = differences(&texts.iter().map(Vec::as_slice).collect::<Vec<_>>(), Sameness::VisibleText);
        for letter in pages.iter().flatten().flatten() {
            if pages.iter().any(|page| !page.iter().flatten().any(|other| other == letter)) {
                prop_assert!(found.iter().any(|difference| difference.text.contains(&sentence(letter))));
            }
        }
        prop_assert!(differences(&[&texts[0], &texts[0]], Sameness::Markdown).is_empty());
    }
}
