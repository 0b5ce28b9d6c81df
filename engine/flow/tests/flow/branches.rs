use serde_json::json;

use crate::toys::Bench;

#[tokio::test]
async fn a_setting_and_a_when_read_fields_of_earlier_nodes() {
    let bench = Bench::new(
        r#"nodes.first = { use = "doubled" }
        nodes.large = { op = "spell", from = "first", when = { first.facts.size = "large" } }
        nodes.again = { op = "number", n = "$first.n", when = { "first.facts" = false } }
        reply.from = ["large", "again"]"#,
    );
    assert_eq!(bench.call(json!({ "n": 4 })).await, json!({ "ok": true, "n": 8 }));
    assert_eq!(bench.call(json!({ "n": 460 })).await, json!({ "ok": true, "word": "920" }));
    assert_eq!(bench.call(json!({ "n": 13 })).await["failure"]["code"], "http_413");
}

#[tokio::test]
async fn rows_of_a_fan_out_wait_for_a_field_from_outside_it() {
    let bench = Bench::new(
        r#"args.ns = { type = "array", items = "integer", required = true }
        nodes.slow = { use = "doubled" }
        nodes.rows = { op = "number", each = "$ns" }
        nodes.outer = { op = "number", from = "rows", n = "$slow.n" }
        nodes.own = { op = "number", from = "rows", n = "$rows.n" }
        nodes.both = { op = "add", from = ["outer", "own"] }
        nodes.all = { op = "gather", from = "both" }
        reply.from = "all""#,
    );
    let (reply, ()) = tokio::join!(bench.call(json!({ "n": -5, "ns": [1, 2] })), async {
        bench.world.arrived.acquire().await.unwrap().forget();
        bench.world.gate.add_permits(1);
    });
    assert_eq!(reply["items"], json!([{ "ok": true, "n": -9 }, { "ok": true, "n": -8 }]));
}

#[tokio::test]
async fn a_stand_in_runs_only_after_a_failure_and_the_reply_says_so() {
    let bench = Bench::new(
        r#"args.spare = { type = "integer", required = true }
        nodes.result = { use = "doubled", fallback = "other" }
        nodes.other = { use = "doubled", n = "$spare" }
        reply.from = "result""#,
    );
    // A negative number would be held for ever.
    assert_eq!(bench.call(json!({ "n": 2, "spare": -1 })).await, json!({ "ok": true, "n": 4 }));
    assert_eq!(
        bench.call(json!({ "n": 13, "spare": 5 })).await,
        json!({
            "ok": true,
            "n": 10,
            "fallbacks": [{ "node": "result", "failureCode": "http_413" }],
            "warnings": ["fallback_used"],
        })
    );
    let failure = &bench.call(json!({ "n": 13, "spare": 14 })).await["failure"];
    assert_eq!([&failure["code"], &failure["fallback"]["code"]], ["http_413", "internal_error"]);
}

#[tokio::test]
async fn in_a_fan_out_a_stand_in_gets_the_element_that_failed() {
    let bench = Bench::new(
        r#"args.ns = { type = "array", items = "integer", required = true }
        nodes.rows = { use = "doubled", each = "$ns", fallback = "plain" }
        nodes.plain = { op = "number" }
        nodes.all = { op = "gather", from = "rows" }
        reply.from = "all""#,
    );
    let reply = bench.call(json!({ "ns": [1, 13] })).await;
    assert_eq!([&reply["items"][0]["n"], &reply["items"][1]["n"]], [2, 13]);
    assert_eq!(reply["fallbacks"], json!([{ "node": "rows[1]", "failureCode": "http_413" }]));
}

#[tokio::test]
async fn a_reply_field_that_failed_or_is_not_there_is_reported() {
    let bench = Bench::new(
        r#"nodes.main = { op = "number", n = 950 }
        nodes.aside = { use = "doubled" }
        reply = { from = "main", fields = { aside = "aside.n", quiet = "aside.facts", size = "main.facts.sise" } }"#,
    );
    let reply = bench.call(json!({ "n": 1 })).await;
    assert_eq!(reply["aside"], 2);
    assert_eq!(
        reply["failedFields"],
        json!({ "size": { "code": "invalid_arguments", "message": "`facts` has no field `sise`" } })
    );
    let reply = bench.call(json!({ "n": 13 })).await;
    assert_eq!(reply["failedFields"]["aside"]["code"], "http_413");
    assert_eq!(reply["warnings"], json!(["field_failed"]));
}

#[tokio::test]
async fn a_value_that_two_branches_take_is_not_copied_on_the_worker() {
    let bench = Bench::new(
        r#"nodes.n = { op = "number", n = 123 }
        nodes.word = { op = "spell", from = "n" }
        nodes.one = { op = "length", from = "word" }
        nodes.other = { op = "length", from = "word" }
        nodes.both = { op = "add", from = ["one", "other"] }
        reply = { from = "both", fields = { word = "word.word" } }"#,
    );
    assert_eq!(bench.call(json!({})).await, json!({ "ok": true, "n": 6, "word": "123" }));
}

#[tokio::test]
async fn an_operator_that_breaks_its_signature_fails_one_call() {
    let bench = Bench::new(
        r#"args.n = { type = "integer", required = true }
        args.lie = { type = "boolean" }
        nodes.n = { op = "number", n = "$n" }
        nodes.grown = { op = "double", from = "n", repeat = 1 }
        nodes.list = { op = "count", from = "grown" }
        nodes.lied = { op = "liar", from = "list", when = "$lie" }
        nodes.rows = { op = "hold", each = "lied" }
        nodes.all = { op = "gather", from = "rows" }
        reply.from = "all""#,
    );
    let reply = bench.call(json!({ "n": 1, "lie": true })).await;
    assert_eq!(reply["failure"]["message"], "`lied` did not give the [Number] that it declares");
    assert_eq!(bench.call(json!({ "n": 77 })).await["failure"]["code"], "internal_error");
    assert_eq!(bench.call(json!({ "n": 1 })).await["stats"]["succeeded"], 2);
}

const GATHERED: &str = r#"args.ns = { type = "array", items = "integer", required = true }
    nodes.rows = { op = "number", each = "$ns" }
    nodes.held = { op = "hold", from = "rows" }
    nodes.all = { op = "gather", from = "held" }
    reply.from = "all""#;

#[tokio::test]
async fn a_gather_holds_only_so_much() {
    let reply = Bench::new(GATHERED).call(json!({ "ns": [500, 500, 500, 1] })).await;
    assert_eq!(reply["stats"], json!({ "requested": 4, "succeeded": 3, "failed": 1 }));
    assert!(reply.to_string().contains("past the limit of 256 MiB"));
}

#[tokio::test]
async fn the_deadline_of_a_wide_fan_out_keeps_the_rows_that_finished() {
    let ns: Vec<_> = (0..1000).map(|n| if n % 2 == 0 { 1 } else { -1 }).collect();
    let reply = Bench::new(GATHERED).call(json!({ "ns": ns, "deadline_ms": 4000 })).await;
    assert_eq!(reply["stats"], json!({ "requested": 1000, "succeeded": 500, "failed": 500 }));
}
