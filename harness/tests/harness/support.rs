//! Running cases that a test writes against the toy server.

use std::fs;

use occamflow_harness::{Config, Report, Selection, Suite, Verdict};
use tempfile::TempDir;

const TOY: &str = env!("CARGO_BIN_EXE_toy-mcp-server");

pub fn config() -> Config {
    Config {
        programs: [("toy".into(), TOY.into())].into(),
        withheld_prefixes: vec!["CARGO_".into()],
        env: [("TOY_STATE".into(), "{state}".into()), ("TOY_DEFAULT".into(), "1".into())].into(),
        own_masks: vec!["ts".into()],
        ..Config::new(vec!["toy".into()])
    }
}

pub fn folder_of(cases: &[impl AsRef<str>]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (index, case) in cases.iter().enumerate() {
        fs::write(folder.path().join(format!("{index:02}.toml")), case.as_ref()).unwrap();
    }
    folder
}

pub async fn run(folder: &TempDir, config: &Config) -> Report {
    Suite::load(&[folder.path().into()]).unwrap().run(config, &Selection::default(), |_| {}).await.unwrap()
}

/// Runs the cases together, and holds each to its verdict and to words in what is printed.
pub async fn assert_results(verdict: Verdict, cases: &[(&str, &str)]) {
    let report = run(&folder_of(&cases.iter().map(|(case, _)| case).collect::<Vec<_>>()), &config()).await;
    for (result, (case, words)) in report.results.iter().zip(cases) {
        assert!(result.verdict == verdict && result.to_string().contains(words), "{case}\ngave {result}");
    }
}
