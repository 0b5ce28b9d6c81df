//! Pinning what a server lists, and counting it in coverage.

use occamflow_harness::{Config, Contract, Suite, read_contract};
use serde_json::{Value, json};

use crate::support::{config, folder_of};

fn listing(tools: Value, prompt_arguments: Value, uri: &str) -> Config {
    let lists = json!({
        "prompts": [{"name": "plan", "arguments": prompt_arguments}],
        "resources": [{"name": "chart", "uri": uri}],
        "resourceTemplates": [{"name": "day", "uriTemplate": "tides:{{day}}/high"}],
    });
    let mut config = config();
    config.env.insert("TOY_CAPABILITIES".into(), json!({"tools": {}, "prompts": {}, "resources": {}}).to_string());
    config.env.insert("TOY_PAGE".into(), json!({"tools": tools}).to_string());
    config.env.insert("TOY_LISTS".into(), lists.to_string());
    config
}

#[tokio::test]
async fn changes_are_listed_by_what_they_do_to_a_client() {
    let tool = |name: &str, description: &str, properties: Value| json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}});
    let old = json!([tool("moor", "In {state}.", json!({})), tool("sail", "Go.", json!({"knots": {"maximum": 9}}))]);
    let new = json!([tool("sail", "Leave.", json!({"knots": {"maximum": 6}, "to": {}}))]);
    let old = listing(old, json!([{"name": "port"}]), "chart:1");
    let new = listing(new, json!([{"name": "port", "required": true}]), "chart:2");

    let pinned = Contract::parse(&read_contract(&old, None).await.unwrap().to_json()).unwrap();
    assert_eq!(read_contract(&old, None).await.unwrap().changes_since(&pinned).to_string(), "no changes");
    let expected = r#"Breaking
  tool moor: is gone
  tool sail: argument `knots` maximum was 9, is now 6
  prompt plan: argument `port` is now required
  resource chart:1: is gone

Added
  tool sail: argument `to` is new
  resource chart:2: is new

Changed
  tool sail: description was "Go.", is now "Leave."

4 breaking, 2 added, 1 changed"#;
    assert_eq!(read_contract(&new, None).await.unwrap().changes_since(&pinned).to_string(), expected);
}

#[tokio::test]
async fn coverage_counts_prompts_and_resources() {
    let config = listing(json!([]), json!([{"name": "port"}, {"name": "day"}]), "chart:1");
    let folder = folder_of(&[
        "[[step]]\ntool = 'echo'\nargs = { a = 1, b = 1 }",
        "[[step]]\nrequest = 'prompts/get'\nargs = { name = 'plan', arguments.port = 'a' }",
        "[[step]]\nrequest = 'resources/read'\nargs.uri = 'tides:monday/high'",
    ]);
    let coverage = Suite::load(&[folder.path().into()]).unwrap().coverage(&config, &[]).await.unwrap();
    assert_eq!(coverage.gaps, ["no case passes `day` to the prompt plan", "no case reads chart:1"]);
    assert_eq!(coverage.checked, 8);
}
