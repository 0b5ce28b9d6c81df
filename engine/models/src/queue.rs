//! The one queue for all work on models. It has a thread for each core, and chooses anew after each small batch.

use std::{
    collections::VecDeque,
    num::NonZeroUsize,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock},
};

use tokio::{sync::mpsc, time::Instant};

/// When a piece of work is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    deadline: Option<Instant>,
}

impl Turn {
    /// A caller waits for it. What is not done by the deadline is left undone.
    pub fn until(deadline: Instant) -> Self {
        Self { deadline: Some(deadline) }
    }

    /// Nobody waits for it. It runs when nothing else has to, on at most half of the cores.
    pub const BACKGROUND: Self = Self { deadline: None };

    pub(crate) fn is_background(self) -> bool {
        self.deadline.is_none()
    }
}

pub struct Batch<T> {
    /// In any unit that all jobs share.
    pub cost: u64,
    pub work: Box<dyn FnOnce() -> T + Send>,
}

pub struct Queue {
    shared: Arc<Shared>,
    /// Started by the first job.
    workers: OnceLock<Vec<rayon::ThreadPool>>,
}

struct Shared {
    threads: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    jobs: Vec<Job>,
    running: Vec<Lane>,
    next_id: u64,
    is_closed: bool,
}

struct Job {
    id: u64,
    lane: Lane,
    batches: VecDeque<Batch<()>>,
    cost_left: u64,
}

#[derive(Clone, Copy, PartialEq)]
struct Lane {
    model: &'static str,
    is_background: bool,
}

impl Default for Queue {
    fn default() -> Self {
        Self::new(std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
    }
}

impl Queue {
    fn new(threads: usize) -> Self {
        let shared = Shared { threads, state: Mutex::default(), changed: Condvar::new() };
        Self { shared: Arc::new(shared), workers: OnceLock::new() }
    }

    /// Starts the batches in their order. One that is not reached gives `None`. Dropping the future withdraws the rest.
    pub async fn run<T: Send + 'static>(
        &self,
        model: &'static str,
        batches: Vec<Batch<T>>,
        turn: Turn,
    ) -> Vec<Option<T>> {
        let mut results: Vec<Option<T>> = batches.iter().map(|_| None).collect();
        if batches.is_empty() || turn.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            return results;
        }
        self.workers.get_or_init(|| (0..self.shared.threads).map(|_| self.start_worker()).collect());

        let (sender, mut receiver) = mpsc::unbounded_channel();
        let reporting = batches.into_iter().enumerate().map(move |(index, Batch { cost, work })| {
            let sender = sender.clone();
            Batch { cost, work: Box::new(move || drop(sender.send((index, work())))) }
        });
        let _ticket = self.shared.submit(Lane { model, is_background: turn.is_background() }, reporting.collect());
        let collect = async {
            while let Some((index, result)) = receiver.recv().await {
                results[index] = Some(result);
            }
        };
        match turn.deadline {
            Some(deadline) => tokio::time::timeout_at(deadline, collect).await.unwrap_or_default(),
            None => collect.await,
        }
        results
    }

    /// rten spreads a product over the rayon pool that it finds itself in. In a pool of one it stays on its thread.
    fn start_worker(&self) -> rayon::ThreadPool {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "models".into()).build();
        let pool = pool.expect("a thread can be started");
        let shared = self.shared.clone();
        pool.spawn(move || shared.work());
        pool
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.shared.lock().is_closed = true;
        self.shared.changed.notify_all();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic while locked")
    }

    fn submit(&self, lane: Lane, batches: VecDeque<Batch<()>>) -> Ticket<'_> {
        let mut state = self.lock();
        let id = state.next_id;
        state.next_id += 1;
        state.jobs.push(Job { id, lane, cost_left: batches.iter().map(|batch| batch.cost).sum(), batches });
        self.changed.notify_all();
        Ticket { shared: self, id }
    }

    fn work(&self) {
        let max_background = (self.threads / 2).max(1);
        let mut state = self.lock();
        while !state.is_closed {
            let Some((lane, batch)) = state.take(max_background) else {
                state = self.changed.wait(state).expect("no panic while locked");
                continue;
            };
            drop(state);
            // A panic loses this batch's result, and the thread carries on.
            let _ = catch_unwind(AssertUnwindSafe(batch.work));
            state = self.lock();
            state.finish(lane);
            self.changed.notify_all();
        }
    }
}

impl State {
    /// Models share the threads evenly, so a question does not wait for many claims. Then the shortest job goes first.
    fn take(&mut self, max_background: usize) -> Option<(Lane, Batch<()>)> {
        let has_room = self.running.iter().filter(|lane| lane.is_background).count() < max_background;
        let ready = self.jobs.iter_mut().filter(|job| !job.batches.is_empty() && (has_room || !job.lane.is_background));
        let job = ready.min_by_key(|job| {
            let threads = self.running.iter().filter(|lane| **lane == job.lane).count();
            (job.lane.is_background, threads, job.cost_left)
        })?;
        let batch = job.batches.pop_front()?;
        job.cost_left -= batch.cost;
        self.running.push(job.lane);
        Some((job.lane, batch))
    }

    fn finish(&mut self, lane: Lane) {
        let place = self.running.iter().position(|running| *running == lane);
        self.running.swap_remove(place.expect("it was running"));
    }
}

/// A job is queued for as long as its ticket is held.
struct Ticket<'a> {
    shared: &'a Shared,
    id: u64,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.shared.lock().jobs.retain(|job| job.id != self.id);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures_util::FutureExt;

    use super::*;

    fn batch<T>(work: impl FnOnce() -> T + Send + 'static) -> Batch<T> {
        Batch { cost: 1, work: Box::new(work) }
    }

    fn queued(jobs: &[(&'static str, bool, u64)]) -> State {
        let jobs = jobs.iter().map(|&(model, is_background, length)| Job {
            id: 0,
            lane: Lane { model, is_background },
            batches: (0..length).map(|_| batch(|| ())).collect(),
            cost_left: length,
        });
        State { jobs: jobs.collect(), ..State::default() }
    }

    fn next_models(state: &mut State, count: usize) -> Vec<Option<&'static str>> {
        (0..count).map(|_| state.take(2).map(|(lane, _)| lane.model)).collect()
    }

    fn far_off() -> Turn {
        Turn::until(Instant::now() + Duration::from_secs(600))
    }

    #[test]
    fn a_question_gets_a_thread_beside_many_short_claims() {
        let mut jobs = vec![("claims", false, 1); 50];
        jobs.push(("question", false, 10));
        assert_eq!(next_models(&mut queued(&jobs), 2), [Some("claims"), Some("question")]);
    }

    #[test]
    fn a_short_job_overtakes_a_long_one() {
        let mut state = queued(&[("model", false, 100), ("model", false, 2)]);
        next_models(&mut state, 2);
        assert_eq!([state.jobs[0].cost_left, state.jobs[1].cost_left], [100, 0]);
    }

    #[test]
    fn background_work_comes_last_and_keeps_to_its_share() {
        let mut state = queued(&[("index", true, 3), ("call", false, 2)]);
        assert_eq!(next_models(&mut state, 5), [Some("call"), Some("call"), Some("index"), Some("index"), None]);
    }

    #[tokio::test]
    async fn a_panic_loses_one_batch() {
        let batches = vec![batch(|| 1), batch(|| panic!("on purpose")), batch(|| 3)];
        assert_eq!(Queue::new(1).run("model", batches, far_off()).await, [Some(1), None, Some(3)]);
    }

    #[tokio::test]
    async fn work_stops_at_the_deadline_and_when_the_caller_is_gone() {
        let queue = Queue::new(1);
        let (release, held) = std::sync::mpsc::channel::<()>();
        let mut blocker = Box::pin(queue.run("model", vec![batch(move || held.recv())], far_off()));
        assert!((&mut blocker).now_or_never().is_none());

        let (mark, marks) = std::sync::mpsc::channel();
        let marking = |mark: std::sync::mpsc::Sender<()>| vec![batch(move || mark.send(()))];
        let soon = Turn::until(Instant::now() + Duration::from_millis(20));
        assert_eq!(queue.run("model", marking(mark.clone()), soon).await, [None]);
        assert!(queue.run("model", marking(mark), far_off()).now_or_never().is_none());

        release.send(()).unwrap();
        assert_eq!(blocker.await, [Some(Ok(()))]);
        assert!(marks.recv().is_err(), "neither batch ran");
    }
}
