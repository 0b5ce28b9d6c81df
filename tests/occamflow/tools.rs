//! The built-in tools.

use crate::support::Sandbox;

#[test]
fn every_embedded_spec_is_sound() {
    assert_eq!(Sandbox::new().run(&["spec", "check"]).code, Some(0));
}

/// This is all that a model knows of the product, so a change to it is read in review.
#[tokio::test]
async fn the_default_tool_list_is_pinned() {
    let sandbox = Sandbox::new();
    insta::assert_json_snapshot!("default_tools", sandbox.serve(&[]).await.list_tools().await.unwrap());
}

/// The file is `contract show` of the last release. Tools, arguments and wording may be added to it, but not taken away.
#[test]
fn no_change_breaks_a_client_of_the_released_tools() {
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/occamflow/released-contract.json");
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["contract", "check", released]).code, Some(0));

    sandbox.write("suite.toml", "env.OCCAM_PROFILE = 'reader'");
    let fewer = sandbox.run(&["contract", "check", released, "--suite", "."]);
    assert_eq!(fewer.code, Some(1));
    assert!(fewer.stdout.contains("tool occam_attest: is gone"));
    assert_eq!(sandbox.run(&["contract", "check", "suite.toml"]).code, Some(2));
}
