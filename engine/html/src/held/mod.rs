//! What a page holds back from one who only fetches it, and the ways to get at that.
//!
//! An ordinary page costs one look at each node of its main content. All else is done only for a likely find.

mod consent;
mod controls;
mod frames;
mod phrases;
mod revealed;
mod scripts;
#[cfg(test)]
mod tests;
mod view;
mod waiting;

use html5ever::{LocalName, local_name as tag};
use serde::Serialize;
use url::Url;

use self::controls::Controls;
pub use self::frames::Frame;
pub(crate) use self::revealed::revealed;
pub(crate) use self::scripts::Scripts;
use self::view::MAX_REACH;
pub(crate) use self::view::View;
use self::waiting::Notice;
use crate::dom::{Dom, NodeId};

/// Each find may cost a pass over the page, so the search ends at this many.
const MAX_FINDS: usize = 24;
/// Each row of tabs that is looked into may cost a pass over the page too.
const MAX_TAB_ROWS: usize = 64;

#[derive(Debug, Default)]
pub struct HeldBack {
    /// The page only says that it redirects, or that the browser will not do.
    pub is_notice: bool,
    pub is_consent_wall: bool,
    /// The page is short, and shows some sign of being such a notice.
    pub may_be_notice: bool,
    /// A place in its content waits for a script to fill it.
    pub has_placeholder: bool,
    /// In page order.
    pub controls: Vec<More>,
    pub frames: Vec<Frame>,
}

/// Something that the main content leads to.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct More {
    pub kind: Kind,
    pub label: String,
    #[serde(flatten)]
    pub way: Way,
}

impl More {
    pub fn scroll() -> Self {
        Self { kind: Kind::Scroll, label: "Endless list".into(), way: Way::Action("scroll".into()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NextPage,
    Button,
    Tab,
    Frame,
    Scroll,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    Url(Url),
    /// As occam_browse takes it.
    Action(String),
}

impl HeldBack {
    pub(crate) fn of(view: &View) -> Self {
        let notice = view.notice();
        let mut held = Self {
            is_notice: notice == Some(Notice::Certain),
            is_consent_wall: view.is_consent_wall(),
            may_be_notice: notice.is_some(),
            ..Self::default()
        };
        if let (Some(first), Some(last)) = (view.texts().next(), view.texts().next_back()) {
            held.search(view, first, last);
        } else {
            held.frames = view.dom.elements("iframe").take(MAX_FINDS).filter_map(|frame| view.frame(frame)).collect();
        }
        held
    }

    /// All that the content leads to, with what continues it first.
    pub(crate) fn more(&self, next_page: Option<Url>) -> Vec<More> {
        let next_page =
            next_page.map(|url| More { kind: Kind::NextPage, label: "Next page".into(), way: Way::Url(url) });
        let framed = |Frame { url, label, .. }: &Frame| More {
            kind: Kind::Frame,
            label: label.clone(),
            way: Way::Url(url.clone()),
        };
        let mut more: Vec<More> = Vec::new();
        for found in next_page.into_iter().chain(self.controls.iter().cloned()).chain(self.frames.iter().map(framed)) {
            if !more.iter().any(|known| known.way == found.way) {
                more.push(found);
            }
        }
        more
    }

    /// Looks from a little before the content's first text to a little after its last.
    fn search(&mut self, view: &View, first: NodeId, last: NodeId) {
        let dom = view.dom;
        let controls = Controls::new(view);
        let mut tab_rows = 0;
        let mut next = first.0.saturating_sub(MAX_REACH);
        let end = dom.end(Dom::ROOT).0.min(last.0 + MAX_REACH);
        while next < end && self.controls.len() + self.frames.len() < MAX_FINDS {
            let node = NodeId(next);
            next += 1;
            match dom.name(node) {
                None => {
                    let text = dom.text(node).unwrap_or_default();
                    self.has_placeholder = self.has_placeholder || view.is_placeholder(node, text);
                }
                Some(&(tag!("pre") | tag!("code") | tag!("math") | tag!("head"))) => next = dom.end(node).0,
                Some(&tag!("iframe")) => self.frames.extend(view.frame(node)),
                Some(name) => match role_of(dom, node) {
                    Some("tablist") if tab_rows < MAX_TAB_ROWS => {
                        tab_rows += 1;
                        self.controls.extend(controls.tabs(node, MAX_FINDS));
                        next = dom.end(node).0;
                    }
                    Some("busy") => self.has_placeholder = self.has_placeholder || view.is_busy(node),
                    role if may_be_button(name, role) && view.is_button(node) => {
                        self.controls.extend(controls.button(node))
                    }
                    _ => {}
                },
            }
        }
        self.controls.extend(controls.scroll(last));
    }
}

/// An element's role, or "busy" if it says that it is.
fn role_of(dom: &Dom, element: NodeId) -> Option<&str> {
    dom.named_attrs(element).find_map(|(name, value)| match *name {
        tag!("role") => Some(value),
        tag!("aria-busy") if value == "true" => Some("busy"),
        _ => None,
    })
}

fn may_be_button(name: &LocalName, role: Option<&str>) -> bool {
    role == Some("button") || matches!(*name, tag!("button") | tag!("a") | tag!("input"))
}
