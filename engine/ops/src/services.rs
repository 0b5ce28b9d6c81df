//! What operators share for the life of the process. Making it does no I/O: each part starts on first need.

use std::path::PathBuf;

use store::{Store, create_private_dir};

use crate::{SettingError, Settings, budget::Budgets, compare::Atlas, playbook::Shelf, trust::Signer};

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
    pub background: crate::jobs::Background,
    pub atlas: Atlas,
    pub budgets: Budgets,
}

impl Services {
    pub fn new(settings: Settings) -> Result<Self, SettingError> {
        let state_dir = settings.parse("OCCAM_STATE_DIR")?.or_else(|| Some(dirs::data_local_dir()?.join("occamflow")));
        let state_dir: PathBuf =
            state_dir.ok_or_else(|| SettingError::new("OCCAM_STATE_DIR", "is needed: there is no home folder"))?;
        let net = net::Config::from_settings(&settings)?;
        Ok(Self {
            net: net::Client::new(net),
            models: models::Models::new(&settings)?,
            cache_capacity: settings.parse("OCCAM_CACHE_MAX_BYTES")?.unwrap_or(256 << 20),
            signer: Signer::new(&settings, &state_dir)?,
            store: Store::new(&state_dir),
            playbooks: Shelf::new(&settings, &state_dir),
            background: Default::default(),
            atlas: Atlas::default(),
            budgets: Budgets::new(&settings)?,
            state_dir,
            settings,
        })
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
