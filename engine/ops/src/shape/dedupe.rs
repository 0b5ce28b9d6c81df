//! `dedupe`: each text of a document once.

use std::sync::Arc;

use compare::{block_key, join};
use flow::{Call, NoSettings, Object, Operator, Work};
use runtime::Document;

pub struct Dedupe;

impl Operator for Dedupe {
    const NAME: &'static str = "dedupe";
    const ABOUT: &'static str = "Drops each block whose visible text came earlier in the document.";
    type Settings = NoSettings;
    type Input = Document;
    type Output = Document;

    fn run(mut document: Document, _: NoSettings, _: Arc<Call>) -> Work<Document> {
        Work::cpu(move || {
            let groups = join([document.blocks().iter().map(block_key)]);
            let mut firsts = groups.iter().map(|group| group.first().row).peekable();
            document.keep(Self::NAME, Object::new(), |index, _| firsts.next_if_eq(&index).is_some());
            Ok(document)
        })
    }
}
