//! Which tools there are: the embedded specs, the user's own, and the profile that lists them.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use flow::{Chain, Header, Library, Mistake, Plan, Spec};
use include_dir::{Dir, include_dir};
use runtime::{SettingError, Settings};
use serde::Deserialize;

use crate::terminal;

static SPECS: Dir = include_dir!("$CARGO_MANIFEST_DIR/specs");

/// Each lists the tools of those before it too.
const PROFILES: [&str; 4] = ["reader", "researcher", "auditor", "full"];
/// Kept for built-in tools, so that a user's spec can never be taken for one, nor clash with a later one.
const BUILT_IN_PREFIX: &str = "occam_";
const MAX_SPEC_BYTES: u64 = 1 << 20;

/// Why a user's spec is not among the tools.
pub enum Fault {
    Unreadable(PathBuf, String),
    Mistake(Mistake),
}

pub struct Catalog {
    pub library: Library,
    /// Parsed, and not yet checked.
    specs: Vec<Arc<Spec>>,
    pub faults: Vec<Fault>,
}

impl Catalog {
    pub fn built_in() -> Self {
        #[derive(Deserialize)]
        struct Chains {
            chain: Vec<Chain>,
        }
        let mut catalog = Self { library: ops::library(), specs: Vec::new(), faults: Vec::new() };
        let parts = SPECS.get_dir("parts").into_iter().flat_map(Dir::files);
        for file in SPECS.files().chain(parts) {
            let text = file.contents_utf8().expect("specs are text");
            if file.path() == Path::new("rejected_chains.toml") {
                catalog.library.reject(toml::from_str::<Chains>(text).expect("the table of chains is valid").chain);
            } else {
                catalog.add(Spec::parse(&Path::new("specs").join(file.path()).to_string_lossy(), text));
            }
        }
        catalog.library.mark_built_in();
        catalog
    }

    /// The built-in specs and those in `OCCAM_SPECS_DIR`.
    pub fn load(settings: &Settings) -> Self {
        let mut catalog = Self::built_in();
        if let Some(folder) = settings.text("OCCAM_SPECS_DIR") {
            catalog.add_path(Path::new(folder));
        }
        catalog
    }

    /// Adds a user's spec, or each `*.toml` of a folder, and returns those that could be parsed.
    pub fn add_path(&mut self, path: &Path) -> Vec<Arc<Spec>> {
        match spec_files(path) {
            Ok(files) => files.iter().filter_map(|file| self.add_file(file)).collect(),
            Err(error) => {
                self.faults.push(Fault::Unreadable(path.into(), error.to_string()));
                Vec::new()
            }
        }
    }

    pub fn add_file(&mut self, file: &Path) -> Option<Arc<Spec>> {
        match read_spec(file) {
            Ok(text) => self.add_text(file, &text),
            Err(error) => {
                self.faults.push(Fault::Unreadable(file.into(), error.to_string()));
                None
            }
        }
    }

    pub fn add_text(&mut self, file: &Path, text: &str) -> Option<Arc<Spec>> {
        let parsed = Spec::parse(&file.to_string_lossy(), text);
        if let Ok(spec) = &parsed {
            // Checking a file that is already loaded, or a copy of one, is no clash.
            if let Some(known) = self.library.spec(&spec.header.name)
                && known.text() == spec.text()
            {
                return Some(known.clone());
            }
            if spec.header.name.to_lowercase().starts_with(BUILT_IN_PREFIX) {
                let problem = format!("names that start with `{BUILT_IN_PREFIX}` are kept for built-in tools");
                self.note_mistakes([spec.header_mistake(problem)]);
                return None;
            }
        }
        self.add(parsed)
    }

    fn add(&mut self, parsed: Result<Spec, Vec<Mistake>>) -> Option<Arc<Spec>> {
        let spec = match parsed {
            Ok(spec) => Arc::new(spec),
            Err(mistakes) => {
                self.note_mistakes(mistakes);
                return None;
            }
        };
        if let Err(mistake) = self.library.add_spec(spec.clone()) {
            self.note_mistakes([mistake]);
            return None;
        }
        self.specs.push(spec.clone());
        Some(spec)
    }

    fn note_mistakes(&mut self, mistakes: impl IntoIterator<Item = Mistake>) {
        self.faults.extend(mistakes.into_iter().map(Fault::Mistake));
    }

    /// Writes each fault to stderr.
    pub fn show_faults(&self) {
        for fault in &self.faults {
            match fault {
                Fault::Unreadable(path, cause) => terminal::complain(format_args!("{}: {cause}", path.display())),
                Fault::Mistake(mistake) => terminal::explain(mistake),
            }
        }
    }

    /// `None` after adding the spec's mistakes to the faults.
    pub fn check(&mut self, spec: &Spec) -> Option<Plan> {
        let Header { profile, gate, .. } = &spec.header;
        let mut mistakes = Vec::new();
        if profile.as_deref().is_some_and(|profile| !PROFILES.contains(&profile)) {
            mistakes.push(spec.header_mistake(format!("`profile` is one of {}", PROFILES.join(", "))));
        }
        if gate.as_ref().is_some_and(|gate| !gate.ends_with("_MCP")) {
            mistakes.push(spec.header_mistake("`gate` names an environment variable that ends in _MCP"));
        }
        match self.library.check(spec) {
            Ok(plan) if mistakes.is_empty() => return Some(plan),
            Ok(_) => {}
            Err(found) => mistakes.extend(found),
        }
        self.note_mistakes(mistakes);
        None
    }

    /// The plans of the sound tools that are `wanted`, in the order of their profiles.
    pub fn plans(&mut self, wanted: impl Fn(&Header) -> bool) -> Vec<Plan> {
        let mut specs: Vec<_> =
            self.specs.iter().filter(|spec| spec.is_tool && wanted(&spec.header)).cloned().collect();
        specs.sort_by_key(|spec| least_profile(&spec.header).unwrap_or(PROFILES.len()));
        specs.iter().filter_map(|spec| self.check(spec)).collect()
    }

    /// Whether a server lists a tool, by `OCCAM_PROFILE` and the gates.
    pub fn listing(&self, settings: &Settings) -> Result<impl Fn(&Header) -> bool + use<>, SettingError> {
        let profile = settings.choice("OCCAM_PROFILE", PROFILES.into_iter().zip(0..))?.map_or(0, |(_, place)| place);
        let mut open = Vec::new();
        for gate in self.specs.iter().filter_map(|spec| spec.header.gate.as_ref()) {
            if settings.flag(gate)? == Some(true) {
                open.push(gate.clone());
            }
        }
        Ok(move |header: &Header| {
            least_profile(header).is_none_or(|least| least <= profile)
                && header.gate.as_ref().is_none_or(|gate| open.contains(gate))
        })
    }
}

/// The place in `PROFILES` of the first profile that lists the tool.
fn least_profile(header: &Header) -> Option<usize> {
    PROFILES.iter().position(|profile| Some(*profile) == header.profile.as_deref())
}

fn spec_files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    // Editors and archivers leave hidden files with the same ending.
    let hidden = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    files.retain(|file| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) && !hidden(file));
    files.sort();
    Ok(files)
}

fn read_spec(file: &Path) -> std::io::Result<String> {
    if fs::metadata(file)?.len() > MAX_SPEC_BYTES {
        return Err(std::io::Error::other("it is past the limit of 1 MiB for a spec"));
    }
    fs::read_to_string(file)
}
