//! Which `OCCAM_*` environment variables there are.

use std::{
    env,
    path::{Path, PathBuf},
};

use indexmap::IndexMap;
use net::{SettingError, Settings};

/// The settings that hold a path, or several as in `PATH`.
const PATHS: [&str; 5] =
    ["OCCAM_STATE_DIR", "OCCAM_SPECS_DIR", "OCCAM_PLAYBOOKS_PATH", "OCCAM_MODELS_DIR", "OCCAM_BROWSER_EXECUTABLE_PATH"];

pub fn from_env() -> Result<Settings, SettingError> {
    checked(variables())
}

pub fn variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
}

/// A mistyped name is an error, since the setting would silently have no effect.
pub fn checked(variables: impl IntoIterator<Item = (String, String)>) -> Result<Settings, SettingError> {
    let settings = Settings::from_iter(variables.into_iter().map(|variable| with_paths(variable, at_home)));
    let known = manual();
    let is_unknown = |name: &&str| name.to_ascii_uppercase().starts_with("OCCAM_") && !known.contains_key(*name);
    if let Some(name) = settings.names().find(is_unknown) {
        let bare = known.keys().map(|known| &known["OCCAM_".len()..]);
        let hint = flow::did_you_mean(&name["OCCAM_".len()..], bare).map(|hint| hint.replacen('`', "`OCCAM_", 1));
        return Err(SettingError::new(
            name,
            format_args!("no such setting; {}", hint.as_deref().unwrap_or("unset it")),
        ));
    }
    Ok(settings)
}

/// A path with its `~` expanded, since no shell does that for an MCP host's config file.
pub fn at_home(path: &Path) -> Option<PathBuf> {
    Some(dirs::home_dir()?.join(path.strip_prefix("~").ok()?))
}

pub fn holds_paths(name: &str) -> bool {
    PATHS.contains(&name)
}

/// A variable with each path that it holds replaced, where `change` gives another.
pub fn with_paths((name, value): (String, String), change: impl Fn(&Path) -> Option<PathBuf>) -> (String, String) {
    if !holds_paths(&name) {
        return (name, value);
    }
    let paths = env::split_paths(value.trim()).map(|path| change(&path).unwrap_or(path));
    let changed = env::join_paths(paths).ok().and_then(|paths| paths.into_string().ok());
    (name, changed.unwrap_or(value))
}

/// Each setting's name and meaning.
pub fn manual() -> IndexMap<String, String> {
    toml::from_str(include_str!("settings.toml")).expect("the table of settings is valid")
}
