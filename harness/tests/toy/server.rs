//! An MCP stdio server that does, and gets wrong, whatever a test asks of it.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
};

use serde_json::{Value, json};

fn main() -> io::Result<()> {
    let mut count = 0;
    while let Some(line) = read_line()? {
        let request: Value = serde_json::from_str(&line)?;
        let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else {
            notify("notifications/message", json!({"level": "info", "data": request}));
            continue;
        };
        let params = &request["params"];
        let result = match method {
            "initialize" => Some(json!({
                "protocolVersion": setting("TOY_PROTOCOL").unwrap_or(params["protocolVersion"].clone()),
                "capabilities": setting("TOY_CAPABILITIES").unwrap_or(json!({"tools": {}})),
                "serverInfo": {"name": setting("TOY_NAME").unwrap_or("toy".into()), "version": "1"},
            })),
            "server/discover" => Some(json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})),
            "ping" => Some(json!({})),
            "tools/list" if params["cursor"].is_null() => Some(json!({"tools": [tool("echo")], "nextCursor": "2"})),
            "tools/list" => Some(setting("TOY_PAGE").unwrap_or(json!({"tools": [tool("count")]}))),
            "prompts/list" | "resources/list" | "resources/templates/list" => setting("TOY_LISTS"),
            "tools/call" => call(params, &mut count)?,
            _ => None,
        };
        match result {
            Some(mut result) => {
                if params["_meta"].get("io.modelcontextprotocol/protocolVersion").is_some() {
                    let fields = result.as_object_mut().unwrap();
                    fields.entry("resultType").or_insert("complete".into());
                    fields.extend([("ttlMs".into(), 0.into()), ("cacheScope".into(), "private".into())]);
                }
                println!("{}", json!({"jsonrpc": "2.0", "id": id, "result": result}));
            }
            None => {
                println!("{}", json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "unknown"}}))
            }
        }
    }
    if let Ok(words) = std::env::var("TOY_FAREWELL") {
        println!("{words}");
    }
    Ok(())
}

fn read_line() -> io::Result<Option<String>> {
    io::stdin().lines().next().transpose()
}

/// A variable, as JSON if it is that.
fn setting(name: &str) -> Option<Value> {
    let text = std::env::var(name).ok()?;
    Some(serde_json::from_str(&text).unwrap_or(text.into()))
}

fn notify(method: &str, params: Value) {
    println!("{}", json!({"jsonrpc": "2.0", "method": method, "params": params}));
}

fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object", "properties": {"a": {}, "b": {}}}})
}

fn call(params: &Value, count: &mut u32) -> io::Result<Option<Value>> {
    let argument = |name: &str| params["arguments"][name].as_str().unwrap_or_default();
    let name = params["name"].as_str().unwrap_or_default();
    let text = match name {
        "echo" => params["arguments"].to_string(),
        "say" | "refuse" => argument("text").to_owned(),
        "reply" => return Ok(Some(params["arguments"].clone())),
        "send" => {
            println!("{}", params["arguments"]);
            String::new()
        }
        "ask" => {
            println!("{}", json!({"jsonrpc": "2.0", "id": "q", "method": argument("method")}));
            read_line()?.unwrap_or_default()
        }
        "ask_in_result" if params["requestState"].is_null() => {
            let requests = json!({"where": {"method": "roots/list"}});
            return Ok(Some(json!({"resultType": "input_required", "inputRequests": requests, "requestState": "s"})));
        }
        "ask_in_result" => params["inputResponses"].to_string(),
        "env" => std::env::vars().collect::<Value>().to_string(),
        "count" => {
            *count += 1;
            if let Some(token) = params["_meta"].get("progressToken") {
                for _ in 0..params["arguments"]["times"].as_u64().unwrap_or(1) {
                    notify("notifications/progress", json!({"progressToken": token, "progress": count}));
                }
            }
            eprintln!("counted to {count}");
            json!({"count": count}).to_string()
        }
        "http" => {
            let mut connection = TcpStream::connect(argument("host"))?;
            let line = argument("line");
            let header = argument("header");
            let body = argument("body");
            let head = format!("{line} HTTP/1.1\r\nconnection: close\r\ncontent-length: {}\r\n{header}", body.len());
            write!(connection, "{}\r\n\r\n{body}", head.trim_end())?;
            let mut response = Vec::new();
            connection.read_to_end(&mut response)?;
            json!({"raw": String::from_utf8_lossy(&response), "hex": hex::encode(&response)}).to_string()
        }
        "babble" => {
            println!("\u{1b}[2JListening <now>");
            String::new()
        }
        "hang" => loop {
            std::thread::park();
        },
        "die" => return Err(io::Error::other("last words")),
        _ => return Ok(None),
    };
    Ok(Some(json!({"content": [{"type": "text", "text": text}], "isError": name == "refuse"})))
}
