//! Where branches meet: pairs, alternatives, a stand-in, and a node that waits for another's result.

use std::collections::HashMap;

use super::row::Row;
use crate::{
    Json,
    call::State,
    plan::{Awaited, NodeId, Picked, PlaceKey},
};

/// Holds the rows of one place until each input has given its own.
#[derive(Default)]
pub(super) struct Pairing(HashMap<PlaceKey, Vec<(usize, Row)>>);

impl Pairing {
    /// The rows in the order of the inputs, once `row` completes them.
    pub fn add(&mut self, port: usize, ports: usize, row: Row) -> Option<Vec<Row>> {
        let key = row.place.key();
        let group = self.0.entry(key).or_default();
        group.push((port, row));
        if group.len() < ports {
            return None;
        }
        let mut group = self.0.remove(&key)?;
        group.sort_unstable_by_key(|(port, _)| *port);
        Some(group.into_iter().map(|(_, row)| row).collect())
    }
}

pub(super) fn first(mut rows: Vec<Row>) -> Row {
    let chosen = first_that_ran(rows.iter().map(|row| (&row.state, row.ran)));
    rows.swap_remove(chosen)
}

/// The index of the first that ran; failing that, of the first that passed a value on.
pub(super) fn first_that_ran<'a>(outcomes: impl Iterator<Item = (&'a State, bool)>) -> usize {
    let open = outcomes.enumerate().filter(|(_, (state, _))| !matches!(state, State::Skipped));
    open.min_by_key(|(_, (_, ran))| !ran).map_or(0, |(index, _)| index)
}

/// The node's own row, unless it failed and its stand-in did not.
pub(super) fn fallback(name: &str, mut rows: Vec<Row>) -> Row {
    let stand_in = rows.remove(1);
    let mut own = rows.remove(0);
    // Such a row only carries a failure from before the fan-out.
    if own.place.is_bypass() {
        return own;
    }
    let State::Failed(failure) = &mut own.state else { return own };
    match &stand_in.state {
        State::Value(_) => {
            own.call.note_fallback(format!("{name}{}", own.place.label()), failure);
            stand_in
        }
        State::Failed(second) => {
            failure.details.insert("fallback".into(), second.summary());
            own
        }
        State::Skipped => own,
    }
}

/// Holds rows back until the node that they wait for has given its result.
pub(super) struct Waiting {
    awaited: Awaited,
    node: NodeId,
    /// The fan-out or loop that the node is in.
    within: Option<NodeId>,
    /// By the place at which the result is due.
    rows: HashMap<PlaceKey, Vec<Row>>,
}

impl Waiting {
    pub fn new(awaited: Awaited, node: NodeId, within: Option<NodeId>) -> Self {
        Self { awaited, node, within, rows: HashMap::new() }
    }

    /// The row itself, if it need not wait.
    pub fn add_row(&mut self, row: Row) -> Vec<Row> {
        match row.place.within(self.within) {
            Some(due_at) if !due_at.knows(self.node) => {
                self.rows.entry(due_at.key()).or_default().push(row);
                Vec::new()
            }
            _ => vec![self.release(row)],
        }
    }

    /// The rows that waited for this result.
    pub fn add_result(&mut self, result: Row) -> Vec<Row> {
        let learned = match (self.awaited, result.state) {
            (_, State::Failed(failure)) => Err(failure),
            (Awaited::Field, State::Value(value)) => Ok(value.get::<Picked>().map_or(Json::Null, |it| it.0.clone())),
            _ => Ok(Json::Null),
        };
        result.place.learn(self.node, learned);
        let waited = self.rows.remove(&result.place.key()).unwrap_or_default();
        waited.into_iter().map(|row| self.release(row)).collect()
    }

    fn release(&self, row: Row) -> Row {
        if self.awaited == Awaited::Failure && !matches!(row.place.known(self.node), Some(Err(_))) {
            return row.skipped();
        }
        row
    }
}
