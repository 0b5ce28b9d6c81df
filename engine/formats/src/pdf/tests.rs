use doc::{Block, markdown_of};
use hayro_interpret::kurbo::{Affine, Line, Shape};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::drawing::Drawing;
use super::layout::Sheet;
use super::prose;
use super::words::Word;

const SIZE: f64 = 10.0;
const PITCH: f64 = 4.0;
const LEADING: f64 = 12.0;

/// A page as it is typed here: `-` and `|` are rules, which `+` joins.
fn page(text: &str) -> Drawing {
    let mut drawing = Drawing { height: 800.0, ..Drawing::default() };
    for (row, line) in (0..).zip(text.lines()) {
        let y = 200.0 + f64::from(row) * LEADING;
        let mut left = 50.0;
        for run in line.as_bytes().chunk_by(|a, b| !b" -|+".contains(a) && !b" -|+".contains(b)) {
            let right = left + run.len() as f64 * PITCH;
            let (center, middle) = (left + PITCH / 2.0, y - 3.0);
            let mut rule = |from, to| drawing.shapes.stroke(&Line::new(from, to).to_path(0.1), Affine::IDENTITY);
            if matches!(run, b"-" | b"+") {
                rule((left, middle), (right, middle));
            }
            if matches!(run, b"|" | b"+") {
                rule((center, middle - LEADING / 2.0), (center, middle + LEADING / 2.0));
            }
            if !b" -|+".contains(&run[0]) {
                let text = String::from_utf8_lossy(run).into_owned();
                drawing.words.push(Word { text, left, right, y, size: SIZE, ..Word::default() });
            }
            left = right;
        }
    }
    drawing
}

fn blocks(text: &str) -> Vec<Block> {
    prose::blocks(vec![Sheet::new(&page(text))], Vec::new())
}

fn rows(text: &str) -> Vec<String> {
    let tables = blocks(text).iter().flat_map(Block::tables).collect::<Vec<_>>();
    tables
        .into_iter()
        .flat_map(|table| [table.headers].into_iter().chain(table.rows))
        .map(|row| row.join("|"))
        .collect()
}

#[test]
fn a_label_that_wraps_stays_one_cell() {
    let text = "\
Station            Days    Lost
North quay          351      14
Outer buoy, by
the wreck           298      67
Bridge              340";
    assert_eq!(
        rows(text),
        ["Station|Days|Lost", "North quay|351|14", "Outer buoy, by the wreck|298|67", "Bridge|340|"]
    );
}

#[test]
fn a_lattice_gives_spans_and_leaves_its_title_out() {
    let text = "\
+----------------------+
| Table 2. Fees        |
+-------+-------+------+
| Quay  | Berth | Fee  |
+-------+-------+------+
| North | Inner | 410  |
|       +-------+------+
|       | Outer | 520  |
|       | Deep  |      |
+-------+-------+------+";
    assert_eq!(rows(text), ["Quay|Berth|Fee", "North|Inner|410", "North|Outer Deep|520"]);
    assert!(markdown_of(&blocks(text)).starts_with("Table 2. Fees\n\n| Quay"));
}

#[test]
fn contents_lists_and_formulas_are_no_tables() {
    for text in [
        "Siting        1\nReadings      4\nWinter        9\nRepairs      12",
        "1.    Open the door\n2.    Read the gauge\n3.    Close the door",
        "h    =    2 r n\nr    =    4 d\nn    =    3 k",
    ] {
        assert_eq!(rows(text), [""; 0], "{text}");
    }
}

#[test]
fn a_page_without_text_among_others_is_named() {
    let scan = Sheet::new(&Drawing { has_image: true, ..page("") });
    let blocks = prose::blocks(vec![Sheet::new(&page("Dry")), scan], Vec::new());
    assert_eq!(markdown_of(&blocks), "Dry\n\n(Page 2 is an image, and was not read.)");
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Each `#` becomes a number of its own.
    #[test]
    fn no_layout_loses_a_word(
        lines in prop::collection::vec(prop_oneof![
            3 => r"([ |] {0,2}(#    |Ab # |# of |     )[ |]{0,2}){1,5}",
            1 => r"( {9}|[-+]-{8}){1,5}",
        ], 1..12),
    ) {
        let template = lines.join("\n");
        let text: String = (template.split_inclusive('#').zip(100..))
            .map(|(part, number)| part.replace('#', &number.to_string()))
            .collect();
        let markdown = markdown_of(&blocks(&text));
        for number in (100..).take(template.matches('#').count()) {
            prop_assert!(markdown.contains(&number.to_string()), "{number} of\n{text}\nis not in\n{markdown}");
        }
    }
}
