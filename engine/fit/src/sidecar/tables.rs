//! Tables as records.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde::Serialize;

use doc::{Block, DIALECT};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Table {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caption: Option<String>,
    /// Empty for a table without a header.
    pub headers: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// The tables in a block, also inside its lists and quotes, with cells as plain text.
    pub fn all_in(block: &Block) -> Vec<Self> {
        let (mut tables, mut table, mut row, mut cell) = (Vec::new(), Self::default(), Vec::new(), String::new());
        for event in Parser::new_ext(&block.text, DIALECT) {
            match event {
                Event::Start(Tag::TableCell) => cell.clear(),
                Event::Text(text) | Event::Code(text) => cell.push_str(&text),
                Event::InlineMath(tex) | Event::DisplayMath(tex) => cell.extend(["$", &tex, "$"]),
                Event::InlineHtml(_) => cell.push('\n'),
                Event::End(TagEnd::TableCell) => row.push(cell.trim().to_owned()),
                Event::End(TagEnd::TableHead) if row.iter().all(String::is_empty) => row.clear(),
                Event::End(TagEnd::TableHead) => table.headers = std::mem::take(&mut row),
                Event::End(TagEnd::TableRow) => table.rows.push(std::mem::take(&mut row)),
                Event::End(TagEnd::Table) => {
                    tables.push(Self { caption: block.caption.clone(), ..std::mem::take(&mut table) })
                }
                _ => {}
            }
        }
        tables
    }
}
