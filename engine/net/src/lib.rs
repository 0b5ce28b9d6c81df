//! Getting a page safely: the address guard, HTTP, the browser, outside services and sessions.
//!
//! This crate deals in URLs and bytes. It knows nothing of specs or Markdown. Imports run one way: `client` uses
//! `browser` and `services`, which use `http`, which uses `session`, which uses `access`.

mod access;
mod browser;
mod client;
mod config;
mod fragment;
mod http;
mod policy;
mod services;
mod session;

pub use access::{Allowed, Endpoint, HostPattern, NetError, Proxies, SettingError, Settings};
pub use browser::{Action, BrowserConfig, Miss, Reason, Report};
pub use client::Client;
pub use config::Config;
pub use fragment::{hash_route, page_address, section_id};
pub use http::{
    Accept, Download, Http, Recorder, RedirectCheck, Replayer, Request, Response, Robots, Transport, Validators,
};
pub use policy::Policy;
pub use services::{Managed, Search, SearchResult, ServiceError, Translator};
pub use session::{Import, Secrets, Session, SessionError, SessionFolder};
