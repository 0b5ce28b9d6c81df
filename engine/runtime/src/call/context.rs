//! Who is calling, and how operators reach that and the services from a call.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use flow::{Call, Failure, Object};
use futures_util::future::BoxFuture;
use jobs::crawl::{Site, same_page};
use net::{Endpoint, Response};
use url::Url;

use super::{Services, Toolbox, parse_url, passwords::Passwords};

#[derive(Clone)]
pub enum Caller {
    Mcp(Arc<Connection>),
    CommandLine(Arc<Grants>),
}

/// What one MCP client has declared. No other client sees it.
#[derive(Default)]
pub struct Connection {
    pub context_tokens: Mutex<Option<usize>>,
}

/// What the user chose by typing it.
#[derive(Clone, Default)]
pub struct Grants {
    /// The URLs typed. Each may be private, but opens no address other than its own.
    pub typed: Vec<Endpoint>,
    /// Theirs, for the later pages of a crawl.
    pub passwords: Passwords,
    /// A file, a record or standard input, already read: no operator opens a path.
    pub page: Option<LocalPage>,
    pub witness: Option<Arc<Witness>>,
}

/// The answer to a URL, which need not be asked for.
#[derive(Clone)]
pub struct LocalPage {
    pub url: Url,
    pub backend: &'static str,
    pub response: Response,
}

/// Keeps the last answer that a call got for one URL, so that a crawl finds its links whatever the tool replies.
pub struct Witness {
    url: Url,
    response: Mutex<Option<Response>>,
}

impl Witness {
    pub fn of(url: Url) -> Self {
        Self { url, response: Mutex::default() }
    }

    pub fn take(&self) -> Option<Response> {
        self.response.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Grants {
    pub fn typing<'a>(urls: impl IntoIterator<Item = &'a str>) -> Self {
        let urls: Vec<_> = urls.into_iter().collect();
        let typed = urls.iter().filter_map(|url| Endpoint::of(&parse_url(url).ok()?).ok()).collect();
        Self { typed, passwords: Passwords::of(urls), ..Self::default() }
    }
}

impl Caller {
    /// The private endpoint that a request for `url` may reach.
    pub fn grant_for(&self, url: &Url) -> Option<Endpoint> {
        let Self::CommandLine(grants) = self else { return None };
        Endpoint::of(url).ok().filter(|endpoint| grants.typed.contains(endpoint))
    }

    pub fn local_page(&self, url: &Url) -> Option<&LocalPage> {
        let Self::CommandLine(grants) = self else { return None };
        grants.page.as_ref().filter(|page| same_page(&page.url, url))
    }

    pub(crate) fn note_answer(&self, requested: &Url, response: &Response) {
        if let Self::CommandLine(grants) = self
            && let Some(witness) = &grants.witness
            && same_page(&witness.url, requested)
        {
            *witness.response.lock().unwrap_or_else(PoisonError::into_inner) = Some(response.clone());
        }
    }

    /// For calls whose replies this program reads, and no model: they come whole. It is granted no more than before.
    pub(crate) fn without_budget(&self) -> Self {
        match self {
            Self::Mcp(_) => Self::CommandLine(Arc::default()),
            Self::CommandLine(_) => self.clone(),
        }
    }

    /// The same caller on the command line, with one more thing granted.
    pub(crate) fn granted(&self, grant: impl FnOnce(&mut Grants)) -> Self {
        let Self::CommandLine(grants) = self else { return self.clone() };
        let mut grants = Grants::clone(grants);
        grant(&mut grants);
        Self::CommandLine(Arc::new(grants))
    }
}

/// A step from the URL that a read asked for towards its page: a redirect, a meta refresh or a browser's navigation.
pub struct Redirect {
    pub requested: Url,
    pub target: Url,
}

/// Asked before each redirect of a call's reads is requested. Its failure becomes the read's, and ends the ladder.
///
/// It may be asked about one redirect twice, since the browser starts again from the requested URL.
pub type RedirectCheck = Arc<dyn Fn(Redirect) -> BoxFuture<'static, Result<(), Failure>> + Send + Sync>;

/// The URLs that a call's crawls are reading now, each with the site whose rules its redirects are held to.
#[derive(Clone, Default)]
pub struct CrawlVisits(Arc<Mutex<HashMap<Url, Arc<Site>>>>);

impl CrawlVisits {
    pub fn begin(&self, url: Url, site: Arc<Site>) {
        self.sites().insert(url, site);
    }

    pub fn end(&self, url: &Url) {
        self.sites().remove(url);
    }

    pub fn site_of(&self, url: &Url) -> Option<Arc<Site>> {
        self.sites().get(url).cloned()
    }

    fn sites(&self) -> MutexGuard<'_, HashMap<Url, Arc<Site>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Context {
    pub toolbox: Arc<Toolbox>,
    pub caller: Caller,
    pub redirect_check: OnceLock<RedirectCheck>,
    pub crawl_visits: CrawlVisits,
    pub privacy: Privacy,
}

impl Context {
    /// Takes the passwords out of `arguments`.
    pub fn new(toolbox: Arc<Toolbox>, caller: Caller, arguments: &mut Object) -> Self {
        let passwords = Passwords::take_from(arguments);
        let is_typed = matches!(&caller, Caller::CommandLine(grants) if !grants.passwords.is_empty());
        let is_signed_in = AtomicBool::new(is_typed || !passwords.is_empty());
        let privacy = Privacy { passwords, is_signed_in, is_redacted: AtomicBool::new(false) };
        Self { toolbox, caller, redirect_check: OnceLock::new(), crawl_visits: CrawlVisits::default(), privacy }
    }
}

/// The secrets of one call, and what has become of them.
pub struct Privacy {
    passwords: Passwords,
    is_signed_in: AtomicBool,
    is_redacted: AtomicBool,
}

impl Privacy {
    /// Keeps the call's reply out of the cache.
    pub fn note_sign_in(&self) {
        self.is_signed_in.store(true, Ordering::Release);
    }

    pub fn is_signed_in(&self) -> bool {
        self.is_signed_in.load(Ordering::Acquire)
    }

    pub fn note_redaction(&self) {
        self.is_redacted.store(true, Ordering::Release);
    }

    /// Whichever tool read the page, its reply says that something was masked.
    pub fn warn_in(&self, reply: &mut Object) {
        if self.is_redacted.load(Ordering::Acquire) {
            flow::warn(reply, "secret_redacted");
        }
    }
}

pub trait CallContext {
    fn toolbox(&self) -> &Arc<Toolbox>;
    fn caller(&self) -> &Caller;
    /// An operator may set it, for the reads that come after it.
    fn redirect_check(&self) -> &OnceLock<RedirectCheck>;
    fn crawl_visits(&self) -> &CrawlVisits;
    fn privacy(&self) -> &Privacy;

    /// `url` with the password that the caller gave for it, if any. For a request, never for a reply.
    fn with_password(&self, url: &Url) -> Option<Url> {
        let typed = || match self.caller() {
            Caller::CommandLine(grants) => grants.passwords.restore(url),
            Caller::Mcp(_) => None,
        };
        self.privacy().passwords.restore(url).or_else(typed)
    }

    fn services(&self) -> &Services {
        &self.toolbox().services
    }
}

impl CallContext for Call {
    fn toolbox(&self) -> &Arc<Toolbox> {
        &self.context::<Context>().toolbox
    }

    fn caller(&self) -> &Caller {
        &self.context::<Context>().caller
    }

    fn redirect_check(&self) -> &OnceLock<RedirectCheck> {
        &self.context::<Context>().redirect_check
    }

    fn crawl_visits(&self) -> &CrawlVisits {
        &self.context::<Context>().crawl_visits
    }

    fn privacy(&self) -> &Privacy {
        &self.context::<Context>().privacy
    }
}
