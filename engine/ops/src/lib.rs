//! The operators that specs are made of, in folders named for what they do. No folder uses another.

mod compare;
mod crawl;
mod discover;
mod jobs;
mod playbook;
mod read;
mod rows;
mod shape;
mod site;
mod trust;

pub use self::compare::watch_cursor;

/// Every operator, and no spec yet.
pub fn library() -> flow::Library {
    let mut library = flow::Library::default();
    read::register(&mut library);
    shape::register(&mut library);
    rows::register(&mut library);
    trust::register(&mut library);
    compare::register(&mut library);
    discover::register(&mut library);
    playbook::register(&mut library);
    crawl::register(&mut library);
    site::register(&mut library);
    jobs::register(&mut library);
    library
}
