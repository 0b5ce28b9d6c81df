//! `job_results`: a job's replies, a page at a time.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    sync::Arc,
};

use flow::{Call, Data, Failure, Json, Object, Operator, Work, object};
use jobs::JobError;
use runtime::{
    Notes,
    jobs::{Progress, State, job_failure, ledger_of},
    list_budget, lists, usual_budget,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct JobResults;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// An earlier `nextCursor`.
    cursor: Option<String>,
    /// The most replies to give. The caller's usual budget may stop the list sooner, but never before the first.
    #[schemars(range(min = 1, max = 1000))]
    limit: usize,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Results {
    state: State,
    items: Vec<Json>,
    /// The replies after these, those still to come included.
    remaining: Option<u32>,
    next_cursor: Option<String>,
}

impl Data for Results {
    const NAME: &'static str = "JobResults";
    const FIELDS: &'static [&'static str] = &["state", "items", "remaining", "nextCursor"];

    fn reply(self) -> Object {
        let mut notes = Notes::default();
        if self.next_cursor.is_some() {
            notes.decide("continue", "Pass nextCursor as cursor; if items is empty, wait a little first.");
        }
        let mut reply = object(self);
        notes.add_to(&mut reply);
        reply
    }
}

impl Operator for JobResults {
    const NAME: &'static str = "job_results";
    const ABOUT: &'static str = "Gives a job's replies in the order in which they were finished.";
    type Settings = Settings;
    type Input = Progress;
    type Output = Results;

    fn run(job: Progress, settings: Settings, call: Arc<Call>) -> Work<Results> {
        Work::cpu(move || {
            let bad_cursor = || Failure::invalid_argument("cursor", "is not a nextCursor of this job");
            let (mut offset, mut count) = match &settings.cursor {
                Some(cursor) => parse_cursor(cursor, &job.id).ok_or_else(bad_cursor)?,
                None => (0, 0),
            };
            let ledger = ledger_of(&call, &job.id);
            let committed = ledger.committed_length().map_err(job_failure)?;
            let unread = committed.checked_sub(offset).ok_or_else(bad_cursor)?;
            let unreadable = |cause| job_failure(JobError::file(ledger.replies_path())(cause));
            let mut file = File::open(ledger.replies_path()).map_err(unreadable)?;
            file.seek(SeekFrom::Start(offset)).map_err(unreadable)?;

            let mut items = Vec::new();
            let mut room = if usual_budget(&call).is_some() { list_budget(&call) } else { usize::MAX };
            for line in BufReader::new(file.take(unread)).lines().take(settings.limit) {
                let line = line.map_err(unreadable)?;
                let item = serde_json::from_str(&line).map_err(|_| bad_cursor())?;
                let tokens = lists::cost_of(&item);
                if tokens > room && !items.is_empty() {
                    break;
                }
                items.push(item);
                offset += line.len() as u64 + 1;
                count = count.saturating_add(1);
                room = room.saturating_sub(tokens);
            }
            let remaining = job.counts.total.checked_sub(count).filter(|remaining| *remaining > 0);
            let next_cursor = remaining.map(|_| format!("{}.{offset}.{count}", job.id));
            Ok(Results { state: job.state, items, remaining, next_cursor })
        })
    }
}

/// The byte at which to go on, and how many replies lie before it.
fn parse_cursor(cursor: &str, job: &str) -> Option<(u64, u32)> {
    let (offset, count) = cursor.trim().strip_prefix(job)?.strip_prefix('.')?.split_once('.')?;
    Some((offset.parse().ok()?, count.parse().ok()?))
}
