//! Getting each model into memory, once, on first need.

mod folder;
mod hub;

use std::{
    fs::File,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use net::{SettingError, Settings};
use rustc_hash::FxHashMap;

pub use self::folder::Condition;
use self::{
    folder::{Check, Folder},
    hub::Hub,
};
use crate::{
    catalog::{Model, Pin, Set},
    network::Network,
    threads::blocking,
};

/// How long a failure to get a model stands, unless its files change.
const RETRY_AFTER: Duration = Duration::from_secs(300);

type Progress<'a> = &'a (dyn Fn(u64) + Sync);
type Outcome = Result<Arc<Network>, Unavailable>;

/// Why a model cannot be used now.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error("models are turned off (OCCAM_MODELS)")]
    Off,
    #[error("there is no home folder to keep models in; set OCCAM_MODELS_DIR")]
    NoFolder,
    #[error("the model {} is still being fetched or loaded; try again soon", .0.name)]
    NotYet(&'static Model),
    #[error("the model {} cannot be used: {fault}; run `occamflow models pull {}`", .model.name, .model.set.name())]
    NotPulled { model: &'static Model, fault: Condition },
    #[error("the model {} could not be fetched: {cause}", .model.name)]
    NotFetched { model: &'static Model, cause: String },
    #[error("the model {} could not be loaded: {cause}", .model.name)]
    NotLoaded { model: &'static Model, cause: String },
}

pub struct Supply {
    folder: Result<Folder, Unavailable>,
    hub: Hub,
    attempts: Mutex<FxHashMap<&'static str, Attempt>>,
}

#[derive(Clone)]
struct Attempt {
    /// Runs whether or not anyone waits for it.
    task: Shared<BoxFuture<'static, Ended>>,
    /// The failure that this tries to get past. Callers are told of it at once, rather than wait for the same again.
    earlier: Option<Unavailable>,
}

#[derive(Clone)]
struct Ended {
    outcome: Outcome,
    when: Instant,
    stamps: [Option<String>; 2],
}

impl Supply {
    pub fn new(settings: &Settings) -> Result<Self, SettingError> {
        let folder = match settings.flag("OCCAM_MODELS")? {
            Some(false) => Err(Unavailable::Off),
            _ => Folder::from_settings(settings).ok_or(Unavailable::NoFolder),
        };
        Ok(Self { folder, hub: Hub::new(settings)?, attempts: Mutex::default() })
    }

    pub fn folder(&self) -> Result<&Folder, Unavailable> {
        self.folder.as_ref().map_err(Clone::clone)
    }

    pub async fn network(self: &Arc<Self>, model: &'static Model, patience: Duration) -> Outcome {
        let Attempt { task, earlier } = self.attempt(self.folder()?, model);
        if let Some(earlier) = earlier {
            return task.now_or_never().map_or(Err(earlier), |ended| ended.outcome);
        }
        tokio::time::timeout(patience, task).await.map_or(Err(Unavailable::NotYet(model)), |ended| ended.outcome)
    }

    /// The attempt that stands, or a new one.
    fn attempt(self: &Arc<Self>, folder: &Folder, model: &'static Model) -> Attempt {
        let mut attempts = self.attempts.lock().expect("no panic while locked");
        let mut earlier = None;
        if let Some(attempt) = attempts.get(model.name) {
            match attempt.task.peek() {
                // Loading it again mends it, or tells the caller what is wrong with the file.
                Some(Ended { outcome: Ok(network), .. }) if !network.is_readable() => {}
                // Someone has pulled or mended it.
                Some(Ended { outcome: Err(_), stamps, .. }) if *stamps != folder.stamps(model) => {}
                Some(Ended { outcome: Err(failure), when, .. }) if when.elapsed() >= RETRY_AFTER => {
                    earlier = Some(failure.clone());
                }
                _ => return attempt.clone(),
            }
        }

        let supply = self.clone();
        let folder = folder.clone();
        let task = async move {
            let outcome = supply.load(model).await;
            Ended { outcome, when: Instant::now(), stamps: folder.stamps(model) }
        };
        let attempt = Attempt { task: task.boxed().shared(), earlier };
        tokio::spawn(attempt.task.clone());
        attempts.insert(model.name, attempt.clone());
        attempt
    }

    async fn load(&self, model: &'static Model) -> Outcome {
        let files = [self.file(model, &model.tokenizer).await?, self.file(model, &model.weights).await?];
        let started = Instant::now();
        let network = blocking(move || Network::load(model, files)).await;
        tracing::debug!("loading {} took {:.0?}", model.name, started.elapsed());
        network.map(Arc::new).map_err(|error| Unavailable::NotLoaded { model, cause: error.to_string() })
    }

    async fn file(&self, model: &'static Model, pin: &'static Pin) -> Result<File, Unavailable> {
        let opened = self.open(model, pin, Check::IfChanged).await;
        // Nothing is written unasked to a folder of the user's own.
        let may_fetch = matches!(self.folder()?, Folder::HubCache(_)) && model.set != Set::Multilingual;
        match opened {
            Err(Unavailable::NotPulled { fault, .. }) if may_fetch => {
                tracing::info!("fetching {} of {} ({} MB)", pin.name, model.name, pin.bytes.div_ceil(1_000_000));
                self.fetch(model, pin, fault, &|_| {}).await.inspect_err(|failure| tracing::info!("{failure}"))
            }
            opened => opened,
        }
    }

    pub async fn pull(&self, model: &'static Model, progress: Progress<'_>) -> Result<(), Unavailable> {
        let mut done = 0;
        for pin in model.files() {
            match self.open(model, pin, Check::Always).await {
                Err(Unavailable::NotPulled { fault, .. }) => {
                    self.fetch(model, pin, fault, &|bytes| progress(done + bytes)).await?
                }
                opened => opened?,
            };
            done += pin.bytes;
            progress(done);
        }
        Ok(())
    }

    async fn open(&self, model: &'static Model, pin: &'static Pin, check: Check) -> Result<File, Unavailable> {
        let folder = self.folder()?.clone();
        blocking(move || folder.open(model, pin, check)).await.map_err(|fault| Unavailable::NotPulled { model, fault })
    }

    async fn fetch(
        &self,
        model: &'static Model,
        pin: &'static Pin,
        fault: Condition,
        progress: Progress<'_>,
    ) -> Result<File, Unavailable> {
        self.hub.fetch(self.folder()?, model, pin, progress).await.map_err(|error| {
            let cause = match fault {
                Condition::Broken(..) => format!("{error}, and {fault}"),
                _ => error.to_string(),
            };
            Unavailable::NotFetched { model, cause }
        })?;
        self.open(model, pin, Check::IfChanged).await
    }
}
