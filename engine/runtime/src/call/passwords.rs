//! The passwords in a call's URLs. They are taken out of the arguments before any operator runs, and put back only
//! into a request, so no reply, receipt, log or table can repeat them.

use std::{borrow::Cow, sync::LazyLock};

use flow::{Json, Object};
use regex::Regex;
use url::Url;

use super::parse_url;

/// A URL as it was written, less its password. Any other text is unchanged.
pub fn without_password(url: &str) -> Cow<'_, str> {
    static PASSWORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(\s*<?(?i-u:https?)://[^/?#: ]*):[^/?#]*@").expect("a valid pattern"));
    if url.contains('@') { PASSWORD.replace(url, "$1@") } else { Cow::Borrowed(url) }
}

/// The URLs that were given, as they were given, if any has a password.
#[derive(Clone, Default)]
pub struct Passwords(Vec<Url>);

impl Passwords {
    pub fn of<'a>(urls: impl IntoIterator<Item = &'a str>) -> Self {
        let urls: Vec<_> = urls.into_iter().filter_map(|url| parse_url(url).ok()).collect();
        if urls.iter().any(|url| url.password().is_some()) { Self(urls) } else { Self::default() }
    }

    pub fn take_from(arguments: &mut Object) -> Self {
        let texts = texts_of(arguments);
        if texts.iter().all(|text| matches!(without_password(text), Cow::Borrowed(_))) {
            return Self::default();
        }
        let passwords = Self::of(texts.iter().map(|text| text.as_str()));
        for text in texts {
            *text = without_password(text).into_owned();
        }
        passwords
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `url` with the password that was given for its origin and user. A link, which names no user, gets its origin's,
    /// unless the origin was also given without one.
    pub fn restore(&self, url: &Url) -> Option<Url> {
        let of_origin = || self.0.iter().filter(|given| given.origin() == url.origin());
        let given = match of_origin().find(|given| given.username() == url.username()) {
            Some(given) => given,
            None if url.username().is_empty() => of_origin().next()?,
            None => return None,
        };
        let mut url = url.clone();
        url.set_username(given.username()).ok()?;
        url.set_password(Some(given.password()?)).ok()?;
        Some(url)
    }
}

/// Where an argument can name a page to read: by itself, in a list, or in a field of a list's item. What lies deeper,
/// such as the signed part of a receipt, is data.
fn texts_of(arguments: &mut Object) -> Vec<&mut String> {
    let mut values = Vec::new();
    for argument in arguments.values_mut() {
        let Json::Array(items) = argument else {
            values.push(argument);
            continue;
        };
        for item in items {
            match item {
                Json::Object(fields) => values.extend(fields.values_mut()),
                item => values.push(item),
            }
        }
    }
    values.into_iter().filter_map(|value| if let Json::String(text) = value { Some(text) } else { None }).collect()
}

#[cfg(test)]
mod tests {
    use flow::object;
    use serde_json::json;

    use super::*;

    #[test]
    fn each_user_gets_their_own_password_back_on_their_own_origin() {
        let mut arguments =
            object(json!({ "urls": ["https://ann:p@1@a.test/x"], "pages": [{ "url": "https://bob:p2@a.test/" }] }));
        let passwords = Passwords::take_from(&mut arguments);
        let expected = json!({ "urls": ["https://ann@a.test/x"], "pages": [{ "url": "https://bob@a.test/" }] });
        assert_eq!(arguments, object(expected));
        let restored = |url: &str| passwords.restore(&url.parse().unwrap()).map(String::from);
        assert_eq!(restored("https://bob@a.test/y").as_deref(), Some("https://bob:p2@a.test/y"));
        assert_eq!(restored("https://a.test/y").as_deref(), Some("https://ann:p%401@a.test/y"));
        assert_eq!(["http://ann@a.test/", "https://b.test/", "https://eve@a.test/"].map(restored), [None, None, None]);
    }
}
