//! Why a page could not be had.

use std::error::Error;
use std::io;
use std::sync::Arc;

use archive::Unreadable;
use codes::Code;
use rustls::{AlertDescription, CertificateError};
use url::Url;

pub(crate) const MAX_REDIRECTS: usize = 10;

#[derive(Clone, Debug, thiserror::Error)]
pub enum NetError {
    #[error("{0} is a private address; OCCAM_ALLOW_PRIVATE_URLS can allow it")]
    PrivateAddress(String),
    #[error("only http and https are read, not {0}:")]
    Scheme(String),
    #[error("{0} did not finish answering in time")]
    Timeout(String),
    #[error("the name {host} could not be resolved: {cause}")]
    Dns { host: String, cause: String },
    #[error("no secure connection to {host}: {cause}")]
    Tls { host: String, cause: String },
    /// A browser may connect all the same: it fetches a missing intermediate certificate, and knows older ciphers.
    #[error("no secure connection to {host}: {cause}")]
    StrictTls { host: String, cause: String },
    /// A browser is more forgiving.
    #[error("the answer of {host} is not valid HTTP: {cause}")]
    StrictHttp { host: String, cause: String },
    #[error("the connection to {host} failed: {cause}")]
    Network { host: String, cause: String },
    #[error("more than {MAX_REDIRECTS} redirects")]
    TooManyRedirects,
    #[error("a redirect was not followed: {0}")]
    RedirectRefused(Arc<dyn Error + Send + Sync>),
    #[error("the response is larger than the limit of {0} bytes (OCCAM_MAX_RESPONSE_BYTES)")]
    TooLarge(usize),
    #[error("Chromium is not available: {0}")]
    NoBrowser(String),
    #[error("Chromium cannot set up its sandbox, which needs unprivileged user namespaces")]
    NoSandbox,
    #[error("the browser could not render the page: {0}")]
    Render(String),
    #[error("{0}")]
    NotRecorded(&'static str),
    #[error("the saved copy cannot be read: {0}")]
    Damaged(String),
    #[error("the answer cannot be added to the recording: {0}")]
    Recording(String),
    #[error("{}", .0.message)]
    Recorded(RecordedFailure),
}

/// A failure as a recording has kept it.
#[derive(Clone, Debug)]
pub struct RecordedFailure {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) is_retryable: bool,
    pub(crate) browser_may_pass: bool,
}

impl From<Unreadable> for NetError {
    fn from(error: Unreadable) -> Self {
        match error {
            Unreadable::Damaged(cause) => Self::Damaged(cause),
            Unreadable::TooLarge(limit) => Self::TooLarge(limit),
        }
    }
}

impl NetError {
    /// The failure code that a client sees.
    pub fn code(&self) -> Code {
        match self {
            Self::PrivateAddress(_) | Self::Scheme(_) => Code::PrivateUrlBlocked,
            Self::Timeout(_) => Code::Timeout,
            Self::Dns { .. } => Code::DnsError,
            Self::Tls { .. } | Self::StrictTls { .. } => Code::TlsError,
            Self::Network { .. } | Self::StrictHttp { .. } | Self::RedirectRefused(_) => Code::NetworkError,
            Self::TooManyRedirects => Code::TooManyRedirects,
            Self::TooLarge(_) => Code::ResponseTooLarge,
            Self::NoBrowser(_) | Self::NoSandbox => Code::WorkersUnavailable,
            Self::Render(_) => Code::ExtractionFailed,
            Self::NotRecorded(_) => Code::NotRecorded,
            Self::Damaged(_) => Code::DamagedRecord,
            Self::Recording(_) => Code::StateUnavailable,
            Self::Recorded(failure) => failure.code,
        }
    }

    pub fn browser_may_pass(&self) -> bool {
        match self {
            Self::Recorded(failure) => failure.browser_may_pass,
            _ => matches!(self, Self::StrictTls { .. } | Self::StrictHttp { .. }),
        }
    }

    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Recorded(failure) => failure.is_retryable,
            _ => matches!(self, Self::Timeout(_) | Self::Network { .. } | Self::Recording(_)),
        }
    }

    /// What the operator should do, where the usual advice for the code would mislead.
    pub fn remedy(&self) -> Option<&'static str> {
        match self {
            Self::NoSandbox => Some(
                "Allow user namespaces (on Ubuntu with an AppArmor profile for the browser, in a container with a \
                 seccomp profile), or install Chromium's sandbox helper (Debian: `apt install chromium-sandbox`).",
            ),
            Self::Recording(_) => Some("Make room for the file that --record names, and run the command again."),
            _ => None,
        }
    }

    pub(crate) fn timeout(url: &Url) -> Self {
        Self::Timeout(host_of(url))
    }

    pub(crate) fn network(url: &Url, cause: impl ToString) -> Self {
        Self::Network { host: host_of(url), cause: cause.to_string() }
    }

    pub(crate) fn render(cause: impl ToString) -> Self {
        Self::Render(cause.to_string())
    }

    pub(crate) fn browser_gone() -> Self {
        Self::render("Chromium has exited")
    }

    /// Names the host and the root cause only: a path or query may hold a secret.
    pub(crate) fn from_reqwest(url: &Url, error: reqwest::Error) -> Self {
        let error = error.without_url();
        if let Some(ours) = causes(&error).find_map(|cause| cause.downcast_ref::<Self>()) {
            ours.clone()
        } else if let Some(tls) = causes(&error).find_map(|cause| cause.downcast_ref::<rustls::Error>()) {
            Self::from_tls(host_of(url), tls)
        } else if let Some(http) = causes(&error).find(|&cause| is_parse_error(cause)) {
            Self::StrictHttp { host: host_of(url), cause: http.to_string() }
        } else if error.is_timeout() {
            Self::timeout(url)
        } else {
            Self::network(url, causes(&error).last().unwrap_or(&error))
        }
    }

    fn from_tls(host: String, error: &rustls::Error) -> Self {
        let cause = error.to_string();
        match error {
            rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)
            | rustls::Error::AlertReceived(AlertDescription::HandshakeFailure)
            | rustls::Error::PeerIncompatible(_) => Self::StrictTls { host, cause },
            _ => Self::Tls { host, cause },
        }
    }
}

fn is_parse_error(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref().is_some_and(hyper::Error::is_parse)
}

/// Whether the peer closed a TLS connection without `close_notify`.
pub(crate) fn is_abrupt_close(error: &reqwest::Error) -> bool {
    let mut io_errors = causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>());
    io_errors.any(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}

pub(crate) fn host_of(url: &Url) -> String {
    url.host_str().unwrap_or_default().to_owned()
}

/// An error and all that led to it. `io::Error::source` skips the error that it wraps, so that is asked for by name.
fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}
