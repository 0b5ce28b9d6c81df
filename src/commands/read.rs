use std::{
    io::{self, BufRead},
    iter,
    path::{Path, PathBuf},
    sync::Arc,
};

use archive::{Found, SavedPage};
use flow::{Code, Failure, Json, Object, object};
use futures_util::{Stream, StreamExt, stream};
use runtime::{Caller, Grants, Settings, Toolbox, jobs::ToolVisit};
use serde_json::json;
use url::Url;

use super::{Outcome, Stop, exit_code, open_toolbox_on, recording::RecordingOptions};
use crate::{catalog::Catalog, terminal};

const MAX_PAGES_AT_ONCE: usize = 8;

/// Print pages as Markdown
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  occamflow read https://example.com
  occamflow read https://example.com/manual --focus "rate limits" --max-tokens 500
  occamflow read report.pdf
  occamflow read crawl.warc.gz --json
  curl -s https://example.com | occamflow read - --url https://example.com"#)]
pub struct Read {
    /// URLs, local files, folders, WARC files, or - for stdin
    #[arg(required = true, value_name = "URL")]
    sources: Vec<String>,
    /// Where the one file or stdin came from, which its links are resolved against
    #[arg(long, value_name = "URL", value_parser = runtime::parse_url)]
    url: Option<Url>,
    #[command(flatten)]
    options: ReadOptions,
    #[command(flatten)]
    recording: RecordingOptions,
    /// Print each whole reply as a line of JSON
    #[arg(long)]
    json: bool,
}

/// The arguments of occam_transcode that commands have a flag for.
#[derive(clap::Args)]
pub struct ReadOptions {
    /// Keep what answers this question
    #[arg(long, value_name = "QUESTION")]
    pub focus: Option<String>,
    /// Cap each page at this many tokens
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(128..=2_000_000))]
    max_tokens: Option<u32>,
    /// Read with a saved session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Any other arguments of occam_transcode, as a JSON object
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Object>(text))]
    args: Option<Object>,
}

impl ReadOptions {
    pub fn arguments(&self) -> Object {
        // With no budget to choose for, a focus would otherwise change nothing.
        let filter = if self.focus.is_some() && self.max_tokens.is_none() { Some(true) } else { None };
        let mut arguments = object(json!({
            "focus_query": self.focus,
            "fit_markdown": filter,
            "max_tokens": self.max_tokens,
            "session_profile": self.session,
        }));
        arguments.extend(self.args.clone().unwrap_or_default());
        arguments
    }
}

impl Read {
    pub async fn run(self, settings: Settings) -> Outcome {
        if self.url.is_some() && !matches!(&self.sources[..], [source] if is_one_local_page(source)) {
            return Err(Stop::usage("--url goes with one page, from a file or stdin"));
        }
        let transport = self.recording.open(&settings)?;
        let toolbox = open_toolbox_on(transport.clone(), settings, &mut Catalog::built_in(), |_| false)?;
        let max_bytes = toolbox.services.net.config().max_response_bytes;
        let tool = ToolVisit {
            tool: toolbox.plan("occam_transcode")?,
            toolbox,
            arguments: self.options.arguments(),
            caller: Caller::CommandLine(Arc::default()),
        };
        let pages = self.sources.iter().flat_map(|source| pages_of(source, max_bytes));
        let replies = stream::iter(pages).map(async |(name, page)| {
            let reply = self.read(&tool, &name, page).await;
            (name, reply)
        });
        let outcome = self.show_all(replies.buffered(MAX_PAGES_AT_ONCE)).await;
        self.recording.finish(&transport)?;
        outcome
    }

    /// A closed stdout ends the reading, and the exit code is that of the pages so far.
    async fn show_all(&self, replies: impl Stream<Item = (String, Object)>) -> Outcome {
        let mut replies = std::pin::pin!(replies);
        let mut all_read = true;
        let mut misused = false;
        let mut separator = "";
        while let Some((source, reply)) = replies.next().await {
            let reply = Json::from(reply);
            all_read &= reply["ok"] == true;
            misused |= reply["failure"]["code"] == "invalid_arguments";
            match self.show(&source, &reply, separator) {
                Err(Stop::Quiet) => break,
                shown => shown?,
            }
            if reply["markdown"].is_string() {
                separator = "\n---\n\n";
            }
        }
        Ok(if misused { 2.into() } else { exit_code(all_read) })
    }

    fn show(&self, source: &str, reply: &Json, separator: &str) -> Result<(), Stop> {
        if self.json {
            return terminal::say(reply);
        }
        if let Some(markdown) = reply["markdown"].as_str() {
            terminal::say(format_args!("{separator}{markdown}"))?;
        }
        remark(source, reply);
        Ok(())
    }

    async fn read(&self, tool: &ToolVisit, name: &str, page: Page) -> Object {
        match page {
            Page::Remote => {
                let caller = Caller::CommandLine(Arc::new(Grants::typing([name])));
                ToolVisit { caller, ..tool.clone() }.visit(name).await.reply
            }
            Page::Saved(mut page) => {
                if let Some(url) = &self.url {
                    page.came_from(url.clone());
                }
                tool.read_saved(*page).await
            }
            Page::Unreadable(cause) => {
                let failure = Failure::new(Code::InvalidArguments, format_args!("The file cannot be read: {cause}"));
                Toolbox::failure_reply(failure.field("url", json!({ "url": name })))
            }
        }
    }
}

/// Says on stderr what the Markdown alone does not.
pub fn remark(source: &str, reply: &Json) {
    for line in remarks(source, reply) {
        terminal::complain(line);
    }
}

fn remarks(source: &str, reply: &Json) -> Vec<String> {
    let text = |pointer| reply.pointer(pointer).and_then(Json::as_str).unwrap_or_default();
    let mut notes = Vec::new();
    if reply["ok"] == false {
        let code = text("/failure/code");
        let message = text("/failure/message");
        let next = text("/agentMeta/decisions/0/reason");
        notes.push(format!("{code}: {message}\n  {next}"));
    }
    if reply["compile"]["truncated"] == true {
        notes.push(format!("{} tokens were left out", reply["compile"]["omitted"]["tokensDropped"]));
    }
    if reply["focus"]["status"] == "miss" {
        notes.push("nothing on the page matches the focus or fragment".to_owned());
    }
    for more in reply["more"].as_array().into_iter().flatten() {
        let way = more.get("url").unwrap_or(&more["action"]);
        notes.push(format!("the page holds more: {}, by {way}", more["label"]));
    }
    for warning in reply["warnings"].as_array().into_iter().flatten().filter_map(Json::as_str) {
        notes.push(format!("warning: {warning}"));
    }
    let source = runtime::without_password(source);
    notes.iter().map(|note| format!("occamflow: {source}: {note}")).collect()
}

enum Page {
    Remote,
    Saved(Box<SavedPage>),
    Unreadable(io::Error),
}

type NamedPages = Box<dyn Iterator<Item = (String, Page)>>;

/// The pages that a source stands for, each with the name that messages give it.
fn pages_of(source: &str, max_bytes: usize) -> NamedPages {
    let only = |page| Box::new(iter::once((source.to_owned(), page)));
    let Some((path, fragment)) = local_path(source) else { return only(Page::Remote) };
    if holds_several(&path) {
        return match std::path::absolute(&path) {
            Ok(root) => pages_below(root, max_bytes),
            Err(error) => only(Page::Unreadable(error)),
        };
    }
    only(match one_page(&path, max_bytes) {
        Ok(mut page) => {
            page.url.set_fragment(fragment.as_deref());
            Page::Saved(page.into())
        }
        Err(error) => Page::Unreadable(error),
    })
}

fn holds_several(path: &Path) -> bool {
    path.is_dir() || archive::warc::is_warc(path)
}

fn is_one_local_page(source: &str) -> bool {
    local_path(source).is_some_and(|(path, _)| !holds_several(&path))
}

/// The path and the fragment, unless the source is an address.
fn local_path(source: &str) -> Option<(PathBuf, Option<String>)> {
    if let Some(url) = Url::parse(source).ok().filter(|url| url.scheme() == "file") {
        return Some((url.to_file_path().unwrap_or_default(), url.fragment().map(str::to_owned)));
    }
    let (path, fragment) = match source.rsplit_once('#') {
        Some((path, fragment)) if !Path::new(source).exists() => (path, Some(fragment.to_owned())),
        _ => (source, None),
    };
    if path == "-" || Path::new(path).exists() || !is_address(source) { Some((path.into(), fragment)) } else { None }
}

fn one_page(path: &Path, max_bytes: usize) -> io::Result<SavedPage> {
    if path != "-" {
        let url = archive::file_url(&std::path::absolute(path)?)?;
        return Ok(SavedPage::of_file(std::fs::File::open(path)?, url, max_bytes));
    }
    let mut stdin = io::stdin().lock();
    if stdin.fill_buf()?.starts_with(b"WARC/1.") {
        return Err(io::Error::other("a WARC file is read by its name, not from stdin"));
    }
    Ok(SavedPage::of_file(stdin, Url::parse("file:///-").expect("a valid URL"), max_bytes))
}

fn pages_below(root: PathBuf, max_bytes: usize) -> NamedPages {
    let name = root.display().to_string();
    Box::new(archive::files_in(root, Vec::new()).flat_map(move |path| -> NamedPages {
        match path.and_then(|path| archive::pages_in(&path, max_bytes)) {
            Ok(found) => Box::new(found.filter_map(|found| match found {
                Found::Page(page) => Some((page.url.to_string(), Page::Saved(page))),
                Found::Other => None,
            })),
            Err(error) => Box::new(iter::once((name.clone(), Page::Unreadable(error)))),
        }
    }))
}

/// A missing `notes.md` is a mistyped file far more often than a host in Moldova, so its name is sent nowhere.
fn is_address(source: &str) -> bool {
    const FILE_ENDINGS: &str =
        "htm html xhtml md txt json xml rss atom csv tsv ipynb pdf doc docx xls xlsx ppt pptx odt ods odp rtf epub";
    let is_file_ending = |end: &str| FILE_ENDINGS.split(' ').any(|known| known == end);
    let ends_like_a_file =
        |url: Url| url.host_str().and_then(|host| host.rsplit('.').next()).is_some_and(is_file_ending);
    source.contains("://") || runtime::parse_url(source).is_ok_and(|url| !ends_like_a_file(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remark_leaves_out_the_password_of_its_url() {
        let lines = remarks("http://ann:plum42@example.com/", &json!({"ok": true, "warnings": ["page_changed"]}));
        assert_eq!(lines, ["occamflow: http://ann@example.com/: warning: page_changed"]);
    }
}
