//! Requests and responses, and fetching over plain HTTP.

mod coding;
mod download;
mod fetch;
mod limits;
mod redirect;
mod request;
mod response;
mod robots;
mod tls;
mod transport;
mod validators;

pub use self::download::Download;
pub use self::fetch::Http;
pub use self::redirect::RedirectCheck;
pub(crate) use self::request::in_time;
pub use self::request::{Accept, Request};
pub(crate) use self::response::RENDERED_HTML;
pub use self::response::Response;
pub use self::robots::Robots;
pub(crate) use self::transport::{Exchange, Rung};
pub use self::transport::{Recorder, Replayer, Transport};
pub use self::validators::Validators;
