//! `--record` and `--replay`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use flow::{Object, object};
use net::{Config, Recorder, Replayer, Transport};
use runtime::Settings;
use serde_json::json;

use super::{Stop, wrong_file};
use crate::terminal;

#[derive(clap::Args)]
pub struct RecordingOptions {
    /// Keep every answer in this WARC file, which is added to if it exists
    #[arg(long, value_name = "FILE.warc.gz", conflicts_with = "replay")]
    record: Option<PathBuf>,
    /// Answer from this WARC file and make no request; repeatable
    #[arg(long, value_name = "FILE.warc.gz")]
    replay: Vec<PathBuf>,
}

impl RecordingOptions {
    pub fn open(&self, settings: &Settings) -> Result<Transport, Stop> {
        if let Some(path) = &self.record {
            let recorder = Recorder::open(path).map_err(|error| wrong_file(path, error))?;
            return Ok(Transport::Recording(Arc::new(recorder)));
        }
        if self.replay.is_empty() { Ok(Transport::Live) } else { self.replaying(settings) }
    }

    /// For saved pages: whatever else a tool asks for comes from `--replay`, or not at all.
    pub fn open_offline(&self, settings: &Settings) -> Result<Transport, Stop> {
        if self.record.is_some() {
            return Err(Stop::usage("saved pages are read with no request, so there is nothing to --record"));
        }
        self.replaying(settings)
    }

    fn replaying(&self, settings: &Settings) -> Result<Transport, Stop> {
        let mut replayer = Replayer::new(Config::from_settings(settings)?.max_response_bytes);
        for path in &self.replay {
            for damage in replayer.add(path).map_err(|error| wrong_file(path, error))? {
                terminal::complain(format_args!("occamflow: {}: warning: {damage}", path.display()));
            }
        }
        Ok(Transport::Replaying(Arc::new(replayer)))
    }

    /// What a job's reruns have to keep to, or its recording would lack pages, or its rows mix old and new.
    pub fn scope(&self) -> Object {
        object(json!({
            "record": self.record.is_some().then_some(true),
            "replay": (!self.replay.is_empty()).then_some(true),
        }))
    }

    /// Fails unless every answer is in the recording, and that on disk.
    pub fn finish(&self, transport: &Transport) -> Result<(), Stop> {
        let Transport::Recording(recorder) = transport else { return Ok(()) };
        let path = self.record.as_deref().unwrap_or(Path::new("")).display();
        recorder.finish().map_err(|error| Stop::failed(format_args!("{path}: {error}")))
    }
}
