//! One row through one operator: its settings, its work, the deadline and the trace.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Instant};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::runtime::Handle;

use super::{
    inbox::Inbox,
    pool::{self, caught},
    row::Row,
};
use crate::{
    Call, Failure, Object, Passage, Signature, Value, Work,
    call::State,
    plan::{Node, NodeId, Source, Step, check_all, resolve_all},
};

/// The resulting row if it is known at once; otherwise it arrives through `inbox`.
pub(super) fn apply(id: NodeId, node: &Node, mut rows: Vec<Row>, inbox: &Inbox, runtime: &Handle) -> Option<Row> {
    let Step::Apply { operator, settings, passes_on } = &node.step else { unreachable!("lowered by its step") };
    let mut row = rows.remove(0);
    if row.place.is_bypass() {
        return Some(row);
    }
    match row.is_wanted_by(node) {
        Ok(true) => {}
        Ok(false) if *passes_on => return Some(Row { ran: false, ..row }),
        Ok(false) => return Some(row.skipped()),
        Err(failure) => return Some(row.with_result(Err(failure))),
    }
    let states = std::iter::once(row.take_state()).chain(rows.into_iter().map(|other| other.state));
    let Some(inputs) = inputs(states) else { return Some(row.skipped()) };
    if row.call.is_cancelled() {
        return Some(row.skipped());
    }

    let started = Instant::now();
    let earlier_failure = inputs.as_ref().err().cloned();
    let work = caught(|| work_of(operator, settings, inputs, &mut row));
    let call = row.call.clone();
    let row_deadline = row.place.deadline();
    let finish = move |result| finished(id, row, started, result);
    let inbox = inbox.clone();
    let future = match work.unwrap_or_else(|failure| Work::Done(Err(failure))) {
        Work::Done(result) => return Some(finish(result)),
        Work::Io(future) => future,
        // A row of a fan-out that misses its deadline fails alone, which takes a timer.
        Work::Cpu(job) if row_deadline.is_some() => pool::on_cpu(job).boxed(),
        Work::Cpu(job) => {
            pool::spawn(move || inbox.send(finish(if call.is_cancelled() { Err(cancelled()) } else { caught(job) })));
            return None;
        }
    };
    runtime.spawn(async move {
        let result = until(row_deadline.unwrap_or(call.last_moment()), future, &call).await;
        let timed_out = || Err(earlier_failure.unwrap_or_else(|| call.timeout()));
        inbox.send(finish(result.unwrap_or_else(timed_out)));
    });
    None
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
    settings: &[(String, Source)],
    inputs: Result<Vec<Value>, Failure>,
    row: &mut Row,
) -> Result<Work<Value>, Failure> {
    let call = row.call.clone();
    let values = match inputs {
        Ok(values) => values,
        Err(failure) => return Ok((operator.on_failure)(failure, call)),
    };
    let settings = resolve_all(settings, call.arguments(), &row.place)?;
    if let Some(subject) = (operator.subject)(&settings) {
        row.subject = Some(Arc::new(subject));
    }
    let settings: Object = check_all(&operator.settings, settings)?;
    let run = operator.run;
    if !operator.must_copy(&values) {
        return Ok(run(values, settings, call));
    }
    // Another branch has the value too. Copying it would hold up the worker, and so every other call.
    Ok(Work::io(async move {
        match pool::on_cpu(move || Ok(run(values, settings, call))).await? {
            Work::Done(result) => result,
            Work::Cpu(job) => pool::on_cpu(job).await,
            Work::Io(future) => future.await,
        }
    }))
}

/// `None` if the deadline comes first.
async fn until(
    deadline: tokio::time::Instant,
    future: BoxFuture<'static, Result<Value, Failure>>,
    call: &Call,
) -> Option<Result<Value, Failure>> {
    if tokio::time::Instant::now() >= deadline {
        return None;
    }
    tokio::select! {
        biased;
        () = call.cancelled.cancelled() => Some(Err(cancelled())),
        result = AssertUnwindSafe(future).catch_unwind() => Some(result.unwrap_or_else(|_| Err(pool::panicked()))),
        () = tokio::time::sleep_until(deadline) => None,
    }
}

/// Never seen by a caller: nobody waits for a cancelled call.
fn cancelled() -> Failure {
    Failure::internal("The call was cancelled")
}

fn finished(id: NodeId, row: Row, started: Instant, mut result: Result<Value, Failure>) -> Row {
    let node = &row.call.plan.nodes[id];
    // Only an operator that promises "the type that came in" can get this wrong, as Rust checks the others.
    if result.as_ref().is_ok_and(|value| !value.has_type(&node.output)) {
        result =
            Err(Failure::internal(format_args!("`{}` did not give the {} that it declares", node.name, node.output)));
    }
    let observed = caught(|| {
        observe(node, &row, started, &result);
        Ok(())
    });
    row.with_result(observed.and(result))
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
