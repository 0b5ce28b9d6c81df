//! Named values, read from a page's elements.

use doc::markdown::draft::push_visible;
use html::{Html, dom::NodeId};
use serde::Serialize;

use crate::{Schema, schema::Field};

#[derive(Clone, Default)]
pub struct Facts {
    pub facts: Vec<Fact>,
    pub missing: Vec<String>,
    asked: usize,
}

#[derive(Clone, Serialize)]
pub struct Fact {
    name: String,
    value: String,
    selector: String,
}

impl Facts {
    pub fn of(schema: &Schema, html: &Html) -> Result<Self, String> {
        let mut all = Self { asked: schema.fields.len(), ..Self::default() };
        for field in &schema.fields {
            let mut elements =
                html.select(&field.selector).map_err(|error| format!("the selector of `{}` {error}", field.name))?;
            if field.attribute.is_none() {
                // An element's text has that of those inside it.
                elements.dedup_by(|inner, outer| html.dom().contains(*outer, *inner));
                // A hidden element, such as JSON-LD, counts only where nothing else matches.
                if elements.iter().any(|&element| html.visible().keeps(element)) {
                    elements.retain(|&element| html.visible().keeps(element));
                }
            }
            let values = elements.into_iter().filter_map(|element| value(html, element, field));
            let fact = |value| Fact { name: field.name.clone(), value, selector: field.selector.as_str().to_owned() };
            let before = all.facts.len();
            all.facts.extend(values.take(if field.multiple { usize::MAX } else { 1 }).map(fact));
            if all.facts.len() == before {
                all.missing.push(field.name.clone());
            }
        }
        Ok(all)
    }

    /// The share of the schema's fields that were found.
    pub fn confidence(&self) -> f64 {
        ((self.asked - self.missing.len()) as f64 / self.asked as f64 * 100.0).round() / 100.0
    }
}

fn value(html: &Html, element: NodeId, field: &Field) -> Option<String> {
    let Some(name) = field.attribute.as_deref() else {
        return Some(html.text_of(element)).filter(|text| !text.is_empty());
    };
    let mut written = String::new();
    push_visible(&mut written, html.dom().attr(element, name)?);
    let written = written.trim();
    let holds_url = matches!(name, "href" | "src" | "action" | "poster" | "data-src");
    if holds_url && let Some(absolute) = html.resolve(written) {
        return Some(absolute.into());
    }
    Some(written.to_owned())
}
