use occamflow_flow::{Json, object};
use serde_json::json;

use crate::toys::check;

const SPEC: &str = r#"args.n = { type = "integer", default = 5, min = 1, max = 9, description = "How many" }
    args.flag = { type = "boolean" }
    args.mode = { type = "string", choices = ["plain", "words"] }
    args.tags = { type = "array", max = 2 }
    args.thing = { type = "json" }
    nodes.start = { op = "number", n = "$n" }
    nodes.more = { op = "double", from = "start", when = ["$flag", "$mode", "$tags", "$thing"] }
    nodes.list = { op = "count", from = "more" }
    nodes.total = { op = "sum", from = "list" }
    reply.from = "total""#;

fn bind(arguments: Json) -> Json {
    let Json::Object(arguments) = arguments else { panic!() };
    check(SPEC).unwrap().bind(arguments).map_or_else(|failure| failure.summary(), Json::from)
}

#[test]
fn arguments_are_taken_as_clients_send_them() {
    let sent = json!({ "n": "7", "flag": "True", "mode": null, "tags": "[\"a\", 2]", "thing": " {\"a\": 1}" });
    assert_eq!(bind(sent), json!({ "n": 7, "flag": true, "tags": ["a", "2"], "thing": { "a": 1 } }));
    assert_eq!(bind(json!({ "n": 7.0, "tags": "a", "mode": "" })), json!({ "n": 7, "tags": ["a"] }));
    assert_eq!(bind(json!({ "tags": "http://a/1,2, http://b\n" }))["tags"], json!(["http://a/1,2", "http://b"]));
    assert_eq!(bind(json!({ "tags": "see http://a" }))["tags"], json!(["see http://a"]));
    assert_eq!(bind(json!({})), json!({ "n": 5 }));
    assert_eq!(bind(json!({ "deadline_ms": "" })), json!({ "n": 5 }));
}

#[test]
fn a_bad_argument_is_named() {
    for (sent, message) in [
        (json!({ "n": 0 }), "`n` must be at least 1, not 0"),
        (json!({ "n": 1.5 }), "`n` must be an integer, not 1.5"),
        (json!({ "n": "many" }), "`n` must be an integer, not \"many\""),
        (json!({ "mode": "plane" }), "`mode` must be one of plain, words, not \"plane\"; did you mean `plain`?"),
        (json!({ "tags": ["a", "b", "c"] }), "`tags` must hold at most 2 items, not 3"),
        (json!({ "tags": [{}] }), "`tags` item 0 must be a string, not {}"),
        (json!({ "tags": "[\"a\"," }), "`tags` must be an array, not \"[\\\"a\\\",\""),
        (json!({ "flags": true }), "`flags` is not an argument of toy; did you mean `flag`?"),
        (json!({ "deadline_ms": 0 }), "`deadline_ms` must be at least 1, not 0"),
    ] {
        assert_eq!(bind(sent), json!({ "code": "invalid_arguments", "message": message }));
    }
}

#[test]
fn a_rejected_chain_is_refused_before_arguments_are_checked() {
    for sent in [
        json!({ "n": { "word": "4" } }),
        json!({ "x": "{\"items\": [{\"word\": \"4\"}]}" }),
        json!({ "mode": "words" }),
    ] {
        assert_eq!(bind(sent)["chain"], "word_to_sum");
    }
}

#[test]
fn the_schema_is_flat() {
    let properties = json!({
        "n": { "type": "integer", "minimum": 1, "maximum": 9, "default": 5, "description": "How many" },
        "flag": { "type": "boolean" },
        "mode": { "type": "string", "enum": ["plain", "words"] },
        "tags": { "type": "array", "items": { "type": "string" }, "maxItems": 2 },
        "thing": { "type": "string" },
    });
    assert_eq!(check(SPEC).unwrap().input_schema(), object(json!({ "type": "object", "properties": properties })));
}
