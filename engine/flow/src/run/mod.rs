//! Runs plans. One timely worker only routes rows; I/O runs on tokio and heavy work on the CPU pool.

mod apply;
mod branch;
mod inbox;
mod lower;
mod nesting;
mod pool;
mod reply;
mod row;
mod stage;

use std::{
    collections::HashMap,
    sync::{Arc, mpsc},
    thread,
};

use timely::{
    WorkerConfig,
    communication::{Allocator, allocator::Thread},
    worker::Worker,
};
use tokio::runtime::Handle;

pub use pool::on_cpu;
pub use reply::warn;

use self::row::Row;
use crate::{Call, Failure, Object, Plan, Request, call::Ending};

pub struct Engine {
    /// Taken on drop, which ends the worker.
    calls: Option<mpsc::Sender<Row>>,
    worker: thread::Thread,
}

impl Engine {
    /// Starts the worker. A plan's dataflow is built at its first call and then stays.
    pub fn start(runtime: Handle) -> Self {
        let (calls, arrivals) = mpsc::channel();
        let worker = thread::Builder::new().name("dataflow".into()).spawn(move || route(&arrivals, &runtime));
        Self { calls: Some(calls), worker: worker.expect("a thread can be started").thread().clone() }
    }

    /// The reply of a success, `ok` included. Dropping the future cancels the call's work.
    pub async fn call(&self, plan: &Arc<Plan>, request: Request) -> Result<Object, Failure> {
        let arguments = plan.bind(request.arguments)?;
        let allowed = Plan::time_allowed(&arguments);
        let (call, ending) = Call::new(plan.clone(), Request { arguments, ..request }, allowed);
        let call = Arc::new(call);
        let _cancel_on_drop = call.cancelled.clone().drop_guard();

        let stopped = || Failure::internal("The dataflow has stopped");
        let calls = self.calls.as_ref().ok_or_else(stopped)?;
        calls.send(Row::start(call.clone())).map_err(|_| stopped())?;
        self.worker.unpark();
        let reply = match tokio::time::timeout_at(call.last_moment(), ending).await {
            Ok(Ok(Ending::Answer(reply))) => return Ok(reply),
            Ok(Ok(Ending::Outcomes(outcomes))) => pool::caught(|| reply::reply_of(&call, outcomes))?,
            Ok(Err(_)) => return Err(stopped()),
            Err(_) => return Err(reply::timeout_of(&call)),
        };
        let hooks = call.take_hooks();
        if hooks.is_empty() {
            return Ok(reply);
        }
        on_cpu(move || {
            hooks.into_iter().for_each(|hook| hook(&call, &reply));
            Ok(reply)
        })
        .await
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.calls = None;
        self.worker.unpark();
    }
}

fn route(arrivals: &mpsc::Receiver<Row>, runtime: &Handle) {
    // The worker parks only if it has a timer.
    let timer = Some(std::time::Instant::now());
    let config = WorkerConfig::default().idle_spin(std::time::Duration::ZERO);
    let mut worker = Worker::new(config, Allocator::Thread(Thread::default()), timer);
    let mut dataflows = HashMap::new();
    loop {
        match arrivals.try_recv() {
            Ok(row) => {
                // The dataflow holds the plan, so its address stays unique.
                let plan = &row.call.plan;
                dataflows
                    .entry(Arc::as_ptr(plan))
                    .or_insert_with(|| lower::lower(&mut worker, plan, runtime))
                    .send(row);
            }
            Err(mpsc::TryRecvError::Empty) => drop(worker.step_or_park(None)),
            Err(mpsc::TryRecvError::Disconnected) => return,
        }
    }
}
