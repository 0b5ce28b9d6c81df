//! Recording a client, and replaying what was written.

use std::fs;

use occamflow_harness::record;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::support::{config, folder_of, run};

#[tokio::test]
async fn a_recorded_session_replays() {
    let request =
        |id: u32, method: &str, params: Value| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    let call =
        |id, name: &str, arguments: Value| request(id, "tools/call", json!({"name": name, "arguments": arguments}));
    // Each has one line in reply.
    let messages = [
        request(1, "initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {"roots": {}}})),
        call(2, "echo", json!({"a": "{base} {x.y}", "b": [null, 1.5], "ts": 1})),
        call(3, "refuse", json!({"text": "no"})),
        call(4, "unknown", json!({})),
        call(5, "ask", json!({"method": "roots/list"})),
        json!({"jsonrpc": "2.0", "id": "q", "result": {"roots": []}}),
        json!({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}),
    ];
    let folder = folder_of(&[""; 0]);
    let config = config();
    for number in 1..=2 {
        let (mut to_recorder, from_client) = tokio::io::duplex(4096);
        let (to_client, from_recorder) = tokio::io::duplex(4096);
        let client = async {
            let mut replies = BufReader::new(from_recorder).lines();
            for message in &messages {
                to_recorder.write_all(format!("{message}\n").as_bytes()).await.unwrap();
                replies.next_line().await.unwrap().unwrap();
            }
            to_recorder.shutdown().await.unwrap();
        };
        let ((), recording) = tokio::join!(client, record(&config, folder.path(), from_client, to_client));
        let recording = recording.unwrap().unwrap();
        assert_eq!(recording.steps, 5);
        assert!(recording.path.ends_with(format!("recorded-{number}.toml")));
    }
    let report = run(&folder, &config).await;
    assert_eq!(report.to_string(), "2 passed, 0 failed", "{}", report.results[0]);

    fs::write(folder.path().join("recorded-1/01-echo.json"), "{}").unwrap();
    assert_eq!(run(&folder, &config).await.to_string(), "1 passed, 1 failed");
}
