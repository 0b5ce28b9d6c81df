//! `postprocess`: a page's main content as blocks of Markdown.

use std::sync::Arc;

use flow::{Call, Failure, NoSettings, Operator, Work};
use formats::{Format, Page};

use super::{attempt::Attempt, pdf};
use crate::document::Document;

pub struct Postprocess;

impl Operator for Postprocess {
    const NAME: &'static str = "postprocess";
    const ABOUT: &'static str = "Turns a page's main content into blocks of Markdown, by its playbook if it has one.";
    type Settings = NoSettings;
    type Input = Attempt;
    type Output = Document;

    fn run(attempt: Attempt, _: NoSettings, call: Arc<Call>) -> Work<Document> {
        if attempt.format() != Some(Format::Pdf) {
            return Work::cpu(move || document(attempt.page()?, attempt));
        }
        // A PDF costs a process, so it is kept whether or not it is paged through.
        Work::io(async move {
            let page = match attempt.body.recall(&attempt.origin.final_url) {
                Some(page) => page,
                None => {
                    let content = pdf::read(&attempt, &call).await?;
                    let markdown_bytes = content.blocks.iter().map(|block| block.text.len()).sum();
                    let page = Arc::new(content.into());
                    attempt.body.keep(&attempt.origin.final_url, &page, markdown_bytes);
                    page
                }
            };
            flow::on_cpu(move || document(page, attempt)).await
        })
    }
}

fn document(page: Arc<Page>, mut attempt: Attempt) -> Result<Document, Failure> {
    if attempt.route.is_paging {
        page.keep_content();
    }
    let Attempt { route, origin, steps, notes, .. } = &mut attempt;
    let by_playbook =
        route.playbook.as_ref().and_then(|playbook| playbook.apply(page.html()?, &origin.final_url, steps, notes));
    let content = by_playbook.unwrap_or_else(|| page.content());
    if content.blocks.is_empty() {
        return Err(attempt.fail("thin_extract", "The page has no text"));
    }
    Ok(attempt.into_document(page, content))
}
