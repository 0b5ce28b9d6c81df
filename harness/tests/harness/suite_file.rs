//! `suite.toml`, and what it gives the cases below it.

use std::fs;

use occamflow_harness::{Config, Selection, Suite, SuiteError, Verdict};

use crate::support::{config, folder_of, run};

#[tokio::test]
async fn a_case_finds_the_suite_file_above_it() {
    let folder = folder_of(&[""; 0]);
    let suite =
        "server = 'toy {state}'\nenv = { A = 'suite', B = '{suite}', C = '{env.PATH}' }\nfiles.a.file = 'a.txt'";
    let case = "env.A = 'case'\n[[step]]\ntool = 'env'\nexpect = { A = 'case', B = '{suite}', C = '{env.PATH}' }\n\
        [[step]]\nread = 'a'\nexpect.text = 'beside the suite'";
    fs::write(folder.path().join("suite.toml"), suite).unwrap();
    fs::write(folder.path().join("a.txt"), "beside the suite").unwrap();
    fs::create_dir(folder.path().join("below")).unwrap();
    fs::write(folder.path().join("below/case.toml"), case).unwrap();

    let config = Config { own_server: vec!["no-such-program".into()], ..config() };
    for path in ["", "suite.toml", "below/case.toml"] {
        let suite = Suite::load(&[folder.path().join(path)]).unwrap();
        let report = suite.run(&config, &Selection::default(), |result| println!("{result}")).await.unwrap();
        assert_eq!(report.to_string(), "1 passed, 0 failed");
    }
    let chosen = Config { server: "no-such-program".parse().ok(), ..config };
    assert!(run(&folder, &chosen).await.results[0].headline.contains("cannot start"));
}

#[tokio::test]
async fn a_mistake_in_a_suite_file_is_reported_at_its_line() {
    let folder = folder_of(&["[[step]]\ntool = 'echo'"]);
    fs::write(folder.path().join("suite.toml"), "\nsevrer = 'toy'").unwrap();
    let loaded = Suite::load(&[folder.path().into()]);
    assert!(matches!(loaded, Err(SuiteError::Malformed(message)) if message.contains("suite.toml:2: unknown field")));

    fs::write(folder.path().join("suite.toml"), "\nenv.A = '{env.NO_SUCH_VARIABLE}'").unwrap();
    let report = run(&folder, &config()).await;
    assert_eq!(report.verdict(), Verdict::Malformed);
    assert!(report.results[0].headline.contains("suite.toml:2: {env.NO_SUCH_VARIABLE}: the variable is not set"));
}

#[tokio::test]
async fn a_case_may_be_called_suite() {
    let folder = folder_of(&["[[step]]\ntool = 'echo'"]);
    fs::write(folder.path().join("suite.toml"), "[[step]]\ntool = 'echo'").unwrap();
    assert_eq!(run(&folder, &config()).await.to_string(), "2 passed, 0 failed");
}
