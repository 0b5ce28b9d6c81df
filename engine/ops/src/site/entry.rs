//! `index_entry`: what an index needs of a page.

use std::sync::Arc;

use flow::{Call, Code, Need, NoSettings, Operator, Work, on_cpu};
use formats::Format;
use runtime::{Attempt, Extras, sites::Entry};

pub struct IndexEntry;

impl Operator for IndexEntry {
    const NAME: &'static str = "index_entry";
    const ABOUT: &'static str = "A page's content, its links, and the validators with which to ask for it again.";
    const NEEDS: &'static [Need] = &[Extras::always(Extras::LINKS)];
    type Settings = NoSettings;
    type Input = Attempt;
    type Output = Entry;

    fn run(attempt: Attempt, _: NoSettings, call: Arc<Call>) -> Work<Entry> {
        if attempt.format().is_some_and(Format::needs_child) {
            return Work::io(async move {
                let document = attempt.clone().into_document_by_child(call).await?;
                on_cpu(move || Ok(Entry::new(&attempt, &document))).await
            });
        }
        Work::cpu(move || {
            let document = match attempt.clone().into_document(&call) {
                // A front page may be nothing but its menu.
                Err(failure) if failure.code == Code::ThinExtract => {
                    let page = attempt.page()?;
                    attempt.clone().with_content(&page, page.content(), &call)
                }
                outcome => outcome?,
            };
            Ok(Entry::new(&attempt, &document))
        })
    }
}
