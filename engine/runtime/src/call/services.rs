//! What operators share for the life of the process. Making it does no I/O: each part starts on first need.

use std::{num::NonZeroU16, ops::RangeInclusive, path::PathBuf};

use net::{SettingError, Settings};
use playbook::{Found, Shelf};
use store::{Store, create_private_dir};
use url::Url;

use crate::state::{Atlas, Background, Memory, Programs, Receipts, Signer};

/// The sizes that a caller may declare for its context.
pub const CONTEXT_TOKENS: RangeInclusive<usize> = 1024..=2_000_000;
/// A quarter of what a server runs at once, so that one client cannot shut the others out.
const DEFAULT_MAX_CALLS: u16 = 256;

pub struct Services {
    pub settings: Settings,
    /// May not exist yet, and may not be writable.
    pub state_dir: PathBuf,
    pub net: net::Client,
    pub models: models::Models,
    pub cache_capacity: u32,
    pub signer: Signer,
    pub store: Store,
    pub playbooks: Shelf,
    pub indexes: index::Shelf,
    pub background: Background,
    pub atlas: Atlas,
    pub memory: Memory,
    pub programs: Programs,
    pub receipts: Receipts,
    /// The context size that a caller has until it declares one.
    pub context_tokens: Option<usize>,
    /// How many calls of one connection may run at once.
    pub max_calls: usize,
}

impl Services {
    pub fn new(settings: Settings) -> Result<Self, SettingError> {
        Self::with_transport(settings, net::Transport::Live)
    }

    pub fn with_transport(settings: Settings, transport: net::Transport) -> Result<Self, SettingError> {
        let state_dir = settings.parse("OCCAM_STATE_DIR")?.or_else(|| Some(dirs::data_local_dir()?.join("occamflow")));
        let state_dir: PathBuf =
            state_dir.ok_or_else(|| SettingError::new("OCCAM_STATE_DIR", "is needed: there is no home folder"))?;
        let net = net::Config { transport, ..net::Config::from_settings(&settings)? };
        Ok(Self {
            net: net::Client::new(net),
            models: models::Models::new(&settings)?,
            cache_capacity: settings.parse("OCCAM_CACHE_MAX_BYTES")?.unwrap_or(256 << 20),
            signer: Signer::new(&settings, &state_dir)?,
            store: Store::new(&state_dir),
            playbooks: Shelf::new(&settings, &state_dir),
            indexes: index::Shelf::new(
                state_dir.join("indexes"),
                settings.parse("OCCAM_INDEX_MAX_BYTES")?.unwrap_or(2 << 30),
            ),
            background: Default::default(),
            atlas: Atlas::default(),
            memory: Memory::default(),
            programs: Programs::default(),
            receipts: Receipts::new(&state_dir, settings.parse("OCCAM_RECEIPTS_MAX_BYTES")?.unwrap_or(64 << 20)),
            context_tokens: starting_context(&settings)?,
            max_calls: settings.parse("OCCAM_MAX_CALLS")?.map_or(DEFAULT_MAX_CALLS, NonZeroU16::get).into(),
            state_dir,
            settings,
        })
    }

    pub fn playbook_for(&self, url: &Url) -> Option<Found> {
        self.playbooks.find(url, || self.signer.public_key().ok().flatten())
    }

    pub fn sessions(&self) -> net::SessionFolder {
        net::SessionFolder(self.state_dir.join("sessions"))
    }

    pub fn import_session(&self, id: &str, import: net::Import) -> Result<net::Session, net::SessionError> {
        let folder = self.sessions();
        let unwritable =
            |error| net::SessionError::Invalid { id: id.into(), problem: format!("cannot be written: {error}") };
        create_private_dir(&folder.0).map_err(unwritable)?;
        folder.save(id, import)
    }
}

fn starting_context(settings: &Settings) -> Result<Option<usize>, SettingError> {
    const NAME: &str = "OCCAM_CLIENT_CONTEXT_TOKENS";
    match settings.parse(NAME)? {
        Some(tokens) if !CONTEXT_TOKENS.contains(&tokens) => Err(SettingError::new(NAME, "is from 1024 to 2000000")),
        tokens => Ok(tokens),
    }
}
