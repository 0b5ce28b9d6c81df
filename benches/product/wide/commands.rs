//! The commands that do more than call one tool.

use std::fs;

use super::{QUESTION, Trial};
use crate::rig::article;

const CASE: &str = r#"
[[serve]]
path = "/page"
file = "saved/0.html"

[[step]]
tool = "occam_transcode"
args = { url = "{base}/page" }
expect = { ok = true }
"#;

pub(super) async fn run(trial: &Trial<'_>) {
    prepare(trial).await;
    let index = trial.inputs.index.as_str();
    let all = trial.size.pages;
    // Each with the number of pages that it reads. A job's folder and recording are deleted before each round.
    let commands: &[(&str, &[&str], usize)] = &[
        ("batch", &["batch", "urls.txt", "--out", "out"], all),
        ("batch --record", &["batch", "urls.txt", "--out", "out", "--record", "new.warc.gz"], all),
        ("batch --replay", &["batch", "urls.txt", "--out", "out", "--replay", "pages.warc.gz"], all),
        ("batch of a WARC file", &["batch", "pages.warc.gz", "--out", "out"], all),
        ("batch of a folder", &["batch", "saved", "--out", "out"], all),
        ("crawl", &["crawl", index, "--out", "out", "--max-depth", "1"], all),
        ("export", &["export", "urls.txt", "--out", "out"], all),
        ("verify --mode manifest", &["verify", "--mode", "manifest", "dataset"], all),
        ("duplicates", &["duplicates", "dataset"], all),
        ("watch", &["watch", "urls.txt"], all),
        ("index refresh", &["index", "refresh"], all),
        ("ask", &["ask", index, QUESTION], all),
        ("index list", &["index", "list"], 1),
        ("receipts list", &["receipts", "list"], 1),
        ("schema", &["schema", "spec"], 1),
        ("contract show", &["contract", "show"], 1),
        ("test", &["test", "case.toml"], 1),
    ];
    let folder = trial.product.folder.path();
    for &(name, arguments, pages) in commands {
        let round = async || {
            // Neither is there in the first round.
            let _ = fs::remove_dir_all(folder.join("out"));
            let _ = fs::remove_file(folder.join("new.warc.gz"));
            trial.product.run(arguments).await;
        };
        trial.report(name, trial.as_command(round).await, trial.read.as_command(pages));
    }

    let rebuild = async || {
        trial.product.run(&["index", "remove", index]).await;
        trial.product.run(&["index", "add", index]).await;
    };
    trial.report("index remove and add", trial.as_command(rebuild).await, trial.read.as_command(all));
}

async fn prepare(Trial { product, inputs, size, .. }: &Trial<'_>) {
    let folder = product.folder.path();
    fs::write(folder.join("urls.txt"), inputs.urls.join("\n")).unwrap();
    fs::write(folder.join("case.toml"), CASE).unwrap();
    fs::create_dir(folder.join("saved")).unwrap();
    for n in 0..size.pages {
        fs::write(folder.join(format!("saved/{n}.html")), article(&format!("survey {n}"), size.sections)).unwrap();
    }
    product.run(&["export", "urls.txt", "--out", "dataset", "--record", "pages.warc.gz"]).await;
}
