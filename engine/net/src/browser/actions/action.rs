//! An action, as a caller writes it.

use std::str::FromStr;

use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};

const MAX_ACTION_CHARS: usize = 1000;

/// A label is a visible or accessible name, or `css:SELECTOR`.
#[derive(Clone, Debug)]
pub enum Action {
    Click(String),
    Type { label: String, text: String },
    Select { label: String, option: String },
    Press(&'static KeyDefinition),
    Scroll,
    Wait(String),
}

impl Action {
    /// Whether it may change something on the site, so that it must not be done twice.
    pub fn may_change_site(&self) -> bool {
        !matches!(self, Self::Scroll | Self::Wait(_))
    }
}

impl FromStr for Action {
    /// It continues a sentence that starts with the action.
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        if written.chars().count() > MAX_ACTION_CHARS {
            return Err(format!("is longer than {MAX_ACTION_CHARS} characters"));
        }
        let written = written.trim();
        let (verb, rest) = written.split_once(char::is_whitespace).unwrap_or((written, ""));
        let operand = unquoted(rest);
        match (verb.to_lowercase().as_str(), assignment(rest)) {
            ("click", _) if !operand.is_empty() => Ok(Self::Click(operand)),
            ("type", Some((label, text))) => Ok(Self::Type { label, text }),
            ("select", Some((label, option))) if !option.is_empty() => Ok(Self::Select { label, option }),
            ("press", _) => key(&operand).map(Self::Press).ok_or_else(|| {
                "names no key: write one character, or a name such as Enter, Escape, Tab, Space or ArrowDown".into()
            }),
            ("scroll", _) if operand.is_empty() => Ok(Self::Scroll),
            ("wait", _) if !operand.is_empty() => Ok(Self::Wait(operand)),
            _ => Err("is none of: click LABEL, type LABEL = TEXT, select LABEL = OPTION, press KEY, scroll, wait TEXT"
                .into()),
        }
    }
}

/// The two sides of the first `=` that is not in a selector's brackets.
fn assignment(text: &str) -> Option<(String, String)> {
    let mut depth = 0;
    let (label, value) = text.split_once(|letter| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        letter == '=' && depth <= 0
    })?;
    let label = unquoted(label);
    if label.is_empty() { None } else { Some((label, unquoted(value))) }
}

fn unquoted(text: &str) -> String {
    let text = text.trim();
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inner: &&str| !inner.contains(quote));
    ['"', '\''].into_iter().find_map(inside).unwrap_or(text).to_owned()
}

/// The key of a US keyboard that types a character, or that has a name in any letter case.
pub(super) fn key(name: &str) -> Option<&'static KeyDefinition> {
    let is_named = |key: &&KeyDefinition| match name.len() {
        1 => key.key == name,
        _ => key.key.eq_ignore_ascii_case(name) || key.code.eq_ignore_ascii_case(name),
    };
    // The number pad repeats digits and arrows, with other codes.
    USKEYBOARD_LAYOUT.iter().filter(|key| !key.code.starts_with("Numpad")).find(is_named)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn actions_are_read_as_people_write_them() {
        let parsed = |written: &str| format!("{:?}", written.parse::<Action>().unwrap());
        assert_eq!(parsed(" Click  \"Load more\" "), r#"Click("Load more")"#);
        assert_eq!(parsed("type css:input[name=q] = a = b"), r#"Type { label: "css:input[name=q]", text: "a = b" }"#);
        assert_eq!(parsed("type Search="), r#"Type { label: "Search", text: "" }"#);
        assert!(parsed("press enter").contains("key_code: 13") && parsed("press 5").contains("Digit5"));
        for wrong in
            ["", "click", "type Search", "type = x", "select Size =", "press Hyperspace", "scroll up", "hover a"]
        {
            assert!(wrong.parse::<Action>().is_err(), "{wrong}");
        }
    }
}
