//! The errors of the crates below, as the failures that a caller sees.

use flow::{Code, Failure};
use net::{NetError, ServiceError};
use store::StoreError;
use trust::Malformed;

/// The detail that marks a failure of the call's redirect check.
pub const REDIRECT_REFUSED: &str = "redirectRefused";

pub fn net_failure(error: NetError) -> Failure {
    if let NetError::RedirectRefused(reason) = &error
        && let Some(failure) = reason.downcast_ref::<Failure>()
    {
        return failure.clone().detail(REDIRECT_REFUSED, true);
    }
    let mut failure = Failure::new(error.code(), &error);
    if let Some(remedy) = error.remedy() {
        failure = failure.decide("ask_operator", remedy);
    }
    if error.is_retryable() { failure.retryable() } else { failure }
}

pub fn service_failure(error: ServiceError) -> Failure {
    match &error {
        ServiceError::Net(error) => net_failure(error.clone()),
        ServiceError::Refused { status, retry_after, .. } => {
            with_status(Failure::new(Code::Http(*status), &error), *status, *retry_after)
        }
        ServiceError::Misconfigured { status, .. } => {
            Failure::new(Code::Http(*status), &error).detail("statusCode", *status)
        }
        ServiceError::EnginesFailed(_) => Failure::new(Code::NetworkError, error).retryable(),
        ServiceError::Malformed(_) => Failure::new(Code::ExtractionFailed, error),
    }
}

/// Adds what a server's status says about trying again.
pub fn with_status(failure: Failure, status: u16, retry_after: Option<std::time::Duration>) -> Failure {
    let failure = failure.detail("statusCode", status);
    if !matches!(status, 408 | 425 | 429 | 500 | 502..=504) {
        return failure;
    }
    match retry_after {
        Some(wait) => failure.retryable().detail("retryAfterS", wait.as_secs()),
        None => failure.retryable(),
    }
}

pub fn store_failure(error: StoreError) -> Failure {
    Failure::new(Code::StateUnavailable, format_args!("The database in the state folder cannot be used: {error}"))
}

pub fn receipt_failure(error: Malformed) -> Failure {
    Failure::new(error.code(), error)
}
