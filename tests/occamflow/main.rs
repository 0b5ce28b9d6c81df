//! The real binary, as its users run it. One program holds every test, because each program costs a link.

mod ask;
mod bound;
mod cache;
mod closed_stdout;
mod connect;
mod golden;
mod hardship;
mod jobs;
mod kills;
mod schemas;
mod support;
mod tools;
mod transports;
mod upgrade;
mod vectors;
