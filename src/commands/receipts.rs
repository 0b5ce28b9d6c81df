use std::process::ExitCode;

use flow::{Json, Object};
use runtime::{Services, Settings};
use serde_json::json;

use super::{Outcome, Stop};
use crate::terminal;

/// The receipts that replies named by id: what your agents have read
#[derive(clap::Subcommand)]
#[command(after_help = "Examples:
  occamflow receipts list
  occamflow receipts show r29970123-482910573628 > receipt.json")]
pub enum Receipts {
    /// Print the id, time, outcome and URL of the latest, oldest first
    List {
        /// How many
        #[arg(long, default_value_t = 100)]
        last: u32,
        /// Print each whole, as a line of JSON
        #[arg(long)]
        json: bool,
    },
    /// Print one whole, so that someone else can verify it
    Show { id: String },
    /// Delete them all. Their ids then no longer verify
    Clear,
}

impl Receipts {
    pub fn run(self, settings: Settings) -> Outcome {
        let receipts = Services::new(settings)?.receipts;
        match self {
            Self::List { last, json } => {
                for (id, signed) in receipts.latest(last).map_err(Stop::failed)? {
                    if json {
                        terminal::say(json!({ "id": id.to_string(), "signed": signed }))?;
                    } else {
                        terminal::say(format_args!("{id}  {}", summary(&signed)))?;
                    }
                }
            }
            Self::Show { id } => terminal::say(json!({ "signed": receipts.find(id.parse()?)? }))?,
            Self::Clear => terminal::say(format_args!("Deleted {}.", receipts.clear().map_err(Stop::failed)?))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn summary(signed: &Object) -> String {
    let text = |name| signed.get(name).and_then(Json::as_str);
    let outcome = text("failureCode").unwrap_or("read");
    // An agent chose the URL, and a line break in it must not start a line of the list.
    let url = text("url").unwrap_or_default().replace(char::is_control, " ");
    format!("{}  {outcome}  {url}", text("ts").unwrap_or_default())
}
