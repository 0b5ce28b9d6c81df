use std::process::ExitCode;

use runtime::Settings;

use super::Outcome;
use crate::{catalog::Catalog, terminal};

/// Print a JSON Schema, with which an editor completes and checks your files
#[derive(clap::Subcommand)]
#[command(after_help = "Example:
  occamflow schema spec > spec.schema.json
Then start a spec with the line
  #:schema ./spec.schema.json")]
pub enum Schema {
    /// Of a spec, with every operator and part, your own included
    Spec,
    /// Of a golden case
    Case,
    /// Of a golden suite's suite.toml
    Suite,
}

impl Schema {
    pub fn run(self, settings: &Settings) -> Outcome {
        let schema = match self {
            Self::Spec => Catalog::load(settings).library.spec_schema(),
            Self::Case => harness::case_schema(),
            Self::Suite => harness::suite_schema(),
        };
        terminal::say(format_args!("{schema:#}"))?;
        Ok(ExitCode::SUCCESS)
    }
}
