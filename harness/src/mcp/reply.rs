//! The result of a request, and the ways in which a case looks at a tool's.

use serde_json::{Value, json};

/// The result of a request, and the progress that was reported on the way.
#[derive(Debug)]
pub struct Reply {
    pub result: Value,
    pub progress: Vec<Value>,
}

/// What a tool's result has besides its [`Reply::value`].
#[derive(Debug, Clone)]
pub struct Views {
    parts: Value,
    /// What a snapshot keeps.
    pub pinned: Value,
}

impl Views {
    /// The object in which to look `field` up. Four names mean the same part of every result, whatever fields the
    /// tool's own JSON has.
    pub fn holder<'a>(views: Option<&'a Self>, value: &'a Value, field: &str) -> &'a Value {
        match views {
            Some(views) if matches!(field, "text" | "isError" | "json" | "structuredContent") => &views.parts,
            _ => value,
        }
    }
}

impl Reply {
    pub fn is_error(&self) -> bool {
        self.result["isError"] == true
    }

    /// A tool's answer: its text if that is a JSON object, else `{text, isError}`.
    pub fn value(&self) -> Value {
        let text = self.text();
        match serde_json::from_str(&text) {
            Ok(object @ Value::Object(_)) => object,
            _ => json!({"text": text, "isError": self.is_error()}),
        }
    }

    pub(crate) fn views(&self) -> Views {
        let text = self.text();
        let mut parts = json!({"text": text, "isError": self.is_error()});
        if let Ok(json) = serde_json::from_str(&text) {
            parts["json"] = json;
        }
        if let Some(structured) = self.result.get("structuredContent") {
            parts["structuredContent"] = structured.clone();
        }
        Views { parts, pinned: self.pinned() }
    }

    fn pinned(&self) -> Value {
        let structured = self.result.get("structuredContent");
        let is_bare_text = |block: &Value| block["type"] == "text" && block.get("annotations").is_none();
        if structured.is_none() && self.blocks().all(is_bare_text) {
            return self.value();
        }
        let content: Value = self.blocks().map(with_parsed_text).collect();
        let mut pinned = json!({"content": content, "isError": self.is_error()});
        if let Some(structured) = structured {
            pinned["structuredContent"] = structured.clone();
        }
        pinned
    }

    fn blocks(&self) -> impl Iterator<Item = &Value> {
        self.result["content"].as_array().into_iter().flatten()
    }

    fn text(&self) -> String {
        self.blocks().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
    }
}

/// Text that is a JSON object or list becomes `json`, so that field masks reach into it and a diff has lines.
fn with_parsed_text(block: &Value) -> Value {
    let mut block = block.clone();
    if let Some(Ok(json @ (Value::Object(_) | Value::Array(_)))) = block["text"].as_str().map(serde_json::from_str)
        && let Some(fields) = block.as_object_mut()
    {
        fields.shift_remove("text");
        fields.insert("json".into(), json);
    }
    block
}
