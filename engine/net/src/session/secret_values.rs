//! Which of a session's values are secrets. Sessions also hold plain words, such as a language or a user's name,
//! which a page may rightly show.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderName, ORIGIN, REFERER, USER_AGENT};
use serde_json::Value;

/// A shorter value would turn up in pages by chance.
const MIN_SECRET_BYTES: usize = 6;
/// From this length, letters mixed with digits are unlikely to be a word or a name.
const MIN_MIXED_TOKEN_BYTES: usize = 12;
/// From this length, even a run of only letters or only digits is taken for a token.
const MIN_PLAIN_TOKEN_BYTES: usize = 20;
/// `jsmith42` changes between letters and digits once, `1920x1080` twice and `s3ss10n` four times.
const MIN_TOKEN_CHANGES: usize = 3;
/// How the names of credentials end, without punctuation.
const CREDENTIAL_NAMES: &str = "auth authorization credential credentials csrf jwt key pass passwd password secret sess sessid session \
     sessionid sid signature token xsrf";

pub(super) fn of_header(name: &HeaderName, value: &str) -> Vec<String> {
    let describes_client = [USER_AGENT, REFERER, ORIGIN].contains(name)
        || ["accept", "sec-"].iter().any(|kind| name.as_str().starts_with(kind));
    if describes_client {
        Vec::new()
    } else if names_credential(name.as_str()) {
        of_authorization(value)
    } else {
        value.split(' ').filter(|word| is_token(word)).map(str::to_owned).collect()
    }
}

/// The last word of `Bearer abc` is the secret. That of `Basic …` also holds a password.
pub(super) fn of_authorization(value: &str) -> Vec<String> {
    let (scheme, credential) = value.rsplit_once(' ').unwrap_or(("", value));
    let mut secrets = vec![credential.to_owned()];
    // As in `Token token="abc"`.
    secrets.extend(credential.split(['=', '"', ',']).filter(|part| is_token(part)).map(str::to_owned));
    if scheme.eq_ignore_ascii_case("basic")
        && let Ok(Ok(pair)) = BASE64_STANDARD.decode(credential).map(String::from_utf8)
        && let Some((user, password)) = pair.split_once(':')
    {
        // Some services take a token in place of the user's name.
        if is_token(user) {
            secrets.push(user.to_owned());
        }
        if !is_word(password) {
            secrets.push(password.to_owned());
        }
        if !password.is_empty() {
            secrets.push(pair.clone());
        }
    }
    secrets.retain(|secret| secret.len() >= MIN_SECRET_BYTES);
    secrets
}

/// Of a cookie or an item of local storage, either of which may be percent-encoded or hold JSON.
pub(super) fn of_stored(name: &str, value: &str) -> Vec<String> {
    let decoded = percent_decode_str(value).decode_utf8_lossy();
    if let Ok(json @ (Value::Object(_) | Value::Array(_) | Value::String(_))) = serde_json::from_str(&decoded) {
        return of_json(name, &json);
    }
    let is_credential = names_credential(name) && value.len() >= MIN_SECRET_BYTES;
    if is_token(&decoded) || (is_credential && !is_word(value)) {
        vec![value.to_owned(), decoded.into_owned()]
    } else if is_credential {
        // The word alone may be the page's own, so it is masked only together with its name.
        vec![format!("{name}={value}")]
    } else {
        Vec::new()
    }
}

fn of_json(name: &str, json: &Value) -> Vec<String> {
    match json {
        Value::String(value) => of_stored(name, value),
        Value::Array(items) => items.iter().flat_map(|item| of_json(name, item)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(name, value)| of_json(name, value)).collect(),
        _ => Vec::new(),
    }
}

fn names_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_', '.'], "");
    CREDENTIAL_NAMES.split_whitespace().any(|ending| name.ends_with(ending))
}

/// Whether prose could hold the value by chance.
fn is_word(value: &str) -> bool {
    value.len() < MIN_MIXED_TOKEN_BYTES && value.chars().skip(1).all(char::is_lowercase)
}

/// Whether some run of letters and digits in the value looks random.
fn is_token(value: &str) -> bool {
    if value.len() < MIN_SECRET_BYTES || value.contains(' ') || value.contains("://") {
        return false;
    }
    let mut changes = 0;
    for run in value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        let changes_in_run = run.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
        let min_length = if changes_in_run > 0 { MIN_MIXED_TOKEN_BYTES } else { MIN_PLAIN_TOKEN_BYTES };
        if run.len() >= min_length {
            return true;
        }
        changes += changes_in_run;
    }
    changes >= MIN_TOKEN_CHANGES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_told_from_words() {
        for token in ["s3ss10n", "3f2c9a1e-77b0-4c1d-9e0a-5b6d7c8e9f01", "QwErTyUiOpAsDfGhJkLzXc", "abcdefghijk7"] {
            assert!(is_token(token), "{token}");
        }
        for word in ["production", "jsmith42", "1920x1080", "America/Argentina/Buenos_Aires", "ann2@example.com"] {
            assert!(!is_token(word), "{word}");
        }
    }

    #[test]
    fn a_token_is_found_inside_json() {
        assert!(of_stored("user", r#"{"name":"Ann","access_token":"plum-42"}"#).iter().eq(["plum-42"; 2].iter()));
    }
}
