//! Live verification: `replay` says how to read the page again, and `check_live` compares the two reads.

use std::{iter, sync::Arc};

use compare::join;
use doc::Block;
use fit::MAX_BUDGET;
use flow::{Arguments, Call, Code, Failure, List, NoSettings, Operator, Plan, Work, object};
use formats::Page;
use runtime::{CallContext, Fitted, MODELS_OPTION, TOOLCHAIN, Verification, parse_url};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::{Hash, Kind, Presented, Statement, Verdict};
use url::Url;

use super::{sign::negative, verify::Exhibit};

/// Only the caller decides these, whatever a receipt says and whoever signed it.
const NEVER_REPLAYED: [&str; 4] = ["url", "session_profile", "deadline_ms", "backend_policy"];

/// A digest's share, or a filter, is a step that no argument of a read repeats.
fn is_replayable(statement: &Statement) -> bool {
    !statement.options.contains_key("steps")
}

pub struct Replay;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The part that repeats a read. A receipt's `options` set those of its arguments that have their names.
    part: Option<String>,
    /// The part whose arguments are set where a read cannot be repeated, so that the whole page is read.
    whole_part: Option<String>,
}

impl Operator for Replay {
    const NAME: &'static str = "replay";
    const ABOUT: &'static str =
        "Gives the arguments that repeat a receipt's read; none if the receipt does not verify.";
    type Settings = Settings;
    type Input = Exhibit;
    type Output = List<Arguments>;

    fn run(exhibit: Exhibit, settings: Settings, call: Arc<Call>) -> Work<List<Arguments>> {
        Work::cpu(move || {
            if !exhibit.verdict()?.is_verified() {
                return Ok(List(Vec::new()));
            }
            let statement = &exhibit.presented.statement;
            if statement.options.contains_key("actions") {
                let problem =
                    "cannot be live for a receipt of occam_browse, whose actions are never repeated. Use offline";
                return Err(Failure::invalid_argument("mode", problem));
            }
            let part = if is_replayable(statement) {
                settings.part.as_deref().unwrap_or("read_shaped")
            } else {
                settings.whole_part.as_deref().unwrap_or("read")
            };
            Ok(List::from_iter([arguments(statement, &*call.toolbox().plan(part)?)]))
        })
    }
}

fn arguments(statement: &Statement, part: &Plan) -> Arguments {
    let Statement { url, backend, options, .. } = statement;
    // Some tools read the whole page whatever its fragment.
    let url = match parse_url(url) {
        Ok(parsed) if !options.contains_key("fragment") => net::page_address(&parsed).into(),
        _ => url.clone(),
    };
    let mut arguments = object(json!({
        "url": url,
        "backend_policy": if backend == "browser" { "browser" } else { "http_then_browser" },
        "playbook_policy": if options.contains_key("playbook") { "auto" } else { "off" },
        "max_tokens": MAX_BUDGET,
    }));
    // Whatever would rank the page today, the read is repeated with what ranked it then.
    if part.args().contains_key("ranker") {
        let ranker = if options.contains_key(MODELS_OPTION) { "meaning" } else { "words" };
        arguments.insert("ranker".into(), ranker.into());
    }
    for (name, value) in options {
        if part.args().contains_key(name) && !NEVER_REPLAYED.contains(&name.as_str()) {
            arguments.insert(name.clone(), value.clone());
        }
    }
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
                let verdict = match failure.code {
                    code if then.failure_code == Some(code.to_string()) => Verdict::Verified,
                    Code::StaleCursor | Code::ContentSelectorsMiss => Verdict::Drifted,
                    _ if then.kind == Kind::Negative && negative(&failure).is_some() => Verdict::Drifted,
                    _ => Verdict::RefetchFailed,
                };
                Ok(exhibit.conclude(verdict, json!({ "refetch": failure.summary() })))
            }
        })
    }
}

fn compare(exhibit: &Exhibit, now: &Fitted) -> Result<Verification, Failure> {
    let then = &exhibit.presented.statement;
    let hash = Hash::of(now.markdown());
    if then.kind == Kind::Extraction && hash == then.content_hash.0 {
        return Ok(exhibit.conclude(Verdict::Verified, json!({})));
    }
    let remaining = remaining(&exhibit.presented, now);
    // Without the models that chose the text, another excerpt says nothing about the page.
    let shortfall = now.document().shortfall();
    let was_repeated = is_replayable(then) && shortfall.is_none();
    // Nor does it if another version chose the text.
    let was_chosen_otherwise = then.options.contains_key("focus_query") && then.stamp.toolchain != TOOLCHAIN;
    let all_remain = remaining.as_ref().is_some_and(|blocks| blocks.iter().all(|&remains| remains));
    let verdict = if all_remain && (!was_repeated || was_chosen_otherwise) {
        Verdict::Verified
    } else if was_repeated || exhibit.presented.markdown().is_some() {
        Verdict::Drifted
    } else {
        let cause = shortfall.map(|shortfall| format!(", since {shortfall}")).unwrap_or_default();
        let problem = format!("is required: this receipt's read cannot be repeated{cause}");
        return Err(Failure::invalid_argument("markdown", problem));
    };
    let counts = json!({
        "blocksRemaining": remaining.as_ref().map(|blocks| blocks.iter().filter(|&&remains| remains).count()),
        "blocksChecked": remaining.as_ref().map(Vec::len),
        "liveContentHash": was_repeated.then_some(hash),
    });
    Ok(exhibit.conclude(verdict, counts))
}

/// For each block that was signed, whether the page still has it. `None` if those blocks are not known.
fn remaining(presented: &Presented, now: &Fitted) -> Option<Vec<bool>> {
    // What the budget cuts now may still be on the page.
    let live = || now.blocks().iter().chain(now.document().selection().whole());
    let Some(markdown) = presented.markdown() else {
        let hashes: FxHashSet<_> = live().map(|block| Hash::leaf(&block.text)).collect();
        return Some(presented.leaves()?.iter().map(|leaf| hashes.contains(leaf)).collect());
    };

    // An excerpt may hold only some sentences, rows or lines of a block, so those are what is looked for.
    let url = parse_url(&presented.statement.final_url).ok()?;
    let signed = blocks_of(markdown, &url)?;
    let live = live().flat_map(sentences).chain([now.document().title().to_owned()]).collect();
    // To the join, the live page is source 0, and each signed block is a source after it.
    let groups = join(iter::once(live).chain(signed.iter().map(sentences)));
    let mut remains = vec![true; signed.len()];
    for gone in groups.iter().filter(|group| group.first().source != 0) {
        for source in gone.sources() {
            remains[source - 1] = false;
        }
    }
    Some(remains)
}

/// `None` if it is past a limit of the Markdown reader.
fn blocks_of(markdown: &str, url: &Url) -> Option<Vec<Block>> {
    // A start such as `%PDF-` would outweigh the declared type. A rule goes before it, and makes no block.
    let body = format!("***\n\n{markdown}");
    let page = Page::parse(body.as_bytes(), Some("text/markdown; charset=utf-8"), url).ok()?;
    Some(page.content().blocks)
}

fn sentences(block: &Block) -> Vec<String> {
    let visible = block.visible_text();
    let sentences = visible.split(['\n', '…']).flat_map(doc::text::sentences).map(str::trim);
    sentences.filter(|sentence| !sentence.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signed_text_is_read_back_as_markdown_however_it_starts() {
        let url = Url::parse("https://example.com/").unwrap();
        let count = |markdown: &str| blocks_of(markdown, &url).map(|blocks| blocks.len());
        assert_eq!(count("The ferry leaves at nine.\n\nIt is back by noon."), Some(2));
        assert_eq!(count("%PDF-1.7 is how such a file starts."), Some(1));
    }
}
