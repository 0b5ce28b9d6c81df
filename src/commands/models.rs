use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use models::{Condition, MODELS, Model, Models, Set, Unavailable};
use runtime::{Finding, Settings};

use super::{Outcome, Stop};
use crate::terminal;

/// The local models that rank by meaning and judge claims
#[derive(clap::Subcommand)]
#[command(after_help = "Examples:
  occamflow models pull
  occamflow models pull multilingual
  OCCAM_MODELS_DIR=/srv/models occamflow models pull")]
pub enum ModelsCommand {
    /// Fetch models now, and not on first need; a broken file is fetched again
    Pull {
        #[arg(value_parser = set_parser(), ignore_case = true, default_values = ["focus", "attest"])]
        sets: Vec<Set>,
    },
    /// Show each model, and check its files against their hashes
    List,
}

fn set_parser() -> impl TypedValueParser<Value = Set> {
    PossibleValuesParser::new(Set::ALL.map(Set::name))
        .try_map(|name| Set::ALL.into_iter().find(|set| set.name().eq_ignore_ascii_case(&name)).ok_or("no such set"))
}

impl ModelsCommand {
    pub async fn run(self, settings: Settings) -> Outcome {
        let models = Models::new(&settings)?;
        match self {
            Self::Pull { sets } => {
                for model in sets.into_iter().flat_map(Set::models) {
                    pull(&models, model).await.map_err(Stop::failed)?;
                    terminal::say(format_args!("{} is ready ({})", model.name, megabytes(model.bytes())))?;
                }
            }
            Self::List => {
                for model in MODELS {
                    let state = match models.inspect(model).map_err(Stop::failed)? {
                        (folder, Condition::Ready) => format!("ready in {}", folder.display()),
                        (folder, Condition::Missing(_)) => format!("not in {}", folder.display()),
                        (_, broken) => broken.to_string(),
                    };
                    let size = megabytes(model.bytes());
                    terminal::say(format_args!("{:<14}{} ({size})\n{:14}{state}", model.set.name(), model.name, ""))?;
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// With a progress bar, where stderr is a terminal.
pub async fn pull(models: &Models, model: &'static Model) -> Result<(), Unavailable> {
    let bar = terminal::progress_bar("{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left");
    bar.set_length(model.bytes());
    bar.set_message(model.name);
    let outcome = models.pull(model, |bytes| bar.set_position(bytes)).await;
    bar.finish_and_clear();
    outcome
}

/// What `doctor` says of each set.
pub fn checkup(models: &Models) -> Vec<Finding> {
    const PART: &str = "models";
    let check = |set: Set| {
        let name = set.name();
        let mut finding = Finding::working(PART, name);
        for model in set.models() {
            match models.inspect(model)?.1 {
                Condition::Ready => {}
                Condition::Missing(_) => {
                    let size = megabytes(set.models().map(Model::bytes).sum());
                    finding = Finding::absent(PART, format_args!("{name} is not fetched ({size})"), how_to_pull(set));
                }
                broken => return Ok(Finding::broken(PART, format_args!("{name}: {broken}"), how_to_pull(set))),
            }
        }
        Ok(finding)
    };
    Set::ALL.into_iter().map(check).collect::<Result<_, Unavailable>>().unwrap_or_else(|reason| {
        vec![Finding::absent(PART, reason, "Without them, focus matches words and attest judges only quotations.")]
    })
}

fn how_to_pull(set: Set) -> &'static str {
    match set {
        Set::Focus => "To rank by meaning, run `occamflow models pull focus`.",
        Set::Attest => "For occam_attest, run `occamflow models pull attest`.",
        Set::Multilingual => "For languages other than English, run `occamflow models pull multilingual`.",
    }
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}
