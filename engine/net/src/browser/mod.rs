//! Rendering pages in Chromium, which starts on first need, stays warm, and closes when idle.

mod actions;
mod connect;
mod devtools;
mod events;
mod executable;
mod file;
mod gate;
mod process;
mod settle;
mod tab;
mod visit;
mod wire;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, Semaphore};
use tokio::task::JoinHandle;
use tokio::time::timeout;

pub use self::actions::{Action, Miss, Reason, Report};
use self::devtools::DevTools;
use self::process::Process;
use self::tab::{HUNG_AFTER, Tab};
use crate::access::{Access, Endpoint, NetError};
use crate::http::{Request, Response, in_time};

const MAX_PAGES: usize = 8;
/// A page that has not settled by then has hung. It leaves a call with the default deadline time for a provider.
const MAX_VISIT_TIME: Duration = Duration::from_secs(35);

#[derive(Clone, Debug)]
pub struct BrowserConfig {
    /// Without it, Chromium, Chrome, Edge or Brave is looked for where such programs are installed.
    pub executable: Option<PathBuf>,
    pub idle_timeout: Duration,
}

impl Default for BrowserConfig {
    fn default() -> Self {
        Self { executable: None, idle_timeout: Duration::from_secs(120) }
    }
}

impl BrowserConfig {
    pub fn find_executable(&self) -> Result<PathBuf, NetError> {
        let found = self.executable.clone().or_else(executable::find);
        found.ok_or_else(|| NetError::NoBrowser("none was found on PATH".into()))
    }
}

pub(crate) struct Browser {
    config: BrowserConfig,
    access: Access,
    pages: Semaphore,
    warm: Mutex<Option<Warm>>,
}

struct Warm {
    devtools: DevTools,
    /// Opening a tab costs more than most pages do, so the next one is opened between reads.
    spare: Option<JoinHandle<Result<Tab, NetError>>>,
}

impl Browser {
    pub fn new(config: BrowserConfig, access: Access) -> Self {
        Self { config, access, pages: Semaphore::new(MAX_PAGES), warm: Mutex::default() }
    }

    pub async fn browse(&self, request: &Request, actions: &[Action]) -> Result<(Response, Report), NetError> {
        // A visit's state is large, and would be part of every read that might come to one.
        let visit = Box::pin(self.visit(request, actions));
        let (response, mut report) = in_time(request.deadline, &request.url, visit).await?;
        let mut response = request.redact(response);
        if let Some((_, miss)) = &mut report.failure
            && let Some(secrets) = request.secrets(&response.url)
        {
            for text in miss.targets.iter_mut().chain(&mut miss.url) {
                if let Some(masked) = secrets.mask_text(text) {
                    *text = masked;
                    response.is_redacted = true;
                }
            }
        }
        Ok((response, report))
    }

    async fn visit(&self, request: &Request, actions: &[Action]) -> Result<(Response, Report), NetError> {
        let endpoint = Endpoint::of(&request.url)?;
        // The gate would refuse it too, but only after Chromium had started.
        endpoint.check_for_proxy(self.access.allowed.reach(&endpoint, request.grant.as_ref())).await?;
        let _page = self.pages.acquire().await;
        // The first try may find that Chromium has died or hung since the last read.
        let tab = match self.tab(request).await {
            Err(NetError::Render(_)) => self.tab(request).await,
            tab => tab,
        };
        let hung_at = Instant::now() + MAX_VISIT_TIME * (1 + actions.len() as u32);
        let outcome = in_time(hung_at, &request.url, visit::visit(tab?, &self.access, request, actions)).await;
        if let Ok(Some(warm)) = self.warm.try_lock().as_deref_mut() {
            warm.spare.get_or_insert_with(|| tokio::spawn(Tab::open(warm.devtools.clone())));
        }
        outcome
    }

    async fn tab(&self, request: &Request) -> Result<Tab, NetError> {
        let (devtools, opening) = {
            let mut slot = self.warm.lock().await;
            let warm = match slot.take().filter(|warm| warm.devtools.is_open()) {
                Some(warm) => slot.insert(warm),
                None => slot.insert(Warm { devtools: launch(&self.config).await?, spare: None }),
            };
            // In a task of its own, so that a cancelled call leaves no half-made context behind.
            let opening = warm.spare.take().unwrap_or_else(|| tokio::spawn(Tab::open(warm.devtools.clone())));
            (warm.devtools.clone(), opening)
        };
        let ready = async {
            let tab = opening.await.map_err(NetError::render)??;
            tab.prepare(request).await.map(|()| tab)
        };
        match timeout(HUNG_AFTER, ready).await {
            Ok(tab) => tab,
            Err(_) => {
                devtools.quit().await;
                Err(NetError::render("Chromium stopped answering"))
            }
        }
    }
}

async fn launch(config: &BrowserConfig) -> Result<DevTools, NetError> {
    let executable = config.find_executable()?;
    let failed = |cause: String| NetError::NoBrowser(format!("{} did not start: {cause}", executable.display()));
    let (process, pipes) = Process::spawn(&executable).map_err(|error| failed(error.to_string()))?;
    let connected = timeout(2 * HUNG_AFTER, DevTools::connect(process, pipes, config.idle_timeout)).await;
    match connected {
        Ok(Ok(devtools)) => Ok(devtools),
        Ok(Err(cause)) if wire::blames_sandbox(&cause) => Err(NetError::NoSandbox),
        Ok(Err(cause)) => Err(failed(cause)),
        Err(_) => Err(failed("it gave no sign of life".into())),
    }
}
