use std::{
    fs::File,
    io::{self, Read as _},
    path::Path,
    sync::Arc,
};

use flow::{Code, Failure, Json, Object, object};
use futures_util::{StreamExt, stream};
use runtime::{Caller, Grants, Settings, Toolbox};
use serde_json::json;
use url::Url;

use super::{Outcome, exit_code, open_toolbox};
use crate::{catalog::Catalog, terminal};

const AT_ONCE: usize = 8;

/// Print pages as Markdown
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  occamflow read https://example.com
  occamflow read https://example.com/manual --focus "rate limits" --max-tokens 500
  occamflow read report.pdf
  curl -s https://example.com | occamflow read -"#)]
pub struct Read {
    /// URLs, local files, or - for stdin
    #[arg(required = true, value_name = "URL")]
    sources: Vec<String>,
    #[command(flatten)]
    options: ReadOptions,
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
        let filter = (self.focus.is_some() && self.max_tokens.is_none()).then_some(true);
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
        let toolbox = open_toolbox(settings, &mut Catalog::built_in(), |_| false)?;
        let tool = toolbox.plan("occam_transcode")?;
        let replies = stream::iter(&self.sources).map(|source| async {
            let (url, grants) = match locate(source, toolbox.services.net.config().max_response_bytes) {
                Ok(located) => located,
                Err(failure) => return Toolbox::failure_reply(failure.field("url", json!({ "url": source.as_str() }))),
            };
            let mut arguments = self.options.arguments();
            arguments.insert("url".into(), url.into());
            toolbox.call(&tool, arguments, Caller::CommandLine(Arc::new(grants)), None).await
        });
        let mut replies = replies.buffered(AT_ONCE).zip(stream::iter(&self.sources));
        let (mut all_read, mut misused, mut separator) = (true, false, "");
        while let Some((reply, source)) = replies.next().await {
            let reply = Json::from(reply);
            all_read &= reply["ok"] == true;
            misused |= reply["failure"]["code"] == "invalid_arguments";
            if self.json {
                terminal::say(&reply)?;
                continue;
            }
            if let Some(markdown) = reply["markdown"].as_str() {
                terminal::say(format_args!("{separator}{markdown}"))?;
                separator = "\n---\n\n";
            }
            remark(source, &reply);
        }
        Ok(if misused { 2.into() } else { exit_code(all_read) })
    }
}

/// What the Markdown alone does not say.
fn remark(source: &str, reply: &Json) {
    let text = |pointer| reply.pointer(pointer).and_then(Json::as_str).unwrap_or_default();
    if reply["ok"] == false {
        let (code, message, next) =
            (text("/failure/code"), text("/failure/message"), text("/agentMeta/decisions/0/reason"));
        terminal::complain(format_args!("occamflow: {source}: {code}: {message}\n  {next}"));
    }
    if reply["compile"]["truncated"] == true {
        let dropped = &reply["compile"]["omitted"]["tokensDropped"];
        terminal::complain(format_args!("occamflow: {source}: {dropped} tokens were left out"));
    }
    if reply["focus"]["status"] == "miss" {
        terminal::complain(format_args!("occamflow: {source}: nothing on the page matches the focus or fragment"));
    }
    for warning in reply["warnings"].as_array().into_iter().flatten().filter_map(Json::as_str) {
        terminal::complain(format_args!("occamflow: {source}: warning: {warning}"));
    }
}

/// The URL to read, and what typing `source` grants.
fn locate(source: &str, most_bytes: usize) -> Result<(String, Grants), Failure> {
    let unreadable =
        |error: io::Error| Failure::new(Code::InvalidArguments, format_args!("The file cannot be read: {error}"));
    let file_url = Url::parse(source).ok().filter(|url| url.scheme() == "file");
    let (path, fragment) = match &file_url {
        Some(url) => (url.to_file_path().unwrap_or_default(), url.fragment()),
        None => match source.rsplit_once('#').filter(|_| !Path::new(source).exists()) {
            Some((path, fragment)) => (path.into(), Some(fragment)),
            None => (source.into(), None),
        },
    };
    let (mut url, reader): (Url, Box<dyn io::Read>) = if path == Path::new("-") {
        (Url::parse("file:///-").expect("a valid URL"), Box::new(io::stdin()))
    } else if file_url.is_some() || path.exists() || !is_address(source) {
        let absolute = std::path::absolute(&path).map_err(unreadable)?;
        let url = Url::from_file_path(&absolute).map_err(|()| unreadable(io::ErrorKind::InvalidFilename.into()))?;
        (url, Box::new(File::open(&path).map_err(unreadable)?))
    } else {
        return Ok((source.to_owned(), Grants::typing([source])));
    };
    let mut body = Vec::new();
    reader.take(most_bytes as u64 + 1).read_to_end(&mut body).map_err(unreadable)?;
    if body.len() > most_bytes {
        let message = format!("The file is larger than the limit of {most_bytes} bytes (OCCAM_MAX_RESPONSE_BYTES)");
        return Err(Failure::new(Code::ResponseTooLarge, message));
    }
    let grants = Grants { bodies: [(url.clone(), body.into())].into(), ..Grants::default() };
    url.set_fragment(fragment);
    Ok((url.into(), grants))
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
