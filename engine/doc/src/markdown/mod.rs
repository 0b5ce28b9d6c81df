//! Writes Markdown in which a page's text stays text. Readers of every format make their blocks with this.

pub mod compose;
pub mod draft;
mod emphasis;
pub mod escape;
pub mod inline;
pub mod target;
pub mod tex;
