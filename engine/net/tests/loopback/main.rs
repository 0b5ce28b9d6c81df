//! The client against real servers on loopback.

mod browser;
mod http;
mod services;
mod sessions;
mod site;
mod wire;
