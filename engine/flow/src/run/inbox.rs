//! The way into a dataflow from any thread.

use std::sync::{Arc, mpsc};

use timely::scheduling::SyncActivator;

use super::row::Row;

#[derive(Clone)]
pub(super) struct Inbox {
    rows: mpsc::Sender<Row>,
    activator: Arc<SyncActivator>,
}

impl Inbox {
    /// Also gives the end from which the operator that `activator` wakes takes the rows.
    pub fn new(activator: SyncActivator) -> (Self, mpsc::Receiver<Row>) {
        let (rows, arrivals) = mpsc::channel();
        (Self { rows, activator: Arc::new(activator) }, arrivals)
    }

    pub fn send(&self, row: Row) {
        // Both fail only once the engine has been dropped.
        let _ = self.rows.send(row);
        let _ = self.activator.activate();
    }
}
