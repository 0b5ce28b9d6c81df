//! All indexes of a state folder: a folder each, under one size cap.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use store::{Store, create_private_dir, replace_file};
use url::Url;

use crate::{Index, Result};

/// Its time of change is when the index was last used.
const LABEL_FILE: &str = "label.json";
const DATABASE_FILE: &str = "index.sqlite";

/// Says whose a folder is, even if its database cannot be read.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub root: Url,
    /// Tells an index from one that was built in its place.
    created: SystemTime,
}

impl Label {
    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(LABEL_FILE)).ok()?).ok()
    }
}

#[derive(Clone)]
pub struct Shelf {
    folder: PathBuf,
    capacity: u64,
}

/// An index, as it is seen without opening it.
pub struct Shelved {
    pub root: Url,
    pub bytes: u64,
    pub used: SystemTime,
}

/// Work on an index that one task does at a time, over all processes.
#[derive(Clone, Copy)]
pub enum Duty {
    Crawl,
    Embed,
}

impl Shelf {
    /// `capacity` is in bytes.
    pub fn new(folder: PathBuf, capacity: u64) -> Self {
        Self { folder, capacity }
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The index of this name, which starts empty. It counts as used now.
    pub fn open(&self, root: &Url) -> Result<Index> {
        let _turn = self.take_turn()?;
        let folder = self.folder_of(root);
        if let Some(label) = Label::read(&folder) {
            File::options().append(true).open(folder.join(LABEL_FILE))?.set_modified(SystemTime::now())?;
            return Index::connect(folder, label);
        }
        remove_folder(&folder)?;
        create_private_dir(&folder)?;
        let label = Label { root: root.clone(), created: SystemTime::now() };
        replace_file(&folder.join(LABEL_FILE), &serde_json::to_vec(&label).map_err(io::Error::from)?, None)?;
        Index::connect(folder, label)
    }

    /// The index of this name if there is one, without counting as a use of it.
    pub fn peek(&self, root: &Url) -> Result<Option<Index>> {
        let _turn = self.take_turn()?;
        let folder = self.folder_of(root);
        Label::read(&folder).map(|label| Index::connect(folder, label)).transpose()
    }

    pub fn has(&self, root: &Url) -> bool {
        Label::read(&self.folder_of(root)).is_some()
    }

    /// Says whether there was one. Whoever works on it finds out through [`Index::is_removed`].
    pub fn remove(&self, root: &Url) -> Result<bool> {
        let _turn = self.take_turn()?;
        Ok(remove_folder(&self.folder_of(root))?)
    }

    /// Removes this very index, and not one that has been built in its place.
    pub fn discard(&self, index: &Index) -> Result<()> {
        let _turn = self.take_turn()?;
        if !index.is_removed() {
            remove_folder(&index.folder)?;
        }
        Ok(())
    }

    /// The most recently used first.
    pub fn list(&self) -> Result<Vec<Shelved>> {
        let folders = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            folders => folders?,
        };
        let mut all: Vec<_> = folders.flatten().filter_map(|folder| shelved(&folder.path())).collect();
        all.sort_by_key(|shelved| std::cmp::Reverse(shelved.used));
        Ok(all)
    }

    /// Removes the least recently used of the others until all fit. Gives the bytes of `index` itself.
    pub fn make_room_for(&self, index: &Index) -> Result<u64> {
        let own_bytes = shelved(&index.folder).map_or(0, |shelved| shelved.bytes);
        let mut total = own_bytes;
        for other in self.list()?.iter().filter(|other| other.root != *index.root()) {
            total += other.bytes;
            if total > self.capacity {
                self.remove(&other.root)?;
            }
        }
        Ok(own_bytes)
    }

    fn folder_of(&self, root: &Url) -> PathBuf {
        self.folder.join(hex::encode(&Sha256::digest(root.as_str())[..12]))
    }

    /// Nobody else makes or removes an index until the file is dropped.
    fn take_turn(&self) -> io::Result<File> {
        create_private_dir(&self.folder)?;
        let turn = open_lock(&self.folder.join("shelf.lock"))?;
        turn.lock()?;
        Ok(turn)
    }
}

impl Index {
    pub(crate) fn connect(folder: PathBuf, label: Label) -> Result<Self> {
        let index = Self { store: Arc::new(Store::at(folder.join(DATABASE_FILE))), folder, label };
        index.read(|_| Ok(()))?;
        Ok(index)
    }

    /// The same index through a connection of its own, which waits for no work on this one. A removed index
    /// cannot be opened again, so it shares this connection.
    pub fn reconnect(&self) -> Result<Self> {
        if self.is_removed() {
            return Ok(self.clone());
        }
        Self::connect(self.folder.clone(), self.label.clone())
    }

    pub fn is_removed(&self) -> bool {
        Label::read(&self.folder).as_ref() != Some(&self.label)
    }

    /// `None` if another task has the duty. It lasts until the file is dropped, or the process ends.
    pub fn take_on(&self, duty: Duty) -> Result<Option<File>> {
        let name = match duty {
            Duty::Crawl => "crawl.lock",
            Duty::Embed => "embed.lock",
        };
        let lock = open_lock(&self.folder.join(name))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

fn open_lock(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Windows does not lock a file that is open only for appending.
    options.create(true).truncate(false).write(true).open(path)
}

fn shelved(folder: &Path) -> Option<Shelved> {
    let root = Label::read(folder)?.root;
    let used = fs::metadata(folder.join(LABEL_FILE)).ok()?.modified().ok()?;
    let bytes = fs::read_dir(folder).ok()?.flatten().flat_map(|file| file.metadata()).map(|file| file.len()).sum();
    Some(Shelved { root, bytes, used })
}

fn remove_folder(folder: &Path) -> io::Result<bool> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
