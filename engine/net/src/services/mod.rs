//! Outside services that the operator has configured, and therefore trusts: the address guard does not apply.

mod managed;
mod search;
mod service;
mod translate;

pub use self::managed::Managed;
pub use self::search::{Search, SearchResult};
pub use self::service::ServiceError;
pub use self::translate::Translator;
