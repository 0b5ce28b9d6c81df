//! Into and out of fan-outs and loops.

use std::{collections::HashMap, sync::Arc};

use tokio::time::Instant;

use super::{pool::caught, row::Row};
use crate::{
    Carried, Code, Failure, Item, Json, List, Value,
    call::State,
    plan::{Element, Level, MAX_ROUNDS, Node, NodeId, Place, PlaceKey, Source},
};

/// No `each` makes more rows than this.
const MAX_FAN_OUT: usize = 1000;
/// What the values of one `gather` may hold together.
const MAX_GATHERED_BYTES: usize = 256 << 20;

fn enter(opener: NodeId, row: &Row, index: usize, width: usize, element: Option<Element>, state: State) -> Row {
    let level = Level { outer: row.place.clone(), outer_subject: row.subject.clone(), opener, index, width, element };
    Row { call: row.call.clone(), place: Place::inside(level), state, ran: row.ran, subject: row.subject.clone() }
}

/// A row that no node inside runs on. It carries `state` to the gather or the loop's end.
fn bypass(opener: NodeId, row: &Row, state: State) -> Row {
    enter(opener, row, 0, 0, None, state)
}

fn level(row: &Row) -> &Level {
    row.place.level().expect("the check found the fan-out or loop that this closes")
}

fn leave(row: Row) -> Row {
    let place = level(&row).outer.clone();
    let subject = level(&row).outer_subject.clone();
    Row { place, subject, ..row }
}

pub(super) fn fan_out(id: NodeId, node: &Node, list: Option<&Source>, element_as: Option<&str>, row: Row) -> Vec<Row> {
    let bypassed = |state| vec![bypass(id, &row, state)];
    if row.place.is_bypass() {
        return bypassed(row.state.clone());
    }
    let input = match (row.is_wanted_by(node), &row.state) {
        (Ok(true), State::Value(input)) => input,
        (Ok(true), state) => return bypassed(state.clone()),
        (Ok(false), _) => return bypassed(State::Skipped),
        (Err(failure), _) => return bypassed(State::Failed(failure)),
    };
    let items = match list {
        Some(list) => list.resolve(row.call.arguments(), &row.place).map(|list| elements(list, element_as, input)),
        None => caught(|| Ok(input.elements())),
    };
    let items = match items {
        Ok(items) if items.is_empty() => return bypassed(State::Value(List(items).into_value())),
        Ok(items) if items.len() > MAX_FAN_OUT => {
            let problem = format!("would fan out over {} elements, past the limit of {MAX_FAN_OUT}", items.len());
            return bypassed(State::Failed(Failure::invalid_argument(&node.name, problem)));
        }
        Ok(items) => items,
        Err(failure) => return bypassed(State::Failed(failure)),
    };

    let width = items.len();
    let deadline = row.call.fan_out_deadline(width);
    let rows = items.into_iter().enumerate().map(|(index, Item { arguments, outcome })| {
        let state = outcome.map_or_else(State::Failed, State::Value);
        enter(id, &row, index, width, Some(Element { arguments, deadline }), state)
    });
    rows.collect()
}

/// An object sets arguments by name; anything else sets the one called `element_as`.
fn elements(list: Json, element_as: Option<&str>, input: &Value) -> Vec<Item<Value>> {
    let list = match list {
        Json::Array(list) => list,
        Json::Null => Vec::new(),
        one => vec![one],
    };
    let item = |element| {
        let arguments = match element {
            Json::Object(arguments) => arguments,
            plain => element_as.map(|name| (name.to_owned(), plain)).into_iter().collect(),
        };
        Item { arguments: Arc::new(arguments), outcome: Ok(input.clone()) }
    };
    list.into_iter().map(item).collect()
}

/// The rows that each open fan-out has given so far, by the place around it.
#[derive(Default)]
pub(super) struct Gathering(HashMap<PlaceKey, Gathered>);

#[derive(Default)]
struct Gathered {
    rows: Vec<Row>,
    bytes: usize,
}

impl Gathering {
    /// The list, once `row` completes it. Rows on a closed branch are left out of it.
    pub fn add(&mut self, mut row: Row) -> Option<Row> {
        if row.place.is_bypass() {
            return Some(leave(row));
        }
        let key = level(&row).outer.key();
        let width = level(&row).width;
        let gathered = self.0.entry(key).or_default();
        if let State::Value(value) = &row.state {
            match caught(|| Ok(value.bytes())) {
                Ok(bytes) if gathered.bytes + bytes <= MAX_GATHERED_BYTES => gathered.bytes += bytes,
                Ok(_) => row = row.with_result(Err(too_large())),
                Err(failure) => row = row.with_result(Err(failure)),
            }
        }
        gathered.rows.push(row);
        if gathered.rows.len() < width {
            return None;
        }

        let mut rows = self.0.remove(&key)?.rows;
        rows.sort_unstable_by_key(|row| level(row).index);
        let list = List(rows.iter_mut().filter_map(item).collect());
        Some(leave(rows.pop()?).with_result(Ok(list.into_value())))
    }
}

fn item(row: &mut Row) -> Option<Item<Value>> {
    let outcome = match row.take_state() {
        State::Value(value) => Ok(value),
        State::Failed(failure) => Err(failure),
        State::Skipped => return None,
    };
    Some(Item { arguments: level(row).element.as_ref()?.arguments.clone(), outcome })
}

fn too_large() -> Failure {
    let limit = MAX_GATHERED_BYTES >> 20;
    let message = format!("With the others, this is past the limit of {limit} MiB that one call can gather");
    Failure::new(Code::ResponseTooLarge, message).decide("ask_for_less", "Ask for this one in another call.")
}

/// Whether a loop should run another round on this row. A value that cannot tell fails.
fn has_more_to_do(row: &mut Row) -> bool {
    let State::Value(value) = &row.state else { return false };
    match caught(|| Ok(value.finished())) {
        Ok(finished) => !finished && !row.call.is_cancelled() && Instant::now() < row.call.deadline(),
        Err(failure) => {
            row.state = State::Failed(failure);
            false
        }
    }
}

pub(super) fn loop_start(id: NodeId, node: &Node, times: &Source, mut row: Row) -> Row {
    let state = match rounds(node, times, &mut row) {
        Ok(0) => row.take_state(),
        Ok(rounds) => {
            let state = row.take_state();
            return enter(id, &row, 0, rounds, None, state);
        }
        Err(failure) => State::Failed(failure),
    };
    bypass(id, &row, state)
}

fn rounds(node: &Node, times: &Source, row: &mut Row) -> Result<usize, Failure> {
    if row.place.is_bypass() || !row.is_wanted_by(node)? || !has_more_to_do(row) {
        return Ok(0);
    }
    let times = times.resolve(row.call.arguments(), &row.place)?.as_u64().unwrap_or(0);
    Ok(times.min(MAX_ROUNDS as u64) as usize)
}

/// `Ok` leaves the loop; `Err` goes round again.
pub(super) fn loop_end(mut row: Row) -> Result<Row, Row> {
    let &Level { opener, index, width, .. } = level(&row);
    let again = index + 1 < width && has_more_to_do(&mut row);
    let mut row = leave(row);
    if !again {
        return Ok(row);
    }
    let state = row.take_state();
    Err(enter(opener, &row, index + 1, width, None, state))
}
