use std::sync::Arc;

use flow::{Json, object};
use runtime::{Caller, Grants, Settings, sites::Wanted};
use serde_json::json;

use super::{
    Outcome, exit_code,
    index::{self, DAY_S, PageLimit, SITEMAP_PARTIAL},
    open_toolbox,
    read::remark,
};
use crate::{catalog::Catalog, terminal};

/// Answer a question from a whole site
///
/// The first question reads the pages under the URL's folder into an index, which later ones use.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  occamflow ask https://docs.python.org/3/ "how do I copy a folder with everything in it?"
  occamflow ask localhost:3000/docs/ rate limits --max-age 0"#)]
pub struct Ask {
    /// The site's front page, or a folder of it
    url: String,
    #[arg(required = true)]
    question: Vec<String>,
    /// Cap the answer at this many tokens
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(128..=2_000_000))]
    max_tokens: u32,
    /// Refresh an index that is older than this
    #[arg(long, value_name = "SECONDS", default_value_t = DAY_S)]
    max_age: u64,
    #[command(flatten)]
    limit: PageLimit,
    /// Print the whole reply as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Ask {
    pub async fn run(self, settings: Settings) -> Outcome {
        let toolbox = open_toolbox(settings, &mut Catalog::built_in(), |_| false)?;
        let caller = Caller::CommandLine(Arc::new(Grants::typing([self.url.as_str()])));
        let question = self.question.join(" ");
        let max_pages = self.limit.max_pages;
        // Indexing cannot go on in the background once the command ends, so it waits for all pages.
        let wanted =
            Wanted { url: self.url.clone(), focus_query: Some(question.clone()), max_age_s: self.max_age, max_pages };
        let reply = match index::fetch_pages(&wanted, &toolbox, &caller).await {
            Ok(_) => {
                let arguments = json!({
                    "url": self.url,
                    "focus_query": question,
                    "max_tokens": self.max_tokens,
                    "max_age_s": u32::MAX,
                    "max_pages": max_pages,
                });
                toolbox.call(&toolbox.plan("occam_ask")?, object(arguments), caller, None).await
            }
            Err(failure) => runtime::Toolbox::failure_reply(failure),
        };
        let reply = Json::from(reply);
        if self.json {
            terminal::say_verdict(&reply)?;
        } else {
            self.print(&reply)?;
        }
        Ok(if reply["failure"]["code"] == "invalid_arguments" { 2.into() } else { exit_code(reply["ok"] == true) })
    }

    fn print(&self, reply: &Json) -> Result<(), super::Stop> {
        let mut separator = "";
        for item in reply["items"].as_array().into_iter().flatten() {
            let text = |name: &str| item[name].as_str().unwrap_or_default();
            terminal::say(format_args!("{separator}Source: <{}>\n\n{}", text("url"), text("excerpt")))?;
            separator = "\n---\n\n";
        }
        let url = &*runtime::without_password(&self.url);
        if reply["ok"] == false {
            remark(url, reply);
            return Ok(());
        }
        let note = |text: &str| terminal::complain(format_args!("occamflow: {text}"));
        let count = |name: &str| reply["index"][name].as_u64().unwrap_or(0);
        let warns = |name: &str| reply["warnings"].as_array().is_some_and(|warnings| warnings.contains(&name.into()));
        for decision in reply["agentMeta"]["decisions"].as_array().into_iter().flatten() {
            match decision["action"].as_str() {
                Some("retry_later") if !warns("index_stale") => note(&format!(
                    "{} pages were searched by their words alone; `occamflow index add {url}` adds their meaning",
                    count("pending")
                )),
                Some("widen_index") => note(&format!("{} more links were left out by --max-pages", count("unvisited"))),
                _ => note(decision["reason"].as_str().unwrap_or_default()),
            }
        }
        if warns("sitemap_partial") {
            note(SITEMAP_PARTIAL);
        }
        if count("failed") > 0 {
            note(&format!("{} pages could not be read", count("failed")));
        }
        Ok(())
    }
}
