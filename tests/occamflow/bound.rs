//! The budget is what the model pays, whatever the page and the arguments.

use harness::{Route, Site};
use proptest::{prelude::*, sample::subsequence, strategy::ValueTree, test_runner::TestRunner};
use serde_json::{Value, json};

use crate::support::Sandbox;

const CASES: usize = 24;
const FLAGS: [&str; 7] =
    ["toc", "json_blocks", "json_tables", "semantic_chunking", "tag_trust", "compact_links", "fit_markdown"];

/// Mostly a few words, and now and then thousands, some of which JSON has to escape.
fn text() -> impl Strategy<Value = String> {
    let words = prop::sample::select(&["tide ", "Harbour dues rise. ", "\"a\\b\" ", "潮位", "x7Qz", "é🙂 "][..]);
    (words, prop_oneof![5 => 1..20usize, 1 => 500..2000usize]).prop_map(|(words, times)| words.repeat(times))
}

fn page() -> impl Strategy<Value = String> {
    let shapes = [
        "<p>TEXT</p>",
        "<h2 id='TEXT'>TEXT</h2><p>The tide turns at noon on day N.</p>",
        "<pre>N\n\tTEXT\n</pre>",
        "<p>See <a href='/N?TEXT'>TEXT</a> for the tide.</p>",
        "<table><tr><th>Day<th>TEXT<tr><td>N<td>tide</table>",
    ];
    let block = (prop::sample::select(shapes.to_vec()), text(), 1..8usize).prop_map(|(shape, text, times)| {
        (0..times).map(|n| shape.replace('N', &n.to_string()).replace("TEXT", &text)).collect::<String>()
    });
    (text(), text(), prop::collection::vec(block, 1..6)).prop_map(|(title, author, blocks)| {
        format!("<title>{title}</title><meta name=author content='{author}'><main>{}</main>", blocks.concat())
    })
}

#[tokio::test]
async fn no_page_or_argument_takes_a_reply_past_its_budget() {
    let site = Site::start(1).await.unwrap();
    let sandbox = Sandbox::new();
    // The budget of tools that take none is then 512.
    let settings = [
        ("OCCAM_CLIENT_CONTEXT_TOKENS", "2560"),
        ("OCCAM_ALLOW_PRIVATE_URLS", "1"),
        ("OCCAM_PROFILE", "full"),
        ("OCCAM_CONSENSUS_MCP", "1"),
        ("OCCAM_MODELS", "off"),
    ];
    let server = sandbox.serve(&settings).await;
    let focus = prop::option::of(Just("when does the tide turn"));
    let cases = (prop::collection::vec(page(), 2..4), 128..1500usize, focus, subsequence(&FLAGS[..], 0..4));
    let mut runner = TestRunner::deterministic();

    for case in 0..CASES {
        let (pages, budget, focus, flags) = cases.new_tree(&mut runner).unwrap().current();
        let put = |(number, page)| site.put(&format!("/{case}/{number}"), Route::html(page));
        let urls: Vec<_> = pages.into_iter().enumerate().map(put).collect();
        let url = &urls[0];
        let mut read = json!({"url": url, "max_tokens": budget, "focus_query": focus, "backend_policy": "http"});
        for flag in flags {
            read[flag] = true.into();
        }
        let digest = json!({"urls": urls, "max_tokens": budget, "focus_query": focus, "backend_policy": "http"});
        let schema = json!({"text": {"selector": "p, h2", "multiple": true}});
        let calls = [
            ("occam_transcode", read, budget, 1),
            ("occam_digest", digest, budget, urls.len()),
            ("occam_map", json!({"url": url, "focus_query": focus}), 512, 1),
            ("occam_extract_knowledge", json!({"url": url, "schema": schema}), 512, 1),
            ("occam_claim_check", json!({"url": url, "claim": "The tide turns at noon."}), 512, 1),
            ("occam_crosscheck", json!({"urls": urls}), 512, urls.len()),
        ];
        for (tool, arguments, budget, named_urls) in calls {
            let mut reply = server.call(tool, arguments).await.unwrap().value();
            assert_ne!(reply["failure"]["code"], "invalid_arguments", "{reply}");
            drop_whole_receipts(&mut reply);
            let bound = budget + budget / 4 + 250 + 80 * named_urls;
            let tokens = doc::tokens::count_json(&reply);
            assert!(tokens <= bound, "case {case}: {tool} took {tokens} tokens of {bound}: {reply}");
        }
    }
}

/// They come on top of the budget.
fn drop_whole_receipts(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.shift_remove("signed");
            fields.values_mut().for_each(drop_whole_receipts);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_whole_receipts),
        _ => {}
    }
}
