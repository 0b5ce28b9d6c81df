//! Saying what a page that was read still holds back.

use doc::text::shortened;
use formats::Page;
use html::held::{HeldBack, Kind, More, Way};

use super::Attempt;

/// `more` is outside the budget, so it has to be short.
const MAX_MORE: usize = 6;
const MAX_LABEL_CHARS: usize = 60;

impl Attempt {
    /// Asks what an HTML page holds back. It is quick once the attempt has been judged.
    pub(super) fn held_back<T: Default>(&self, ask: impl FnOnce(&HeldBack) -> T) -> T {
        let page = self.page().ok();
        page.as_deref().and_then(Page::html).map(|html| ask(html.held_back())).unwrap_or_default()
    }

    /// Whether the page can be read as it came, but its scripts may make it another.
    pub(super) fn awaits_scripts(&self) -> bool {
        // No server sees a fragment, so only a script can show the page that it names.
        let has_route = net::hash_route(&self.origin.url).is_some();
        self.origin.backend != "browser"
            && self.held_back(|held| held.has_placeholder || held.may_be_notice || has_route)
    }

    pub(super) fn note_held_back(&mut self, page: &Page) {
        let Some(html) = page.html() else { return };
        if self.awaits_scripts() {
            self.notes.warn("scripts_not_run");
            if self.origin.backend == "http" && self.notes.get("recovery").is_none() {
                self.notes.decide("use_browser", "Scripts may add to this page: backend_policy browser runs them.");
            }
        } else if html.held_back().has_placeholder {
            self.notes.warn("still_loading");
        }

        let is_read = |url: &url::Url| {
            let mut frames = html.held_back().frames.iter().filter(|frame| frame.url == *url);
            frames.any(|frame| self.frames.iter().any(|read| read.element == frame.element.0))
        };
        let mut more = html.more();
        more.retain(|more| match (more.kind, &more.way) {
            (Kind::Frame, Way::Url(url)) => !is_read(url),
            (Kind::Scroll, _) => self.is_scrolled_to_end.is_none(),
            _ => true,
        });
        if self.is_scrolled_to_end == Some(false) {
            more.insert(0, More::scroll());
        }
        if more.len() > MAX_MORE {
            self.notes.set("moreOmitted", more.len() - MAX_MORE);
            more.truncate(MAX_MORE);
        }
        // The body was masked as it came, but markup inside a token hides a secret until now.
        let secrets = self.route.request.secrets(&self.origin.final_url);
        more.retain(|more| secrets.as_ref().is_none_or(|secrets| secrets.mask_text(&more.label).is_none()));
        for more in &mut more {
            more.label = shortened(&more.label, MAX_LABEL_CHARS);
        }
        if !more.is_empty() {
            self.notes.set("more", more);
        }
    }
}
