//! Which rungs of the ladder may be tried for a page.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    Http,
    Browser,
    #[default]
    HttpThenBrowser,
}
