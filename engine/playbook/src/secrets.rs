//! Finding credentials in a playbook.

use std::sync::LazyLock;

use flow::Json;
use regex::Regex;

use crate::{
    issues::{Issues, Severity},
    recipe::SAVED_FIELDS,
};

/// Playbooks are shared and shown to models, so credentials belong in a session.
pub fn find_secrets(issues: &mut Issues, field: &str, value: &Json) {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(cookies?|authorization|passw(or)?d|secrets?|token|api[-_]?key|private[-_]?key|credentials?|storage_?state)$")
            .expect("a valid pattern")
    });
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            r"\bBearer\s+[\w.~+/=-]{8,}",
            r"\b(Authorization|Cookie):\s+\S",
            r"\b(sk-(ant-|proj-)[\w-]{20,}|sk[-_](live_|test_)?[A-Za-z0-9]{20,}|gh[pousr]_\w{20,}|xox[abp]-[\w-]{10,}|AKIA[A-Z0-9]{16})",
            r"\beyJ[\w-]{8,}\.[\w-]{8,}\.",
            r"-----BEGIN [A-Z ]*PRIVATE KEY",
            r"://\w+:\w+@",
            r"[?&](api_?key|access_token|password)=\w",
        ];
        Regex::new(&format!("(?-u){}", patterns.join("|").replace(r"\S", "[!-~]"))).expect("a valid pattern")
    });
    let is_secret = match value {
        Json::Object(object) => {
            let inner = object.iter().filter(|(key, _)| !field.is_empty() || !SAVED_FIELDS.contains(&key.as_str()));
            inner.for_each(|(key, value)| {
                find_secrets(issues, format!("{field}.{key:.64}").trim_start_matches('.'), value)
            });
            false
        }
        Json::Array(list) => {
            list.iter().for_each(|value| find_secrets(issues, field, value));
            false
        }
        value => value.as_str().is_some_and(|text| VALUE.is_match(text)),
    };
    // A fact or a class of pages may well be called `token`.
    let is_own_name = field.starts_with("knowledge_schema.") || field.starts_with("genome.page_classes.");
    if (is_secret || (!is_own_name && !value.is_null() && KEY.is_match(field))) && issues.0.len() < 20 {
        issues.add(Severity::Unsafe, field, "looks like a secret; keep credentials in a session profile");
    }
}
