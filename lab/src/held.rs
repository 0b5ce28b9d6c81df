//! How often ordinary pages are taken to hold something back, judged from their HTML alone.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use formats::Page;

use crate::corpus::Sample;

pub fn run(samples: &[Sample], list: bool) -> Result<()> {
    let mut counts = BTreeMap::<String, usize>::new();
    let mut reading = Duration::ZERO;
    let mut searching = Duration::ZERO;
    for sample in samples {
        let started = Instant::now();
        let page = Page::parse(&sample.html, Some("text/html"), &sample.url)?;
        let Some(html) = page.html() else { continue };
        html.content();
        reading += started.elapsed();
        let started = Instant::now();
        let held = html.held_back();
        searching += started.elapsed();

        let climbs = [
            ("placeholder", held.has_placeholder),
            ("notice", held.may_be_notice),
            ("consent wall", held.is_consent_wall),
        ];
        let mut found = BTreeSet::new();
        for (reason, _) in climbs.into_iter().filter(|(_, applies)| *applies) {
            found.extend(["climbs".to_owned(), format!("climbs: {reason}")]);
        }
        let more = html.more();
        for more in &more {
            found.extend(["more".to_owned(), format!("more: {:?}", more.kind), format!("more, in {}", sample.kind)]);
        }
        if list && !found.is_empty() {
            println!("{} {} {found:?} {}", sample.name, sample.kind, serde_json::json!(more));
        }
        if html.dom().elements("script").any(|script| html.dom().first_child(script).is_none()) {
            found.insert("has scripts".to_owned());
        }
        found.insert(format!("pages: {}", sample.kind));
        for name in found {
            *counts.entry(name).or_default() += 1;
        }
    }
    println!("{} pages", samples.len());
    for (name, count) in counts {
        println!("{name:24} {count:4} {:5.1}%", 100.0 * count as f64 / samples.len() as f64);
    }
    println!("The search adds {:.1}% to the time of reading", 100.0 * searching.div_duration_f64(reading));
    Ok(())
}
