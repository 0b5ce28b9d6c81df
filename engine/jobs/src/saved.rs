//! A job on pages that are already on disk. A task is a file, and the ledger counts how many of its pages are done.
//!
//! No host has to be spared and no failure passes, so pages are read as fast as the cores allow, and once.

use std::{
    collections::HashSet,
    fs::File,
    io,
    iter::Skip,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    thread,
    time::UNIX_EPOCH,
};

use archive::{Found, SavedPage, file_url, pages_in};
use futures_util::{StreamExt, future::BoxFuture, stream};
use serde_json::json;
use tokio::sync::mpsc;
use url::Url;

use crate::{JobError, Json, Ledger, Object, Task, Writer, cluster::Mesh, error::outcome_of, ledger::Row};

/// How many names of files are in memory at a time.
const FILES_PER_EXCHANGE: usize = 5000;
/// Rows are written in order, so the cores need pages to go on with while a slow one is read.
const PAGES_PER_CORE: usize = 4;
/// The field of a task's `input` that holds its file's stamp.
const STAMP: &str = "stamp";

pub struct SavedPages {
    /// Absolute paths. Only the first process lists them.
    pub files: Box<dyn Iterator<Item = io::Result<PathBuf>> + Send>,
    pub max_page_bytes: usize,
    /// Gives a page's reply.
    pub read: Box<dyn Fn(SavedPage) -> BoxFuture<'static, Object> + Send>,
}

/// What comes next in a file.
enum Step<P> {
    Page(P),
    NoPage,
    End,
}

impl SavedPages {
    /// Deals the files that no ledger knows yet to the processes in turn, so that a few large ones are divided too.
    pub(crate) fn share_out(&mut self, ledger: &Ledger, mesh: &mut Mesh) -> Result<(), JobError> {
        check_unchanged(ledger)?;
        let mut turns = (0..mesh.processes()).cycle();
        loop {
            let mut listed = Vec::new();
            if mesh.is_leader() {
                let urls = self.files.by_ref().take(FILES_PER_EXCHANGE).map(|path| file_url(&path?).map(String::from));
                listed = urls.collect::<Result<_, _>>().map_err(JobError::Listing)?;
            }
            let listed = mesh.broadcast(&listed)?;
            if listed.is_empty() {
                return Ok(());
            }
            let mut dealt: HashSet<String> = mesh.broadcast(&ledger.known_among(&listed)?)?.into_iter().collect();
            let new = listed.into_iter().filter(|url| dealt.insert(url.clone()));
            let own = new.zip(&mut turns).filter(|(_, process)| *process == mesh.process());
            let tasks: Vec<Task> = own.map(|(url, _)| task_for(url)).collect::<Result<_, _>>()?;
            ledger.add(&tasks)?;
        }
    }

    /// Reads what is left of this process's files.
    pub(crate) async fn read_all(&self, writer: &Writer) -> Result<(), JobError> {
        let at_once = thread::available_parallelism().map_or(1, NonZeroUsize::get) * PAGES_PER_CORE;
        let (sender, mut receiver) = mpsc::channel(PAGES_PER_CORE);
        let ledger = writer.ledger().clone();
        let max_page_bytes = self.max_page_bytes;
        let unpacking = tokio::task::spawn_blocking(move || unpack(&ledger, max_page_bytes, &sender));

        let steps = stream::poll_fn(|context| receiver.poll_recv(context)).map(async |(id, step)| match step {
            Step::Page((page, input)) => (id, Step::Page(self.row(page, input).await)),
            Step::NoPage => (id, Step::NoPage),
            Step::End => (id, Step::End),
        });
        let writing = async {
            let mut steps = std::pin::pin!(steps.buffered(at_once));
            while let Some((id, step)) = steps.next().await {
                match step {
                    Step::Page(row) => writer.record_page(id, &row)?,
                    Step::NoPage => writer.pass_over(id),
                    Step::End => writer.end_file(id),
                }
            }
            Ok(())
        };
        writer.committing(writing).await?;
        outcome_of(unpacking).await
    }

    async fn row(&self, page: Box<SavedPage>, input: Object) -> Row {
        Row::new((self.read)(*page).await, input)
    }
}

type Pages = Box<dyn Iterator<Item = Found> + Send>;
type Unpacked = (i64, Step<(Box<SavedPage>, Object)>);

/// Sends the pages of each file that is not done, until nobody takes them.
fn unpack(ledger: &Ledger, max_page_bytes: usize, sender: &mpsc::Sender<Unpacked>) -> Result<(), JobError> {
    let mut last = 0;
    while let Some((id, url, done)) = ledger.next_file(last)? {
        last = id;
        let path = path_of(&url)?;
        let found = pages_after(&path, done, max_page_bytes).map_err(JobError::file(&path))?;
        let steps = found.map(|found| match found {
            Found::Page(page) => {
                let input = input_of(&page, &path.to_string_lossy());
                Step::Page((page, input))
            }
            Found::Other => Step::NoPage,
        });
        for step in steps.chain([Step::End]) {
            if sender.blocking_send((id, step)).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// What a file holds after the first `done` of its pages.
fn pages_after(path: &Path, done: u32, max_page_bytes: usize) -> io::Result<Skip<Pages>> {
    // A file that cannot be opened gives one failed page. If that were skipped, the rest would be lost without a row.
    if done > 0 {
        File::open(path)?;
    }
    Ok(pages_in(path, max_page_bytes)?.skip(done as usize))
}

fn path_of(url: &str) -> Result<PathBuf, JobError> {
    let path = Url::parse(url).ok().and_then(|url| url.to_file_path().ok());
    path.ok_or_else(|| JobError::Mismatch(format!("{url} is no file on this system")))
}

fn task_for(url: String) -> Result<Task, JobError> {
    let mut details = Object::new();
    if let Some(stamp) = stamp_of(&path_of(&url)?) {
        details.insert(STAMP.into(), stamp);
    }
    Ok(Task::new(url, None, details))
}

/// What tells one version of a file from the next: its size and time of change. `None` if the file is gone.
fn stamp_of(path: &Path) -> Option<Json> {
    let metadata = path.metadata().ok()?;
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Some(json!([metadata.len(), modified]))
}

/// Rows cannot be taken back, so a job would end with those of the file's old version.
fn check_unchanged(ledger: &Ledger) -> Result<(), JobError> {
    let mut last = 0;
    while let Some((id, url, input)) = ledger.next_input(last)? {
        last = id;
        let path = path_of(&url)?;
        if stamp_of(&path).is_some_and(|now| input.get(STAMP) != Some(&now)) {
            let path = path.display();
            return Err(JobError::Mismatch(format!("{path} has changed since this job began; choose another folder")));
        }
    }
    Ok(())
}

fn input_of(page: &SavedPage, file: &str) -> Object {
    let mut input = Object::from_iter([("url".to_owned(), page.url.as_str().into()), ("file".to_owned(), file.into())]);
    if let Some(offset) = page.offset {
        input.insert("offset".into(), offset.into());
    }
    if let Some(date) = &page.date {
        input.insert("date".into(), date.as_str().into());
    }
    input
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_gone_is_a_failed_page_but_stops_the_job_if_it_was_half_read() {
        let gone = Path::new(env!("CARGO_MANIFEST_DIR")).join("gone.warc");
        assert_eq!(pages_after(&gone, 0, 1000).unwrap().count(), 1);
        assert!(pages_after(&gone, 5, 1000).is_err());
    }
}
