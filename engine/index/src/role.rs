//! What a page or a block is for. Most of a site mentions a subject that one entry is about.

use std::sync::LazyLock;

use doc::{Block, Content, links::searchable};
use regex::Regex;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use url::Url;

/// A page with more Markdown than this is a whole manual in one file.
const MAX_PAGE_BYTES: usize = 1 << 20;

static CHANGELOG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(change[-_ ]?logs?|release[-_ ]?notes?|what.?s[-_ ]?new)\b|\breleases?[-_/ ]v?\d")
        .expect("a valid pattern")
});
static ABOUT_A_VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\b(v?\d+\.\d+|changed|released)\b").expect("a valid pattern"));

/// In the order in which pages are embedded. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Entry = 0,
    /// Many pages in one, as llms-full.txt is.
    Compilation = 1,
    Changelog = 2,
    /// Links to entries: a table of contents, or an index.
    Listing = 3,
}

impl Role {
    pub fn of_page(url: &Url, content: &Content) -> Self {
        let bytes: usize = content.blocks.iter().map(|block| block.text.len()).sum();
        if CHANGELOG.is_match(url.path()) || CHANGELOG.is_match(&content.title) {
            Self::Changelog
        } else if url.path().ends_with("/llms-full.txt") || bytes > MAX_PAGE_BYTES {
            Self::Compilation
        } else {
            Self::Entry
        }
    }

    /// The role of a block on a page of this role.
    pub fn of_block(self, block: &Block) -> Self {
        if block.is_navigation() || is_table_of_links(block) { Self::Listing } else { self }
    }

    pub fn is_embedded(self) -> bool {
        matches!(self, Self::Entry | Self::Compilation)
    }

    /// What a passage's score is multiplied by.
    pub fn weight(self, wants_changes: bool) -> f32 {
        match self {
            Self::Entry => 1.0,
            Self::Changelog if wants_changes => 1.0,
            Self::Compilation => 0.85,
            Self::Changelog => 0.6,
            Self::Listing => 0.5,
        }
    }
}

/// Whether a changelog is as good a place as any to answer this.
pub(crate) fn asks_for_changes(question: &str) -> bool {
    CHANGELOG.is_match(question) || ABOUT_A_VERSION.is_match(question)
}

/// An index that is laid out in columns. Its Markdown is mostly the targets of its links.
fn is_table_of_links(block: &Block) -> bool {
    block.table_header().is_some() && 5 * searchable(&block.text).len() < 2 * block.text.len()
}

impl FromSql for Role {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let number = value.as_i64()?;
        let mut roles = [Self::Entry, Self::Compilation, Self::Changelog, Self::Listing].into_iter();
        roles.find(|&role| role as i64 == number).ok_or(FromSqlError::OutOfRange(number))
    }
}
