//! The jobs that this process runs.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tokio::sync::watch;

#[derive(Default)]
pub struct Background {
    /// Why a job has stopped, until that has been told.
    errors: Mutex<HashMap<String, String>>,
    /// Each running job holds a receiver.
    pub(crate) running: watch::Sender<()>,
}

impl Background {
    /// Waits until no job is running.
    pub async fn finished(&self) {
        self.running.closed().await;
    }

    pub(crate) fn errors(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.errors.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
