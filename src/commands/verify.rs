use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use flow::{Json, Object, object};
use runtime::{
    Caller, Settings,
    jobs::{check_dataset, check_dataset_folder},
};
use serde_json::json;

use super::{Outcome, Stop, exit_code, open_toolbox, read_text, wrong_file};
use crate::{catalog::Catalog, terminal};

/// Check a receipt, citation, watch history or dataset, with no server. Exit 0 verified, 1 not, 2 usage
#[derive(clap::Args)]
#[command(after_help = "Examples:
  occamflow read https://example.com --json > page.json && occamflow verify page.json
  occamflow verify receipt.json --markdown page.md --public-key theirs.pem
  occamflow verify --mode manifest dataset/")]
pub struct Verify {
    /// A saved reply or the part of it to check, a capsule, an export's folder, or - for stdin
    file: PathBuf,
    #[arg(long, value_enum, default_value_t = Mode::Receipt, ignore_case = true)]
    mode: Mode,
    /// The signer's public key, as a file or as text. Default: this machine's key. Repeat it for a cluster's dataset
    #[arg(long, value_name = "PEM", allow_hyphen_values = true)]
    public_key: Vec<String>,
    /// The Markdown that the receipt should cover, if FILE does not hold it
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    /// The signature, and any Markdown
    #[value(alias = "offline")]
    Receipt,
    /// The same, and that the page still says it
    Live,
    /// `{receipt, blockIndex, text, proof}`, or every citation of a claim_check reply, or of attest with prove
    Citation,
    History,
    Manifest,
}

impl Verify {
    pub async fn run(self, settings: Settings) -> Outcome {
        let public_keys: Vec<_> = self.public_key.into_iter().map(pem_in).collect::<Result<_, _>>()?;
        let toolbox = open_toolbox(settings, &mut Catalog::built_in(), |_| false)?;
        if self.file.is_dir() {
            // `receipt` is the default, so a folder needs no --mode.
            if !matches!(self.mode, Mode::Receipt | Mode::Manifest) || self.markdown.is_some() {
                return Err(Stop::usage(
                    "a folder is checked as a dataset: it takes --mode manifest, and no --markdown",
                ));
            }
            return report(vec![check_dataset_folder(&self.file, &public_keys, &toolbox.services)]);
        }
        if public_keys.len() > 1 && self.mode != Mode::Manifest {
            return Err(Stop::usage("only a dataset can be checked against more than one --public-key"));
        }
        let text = text_of(&self.file)?;
        // What is not JSON may be a capsule.
        let given: Json = serde_json::from_str(&text).unwrap_or_else(|_| text.into());
        let markdown = self.markdown.as_deref().map(text_of).transpose()?;
        // `occamflow read` ends its output with a newline, which is not part of the Markdown.
        let markdown = markdown.as_deref().map(|text| text.trim_end_matches(['\r', '\n']));
        if markdown == Some("") {
            return Err(Stop::usage("the --markdown file is empty"));
        }

        let tool = toolbox.plan("occam_verify")?;
        let mut replies = Vec::new();
        let checks = match self.mode {
            Mode::Receipt => vec![json!({ "mode": "offline", "receipt": given })],
            Mode::Live => vec![json!({ "mode": "live", "receipt": given })],
            Mode::History => vec![json!({ "mode": "history", "receipt": given })],
            Mode::Citation => citations(&given),
            Mode::Manifest => {
                let folder = self.file.parent().unwrap_or(&self.file);
                replies.push(check_dataset(&given, folder, &public_keys, &toolbox.services));
                Vec::new()
            }
        };
        for check in checks {
            let mut arguments = object(check);
            arguments.extend(object(json!({ "public_key": public_keys.first(), "markdown": markdown })));
            replies.push(toolbox.call(&tool, arguments, Caller::CommandLine(Arc::default()), None).await);
        }
        report(replies)
    }
}

fn pem_in(path_or_text: String) -> Result<String, Stop> {
    if path_or_text.contains("-----BEGIN") { Ok(path_or_text) } else { text_of(path_or_text.as_ref()) }
}

fn report(replies: Vec<Object>) -> Outcome {
    let mut verified = true;
    for reply in replies.into_iter().map(Json::from) {
        if reply["failure"]["code"] == "invalid_arguments" {
            return Err(Stop::usage(reply["failure"]["message"].as_str().unwrap_or_default()));
        }
        verified &= reply["verified"] == true;
        terminal::say_verdict(reply)?;
    }
    Ok(exit_code(verified))
}

/// The arguments of each citation in a file; at least one, so that a file without any is refused.
fn citations(given: &Json) -> Vec<Json> {
    let listed = given["matches"].as_array().or(given["perClaim"].as_array()).into_iter().flatten();
    // Each citation, after the row that names its source.
    let mut cited = Vec::new();
    for row in listed.filter(|row| row.get("text").is_some()) {
        cited.push((row, row));
        cited.extend(row["otherBlocks"].as_array().into_iter().flatten().map(|other| (row, other)));
    }
    if cited.is_empty() {
        cited.push((given, given));
    }
    let arguments = |(row, item): (&Json, &Json)| {
        let field = |names: &[&str]| names.iter().find_map(|name| item.get(name).cloned());
        json!({
            "mode": "citation",
            "receipt": row["sourceUrl"].as_str().and_then(|url| given["receipts"].get(url)).unwrap_or(&given["receipt"]),
            "block_index": field(&["blockIndex", "block_index"]),
            "block_text": field(&["text", "blockText", "block_text"]),
            "proof": item["proof"],
        })
    };
    cited.into_iter().map(arguments).collect()
}

fn text_of(path: &Path) -> Result<String, Stop> {
    read_text(path).map_err(|error| wrong_file(path, error))
}
