//! The JSON Schemas take every file that the project has, and refuse a mistake.

use std::{fs, path::Path};

use serde_json::Value;

use crate::support::Sandbox;

/// Says what is wrong with a TOML text.
fn validator(kind: &str) -> impl Fn(&str) -> Result<(), String> {
    let schema = serde_json::from_str(&Sandbox::new().run(&["schema", kind]).stdout).unwrap();
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.add_resource("file:///schema.json", schema).unwrap();
    let root = compiler.compile("file:///schema.json", &mut schemas).unwrap();
    move |text| schemas.validate(&toml::from_str::<Value>(text).unwrap(), root).map_err(|error| error.to_string())
}

/// The name and text of each TOML file in a folder and those below it.
fn toml_files(folder: &Path) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(toml_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            files.push((path.display().to_string(), fs::read_to_string(path).unwrap()));
        }
    }
    files
}

#[test]
fn the_schema_of_specs_knows_each_operators_settings() {
    let validate = validator("spec");
    for (name, text) in toml_files(Path::new("specs")).iter().filter(|(name, _)| !name.contains("rejected_chains")) {
        assert_eq!(validate(text), Ok(()), "{name}");
    }
    let spec = |node| format!("tool = {{ name = 'a', description = 'A.' }}\nreply.from = 'n'\nnodes.n = {{ {node} }}");
    assert_eq!(validate(&spec("op = 'limit', count = 3")), Ok(()));
    for node in ["op = 'limt'", "op = 'limit', cuont = 3", "op = 'limit', count = 'three'", "use = 'read', uri = 'x'"] {
        assert!(validate(&spec(node)).is_err(), "{node}");
    }
}

#[test]
fn the_schemas_of_cases_and_suites_know_their_keys() {
    let validate = validator("case");
    let cases = toml_files(Path::new("golden"));
    for (name, text) in cases.iter().filter(|(_, text)| text.contains("[[step]]")) {
        assert_eq!(validate(text), Ok(()), "{name}");
    }
    assert!(validate("[[step]]\nlist_tools = true\nexpcet.ok = true").is_err());

    let validate = validator("suite");
    assert_eq!(validate("env.OCCAM_PROFILE = 'reader'"), Ok(()));
    assert!(validate("enviroment = {}").is_err());
}
