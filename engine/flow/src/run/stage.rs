//! Operators in a straight line share one timely operator, a stage.
//!
//! A row goes from one to the next on whichever thread it is, and returns to the worker only at the end. That spares
//! it two changes of thread for each operator, and keeps its page in one core's cache.

use std::sync::Arc;

use tokio::runtime::Handle;

use super::{
    apply::{Applied, Running, apply},
    inbox::Inbox,
    pool,
    row::Row,
};
use crate::{
    Plan, Value, Work,
    plan::{Node, NodeId, Step},
};

pub(super) struct Stage {
    pub plan: Arc<Plan>,
    /// In order. Each but the first has the one before it as its only input.
    pub nodes: Vec<NodeId>,
    /// Takes the rows that leave the stage on another thread than the worker's.
    pub inbox: Inbox,
    pub runtime: Handle,
}

#[derive(Clone, Copy, PartialEq)]
enum Thread {
    CpuPool,
    /// The worker or tokio, which must not be held up.
    Shared,
}

impl Stage {
    /// Takes the row of each input. Gives the resulting row if it is known at once; otherwise that arrives in `inbox`.
    pub fn enter(self: &Arc<Self>, rows: Vec<Row>) -> Option<Row> {
        self.advance(0, self.apply(0, rows), Thread::Shared)
    }

    fn apply(&self, position: usize, rows: Vec<Row>) -> Applied {
        let id = self.nodes[position];
        apply(id, &self.plan.nodes[id], rows)
    }

    /// Goes on from the node at `position`, until the stage ends or the work has to move to another thread.
    fn advance(self: &Arc<Self>, mut position: usize, mut applied: Applied, thread: Thread) -> Option<Row> {
        loop {
            applied = match applied {
                Applied::Passed(row) if position + 1 == self.nodes.len() => return Some(row),
                Applied::Passed(row) => {
                    position += 1;
                    self.apply(position, vec![row])
                }
                Applied::Started(running, Work::Done(result)) => Applied::Passed(running.finish(result)),
                Applied::Started(running, Work::Cpu(job)) if thread == Thread::CpuPool && !running.needs_timer() => {
                    let work = running.compute(job);
                    Applied::Started(running, work)
                }
                Applied::Started(running, work) => {
                    self.clone().hand_over(position, running, work);
                    return None;
                }
            };
        }
    }

    fn hand_over(self: Arc<Self>, position: usize, mut running: Running, work: Work<Value>) {
        if matches!(work, Work::Cpu(_)) && !running.needs_timer() {
            pool::spawn(move || self.resume(position, Applied::Started(running, work), Thread::CpuPool));
            return;
        }
        self.runtime.clone().spawn(async move {
            let result = running.wait_for(work).await;
            self.resume(position, Applied::Passed(running.finish(result)), Thread::Shared);
        });
    }

    fn resume(self: Arc<Self>, position: usize, applied: Applied, thread: Thread) {
        if let Some(row) = self.advance(position, applied, thread) {
            self.inbox.send(row);
        }
    }
}

/// Whether the next node of `id`'s stage is all that takes its rows.
pub(super) fn is_inside_a_stage(plan: &Plan, id: NodeId) -> bool {
    let is_operator = |node: &Node| matches!(node.step, Step::Apply { .. });
    let takers: Vec<_> = plan.nodes.iter().filter(|node| node.inputs.contains(&id)).collect();
    let [taker] = takers[..] else { return false };
    let is_replied = plan.reply_inputs().any(|input| input == id);
    is_operator(&plan.nodes[id]) && is_operator(taker) && taker.inputs.len() == 1 && !is_replied
}

/// The nodes of the stage that ends with `last`.
pub(super) fn nodes_up_to(plan: &Plan, last: NodeId) -> Vec<NodeId> {
    let mut nodes = vec![last];
    while let [input] = plan.nodes[nodes[0]].inputs[..]
        && is_inside_a_stage(plan, input)
    {
        nodes.insert(0, input);
    }
    nodes
}
