//! Bad servers under a memory cap, and a state folder that is read-only, full or shared.
#![cfg(unix)]

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    process::Command,
    time::Duration,
};

use futures_util::future::join_all;
use harness::{Client, Route, Site};
use serde_json::{Value, json};

use crate::support::{Sandbox, limited, run};

pub fn page(topic: &str) -> Route {
    let entries = (0..300).map(|n| format!("<p>Entry {n} on {topic} says what the crew saw that morning.</p>"));
    Route::html(format!("<main><h1>Log</h1>{}</main>", entries.collect::<String>()))
}

/// The command, with loopback allowed and the tools that these tests call turned on.
pub fn open(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(arguments);
    command.envs([("OCCAM_ALLOW_PRIVATE_URLS", "1"), ("OCCAM_PROFILE", "full"), ("OCCAM_WATCH_MCP", "1")]);
    command
}

pub fn calling(sandbox: &Sandbox, tool: &str, arguments: &Value) -> Command {
    open(sandbox, &["call", tool, &arguments.to_string()])
}

pub fn call(sandbox: &Sandbox, tool: &str, arguments: Value) -> Value {
    serde_json::from_str(&run(&mut calling(sandbox, tool, &arguments)).stdout).unwrap()
}

/// Answers every request with `head`, and then as `body` does.
fn raw_server(head: &'static str, body: fn(&mut TcpStream) -> std::io::Result<()>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            std::thread::spawn(move || {
                // The rest of the request stays unread, so closing the socket resets it.
                socket.read_exact(&mut [0; 4])?;
                write!(socket, "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n{head}\r\n")?;
                body(&mut socket)
            });
        }
    });
    url
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_servers_end_in_typed_failures_under_a_memory_cap() {
    let stall = |socket: &mut TcpStream| std::io::copy(socket, &mut std::io::sink()).map(drop);
    let drip = |socket: &mut TcpStream| loop {
        socket.write_all(b"a")?;
        std::thread::sleep(Duration::from_millis(50));
    };
    let flood = |socket: &mut TcpStream| std::io::copy(&mut std::io::repeat(b'a'), socket).map(drop);
    let cases = [
        (raw_server("Content-Length: 100\r\n", stall), 1000, "timeout"),
        (raw_server("", drip), 1000, "timeout"),
        (raw_server("Content-Length: 100000\r\n", |socket| socket.write_all(b"<p>half")), 50_000, "network_error"),
        (raw_server("Content-Length: 99999999999\r\n", stall), 50_000, "response_too_large"),
        (raw_server("", flood), 50_000, "response_too_large"),
    ];
    let sandbox = Sandbox::new();
    let server = Client::start(limited("ulimit -d 800000", &open(&sandbox, &["serve"]))).await.unwrap();
    let calls = cases.iter().cycle().take(cases.len() * 6).map(async |(url, deadline_ms, code)| {
        let reply = server.call("occam_transcode", json!({ "url": url, "deadline_ms": deadline_ms })).await.unwrap();
        assert_eq!(reply.value()["failure"]["code"], *code);
    });
    join_all(calls).await;

    let site = Site::start(1).await.unwrap();
    let reply = server.call("occam_transcode", json!({ "url": site.put("/", page("tides")) })).await.unwrap();
    assert!(!reply.is_error());
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_writable_state_folder_reads_are_unsigned_and_writes_are_refused() {
    let site = Site::start(1).await.unwrap();
    let url = site.put("/", page("tides"));
    // Permissions would not stop root; a file in the folder's place stops anyone.
    let blocked = Sandbox::new();
    blocked.write("state", "");
    for (sandbox, limits) in [(blocked, "true"), (Sandbox::new(), "trap '' XFSZ; ulimit -f 0")] {
        let call = |tool, arguments| {
            let output = run(&mut limited(limits, &calling(&sandbox, tool, &arguments)));
            serde_json::from_str::<Value>(&output.stdout).unwrap()
        };
        let read = call("occam_transcode", json!({ "url": url, "cache_ttl_s": 60 }));
        assert_eq!((&read["ok"], &read["warnings"], read.get("receipt")), (&json!(true), &json!(["unsigned"]), None));
        for (tool, arguments) in [
            ("occam_watch", json!({ "url": url })),
            ("occam_batch_submit", json!({ "urls": [url] })),
            ("occam_playbook_save", json!({ "url": url, "playbook_json": playbook("main") })),
        ] {
            assert_eq!(call(tool, arguments)["failure"]["code"], "state_unavailable", "{tool}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn whatever_makes_the_state_folder_keeps_all_of_it_to_its_owner() {
    let site = Site::start(1).await.unwrap();
    let url = site.put("/", page("tides"));
    let arguments = [json!({ "url": url, "playbook_json": playbook("main"), "verify": false }), json!({ "url": url })];
    let [save, watch] = arguments.map(|arguments| arguments.to_string());
    for (command, receipts) in [
        (&["keys", "export"][..], "on"),
        (&["session", "import", "crew", "--host", "a.example", "--header", "X-Key: k"], "off"),
        (&["call", "occam_playbook_save", &save], "off"),
        (&["call", "occam_watch", &watch], "off"),
    ] {
        let sandbox = Sandbox::new();
        assert_eq!(run(limited("umask 0", &open(&sandbox, command)).env("OCCAM_RECEIPTS", receipts)).code, Some(0));
        let mut paths = vec![sandbox.path("state")];
        while let Some(path) = paths.pop() {
            let mode = std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777;
            assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{path:?}");
            paths.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        }
    }
}

pub fn playbook(selector: &str) -> Value {
    let padding = vec![".an-advertisement"; 40];
    json!({ "schema_version": "1.0", "id": "log", "hosts": ["127.0.0.1"], "extract": { "contentSelectors": [selector], "removeSelectors": padding } })
}

#[tokio::test(flavor = "multi_thread")]
async fn four_processes_share_one_key_cache_and_history() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let servers = join_all([(); 4].map(async |()| Client::start(open(&sandbox, &["serve"])).await.unwrap())).await;
    let all = async |tool: &str, arguments: Value| {
        let replies = join_all(servers.iter().map(|server| server.call(tool, arguments.clone()))).await;
        let replies: Vec<_> = replies.into_iter().map(|reply| reply.unwrap().value()).collect();
        assert!(replies.iter().all(|reply| reply["ok"] == true), "{replies:?}");
        replies
    };
    let url = site.put("/", page("tides"));
    let reads = all("occam_transcode", json!({ "url": url, "cache_ttl_s": 600 })).await;
    for read in &reads {
        assert!(
            all("occam_verify", json!({ "receipt": read["receipt"] }))
                .await
                .iter()
                .all(|reply| reply["verified"] == true)
        );
    }
    assert!(
        all("occam_transcode", json!({ "url": url, "cache_ttl_s": 600 }))
            .await
            .iter()
            .all(|read| read["cached"] == true)
    );

    for (round, topic) in ["ice", "fog", "rain"].into_iter().enumerate() {
        site.put("/", page(topic));
        all("occam_playbook_save", json!({ "url": url, "playbook_json": playbook("main") })).await;
        let watches = all("occam_watch", json!({ "url": url })).await;
        assert!(watches.iter().all(|watch| watch["historyLength"] == round + 1));
    }
    assert_eq!(all("occam_playbook_resolve", json!({ "url": url })).await[0]["signature"]["status"], "verified");
}
