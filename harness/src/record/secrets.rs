//! Which values of the environment are secrets, and writing a value as TOML without them.

use std::{collections::BTreeSet, sync::LazyLock};

use indexmap::IndexMap;
use regex::Regex;
use serde_json::Value;

use crate::mask::{Mask, spellings};

/// A shorter value is a switch such as `true`, and would be found in ordinary text.
const MIN_SECRET_CHARS: usize = 6;
/// From this length, one word of letters and digits is taken for a key whatever its variable is called.
const MIN_KEY_CHARS: usize = 20;

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)secret|token|passw|credential|cookie|(key|auth|authorization|pass|_pwd|_pat|dsn)s?(_|$)")
        .expect("a valid pattern")
});
static URL_WITH_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"://[^/@\s]*:[^/@\s]+@").expect("a valid pattern"));

pub struct Secrets {
    /// A variable's name and value. The longest value is first, since it may hold a shorter one.
    all: Vec<(String, String)>,
}

impl Secrets {
    /// A header with no secret of the environment in it is a secret itself, under the name `MCP_HEADER_…`.
    pub fn among(variables: impl Iterator<Item = (String, String)>, headers: &IndexMap<String, String>) -> Self {
        let mut all: Vec<_> = variables.filter(|(name, value)| is_secret(name, value)).collect();
        for (name, value) in headers {
            // Of `Bearer abc`, the server may repeat the token alone.
            let token = match value.split_once(' ') {
                Some((scheme, token)) if scheme.chars().all(char::is_alphabetic) => token,
                _ => value,
            };
            let variable = format!("MCP_HEADER_{}", name.to_ascii_uppercase().replace('-', "_"));
            if is_secret(&variable, token) && !all.iter().any(|(_, secret)| secret == token) {
                all.push((variable, token.to_owned()));
            }
        }
        all.sort_by_key(|(name, value)| (std::cmp::Reverse(value.len()), name.clone()));
        Self { all }
    }

    /// In the order in which they have to be applied.
    pub fn masks(&self, names: &BTreeSet<String>) -> Vec<(&str, Mask)> {
        let used = self.all.iter().filter(|(name, _)| names.contains(name));
        used.map(|(name, value)| (name.as_str(), Mask::secret(name, value))).collect()
    }

    /// The variables whose values occur in a value.
    pub fn found_in(&self, value: &Value) -> Vec<String> {
        let json = value.to_string();
        let occurs = |secret: &str| {
            spellings(secret).iter().flat_map(|spelling| spellings(spelling)).any(|spelling| json.contains(&spelling))
        };
        self.all.iter().filter(|(_, secret)| occurs(secret)).map(|(name, _)| name.clone()).collect()
    }

    /// TOML that gives the value back when its placeholders are filled in.
    pub fn toml(&self, value: &Value) -> toml::Value {
        match value {
            Value::Null => "{null}".into(),
            Value::Bool(flag) => (*flag).into(),
            Value::Number(number) => number.as_i64().map_or(number.as_f64().unwrap_or_default().into(), Into::into),
            Value::String(text) => template(text, &self.all).into(),
            Value::Array(items) => toml::Value::Array(items.iter().map(|item| self.toml(item)).collect()),
            Value::Object(fields) => toml::Value::Table(
                fields.iter().map(|(name, field)| (template(name, &self.all), self.toml(field))).collect(),
            ),
        }
    }
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_key_char = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_' | '+' | '=');
    let looks_like_key = value.len() >= MIN_KEY_CHARS
        && value.chars().all(is_key_char)
        && value.contains(|letter: char| letter.is_ascii_digit())
        && value.contains(char::is_alphabetic);
    value.len() >= MIN_SECRET_CHARS
        && (SECRET_NAME.is_match(name) || looks_like_key || URL_WITH_PASSWORD.is_match(value))
}

/// Text with a placeholder for each secret, and its own braces doubled.
fn template(text: &str, secrets: &[(String, String)]) -> String {
    let present: Vec<_> = secrets
        .iter()
        .flat_map(|(name, secret)| spellings(secret).into_iter().map(move |spelling| (name, spelling)))
        .filter(|(_, spelling)| text.contains(spelling))
        .collect();
    let mut written = String::new();
    let mut open_braces = 0_usize;
    let mut rest = text;
    while let Some(letter) = rest.chars().next() {
        if let Some((name, spelling)) = present.iter().find(|(_, spelling)| rest.starts_with(spelling)) {
            written.push_str(&format!("{{env.{name}}}"));
            rest = &rest[spelling.len()..];
            continue;
        }
        written.push(letter);
        if letter == '{' {
            open_braces += 1;
            written.push(letter);
        } else if letter == '}' && open_braces > 0 {
            open_braces -= 1;
            written.push(letter);
        }
        rest = &rest[letter.len_utf8()..];
    }
    written
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;
    use crate::values::Values;

    #[test]
    fn a_secret_is_known_by_its_name_or_its_look() {
        for (name, value, secret) in [
            ("SHOP_API_KEY", "plum-jam", true),
            ("PGPASSWORD", "plum-jam", true),
            ("SHOP", "ab12cd34ef56gh78ij90kl", true),
            ("DATABASE_URL", "postgres://me:plum@db/shop", true),
            ("USE_AUTH", "true", false),
            ("PWD", "/home/me/shop2/with/a/long/path", false),
            ("GIT_AUTHOR_NAME", "Harbour Master", false),
        ] {
            assert_eq!(is_secret(name, value), secret, "{name}");
        }
    }

    #[test]
    fn a_secret_header_is_written_as_a_variable() {
        let headers = [("Authorization", "Bearer plum-jam"), ("Cookie", "sid=pear; n=1"), ("X-Tenant", "harbour")];
        let headers = headers.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let written = Secrets::among(std::iter::empty(), &headers).toml(&json!(headers));
        assert_eq!(written["Authorization"].as_str(), Some("Bearer {env.MCP_HEADER_AUTHORIZATION}"));
        assert_eq!(written["Cookie"].as_str(), Some("{env.MCP_HEADER_COOKIE}"));
        assert_eq!(written["X-Tenant"].as_str(), Some("harbour"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn written_text_is_filled_back_to_itself(text in r#"(\{|\}|base|env\.KEY|null|a\.b|plum-jam|é|"|\n){0,12}"#) {
            let secrets = Secrets { all: vec![("KEY".into(), "plum-jam".into())] };
            let line = format!("args = {}", secrets.toml(&json!({&text: [&text]})));
            prop_assert!(!line.contains("plum-jam"));

            let mut values = Values::default();
            values.set("base", "http://h");
            values.set("null", Value::Null);
            values.set("env", json!({"KEY": "plum-jam"}));
            let written: Value = toml::from_str(&line).unwrap();
            prop_assert_eq!(values.fill(&written["args"]).unwrap(), json!({&text: [&text]}));
        }
    }
}
