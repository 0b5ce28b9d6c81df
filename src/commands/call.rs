use std::sync::Arc;

use flow::{Json, Object, Passage};
use runtime::{Caller, Grants, Settings};

use super::{Outcome, Stop, exit_code, open_toolbox_on, recording::RecordingOptions};
use crate::{catalog::Catalog, terminal};

/// Call any tool, whatever the profile, and print its reply
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  occamflow call occam_map '{"url": "https://example.com"}'
  occamflow call occam_verify - < arguments.json
  occamflow call occam_transcode '{"url": "https://example.com"}' --trace"#)]
pub struct Call {
    tool: String,
    /// A JSON object, or - to read it from stdin
    #[arg(value_name = "ARGS_JSON", default_value = "{}")]
    arguments: String,
    /// Show each node's time and what passed through it, on stderr
    #[arg(long)]
    trace: bool,
    #[command(flatten)]
    recording: RecordingOptions,
}

impl Call {
    pub async fn run(self, settings: Settings) -> Outcome {
        let is_typed = self.arguments != "-";
        let text = if is_typed {
            self.arguments
        } else {
            std::io::read_to_string(std::io::stdin()).map_err(|error| Stop::usage(format_args!("stdin: {error}")))?
        };
        let arguments: Object = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| Stop::usage(format_args!("the arguments are not a JSON object: {error}")))?;
        // What comes from stdin is another program's output, and no choice of the user's.
        let typed_urls = if is_typed { strings_in(arguments.values()) } else { Vec::new() };

        let mut catalog = Catalog::load(&settings);
        let transport = self.recording.open(&settings)?;
        let toolbox = open_toolbox_on(transport.clone(), settings, &mut catalog, |header| header.name == self.tool)?;
        let tool = toolbox.plan(&self.tool)?;
        let caller = Caller::CommandLine(Arc::new(Grants::typing(typed_urls.iter().map(String::as_str))));
        let tracer = if self.trace { Some(Arc::new(trace) as _) } else { None };
        let reply = toolbox.call(&tool, arguments, caller, tracer).await;
        let succeeded = reply["ok"] == true;
        terminal::say_verdict(Json::from(reply))?;
        toolbox.services.background.finished().await;
        self.recording.finish(&transport)?;
        Ok(exit_code(succeeded))
    }
}

fn trace(Passage { node, operator, elapsed, outcome }: Passage) {
    terminal::complain(format_args!("{:>9.2} ms  {node:<24} {operator:<14} {outcome}", elapsed.as_secs_f64() * 1000.0));
}

/// The arguments that are strings or lists of them. A URL deeper inside, as in a receipt, was not typed.
fn strings_in<'a>(values: impl Iterator<Item = &'a Json>) -> Vec<String> {
    let flat = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    flat.filter_map(Json::as_str).map(str::to_owned).collect()
}
