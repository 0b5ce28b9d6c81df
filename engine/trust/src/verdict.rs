//! What checking something can conclude.

use codes::Code;
use serde::Serialize;

/// The outcome of checking well-formed input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Verified,
    SignatureInvalid,
    ContentMismatch,
    UnknownKey,
    /// A manifest that was made with signing off.
    Unsigned,
    Drifted,
    RefetchFailed,
    CitationVerified,
    CitationInvalid,
    HistoryVerified,
    HistoryChainOk,
    HistoryInvalid,
}

impl Verdict {
    pub fn is_verified(self) -> bool {
        matches!(self, Self::Verified | Self::CitationVerified | Self::HistoryVerified)
    }
}

/// Input that cannot be checked at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("{0}")]
    Shape(String),
    #[error("the signature's `alg` is not ed25519, the only one supported")]
    UnsupportedAlg,
}

impl Malformed {
    /// Parsers quote what they choke on, and that can be any size.
    const MAX_CHARS: usize = 240;

    pub fn shape(cause: impl ToString) -> Self {
        Self::Shape(cause.to_string().chars().take(Self::MAX_CHARS).collect())
    }

    /// The failure code that a client sees.
    pub fn code(&self) -> Code {
        match self {
            Self::Shape(_) => Code::InvalidReceipt,
            Self::UnsupportedAlg => Code::UnsupportedAlg,
        }
    }
}
