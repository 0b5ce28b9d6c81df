//! Every way in which a call can fail, and what kind of failure each is.

use std::{fmt, str::FromStr};

use serde::{Serialize, Serializer};

macro_rules! codes {
    ($($variant:ident = $name:literal,)+) => {
        /// A reply's `failure.code`. The runtime's `next_steps.toml` says what the caller should do about each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            /// Such as `http_404`, with the server's status.
            Http(u16),
            $($variant,)+
        }

        impl Code {
            /// All but [`Self::Http`].
            pub const NAMED: &[Self] = &[$(Self::$variant,)+];
        }

        impl fmt::Display for Code {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    Self::Http(status) => write!(formatter, "http_{status}"),
                    $(Self::$variant => formatter.write_str($name),)+
                }
            }
        }
    };
}

codes! {
    // Any call
    InvalidArguments = "invalid_arguments",
    RejectedChain = "rejected_chain",
    Timeout = "timeout",
    ServerBusy = "server_busy",
    StateUnavailable = "state_unavailable",
    InternalError = "internal_error",

    // Getting the page
    NetworkError = "network_error",
    DnsError = "dns_error",
    TlsError = "tls_error",
    TooManyRedirects = "too_many_redirects",
    PrivateUrlBlocked = "private_url_blocked",
    ResponseTooLarge = "response_too_large",
    SessionProfileNotFound = "session_profile_not_found",
    InvalidSessionProfile = "invalid_session_profile",
    WorkersUnavailable = "workers_unavailable",

    // Saved pages and recordings
    DamagedRecord = "damaged_record",
    NotRecorded = "not_recorded",

    // Finding pages
    SitemapNotFound = "sitemap_not_found",
    SearchUnconfigured = "search_unconfigured",

    // Reading it
    ThinExtract = "thin_extract",
    CaptchaOrChallenge = "captcha_or_challenge",
    RequiresLogin = "requires_login",
    ConsentRequired = "consent_required",
    ActionFailed = "action_failed",
    UnsupportedContentType = "unsupported_content_type",
    ExtractionFailed = "extraction_failed",

    // Fitting it
    StaleCursor = "stale_cursor",
    ContentSelectorsMiss = "content_selectors_miss",
    DigestFailed = "digest_failed",

    // Playbooks
    PlaybookNotFound = "playbook_not_found",
    PlaybookSchemaInvalid = "playbook_schema_invalid",
    PlaybookVerifyFailed = "playbook_verify_failed",
    PlaybookSaveRejected = "playbook_save_rejected",
    HealNotApplicable = "heal_not_applicable",
    KnowledgeSchemaMissing = "knowledge_schema_missing",
    PageClassUnmatched = "page_class_unmatched",

    // Jobs and crawls
    JobNotFound = "job_not_found",
    OutOfScope = "out_of_scope",
    RobotsDisallowed = "robots_disallowed",

    // Specs of one's own
    CommandFailed = "command_failed",

    // Verifying
    InvalidReceipt = "invalid_receipt",
    ReceiptNotFound = "receipt_not_found",
    ReceiptExpired = "receipt_expired",
    UnsupportedAlg = "unsupported_alg",
}

impl Code {
    /// The page is there, but not for this reader.
    pub fn is_wall(self) -> bool {
        matches!(self, Self::Http(401 | 403) | Self::CaptchaOrChallenge | Self::RequiresLogin)
    }

    /// The server itself said that the page is walled or missing, which a negative receipt can sign.
    pub fn is_refusal(self) -> bool {
        self.is_wall() || matches!(self, Self::Http(404 | 410))
    }

    /// The server turned the request away, for any reason that is not a fault of its own.
    pub fn is_rejection(self) -> bool {
        self.is_wall() || matches!(self, Self::Http(400..500))
    }

    pub fn is_about_session(self) -> bool {
        matches!(self, Self::SessionProfileNotFound | Self::InvalidSessionProfile)
    }

    /// It says nothing about the site.
    pub fn is_our_own(self) -> bool {
        self.is_about_session()
            || matches!(
                self,
                Self::InvalidArguments | Self::NotRecorded | Self::WorkersUnavailable | Self::InternalError
            )
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct UnknownCode;

impl FromStr for Code {
    type Err = UnknownCode;

    fn from_str(name: &str) -> Result<Self, UnknownCode> {
        match name.strip_prefix("http_") {
            Some(status) => status.parse().map(Self::Http).map_err(|_| UnknownCode),
            None => Self::NAMED.iter().copied().find(|code| code.to_string() == name).ok_or(UnknownCode),
        }
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
