//! The budget is what the model pays: the one place that holds a whole reply to it.
//!
//! Operators size their own text and lists, so this usually has nothing to do. What it does cut is what a page or a
//! caller made long without limit, such as a title or the facts of a selector.

use doc::{text::shortened, tokens};
use fit::largest;
use flow::{Json, Object};
use indexmap::IndexMap;
use serde::{Serialize, Serializer};

/// Hosts cut a longer reply, or move it to a file.
pub const MAX_REPLY_BYTES: usize = 48_000;
/// With this, a list within the default budget is within [`MAX_REPLY_BYTES`] too.
pub(super) const MAX_BYTES_PER_TOKEN: usize = 5;
/// What a reply may take beside its budget and a quarter of that.
const ENVELOPE_TOKENS: usize = 250;
/// What each URL that the caller named adds to that.
const TOKENS_PER_URL: usize = 80;
/// What a read's reply needs beside its Markdown and sidecars, once its texts and lists are at their shortest.
const READ_ENVELOPE_TOKENS: usize = 290;
/// Texts are shortened to this before any list is cut, and below it only as a last resort.
const USUAL_TEXT_CHARS: usize = 200;
const MIN_TEXT_CHARS: usize = 24;

/// These come on top of the budget, since the caller asked for a second copy or for something to hand on whole.
const UNCOUNTED: [&str; 5] = ["signed", "capsule", "translatedMarkdown", "history", "manifest"];
/// These are of no use in part, or are signed or counted as they are.
const WHOLE: [&str; 13] = [
    "receipt",
    "receipts",
    "contentHash",
    "nextCursor",
    "proof",
    "combined",
    "diff",
    "warnings",
    "agentMeta",
    "code",
    "reasons",
    "sharedWith",
    "in",
];
/// The same, in an object that has been fitted to the budget.
const FITTED: [&str; 7] = ["markdown", "excerpt", "blocks", "tables", "feed", "chunks", "toc"];

/// What a whole reply may cost.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub budget: usize,
    /// How many URLs the caller named.
    pub urls: usize,
    /// `None` if the caller chose the budget, and so knows what its host takes.
    pub bytes: Option<usize>,
}

impl Allowance {
    pub fn tokens(&self) -> usize {
        self.budget + self.budget / 4 + ENVELOPE_TOKENS + TOKENS_PER_URL * self.urls
    }

    /// A spec may set a larger budget of its own, for text that is then signed as it is.
    pub fn covering(self, reply: &Object) -> Self {
        let spent = flow::field(reply, "compile.tokens").or(flow::field(reply, "stats.tokens"));
        match spent.and_then(Json::as_u64) {
            Some(spent) if spent as usize > self.budget => Self { budget: spent as usize, bytes: None, ..self },
            _ => self,
        }
    }

    /// What is left for the Markdown, sidecars and diff of one page.
    pub fn room_in_a_read(&self) -> usize {
        self.tokens().saturating_sub(READ_ENVELOPE_TOKENS).max(self.budget)
    }

    /// Whether a reply is within it whatever its tokens are, which spares counting them.
    pub fn surely_holds(&self, reply: &Object) -> bool {
        self.holds(reply, |_| false)
    }

    fn holds(&self, reply: &Object, tokens_fit: impl FnOnce(&str) -> bool) -> bool {
        let text = serde_json::to_string(&Counted(reply)).expect("JSON values serialize");
        self.bytes.is_none_or(|bytes| text.len() <= bytes) && (text.len() <= self.tokens() || tokens_fit(&text))
    }

    fn fits(&self, reply: &Object) -> bool {
        self.holds(reply, |text| {
            estimate(reply).is_some_and(|tokens| tokens <= self.tokens()) || tokens::count(text) <= self.tokens()
        })
    }

    /// Shortens texts and lists until the reply fits, and has it say so.
    pub fn hold(&self, reply: Object) -> Object {
        if self.fits(&reply) {
            return reply;
        }
        // Each stage keeps all that it can, and the next is tried only if the least of this one is too much.
        let max_chars = self.tokens() * 2 * MAX_BYTES_PER_TOKEN;
        let usual = Trim { chars: USUAL_TEXT_CHARS, items: usize::MAX, fitted_items: usize::MAX };
        let stages: [(usize, &dyn Fn(usize) -> Trim); 4] = [
            (max_chars, &|more| Trim { chars: USUAL_TEXT_CHARS + more, ..usual }),
            (self.tokens(), &|more| Trim { items: 1 + more, ..usual }),
            (USUAL_TEXT_CHARS, &|more| Trim { chars: MIN_TEXT_CHARS + more, items: 1, ..usual }),
            (self.tokens(), &|more| Trim { chars: MIN_TEXT_CHARS, items: 1, fitted_items: 1 + more }),
        ];
        for (max_more, trim) in stages {
            let fits = |more| self.fits(&trim(more).applied_to(&reply));
            if fits(0) {
                return trim(largest(max_more, fits)).applied_to(&reply);
            }
        }
        // What has to stay whole is too much by itself, so cutting the rest to nothing would only do harm.
        Trim { items: self.tokens() / 10, ..usual }.applied_to(&reply)
    }
}

/// No less than the tokens of some Markdown inside a JSON string, given those of the Markdown itself.
pub fn escaped_tokens_at_most(markdown: &str, tokens: usize) -> usize {
    let extra = |byte| match byte {
        b'\n' | b'\t' | b'"' | b'\\' => 2,
        ..b' ' => 5,
        _ => 0,
    };
    tokens + markdown.bytes().map(extra).sum::<usize>() + 2
}

/// No less than the tokens of a read's reply, without counting those of its Markdown again.
fn estimate(reply: &Object) -> Option<usize> {
    let markdown = reply.get("markdown")?.as_str()?;
    let compiled = reply.get("compile")?["tokens"].as_u64()?;
    let rest: IndexMap<_, _> = counted_fields(reply).filter(|(name, _)| *name != "markdown").collect();
    Some(escaped_tokens_at_most(markdown, compiled as usize) + tokens::count_json(&rest) + 4)
}

fn counted_fields(fields: &Object) -> impl Iterator<Item = (&str, CountedValue<'_>)> {
    let all = fields.iter().map(|(name, value)| (name.as_str(), CountedValue(value)));
    all.filter(|(name, _)| !UNCOUNTED.contains(name))
}

/// An object without what is [`UNCOUNTED`], at any depth.
struct Counted<'a>(&'a Object);

impl Serialize for Counted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(counted_fields(self.0))
    }
}

struct CountedValue<'a>(&'a Json);

impl Serialize for CountedValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Json::Object(fields) => Counted(fields).serialize(serializer),
            Json::Array(items) => serializer.collect_seq(items.iter().map(CountedValue)),
            plain => plain.serialize(serializer),
        }
    }
}

/// How long each text and list may be.
#[derive(Clone, Copy)]
struct Trim {
    chars: usize,
    items: usize,
    /// Of a list of fitted excerpts, which are what the budget was spent on.
    fitted_items: usize,
}

/// What a [`Trim`] took.
#[derive(Default)]
struct Taken {
    /// How many items each list has lost, by its name.
    items: Object,
    /// The names of the texts that were shortened.
    texts: Vec<String>,
}

impl Trim {
    fn applied_to(self, reply: &Object) -> Object {
        let mut taken = Taken::default();
        let mut trimmed = self.object(reply, &mut taken);
        // A manifest covers its rows as they are.
        if reply.contains_key("manifest") || (taken.items.is_empty() && taken.texts.is_empty()) {
            return reply.clone();
        }
        if !taken.items.is_empty() {
            trimmed.insert("leftOut".into(), taken.items.into());
        }
        if !taken.texts.is_empty() {
            trimmed.insert("shortened".into(), taken.texts.into());
        }
        flow::warn(&mut trimmed, "reply_trimmed");
        trimmed
    }

    fn object(self, fields: &Object, taken: &mut Taken) -> Object {
        let is_whole = |name: &str| {
            UNCOUNTED.contains(&name)
                || WHOLE.contains(&name)
                || (is_fitted(fields) && FITTED.contains(&name))
                || (name == "text" && fields.contains_key("proof"))
        };
        let field = |(name, value): (&String, &Json)| {
            (name.clone(), if is_whole(name) { value.clone() } else { self.value(name, value, taken) })
        };
        fields.iter().map(field).collect()
    }

    fn value(self, name: &str, value: &Json, taken: &mut Taken) -> Json {
        match value {
            Json::String(text) if text.len() > self.chars => {
                let short = shortened(text, self.chars);
                if short != *text && !taken.texts.iter().any(|known| known == name) {
                    taken.texts.push(name.to_owned());
                }
                short.into()
            }
            Json::Array(items) => {
                let holds_excerpts = items.iter().filter_map(Json::as_object).any(is_fitted);
                let kept = items.len().min(if holds_excerpts { self.fitted_items } else { self.items });
                if kept < items.len() {
                    let before = taken.items.get(name).and_then(Json::as_u64).unwrap_or(0);
                    taken.items.insert(name.to_owned(), (before + (items.len() - kept) as u64).into());
                }
                items[..kept].iter().map(|item| self.value(name, item, taken)).collect()
            }
            Json::Object(fields) => self.object(fields, taken).into(),
            plain => plain.clone(),
        }
    }
}

fn is_fitted(fields: &Object) -> bool {
    fields.contains_key("compile") || (fields.contains_key("excerpt") && fields.contains_key("tokens"))
}

#[cfg(test)]
mod tests {
    use flow::object;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const SMALL: Allowance = Allowance { budget: 128, urls: 1, bytes: None };

    #[test]
    fn what_a_page_inflates_is_cut_and_named_and_signed_text_is_not() {
        let markdown = "Tides rise. ".repeat(40);
        let sections: Vec<_> = (0..500).map(|n| format!("Section {n}")).collect();
        let compile = json!({ "tokens": tokens::count(&markdown), "omitted": { "sections": sections } });
        let reply =
            SMALL.hold(object(json!({ "title": "tide ".repeat(9000), "markdown": markdown, "compile": compile })));
        assert!(tokens::count_json(&reply) <= SMALL.tokens());
        assert_eq!((&reply["markdown"], &reply["shortened"]), (&json!(markdown), &json!(["title"])));
        let kept = reply["compile"]["omitted"]["sections"].as_array().unwrap().len();
        assert_eq!(reply["leftOut"], json!({ "sections": 500 - kept }));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn escaping_costs_no_more_than_is_reckoned(markdown in "([a-z]{1,8}|[ \n\t\"\\\\\r\u{1}.`#|é語-]){0,80}") {
            let reckoned = escaped_tokens_at_most(&markdown, tokens::count(&markdown));
            prop_assert!(tokens::count_json(&markdown) <= reckoned);
        }
    }
}
