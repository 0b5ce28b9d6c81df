//! What travels through the dataflow. Every node gives exactly one row for each call and place that it is asked
//! about, failed and skipped ones too, so no node ever waits for a row that will not come.

use std::sync::Arc;

use crate::{
    Arguments, Call, Carried, Failure, Object, Value,
    call::{Outcome, State},
    plan::{Node, Place},
};

#[derive(Clone)]
pub(super) struct Row {
    pub call: Arc<Call>,
    pub place: Place,
    pub state: State,
    /// False if the last node was skipped.
    pub ran: bool,
    /// See [`crate::Operator::subject`].
    pub subject: Option<Arc<Object>>,
}

impl Row {
    pub fn start(call: Arc<Call>) -> Self {
        let state = State::Value(Arguments::default().into_value());
        Self { call, place: Place::default(), state, ran: true, subject: None }
    }

    pub fn take_state(&mut self) -> State {
        std::mem::replace(&mut self.state, State::Skipped)
    }

    pub fn with_result(self, result: Result<Value, Failure>) -> Self {
        let state = match result {
            Ok(value) => State::Value(value),
            Err(failure) => State::Failed(failure.about(self.subject.as_deref())),
        };
        Self { state, ran: true, ..self }
    }

    pub fn skipped(self) -> Self {
        Self { state: State::Skipped, ran: false, ..self }
    }

    /// Whether the node's `when` holds for this row. A closed branch stays closed, whatever that reads.
    pub fn is_wanted_by(&self, node: &Node) -> Result<bool, Failure> {
        if matches!(self.state, State::Skipped) {
            return Ok(false);
        }
        node.is_wanted(self.call.arguments(), &self.place)
    }

    pub fn into_outcome(self) -> Outcome {
        Outcome { state: self.state, ran: self.ran }
    }
}
