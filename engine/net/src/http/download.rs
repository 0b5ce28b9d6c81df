//! Streaming a large file from a host that the operator trusts, such as the model hub.

use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::header::{ACCEPT_ENCODING, RANGE};
use url::Url;

use super::fetch::{Http, redirect_target};
use super::request::in_time;
use crate::access::{MAX_REDIRECTS, NetError, Reach};

pub struct Download {
    url: Url,
    answer: reqwest::Response,
    patience: Duration,
}

impl Http {
    /// Asks for the bytes from `offset` on. Neither the address guard nor the size limit applies, so the URL must not
    /// come from a page or an argument. It fails when the host is silent for longer than `patience`.
    pub async fn download(&self, url: &Url, offset: u64, patience: Duration) -> Result<Download, NetError> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.pool(Reach::Anywhere).get(url.clone()).header(ACCEPT_ENCODING, "identity");
            if offset > 0 {
                request = request.header(RANGE, format!("bytes={offset}-"));
            }
            let sending = async { request.send().await.map_err(|error| NetError::from_reqwest(&url, error)) };
            let answer = in_time(Instant::now() + patience, &url, sending).await?;
            match redirect_target(&url, answer.status().as_u16(), answer.headers())? {
                Some(target) => url = target,
                None => return Ok(Download { url, answer, patience }),
            }
        }
        Err(NetError::TooManyRedirects)
    }
}

impl Download {
    pub fn status(&self) -> u16 {
        self.answer.status().as_u16()
    }

    /// `None` at the end of the body.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, NetError> {
        let reading = async { self.answer.chunk().await.map_err(|error| NetError::from_reqwest(&self.url, error)) };
        in_time(Instant::now() + self.patience, &self.url, reading).await
    }
}
