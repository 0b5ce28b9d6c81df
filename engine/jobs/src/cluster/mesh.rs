//! What the processes of a job do together. Each exchange is one timestamp of a timely dataflow, which routes the
//! items and tells every process when it has them all.

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use timely::{
    WorkerConfig,
    container::CapacityContainerBuilder,
    dataflow::{
        InputHandle, ProbeHandle,
        operators::{Exchange, Inspect, Probe},
    },
    worker::Worker,
};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{Peers, pulse::Pulse, wire};
use crate::JobError;

/// How often a waiting worker looks for an interrupt or a lost peer.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The process that reads the list, or keeps the frontier.
pub(crate) const LEADER: usize = 0;

#[derive(Clone, Serialize, Deserialize)]
struct Parcel {
    to: u64,
    /// The timestamp. A faster peer's parcel may belong to the next exchange.
    exchange: u64,
    /// As JSON.
    items: String,
}

pub(crate) struct Mesh {
    worker: Worker,
    outbox: InputHandle<u64, CapacityContainerBuilder<Vec<Parcel>>>,
    inbox: Rc<RefCell<Vec<Parcel>>>,
    delivered: ProbeHandle<u64>,
    pulse: Pulse,
    stop: CancellationToken,
    runtime: Handle,
}

impl Mesh {
    pub fn new(peers: Peers, stop: CancellationToken, runtime: Handle) -> Result<Self, JobError> {
        let allocator =
            wire::allocator(peers.sockets, peers.process).map_err(|cause| JobError::Cluster(cause.to_string()))?;
        let mut worker = Worker::new(WorkerConfig::default(), allocator, Some(Instant::now()));
        let mut outbox = InputHandle::new();
        let inbox = Rc::new(RefCell::new(Vec::new()));
        let delivered = ProbeHandle::new();
        worker.dataflow(|scope| {
            let inbox = inbox.clone();
            outbox
                .to_stream(scope)
                .exchange(|parcel: &Parcel| parcel.to)
                .inspect(move |parcel: &Parcel| inbox.borrow_mut().push(parcel.clone()))
                .probe_with(&delivered);
        });
        Ok(Self { worker, outbox, inbox, delivered, pulse: peers.pulse, stop, runtime })
    }

    pub fn process(&self) -> usize {
        self.worker.index()
    }

    pub fn processes(&self) -> usize {
        self.worker.peers()
    }

    pub fn is_leader(&self) -> bool {
        self.process() == LEADER
    }

    /// For a dataflow that every process builds at the same step.
    pub fn worker(&mut self) -> &mut Worker {
        &mut self.worker
    }

    /// Runs the dataflows, unless the job is stopped first.
    pub fn step_while(&mut self, is_running: impl Fn() -> bool) -> Result<(), JobError> {
        while is_running() {
            if let Some(error) = self.interruption() {
                return Err(error);
            }
            self.worker.step_or_park(Some(POLL_INTERVAL));
        }
        Ok(())
    }

    /// Sends each item to the process that it names, and gives what all processes have sent to this one.
    pub fn exchange<T: Serialize + DeserializeOwned>(
        &mut self,
        items: impl Iterator<Item = (usize, T)>,
    ) -> Result<Vec<T>, JobError> {
        let mut parcels: Vec<Vec<T>> = (0..self.processes()).map(|_| Vec::new()).collect();
        for (process, item) in items {
            parcels[process].push(item);
        }
        let now = *self.outbox.time();
        let mut received = std::mem::take(&mut parcels[self.process()]);
        for (process, items) in parcels.iter().enumerate().filter(|(_, items)| !items.is_empty()) {
            let items = serde_json::to_string(items).expect("plain data serializes");
            self.outbox.send(Parcel { to: process as u64, exchange: now, items });
        }

        self.outbox.advance_to(now + 1);
        let delivered = self.delivered.clone();
        self.step_while(|| delivered.less_equal(&now))?;

        for parcel in self.inbox.borrow_mut().extract_if(.., |parcel| parcel.exchange == now) {
            let items: Vec<T> = serde_json::from_str(&parcel.items)
                .map_err(|cause| JobError::Cluster(format!("a peer's message cannot be read: {cause}")))?;
            received.extend(items);
        }
        Ok(received)
    }

    /// Gives the items of all processes.
    pub fn broadcast<T: Clone + Serialize + DeserializeOwned>(&mut self, items: &[T]) -> Result<Vec<T>, JobError> {
        let processes = 0..self.processes();
        self.exchange(processes.flat_map(|process| items.iter().map(move |item| (process, item.clone()))))
    }

    /// Whether it holds on any process.
    pub fn any(&mut self, holds: bool) -> Result<bool, JobError> {
        Ok(self.broadcast(&[holds])?.contains(&true))
    }

    /// Does this process's own work, unless the job is stopped first.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> Result<T, JobError> {
        self.runtime.block_on(async {
            tokio::select! {
                outcome = work => Ok(outcome),
                () = self.stop.cancelled() => Err(JobError::Interrupted),
                error = self.pulse.until_a_peer_is_lost() => Err(error),
            }
        })
    }

    /// Waits until every process has finished, since one that left sooner might take its last messages along.
    pub fn leave(self) -> Result<(), JobError> {
        self.block_on(self.pulse.finish())?
    }

    fn interruption(&self) -> Option<JobError> {
        if self.stop.is_cancelled() { Some(JobError::Interrupted) } else { self.pulse.lost_peer() }
    }
}
