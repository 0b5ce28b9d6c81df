mod hosts;
mod merge;

use std::{fs, io, path::Path, process::ExitCode};

use flow::{Json, Object, object};
use ops::{Services, settings};
use serde_json::json;

use self::hosts::Host;
use super::{Outcome, Stop};
use crate::{catalog::Catalog, terminal};

const SERVER_NAME: &str = "occamflow";

/// Add this server to an MCP host's own config file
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
    /// Print the entry, and change nothing
    #[arg(long)]
    print: bool,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

impl Connect {
    pub fn run(self) -> Outcome {
        let (wanted, title) = (self.wanted()?, self.host.title());
        let file = self.host.config_file().ok_or_else(|| Stop::failed("there is no home folder"))?;
        self.check_settings(&file)?;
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
        terminal::say(match changed {
            true => format!("Added {SERVER_NAME} to {}. Restart {title} to use it.", file.display()),
            false => format!("{} already has {SERVER_NAME}.", file.display()),
        })?;
        Ok(ExitCode::SUCCESS)
    }

    /// A mistake would stop the server where nobody sees why. Settings that the entry already has count too.
    fn check_settings(&self, file: &Path) -> Result<(), Stop> {
        let config =
            fs::read_to_string(file).ok().and_then(|text| self.host.format().read(&text).ok()).unwrap_or_default();
        let earlier = config[self.host.servers_key()][SERVER_NAME]["env"].as_object().into_iter().flatten();
        let earlier = earlier.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
        // The host fills in a `${…}` itself.
        let known = earlier.chain(self.env.clone()).filter(|(_, value)| !value.contains("${"));
        let settings = settings::checked(known)?;
        drop(Catalog::built_in().listing(&settings)?);
        Ok(Services::new(settings).map(drop)?)
    }

    fn wanted(&self) -> Result<Object, Stop> {
        // The full path, because an app started from a dock or menu does not have the shell's PATH.
        let program = std::env::current_exe().map_err(Stop::failed)?;
        let mut entry =
            self.host.entry(program.to_str().ok_or_else(|| Stop::failed("this program's path is not UTF-8"))?);
        if !self.env.is_empty() {
            // The host starts the server in a folder of its own choice.
            let from_here = |path: &Path| std::path::absolute(path).ok().filter(|_| path.exists());
            entry["env"] = self.env.iter().map(|it| settings::with_paths(it.clone(), from_here)).collect::<Json>();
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

/// All or nothing. A link stays a link and a file keeps its mode; a new one is private, as it may hold keys.
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let file = if file.is_symlink() { file.canonicalize()? } else { file.to_owned() };
    fs::create_dir_all(file.parent().unwrap_or(&file))?;
    store::replace_file(&file, text.as_bytes(), file.metadata().ok().map(|old| old.permissions()))
}
