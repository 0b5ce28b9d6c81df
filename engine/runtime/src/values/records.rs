//! Any value as [`Rows`], and what the verbs read of a row.

use std::borrow::Cow;

use doc::{Block, BlockKind};
use flow::{Failure, Item, Json, List, Object, Value, object};
use percent_encoding::percent_decode_str;
use serde_json::json;
use url::{Position, Url};

use super::{Document, Fitted, Hashed, Rows, Signed};

/// How a value is taken apart.
#[derive(Clone, Copy, Default)]
pub struct Flattening<'a> {
    /// The list to take, where a value has several.
    pub field: Option<&'a str>,
    /// A row for each sentence, table row, list item or line, in place of each block.
    pub units: bool,
    pub budget: Option<usize>,
}

impl Flattening<'_> {
    pub fn rows_of(self, value: Value) -> Result<Rows, Failure> {
        if let Some(list) = value.items() {
            return self.of_list(list);
        }
        if let Some(rows) = value.get::<Rows>() {
            return Ok(self.of_rows(rows.clone()));
        }
        match page_of(&value) {
            Some((document, blocks)) if self.field.is_none() => {
                let mut rows = Rows::new("blocks", self.block_rows(blocks), self.budget);
                rows.notes.absorb_warnings(&document.notes);
                Ok(rows)
            }
            _ => self.of_reply(value.reply()),
        }
    }

    /// Each row gains `in`, the index of its source. Fails only if every source did.
    fn of_list(self, list: &List<Value>) -> Result<Rows, Failure> {
        require(list, 1)?;
        let mut all = Rows::new("rows", [], self.budget);
        for (index, item) in list.0.iter().enumerate() {
            let Ok(value) = &item.outcome else { continue };
            let own = self.rows_of(value.clone())?;
            all = all.followed_by(own, index);
        }
        all.notes.set("sources", sources(list, |value| page_of(value).map(|(document, _)| document)));
        Ok(all)
    }

    /// With a field, a row for each element of the list in it. An element that is a record adds its own fields.
    fn of_rows(self, rows: Rows) -> Rows {
        let Some(field) = self.field else { return rows };
        let mut spread = Vec::new();
        for row in &rows.rows {
            let Some(Json::Array(elements)) = row.get(field) else {
                spread.push((**row).clone());
                continue;
            };
            let others = row.iter().filter(|(name, _)| *name != field);
            let others: Object = others.map(|(name, value)| (name.clone(), value.clone())).collect();
            for element in elements {
                let mut row = others.clone();
                row.extend(record(field, element.clone()));
                spread.push(row);
            }
        }
        rows.replaced("rows", spread)
    }

    /// The list that `field` names, or else the first list of records. A value that has none is one row.
    fn of_reply(self, reply: Object) -> Result<Rows, Failure> {
        let is_records = |value: &&Json| value.as_array().is_some_and(|items| items.iter().all(Json::is_object));
        let list = match self.field {
            Some(path) => Some(flow::field(&reply, path).unwrap_or(&Json::Null)),
            None => reply.values().find(is_records),
        };
        let rows = match list {
            None => vec![reply.clone()],
            Some(Json::Array(elements)) => elements.iter().map(|element| record("value", element.clone())).collect(),
            Some(_) => {
                let lists: Vec<_> = reply.iter().filter(|(_, value)| value.is_array()).map(|(name, _)| name).collect();
                return Err(Failure::invalid_argument("field", format_args!("names no list; there are {lists:?}")));
            }
        };
        Ok(Rows::new("rows", rows, self.budget))
    }

    fn block_rows(self, blocks: &[Block]) -> Vec<Object> {
        let rows = block_rows(blocks).zip(blocks).filter(|(_, block)| block.kind != BlockKind::Snip);
        if !self.units {
            return rows.map(|(row, _)| row).collect();
        }
        let mut units = Vec::new();
        for (mut row, block) in rows {
            row.swap_remove("text");
            row.swap_remove(Rows::VISIBLE_TEXT);
            // A budget marks where it cut a paragraph, and the mark is no part of a sentence.
            let texts = block.units().into_iter().map(|unit| unit.text.trim_matches(['…', ' ']).to_owned());
            for text in texts.filter(|text| !text.is_empty()) {
                let mut unit = row.clone();
                unit.insert("text".into(), text.into());
                units.push(unit);
            }
        }
        units
    }
}

impl Rows {
    fn followed_by(mut self, other: Self, source: usize) -> Self {
        self.notes.absorb(&other.notes);
        self.omitted += other.omitted;
        let name = other.name();
        for mut row in other.rows {
            std::sync::Arc::make_mut(&mut row).insert("in".into(), json!([source]));
            self.rows.push(row);
        }
        self.named(name)
    }
}

fn record(name: &str, element: Json) -> Object {
    match element {
        Json::Object(fields) => fields,
        plain => Object::from_iter([(name.to_owned(), plain)]),
    }
}

/// The document of any stage of a read, and the blocks that it has at that stage.
fn page_of(value: &Value) -> Option<(&Document, &[Block])> {
    if let Some(document) = value.get::<Document>() {
        return Some((document, document.blocks()));
    }
    let hashed = value.get().map(Hashed::fitted);
    let signed = value.get().map(Signed::fitted);
    let fitted = value.get::<Fitted>().or(hashed).or(signed)?;
    Some((fitted.document(), fitted.blocks()))
}

/// A record for each block.
pub fn block_rows(blocks: &[Block]) -> impl Iterator<Item = Object> {
    let mut headings: Vec<(u8, String)> = Vec::new();
    blocks.iter().map(move |block| {
        let visible = block.visible_text();
        if let Some(level) = block.level {
            headings.retain(|(outer, _)| *outer < level);
            headings.push((level, visible.clone()));
        }
        object(json!({
            "type": block.kind,
            "text": block.text,
            "level": block.level,
            Rows::VISIBLE_TEXT: visible,
            Rows::HEADINGS: headings.iter().map(|(_, heading)| heading).collect::<Vec<_>>(),
        }))
    })
}

/// What became of each source, for a reply's `sources`.
pub fn sources<T>(list: &List<T>, document_of: impl Fn(&T) -> Option<&Document>) -> Vec<Object> {
    let source = |Item { arguments, outcome }: &Item<T>| {
        let asked = arguments.get("url").and_then(Json::as_str);
        object(match outcome {
            Ok(value) => {
                let url = document_of(value).map(|document| document.origin().requested.as_str());
                json!({ "url": url.or(asked), "ok": true })
            }
            Err(failure) => json!({ "url": asked, "ok": false, "failure": failure.summary() }),
        })
    };
    list.0.iter().map(source).collect()
}

/// Fails with the first failure, unless at least `least` sources succeeded.
pub fn require<T>(sources: &List<T>, least: usize) -> Result<(), Failure> {
    match sources.failures().next() {
        Some(failure) if sources.values().count() < least => Err(failure.clone()),
        _ => Ok(()),
    }
}

/// A value as text. A string has no quotes.
pub fn text_of(value: &Json) -> Cow<'_, str> {
    match value {
        Json::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// A number, or a text that is one.
pub fn number_of(value: &Json) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| !number.is_nan())
}

/// What a row says, for a pattern or a query that names no field: a block's visible text, or else every text in it,
/// with the words of a `url`'s path in place of the URL.
pub fn words_of(row: &Object) -> Cow<'_, str> {
    if let Some(text) = row.get(Rows::VISIBLE_TEXT).or(row.get("text")) {
        return text_of(text);
    }
    let words = row.iter().filter_map(|(name, value)| {
        let text = value.as_str()?;
        Some(match Url::parse(text) {
            Ok(url) if name == "url" => words_of_path(&url),
            _ => text.to_owned(),
        })
    });
    words.collect::<Vec<_>>().join(" ").into()
}

fn words_of_path(url: &Url) -> String {
    percent_decode_str(&url[Position::BeforePath..]).decode_utf8_lossy().replace(['/', '-', '+', '?', '&', '='], " ")
}
