use doc::markdown_of;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::Page;

fn read(source: &str) -> String {
    let page = Page::parse(source.as_bytes(), Some("text/markdown"), &"https://x.test/a".parse().unwrap()).unwrap();
    markdown_of(&page.content().blocks)
}

#[test]
fn steps_keep_their_titles_lists_and_code_however_they_are_indented() {
    let source = "import { Step } from './step'\n\n<Steps>\n    <Step\n      title=\"Build *it*\"\n    >\n        \
        Run:\n        - once\n\n        ```sh Linux\n        if a; then\n          <Step />\n        ```\n    </Step>\n</Steps>\n\nDone.";
    let expected = "**Build \\*it\\***\n\nRun:\n\n- once\n\n**Linux**\n\n```sh\nif a; then\n  <Step />\n```\n\nDone.";
    for source in [source.to_owned(), source.replace('\n', "\r\n"), format!("\u{feff}{source}")] {
        assert_eq!(read(&source), expected);
    }
}

#[test]
fn a_component_stays_in_its_list_item() {
    assert_eq!(
        read("1. Stop.\n   <Note>It is *hot*.</Note>\n2. Go."),
        "1. Stop.\n\n   > **Note**\n   >\n   > It is *hot*.\n2. Go."
    );
}

#[test]
fn attributes_give_titles_code_and_rows() {
    let tabs =
        "<Tabs items={['npm', 'yarn']}>\n<Tab>\n<Snippet text={`npm i a`} dark />\n</Tab>\n<Tab>Ask.</Tab>\n</Tabs>";
    assert_eq!(read(tabs), "**npm**\n\n```\nnpm i a\n```\n\n**yarn**  \nAsk.");
    let rows = "<Props rows={[{ name: 'n', type: 'Set<T>', description: \"It's `x`, or }.\" }]} />";
    assert_eq!(read(rows), "- **`n` (Set\\<T>)**  \n  It's `x`, or }.");
    assert_eq!(read("| a |\n| - |\n| <Check size={18} /> |"), "| a |\n| --- |\n| Check |");
}

#[test]
fn what_only_looks_like_a_component_is_text() {
    assert_eq!(
        read("<Hr />\n\nA Vec<Item>, `<Tab />` and {/* not */}<Name>."),
        "A Vec\\<Item>, `<Tab />` and \\<Name>."
    );
    assert_eq!(read("Use it so:\n\n    <App />"), "Use it so:\n\n```\n<App />\n```");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn broken_components_lose_no_text_before_them(
        parts in prop::collection::vec(prop::sample::select(vec![
            "<Tab", "</Tab>", ">", "/>", " a=", "{", "}", "[", "]", "\"", "'", "`", "```", "\n", "  ", "é", "\\", ",", ":", "|",
            "{/*", "- ", "export const ", "<div>",
        ]), 0..40),
    ) {
        let markdown = read(&format!("<Hr />\n\nFirst.\n\n{}", parts.concat()));
        prop_assert!(markdown.starts_with("First."));
    }
}
