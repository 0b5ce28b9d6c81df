//! `postprocess`: a page's main content as blocks of Markdown.

use std::sync::Arc;

use flow::{Call, Failure, NoSettings, Operator, Work};
use formats::{Format, Page};

use super::{attempt::Attempt, pdf};
use crate::{context::CallContext, document::Document};

pub struct Postprocess;

impl Operator for Postprocess {
    const NAME: &'static str = "postprocess";
    const ABOUT: &'static str = "Turns a page's main content into blocks of Markdown, by its playbook if it has one.";
    type Settings = NoSettings;
    type Input = Attempt;
    type Output = Document;

    fn run(attempt: Attempt, _: NoSettings, call: Arc<Call>) -> Work<Document> {
        if !attempt.format().is_some_and(Format::needs_child) {
            return Work::cpu(move || document(attempt.page()?, attempt, &call));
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
            flow::on_cpu(move || document(page, attempt, &call)).await
        })
    }
}

fn document(page: Arc<Page>, mut attempt: Attempt, call: &Call) -> Result<Document, Failure> {
    if attempt.route.is_paging {
        page.keep_content();
    }
    let Attempt { route, origin, steps, notes, .. } = &mut attempt;
    let by_playbook =
        route.playbook.as_ref().and_then(|playbook| playbook.apply(page.html()?, &origin.final_url, steps, notes));
    let mut content = by_playbook.unwrap_or_else(|| page.content());
    // The body was masked as it came, but a PDF, a wide charset or markup inside a token hides a secret until now.
    if let Some(secrets) = route.request.secrets(&origin.final_url) {
        for text in content.blocks.iter_mut().map(|block| &mut block.text).chain([&mut content.title]) {
            if let Some(masked) = secrets.mask_text(text) {
                *text = masked;
                call.privacy().note_redaction();
            }
        }
    }
    if content.blocks.is_empty() {
        return Err(attempt.fail("thin_extract", "The page has no text"));
    }
    Ok(attempt.into_document(page, content))
}
