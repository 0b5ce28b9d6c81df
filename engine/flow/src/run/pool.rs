//! The CPU pool, and the net under every operator.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::LazyLock,
};

use tokio::{
    runtime::{Builder, Runtime},
    sync::oneshot,
};

use crate::Failure;

/// More threads than cores, started on demand: the system then shares the cores out, and a small job does not
/// queue behind huge ones. Each keeps about 4 MB for itself. Only the runtime's blocking pool is used.
static POOL: LazyLock<Runtime> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).max(2) * 4;
    let pool = Builder::new_current_thread()
        .thread_name("cpu")
        .thread_stack_size(8 << 20)
        .max_blocking_threads(threads)
        .build();
    pool.expect("a runtime without drivers can be built")
});

pub(super) fn spawn(job: impl FnOnce() + Send + 'static) {
    POOL.spawn_blocking(job);
}

/// Runs the heavy or blocking part of an operator that otherwise waits. A panic becomes `internal_error`.
///
/// If the future is dropped while the job is still queued, as at a deadline, the job never starts.
pub async fn on_cpu<T: Send + 'static>(
    job: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let (sender, result) = oneshot::channel();
    spawn(move || {
        if !sender.is_closed() {
            // The caller may have gone since.
            let _ = sender.send(caught(job));
        }
    });
    result.await.map_err(Failure::internal)?
}

pub(super) fn caught<T>(job: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|_| Err(panicked()))
}

/// The panic's own message goes to stderr alone, since it may quote a page.
pub(super) fn panicked() -> Failure {
    Failure::internal("An operator panicked; the server's log has the details")
}
