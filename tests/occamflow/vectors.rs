//! The test vectors in the manual, which were made with Python's `cryptography` and `rfc8785`, are what we make too.

use serde_json::{Value, json};
use trust::{
    ContentHash, Fingerprint, Hash, Key, Object, Stamp, Statement,
    history::{Observation, next_entry},
    manifest::Rows,
    merkle::Tree,
};

#[test]
fn the_documented_vectors_are_reproduced() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/receipts.md")).unwrap();
    let vectors = manual.rsplit_once("```json").and_then(|(_, rest)| rest.split_once("```")).unwrap().0;
    let vectors: Value = serde_json::from_str(vectors).unwrap();
    let key = Key::from_seed(vectors["seed"].as_str().unwrap().parse::<Hash>().unwrap().0);
    let blocks: Vec<_> = vectors["blocks"].as_array().unwrap().iter().map(|block| block.as_str().unwrap()).collect();
    let rows: Vec<Object> = serde_json::from_value(vectors["rows"].clone()).unwrap();
    let stamp: Stamp = serde_json::from_value(vectors["signed"].clone()).unwrap();

    let url = "https://example.com/tides";
    let content = Fingerprint::new(&blocks.join("\n\n"), blocks.clone());
    let statement = Statement::extraction(url, url, "http", stamp.clone(), &content);
    let content_hash = ContentHash(content.content);
    let observation = Observation { url: url.into(), focus_query: None, stamp: stamp.clone(), content_hash };
    let made = json!({
        "seed": vectors["seed"],
        "publicKey": key.public().to_pem(),
        "blocks": blocks,
        "blockLeaves": content.leaves,
        "proofOfBlock1": Tree::new(&content.leaves).proof(1),
        "signed": statement.with_options(flow::object(json!({"max_tokens": 128}))).sign(&key).signed,
        "rows": rows,
        "manifest": Rows::from_iter(&rows).manifest(stamp, Some(&key)),
        "history": [next_entry(None, &observation, Some(&key)).unwrap()],
    });
    assert_eq!(made, vectors);
}
