//! Whether each service works on this machine, and what to do if not. Nothing here contacts another host.

use std::{fmt::Display, io, net::Ipv4Addr};

use store::Schema;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};
use url::Url;

use crate::call::Services;

const NOT_SET_UP: &str = "none is set up";
const INSTALL_BROWSER: &str =
    "Install Chromium or Chrome (Debian: `apt install chromium`), or set OCCAM_BROWSER_EXECUTABLE_PATH.";

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    Working,
    /// Optional, and not set up.
    Absent,
    Broken,
}

pub struct Finding {
    pub part: &'static str,
    pub health: Health,
    pub state: String,
    pub fix: Option<&'static str>,
}

impl Finding {
    pub fn working(part: &'static str, state: impl Display) -> Self {
        Self { part, health: Health::Working, state: state.to_string(), fix: None }
    }

    pub fn broken(part: &'static str, state: impl Display, fix: &'static str) -> Self {
        Self { part, health: Health::Broken, state: state.to_string(), fix: Some(fix) }
    }

    fn configured(part: &'static str, provider: &str) -> Self {
        Self::working(part, format_args!("{provider} is set up (not contacted)"))
    }

    pub fn absent(part: &'static str, state: impl Display, fix: &'static str) -> Self {
        Self { health: Health::Absent, ..Self::broken(part, state, fix) }
    }
}

impl Services {
    /// Uses each service as a first call would, so it makes the database and the key if there are none.
    pub async fn checkup(&self) -> Vec<Finding> {
        let net = self.net.config();
        let translation = match net.translator {
            Some(_) => Finding::configured("translation", "LibreTranslate"),
            None => Finding::absent("translation", NOT_SET_UP, "For translate_to, set OCCAM_TRANSLATE_URL."),
        };
        let browser = check_browser(&net.browser).await;
        vec![self.check_state(), self.check_key(), browser, self.check_search(), self.check_managed(), translation]
    }

    fn check_state(&self) -> Finding {
        const NO_TABLES: Schema = Schema { name: "checkup", migrations: &[] };
        let folder = self.state_dir.display();
        match self.store.with(&NO_TABLES, |db| db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0)))
        {
            Ok(verdict) if verdict == "ok" => Finding::working("state", folder),
            outcome => Finding::broken(
                "state",
                format_args!("{folder}: {}", outcome.unwrap_or_else(|error| error.to_string())),
                "Set OCCAM_STATE_DIR to a writable folder. If store.sqlite is damaged, restore it or move it away.",
            ),
        }
    }

    fn check_key(&self) -> Finding {
        match self.signer.key() {
            Ok(Some(key)) => Finding::working("key", key.public().id()),
            Ok(None) => Finding::absent("key", "receipts are off", "To sign replies, unset OCCAM_RECEIPTS."),
            Err(error) => Finding::broken("key", error, "Until the key can be read or made, replies are unsigned."),
        }
    }

    fn check_search(&self) -> Finding {
        const FIX: &str = "For occam_search, set OCCAM_SEARCH_PROVIDER, and OCCAM_SEARCH_API_KEY or OCCAM_SEARCH_URL.";
        match self.net.config().search.as_ref().map(net::Search::name) {
            None => Finding::absent("search", NOT_SET_UP, FIX),
            // An instance of one's own may need no key.
            Some(name) if self.lacks(&["OCCAM_SEARCH_API_KEY", "OCCAM_SEARCH_URL"]) => {
                Finding::broken("search", format_args!("{name} has no key"), FIX)
            }
            Some(name) => Finding::configured("search", name),
        }
    }

    fn check_managed(&self) -> Finding {
        const FIX: &str = "For pages that the browser cannot get, set OCCAM_MANAGED_PROVIDER, _API_KEY and _DOMAINS.";
        match self.net.config().managed.as_ref().map(net::Managed::name) {
            None => Finding::absent("managed", NOT_SET_UP, FIX),
            Some(name) if self.lacks(&["OCCAM_MANAGED_DOMAINS"]) => {
                Finding::broken("managed", format_args!("{name} has no domains, so it is never asked"), FIX)
            }
            Some(name) if self.lacks(&["OCCAM_MANAGED_API_KEY", "OCCAM_MANAGED_BASE_URL"]) => {
                Finding::absent("managed", format_args!("{name} has no key, and may refuse or limit requests"), FIX)
            }
            Some(name) => Finding::configured("managed", name),
        }
    }

    fn lacks(&self, settings: &[&str]) -> bool {
        settings.iter().all(|name| self.settings.text(name).is_none())
    }
}

async fn check_browser(config: &net::BrowserConfig) -> Finding {
    let Ok(executable) = config.find_executable() else {
        return Finding::absent(
            "browser",
            "none was found, so pages that need scripts cannot be read",
            INSTALL_BROWSER,
        );
    };
    match render_own_page(config).await {
        Ok(()) => Finding::working("browser", executable.display()),
        Err(error) => {
            let remedy = error.downcast_ref().and_then(net::NetError::remedy);
            Finding::broken("browser", error, remedy.unwrap_or(INSTALL_BROWSER))
        }
    }
}

/// A browser that is only found may still lack a library or a sandbox, so it has to load a page on loopback.
async fn render_own_page(browser: &net::BrowserConfig) -> Result<(), Box<dyn std::error::Error>> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let mut request = net::Request::new(Url::parse(&format!("http://{}/", listener.local_addr()?))?);
    request.grant = Some(net::Endpoint::of(&request.url)?);
    // A client of its own, with no proxy.
    let client = net::Client::new(net::Config { browser: browser.clone(), ..net::Config::default() });
    tokio::select! {
        rendered = client.render(&request) => Ok(rendered.map(drop)?),
        served = serve_page(listener) => Ok(served?),
    }
}

async fn serve_page(listener: TcpListener) -> io::Result<()> {
    const RESPONSE: &[u8] = b"HTTP/1.0 200 OK\r\ncontent-type: text/html\r\n\r\n<p>The browser works.";
    loop {
        let mut lines = BufReader::new(listener.accept().await?.0).lines();
        tokio::spawn(async move {
            while lines.next_line().await?.is_some_and(|line| !line.is_empty()) {}
            lines.get_mut().write_all(RESPONSE).await
        });
    }
}
