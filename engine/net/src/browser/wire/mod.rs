//! How DevTools messages reach Chromium. Whoever can send them can read a session's cookies.

mod message;
#[cfg(unix)]
mod pipe;
#[cfg(not(unix))]
mod port;

pub(super) use message::{RawEvent, blames_sandbox};
#[cfg(unix)]
pub(super) use pipe::Wire;
#[cfg(not(unix))]
pub(super) use port::Wire;
