//! Making rows final.

use std::{cell::RefCell, fs::File};

use super::{
    Ledger,
    replies::{self, Replies},
};
use crate::JobError;

/// The claim on a ledger. It ends with [`Self::finish`] or [`Self::finish_for_good`]; if it is dropped instead, what was
/// not committed is cut off, so that the file never ends in half a line.
pub struct Writer {
    ledger: Ledger,
    /// `None` once the claim has ended.
    replies: RefCell<Option<Replies>>,
    uncommitted: RefCell<Vec<(i64, Outcome)>>,
    _lock: File,
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Succeeded,
    Failed,
    Untried,
    Copy,
    /// The task only carried links.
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
    pub(crate) fn record(&self, id: i64, row: &str, is_success: bool) -> Result<(), JobError> {
        self.with_replies(|replies| replies.append(row))?;
        self.uncommitted.borrow_mut().push((id, if is_success { Outcome::Succeeded } else { Outcome::Failed }));
        Ok(())
    }

    /// Writes or drops staged rows, as a crawl's frontier has decided.
    pub(crate) fn publish(&self, verdicts: &[(i64, bool)]) -> Result<(), JobError> {
        for &(id, keep) in verdicts {
            let (row, is_success) = self.ledger.staged_row(id)?;
            if row.is_empty() {
                self.uncommitted.borrow_mut().push((id, Outcome::NoRow));
            } else if keep {
                self.record(id, &row, is_success)?;
            } else {
                self.uncommitted.borrow_mut().push((id, Outcome::Copy));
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
        let count = |wanted| uncommitted.iter().filter(|(_, outcome)| *outcome == wanted).count() as u32;
        self.ledger.write(|db| {
            let mut mark =
                db.prepare_cached("UPDATE tasks SET state = 'done', reply = NULL, report = NULL WHERE id = ?1")?;
            for (id, _) in uncommitted.iter() {
                mark.execute([id])?;
            }
            db.execute(
                "UPDATE job SET written = ?1, succeeded = succeeded + ?2, failed = failed + ?3 + ?4,
                 untried = untried + ?4, copies = copies + ?5",
                (
                    length as i64,
                    count(Outcome::Succeeded),
                    count(Outcome::Failed),
                    count(Outcome::Untried),
                    count(Outcome::Copy),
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
        self.append_held("failing", |id| self.uncommitted.borrow_mut().push((id, Outcome::Failed)))?;
        self.append_held("skipped", |id| self.uncommitted.borrow_mut().push((id, Outcome::Untried)))?;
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
