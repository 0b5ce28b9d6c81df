use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::toys::Bench;

const ONE: &str = r#"nodes.result = { use = "doubled" }
    reply.from = "result""#;

const MANY: &str = r#"args.ns = { type = "array", items = "json", required = true }
    nodes.rows = { use = "doubled", each = "$ns" }
    nodes.all = { op = "gather", from = "rows" }
    nodes.total = { op = "sum", from = "all" }
    reply = { from = "total", fields = { items = "all.items", failed = "all.stats.failed" } }"#;

fn outcomes(reply: &Value) -> Vec<&Value> {
    let items = reply["items"].as_array().unwrap().iter();
    items.map(|item| if item["ok"] == true { &item["n"] } else { &item["failure"]["code"] }).collect()
}

#[tokio::test]
async fn a_part_brings_its_arguments_and_a_skipped_node_passes_its_input_on() {
    let bench = Bench::new(ONE);
    assert_eq!(bench.call(json!({ "n": 3 })).await, json!({ "ok": true, "n": 6 }));
    assert_eq!(bench.call(json!({ "n": 3, "twice": true })).await["n"], 12);
}

#[tokio::test]
async fn a_failure_flows_to_the_reply_with_its_subject() {
    let reply = Bench::new(ONE).call(json!({ "n": 13, "twice": true })).await;
    assert_eq!(reply, json!({ "ok": false, "failure": { "code": "http_413", "message": "Not thirteen" }, "n": 13 }));
}

#[tokio::test]
async fn a_panic_fails_one_call() {
    let bench = Bench::new(ONE);
    assert_eq!(bench.call(json!({ "n": 14 })).await["failure"]["code"], "internal_error");
    assert_eq!(bench.call(json!({ "n": 1 })).await["n"], 2);
}

#[tokio::test]
async fn an_operators_own_limits_hold_whatever_the_spec_declares() {
    let reply = Bench::new(ONE).call(json!({ "n": 1001 })).await;
    assert_eq!(reply["failure"]["message"], "`n` must be at most 1000, not 1001");
}

#[tokio::test]
async fn a_held_call_delays_no_other() {
    let bench = Bench::new(MANY);
    let (held, ()) = tokio::join!(bench.call(json!({ "ns": [-1, 2] })), async {
        bench.world.arrived.acquire().await.unwrap().forget();
        assert_eq!(bench.call(json!({ "ns": [5, 6] })).await["n"], 22);
        bench.world.gate.add_permits(1);
    });
    assert_eq!(outcomes(&held), [-2, 4]);
}

#[tokio::test]
async fn dropping_a_call_stops_its_work() {
    let bench = Bench::new(ONE);
    tokio::select! {
        _ = bench.call(json!({ "n": -1 })) => panic!("the gate is shut"),
        _ = bench.world.arrived.acquire() => {}
    }
    bench.world.left.acquire().await.unwrap().forget();
}

#[tokio::test]
async fn rows_fail_alone_and_an_element_can_set_arguments() {
    let reply = Bench::new(MANY).call(json!({ "ns": [1, 13, "x", { "n": 2, "twice": true }] })).await;
    assert_eq!(outcomes(&reply), [&json!(2), &json!("http_413"), &json!("invalid_arguments"), &json!(8)]);
    assert_eq!((&reply["n"], &reply["failed"]), (&json!(10), &json!(2)));
}

#[tokio::test]
async fn an_empty_list_or_the_deadline_closes_a_gather() {
    let bench = Bench::new(MANY);
    assert_eq!(bench.call(json!({ "ns": [] })).await, json!({ "ok": true, "n": 0, "items": [], "failed": 0 }));
    let reply = bench.call(json!({ "ns": [-1, 2], "deadline_ms": 3000 })).await;
    assert_eq!(outcomes(&reply), [&json!("timeout"), &json!(4)]);
}

#[tokio::test]
async fn the_deadline_ends_a_call() {
    let reply = Bench::new(ONE).call(json!({ "n": -1, "deadline_ms": 20 })).await;
    assert_eq!((&reply["failure"]["code"], &reply["n"]), (&json!("timeout"), &json!(-1)));
}

#[tokio::test]
async fn the_reply_is_the_first_alternative_that_ran() {
    let bench = Bench::new(
        r#"args.mode = { type = "string", choices = ["word", "sum", "none"], required = true }
        nodes.start = { op = "number", n = 4 }
        nodes.word = { op = "spell", from = "start", when = { mode = "word" } }
        nodes.list = { op = "count", from = "start", when = { mode = "sum" } }
        nodes.sum = { op = "sum", from = "list" }
        reply.from = ["word", "sum"]"#,
    );
    assert_eq!(bench.call(json!({ "mode": "word" })).await["word"], "4");
    assert_eq!(bench.call(json!({ "mode": "SUM" })).await["n"], 10);
    assert_eq!(
        bench.call(json!({ "mode": "none" })).await["failure"]["message"],
        "There is nothing to do: check `mode`"
    );
}

#[tokio::test]
async fn a_loop_ends_after_its_rounds_or_when_its_value_is_finished() {
    let bench = Bench::new(
        r#"args.rounds = { type = "integer", required = true }
        nodes.start = { op = "number", n = 1 }
        nodes.grown = { use = "triangle", from = "start", repeat = "$rounds" }
        reply.from = "grown""#,
    );
    for (rounds, n) in [(0, 1), (1, 2), (2, 6), (3, 42), (4, 1752), (900, 1752)] {
        assert_eq!(bench.call(json!({ "rounds": rounds })).await["n"], n, "after {rounds} rounds");
    }
}

#[tokio::test]
async fn calls_at_once_never_mix_in_nested_fan_outs_and_pairs() {
    let bench = Bench::new(
        r#"args.ns = { type = "array", items = "integer", required = true }
        nodes.rows = { op = "number", each = "$ns" }
        nodes.triangles = { use = "triangle", from = "rows" }
        nodes.both = { op = "add", from = ["rows", "triangles"] }
        nodes.all = { op = "gather", from = "both" }
        reply.from = "all""#,
    );
    let lists: Vec<Vec<i64>> = (0..60).map(|call| (0..call % 7).map(|row| (call + row) % 12).collect()).collect();
    let replies = join_all(lists.iter().map(|ns| bench.call(json!({ "ns": ns })))).await;
    for (ns, reply) in lists.iter().zip(&replies) {
        assert_eq!(json!(outcomes(reply)), json!(ns.iter().map(|n| n + n * (n + 1)).collect::<Vec<_>>()));
    }
}

#[tokio::test]
async fn the_fingerprint_follows_what_shapes_the_reply_and_an_operator_can_answer_at_once() {
    let bench = Bench::new(
        r#"args.keep = { type = "integer", default = 1 }
        nodes.cached = { op = "remember", n = "$keep" }
        nodes.result = { use = "doubled", from = "cached" }
        reply.from = "result""#,
    );
    let same = [json!({ "n": 1 }), json!({ "n": "1", "keep": 2, "twice": false, "deadline_ms": 40_000 })];
    for arguments in same.into_iter().chain([json!({ "n": 2 }), json!({ "n": 1, "twice": true }), json!({ "n": 666 })])
    {
        bench.call(arguments).await;
    }
    let prints = bench.world.fingerprints.lock().unwrap().clone();
    assert!(prints[0].is_some() && prints[0] == prints[1] && prints[0] != prints[2] && prints[0] != prints[3]);
    assert_eq!(prints[4], None);
    assert_eq!(bench.call(json!({ "n": 1, "keep": 0 })).await, json!({ "ok": true, "remembered": true }));
}
