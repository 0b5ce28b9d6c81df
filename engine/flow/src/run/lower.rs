//! A plan as a long-lived timely dataflow, one operator per node or stage of nodes.
//!
//! Rows are told apart by their call, never by a timestamp, and no operator looks at a frontier: a frontier would
//! make each call wait for the slowest one before it.

use std::{collections::HashMap, sync::Arc};

use timely::{
    dataflow::{
        Scope, Stream,
        channels::pact::Pipeline,
        operators::{Concat, Concatenate, ConnectLoop, Feedback, OkErr, Operator, generic::operator::source, vec::Map},
    },
    worker::Worker,
};
use tokio::runtime::Handle;

use super::{
    branch::{self, Pairing, Waiting},
    inbox::Inbox,
    nesting::{self, Gathering},
    row::Row,
    stage::{self, Stage},
};
use crate::{
    Plan,
    call::Ending,
    plan::{NodeId, Step},
};

type Rows<'scope, T = Row> = Stream<'scope, u64, Vec<T>>;

/// Builds the dataflow, and returns where its calls go in.
pub(super) fn lower(worker: &mut Worker, plan: &Arc<Plan>, runtime: &Handle) -> Inbox {
    worker.dataflow_named(plan.name(), |scope| {
        let (calls, start) = entrance(scope);
        let mut streams = HashMap::from([(0, start)]);
        let mut loops = HashMap::new();
        for (id, node) in plan.nodes.iter().enumerate().skip(1) {
            if stage::is_inside_a_stage(plan, id) {
                continue;
            }
            let nodes = stage::nodes_up_to(plan, id);
            let mut inputs: Vec<Rows> =
                plan.nodes[nodes[0]].inputs.iter().map(|input| streams[input].clone()).collect();
            let plan = plan.clone();
            let output = match &node.step {
                Step::Start => unreachable!("only the first node is the start"),
                Step::Apply { .. } => applied(paired(scope, inputs), plan, nodes, runtime.clone()),
                Step::First => paired(scope, inputs).map(branch::first),
                Step::Fallback => paired(scope, inputs).map(move |rows| branch::fallback(&plan.nodes[id].name, rows)),
                Step::Await(awaited) => {
                    let other = node.inputs[1];
                    let mut waiting = Waiting::new(*awaited, other, plan.nodes[other].within);
                    numbered(scope, inputs).flat_map(move |(port, row)| match port {
                        0 => waiting.add_row(row),
                        _ => waiting.add_result(row),
                    })
                }
                Step::FanOut { list, element_as } => {
                    let list = list.clone();
                    let element_as = element_as.clone();
                    inputs.remove(0).flat_map(move |row| {
                        nesting::fan_out(id, &plan.nodes[id], list.as_ref(), element_as.as_deref(), row)
                    })
                }
                Step::Gather => {
                    let mut gathering = Gathering::default();
                    inputs.remove(0).flat_map(move |row| gathering.add(row))
                }
                Step::LoopStart { times } => {
                    let (handle, again) = scope.feedback(1);
                    loops.insert(id, handle);
                    let times = times.clone();
                    inputs.remove(0).map(move |row| nesting::loop_start(id, &plan.nodes[id], &times, row)).concat(again)
                }
                Step::LoopEnd { start } => {
                    let (finished, again): (Rows, Rows) = inputs.remove(0).ok_err(nesting::loop_end);
                    again.connect_loop(loops.remove(start).expect("a loop starts before it ends"));
                    finished
                }
            };
            streams.insert(id, output);
        }
        let replies = paired(scope, plan.reply_inputs().map(|node| streams[&node].clone()).collect());
        replies.map(|rows| {
            let call = rows[0].call.clone();
            call.end(Ending::Outcomes(rows.into_iter().map(Row::into_outcome).collect()));
        });
        calls
    })
}

fn entrance(scope: Scope<'_, u64>) -> (Inbox, Rows<'_>) {
    let mut calls = None;
    let stream = source(scope, "start", |capability, info| {
        let (inbox, arrivals) = Inbox::new(scope.worker().sync_activator_for(info.address.to_vec()));
        calls = Some(inbox);
        move |output| output.session(&capability).give_iterator(arrivals.try_iter())
    });
    (calls.expect("the source has been built"), stream)
}

/// Starts each row's work. Results that are not known at once come back through the operator's own inbox.
fn applied(inputs: Rows<'_, Vec<Row>>, plan: Arc<Plan>, nodes: Vec<NodeId>, runtime: Handle) -> Rows<'_> {
    let scope = inputs.scope();
    let name = plan.nodes[nodes[0]].name.clone();
    inputs.unary(Pipeline, &name, |capability, info| {
        let (inbox, results) = Inbox::new(scope.worker().sync_activator_for(info.address.to_vec()));
        let stage = Arc::new(Stage { plan, nodes, inbox, runtime });
        move |input, output| {
            let mut session = output.session(&capability);
            input.for_each(|_, groups| session.give_iterator(groups.drain(..).filter_map(|rows| stage.enter(rows))));
            session.give_iterator(results.try_iter());
        }
    })
}

/// The rows of all inputs, each with the number of its input.
fn numbered<'scope>(scope: Scope<'scope, u64>, inputs: Vec<Rows<'scope>>) -> Rows<'scope, (usize, Row)> {
    scope.concatenate(inputs.into_iter().enumerate().map(|(port, rows)| rows.map(move |row| (port, row))))
}

/// For each call and place, the row of every input, in order.
fn paired<'scope>(scope: Scope<'scope, u64>, mut inputs: Vec<Rows<'scope>>) -> Rows<'scope, Vec<Row>> {
    let ports = inputs.len();
    if ports == 1 {
        return inputs.remove(0).map(|row| vec![row]);
    }
    let mut pairing = Pairing::default();
    numbered(scope, inputs).flat_map(move |(port, row)| pairing.add(port, ports, row))
}
