//! A row's position in its call: in each fan-out and loop around it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::time::Instant;

use super::NodeId;
use crate::{Failure, Json, Object};

/// The default is the outermost place of a new call.
#[derive(Clone, Default)]
pub(crate) struct Place(Arc<Inner>);

#[derive(Default)]
struct Inner {
    level: Option<Level>,
    /// What earlier nodes gave here, for the settings and conditions that read them.
    known: Mutex<HashMap<NodeId, Result<Json, Failure>>>,
}

/// Equal for the rows of one call at one place. A stored row keeps its address from being reused.
pub(crate) type PlaceKey = usize;

pub(crate) struct Level {
    pub outer: Place,
    pub outer_subject: Option<Arc<Object>>,
    /// The fan-out or loop.
    pub opener: NodeId,
    /// The element's index, or the loop's round.
    pub index: usize,
    /// How many there are. Zero marks a row that only carries a state across to the gather or the loop's end.
    pub width: usize,
    /// `None` in a loop.
    pub element: Option<Element>,
}

#[derive(Clone)]
pub(crate) struct Element {
    /// The settings that it sets.
    pub arguments: Arc<Object>,
    /// When its row is given up, so that the others can still be answered with.
    pub deadline: Instant,
}

impl Place {
    pub fn inside(level: Level) -> Self {
        Self(Arc::new(Inner { level: Some(level), known: Mutex::default() }))
    }

    pub fn key(&self) -> PlaceKey {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn level(&self) -> Option<&Level> {
        self.0.level.as_ref()
    }

    /// This place, then each one around it.
    fn outward(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |place| Some(&place.level()?.outer))
    }

    fn levels(&self) -> impl Iterator<Item = &Level> {
        self.outward().filter_map(Self::level)
    }

    /// The place, this one or one around it, that is directly inside `opener`; without one, the outermost.
    pub fn within(&self, opener: Option<NodeId>) -> Option<&Self> {
        self.outward().find(|place| place.level().map(|level| level.opener) == opener)
    }

    pub fn is_bypass(&self) -> bool {
        self.level().is_some_and(|level| level.width == 0)
    }

    /// When a row here is given up. `None` outside a fan-out.
    pub fn deadline(&self) -> Option<Instant> {
        self.levels().filter_map(|level| Some(level.element.as_ref()?.deadline)).min()
    }

    pub fn element(&self, fan_out: NodeId, name: &str) -> Option<&Json> {
        self.within(Some(fan_out))?.level()?.element.as_ref()?.arguments.get(name)
    }

    pub fn learn(&self, node: NodeId, outcome: Result<Json, Failure>) {
        self.lock().insert(node, outcome);
    }

    /// What `node` gave at this place or one around it, once that has been learned.
    pub fn known(&self, node: NodeId) -> Option<Result<Json, Failure>> {
        self.outward().find_map(|place| place.lock().get(&node).cloned())
    }

    pub fn knows(&self, node: NodeId) -> bool {
        self.outward().any(|place| place.lock().contains_key(&node))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<NodeId, Result<Json, Failure>>> {
        self.0.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `[1][4]`, from the outside in.
    pub fn label(&self) -> String {
        self.levels().fold(String::new(), |inner, level| format!("[{}]{inner}", level.index))
    }
}
