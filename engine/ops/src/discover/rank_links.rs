//! `rank_links`: puts the links that are most about a question first.

use std::sync::Arc;

use fit::rank;
use flow::{Call, Operator, Work};
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Position;

use super::links::{Link, Links};

pub struct RankLinks;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// What the links should be about.
    focus_query: String,
    /// Drop the links that have nothing to do with it, instead of keeping them last.
    #[serde(default)]
    only_relevant: bool,
}

impl Operator for RankLinks {
    const NAME: &'static str = "rank_links";
    const ABOUT: &'static str = "Orders links by how well their title, snippet and path match a query.";
    type Settings = Settings;
    type Input = Links;
    type Output = Links;

    fn run(mut links: Links, settings: Settings, _: Arc<Call>) -> Work<Links> {
        Work::cpu(move || {
            let relevant = sort_by_relevance(&mut links.links, &settings.focus_query);
            if settings.only_relevant {
                links.links.truncate(relevant);
            }
            Ok(links)
        })
    }
}

/// Equals keep their order. Gives the number of links that are relevant at all.
pub fn sort_by_relevance(links: &mut Vec<Link>, query: &str) -> usize {
    let scores = relevance_of(links, query);
    let mut scored: Vec<_> = scores.iter().map(|relevance| relevance.score).zip(links.drain(..)).collect();
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let relevant = scored.partition_point(|(score, _)| *score > 0.0);
    links.extend(scored.into_iter().map(|(_, link)| link));
    relevant
}

pub fn relevance_of(links: &[Link], query: &str) -> Vec<rank::Relevance> {
    rank::texts(query, &links.iter().map(searchable).collect::<Vec<_>>())
}

fn searchable(link: &Link) -> String {
    let path = percent_decode_str(&link.url[Position::BeforePath..]).decode_utf8_lossy();
    let [title, snippet] = [&link.title, &link.snippet].map(|text| text.as_deref().unwrap_or_default());
    format!("{title} {snippet} {}", path.replace(['/', '-', '+', '?', '&', '='], " "))
}
