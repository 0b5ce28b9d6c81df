//! What is known of the site as a whole: how many passages hold each term, and how many pages share each text.
//!
//! A changed page is a retraction of its old passages and an insertion of its new ones. Differential dataflow turns
//! those into the changes of each count, in which all that stayed the same has cancelled out. The counts themselves are
//! in SQLite, so the dataflow needs only the pages that changed, and any process can run the next one.

use std::{cell::RefCell, rc::Rc};

use differential_dataflow::input::Input;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use timely::{
    WorkerConfig,
    communication::{Allocator, allocator::Thread},
    worker::Worker,
};

use crate::terms::Term;

const BEFORE: u64 = 0;
const AFTER: u64 = 1;

/// What the statistics need of a passage.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Counted {
    pub page: i64,
    pub text_hash: i64,
    pub terms: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Count {
    PassagesWithTerm(Term),
    PagesWithText(i64),
}

/// `before` and `after` are all passages of the pages that changed.
pub(crate) fn update(db: &Connection, before: Vec<Counted>, after: Vec<Counted>) -> rusqlite::Result<()> {
    if before.is_empty() && after.is_empty() {
        return Ok(());
    }
    let mut add_to_term =
        db.prepare_cached("INSERT INTO terms VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2")?;
    let mut add_to_text =
        db.prepare_cached("INSERT INTO texts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2")?;
    let mut drop_term = db.prepare_cached("DELETE FROM terms WHERE term = ?1 AND count = 0")?;
    let mut drop_text = db.prepare_cached("DELETE FROM texts WHERE text_hash = ?1 AND count = 0")?;
    for (count, change) in changes(before, after) {
        let (key, add, drop_if_zero) = match count {
            Count::PassagesWithTerm(term) => (term.into(), &mut add_to_term, &mut drop_term),
            Count::PagesWithText(hash) => (hash, &mut add_to_text, &mut drop_text),
        };
        add.execute([key, change as i64])?;
        if change < 0 {
            drop_if_zero.execute([key])?;
        }
    }
    Ok(())
}

fn changes(before: Vec<Counted>, after: Vec<Counted>) -> Vec<(Count, isize)> {
    let changes = Rc::new(RefCell::new(Vec::new()));
    let seen = Rc::clone(&changes);
    let mut worker = Worker::new(WorkerConfig::default(), Allocator::Thread(Thread::default()), None);
    let mut input = worker.dataflow::<u64, _, _>(|scope| {
        let (input, passages) = scope.new_collection::<Counted, isize>();
        let terms = passages.clone().flat_map(|passage| passage.terms).map(Count::PassagesWithTerm);
        let on_pages = passages.map(|passage| (passage.text_hash, passage.page)).distinct();
        let texts = on_pages.map(|(text_hash, _)| Count::PagesWithText(text_hash));
        terms.concat(texts).consolidate().inspect(move |&(count, time, change)| {
            if time == AFTER {
                seen.borrow_mut().push((count, change));
            }
        });
        input
    });
    for passage in before {
        input.update_at(passage.clone(), BEFORE, 1);
        input.update_at(passage, AFTER, -1);
    }
    for passage in after {
        input.update_at(passage, AFTER, 1);
    }
    drop(input);
    while worker.has_dataflows() {
        worker.step();
    }
    changes.take()
}
