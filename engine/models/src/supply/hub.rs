//! Fetching a pinned file from the Hugging Face hub, or a mirror of it.

use std::{
    io,
    path::Path,
    sync::Mutex,
    time::{Duration, Instant},
};

use net::{NetError, SettingError, Settings};
use tokio::{fs, io::AsyncWriteExt};
use url::Url;

use super::{
    Progress, RETRY_AFTER,
    folder::{Check, Folder, create_parent, verify},
};
use crate::{
    catalog::{Model, Pin},
    threads::blocking,
};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
/// How long the hub may be silent. It is all that a machine whose packets are dropped waits.
const DEFAULT_TIMEOUT_S: u64 = 5;

pub struct Hub {
    client: net::Client,
    endpoint: String,
    is_offline: bool,
    timeout: Duration,
    /// When and why the hub was last found out of reach. No other model has to find that out again.
    unreachable: Mutex<Option<(Instant, NetError)>>,
}

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("HF_HUB_OFFLINE is set")]
    Offline,
    #[error("HF_ENDPOINT is not a URL: {0}")]
    Endpoint(url::ParseError),
    #[error(transparent)]
    Net(#[from] NetError),
    #[error("the hub answered with status {0}")]
    Status(u16),
    #[error("the hub sent another file: {0}")]
    WrongFile(io::Error),
    #[error("it cannot be saved: {0}")]
    Disk(#[from] io::Error),
}

impl Hub {
    pub fn new(settings: &Settings) -> Result<Self, SettingError> {
        // Other programs share these variables and may take more, so a strange value stops only the fetch, or nothing.
        let endpoint = settings.text("HF_ENDPOINT").unwrap_or(DEFAULT_ENDPOINT);
        let offline = settings.text("HF_HUB_OFFLINE").unwrap_or_default().to_ascii_lowercase();
        let timeout = settings.parse("HF_HUB_DOWNLOAD_TIMEOUT").ok().flatten().unwrap_or(DEFAULT_TIMEOUT_S);
        Ok(Self {
            client: net::Client::new(net::Config::from_settings(settings)?),
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            is_offline: ["1", "on", "yes", "true"].contains(&offline.as_str()),
            timeout: Duration::from_secs(timeout),
            unreachable: Mutex::default(),
        })
    }

    /// Puts the pinned file in its place, whole or not at all. One process at a time does so, and carries on from
    /// whatever an earlier one left.
    pub async fn fetch(
        &self,
        folder: &Folder,
        model: &'static Model,
        pin: &'static Pin,
        progress: Progress<'_>,
    ) -> Result<(), FetchError> {
        if self.is_offline {
            return Err(FetchError::Offline);
        }
        let url = format!("{}/{}/resolve/{}/{}", self.endpoint, model.name, model.revision, pin.name);
        let url = Url::parse(&url).map_err(FetchError::Endpoint)?;
        let _lock = lock(&folder.side_file(model, pin, "lock")).await?;
        let shared = folder.clone();
        if blocking(move || shared.open(model, pin, Check::IfChanged)).await.is_ok() {
            return Ok(());
        }

        let partial = folder.side_file(model, pin, "partial");
        let is_resumed = partial.exists();
        match self.complete(&url, &partial, pin, progress).await {
            // The fault may be in what was left.
            Err(FetchError::WrongFile(_)) if is_resumed => self.complete(&url, &partial, pin, progress).await?,
            outcome => outcome?,
        }
        let target = folder.of(model).join(pin.name);
        create_parent(&target)?;
        Ok(fs::rename(partial, target).await?)
    }

    /// Makes `partial` the pinned file, or removes it if it turns out to be another.
    async fn complete(
        &self,
        url: &Url,
        partial: &Path,
        pin: &'static Pin,
        progress: Progress<'_>,
    ) -> Result<(), FetchError> {
        let length = || partial.metadata().map_or(0, |file| file.len());
        while let before = length()
            && before < pin.bytes
        {
            let outcome = self.append(url, partial, pin, progress).await;
            // A connection that broke is opened again for as long as that gains something.
            if length() <= before {
                outcome?;
                break;
            }
        }
        let file = std::fs::File::open(partial)?;
        if let Err(error) = blocking(move || verify(&file, pin)).await {
            fs::remove_file(partial).await?;
            return Err(FetchError::WrongFile(error));
        }
        Ok(())
    }

    async fn append(&self, url: &Url, partial: &Path, pin: &Pin, progress: Progress<'_>) -> Result<(), FetchError> {
        let mut length = partial.metadata().map_or(0, |file| file.len());
        let mut download = self.request(url, length).await?;
        match download.status() {
            206 => {}
            // The server does not do ranges.
            200 => length = 0,
            status => return Err(FetchError::Status(status)),
        }
        let mut options = fs::File::options();
        let mut file = options.create(true).write(true).truncate(length == 0).append(length > 0).open(partial).await?;
        while length <= pin.bytes
            && let Some(chunk) = download.chunk().await?
        {
            file.write_all(&chunk).await?;
            file.flush().await?;
            length += chunk.len() as u64;
            progress(length);
        }
        Ok(file.sync_all().await?)
    }

    async fn request(&self, url: &Url, offset: u64) -> Result<net::Download, NetError> {
        if let Some((when, error)) = &*self.unreachable.lock().expect("no panic while locked")
            && when.elapsed() < RETRY_AFTER
        {
            return Err(error.clone());
        }
        let outcome = self.client.http().download(url, offset, self.timeout).await;
        if let Err(error) = &outcome {
            *self.unreachable.lock().expect("no panic while locked") = Some((Instant::now(), error.clone()));
        }
        outcome
    }
}

/// Held until the file is dropped or the process dies.
async fn lock(path: &Path) -> io::Result<std::fs::File> {
    create_parent(path)?;
    let file = std::fs::File::options().create(true).write(true).truncate(false).open(path)?;
    blocking(move || file.lock().map(|()| file)).await
}
