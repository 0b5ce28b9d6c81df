//! The runner against a toy server: what passes, what fails, and what it says.

use std::{fs, path::Path};

use occamflow_harness::{Config, Selection, Suite, SuiteError, Verdict};

use crate::support::{assert_results, config, folder_of, run};

fn own_cases() -> Suite {
    Suite::load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")]).unwrap()
}

#[tokio::test]
async fn routes_and_steps_work_as_documented() {
    let report = own_cases().run(&config(), &Selection::default(), |result| println!("{result}")).await.unwrap();
    assert_eq!(report.to_string(), "4 passed, 0 failed");
}

#[tokio::test]
async fn each_matcher_can_pass_and_can_fail() {
    let pairs = [
        ("n = 2.0", "n = 3"),
        ("list = [{ k = 1 }, {}]", "list = [{ k = 1 }]"),
        ("list.-1.k = 2", "list.2.k = 2"),
        ("list.0.equals = { k = 1, j = 0 }", "list.0.equals = { k = 1 }"),
        ("words.contains = ['one', 'two']", "words.contains = ['one', 'six']"),
        ("list.contains = { k = 2 }", "list.contains = { k = 3 }"),
        ("words.lacks = ['six', 'ten']", "words.lacks = ['six', 'two']"),
        ("words.in_order = ['one', 'two']", "words.in_order = ['two', 'one']"),
        ("words.starts_with = 'one'", "words.starts_with = 'two'"),
        ("words.ends_with = 'é'", "words.ends_with = 'one'"),
        (r"words.regex = '^\p{L}{3} '", "words.regex = ['one', '^two']"),
        ("n = { at_least = 2, at_most = 2 }", "n.at_least = 3"),
        ("n = { above = 1, below = 3 }", "n.below = 2"),
        ("n.at_most = 3", "n.at_most = 1"),
        ("n.above = 1.5", "n.above = 2"),
        ("words.length = 9", "list.length.above = 2"),
        ("list.any.j = 0", "list.any.k = 3"),
        ("list.every.k.above = 0", "list.every.k = 1"),
        ("empty = []", "empty.every.k = 1"),
        ("n.one_of = [1, 2]", "n.one_of = [1, 3]"),
        ("list.all_of = [{ any.k = 1 }, { any.k = 2 }]", "list.all_of = [{ any.k = 1 }, { any.k = 3 }]"),
        ("n.not = 3", "n.not = 2"),
        ("list.not.any.j = 1", "gone.not = 2"),
        ("words.not.contains = 'six'", "words.not.contians = 'six'"),
        ("gone.absent = true", "n.absent = true"),
        ("n.absent = false", "gone.absent = false"),
        ("list.0 = {}", "gone = {}"),
        ("field.length = 7", "field.length = 5"),
    ];
    let args = "{ n = 2, words = 'one two é', list = [{ k = 1, j = 0 }, { k = 2 }], empty = [], length = 7 }";
    let case = |expect| format!("[[step]]\ntool = 'echo'\nargs = {args}\nexpect = {{ {expect} }}");
    for (right, wrong) in pairs {
        assert_results(Verdict::Passed, &[(&case(right), "ok")]).await;
        assert_results(Verdict::Failed, &[(&case(wrong), ".toml:4: ")]).await;
    }
}

#[tokio::test]
async fn large_integers_are_compared_exactly() {
    let case = "[[step]]\ntool = 'echo'\nargs.id = 9007199254740993\nexpect.id = 9007199254740992";
    assert_results(Verdict::Failed, &[(case, "`id` is not as expected")]).await;
}

#[tokio::test]
async fn a_failure_shows_file_line_expected_and_actual() {
    let case =
        "about = 'Echoes.'\n[[step]]\ntool = 'echo'\nargs.a.b = 'left'\n[step.expect]\na.length = 1\na.b = 'right'";
    let folder = folder_of(&[case]);
    let report = run(&folder, &config()).await;
    let expected = r#"FAILED 00.toml:7: `a.b` is not as expected
      about: Echoes.
       line: a.b = 'right'
   expected: "right"
     actual: "left"
  step gave: {"a":{"b":"left"}}
"#;
    let prefix = folder.path().join("").display().to_string();
    assert_eq!(report.results[0].to_string().replace(&prefix, ""), expected);
}

#[tokio::test]
async fn a_misbehaving_server_fails_its_case() {
    let cases = [
        ("timeout_s = 0.5\n[[step]]\ntool = 'hang'", ":2: the step did not finish within 500ms"),
        ("[[step]]\ntool = 'die'", ":1: the server ended"),
        ("[[step]]\ntool = 'babble'", r"not MCP: "),
        ("[[step]]\ntool = 'unknown'\nexpect.a.absent = true", "JSON-RPC error"),
        ("[[step]]\ntool = 'refuse'", "answered with an error"),
        ("timeout_s = 2\n[[step]]\nread = 'a'\nuntil.text = 'b'", ":4: after 2s, `text` is missing"),
        ("[[step]]\ntool = 'count'\nrequests = { '/a' = 1 }", "stderr: counted to 1"),
        ("[[step]]\nrun = 'toy'\nstdin = '?'\nexpect.stdout = ''", "`exit` is not as expected"),
        (
            "[[step]]\nname = 'a'\ntool = 'echo'\n[[step]]\ntool = 'echo'\nargs.b = '{a.b}'",
            ":6: {a.b}: there is no `b`",
        ),
    ];
    assert_results(Verdict::Failed, &cases).await;
}

#[tokio::test]
async fn a_mistake_in_a_case_is_reported_at_its_line() {
    let cases = [
        ("[[step]]\ntool = 'echo'\nexpcet = {}", ":3: unknown field `expcet`"),
        ("[[serve]]\npath = '/'\nbdy = ''", ":3: unknown field `bdy`"),
        ("\n[files]\na = { fiel = 'b' }", ":3: content is"),
        ("[[step]]\ntool = 'echo'\n\nexpect.a.absent = 'yes'", ":4: invalid type"),
        ("[[step]]\ntool = 'echo'\nexpect = {", ":3: "),
        ("\ntimeout_s = 1e18", ":2: expected seconds"),
        ("files.a = { repeat = 9999999999, text = '' }\n[[step]]\nkill = true", "limit of 1 GiB"),
        ("\u{feff}[[step]]\r\ntool = 'echo'\r\nargz = {}\r\n", ":3: unknown field `argz`"),
        ("about = 'Nothing.'", "at least one [[step]]"),
        ("\n[[step]]\ntool = 'echo'\nkill = true", ":2: a step needs exactly one"),
        ("[[step]]\nkill = true\nexpect.a = 1", "`expect` means nothing"),
        ("[[step]]\ntool = 'echo'\nargs.a = '{frist.a}'", ":3: {frist.a}: no earlier step"),
        ("[[step]]\ntool = 'say'\nexpect.text.not.regex = '('", ":3: regex parse error"),
        (
            "[[serve]]\npath = '/'\nwhen.path.regex = '('\n[[step]]\ntool = 'http'\nargs = { host = '{host}', line = 'GET /' }",
            ":3: regex parse error",
        ),
        ("[[step]]\ntool = 'echo'\nrequests.doc = 0", ":3: `doc` is not a path"),
        ("[[step]]\ntool = 'echo'\nname = 'base'", "the name `base` is taken"),
        ("\n[[serve]]\npath = '/'\nfile = 'gone.html'\n[[step]]\nkill = true", ":2: cannot read gone.html"),
    ];
    assert_results(Verdict::Malformed, &cases).await;
}

#[tokio::test]
async fn snapshots_are_masked_and_recorded_only_on_request() {
    let folder = folder_of(&["mask = ['id']\n[[step]]\ntool = 'echo'\nsnapshot = 'all.json'\n\
         args = { ts = '{port}', id = '{port}', page = '# At {base}/a' }\nexpect.page.snapshot = 'page.md'"]);
    assert!(run(&folder, &config()).await.results[0].headline.contains("page.md is missing"));

    run(&folder, &Config { update: true, ..config() }).await;
    assert_eq!(fs::read_to_string(folder.path().join("page.md")).unwrap(), "# At {base}/a\n");
    assert_eq!(run(&folder, &config()).await.verdict(), Verdict::Passed);

    fs::write(folder.path().join("page.md"), "# Elsewhere\n").unwrap();
    let explanation = &run(&folder, &config()).await.results[0].explanation;
    assert!(explanation.contains("-# Elsewhere") && explanation.contains("+# At {base}/a"), "{explanation}");
}

#[tokio::test]
async fn cases_are_selected_by_path_or_tag() {
    let words = |word: &str| vec![word.to_owned()];
    for selection in
        [Selection { only: words("routes"), skip: vec![] }, Selection { only: vec![], skip: words("many-steps") }]
    {
        let report = own_cases().run(&config(), &selection, |_| {}).await.unwrap();
        assert!(report.results[0].path.ends_with("routes.toml"));
        assert_eq!(report.to_string(), "3 left out\n1 passed, 0 failed");
    }
    let nothing = Selection { only: words("no such case"), skip: vec![] };
    assert!(matches!(own_cases().run(&config(), &nothing, |_| {}).await, Err(SuiteError::NoCases)));
}

#[tokio::test]
async fn junit_tells_failures_from_mistakes_and_keeps_text_as_text() {
    let report = run(&folder_of(&["[[step]]\ntool = 'echo'", "[[step]]\ntool = 'babble'", "?"]), &config()).await;
    assert_eq!((report.verdict(), report.to_string().as_str()), (Verdict::Malformed, "1 passed, 2 failed"));
    let mut xml = Vec::new();
    report.write_junit(&mut xml).unwrap();
    let xml = String::from_utf8(xml).unwrap();
    for part in [r#"tests="3" failures="1" errors="1""#, "<failure message=", "<error message=", "&lt;now&gt;"] {
        assert!(xml.contains(part), "{xml}");
    }
    assert!(!xml.contains('\u{1b}'));
}

#[tokio::test]
async fn coverage_names_each_gap() {
    let folder =
        folder_of(&["[[step]]\ntool = 'echo'\nargs.a = 'seen'\nexpect.a = { contains = 'seen', not = 'denied' }"]);
    let suite = Suite::load(&[folder.path().into()]).unwrap();
    let coverage = suite.coverage(&config(), &["seen".into(), "denied".into()]).await.unwrap();
    let expected = r#"GAP no case calls count
GAP no case passes `a` to count
GAP no case passes `b` to count
GAP no case passes `b` to echo
GAP no case expects "denied"
3 of 8 tools, prompts, resources, arguments and values covered"#;
    assert_eq!(coverage.to_string(), expected);
}
