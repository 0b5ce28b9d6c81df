use std::{collections::HashSet, path::PathBuf, sync::Arc};

use flow::{Json, Object, object};
use futures_util::{StreamExt, stream};
use jobs::{Entry, pace::MAX_REQUESTS_PER_HOST, printed};
use runtime::{
    Caller, Settings,
    jobs::{ToolVisit, listed_task},
};
use serde_json::json;

use super::{Outcome, Stop, exit_code, job_input::read_list, open_toolbox, read::remark, wrong_file};
use crate::{catalog::Catalog, terminal};

/// Read a list of URLs, and print only what has changed since the last run
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  occamflow watch urls.txt
  occamflow watch urls.csv --focus "price" --json >> changes.jsonl"#)]
pub struct Watch {
    /// A URL on each line, or a CSV file with a column of them; - for stdin
    list: PathBuf,
    /// Watch only what is about this
    #[arg(long, value_name = "QUESTION")]
    focus: Option<String>,
    /// Read with a saved session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print each change and each failure as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default)]
struct Tally {
    changed: usize,
    unchanged: usize,
    failed: usize,
}

impl Watch {
    pub async fn run(self, settings: Settings) -> Outcome {
        let entries: Result<Vec<Entry>, _> = read_list(&self.list)?.collect();
        let mut entries = entries.map_err(|error| wrong_file(&self.list, error))?;
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert(entry.url.clone()));

        let toolbox = open_toolbox(settings, &mut Catalog::built_in(), |_| false)?;
        let tool = ToolVisit {
            tool: toolbox.plan("occam_watch")?,
            toolbox,
            arguments: object(json!({ "focus_query": self.focus, "session_profile": self.session })),
            caller: Caller::CommandLine(Arc::default()),
        };
        // However the list is ordered, no call then spends its deadline waiting for a connection.
        let at_once = MAX_REQUESTS_PER_HOST as usize;
        let mut replies = stream::iter(entries).map(|entry| whole_change(&tool, entry)).buffered(at_once);
        let mut tally = Tally::default();
        while let Some(reply) = replies.next().await {
            let reply = reply?;
            tally.add(&reply);
            match self.show(&reply) {
                Err(Stop::Quiet) => return Ok(exit_code(tally.failed == 0)),
                shown => shown?,
            }
            if let Some(length) = reply["historyLength"].as_i64() {
                let store = &tool.toolbox.services.store;
                printed::mark(store, &watch_name(&tool, &reply["url"]), length).map_err(Stop::failed)?;
            }
        }
        let Tally { changed, unchanged, failed } = tally;
        terminal::complain(format_args!(
            "{changed} changed, {unchanged} unchanged or read for the first time, {failed} failed"
        ));
        Ok(exit_code(failed == 0))
    }

    fn show(&self, reply: &Json) -> Result<(), Stop> {
        let url = reply["input"]["url"].as_str().unwrap_or_default();
        if self.json {
            let is_news = reply["ok"] == false || reply.get("diff").is_some();
            return if is_news { terminal::say(reply) } else { Ok(()) };
        }
        remark(url, reply);
        let Some(diff) = reply.get("diff") else { return Ok(()) };
        let mut lines = vec![url.to_owned()];
        for (side, sign) in [("removedBlocks", '-'), ("addedBlocks", '+')] {
            let texts = diff[side].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
            lines.extend(texts.flat_map(str::lines).map(|line| format!("{sign} {line}")));
        }
        if diff["reordered"] == true {
            lines.push("  The same text, in another order.".into());
        }
        terminal::say(format_args!("{}\n", lines.join("\n")))
    }
}

impl Tally {
    fn add(&mut self, reply: &Json) {
        if reply["ok"] == false {
            self.failed += 1;
        } else if reply["changed"] == true {
            self.changed += 1;
        } else {
            self.unchanged += 1;
        }
    }
}

/// The reply of occam_watch, with every page of its diff.
async fn whole_change(tool: &ToolVisit, entry: Entry) -> Result<Json, Stop> {
    let url = entry.url.clone();
    let (mut reply, has_gap) = latest_change(tool, &url).await?;
    while let Some(cursor) = reply.shift_remove("nextCursor") {
        let mut next = tool.call(&url, object(json!({ "cursor": cursor }))).await;
        if next["ok"] == true {
            prepend_page(&mut reply, &mut next);
        } else {
            // The change is in the history by now, so what is known of it must not get lost with the failure.
            next.insert("diff".into(), reply["diff"].take());
        }
        reply = next;
    }
    if has_gap {
        flow::warn(&mut reply, "earlier_changes_not_printed");
    }
    reply.insert("input".into(), listed_task(entry).input().into());
    Ok(reply.into())
}

/// The reply with the latest change that has not been printed, and whether an earlier one has not been either.
async fn latest_change(tool: &ToolVisit, url: &str) -> Result<(Object, bool), Stop> {
    let reply = tool.visit(url).await.reply;
    let Some(length) = reply.get("historyLength").and_then(Json::as_i64) else { return Ok((reply, false)) };
    let has_changed = reply["changed"] == true;
    let name = watch_name(tool, &reply["url"]);
    let length_before = length - i64::from(has_changed);
    let missed = printed::count_missed(&tool.toolbox.services.store, &name, length_before).map_err(Stop::failed)?;
    if has_changed || missed == 0 {
        return Ok((reply, missed > 0));
    }
    // A cursor to the start of the last recorded diff.
    let cursor = ops::watch_cursor(reply["contentHash"].as_str().unwrap_or_default(), 0);
    Ok((tool.call(url, object(json!({ "cursor": cursor }))).await, missed > 1))
}

fn watch_name(tool: &ToolVisit, urls: &Json) -> String {
    json!([urls["url"], tool.arguments]).to_string()
}

/// Only the first page knows whether the page or the reader changed, so its `changed` and warnings are kept too.
fn prepend_page(earlier: &mut Object, later: &mut Object) {
    later["changed"] = earlier["changed"].take();
    let warnings = earlier.get("warnings").and_then(Json::as_array).into_iter().flatten();
    for warning in warnings.filter_map(Json::as_str) {
        flow::warn(later, warning);
    }
    for side in ["addedBlocks", "removedBlocks"] {
        let pages = [earlier["diff"][side].take(), later["diff"][side].take()];
        let blocks = pages.into_iter().filter_map(|page| serde_json::from_value::<Vec<Json>>(page).ok());
        later["diff"][side] = blocks.flatten().collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_diff_keeps_the_verdict_of_its_first_page() {
        let mut first =
            object(json!({ "changed": false, "warnings": ["reader_changed"], "diff": { "addedBlocks": [1] } }));
        let mut last = object(json!({ "changed": true, "diff": { "addedBlocks": [2] } }));
        prepend_page(&mut first, &mut last);
        assert_eq!(last["changed"], false);
        assert_eq!(last["warnings"], json!(["reader_changed"]));
        assert_eq!(last["diff"]["addedBlocks"], json!([1, 2]));
    }
}
