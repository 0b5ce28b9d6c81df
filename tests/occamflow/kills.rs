//! Processes that are killed in the middle of a write, and what the next run finds.
#![cfg(unix)]

use std::{fs, process::Command};

use harness::{Client, Route, Site};
use models::{Models, Set};
use serde_json::{Value, json};

use crate::hardship::{call, calling, open, page, playbook};
use crate::support::{Sandbox, limited, run};

const PAGES: usize = 8;

/// The system kills a process at the write that passes its limit on file size, so rising limits kill it at one point
/// of a write after another.
fn with_rising_limits(command: &Command) -> impl Iterator<Item = Command> {
    let limits = [0, 1].into_iter().chain((1..).map(|step: u32| 8 * step * step));
    limits.map(|blocks| limited(&format!("ulimit -c 0; ulimit -f {blocks}"), command))
}

/// `intact` runs after each death, until `command` gets through.
fn kill_in_every_write(command: &Command, mut intact: impl FnMut()) {
    for (deaths, mut command) in with_rising_limits(command).enumerate() {
        if let Some(code) = run(&mut command).code {
            assert!(deaths > 0);
            return assert_eq!(code, 0);
        }
        intact();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kill_while_writing_a_key_session_or_playbook_leaves_the_earlier_state() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let url = site.put("/", page("tides"));
    kill_in_every_write(&open(&sandbox, &["keys", "export"]), || {
        assert!(!sandbox.path("state/keys/signing-key.json").exists())
    });

    let import = |host: &str| {
        open(
            &sandbox,
            &["session", "import", "crew", "--host", host, "--header", &format!("X-Key: {}", "k".repeat(900))],
        )
    };
    run(&mut import("old.example"));
    kill_in_every_write(&import("new.example"), || {
        assert!(sandbox.run(&["session", "list"]).stdout.contains("old.example"))
    });

    let save = |selector| {
        calling(&sandbox, "occam_playbook_save", &json!({ "url": url, "playbook_json": playbook(selector) }))
    };
    run(&mut save("main"));
    kill_in_every_write(&save("body"), || {
        let saved = call(&sandbox, "occam_playbook_resolve", json!({ "url": url }));
        assert_eq!((&saved["contentSelectors"], &saved["signature"]["status"]), (&json!(["main"]), &json!("verified")));
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kill_while_writing_the_cache_a_watch_or_a_job_loses_nothing() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let url = site.put("/", page("tides"));
    let first = call(&sandbox, "occam_watch", json!({ "url": url, "include_history": true }));

    let cached = json!({ "url": url, "cache_ttl_s": 600 });
    kill_in_every_write(&calling(&sandbox, "occam_transcode", &cached), || {});
    let read = call(&sandbox, "occam_transcode", cached);
    assert_eq!((&read["cached"], &read["contentHash"]), (&json!(true), &first["contentHash"]));

    site.put("/", page("winds"));
    kill_in_every_write(&calling(&sandbox, "occam_watch", &json!({ "url": url })), || {});
    let history = call(&sandbox, "occam_watch", json!({ "url": url, "include_history": true }))["history"].take();
    assert_eq!((history.as_array().unwrap().len(), &history[0]), (2, &first["history"][0]));
    assert_eq!(call(&sandbox, "occam_verify", json!({ "receipt": history, "mode": "history" }))["verified"], true);

    let job = json!({ "urls": (0..12).map(|n| format!("{url}?{n}")).collect::<Vec<_>>(), "idempotency_key": "once" });
    kill_in_every_write(&calling(&sandbox, "occam_batch_submit", &job), || {});
    let results =
        call(&sandbox, "occam_batch_results", json!({ "job_id": call(&sandbox, "occam_batch_submit", job)["jobId"] }));
    let mut urls: Vec<_> =
        results["items"].as_array().unwrap().iter().map(|item| item["url"]["url"].to_string()).collect();
    urls.sort();
    assert!(urls.len() == 12 && urls.is_sorted_by(|a, b| a < b), "{urls:?}");
}

/// The Markdown of each row of a job, sorted.
fn pages_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let rows = sandbox.read(format!("{folder}/part-0.jsonl"));
    let rows = rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut pages: Vec<_> = rows.map(|row| row["markdown"].as_str().expect("a success").to_owned()).collect();
    pages.sort();
    pages
}

#[tokio::test(flavor = "multi_thread")]
async fn every_receipt_id_that_was_given_out_outlasts_a_kill() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let url = site.put("/", Route::html("<main><h1>Log</h1><p>The tide turned at noon.</p></main>"));
    let mut ids = Vec::new();
    for command in with_rising_limits(&open(&sandbox, &["serve"])).take(9) {
        let server = Client::start(command).await.unwrap();
        while let Ok(reply) = server.call("occam_transcode", json!({ "url": format!("{url}?{}", ids.len()) })).await {
            ids.push(reply.value()["receipt"]["id"].as_str().unwrap().to_owned());
            // SQLite's write-ahead log stops growing at 1,000 pages, so the limit has to be hit before that.
            assert!(ids.len() < 1000);
        }
    }
    assert!(!ids.is_empty());
    let server = sandbox.serve(&[]).await;
    for id in ids {
        assert_eq!(server.call("occam_verify", json!({ "receipt": id })).await.unwrap().value()["verified"], true);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_index_that_is_killed_again_and_again_ends_up_with_every_page() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let mut links = String::new();
    for number in 0..PAGES {
        links += &format!(
            "<li><a href={}>Log {number}</a>",
            site.put(&format!("/{number}"), page(&format!("reef{number}")))
        );
    }
    let url = site.put("/", Route::html(format!("<main><h1>Logs</h1><p>What the crews wrote.</p><ul>{links}</ul>")));
    let by_words = |arguments: &[&str]| {
        let mut command = open(&sandbox, arguments);
        command.env("OCCAM_MODELS", "off");
        command
    };
    kill_in_every_write(&by_words(&["index", "add", &url]), || {
        let listing = sandbox.run(&["index", "list"]);
        assert!(listing.code == Some(0) && !listing.stdout.contains("cannot be read"));
    });
    let requests = site.requests("/*").len();
    for number in 0..PAGES {
        let answer = run(&mut by_words(&["ask", &url, &format!("reef{number}")])).stdout;
        assert!(answer.contains(&format!("on reef{number} says")));
    }
    assert_eq!(site.requests("/*").len(), requests);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_whose_download_is_killed_is_not_ready_until_it_is_whole() {
    let sandbox = Sandbox::new();
    let hub = Site::start(1).await.unwrap();
    let installed = Models::new(&std::env::vars().collect()).unwrap();
    for model in Set::Focus.models() {
        for file in fs::read_dir(installed.inspect(model).unwrap().0).unwrap().map(Result::unwrap) {
            let path = format!("/{}/resolve/{}/{}", model.name, model.revision, file.file_name().display());
            hub.put(&path, Route::new("application/octet-stream", fs::read(file.path()).unwrap_or_default()));
        }
    }
    let on_hub = |arguments: &[&str]| {
        let mut command = sandbox.command(arguments);
        command.env("HF_ENDPOINT", hub.url("")).env("HF_HUB_CACHE", sandbox.path("hub")).env("HF_HUB_OFFLINE", "0");
        command
    };
    let count_ready = || run(&mut on_hub(&["models", "list"])).stdout.matches("ready in").count();
    let pull = ["models", "pull", "focus"];
    for blocks in [0, 100, 20_000] {
        assert_eq!(run(&mut limited(&format!("ulimit -c 0; ulimit -f {blocks}"), &on_hub(&pull))).code, None);
        assert_eq!(count_ready(), 0);
    }
    assert_eq!(run(&mut on_hub(&pull)).code, Some(0));
    assert_eq!(count_ready(), Set::Focus.models().count());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_recording_that_is_killed_inside_a_record_replays_whole() {
    let site = Site::start(1).await.unwrap();
    // Comments that do not compress make the recording the file that reaches each limit first.
    let noise: String = (0..1000).map(|number| trust::Hash::of(number.to_string()).to_string()).collect();
    let put = |number| {
        site.put(
            &format!("/{number}"),
            Route::html(format!("<!--{noise}--><main><h1>Log</h1><p>Day {number} was calm.")),
        )
    };
    let urls: Vec<_> = (0..PAGES).map(put).collect();
    for file in ["log.warc", "log.warc.gz"] {
        let sandbox = Sandbox::new();
        sandbox.write("urls.txt", urls.join("\n"));
        kill_in_every_write(&open(&sandbox, &["batch", "urls.txt", "--out", "live", "--record", file]), || {});
        let replay = run(&mut open(&sandbox, &["batch", "urls.txt", "--out", "replayed", "--replay", file]));
        assert!(replay.code == Some(0) && !replay.stderr.contains("warning"));
        assert_eq!(pages_in(&sandbox, "replayed").len(), PAGES);
        assert_eq!(pages_in(&sandbox, "replayed"), pages_in(&sandbox, "live"));
    }
}

#[test]
fn a_killed_export_of_saved_pages_has_each_page_once() {
    let sandbox = Sandbox::new();
    for number in 0..PAGES {
        sandbox.write(format!("saved/{number}.html"), page(&format!("reef{number}")).body);
    }
    let verify = || sandbox.run(&["verify", "--mode", "manifest", "killed"]).code;
    kill_in_every_write(&open(&sandbox, &["export", "saved", "--out", "killed"]), || {
        assert!(verify() != Some(0) || pages_in(&sandbox, "killed").len() == PAGES);
    });
    assert_eq!(verify(), Some(0));
    sandbox.run(&["export", "saved", "--out", "whole"]);
    assert_eq!(pages_in(&sandbox, "killed"), pages_in(&sandbox, "whole"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_that_a_killed_watch_recorded_is_printed_by_the_next() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let put_fees = |pounds: &str| {
        let fees = |berth| Route::html(format!("<main><h1>Fees</h1><p>Berth {berth} costs {pounds} pounds a night."));
        (0..PAGES).map(|berth| site.put(&format!("/{berth}"), fees(berth))).collect::<Vec<_>>()
    };
    sandbox.write("urls.txt", put_fees("twelve").join("\n"));
    let watch = limited("exec >>changes.txt", &open(&sandbox, &["watch", "urls.txt"]));
    assert_eq!(run(&mut limited("true", &watch)).code, Some(0));

    put_fees("fifteen");
    // With output to a file this long, some runs die in the history, and the later ones when they print.
    sandbox.write("changes.txt", "\n".repeat(400_000));
    kill_in_every_write(&watch, || {});
    let printed = sandbox.read("changes.txt");
    for berth in 0..PAGES {
        assert!(printed.contains(&format!("+ Berth {berth} costs fifteen")), "{}", printed.trim());
    }
    assert_eq!(run(&mut open(&sandbox, &["watch", "urls.txt"])).stdout, "");
}

#[test]
fn a_killed_recording_of_a_client_leaves_a_suite_that_passes() {
    let sandbox = Sandbox::new();
    let client =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "occam_transcode" } }),
    ];
    sandbox.write("calls.jsonl", messages.map(|message| format!("{message}\n")).concat());
    let recorder = sandbox.command(&["test", "--record", "suite", "--server", "occamflow serve"]);
    kill_in_every_write(&limited("exec <calls.jsonl", &recorder), || {
        let replay = sandbox.run(&["test", "suite"]);
        assert!(replay.code == Some(0) || replay.stderr.contains("no case was found"));
    });
    assert!(sandbox.read("suite/suite.toml").contains("server = "));
    assert_eq!(sandbox.run(&["test", "suite"]).code, Some(0));
}
