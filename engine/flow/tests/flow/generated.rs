//! Any plan that checks gives exactly one row per call and place, whatever fails and whenever a caller leaves.

use std::{
    cell::Cell,
    collections::HashSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use occamflow_flow::{Engine, Failure, Json, Passage, Plan, Request, object};
use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::json;

use crate::toys::{World, check};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(40);

/// What a node may do. `A` and `B` are earlier nodes.
const STEPS: [&str; 14] = [
    r#"op = "double", from = "A""#,
    r#"op = "double", from = ["A", "B"]"#,
    r#"op = "hold", from = "A""#,
    r#"op = "add", from = ["A", "B"]"#,
    r#"op = "count", from = "A""#,
    r#"op = "sum", from = "A""#,
    r#"op = "liar", from = "A""#,
    r#"op = "gather", from = "A""#,
    r#"op = "double", each = "A""#,
    r#"op = "number", from = "A", each = "$ns""#,
    r#"use = "doubled", from = "A", each = "$ns", args = []"#,
    r#"op = "number", from = "A", n = "$B.n""#,
    r#"use = "triangle", from = "A", repeat = 2"#,
    r#"op = "double", from = "A", repeat = "$B.n""#,
];
const OPTIONS: [&str; 6] = ["", "", "", r#", when = "$on""#, r#", when = { "B.n" = 2 }"#, r#", fallback = "B""#];

/// A spec that reads each node's result, in a reply field, or through a gather if the node is in a fan-out.
fn spec(nodes: &[(String, usize)]) -> String {
    let mut lines = vec![
        r#"args = { n = { type = "integer" }, ns = { type = "array", items = "integer" }, on = { type = "boolean" } }"#
            .to_owned(),
        r#"nodes.base = { op = "remember", n = 1, when = ["$ns", "$on"] }"#.to_owned(),
        r#"nodes.n0 = { op = "number", from = "base", n = "$n" }"#.to_owned(),
        r#"reply.from = "n0""#.to_owned(),
    ];
    for (index, (node, depth)) in nodes.iter().enumerate() {
        let mut name = format!("n{}", index + 1);
        lines.push(format!("nodes.{name} = {{ {node} }}"));
        for _ in 0..*depth {
            lines.push(format!(r#"nodes.{name}g = {{ op = "gather", from = "{name}" }}"#));
            name.push('g');
        }
        lines.push(format!(r#"reply.fields.{name} = "{name}""#));
    }
    lines.join("\n")
}

/// Adds each node with which the spec still checks.
fn grown(choices: &[[Index; 4]]) -> String {
    let mut nodes = Vec::new();
    for [step, option, a, b] in choices {
        let earlier = |index: &Index| format!("n{}", index.index(nodes.len() + 1));
        let node = format!("{}{}", step.get(&STEPS), option.get(&OPTIONS));
        let node = node.replace('A', &earlier(a)).replace('B', &earlier(b));
        for depth in 0..3 {
            nodes.push((node.clone(), depth));
            if check(&spec(&nodes)).is_ok() {
                break;
            }
            nodes.pop();
        }
    }
    spec(&nodes)
}

/// The reply, unless the caller left after `leave_after` operators; and the name and place of each that ran.
async fn call(engine: &Engine, plan: &Arc<Plan>, arguments: &Json, leave_after: usize) -> (Option<Json>, Vec<String>) {
    let world = World::new();
    world.gate.add_permits(1 << 20);
    let passed = Arc::new(Mutex::new(Vec::new()));
    let (progress, mut watched) = tokio::sync::watch::channel(0);
    let record = passed.clone();
    let observer = move |passage: Passage| {
        record.lock().unwrap().push(passage.node);
        progress.send_modify(|count| *count += 1);
    };
    let request = Request { arguments: object(arguments), context: world, observer: Some(Arc::new(observer)) };
    let reply = tokio::select! {
        biased;
        reply = engine.call(plan, request) => Some(reply.unwrap_or_else(Failure::into_reply).into()),
        Ok(_) = watched.wait_for(|&count| count >= leave_after) => None,
    };
    // The observer is dropped with the call's last row, so a row that is missing or doubled somewhere hangs here.
    while watched.changed().await.is_ok() {}
    (reply, passed.lock().unwrap().clone())
}

#[test]
fn every_call_of_any_plan_ends_and_leaves_nothing_behind() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    // 13 fails, 14 and 77 panic, and a negative number waits.
    let number = || prop::sample::select(vec![-1, 0, 1, 1, 2, 3, 7, 13, 14, 77]);
    let arguments = (number(), prop::collection::vec(number(), 0..4), any::<bool>(), 1..20usize);
    let cases = (prop::collection::vec(any::<[Index; 4]>(), 24), prop::collection::vec(arguments, 6));
    let config = Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let nested_rows = Cell::new(0);

    let outcome = TestRunner::new(config).run(&cases, |(choices, calls)| {
        let plan = check(&grown(&choices)).unwrap();
        let engine = Engine::start(runtime.handle().clone());
        for (n, ns, on, leave_after) in calls {
            let arguments = json!({ "n": n, "ns": ns, "on": on });
            let calls = [usize::MAX, leave_after, usize::MAX].map(|leave| call(&engine, &plan, &arguments, leave));
            let ended =
                runtime.block_on(async { tokio::time::timeout(PATIENCE, futures_util::future::join_all(calls)).await });
            let ended = ended.map_err(|_| TestCaseError::fail(format!("{arguments} hangs:\n{}", grown(&choices))))?;
            for (_, passed) in &ended {
                let is_own = |node: &&String| !node.contains(".field");
                let distinct: HashSet<_> = passed.iter().filter(is_own).collect();
                prop_assert_eq!(distinct.len(), passed.iter().filter(is_own).count(), "{:?}", passed);
                nested_rows.set(nested_rows.get() + passed.iter().filter(|node| node.contains("][")).count());
            }
            let replies = [&ended[0], &ended[2]].map(|(reply, _)| {
                let mut reply = reply.clone().unwrap();
                // They are listed as they happen.
                reply["fallbacks"].take();
                reply
            });
            prop_assert_eq!(&replies[0], &replies[1]);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(nested_rows.get() > 0, "no generated plan had a fan-out or loop inside another");
}
