//! Making rows final.

use std::{cell::RefCell, fs::File, time::Duration};

use super::{
    Ledger,
    replies::{self, Replies},
};
use crate::{JobError, Json, Object};

/// How much work a crash can undo. Each commit costs a sync of the file.
const COMMIT_INTERVAL: Duration = Duration::from_millis(250);

/// The claim on a ledger. It ends with [`Self::finish`] or [`Self::finish_for_good`]; if it is dropped instead, what was
/// not committed is cut off, so that the file never ends in half a line.
pub struct Writer {
    ledger: Ledger,
    /// `None` once the claim has ended.
    replies: RefCell<Option<Replies>>,
    uncommitted: RefCell<Vec<Progress>>,
    _lock: File,
}

/// A line of the file of replies.
pub(crate) struct Row {
    pub line: String,
    pub is_success: bool,
}

impl Row {
    pub fn new(mut reply: Object, input: Object) -> Self {
        reply.insert("input".into(), input.into());
        let is_success = reply.get("ok") == Some(&Json::Bool(true));
        Self { line: serde_json::to_string(&reply).expect("JSON values serialize"), is_success }
    }

    fn outcome(&self) -> Outcome {
        if self.is_success { Outcome::Succeeded } else { Outcome::Failed }
    }
}

struct Progress {
    task: i64,
    outcome: Outcome,
    /// If not, it is one more page of a file.
    ends_task: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Succeeded,
    Failed,
    Untried,
    Copy,
    PassedOver,
    /// The task only carried links, or its pages have had their rows.
    NoRow,
}

impl Writer {
    pub(super) fn new(ledger: Ledger) -> Result<Self, JobError> {
        let lock = replies::lock(&ledger.lock_path)?;
        let replies = Replies::open(&ledger.replies_path, ledger.committed_length()?)?;
        ledger.requeue()?;
        Ok(Self { ledger, replies: RefCell::new(Some(replies)), uncommitted: RefCell::default(), _lock: lock })
    }

    pub(crate) fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    fn with_replies<T>(&self, work: impl FnOnce(&mut Replies) -> T) -> T {
        work(self.replies.borrow_mut().as_mut().expect("only the end of the claim closes the file"))
    }

    /// Writes a task's row, which the next commit makes final.
    pub(crate) fn record(&self, id: i64, row: &Row) -> Result<(), JobError> {
        self.with_replies(|replies| replies.append(&row.line))?;
        self.end_task(id, row.outcome());
        Ok(())
    }

    /// Writes the row of the next page of a file.
    pub(crate) fn record_page(&self, id: i64, row: &Row) -> Result<(), JobError> {
        self.with_replies(|replies| replies.append(&row.line))?;
        self.advance(id, row.outcome());
        Ok(())
    }

    /// What comes next in a file is no page.
    pub(crate) fn pass_over(&self, id: i64) {
        self.advance(id, Outcome::PassedOver);
    }

    pub(crate) fn end_file(&self, id: i64) {
        self.end_task(id, Outcome::NoRow);
    }

    fn advance(&self, task: i64, outcome: Outcome) {
        self.uncommitted.borrow_mut().push(Progress { task, outcome, ends_task: false });
    }

    fn end_task(&self, task: i64, outcome: Outcome) {
        self.uncommitted.borrow_mut().push(Progress { task, outcome, ends_task: true });
    }

    /// Commits at intervals while `work` goes on, and at its end.
    pub(crate) async fn committing(&self, work: impl Future<Output = Result<(), JobError>>) -> Result<(), JobError> {
        let mut work = std::pin::pin!(work);
        loop {
            let ended = tokio::time::timeout(COMMIT_INTERVAL, &mut work).await;
            if let Ok(outcome) = ended {
                return outcome.and_then(|()| self.commit());
            }
            self.commit()?;
        }
    }

    /// Writes or drops staged rows, as a crawl's frontier has decided.
    pub(crate) fn publish(&self, verdicts: &[(i64, bool)]) -> Result<(), JobError> {
        for &(id, keep) in verdicts {
            let (line, is_success) = self.ledger.staged_row(id)?;
            if line.is_empty() {
                self.end_task(id, Outcome::NoRow);
            } else if keep {
                self.record(id, &Row { line, is_success })?;
            } else {
                self.end_task(id, Outcome::Copy);
            }
        }
        self.commit()
    }

    /// Makes what was recorded final. The rows reach the disk before the ledger says so.
    pub(crate) fn commit(&self) -> Result<(), JobError> {
        let mut uncommitted = self.uncommitted.borrow_mut();
        if uncommitted.is_empty() {
            return Ok(());
        }
        let length = self.with_replies(Replies::sync)?;
        let count = |wanted| uncommitted.iter().filter(|progress| progress.outcome == wanted).count() as u32;
        self.ledger.write(|db| {
            let mut mark =
                db.prepare_cached("UPDATE tasks SET state = 'done', reply = NULL, report = NULL WHERE id = ?1")?;
            let mut advance = db.prepare_cached("UPDATE tasks SET pages_done = pages_done + 1 WHERE id = ?1")?;
            for progress in uncommitted.iter() {
                let statement = if progress.ends_task { &mut mark } else { &mut advance };
                statement.execute([progress.task])?;
            }
            db.execute(
                "UPDATE job SET written = ?1, succeeded = succeeded + ?2, failed = failed + ?3 + ?4,
                 untried = untried + ?4, copies = copies + ?5, passed_over = passed_over + ?6",
                (
                    length as i64,
                    count(Outcome::Succeeded),
                    count(Outcome::Failed),
                    count(Outcome::Untried),
                    count(Outcome::Copy),
                    count(Outcome::PassedOver),
                ),
            )
        })?;
        uncommitted.clear();
        Ok(())
    }

    /// Ends the file with the rows of what may still pass. A rerun cuts them off, and tries their URLs again.
    pub(crate) fn finish(self) -> Result<(), JobError> {
        self.append_held("failing", |_| ())?;
        self.append_held("skipped", |_| ())?;
        self.with_replies(Replies::sync)?;
        self.replies.take();
        Ok(())
    }

    /// The same, but those rows are final too: for a job that has no reruns.
    pub fn finish_for_good(self) -> Result<(), JobError> {
        self.append_held("failing", |id| self.end_task(id, Outcome::Failed))?;
        self.append_held("skipped", |id| self.end_task(id, Outcome::Untried))?;
        self.commit()
    }

    fn append_held(&self, state: &str, appended: impl Fn(i64)) -> Result<(), JobError> {
        let mut last = 0;
        while let Some((id, row)) = self.ledger.next_held(state, last)? {
            self.with_replies(|replies| replies.append(&row))?;
            appended(id);
            last = id;
        }
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some(replies) = self.replies.take()
            && let Ok(length) = self.ledger.committed_length()
        {
            // The next claim cuts the file too, should this fail.
            let _ = replies.abandon(length);
        }
    }
}
