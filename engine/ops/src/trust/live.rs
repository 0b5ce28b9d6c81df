//! Live verification: `replay` says how to read the page again, and `check_live` compares the two reads.

use std::{iter, sync::Arc};

use doc::Block;
use fit::MAX_BUDGET;
use flow::{Arguments, Call, Failure, List, NoSettings, Operator, Work, object};
use formats::Page;
use rustc_hash::FxHashSet;
use serde_json::json;
use trust::{Hash, Kind, Presented, Statement, Verdict};

use super::{
    sign::negative,
    verify::{Exhibit, Verification},
};
use crate::{document::Fitted, join::join, parse_url};

/// The options that are also arguments of a read. No other may be set by a receipt.
const REPLAYED: [&str; 14] = [
    "prefer_llms_txt",
    "compact_links",
    "content_selectors",
    "max_tokens",
    "focus_query",
    "fit_markdown",
    "cursor",
    "toc",
    "json_blocks",
    "json_tables",
    "json_feed",
    "semantic_chunking",
    "rank_blocks",
    "tag_trust",
];

/// A digest's share, or a filter, is a step that no argument of a read repeats.
fn is_replayable(statement: &Statement) -> bool {
    !statement.options.contains_key("steps")
}

pub struct Replay;

impl Operator for Replay {
    const NAME: &'static str = "replay";
    const ABOUT: &'static str =
        "Gives the arguments that repeat a receipt's read; none if the receipt does not verify.";
    type Settings = NoSettings;
    type Input = Exhibit;
    type Output = List<Arguments>;

    fn run(exhibit: Exhibit, _: NoSettings, _: Arc<Call>) -> Work<List<Arguments>> {
        Work::cpu(move || {
            let read = exhibit.verdict()?.is_verified().then(|| arguments(&exhibit.presented.statement));
            Ok(read.into_iter().collect())
        })
    }
}

fn arguments(statement: &Statement) -> Arguments {
    let Statement { url, backend, options, .. } = statement;
    // Some tools read the whole page whatever its fragment.
    let url = if options.contains_key("fragment") { url } else { url.split('#').next().unwrap_or(url) };
    let mut arguments = object(json!({
        "url": url,
        "backend_policy": if backend == "browser" { "browser" } else { "http_then_browser" },
        "playbook_policy": if options.contains_key("playbook") { "auto" } else { "off" },
        "max_tokens": MAX_BUDGET,
    }));
    let names = if is_replayable(statement) { &REPLAYED[..] } else { &REPLAYED[..1] };
    arguments.extend(names.iter().filter_map(|&name| Some((name.to_owned(), options.get(name)?.clone()))));
    Arguments(arguments)
}

pub struct CheckLive;

impl Operator for CheckLive {
    const NAME: &'static str = "check_live";
    const ABOUT: &'static str = "Compares a receipt with the read that replayed it.";
    type Settings = NoSettings;
    type Input = (Exhibit, List<Fitted>);
    type Output = Verification;

    fn run((exhibit, reads): Self::Input, _: NoSettings, _: Arc<Call>) -> Work<Verification> {
        Work::cpu(move || match reads.0.into_iter().next().map(|read| read.outcome) {
            None => Ok(exhibit.conclude(exhibit.verdict()?, json!({}))),
            Some(Ok(now)) => compare(&exhibit, &now),
            Some(Err(failure)) => {
                let then = &exhibit.presented.statement;
                let verdict = match failure.code.as_str() {
                    code if then.failure_code.as_deref() == Some(code) => Verdict::Verified,
                    "stale_cursor" | "content_selectors_miss" => Verdict::Drifted,
                    _ if then.kind == Kind::Negative && negative(&failure).is_some() => Verdict::Drifted,
                    _ => Verdict::RefetchFailed,
                };
                Ok(exhibit.conclude(verdict, json!({ "refetch": failure.summary() })))
            }
        })
    }
}

fn compare(exhibit: &Exhibit, now: &Fitted) -> Result<Verification, Failure> {
    let (then, hash) = (&exhibit.presented.statement, Hash::of(&now.markdown));
    if then.kind == Kind::Extraction && hash == then.content_hash.0 {
        return Ok(exhibit.conclude(Verdict::Verified, json!({})));
    }
    let remaining = remaining(&exhibit.presented, now);
    let verdict = match &remaining {
        _ if is_replayable(then) => Verdict::Drifted,
        Some(blocks) if blocks.iter().all(|&remains| remains) => Verdict::Verified,
        _ if exhibit.presented.markdown().is_some() => Verdict::Drifted,
        _ => return Err(Failure::invalid_argument("markdown", "is required: this receipt's read cannot be repeated")),
    };
    let counts = json!({
        "blocksRemaining": remaining.as_ref().map(|blocks| blocks.iter().filter(|&&remains| remains).count()),
        "blocksChecked": remaining.as_ref().map(Vec::len),
        "liveContentHash": is_replayable(then).then_some(hash),
    });
    Ok(exhibit.conclude(verdict, counts))
}

/// For each block that was signed, whether the page still has it. `None` if only their root is known.
fn remaining(presented: &Presented, now: &Fitted) -> Option<Vec<bool>> {
    // What the budget cuts now may still be on the page.
    let whole = now.compile.omitted.as_ref().map(|_| now.document.page.content().blocks).unwrap_or_default();
    let live = || now.document.content.blocks.iter().chain(&whole);
    let Some(markdown) = presented.markdown() else {
        let hashes: FxHashSet<_> = live().map(|block| Hash::leaf(&block.text)).collect();
        return Some(presented.leaves()?.iter().map(|leaf| hashes.contains(leaf)).collect());
    };

    // An excerpt may hold only some sentences, rows or lines of a block, so those are what is looked for.
    let url = parse_url(&presented.statement.final_url).ok()?;
    let signed =
        Page::parse(markdown.as_bytes(), Some("text/markdown; charset=utf-8"), &url).map(|page| page.content().blocks);
    let signed = signed.unwrap_or_default();
    let live = live().flat_map(sentences).chain([now.document.content.title.clone()]).collect();
    let groups = join(iter::once(live).chain(signed.iter().map(sentences)));
    let mut remains = vec![true; signed.len()];
    for gone in groups.iter().filter(|group| group.first().source != 0) {
        gone.sources().for_each(|source| remains[source - 1] = false);
    }
    Some(remains)
}

fn sentences(block: &Block) -> Vec<String> {
    let visible = block.visible_text();
    let sentences = visible.split(['\n', '…']).flat_map(doc::text::sentences).map(str::trim);
    sentences.filter(|sentence| !sentence.is_empty()).map(str::to_owned).collect()
}
