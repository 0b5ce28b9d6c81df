//! This process's key, loaded or made on first use.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use flow::Decision;
use store::create_private_dir;
use trust::{Key, KeyError, PublicKey, Stamp};

use crate::{SettingError, Settings, document::Notes};

pub struct Signer {
    folder: PathBuf,
    is_on: bool,
    key: OnceLock<Key>,
}

impl Signer {
    pub fn new(settings: &Settings, state_dir: &Path) -> Result<Self, SettingError> {
        let is_on = settings.flag("OCCAM_RECEIPTS")?.unwrap_or(true);
        Ok(Self { folder: state_dir.join("keys"), is_on, key: OnceLock::new() })
    }

    /// `None` when receipts are off. It touches the disk until [`Self::is_ready`].
    pub fn key(&self) -> Result<Option<&Key>, KeyError> {
        if self.is_ready() {
            return Ok(self.key.get());
        }
        create_private_dir(&self.folder).map_err(|cause| KeyError::Io { path: self.key_path(), cause })?;
        let key = Key::load_or_create(&self.folder)?;
        Ok(Some(self.key.get_or_init(|| key)))
    }

    pub fn is_ready(&self) -> bool {
        !self.is_on || self.key.get().is_some()
    }

    /// A key that cannot be had leaves the reply unsigned, with a warning and the cause.
    pub(crate) fn key_or_warn(&self, notes: &mut Notes) -> Option<&Key> {
        self.key().unwrap_or_else(|error| {
            notes.warnings.push("unsigned");
            notes.decisions.push(Decision::new("ask_operator", format!("Nothing can be signed: {error}.")));
            None
        })
    }

    /// The key that checks this machine's signatures, also when receipts are off. Checking never makes a key.
    pub fn public_key(&self) -> Result<Option<PublicKey>, KeyError> {
        match self.key.get() {
            Some(key) => Ok(Some(key.public().clone())),
            None => Ok(Key::load(&self.folder)?.map(|key| key.public().clone())),
        }
    }

    pub fn key_path(&self) -> PathBuf {
        Key::path_in(&self.folder)
    }

    pub fn stamp() -> Stamp {
        Stamp { ts: format!("{:.0}", jiff::Timestamp::now()), toolchain: crate::TOOLCHAIN.into() }
    }
}
