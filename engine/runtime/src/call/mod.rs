//! A call: who makes it, with which services and budget, and the one way to make it.

mod budget;
mod context;
mod passwords;
mod services;
mod toolbox;
mod urls;

pub(crate) use budget::given_budget;
pub use budget::{
    DEFAULT_BUDGET, allowance, allowance_with, budget_for, budget_read, context_tokens, list_budget, usual_budget,
};
pub use context::{CallContext, Caller, Connection, CrawlVisits, Grants, LocalPage, Redirect, RedirectCheck, Witness};
pub use passwords::without_password;
pub use services::{CONTEXT_TOKENS, Services};
pub use toolbox::{Observer, Toolbox};
pub use urls::{parse_url, url_argument};
