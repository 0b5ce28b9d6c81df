//! `tally`: counts each read for its host in the failure atlas.

use std::sync::Arc;

use flow::{Call, Failure, NoSettings, Operator, Work};
use runtime::{CallContext, Document, parse_url};

pub struct Tally;

impl Operator for Tally {
    const NAME: &'static str = "tally";
    const ABOUT: &'static str = "Counts a read, or its failure, for its host in the failure atlas.";
    type Settings = NoSettings;
    type Input = Document;
    type Output = Document;

    fn run(document: Document, _: NoSettings, call: Arc<Call>) -> Work<Document> {
        call.services().atlas.record(&document.origin().url, None);
        Work::done(document)
    }

    fn on_failure(failure: Failure, call: Arc<Call>) -> Work<Document> {
        let code = failure.code;
        let url = failure.fields.get("url").and_then(|urls| parse_url(urls["url"].as_str()?).ok());
        if let Some(url) = url
            && !code.is_our_own()
        {
            call.services().atlas.record(&url, Some(code));
        }
        Work::Done(Err(failure))
    }
}
