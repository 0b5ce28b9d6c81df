//! The operators that specs are made of, and the services that they share.

#[macro_use]
mod reply_type;

mod budget;
mod checkup;
mod compare;
mod context;
pub mod crawl;
mod discover;
mod document;
pub mod jobs;
pub mod join;
mod next_steps;
mod passwords;
mod playbook;
mod read;
mod recent;
mod research;
mod services;
pub mod settings;
mod toolbox;
mod trust;

pub use self::trust::{check_dataset, check_dataset_folder};
pub use checkup::{Finding, Health};
pub use context::{Caller, Connection, Grants, Redirect, RedirectCheck, parse_url};
pub use net::{HostPattern, Import, SettingError, Settings};
pub use next_steps::failure_codes;
pub use passwords::without_password;
pub use read::PDF_COMMAND;
pub use services::Services;
pub use toolbox::{Observer, Toolbox};

/// Names this program in receipts, and keeps one version's cache from another.
pub const TOOLCHAIN: &str = concat!("occamflow/", env!("CARGO_PKG_VERSION"));

/// Every operator, and no spec yet.
pub fn library() -> flow::Library {
    let mut library = flow::Library::default();
    read::register(&mut library);
    budget::register(&mut library);
    trust::register(&mut library);
    compare::register(&mut library);
    discover::register(&mut library);
    playbook::register(&mut library);
    crawl::register(&mut library);
    jobs::register(&mut library);
    research::register(&mut library);
    library
}
