//! Where the models' files are kept, and whether they are the pinned ones.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use net::Settings;
use sha2::{Digest, Sha256};

use crate::catalog::{Model, Pin};

#[derive(Clone)]
pub enum Folder {
    /// Shared with the hub's other clients, in their layout.
    HubCache(PathBuf),
    /// The user's own, with a folder `OWNER/NAME` for each model.
    Own(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Condition {
    #[error("ready")]
    Ready,
    #[error("{} is missing", .0.display())]
    Missing(PathBuf),
    #[error("{} is broken: {}", .0.display(), .1)]
    Broken(PathBuf, String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// A file is hashed unless it has the size and time that it had when it last matched.
    IfChanged,
    Always,
}

impl Folder {
    /// `None` if there is no home folder. The order is that of the hub's own client.
    pub fn from_settings(settings: &Settings) -> Option<Self> {
        let path = |name| settings.text(name).and_then(expand_home);
        if let Some(own) = path("OCCAM_MODELS_DIR") {
            return Some(Self::Own(own));
        }
        let caches = path("XDG_CACHE_HOME").or_else(|| expand_home("~/.cache"));
        let home = path("HF_HOME").or_else(|| Some(caches?.join("huggingface")));
        path("HF_HUB_CACHE").or_else(|| Some(home?.join("hub"))).map(Self::HubCache)
    }

    pub fn of(&self, model: &Model) -> PathBuf {
        match self {
            Self::HubCache(root) => root.join(cache_name(model)).join("snapshots").join(model.revision),
            Self::Own(root) => root.join(model.name),
        }
    }

    /// A file of our own about `pin`, where the hub's clients keep their locks and so look for no model.
    pub fn side_file(&self, model: &Model, pin: &Pin, ending: &str) -> PathBuf {
        let (Self::HubCache(root) | Self::Own(root)) = self;
        root.join(".locks").join(cache_name(model)).join(format!("{}.{ending}", pin.sha256))
    }

    pub fn seems_to_hold(&self, model: &Model) -> bool {
        let has = |pin: &Pin| fs::metadata(self.of(model).join(pin.name)).is_ok_and(|file| file.len() == pin.bytes);
        model.files().into_iter().all(has)
    }

    /// Changes when one of the model's files does.
    pub fn stamps(&self, model: &Model) -> [Option<String>; 2] {
        model.files().map(|pin| stamp(&fs::metadata(self.of(model).join(pin.name)).ok()?))
    }

    pub fn condition(&self, model: &Model) -> Condition {
        let faults: Vec<_> =
            model.files().into_iter().filter_map(|pin| self.open(model, pin, Check::Always).err()).collect();
        let broken = faults.iter().find(|fault| matches!(fault, Condition::Broken(..)));
        broken.or(faults.first()).cloned().unwrap_or(Condition::Ready)
    }

    /// The file, if it is the pinned one.
    pub fn open(&self, model: &Model, pin: &Pin, check: Check) -> Result<File, Condition> {
        let path = self.of(model).join(pin.name);
        let fault = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Condition::Missing(path.clone()),
            _ => Condition::Broken(path.clone(), error.to_string()),
        };
        let file = File::open(&path).map_err(fault)?;
        let stamp = stamp(&file.metadata().map_err(fault)?);
        let record = self.side_file(model, pin, "matched");
        if check == Check::IfChanged && stamp.is_some() && fs::read_to_string(&record).ok() == stamp {
            return Ok(file);
        }

        // Both writes may fail, in a folder that is read-only. The file is then hashed at each start.
        if let Err(error) = verify(&file, pin) {
            let _ = fs::remove_file(&record);
            return Err(fault(error));
        }
        if let Some(stamp) = stamp {
            let _ = create_parent(&record).and_then(|()| fs::write(&record, stamp));
        }
        Ok(file)
    }
}

/// Reads the file to its end.
pub fn verify(mut file: &File, pin: &Pin) -> io::Result<()> {
    let bytes = file.metadata()?.len();
    if bytes != pin.bytes {
        return Err(io::Error::other(format!("it has {bytes} bytes, not {}", pin.bytes)));
    }
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 18];
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    if hex::encode(hasher.finalize()) != pin.sha256 {
        return Err(io::Error::other(format!("its SHA-256 is not {}", pin.sha256)));
    }
    Ok(())
}

pub fn create_parent(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}

fn stamp(file: &Metadata) -> Option<String> {
    let modified = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("v1 {} {}", file.len(), modified.as_nanos()))
}

fn cache_name(model: &Model) -> String {
    format!("models--{}", model.name.replace('/', "--"))
}

fn expand_home(path: &str) -> Option<PathBuf> {
    match Path::new(path).strip_prefix("~") {
        Ok(rest) => Some(dirs::home_dir()?.join(rest)),
        Err(_) => Some(path.into()),
    }
}
