//! The frames in a page's content that may hold text.

use doc::markdown::draft::one_line;
use url::Url;

use super::view::View;
use crate::dom::NodeId;

/// A smaller frame holds a button or a tracker.
const MIN_SIDE_PIXELS: u32 = 60;
/// The widths and heights that advertisements are sold in.
const AD_SIZES: [[u32; 2]; 7] = [[300, 250], [336, 280], [728, 90], [970, 250], [300, 600], [160, 600], [320, 100]];
const MAX_URL_BYTES: usize = 500;

#[derive(Clone, Debug)]
pub struct Frame {
    pub element: NodeId,
    pub url: Url,
    /// Its title, or else its host.
    pub label: String,
}

impl View<'_> {
    pub(super) fn frame(&self, element: NodeId) -> Option<Frame> {
        let dom = self.dom;
        let mut sources = ["data-src", "src"].into_iter().filter_map(|name| dom.attr(element, name));
        let url = self.base.join(sources.find(|source| !source.trim().is_empty())?).ok()?;
        let size = ["width", "height"].map(|side| dom.attr(element, side)?.trim_end_matches("px").parse::<u32>().ok());
        let is_too_small = size.iter().flatten().any(|&side| side < MIN_SIDE_PIXELS);
        let is_advertisement = AD_SIZES.iter().any(|sold| sold.map(Some) == size);
        let is_pictorial = dom.attr(element, "allowfullscreen").is_some()
            || dom
                .attr(element, "allow")
                .is_some_and(|allowed| allowed.contains("autoplay") || allowed.contains("media"))
            || ["video", "player", "/maps"].iter().any(|word| url[..url::Position::AfterPath].contains(word));
        let is_foreign = url.origin() != self.base.origin();
        let may_hold_text = url.scheme().starts_with("http")
            && url.as_str().len() <= MAX_URL_BYTES
            && !is_too_small
            && !(is_foreign && (is_advertisement || is_pictorial));
        let is_in_content =
            || self.follows_content(element) || (!is_foreign && (self.precedes_content(element) || self.is_empty()));
        if !may_hold_text || !self.is_shown(element) || !is_in_content() {
            return None;
        }
        let title = dom.attr(element, "title").map(one_line).filter(|title| !title.is_empty());
        let label = title.unwrap_or_else(|| url.host_str().unwrap_or_default().to_owned());
        Some(Frame { element, url, label })
    }
}
