//! Source code, and data whose every character and line matters: one code block.

use doc::{Block, Content, markdown::compose};

use super::{Format, Read, Reader, never, text::verbatim};
use crate::{PageError, body::Body, charset::Declaration};

/// File extensions and subtypes of media types that name their own language.
const LANGUAGES: &str = "c cpp cs css diff go h ini java javascript js jsonl jsx kt lua ndjson patch php py python rb \
    rs sh sql swift tex toml ts tsx yaml yml";

pub(super) const READER: Reader = Reader {
    format: Format::Source,
    name: "source",
    has_signature: never,
    is_declared: |body| is_language(body.subtype()) && !body.is_binary(),
    // An address that ends in `.php` gives what the program wrote.
    is_named: |body| is_language(body.extension()) && body.extension() != "php",
    is_likely: never,
    read: Read::Text(read),
};

fn is_language(name: &str) -> bool {
    LANGUAGES.split(' ').any(|known| known == name)
}

fn read(body: &Body) -> Result<Content, PageError> {
    let language = if is_language(body.subtype()) { body.subtype() } else { body.extension() };
    Ok(fenced(&body.text(Declaration::None), language))
}

pub fn fenced(text: &str, language: &str) -> Content {
    Content { blocks: code(text, language).into_iter().collect(), ..Content::default() }
}

/// A `language` that is not one word is left out, since it comes from the body.
pub fn code(text: &str, language: &str) -> Option<Block> {
    let is_word = language.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_".contains(c));
    compose::code(if is_word { language } else { "" }, &verbatim(text))
}
