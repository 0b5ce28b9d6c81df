//! What may be reached and by which way, and the errors and settings that every other folder uses.

mod error;
mod guard;
mod hosts;
mod proxy;
mod settings;

pub(crate) use self::error::{MAX_REDIRECTS, host_of, is_abrupt_close};
pub use self::error::{NetError, RecordedFailure};
pub(crate) use self::guard::Reach;
pub use self::guard::{Allowed, Endpoint};
pub use self::hosts::HostPattern;
pub use self::proxy::Proxies;
pub use self::settings::{SettingError, Settings};

/// The rules that hold over HTTP and in the browser alike.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub allowed: Allowed,
    pub proxies: Proxies,
    pub max_response_bytes: usize,
}
