//! `postprocess`: a page's main content as blocks of Markdown.

use std::sync::Arc;

use flow::{Call, NoSettings, Operator, Work};
use formats::Format;
use runtime::{Attempt, Document};

pub struct Postprocess;

impl Operator for Postprocess {
    const NAME: &'static str = "postprocess";
    const ABOUT: &'static str = "Turns a page's main content into blocks of Markdown, by its playbook if it has one.";
    type Settings = NoSettings;
    type Input = Attempt;
    type Output = Document;

    fn run(attempt: Attempt, _: NoSettings, call: Arc<Call>) -> Work<Document> {
        if attempt.format().is_some_and(Format::needs_child) {
            return Work::io(attempt.into_document_by_child(call));
        }
        Work::cpu(move || attempt.into_document(&call))
    }
}
