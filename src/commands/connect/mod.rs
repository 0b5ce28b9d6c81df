mod hosts;
mod merge;
mod program;

use std::{env, fs, io, path::Path, process::ExitCode};

use flow::{Json, Object, object};
use models::{Models, Set};
use runtime::{Services, Settings, settings};
use serde_json::json;

use self::{hosts::Host, program::Program};
use super::{
    Outcome, Stop,
    models::{megabytes, pull},
};
use crate::{catalog::Catalog, terminal};

const SERVER_NAME: &str = "occamflow";
/// The settings whose folder need not be there yet.
const MADE_ON_NEED: [&str; 2] = ["OCCAM_STATE_DIR", "OCCAM_MODELS_DIR"];

/// Add this server to an MCP host's own config file, and fetch the models that its tools use
#[derive(clap::Args)]
#[command(after_help = "Examples:
  occamflow connect claude-code
  occamflow connect cursor --env OCCAM_PROFILE=researcher
  occamflow connect codex --print")]
pub struct Connect {
    host: Host,
    /// A setting for the server, since hosts do not pass on your shell's
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// Print the entry, and leave the host's file alone
    #[arg(long)]
    print: bool,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

impl Connect {
    pub async fn run(self) -> Outcome {
        let program = Program::find().map_err(Stop::failed)?;
        let wanted = self.wanted(&program.lasting)?;
        let title = self.host.title();
        let file = self.host.config_file().ok_or_else(|| Stop::failed("there is no home folder"))?;
        let variables = self.variables(&file);
        let sets = needed_models(settings::checked(variables.clone())?)?;
        let copy = program.lasting.display();
        if program.keep().map_err(|error| Stop::failed(format_args!("{copy}: {error}")))? {
            terminal::complain(format_args!(
                "This program lies in a cache that may be cleared. It was copied to {copy}."
            ));
        }
        if self.print {
            terminal::complain(format_args!("{title} reads this from {}:", file.display()));
            terminal::say(self.host.format().merge("", &wanted).map_err(Stop::failed)?.trim_end())?;
            return Ok(ExitCode::SUCCESS);
        }
        let changed = self.add_to(&file, &wanted).map_err(|cause| {
            let file = file.display();
            Stop::failed(format_args!(
                "{file} was left untouched: {}\n--print shows the entry to add.",
                cause.trim_end()
            ))
        })?;
        if changed {
            terminal::say(format_args!("Added {SERVER_NAME} to {}. Restart {title} to use it.", file.display()))?;
        } else {
            terminal::say(format_args!("{} already has {SERVER_NAME}.", file.display()))?;
        }
        pull_models(&sets, variables).await?;
        Ok(ExitCode::SUCCESS)
    }

    /// What the server will be started with: those that the entry already has, and the new ones.
    fn variables(&self, file: &Path) -> Vec<(String, String)> {
        let config =
            fs::read_to_string(file).ok().and_then(|text| self.host.format().read(&text).ok()).unwrap_or_default();
        let earlier = config[self.host.servers_key()][SERVER_NAME]["env"].as_object().into_iter().flatten();
        let earlier = earlier.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
        // The host fills in a `${…}` itself.
        earlier.chain(self.env.clone()).filter(|(_, value)| !value.contains("${")).collect()
    }

    fn wanted(&self, program: &Path) -> Result<Object, Stop> {
        let mut entry =
            self.host.entry(program.to_str().ok_or_else(|| Stop::failed("this program's path is not UTF-8"))?);
        if !self.env.is_empty() {
            entry["env"] = self.env.iter().cloned().map(with_full_paths).collect::<Result<Json, _>>()?;
        }
        Ok(object(json!({self.host.servers_key(): {SERVER_NAME: entry}})))
    }

    /// Whether the file had to change.
    fn add_to(&self, file: &Path, wanted: &Object) -> Result<bool, String> {
        let before = match fs::read_to_string(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| error.to_string())?,
        };
        let format = self.host.format();
        if !format.read(&before)?[self.host.servers_key()][SERVER_NAME]["url"].is_null() {
            return Err(format!("it has a remote server named {SERVER_NAME}"));
        }
        let after = format.merge(&before, wanted)?;
        if after != before {
            replace(file, &after).map_err(|error| error.to_string())?;
        }
        Ok(after != before)
    }
}

/// Makes a setting's paths absolute, since the host starts the server in a folder of its own choice. A missing path is
/// refused here, since the host would not show the server's complaint.
fn with_full_paths(variable: (String, String)) -> Result<(String, String), Stop> {
    let (name, value) = settings::with_paths(variable.clone(), settings::at_home);
    // The host fills in a `${…}` itself.
    if !settings::holds_paths(&name) || value.contains("${") {
        return Ok(variable);
    }
    let is_made_on_need = MADE_ON_NEED.contains(&name.as_str());
    let is_program_name = |path: &Path| name.ends_with("EXECUTABLE_PATH") && path.components().count() == 1;
    let mut paths = env::split_paths(value.trim()).filter(|path| path != Path::new(""));
    if let Some(missing) = paths.find(|path| !is_made_on_need && !path.exists() && !is_program_name(path)) {
        return Err(Stop::usage(format_args!("{name}: {} does not exist", missing.display())));
    }
    let from_here = |path: &Path| if is_made_on_need || path.exists() { std::path::absolute(path).ok() } else { None };
    Ok(settings::with_paths((name, value), from_here))
}

/// Also checks the settings, since a mistake would stop the server where nobody sees why.
fn needed_models(settings: Settings) -> Result<Vec<Set>, Stop> {
    let mut catalog = Catalog::built_in();
    let is_listed = catalog.listing(&settings)?;
    Services::new(settings)?;
    let mut sets = vec![Set::Focus];
    if catalog.plans(is_listed).iter().any(|plan| plan.uses("attest")) {
        sets.push(Set::Attest);
    }
    Ok(sets)
}

/// Spares the agent's first question the wait. The server works without them, so a failure is only reported.
async fn pull_models(sets: &[Set], variables: Vec<(String, String)>) -> Result<(), Stop> {
    // The shell has the proxy and the hub's address; the entry has the last word.
    let models = Models::new(&settings::checked(settings::variables().chain(variables))?)?;
    if !models.is_on() {
        return Ok(());
    }
    for model in sets.iter().flat_map(|set| set.models()).filter(|model| !models.is_at_hand(model)) {
        let size = megabytes(model.bytes());
        terminal::complain(format_args!("Fetching {} ({size}); --env OCCAM_MODELS=off does without.", model.name));
        if let Err(failure) = pull(&models, model).await {
            terminal::complain(format_args!("occamflow: {failure}\n`occamflow models pull` tries again."));
        }
    }
    Ok(())
}

/// All or nothing. A link stays a link and a file keeps its mode; a new one is private, as it may hold keys.
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let file = if file.is_symlink() { file.canonicalize()? } else { file.to_owned() };
    fs::create_dir_all(file.parent().unwrap_or(&file))?;
    store::replace_file(&file, text.as_bytes(), file.metadata().ok().map(|old| old.permissions()))
}
