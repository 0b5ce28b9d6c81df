//! Servers that are broken, or have changed, in ways that are easy to miss.

use std::fs;

use occamflow_harness::{Config, Verdict};

use crate::support::{assert_results, config, folder_of, run};

/// Records the first case's snapshots, and holds the second to them.
async fn compare(recorded: &str, later: &str) -> String {
    let folder = folder_of(&[recorded]);
    assert_eq!(run(&folder, &Config { update: true, ..config() }).await.verdict(), Verdict::Passed, "{recorded}");
    fs::write(folder.path().join("00.toml"), later).unwrap();
    run(&folder, &config()).await.results[0].to_string()
}

#[tokio::test]
async fn a_snapshot_pins_every_kind_of_content() {
    for result in [
        "content = [{ type = 'image', mimeType = 'image/png', data = 'QQ1=' }]",
        "content = [], structuredContent = { n = 1 }",
        "content = [{ type = 'text', text = '{}' }], structuredContent = { n = 1 }",
        "content = [{ type = 'text', text = 'a', annotations.priority = 0.1 }]",
        "content = [{ type = 'resource', resource = { uri = 'a:b', text = '1' } }]",
    ] {
        for key in ["snapshot", "expect.snapshot"] {
            let case = format!("[[step]]\ntool = 'reply'\n{key} = 'r.json'\nargs = {{ {result} }}");
            assert!(compare(&case, &case).await.starts_with("ok"));
            assert!(compare(&case, &case.replace('1', "2")).await.contains("r.json differs"), "{case}");
        }
    }
}

#[tokio::test]
async fn our_masks_are_for_our_server_alone() {
    for (name, verdict) in [("toy", "ok"), ("other", "FAILED")] {
        let case = format!("env.TOY_NAME = '{name}'\n[[step]]\ntool = 'echo'\nargs.ts = 1\nsnapshot = 'r.json'");
        assert!(compare(&case, &case.replace('1', "2")).await.starts_with(verdict));
    }
}

#[tokio::test]
async fn a_mask_hides_no_more_than_it_names() {
    let case = |args: &str| {
        let masks = r"mask = ['receipt.id', { regex = 'at (\d+)h' }]";
        format!("{masks}\n[[step]]\ntool = 'echo'\nargs = {{ {args} }}\nsnapshot = 'r.json'")
    };
    let recorded = case("receipt.id = 1, id = 1, note = 'at 1h, 1 m'");
    for (args, verdict) in [
        ("receipt.id = 2, id = 1, note = 'at 22h, 1 m'", "ok"),
        ("receipt.id = 1, id = 2, note = 'at 1h, 1 m'", "FAILED"),
        ("receipt.id = 1, id = 1, note = 'at 1h, 2 m'", "FAILED"),
    ] {
        assert!(compare(&recorded, &case(args)).await.starts_with(verdict), "{args}");
    }
}

#[tokio::test]
async fn a_failure_does_not_show_a_masked_variable() {
    let case = "mask = [{ env = 'PATH' }]\n[[step]]\ntool = 'echo'\nargs.key = '{env.PATH}'\nexpect.key = ''";
    assert_results(Verdict::Failed, &[(case, r#"step gave: {"key":"{env.PATH}"}"#)]).await;
}

#[tokio::test]
async fn a_long_diff_says_how_much_was_cut() {
    let case = |word: &str| {
        let text = format!("{word}\\n").repeat(350);
        format!("[[step]]\ntool = 'say'\nargs.text = \"{text}\"\nexpect.text.snapshot = 'r.txt'")
    };
    assert!(compare(&case("ebb"), &case("flood")).await.contains("… 644 more lines of diff"));
}

#[tokio::test]
async fn an_error_passes_only_where_it_is_expected() {
    let case = |check: &str| {
        format!("[[step]]\ntool = 'refuse'\nargs.text = '{{\"ok\": false, \"failure\": 1, \"id\": 5}}'\n{check}")
    };
    for check in ["expect.isError = true", "expect.ok = false", "until.failure = 1", "result = {}"] {
        assert_results(Verdict::Passed, &[(&case(check), "ok")]).await;
    }
    let raw = "[[step]]\nrequest = 'tools/call'\nargs.name = 'refuse'".to_owned();
    for case in [case("expect.id = 5"), case("snapshot = 'r.json'"), case("expect.snapshot = 'r.json'"), raw] {
        let folder = folder_of(&[&case]);
        let report = run(&folder, &Config { update: true, ..config() }).await;
        assert!(report.results[0].headline.contains("answered with an error"), "{case}");
        assert!(!folder.path().join("r.json").exists());
    }
}

#[tokio::test]
async fn a_breach_of_the_protocol_fails_its_case() {
    let send = |message: &str| format!("[[step]]\ntool = 'send'\nargs = {{ jsonrpc = '2.0', {message} }}");
    let cases: [(&str, &str); 9] = [
        ("[[step]]\ntool = 'reply'\nargs.content = 'oops'", "`result.content`: want array, but got string"),
        (&send("method = 'notifications/message', params = { level = 'loud', data = 1 }"), "`params.level`"),
        (&send("id = 99, result = {}"), "no open request"),
        (&send("id = 4, result = {}, error = {}"), "either a result or an error"),
        ("[[step]]\ntool = 'count'\nargs.times = 2\nprogress = {}", "progress rises"),
        ("env.TOY_FAREWELL = 'bye'\n[[step]]\ntool = 'echo'", "not MCP: \"bye\""),
        ("env.TOY_PAGE = '{\"tools\": [], \"nextCursor\": \"2\"}'\n[[step]]\nlist_tools = true", "never ends"),
        ("env.TOY_PROTOCOL = '1.0.0'\n[[step]]\ntool = 'echo'", "it offers \"1.0.0\""),
        ("protocol = '2025-11-25'\nenv.TOY_PROTOCOL = '2024-11-05'\n[[step]]\ntool = 'echo'", "does not speak"),
    ];
    assert_results(Verdict::Failed, &cases).await;
}

#[tokio::test]
async fn a_result_is_held_to_its_output_schema() {
    let schema = r#"{"type": "object", "properties": {"n": {"type": "number"}}}"#;
    let page = format!(r#"{{"tools": [{{"name": "reply", "inputSchema": {schema}, "outputSchema": {schema}}}]}}"#);
    let case = |rest: &str| {
        format!("env.TOY_PAGE = '{page}'\n[[step]]\ntool = 'reply'\nresult = {{}}\nargs = {{ content = [], {rest} }}")
    };
    assert_results(Verdict::Passed, &[(&case("structuredContent.n = 1"), "ok"), (&case("isError = true"), "ok")]).await;
    let wrong = case("structuredContent.n = 'one'");
    assert_results(Verdict::Failed, &[(&wrong, "`structuredContent.n`"), (&case(""), "no `structuredContent`")]).await;
}

#[tokio::test]
async fn what_never_comes_fails_its_case() {
    let cases = [
        ("timeout_s = 3\n[[step]]\ntool = 'echo'\nnotifications.any.method = 'a'", ":4: after 3s, `notifications`"),
        ("timeout_s = 3\n[[step]]\ntool = 'echo'\nasked.length = 1", ":4: after 3s, `asked.length`"),
        ("[[step]]\ntool = 'echo'\ncapture.n.regex = '[0-9]'", "`text` has no match"),
        ("protocol = '2026-07-28'\n[[step]]\ntool = 'ask_in_result'", "asks for roots/list"),
    ];
    assert_results(Verdict::Failed, &cases).await;
}
