//! The pages of the manual that are derived from the specs and tables. A golden case keeps `docs/` equal to them.

use std::process::ExitCode;

use flow::{Header, Param, Plan};
use runtime::Settings;

use super::Outcome;
use crate::{catalog::Catalog, terminal};

/// Print a reference page of the manual as Markdown
#[derive(clap::Subcommand)]
pub enum Manual {
    /// Every tool and argument, your own included, the failure codes and the rejected chains
    Tools,
    /// The environment variables
    Settings,
}

impl Manual {
    pub fn run(self, settings: &Settings) -> Outcome {
        terminal::say(match self {
            Self::Tools => tools(Catalog::load(settings)),
            Self::Settings => settings_page(),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn tools(mut catalog: Catalog) -> String {
    let plans = catalog.plans(|_| true);
    catalog.show_faults();
    let listed = |Header { profile, gate, .. }: &Header| match (profile, gate) {
        (_, Some(gate)) => format!("`{gate}=1`"),
        (Some(profile), None) => format!("profile `{profile}`"),
        (None, None) => "always".to_owned(),
    };
    let index = plans.iter().map(|plan| [format!("[{0}](#{0})", plan.name()), listed(&plan.header)]);
    let codes = runtime::failure_codes()
        .map(|(code, next)| [format!("`{code}`"), format!("`{}`", next.action), next.reason.clone()]);
    let chains = catalog.library.chains().map(|chain| [format!("`{}`", chain.name), chain.instead.clone()]);
    [
        include_str!("manual_tools.md").trim_end().to_owned(),
        table(["tool", "listed by"], index),
        plans.iter().map(tool).collect::<Vec<_>>().join("\n\n"),
        "## Failure codes".to_owned(),
        table(["`failure.code`", "decision", "reason"], codes),
        "## Rejected chains".to_owned(),
        "These hand-offs are refused before any fetch, as `rejected_chain`. A spec that wires one fails `spec check`."
            .to_owned(),
        table(["`failure.chain`", "what to do instead"], chains),
    ]
    .join("\n\n")
}

fn tool(plan: &Plan) -> String {
    let row = |(name, param): (&String, &Param)| [format!("`{name}`"), param.summary(), param.description.clone()];
    let arguments = table(["argument", "type", "meaning"], plan.args().iter().map(row));
    format!("## {}\n\n{}\n\n{arguments}", plan.name(), plan.header.description)
}

fn settings_page() -> String {
    let rows = runtime::settings::manual().into_iter().map(|(name, meaning)| [format!("`{name}`"), meaning]);
    let about = "Settings are environment variables. An unknown `OCCAM_*` name or a wrong value is an error that names it, and a \
        blank one counts as unset. A path may start with `~/`. `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` are honoured too. `occamflow manual settings` prints this page.";
    format!("# Settings\n\n{about}\n\n{}", table(["name", "meaning"], rows))
}

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |", cells.map(|cell| cell.replace('|', "\\|").replace('\n', " ")).join(" | "))
    };
    let mut lines = vec![line(head.map(str::to_owned)), format!("|{}", "---|".repeat(N))];
    lines.extend(rows.map(line));
    lines.join("\n")
}
