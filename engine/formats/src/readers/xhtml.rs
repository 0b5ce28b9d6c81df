//! XHTML, rewritten where XML and HTML differ so that the HTML parser builds the tree that an XML parser would.

use html::Html;
use quick_xml::{escape::partial_escape, events::Event};

use super::{Format, Read, Reader, never};
use crate::{PageError, body::Body, charset::Declaration, limits};

/// In HTML only these elements close themselves.
const VOID_ELEMENTS: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];

pub(super) const READER: Reader = Reader {
    format: Format::Html,
    name: "xhtml",
    has_signature: never,
    is_declared: |body| body.subtype() == "xhtml+xml" || (body.has_syntax("xml") && has_root(body)),
    is_named: |body| body.extension() == "xhtml",
    is_likely: |body| body.start.starts_with("<?xml") && has_root(body),
    read: Read::Html(read),
};

fn has_root(body: &Body) -> bool {
    body.root_element().eq_ignore_ascii_case("html")
}

fn read(body: &Body) -> Result<Html, PageError> {
    let text = body.text(if body.start.starts_with("<?xml") { Declaration::XmlProlog } else { Declaration::HtmlMeta });
    limits::check_parts(&text, limits::tags)?;
    Ok(Html::parse(&as_html(&text), body.url))
}

/// From the first place that is not XML, the rest is left as it is.
fn as_html(xml: &str) -> String {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().check_end_names = false;
    reader.config_mut().allow_unmatched_ends = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut html = String::with_capacity(xml.len());
    let mut copied = 0;
    while let Ok(event) = reader.read_event() {
        let end = reader.buffer_position() as usize;
        let Some(source) = xml.get(copied..end) else { break };
        match event {
            Event::Eof => break,
            Event::Empty(_) => {
                let name = source[1..].split(|c: char| c.is_whitespace() || c == '/').next().unwrap_or_default();
                html.push_str(source);
                if !VOID_ELEMENTS.contains(&&*name.to_ascii_lowercase()) {
                    html.truncate(html.len() - "/>".len());
                    html.extend(["></", name, ">"]);
                }
            }
            Event::CData(_) => html.push_str(&partial_escape(&source["<![CDATA[".len()..source.len() - "]]>".len()])),
            // HTML would end these at their first `>`, and show the rest.
            Event::DocType(_) => html.push_str("<!doctype html>"),
            Event::PI(_) | Event::Decl(_) => {}
            _ => html.push_str(source),
        }
        copied = end;
    }
    html + &xml[copied..]
}
