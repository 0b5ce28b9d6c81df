//! This process's key, loaded or made on first use.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use flow::{Code, Failure};
use net::{SettingError, Settings};
use store::create_private_dir;
use trust::{Key, KeyError, PublicKey, Stamp};

use crate::reply::Notes;

pub struct Signer {
    folder: PathBuf,
    is_on: bool,
    /// `None` leaves it to the caller's kind.
    gives_ids: Option<bool>,
    key: OnceLock<Key>,
}

impl Signer {
    pub fn new(settings: &Settings, state_dir: &Path) -> Result<Self, SettingError> {
        const NAME: &str = "OCCAM_RECEIPTS";
        let folder = state_dir.join("keys");
        if settings.text(NAME).is_some_and(|text| text.eq_ignore_ascii_case("id")) {
            return Ok(Self { folder, is_on: true, gives_ids: Some(true), key: OnceLock::new() });
        }
        let flag = settings.flag(NAME).map_err(|_| SettingError::new(NAME, "is id, on or off"))?;
        Ok(Self { folder, is_on: flag.unwrap_or(true), gives_ids: flag.map(|_| false), key: OnceLock::new() })
    }

    /// Whether replies name their receipts by id. Unless that is set, they do for a model, which pays for each token.
    pub fn gives_ids(&self, is_for_a_model: bool) -> bool {
        self.gives_ids.unwrap_or(is_for_a_model)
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
    pub fn key_or_warn(&self, notes: &mut Notes) -> Option<&Key> {
        self.key().unwrap_or_else(|error| {
            notes.warn("unsigned");
            notes.decide("ask_operator", format!("Nothing can be signed: {error}."));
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

    /// The key given, or else this machine's. One that a receipt carries is never trusted.
    pub fn trusted_key(&self, pem: Option<&str>) -> Result<Option<PublicKey>, Failure> {
        match pem.map(PublicKey::from_pem) {
            Some(key) => {
                key.map(Some).map_err(|error| Failure::invalid_argument("public_key", format_args!("is {error}")))
            }
            None => self.public_key().map_err(|error| Failure::new(Code::StateUnavailable, error)),
        }
    }

    pub fn key_path(&self) -> PathBuf {
        Key::path_in(&self.folder)
    }

    pub fn stamp() -> Stamp {
        Stamp { ts: format!("{:.0}", jiff::Timestamp::now()), toolchain: crate::TOOLCHAIN.into() }
    }
}
