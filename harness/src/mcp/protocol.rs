//! What each revision of MCP lets a server send, as JSON Schemas written from the specification.
//!
//! Fields and methods that the specification does not name are allowed, as they are there.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, Mutex},
};

use serde_json::{Map, Value, json};

use super::{ClientError, Version, schema::Schema};

/// Results that a stateless revision lets a client keep for a while.
const CACHEABLE: [&str; 6] =
    ["server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list", "resources/read"];
const LOG_LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// The part of a message that has a schema.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Part {
    /// Of the client's request with this method.
    Result(String),
    /// A result that asks the client for more, in a stateless revision.
    InputRequired,
    /// A result that names a task, for a request that asked for one.
    TaskCreated,
    Error,
    /// Of the server's request or notification with this method.
    Params(String),
}

pub fn check(version: Version, part: Part, value: &Value) -> Result<(), ClientError> {
    type Compiled = HashMap<(Version, Part), Arc<Schema>>;
    static COMPILED: LazyLock<Mutex<Compiled>> = LazyLock::new(Mutex::default);

    let compile = || Arc::new(Schema::compile(schema(version, &part)).expect("our own schemas are valid"));
    let key = (version, part.clone());
    let schema = COMPILED.lock().expect("no panic while locked").entry(key).or_insert_with(compile).clone();
    let (name, message) = match &part {
        Part::Result(method) => ("result", method.as_str()),
        Part::InputRequired | Part::TaskCreated => ("result", "a response"),
        Part::Error => ("error", "a response"),
        Part::Params(method) => ("params", method.as_str()),
    };
    schema
        .check(name, value)
        .map_err(|fault| ClientError::Protocol(format!("in {message} under MCP {}, {fault}", version.name())))
}

fn schema(version: Version, part: &Part) -> Value {
    match part {
        Part::Result(method) => {
            let mut rules = vec![optional(json!({"_meta": "object"})), result(version, method)];
            if version.is_stateless() {
                rules.push(required(json!({"resultType": "string"})));
                if CACHEABLE.contains(&method.as_str()) {
                    let lifetime = json!({"type": "integer", "minimum": 0});
                    rules.push(required(json!({"ttlMs": lifetime, "cacheScope": {"enum": ["public", "private"]}})));
                }
            }
            json!({"allOf": rules})
        }
        Part::InputRequired => {
            let request = object(json!({"method": "string"}), json!({"params": "object"}));
            let requests = json!({"type": "object", "additionalProperties": request});
            json!({"anyOf": [required(json!({"inputRequests": requests})), required(json!({"requestState": "string"}))]})
        }
        Part::TaskCreated => required(json!({"task": task()})),
        Part::Error => required(json!({"code": "integer", "message": "string"})),
        Part::Params(method) => params(version, method),
    }
}

fn result(version: Version, method: &str) -> Value {
    let page = |key: &str, item: Value| object(json!({key: list(item)}), json!({"nextCursor": "string"}));
    match method {
        "initialize" => {
            let server = required(json!({"name": "string", "version": "string"}));
            let fields = json!({"protocolVersion": "string", "capabilities": capabilities(), "serverInfo": server});
            object(fields, json!({"instructions": "string"}))
        }
        "server/discover" => object(
            json!({"supportedVersions": strings(), "capabilities": capabilities()}),
            json!({"instructions": "string"}),
        ),
        "tools/list" => page("tools", tool(version)),
        "tools/call" => {
            let structured = if version.is_stateless() { json!({}) } else { json!("object") };
            let rest = json!({"isError": "boolean", "structuredContent": structured});
            object(json!({"content": list(content(version))}), rest)
        }
        "prompts/list" => {
            let argument = named(json!({}), json!({"required": "boolean"}));
            page("prompts", named(json!({}), json!({"arguments": list(argument)})))
        }
        "prompts/get" => {
            let message = required(json!({"role": role(), "content": content(version)}));
            object(json!({"messages": list(message)}), json!({"description": "string"}))
        }
        "resources/list" => page("resources", resource("uri")),
        "resources/templates/list" => page("resourceTemplates", resource("uriTemplate")),
        "resources/read" => required(json!({"contents": list(resource_contents())})),
        "completion/complete" => {
            let values = json!({"type": "array", "items": {"type": "string"}, "maxItems": 100});
            let completion = object(json!({"values": values}), json!({"total": "integer", "hasMore": "boolean"}));
            required(json!({"completion": completion}))
        }
        "tasks/get" | "tasks/cancel" if version == Version::November2025 => task(),
        "tasks/list" if version == Version::November2025 => page("tasks", task()),
        _ => json!({}),
    }
}

fn params(version: Version, method: &str) -> Value {
    let id = json!({"type": ["string", "integer"]});
    match method {
        "notifications/progress" => {
            object(json!({"progressToken": id, "progress": "number"}), json!({"total": "number", "message": "string"}))
        }
        "notifications/message" => {
            object(json!({"level": {"enum": LOG_LEVELS}, "data": {}}), json!({"logger": "string"}))
        }
        "notifications/cancelled" if version == Version::November2025 => {
            optional(json!({"requestId": id, "reason": "string"}))
        }
        "notifications/cancelled" => object(json!({"requestId": id}), json!({"reason": "string"})),
        "notifications/resources/updated" => required(json!({"uri": "string"})),
        "notifications/tasks/status" if version == Version::November2025 => task(),
        "notifications/elicitation/complete" => required(json!({"elicitationId": "string"})),
        "notifications/subscriptions/acknowledged" => required(json!({"notifications": "object"})),
        "sampling/createMessage" => object(
            json!({"messages": list(sampling_message(version)), "maxTokens": "integer"}),
            json!({"systemPrompt": "string", "temperature": "number", "stopSequences": strings(),
                "modelPreferences": "object", "includeContext": {"enum": ["none", "thisServer", "allServers"]},
                "tools": list(tool(version))}),
        ),
        "elicitation/create" => elicitation(version),
        _ => json!({"type": "object"}),
    }
}

fn capabilities() -> Value {
    let listed = optional(json!({"listChanged": "boolean", "subscribe": "boolean"}));
    optional(json!({"tools": listed, "prompts": listed, "resources": listed, "logging": "object",
        "completions": "object", "experimental": "object"}))
}

fn tool(version: Version) -> Value {
    let of_object =
        object(json!({"type": {"const": "object"}}), json!({"properties": "object", "required": strings()}));
    let output = if version.is_stateless() { json!("object") } else { of_object.clone() };
    let hints = optional(json!({"title": "string", "readOnlyHint": "boolean", "destructiveHint": "boolean",
        "idempotentHint": "boolean", "openWorldHint": "boolean"}));
    named(json!({"inputSchema": of_object}), json!({"outputSchema": output, "annotations": hints}))
}

/// A resource or a template of resources, by the key that holds its address.
fn resource(address: &str) -> Value {
    named(json!({address: "string"}), json!({"mimeType": "string", "size": "integer", "annotations": annotations()}))
}

fn resource_contents() -> Value {
    let mut schema = object(json!({"uri": "string"}), json!({"mimeType": "string"}));
    schema["anyOf"] = json!([required(json!({"text": "string"})), required(json!({"blob": base64()}))]);
    schema
}

fn content(version: Version) -> Value {
    let mut kinds = media(version);
    kinds.push(("resource", required(json!({"resource": resource_contents()}))));
    if version >= Version::June2025 {
        kinds.push(("resource_link", resource("uri")));
    }
    block(kinds)
}

fn sampling_message(version: Version) -> Value {
    let mut kinds = media(version);
    if version < Version::November2025 {
        return required(json!({"role": role(), "content": block(kinds)}));
    }
    kinds.push(("tool_use", required(json!({"id": "string", "name": "string", "input": "object"}))));
    kinds.push(("tool_result", required(json!({"toolUseId": "string", "content": list(content(version))}))));
    let one = block(kinds);
    required(json!({"role": role(), "content": {"if": {"type": "array"}, "then": {"items": one}, "else": one}}))
}

fn media(version: Version) -> Vec<(&'static str, Value)> {
    let binary = required(json!({"data": base64(), "mimeType": "string"}));
    let mut kinds = vec![("text", required(json!({"text": "string"}))), ("image", binary.clone())];
    if version >= Version::March2025 {
        kinds.push(("audio", binary));
    }
    kinds
}

/// One of several kinds, told apart by `type`. With `if` in place of `anyOf`, a fault is reported for its kind alone.
fn block(kinds: Vec<(&str, Value)>) -> Value {
    let names: Vec<_> = kinds.iter().map(|(name, _)| name).collect();
    let mut schema = object(json!({"type": {"enum": names}}), json!({"annotations": annotations()}));
    schema["allOf"] = kinds
        .iter()
        .map(|(name, rules)| json!({"if": required(json!({"type": {"const": name}})), "then": rules}))
        .collect();
    schema
}

fn elicitation(version: Version) -> Value {
    let mut types = vec!["string", "number", "integer", "boolean"];
    if version >= Version::November2025 {
        types.push("array");
    }
    let fields = json!({"type": "object", "additionalProperties": required(json!({"type": {"enum": types}}))});
    let questions = required(json!({"type": {"const": "object"}, "properties": fields}));
    let form = required(json!({"message": "string", "requestedSchema": questions}));
    let link = match version {
        Version::November2025 => json!({"message": "string", "url": "string", "elicitationId": "string"}),
        Version::July2026 => json!({"message": "string", "url": "string"}),
        _ => return form,
    };
    json!({"if": required(json!({"mode": {"const": "url"}})), "then": required(link), "else": form})
}

fn task() -> Value {
    let status = json!({"enum": ["working", "input_required", "completed", "failed", "cancelled"]});
    required(json!({"taskId": "string", "status": status, "createdAt": "string", "lastUpdatedAt": "string",
        "ttl": {"type": ["integer", "null"]}}))
}

fn annotations() -> Value {
    let priority = json!({"type": "number", "minimum": 0, "maximum": 1});
    optional(json!({"audience": list(role()), "priority": priority, "lastModified": "string"}))
}

fn role() -> Value {
    json!({"enum": ["user", "assistant"]})
}

fn base64() -> Value {
    json!({"type": "string", "pattern": r"^[A-Za-z0-9+/\r\n]*={0,2}[\r\n]*$"})
}

fn strings() -> Value {
    list(json!({"type": "string"}))
}

fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

/// An entry of a list that people choose from.
fn named(mut required_fields: Value, mut optional_fields: Value) -> Value {
    required_fields["name"] = "string".into();
    optional_fields["title"] = "string".into();
    optional_fields["description"] = "string".into();
    optional_fields["icons"] = list(required(json!({"src": "string"})));
    object(required_fields, optional_fields)
}

fn required(fields: Value) -> Value {
    object(fields, json!({}))
}

fn optional(fields: Value) -> Value {
    object(json!({}), fields)
}

/// Each field is given as its schema, or as the name of its type.
fn object(required_fields: Value, optional_fields: Value) -> Value {
    let names: Vec<_> = required_fields.as_object().into_iter().flat_map(Map::keys).collect();
    let properties: Map<_, _> = [&required_fields, &optional_fields]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten()
        .map(|(name, rule)| (name.clone(), if rule.is_string() { json!({"type": rule}) } else { rule.clone() }))
        .collect();
    json!({"type": "object", "required": names, "properties": properties})
}

#[cfg(test)]
mod tests {
    use super::{Version::*, *};

    #[test]
    fn a_result_is_held_to_the_negotiated_revision() {
        let audio = json!({"content": [{"type": "audio", "data": "QQ==", "mimeType": "audio/wav"}]});
        let link = json!({"content": [{"type": "resource_link", "uri": "a:b", "name": "b"}]});
        let list = json!({"content": [], "structuredContent": [1], "resultType": "complete"});
        for (method, result, allowed, refused) in [
            ("tools/call", audio, March2025, November2024),
            ("tools/call", link, June2025, March2025),
            ("tools/call", list, July2026, November2025),
            ("tools/call", json!({"content": []}), November2025, July2026),
            ("tools/list", json!({"tools": [], "resultType": "complete"}), November2025, July2026),
        ] {
            assert!(check(allowed, Part::Result(method.into()), &result).is_ok(), "{result}");
            assert!(check(refused, Part::Result(method.into()), &result).is_err(), "{result}");
        }
    }

    #[test]
    fn a_fault_is_named_by_its_path() {
        let result = |method: &str| Part::Result(method.into());
        let params = |method: &str| Part::Params(method.into());
        let image = json!({"type": "image", "data": "not base64!", "mimeType": "image/png"});
        for (part, value, path) in [
            (result("initialize"), json!({}), "`result`"),
            (result("ping"), json!(null), "`result`"),
            (result("tools/call"), json!({"content": [image]}), "`result.content.0.data`"),
            (result("tools/call"), json!({"content": [], "isError": "no"}), "`result.isError`"),
            (result("tools/list"), json!({"tools": [{"name": "a", "inputSchema": {}}]}), "tools.0.inputSchema`"),
            (result("prompts/list"), json!({"prompts": [{}]}), "`result.prompts.0`"),
            (result("prompts/get"), json!({"messages": [{"role": "system"}]}), "`result.messages.0.role`"),
            (result("resources/list"), json!({"resources": [], "nextCursor": 2}), "`result.nextCursor`"),
            (result("resources/read"), json!({"contents": [{"uri": "a:b"}]}), "`result.contents.0`"),
            (result("completion/complete"), json!({"completion": {"values": [1]}}), "values.0`"),
            (params("notifications/message"), json!({"level": "loud", "data": 1}), "`params.level`"),
            (params("sampling/createMessage"), json!({"messages": []}), "maxTokens"),
            (params("elicitation/create"), json!({"message": "Who?"}), "requestedSchema"),
            (Part::Error, json!({"code": "E1", "message": ""}), "`error.code`"),
        ] {
            let fault = check(November2025, part, &value).unwrap_err().to_string();
            assert!(fault.contains(path), "{fault}");
        }
    }
}
