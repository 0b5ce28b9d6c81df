//! Hand-offs that look right and are not. One table drives both the spec check and the refusal at run time.

use serde::Deserialize;

use crate::{Code, Failure, Json, Object, Type, param::decoded};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chain {
    pub name: String,
    /// The types whose values are offered.
    pub offered: Vec<String>,
    /// The operators that must not get them.
    pub to: Vec<String>,
    /// Sets of fields, any of which gives such a value away. `a.b` looks inside, through lists too.
    pub known_by: Vec<Vec<String>>,
    /// Arguments that give the attempt away by being there (`true`) or by their value.
    #[serde(default)]
    pub arguments: Object,
    pub instead: String,
}

impl Chain {
    pub(crate) fn forbids(&self, offered: &Type, operator: &str) -> bool {
        let element = offered.element();
        let name = element.as_ref().unwrap_or(offered).as_str();
        self.reaches(operator) && self.offered.iter().any(|known| known == name)
    }

    pub(crate) fn reaches(&self, operator: &str) -> bool {
        self.to.iter().any(|known| known == operator)
    }

    pub(crate) fn refuse(&self, arguments: &Object) -> Result<(), Failure> {
        let attempted = |(name, value): &(&String, &Json)| {
            let named = self.arguments.get(*name).is_some_and(|known| known == true || known == *value);
            let parsed = decoded(value);
            let value = parsed.as_ref().unwrap_or(value);
            named || self.known_by.iter().any(|fields| fields.iter().all(|path| has_path(value, path)))
        };
        let Some((name, _)) = arguments.iter().filter(|(_, value)| !value.is_null()).find(attempted) else {
            return Ok(());
        };
        let failure = Failure::new(Code::RejectedChain, format_args!("`{name}` cannot be used here. {}", self.instead));
        Err(failure.detail("chain", self.name.as_str()))
    }
}

fn has_path(value: &Json, path: &str) -> bool {
    match (value, path.split_once('.')) {
        (Json::Array(items), _) => items.iter().any(|item| has_path(item, path)),
        (_, Some((field, rest))) => value.get(field).is_some_and(|inner| has_path(inner, rest)),
        (_, None) => value.get(path).is_some(),
    }
}
