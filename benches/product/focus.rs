//! How long a question takes that needs the models.

use std::time::Instant;

use harness::{Route, Site};
use serde_json::json;

use crate::rig::{Bench, Cost, Server, article, median};

/// An article of this many sections has about 5,000 tokens.
const SECTIONS: usize = 20;
const PAGES: usize = 5;
/// No word of these stands out on the page, so each needs both the embedder and the reranker.
const QUESTIONS: [&str; 2] =
    ["Did anybody have trouble steering the boat?", "Who looked at the navigation instruments?"];

pub async fn run(bench: &Bench) {
    let site = Site::start(1).await.unwrap();
    let product = bench.product(&[]);
    let server = product.serve().await;
    let put = |topic: &str, sections| site.put(&format!("/{topic}"), Route::html(article(topic, sections)));

    let cold = ask(&server, &put("winds", SECTIONS), QUESTIONS[0]).await;
    bench.figure("first question of a process, which loads the models", describe(&[cold]));

    let mut firsts = Vec::new();
    let mut seconds = Vec::new();
    for number in 0..PAGES {
        let url = put(&format!("survey{number}"), SECTIONS);
        firsts.push(ask(&server, &url, QUESTIONS[0]).await);
        seconds.push(ask(&server, &url, QUESTIONS[1]).await);
    }
    for (name, costs, target_ms) in [("first", firsts, 1000.0), ("second", seconds, 300.0)] {
        bench.figure(&format!("{name} question on a page of 5,000 tokens"), describe(&costs));
        let wall_ms = median(costs.iter().map(|cost| cost.wall_ms).collect());
        bench.ratio(&format!("  as a share of {target_ms} ms"), wall_ms / target_ms, ..1.0);
    }

    let large = ask(&server, &put("tides", 10 * SECTIONS), QUESTIONS[0]).await;
    let huge = ask(&server, &put("currents", 100 * SECTIONS), QUESTIONS[0]).await;
    bench.figure("first question on 50,000 tokens", describe(&[large]));
    bench.ratio("ten times that page, CPU", huge.cpu_ms / large.cpu_ms, ..2.0);
    bench.figure("peak memory", format!("{:.0} MB", server.peak_memory_mb()));
}

async fn ask(server: &Server, url: &str, question: &str) -> Cost {
    let started = Instant::now();
    let cpu_before = server.cpu();
    let reply = server.call("occam_transcode", json!({"url": url, "focus_query": question, "max_tokens": 512})).await;
    assert_eq!(reply["focus"]["ranker"], "meaning", "run `occamflow models pull focus` first");
    Cost { wall_ms: started.elapsed().as_secs_f64() * 1e3, cpu_ms: (server.cpu() - cpu_before).as_secs_f64() * 1e3 }
}

fn describe(costs: &[Cost]) -> String {
    let cpu_ms = median(costs.iter().map(|cost| cost.cpu_ms).collect());
    let wall_ms = median(costs.iter().map(|cost| cost.wall_ms).collect());
    format!("{cpu_ms:>9.0} ms CPU {wall_ms:>9.0} ms wall")
}
