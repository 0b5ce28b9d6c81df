//! Getting a page safely: the address guard, HTTP, the browser, outside services and sessions.
//!
//! This crate deals in URLs and bytes. It knows nothing of specs or Markdown.

mod browser;
mod config;
mod error;
mod guard;
mod hosts;
mod http;
mod limits;
mod proxy;
mod redirect;
mod request;
mod robots;
mod services;
mod session;
mod settings;
mod tls;

pub use browser::BrowserConfig;
pub use config::Config;
pub use error::NetError;
pub use guard::{Allowed, Endpoint};
pub use hosts::HostPattern;
pub use http::Client;
pub use proxy::Proxies;
pub use redirect::RedirectCheck;
pub use request::{Accept, Request, Response};
pub use robots::Robots;
pub use services::{Managed, Search, SearchResult, ServiceError, Translator};
pub use session::{Import, Session, SessionError, SessionFolder};
pub use settings::{SettingError, Settings};
