//! How DevTools messages reach Chromium. Whoever can send them can read a session's cookies.

mod message;
mod pipe;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub(super) use message::{RawEvent, blames_sandbox};
pub(super) use pipe::Wire;
pub(super) use system::{Pipes, command, spawn};
