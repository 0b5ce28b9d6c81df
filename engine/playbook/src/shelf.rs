//! The playbooks on disk. Other processes and editors change them, so each look-up checks what has changed.

use std::{
    collections::HashMap,
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use flow::Object;
use net::Settings;
use store::{create_private_dir, replace_file};
use trust::{Domain, PublicKey, SignatureStatus};
use url::Url;

use crate::{Found, Provenance, Recipe};

pub struct Shelf {
    saved: PathBuf,
    /// Folders, or single files.
    user: Vec<PathBuf>,
    files: Mutex<HashMap<PathBuf, File>>,
}

#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    pub recipe: Arc<Recipe>,
    provenance: Provenance,
    /// When it was written, and its length.
    version: (SystemTime, u64),
}

impl Shelf {
    pub fn new(settings: &Settings, state_dir: &Path) -> Self {
        let user = settings.text("OCCAM_PLAYBOOKS_PATH").into_iter().flat_map(std::env::split_paths).collect();
        Self { saved: state_dir.join("playbooks"), user, files: Mutex::default() }
    }

    /// True for most installations, whose reads then pay for no look-up.
    pub fn is_bare(&self) -> bool {
        self.user.is_empty() && !self.saved.exists()
    }

    /// In the order of their paths.
    pub fn files(&self) -> Vec<File> {
        let mut files = self.files_in(&self.saved, Provenance::Local);
        for place in &self.user {
            files.extend(self.files_in(place, Provenance::User));
        }
        files
    }

    fn files_in(&self, place: &Path, provenance: Provenance) -> Vec<File> {
        json_files(place).into_iter().filter_map(|path| self.load(path, provenance)).collect()
    }

    /// Parses the file only if it has changed since the last time.
    fn load(&self, path: PathBuf, provenance: Provenance) -> Option<File> {
        let metadata = fs::metadata(&path).ok()?;
        let version = (metadata.modified().ok()?, metadata.len());
        let mut known = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = known.get(&path)
            && file.version == version
        {
            return Some(file.clone());
        }
        let bytes = fs::read(&path).inspect_err(|error| tracing::warn!("{}: {error}", path.display())).ok()?;
        let recipe = Recipe::read(encoding_rs::UTF_8.decode(&bytes).0.into());
        if let Some(issue) = recipe.issues.fault() {
            tracing::warn!("{} is not applied: {issue}", path.display());
        }
        let file = File { path: path.clone(), recipe: Arc::new(recipe), provenance, version };
        known.insert(path, file.clone());
        Some(file)
    }

    /// Saved before the user's own, then the closest fit of host, then the latest written.
    pub fn find(&self, url: &Url, own_key: impl FnOnce() -> Option<PublicKey>) -> Option<Found> {
        let fitting = self
            .files()
            .into_iter()
            .filter_map(|file| Some(((file.provenance, file.recipe.fit(url)?, file.version), file)));
        let (_, File { recipe, provenance, .. }) = fitting.max_by_key(|(rank, _)| *rank)?;
        let key = own_key();
        let signature =
            trust::check_signature(Domain::Playbook, &recipe.json, key.as_ref()).unwrap_or(SignatureStatus::Invalid);
        Some(Found { recipe, provenance, signature })
    }

    pub fn save(&self, id: &str, playbook: &Object) -> io::Result<()> {
        create_private_dir(&self.saved)?;
        // Lower case, so that file systems agree on which ids are the same.
        let path = self.saved.join(format!("{}.json", id.to_ascii_lowercase()));
        replace_file(&path, &serde_json::to_vec_pretty(playbook)?, None)
    }
}

fn json_files(place: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(place) else { return vec![place.to_owned()] };
    let is_json =
        |path: &PathBuf| path.extension().is_some_and(|extension| OsStr::eq_ignore_ascii_case(extension, "json"));
    let mut paths: Vec<_> = entries.filter_map(|entry| Some(entry.ok()?.path())).filter(is_json).collect();
    paths.sort();
    paths
}
