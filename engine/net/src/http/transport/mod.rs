//! Where answers come from: the network, the network with a copy kept, or such a copy alone.
//!
//! A recording is a WARC file with a record for each HTTP answer, redirects included, for each page that the browser
//! or a provider gave, and for each failure to get one.

mod format;
mod recorder;
mod replayer;

use std::sync::Arc;

use url::Url;

pub use self::recorder::Recorder;
pub use self::replayer::Replayer;
use super::request::Request;
use super::response::Response;
use crate::access::NetError;

#[derive(Clone, Default)]
pub enum Transport {
    #[default]
    Live,
    Recording(Arc<Recorder>),
    Replaying(Arc<Replayer>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rung {
    Http,
    Browser,
    Provider,
}

/// One exchange. Over HTTP that is a single hop, so `url` may be where a redirect of `request` led.
#[derive(Clone, Copy)]
pub(crate) struct Exchange<'a> {
    pub rung: Rung,
    pub request: &'a Request,
    pub url: &'a Url,
}

impl Transport {
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Live)
    }

    pub fn is_replaying(&self) -> bool {
        matches!(self, Self::Replaying(_))
    }

    /// `live` is not started in a replay.
    pub(crate) async fn answer(
        &self,
        exchange: Exchange<'_>,
        live: impl Future<Output = Result<Response, NetError>>,
    ) -> Result<Response, NetError> {
        if let Self::Replaying(replayer) = self {
            return replayer.answer(exchange).await;
        }
        let outcome = live.await;
        if let Self::Recording(recorder) = self {
            recorder.keep(exchange, outcome.as_ref()).await?;
        }
        outcome
    }
}

impl std::fmt::Debug for Transport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Live => "Live",
            Self::Recording(_) => "Recording",
            Self::Replaying(_) => "Replaying",
        })
    }
}
