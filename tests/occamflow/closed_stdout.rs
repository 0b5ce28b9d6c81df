//! A reader that has had enough, as `head` has, does not turn a failure into exit 0.

use std::process::Command;

use harness::{Route, Site};

use crate::support::{Sandbox, run};

const PAGE: &str =
    "<main><h1>Fees</h1><p>A berth costs twelve pounds a night, and water is free at the quay.</p></main>";

fn command(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(arguments);
    command.env("OCCAM_ALLOW_PRIVATE_URLS", "1");
    command
}

fn exit_code_with_closed_stdout(sandbox: &Sandbox, arguments: &[&str]) -> Option<i32> {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    run(command(sandbox, arguments).stdout(writer)).code
}

#[tokio::test(flavor = "multi_thread")]
async fn read_and_watch_exit_by_the_pages_so_far() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let page = site.put("/fees", Route::html(PAGE));
    let gone = site.url("/gone");
    assert_eq!(exit_code_with_closed_stdout(&sandbox, &["read", &page]), Some(0));
    assert_eq!(exit_code_with_closed_stdout(&sandbox, &["read", &gone, &page]), Some(1));
    sandbox.write("urls.txt", &gone);
    assert_eq!(exit_code_with_closed_stdout(&sandbox, &["watch", "urls.txt", "--json"]), Some(1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tampered_receipt_is_not_verified() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let page = site.put("/fees", Route::html(PAGE));
    let reply = run(&mut command(&sandbox, &["read", &page, "--json"])).stdout;
    sandbox.write("honest.json", &reply);
    sandbox.write("tampered.json", reply.replace("/fees", "/fares"));
    assert_eq!(exit_code_with_closed_stdout(&sandbox, &["verify", "honest.json"]), Some(0));
    assert_eq!(exit_code_with_closed_stdout(&sandbox, &["verify", "tampered.json"]), Some(1));
}
