//! A caller's arguments, checked against the spec.

use std::time::Duration;

use indexmap::IndexMap;

use super::Plan;
use crate::{Failure, Json, Object, Param, did_you_mean, param::glimpse};

/// Every tool takes it, whether or not its spec lists it.
pub(crate) const DEADLINE: &str = "deadline_ms";
/// Clients give up at 60 s.
const DEFAULT_DEADLINE_MS: u64 = 50_000;
const MAX_DEADLINE_MS: u64 = 3_600_000;

impl Plan {
    /// The arguments in their declared types, with defaults filled in.
    pub fn bind(&self, mut given: Object) -> Result<Object, Failure> {
        self.chains.iter().try_for_each(|chain| chain.refuse(&given))?;
        given.retain(|_, value| !value.is_null());
        if let Some(unknown) = given.keys().find(|name| *name != DEADLINE && !self.args.contains_key(*name)) {
            let names = self.args.keys().map(String::as_str);
            let hint = did_you_mean(unknown, names.clone())
                .unwrap_or_else(|| format!("it takes {}", names.collect::<Vec<_>>().join(", ")));
            let name = glimpse(&unknown.as_str().into());
            let problem = format_args!("is not an argument of {}; {hint}", self.name());
            return Err(Failure::invalid_argument(name.trim_matches('"'), problem));
        }
        let deadline = given.get(DEADLINE).filter(|value| *value != "").cloned();
        let mut bound = check_all(&self.args, given, |_| false)?;
        if let Some(deadline) = bound.get(DEADLINE).cloned().or(deadline) {
            let checked = Param::integer(1, MAX_DEADLINE_MS).check(deadline);
            bound.insert(DEADLINE.into(), checked.map_err(|problem| Failure::invalid_argument(DEADLINE, problem))?);
        }
        Ok(bound)
    }

    pub(crate) fn time_allowed(bound: &Object) -> Duration {
        Duration::from_millis(bound.get(DEADLINE).and_then(Json::as_u64).unwrap_or(DEFAULT_DEADLINE_MS))
    }
}

/// A tool's arguments and an operator's settings are checked alike. `is_literal` names those written in the spec.
pub(crate) fn check_all(
    params: &IndexMap<String, Param>,
    mut given: Object,
    is_literal: impl Fn(&str) -> bool,
) -> Result<Object, Failure> {
    let mut checked = Object::new();
    for (name, param) in params {
        // Form-driven clients send "" for a field left empty, but a spec that writes "" means it.
        let value = given.swap_remove(name).filter(|value| param.required || value != "" || is_literal(name));
        let value = match value {
            Some(value) => Some(param.check(value).map_err(|problem| Failure::invalid_argument(name, problem))?),
            None if param.required => return Err(Failure::invalid_argument(name, "is required")),
            None => param.default.clone(),
        };
        if let Some(value) = value {
            checked.insert(name.clone(), value);
        }
    }
    Ok(checked)
}
