//! The sidecars that describe the whole page, whatever part of it a reply holds.

use doc::{Feed, outline::Outline, tokens::count_json};

use super::{Sidecars, TocEntry, Wanted, Within, list_tokens, truncate};
use crate::bisect::largest;

pub struct Summaries<'a> {
    toc: Vec<TocEntry>,
    feed: Option<&'a Feed>,
}

impl<'a> Summaries<'a> {
    pub fn new(page: &Outline, wanted: &Wanted<'a>) -> Self {
        let entry = |(index, level): (usize, u8)| TocEntry {
            level,
            text: page.title(index),
            anchor: page.anchor(index).into(),
            tokens: page.tokens(page.extent(index)),
        };
        let toc = if wanted.toc { page.contents().map(entry).collect() } else { Vec::new() };
        Self { toc, feed: wanted.feed }
    }

    /// The contents and the feed, cut to fit `room`.
    pub fn within(&self, room: usize) -> Within {
        let feed = self.feed.and_then(|feed| {
            let first = |items: usize| Feed { title: feed.title.clone(), items: feed.items[..items].to_vec() };
            let fits = |items: usize| count_json(&first(items)) <= room;
            fits(0).then(|| first(largest(feed.items.len(), fits)))
        });
        let feed_tokens = feed.as_ref().map_or(0, count_json);
        let mut toc = self.toc_levels_within(room - feed_tokens);
        let tokens = feed_tokens + truncate(&mut toc, room - feed_tokens);
        let was_cut = toc.len() < self.toc.len() || feed.as_ref() != self.feed;
        Within { sidecars: Sidecars { toc, feed, ..Sidecars::default() }, tokens, was_cut }
    }

    /// Drops the deepest levels until the rest fit, but never down to a lone title.
    fn toc_levels_within(&self, room: usize) -> Vec<TocEntry> {
        let mut toc = self.toc.clone();
        let deepest = toc.iter().map(|entry| entry.level).max().unwrap_or(0);
        for level in (2..=deepest).rev() {
            let shallower = toc.iter().filter(|entry| entry.level < level).count();
            if shallower == toc.len() {
                continue;
            }
            // An entry takes more than a token, which spares counting the longest lists.
            if shallower <= 1 || (toc.len() <= room && list_tokens(&toc) <= room) {
                break;
            }
            toc.retain(|entry| entry.level < level);
        }
        toc
    }
}
