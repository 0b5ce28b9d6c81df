//! Finding credentials in a playbook.

use std::sync::LazyLock;

use flow::Json;
use regex::Regex;

use crate::{
    issues::{Issues, Severity},
    recipe::SAVED_FIELDS,
};

/// Past this many issues, no more secrets are listed.
const MAX_ISSUES: usize = 20;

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
    match value {
        Json::Object(object) => {
            for (key, inner) in object {
                let is_from_saving = field.is_empty() && SAVED_FIELDS.contains(&key.as_str());
                if !is_from_saving {
                    find_secrets(issues, format!("{field}.{key:.64}").trim_start_matches('.'), inner);
                }
            }
        }
        Json::Array(list) => {
            for element in list {
                find_secrets(issues, field, element);
            }
        }
        _ => {}
    }
    let has_secret_value = value.as_str().is_some_and(|text| VALUE.is_match(text));
    // A fact or a class of pages may well be called `token`.
    let is_own_name = field.starts_with("knowledge_schema.") || field.starts_with("genome.page_classes.");
    let has_secret_name = !is_own_name && !value.is_null() && KEY.is_match(field);
    if (has_secret_value || has_secret_name) && issues.0.len() < MAX_ISSUES {
        issues.add(Severity::Unsafe, field, "looks like a secret; keep credentials in a session profile");
    }
}
