//! A Jupyter notebook: its prose, its code, and the text that the code put out.

use doc::{Block, Content};
use serde::Deserialize;
use url::Url;

use super::{Format, Read, Reader, json, never, source::code};
use crate::limits::{self, MAX_PARTS};
use crate::{Page, PageError, body::Body, charset::Declaration};

pub(super) const READER: Reader = Reader {
    format: Format::Notebook,
    name: "notebook",
    has_signature: |body| {
        body.start.starts_with('{') && (body.start.contains("\"cell_type\"") || body.start.contains("\"nbformat\""))
    },
    is_declared: |body| body.subtype() == "ipynb+json",
    is_named: |body| body.extension() == "ipynb",
    is_likely: never,
    read: Read::Text(read),
};

/// Version 4 of the format.
#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
    #[serde(default)]
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    source: Lines,
    #[serde(default)]
    outputs: Vec<Output>,
}

#[derive(Deserialize)]
struct Output {
    text: Option<Lines>,
    #[serde(default)]
    data: Representations,
    ename: Option<String>,
    evalue: Option<String>,
}

#[derive(Default, Deserialize)]
struct Representations {
    #[serde(rename = "text/markdown")]
    markdown: Option<Lines>,
    #[serde(rename = "text/latex")]
    latex: Option<Lines>,
    #[serde(rename = "text/plain")]
    plain: Option<Lines>,
    #[serde(rename = "text/html")]
    html: Option<Lines>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Lines {
    Joined(String),
    Apart(Vec<String>),
}

impl Lines {
    fn text(&self) -> String {
        match self {
            Self::Joined(text) => text.clone(),
            Self::Apart(lines) => lines.concat(),
        }
    }
}

/// Anything else, such as a notebook of an older version, is read as JSON.
fn read(body: &Body) -> Result<Content, PageError> {
    let text = body.text(Declaration::None);
    limits::check_parts(&text, |text| text.matches("\",").count().max(limits::tags(text)))?;
    let Ok(notebook) = serde_json::from_str::<Notebook>(&text) else { return json::read(body) };
    let language = ["/language_info/name", "/kernelspec/language"]
        .into_iter()
        .find_map(|path| notebook.metadata.pointer(path)?.as_str())
        .unwrap_or_default();
    let mut blocks = Vec::new();
    for cell in &notebook.cells {
        match &*cell.cell_type {
            "markdown" => blocks.extend(prose(&cell.source, body.url)?),
            "code" => blocks.extend(code(&cell.source.text(), language)),
            _ => blocks.extend(code(&cell.source.text(), "")),
        }
        for output in &cell.outputs {
            blocks.extend(output.blocks(body.url)?);
        }
        if blocks.len() > MAX_PARTS {
            return Err(limits::too_many_parts());
        }
    }
    let title = blocks.iter().find(|block| block.level.is_some()).map(Block::visible_text).unwrap_or_default();
    Ok(Content { title, blocks, ..Content::default() })
}

fn prose(markdown: &Lines, url: &Url) -> Result<Vec<Block>, PageError> {
    // After a blank line, a rule does not open front matter.
    let text = ["\n", &markdown.text()].concat();
    Ok(Page::parse(text.as_bytes(), Some("text/markdown; charset=utf-8"), url)?.content().blocks)
}

impl Output {
    fn blocks(&self, url: &Url) -> Result<Vec<Block>, PageError> {
        let Representations { markdown, latex, plain, html } = &self.data;
        if let Some(markdown) = markdown.as_ref().or(latex.as_ref()) {
            return prose(markdown, url);
        }
        let text = match (&self.ename, self.text.as_ref().or(plain.as_ref())) {
            (Some(name), _) => format!("{name}: {}", self.evalue.as_deref().unwrap_or_default()),
            (None, lines) => lines.map(Lines::text).unwrap_or_default(),
        };
        // Such as `<IPython.core.display.HTML object>`.
        let is_placeholder = text.is_empty() || (text.starts_with('<') && !text.contains('\n'));
        if let Some(html) = html
            && is_placeholder
        {
            return Ok(super::fragment::blocks(&html.text(), url));
        }
        // A progress bar writes its line again and again.
        let shown = text.lines().map(|line| line.rsplit('\r').find(|state| !state.is_empty()).unwrap_or_default());
        Ok(code(&shown.collect::<Vec<_>>().join("\n"), "output").into_iter().collect())
    }
}
