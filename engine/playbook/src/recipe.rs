//! The playbook format: reading it is also linting it.

use std::sync::Arc;

use doc::Content;
use flow::{Json, Object};
use html::{Html, Selector, dom::NodeId};
use indexmap::IndexMap;
use net::{HostPattern, Policy};
use url::Url;

use crate::{
    issues::{Issues, Severity},
    schema::Schema,
    secrets::find_secrets,
};

const MAX_BYTES: usize = 256 << 10;
const MAX_ID_BYTES: usize = 100;
/// What saving adds to a playbook.
pub const SAVED_FIELDS: [&str; 5] = ["verify", "savedAt", "keyId", "alg", "sig"];
const FIELDS: [&str; 9] =
    ["schema_version", "id", "hosts", "description", "meta", "routing", "extract", "genome", "knowledge_schema"];

/// A playbook as far as it could be read. It may be applied only if `issues` has no fault.
#[derive(Default)]
pub struct Recipe {
    pub json: Object,
    pub issues: Issues,
    pub id: String,
    pub backend: Option<Policy>,
    pub content: Vec<Selector>,
    pub schemas: IndexMap<String, Arc<Schema>>,
    hosts: Vec<HostPattern>,
    remove: Vec<Selector>,
    page_classes: Vec<(String, String)>,
}

impl Recipe {
    /// From the playbook itself or from its text.
    pub fn read(json: Json) -> Self {
        let mut recipe = Self::default();
        let parsed = match json {
            Json::String(text) => serde_json::from_str(text.trim_start_matches('\u{feff}')),
            json => Ok(json),
        };
        match parsed {
            Ok(json) if json.to_string().len() > MAX_BYTES => {
                recipe.issues.error("playbook_json", format_args!("is larger than the limit of {MAX_BYTES} bytes"));
            }
            Ok(json @ Json::Object(_)) => recipe.fill(json),
            Ok(_) => recipe.issues.error("playbook_json", "must be a JSON object"),
            Err(error) => recipe.issues.error("playbook_json", format_args!("is not JSON: {error}")),
        }
        recipe
    }

    fn fill(&mut self, json: Json) {
        let issues = &mut self.issues;
        find_secrets(issues, "", &json);
        if issues.fault().is_some() {
            // Any other message could quote the secret.
            return;
        }
        issues.object_of("", &json, &[&FIELDS[..], &SAVED_FIELDS].concat());
        let version = issues.text("schema_version", &json["schema_version"]);
        if version.is_some_and(|version| version.split('.').next() != Some("1")) {
            issues.error("schema_version", "must be \"1.0\"");
        }
        self.id = issues.text("id", &json["id"]).unwrap_or_default().to_owned();
        check_id(issues, &self.id);
        self.hosts = issues.list("hosts", &json["hosts"], read_host).concat();
        if json["hosts"].is_null() || json["hosts"].as_array().is_some_and(Vec::is_empty) {
            issues.error("hosts", "must name at least one host");
        }

        issues.object_of("routing", &json["routing"], &["preferred_backend"]);
        self.backend = serde_json::from_value(json["routing"]["preferred_backend"].clone()).unwrap_or_else(|_| {
            issues.error("routing.preferred_backend", "must be http, browser or http_then_browser");
            None
        });
        issues.object_of("extract", &json["extract"], &["contentSelectors", "removeSelectors"]);
        self.content = issues.list("extract.contentSelectors", &json["extract"]["contentSelectors"], Issues::selector);
        self.remove = issues.list("extract.removeSelectors", &json["extract"]["removeSelectors"], Issues::selector);

        issues.object_of("genome", &json["genome"], &["page_classes"]);
        for (class, pattern) in issues.entries("genome.page_classes", &json["genome"]["page_classes"]) {
            let field = format!("genome.page_classes.{class}");
            match issues.text(&field, pattern) {
                Some(pattern) if pattern.starts_with(['/', '*']) => {
                    self.page_classes.push((class.clone(), pattern.to_owned()))
                }
                Some(_) => issues.error(&field, "must be a path such as /p/*"),
                None => {}
            }
        }
        for (class, schema) in issues.entries("knowledge_schema", &json["knowledge_schema"]) {
            let field = format!("knowledge_schema.{class}");
            if class != "default" && self.page_classes.iter().all(|(known, _)| known != class) {
                issues.warn(&field, "is never used: genome.page_classes has no such class");
            }
            let schema = Schema::read(issues, &field, schema);
            if !schema.fields.is_empty() {
                self.schemas.insert(class.clone(), Arc::new(schema));
            }
        }
        if self.issues.fault().is_none() && self.backend.is_none() && !self.shapes_content() && self.schemas.is_empty()
        {
            self.issues
                .warn("extract", "has no selectors, and there is no routing or schema: the playbook changes nothing");
        }
        if let Json::Object(json) = json {
            self.json = json;
        }
    }

    /// How closely the playbook fits this URL's host, to sort by: an exact name beats a wildcard, and then a longer
    /// pattern a shorter. `None` if it is not for that host.
    pub fn fit(&self, url: &Url) -> Option<(bool, usize)> {
        let patterns = self.hosts.iter().filter(|pattern| pattern.matches(url)).map(HostPattern::to_string);
        patterns.map(|pattern| (!pattern.starts_with('*'), pattern.len())).max()
    }

    pub fn shapes_content(&self) -> bool {
        !self.content.is_empty() || !self.remove.is_empty()
    }

    /// What the selectors make of a page; `None` if content selectors find nothing to read, or any is too costly.
    pub fn content_of(&self, html: &Html) -> Option<Content> {
        let removed =
            self.remove.iter().map(|selector| html.select(selector).ok()).collect::<Option<Vec<_>>>()?.concat();
        if self.content.is_empty() {
            return Some(html.content_without(&removed));
        }
        // A selector that only finds something around an earlier one's element is a fallback, and not needed.
        let mut roots: Vec<NodeId> = Vec::new();
        for selector in &self.content {
            let holds_earlier = |&node: &NodeId| {
                let next_root = roots.get(roots.partition_point(|&root| root < node));
                next_root.is_some_and(|&root| html.dom().contains(node, root))
            };
            let found: Vec<_> = html.select(selector).ok()?.into_iter().filter(|node| !holds_earlier(node)).collect();
            roots.extend(found);
            roots.sort_unstable();
        }
        Some(html.content_within(&roots, &removed)).filter(|content| !content.blocks.is_empty())
    }

    /// The class with the longest pattern that fits the URL.
    pub fn page_class(&self, url: &Url) -> Option<&str> {
        let fits = |pattern: &str| {
            let end = if pattern.contains('?') { url::Position::AfterQuery } else { url::Position::AfterPath };
            glob(pattern, &url[url::Position::BeforePath..end])
        };
        let fitting = self.page_classes.iter().rev().filter(|(_, pattern)| fits(pattern));
        fitting.max_by_key(|(_, pattern)| pattern.replace('*', "").len()).map(|(class, _)| class.as_str())
    }

    pub fn schema_for(&self, url: &Url) -> Option<&Arc<Schema>> {
        self.page_class(url).and_then(|class| self.schemas.get(class)).or_else(|| self.schemas.get("default"))
    }
}

/// A host stands for its `www.` as well, and the other way round.
fn read_host(issues: &mut Issues, field: &str, value: &Json) -> Option<Vec<HostPattern>> {
    let text = issues.text(field, value)?.to_lowercase();
    let twin = text.strip_prefix("www.").map_or_else(|| format!("www.{text}"), str::to_owned);
    let problem = "must be a host such as shop.example or *.shop.example, without scheme or path";
    let Ok(host) = text.parse() else {
        issues.error(field, problem);
        return None;
    };
    Some([host].into_iter().chain(twin.parse().ok()).collect())
}

/// `*` stands for any run of characters.
fn glob(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut between) = text.strip_prefix(first).and_then(|text| text.strip_suffix(last)) else { return false };
    for part in middle.split('*') {
        let Some((_, after)) = between.split_once(part) else { return false };
        between = after;
    }
    true
}

/// The id names the saved file.
fn check_id(issues: &mut Issues, id: &str) {
    if id.contains(['/', '\\', ':']) || id.contains("..") || id.starts_with(['.', '~']) {
        issues.add(Severity::Unsafe, "id", "must be a name, not a path");
    } else if id.len() > MAX_ID_BYTES || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    {
        issues
            .error("id", format_args!("must be at most {MAX_ID_BYTES} letters, digits, dots, hyphens and underscores"));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_star_is_any_run_of_characters() {
        for (pattern, text, expected) in [
            ("/p/*", "/p/1/b", true),
            ("/p/*", "/q/p/1", false),
            ("/*/a/*.html", "/x/a/y.html", true),
            ("/a*a", "/a", false),
            ("/a", "/ab", false),
        ] {
            assert_eq!(glob(pattern, text), expected, "{pattern} {text}");
        }
    }

    #[test]
    fn a_host_covers_its_www_and_only_with_a_star_its_subdomains() {
        let recipe = Recipe::read(json!({ "hosts": ["Shop.example", "*.docs.example", "[::1]:81"] }));
        let fits = |host| recipe.fit(&format!("http://{host}/").parse().unwrap()).is_some();
        assert_eq!(["www.shop.example", "docs.example", "a.docs.example", "[::1]:81"].map(fits), [true; 4]);
        assert_eq!(["a.shop.example", "myshop.example", "mydocs.example", "[::1]"].map(fits), [false; 4]);
    }
}
