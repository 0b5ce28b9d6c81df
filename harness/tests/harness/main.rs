//! The harness, through its public interface.

mod contract;
mod faults;
mod http;
mod record;
mod runner;
mod schemas;
mod suite_file;
mod support;
