//! From an attempt to a [`Document`], which no longer holds the page's DOM or body.

use std::sync::Arc;

use doc::Content;
use flow::{Call, Failure, on_cpu};
use formats::Page;

use super::{Attempt, child, frames};
use crate::{
    call::{CallContext, given_budget, usual_budget},
    values::{Document, Extras, Origin},
};

/// A page with fewer bytes of Markdown than this for each token of the budget is all but sure to fit it.
const MIN_BYTES_PER_TOKEN: usize = 2;

impl Attempt {
    /// The page's main content, by its playbook if it has one. Belongs on the CPU pool.
    pub fn into_document(self, call: &Call) -> Result<Document, Failure> {
        let page = self.page()?;
        self.main_content_of(&page, call)
    }

    /// The same, for a format that is read in a child process. That is dear, so the result is always kept.
    pub async fn into_document_by_child(self, call: Arc<Call>) -> Result<Document, Failure> {
        let url = &self.origin.final_url;
        let page = match self.body.recall(url) {
            Some(page) => page,
            None => {
                let content = child::read(&self, &call).await?;
                let bytes = markdown_bytes(&content);
                let page = Arc::new(content.into());
                self.body.keep(url, &page, bytes);
                page
            }
        };
        on_cpu(move || self.main_content_of(&page, &call)).await
    }

    fn main_content_of(mut self, page: &Arc<Page>, call: &Call) -> Result<Document, Failure> {
        if self.route.is_paging {
            page.keep_content();
        }
        let Self { route, origin, steps, notes, .. } = &mut self;
        let by_playbook =
            route.playbook.as_ref().and_then(|playbook| playbook.apply(page.html()?, &origin.final_url, steps, notes));
        let content = by_playbook.unwrap_or_else(|| {
            let mut content = page.content();
            frames::splice(&mut content.blocks, &self.frames);
            self.note_held_back(page);
            content
        });
        if content.blocks.is_empty() {
            return Err(self.too_thin("The page has no text"));
        }
        let bytes = markdown_bytes(&content);
        if may_be_paged(bytes, call) {
            self.body.keep(&self.origin.final_url, page, bytes);
        }
        Ok(self.with_content(page, content, call))
    }

    /// `content` is what was taken from `page`.
    pub fn with_content(self, page: &Page, mut content: Content, call: &Call) -> Document {
        // The body was masked as it came, but a PDF, a wide charset or markup inside a token hides a secret until now.
        if let Some(secrets) = self.route.request.secrets(&self.origin.final_url) {
            for text in content.blocks.iter_mut().map(|block| &mut block.text).chain([&mut content.title]) {
                if let Some(masked) = secrets.mask_text(text) {
                    *text = masked;
                    call.privacy().note_redaction();
                }
            }
        }
        let extras = extras(page, &content, call);
        let origin = Origin { backend: self.backend().to_owned(), ..self.origin };
        Document::new(origin, content, self.steps, self.notes).with_extras(extras)
    }
}

fn markdown_bytes(content: &Content) -> usize {
    content.blocks.iter().map(|block| block.text.len()).sum()
}

/// Whether the caller is likely to come back with a cursor.
fn may_be_paged(markdown_bytes: usize, call: &Call) -> bool {
    let budget = given_budget(call).or(usual_budget(call));
    let is_cut = budget.is_some_and(|budget| markdown_bytes > budget * MIN_BYTES_PER_TOKEN);
    is_cut && call.takes("cursor") && !call.arguments().contains_key("focus_query")
}

fn extras(page: &Page, content: &Content, call: &Call) -> Extras {
    let mut extras = Extras::default();
    if call.needs(Extras::LINKS) {
        extras.links = page.links();
    }
    if call.needs(Extras::SELECTORS) {
        let elements = content.blocks.iter().filter_map(|block| block.element);
        extras.selectors = elements.filter_map(|element| Some((element, page.selector_of(element)?))).collect();
    }
    if call.needs(Extras::ALL_TEXT)
        && let Some(html) = page.html()
    {
        let dom = html.dom();
        let texts = dom.descendants(dom.body()).filter_map(|node| dom.text(node).or(dom.attr(node, "alt")));
        extras.all_text = texts.collect::<Vec<_>>().join(" ");
    }
    extras
}
