//! The golden suite, and the command that runs it.

use std::process::Command;

use crate::support::{Sandbox, run};

#[test]
fn the_golden_suite_passes() {
    // Not in a sandbox: the runner isolates each case itself, and finding Chromium may need the real environment.
    let mut command = Command::new(env!("CARGO_BIN_EXE_occamflow"));
    assert_eq!(
        run(command.args(["test", "golden", "--coverage"]).current_dir(env!("CARGO_MANIFEST_DIR"))).code,
        Some(0)
    );
}

#[test]
fn the_exit_code_tells_a_failure_from_a_mistake() {
    let sandbox = Sandbox::new();
    let case = |check: &str| format!("[[step]]\nlist_tools = true\n{check}.names.contains = 'occam_transcode'");
    sandbox.write("passes.toml", case("expect"));
    sandbox.write("fails.toml", case("expect.not"));
    sandbox.write("malformed.toml", case("expcet"));

    let passed = sandbox.run(&["test", "passes.toml"]);
    assert_eq!((passed.code, passed.stdout.lines().last()), (Some(0), Some("1 passed, 0 failed")));
    assert_eq!(sandbox.run(&["test", ".", "--skip", "malformed", "--junit", "report.xml"]).code, Some(1));
    assert!(sandbox.read("report.xml").contains("<failure"));
    assert_eq!(sandbox.run(&["test", "passes.toml", "--coverage"]).code, Some(1));
    assert_eq!(sandbox.run(&["test", "passes.toml", "--server", "no-such-program"]).code, Some(1));
    assert_eq!(sandbox.run(&["test", "."]).code, Some(2));
    assert_eq!(sandbox.run(&["test", ".", "--filter", "nothing"]).code, Some(2));
    assert_eq!(sandbox.run(&["test", "missing"]).code, Some(2));
}

#[test]
fn a_case_gets_none_of_the_callers_settings() {
    let sandbox = Sandbox::new();
    sandbox.write("case.toml", "[[step]]\nlist_tools = true");
    let output = run(sandbox.command(&["test", "case.toml"]).env("OCCAM_MAX_RESPONSE_BYTES", "not a number"));
    assert_eq!(output.code, Some(0));
}

#[cfg(unix)]
#[test]
fn a_case_gets_whole_receipts_and_what_a_model_download_needs() {
    let sandbox = Sandbox::new();
    let expected = "['OCCAM_RECEIPTS=on', 'HF_HOME=models', 'SSL_CERT_FILE=ca.pem']";
    sandbox.write("case.toml", format!("[[step]]\nrun = 'env'\nexpect.lines.contains = {expected}"));
    let mut command = sandbox.command(&["test", "case.toml"]);
    let output = run(command.envs([("OCCAM_RECEIPTS", "off"), ("HF_HOME", "models"), ("SSL_CERT_FILE", "ca.pem")]));
    assert_eq!(output.code, Some(0));
}

#[test]
fn our_server_keeps_to_every_revision_of_the_protocol() {
    let sandbox = Sandbox::new();
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let case = format!("protocol = '{revision}'\n[[step]]\ntool = 'occam_client_capabilities'\nexpect.ok = true");
        sandbox.write(format!("{revision}.toml"), case);
    }
    assert_eq!(sandbox.run(&["test", "."]).code, Some(0));
}

#[test]
fn a_recording_holds_no_secret_and_replays() {
    const SECRET: &str = "plum-jam";
    let sandbox = Sandbox::new();
    let case = "[[step]]\ntool = 'occam_playbook_resolve'\nargs.url = '{env.SHOP_TOKEN}.example'\n\
        expect.failure.message.contains = '{env.SHOP_TOKEN}'";
    sandbox.write("client.toml", case);
    let with_secret = |arguments: &[&str]| run(sandbox.command(arguments).env("SHOP_TOKEN", SECRET)).code;
    assert_eq!(
        with_secret(&["test", "client.toml", "--server", "occamflow test --record taped --server 'occamflow serve'"]),
        Some(0)
    );

    for file in ["taped/recorded-1.toml", "taped/recorded-1/01-occam-playbook-resolve.json"] {
        let text = sandbox.read(file);
        assert!(text.contains("{env.SHOP_TOKEN}") && !text.contains(SECRET), "{text}");
    }
    assert_eq!(with_secret(&["test", "taped"]), Some(0));
}
