//! A caller's say over where redirects may lead.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use url::Url;

use crate::access::NetError;

type Ask = dyn Fn(Url) -> BoxFuture<'static, Result<(), NetError>> + Send + Sync;

/// Asked about the target of each redirect or browser navigation, before it is requested.
#[derive(Clone)]
pub struct RedirectCheck(Arc<Ask>);

impl RedirectCheck {
    /// An error of `check` ends the request, and comes back inside [`NetError::RedirectRefused`].
    pub fn new<F, E>(check: impl Fn(Url) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Error + Send + Sync + 'static,
    {
        let refused = |reason: E| NetError::RedirectRefused(Arc::new(reason));
        Self(Arc::new(move |target| check(target).map(move |verdict| verdict.map_err(refused)).boxed()))
    }

    pub(crate) async fn ask(&self, target: &Url) -> Result<(), NetError> {
        (self.0)(target.clone()).await
    }
}

impl fmt::Debug for RedirectCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RedirectCheck")
    }
}
