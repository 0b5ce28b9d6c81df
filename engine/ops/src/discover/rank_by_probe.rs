//! `rank_by_probe`: puts the links that will read best first.

use std::sync::Arc;

use flow::{Call, List, NoSettings, Operator, Work};
use runtime::Rows;

use super::probe::Probe;

pub struct RankByProbe;

impl Operator for RankByProbe {
    const NAME: &'static str = "rank_by_probe";
    const ABOUT: &'static str =
        "Orders links by the extractability that their probes found; a failed probe counts as 0.";
    type Settings = NoSettings;
    type Input = (Rows, List<Probe>);
    type Output = Rows;

    fn run((mut links, probes): (Rows, List<Probe>), _: NoSettings, _: Arc<Call>) -> Work<Rows> {
        Work::cpu(move || {
            let scores = probes.0.into_iter().map(|probe| probe.outcome.map_or(0.0, |probe| probe.extractability));
            // A spec may probe only the first few links.
            let unprobed = links.rows.split_off(scores.len().min(links.rows.len()));
            let mut scored: Vec<_> = scores.zip(links.rows.drain(..)).collect();
            scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
            for (score, mut link) in scored {
                Arc::make_mut(&mut link).insert("extractability".into(), score.into());
                links.rows.push(link);
            }
            links.rows.extend(unprobed);
            Ok(links)
        })
    }
}
