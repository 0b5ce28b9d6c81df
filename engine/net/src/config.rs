//! The settings that shape how pages are fetched.

use std::num::NonZeroUsize;

use crate::access::{Allowed, Proxies, SettingError, Settings};
use crate::browser::BrowserConfig;
use crate::http::Transport;
use crate::services::{Managed, Search, Translator};

#[derive(Clone, Debug)]
pub struct Config {
    pub allowed: Allowed,
    /// Counted after decompression.
    pub max_response_bytes: usize,
    pub proxies: Proxies,
    pub browser: BrowserConfig,
    pub managed: Option<Managed>,
    pub search: Option<Search>,
    pub translator: Option<Translator>,
    /// No setting names it: only the command line records or replays.
    pub transport: Transport,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            allowed: Allowed::default(),
            max_response_bytes: 32 << 20,
            proxies: Proxies::default(),
            browser: BrowserConfig::default(),
            managed: None,
            search: None,
            translator: None,
            transport: Transport::Live,
        }
    }
}

impl Config {
    pub fn from_settings(settings: &Settings) -> Result<Self, SettingError> {
        let max_response_bytes = settings.parse("OCCAM_MAX_RESPONSE_BYTES")?;
        Ok(Self {
            allowed: settings.parse("OCCAM_ALLOW_PRIVATE_URLS")?.unwrap_or_default(),
            max_response_bytes: max_response_bytes.map_or(Self::default().max_response_bytes, NonZeroUsize::get),
            proxies: Proxies::from_settings(settings)?,
            browser: BrowserConfig {
                executable: settings.parse("OCCAM_BROWSER_EXECUTABLE_PATH")?,
                ..BrowserConfig::default()
            },
            managed: Managed::from_settings(settings)?,
            search: Search::from_settings(settings)?,
            translator: Translator::from_settings(settings)?,
            transport: Transport::Live,
        })
    }
}
