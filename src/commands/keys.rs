use std::process::ExitCode;

use runtime::{Services, Settings};

use super::{Outcome, Stop};
use crate::terminal;

/// The key that signs receipts
#[derive(clap::Subcommand)]
#[command(after_help = "Examples:\n  occamflow keys export > occamflow.pem")]
pub enum Keys {
    /// Print the public key as PEM, for those who check your receipts
    Export,
    /// Print the key's id, as receipts name it
    Id,
    /// Print where the secret key is kept, to back it up
    Path,
}

impl Keys {
    pub fn run(self, settings: Settings) -> Outcome {
        let signer = Services::new(settings)?.signer;
        let public_key = || {
            // Makes the key, if there is none yet.
            signer.key().map_err(Stop::failed)?;
            let public_key = signer.public_key().map_err(Stop::failed)?;
            public_key.ok_or_else(|| Stop::failed("there is no key, and none is made while OCCAM_RECEIPTS is off"))
        };
        match self {
            Self::Export => terminal::say(public_key()?.to_pem().trim_end())?,
            Self::Id => terminal::say(public_key()?.id())?,
            Self::Path => terminal::say(signer.key_path().display())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
