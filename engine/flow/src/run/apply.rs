//! One row through one operator: its settings, its work, the deadline and the trace.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Instant};

use futures_util::FutureExt;

use super::{
    pool::{self, caught},
    row::Row,
};
use crate::{
    Failure, Object, Passage, Signature, Value, Work,
    call::State,
    plan::{Node, NodeId, Source, Step, check_all, resolve_all},
};

pub(super) enum Applied {
    /// The node has nothing to do for this row.
    Passed(Row),
    Started(Running, Work<Value>),
}

/// A row whose operator is at work.
pub(super) struct Running {
    id: NodeId,
    row: Row,
    started: Instant,
    /// What the operator was given, if that was a failure. It tells more than a timeout would.
    earlier_failure: Option<Failure>,
}

/// `rows` has the row of each input.
pub(super) fn apply(id: NodeId, node: &Node, mut rows: Vec<Row>) -> Applied {
    let Step::Apply { operator, settings, passes_on } = &node.step else { unreachable!("lowered by its step") };
    let mut row = rows.remove(0);
    if row.place.is_bypass() {
        return Applied::Passed(row);
    }
    match row.is_wanted_by(node) {
        Ok(true) => {}
        Ok(false) if *passes_on => return Applied::Passed(Row { ran: false, ..row }),
        Ok(false) => return Applied::Passed(row.skipped()),
        Err(failure) => return Applied::Passed(row.with_result(Err(failure))),
    }
    let states = std::iter::once(row.take_state()).chain(rows.into_iter().map(|other| other.state));
    let Some(inputs) = inputs(states) else { return Applied::Passed(row.skipped()) };
    if row.call.is_cancelled() {
        return Applied::Passed(row.skipped());
    }

    let started = Instant::now();
    let earlier_failure = inputs.as_ref().err().cloned();
    let work = caught(|| work_of(operator, settings, inputs, &mut row));
    let work = work.unwrap_or_else(|failure| Work::Done(Err(failure)));
    Applied::Started(Running { id, row, started, earlier_failure }, work)
}

impl Running {
    /// A row of a fan-out that misses its deadline fails alone, which takes a timer.
    pub fn needs_timer(&self) -> bool {
        self.row.place.deadline().is_some()
    }

    /// Runs a job on this thread.
    pub fn compute(&self, job: impl FnOnce() -> Work<Value>) -> Work<Value> {
        if self.row.call.is_cancelled() {
            return Work::Done(Err(cancelled()));
        }
        caught(|| Ok(job())).unwrap_or_else(|failure| Work::Done(Err(failure)))
    }

    /// The result of `work`, unless the deadline or a cancellation comes first.
    pub async fn wait_for(&mut self, work: Work<Value>) -> Result<Value, Failure> {
        let call = &self.row.call;
        let deadline = self.row.place.deadline().unwrap_or(call.last_moment());
        if tokio::time::Instant::now() < deadline {
            tokio::select! {
                biased;
                () = call.cancelled.cancelled() => return Err(cancelled()),
                result = AssertUnwindSafe(result_of(work)).catch_unwind() => {
                    return result.unwrap_or_else(|_| Err(pool::panicked()));
                }
                () = tokio::time::sleep_until(deadline) => {}
            }
        }
        Err(self.earlier_failure.take().unwrap_or_else(|| call.timeout()))
    }

    pub fn finish(self, mut result: Result<Value, Failure>) -> Row {
        let Self { id, row, started, .. } = self;
        let node = &row.call.plan.nodes[id];
        // Only an operator that promises "the type that came in" can get this wrong, as Rust checks the others.
        if result.as_ref().is_ok_and(|value| !value.has_type(&node.output)) {
            let Node { name, output, .. } = node;
            result = Err(Failure::internal(format_args!("`{name}` did not give the {output} that it declares")));
        }
        let observed = caught(|| {
            observe(node, &row, started, &result);
            Ok(())
        });
        row.with_result(observed.and(result))
    }
}

async fn result_of(mut work: Work<Value>) -> Result<Value, Failure> {
    loop {
        match work {
            Work::Done(result) => return result,
            Work::Io(future) => return future.await,
            Work::Cpu(job) => work = pool::on_cpu(|| Ok(job())).await?,
        }
    }
}

/// The values of all inputs, or the first failure among them. `None` if one is on a closed branch.
fn inputs(states: impl Iterator<Item = State>) -> Option<Result<Vec<Value>, Failure>> {
    let mut outcomes = Vec::new();
    for state in states {
        match state {
            State::Value(value) => outcomes.push(Ok(value)),
            State::Failed(failure) => outcomes.push(Err(failure)),
            State::Skipped => return None,
        }
    }
    Some(outcomes.into_iter().collect())
}

fn work_of(
    operator: &Signature,
    sources: &[(String, Source)],
    inputs: Result<Vec<Value>, Failure>,
    row: &mut Row,
) -> Result<Work<Value>, Failure> {
    let call = row.call.clone();
    let values = match inputs {
        Ok(values) => values,
        Err(failure) => return Ok((operator.on_failure)(failure, call)),
    };
    let settings = resolve_all(sources, call.arguments(), &row.place)?;
    if let Some(subject) = (operator.subject)(&settings) {
        row.subject = Some(Arc::new(subject));
    }
    let is_literal =
        |wanted: &str| sources.iter().any(|(name, source)| name == wanted && matches!(source, Source::Literal(_)));
    let settings: Object = check_all(&operator.settings, settings, is_literal)?;
    let run = operator.run;
    if !operator.must_copy(&values) {
        return Ok(run(values, settings, call));
    }
    // Another branch has the value too. Copying it would hold up the worker, and so every other call.
    Ok(Work::cpu_then(move || run(values, settings, call)))
}

/// Never seen by a caller: nobody waits for a cancelled call.
fn cancelled() -> Failure {
    Failure::internal("The call was cancelled")
}

fn observe(node: &Node, row: &Row, started: Instant, result: &Result<Value, Failure>) {
    let observer = &row.call.request.observer;
    if observer.is_none() && !tracing::enabled!(tracing::Level::DEBUG) {
        return;
    }
    let elapsed = started.elapsed();
    let operator = node.operator().map_or("", |operator| operator.name);
    let node = format!("{}{}", node.name, row.place.label());
    let outcome = match result {
        Ok(value) => value.summary(),
        Err(failure) => format!("failure {}", failure.code),
    };
    tracing::debug!(tool = row.call.plan.name(), node, operator, ?elapsed, outcome);
    if let Some(observer) = observer {
        observer(Passage { node, operator, elapsed, outcome });
    }
}
