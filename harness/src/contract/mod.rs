//! What a server offers its clients, and how that has changed.

mod change;
mod listing;
mod schema_diff;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::change::{Change, Changes, Impact};
use crate::mcp::{Client, ClientError, METHOD_NOT_FOUND};

const FORMAT: u32 = 1;

/// Entries as the server lists them, sorted by what a client names them with.
type Entries = BTreeMap<String, Value>;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contract {
    /// The version of this format.
    v: u32,
    server: Value,
    capabilities: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    instructions: Value,
    pub(crate) tools: Entries,
    pub(crate) prompts: Entries,
    pub(crate) resources: Entries,
    pub(crate) resource_templates: Entries,
}

impl Contract {
    pub fn parse(json: &str) -> Result<Self, String> {
        let contract: Self = serde_json::from_str(json).map_err(|error| error.to_string())?;
        if contract.v != FORMAT {
            return Err(format!("it has format {}, and this release reads format {FORMAT}", contract.v));
        }
        Ok(contract)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("JSON values serialize")
    }

    pub(crate) async fn of(server: &Client) -> Result<Self, ClientError> {
        let greeting = server.greeting();
        Ok(Self {
            v: FORMAT,
            server: greeting["serverInfo"].clone(),
            capabilities: greeting["capabilities"].clone(),
            instructions: greeting["instructions"].clone(),
            tools: entries(server, "tools/list", "tools", "name").await?,
            prompts: entries(server, "prompts/list", "prompts", "name").await?,
            resources: entries(server, "resources/list", "resources", "uri").await?,
            resource_templates: entries(server, "resources/templates/list", "resourceTemplates", "uriTemplate").await?,
        })
    }

    /// With `change` applied to the instructions, and to each list as an object.
    pub(crate) fn map_values(self, change: impl Fn(&Value) -> Value) -> Self {
        let entries = |entries: Entries| {
            let changed = change(&entries.into_iter().collect());
            changed.as_object().cloned().unwrap_or_default().into_iter().collect()
        };
        Self {
            instructions: change(&self.instructions),
            tools: entries(self.tools),
            prompts: entries(self.prompts),
            resources: entries(self.resources),
            resource_templates: entries(self.resource_templates),
            ..self
        }
    }

    /// What a client that was written for `earlier` meets in this one.
    pub fn changes_since(&self, earlier: &Self) -> Changes {
        listing::compare(earlier, self)
    }
}

async fn entries(server: &Client, method: &str, list: &str, key: &str) -> Result<Entries, ClientError> {
    let capability = method.split('/').next().unwrap_or_default();
    let is_declared = server.greeting()["capabilities"].get(capability).is_some();
    // Tools are asked for in any case: a server that forgets to declare them would be covered by any suite.
    if !is_declared && list != "tools" {
        return Ok(Entries::new());
    }
    let items = match server.list(method, list).await {
        Err(ClientError::Rpc(_)) if !is_declared => Vec::new(),
        // Many servers with resources have no templates, and no handler for their list.
        Err(ClientError::Rpc(error)) if list == "resourceTemplates" && error["code"] == METHOD_NOT_FOUND => Vec::new(),
        listed => listed?,
    };
    let mut entries = Entries::new();
    for item in items {
        let name = item[key].as_str().unwrap_or_default().to_owned();
        if entries.insert(name.clone(), item).is_some() {
            return Err(ClientError::Protocol(format!("{method} has {name:?} twice")));
        }
    }
    Ok(entries)
}
