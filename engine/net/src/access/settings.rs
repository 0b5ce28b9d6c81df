//! Named values, as the environment gives them, and what is wrong with one.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{name}: {problem}")]
pub struct SettingError {
    name: String,
    problem: String,
}

impl SettingError {
    pub fn new(name: &str, problem: impl Display) -> Self {
        Self { name: name.to_owned(), problem: problem.to_string() }
    }
}

/// Has no `Debug`: it holds keys.
#[derive(Clone)]
pub struct Settings(BTreeMap<String, String>);

/// A blank value counts as unset.
impl<N: Into<String>, V: AsRef<str>> FromIterator<(N, V)> for Settings {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let trimmed = variables.into_iter().map(|(name, value)| (name.into(), value.as_ref().trim().to_owned()));
        Self(trimmed.filter(|(_, value)| !value.is_empty()).collect())
    }
}

impl Settings {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, SettingError> {
        self.text(name).map(str::parse).transpose().map_err(|problem| SettingError::new(name, problem))
    }

    pub fn list<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Vec<T>, SettingError> {
        parse_list(self.text(name).unwrap_or_default()).map_err(|problem| SettingError::new(name, problem))
    }

    /// The entry that the setting names, in any letter case. A wrong value is not repeated: it may be a misplaced key.
    pub fn choice<'a, T>(
        &self,
        name: &str,
        choices: impl IntoIterator<Item = (&'a str, T)>,
    ) -> Result<Option<(&'a str, T)>, SettingError> {
        let Some(value) = self.text(name) else { return Ok(None) };
        let mut names = Vec::new();
        for (choice, meaning) in choices {
            if choice.eq_ignore_ascii_case(value) {
                return Ok(Some((choice, meaning)));
            }
            names.push(choice);
        }
        Err(SettingError::new(name, format_args!("expected one of {}", names.join(", "))))
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>, SettingError> {
        let spellings = [("1", true), ("0", false), ("on", true), ("off", false), ("true", true), ("false", false)];
        Ok(self.choice(name, spellings)?.map(|(_, is_on)| is_on))
    }
}

pub(crate) fn parse_list<T: FromStr>(list: &str) -> Result<Vec<T>, T::Err> {
    list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(str::parse).collect()
}
