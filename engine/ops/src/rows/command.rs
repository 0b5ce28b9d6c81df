//! `command`: a step of one's own, in any language.

use std::{path::PathBuf, sync::Arc, time::Duration};

use flow::{Call, Object, Operator, Reads, Work};
use runtime::{CallContext, Program, Rows};
use schemars::JsonSchema;
use serde::Deserialize;

const DEFAULT_TIMEOUT_MS: u64 = 30_000;

pub struct Command;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The program, and then each of its arguments. There is no shell.
    #[schemars(length(min = 1))]
    run: Vec<String>,
    /// Where it runs. Default: the spec's folder, from which a relative path starts too.
    folder: Option<PathBuf>,
    /// How long it may take for one call's rows, its start included. Default: 30000.
    #[schemars(range(min = 1, max = 3_600_000))]
    timeout_ms: Option<u64>,
}

impl Operator for Command {
    const NAME: &'static str = "command";
    const ABOUT: &'static str = "Pipes rows through your own program as JSON lines. It is started once, and kept.";
    const WRITES: bool = true;
    const FIXED: &'static [&'static str] = &["run", flow::FOLDER];
    type Settings = Settings;
    type Input = Rows;
    type Output = Rows;

    fn run(mut rows: Rows, settings: Settings, call: Arc<Call>) -> Work<Rows> {
        Work::io(async move {
            let program = Program { words: settings.run, folder: settings.folder.unwrap_or_default() };
            let timeout = Duration::from_millis(settings.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
            let answers = call.services().programs.pipe(&program, &rows.rows, timeout, call.deadline()).await?;
            rows.rows = answers.into_iter().map(Arc::new).collect();
            Ok(rows)
        })
    }

    /// No cache key can know what the program depends on.
    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }
}
