//! The JSON Schemas that an editor checks cases with.

use boon::{Compiler, Schemas};
use occamflow_harness::{case_schema, suite_schema};
use serde_json::Value;

fn accepts(schema: Value, toml: &str) -> bool {
    let mut compiler = Compiler::new();
    let mut schemas = Schemas::new();
    compiler.add_resource("test://schema", schema).unwrap();
    let root = compiler.compile("test://schema", &mut schemas).unwrap();
    schemas.validate(&toml::from_str(toml).unwrap(), root).inspect_err(|error| println!("{error}")).is_ok()
}

#[test]
fn the_schemas_take_what_the_runner_takes() {
    for case in [
        include_str!("../cases/steps.toml"),
        include_str!("../cases/routes.toml"),
        include_str!("../cases/conversation.toml"),
    ] {
        assert!(accepts(case_schema(), case));
    }
    for case in ["[[step]]\nexpcet = {}", "[[step]]\nexpect.a.absent = 'yes'", "answers.root = {}", "protocol = '1'"] {
        assert!(!accepts(case_schema(), case), "{case}");
    }
    assert!(accepts(suite_schema(), "server = ['a']\nmask = ['a', { regex = 'b', as = 'c' }]\nenv.A = false"));
    assert!(!accepts(suite_schema(), "sevrer = 'a'"));
}
