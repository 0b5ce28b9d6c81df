//! What pages build out of plain elements and mark by class or role: formulas, callouts, tabs.

use super::Renderer;
use super::scripts::Shift;
use super::table::CELL_ROLES;
use crate::dom::listing::is_listing;
use crate::dom::text::plain_text;
use crate::dom::{Dom, NodeId};
use doc::markdown::inline::Style;

/// How many nodes before its first panel a row of tabs may start.
const MAX_TAB_ROW_REACH: u32 = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Widget {
    /// A typeset formula, with its source somewhere inside.
    Formula,
    /// Text that a script would have typeset.
    TexSource,
    Callout,
    CalloutTitle,
    TabList,
    TabPanel,
    Heading,
    /// An editor's lines of code, without a `<pre>`.
    Code,
    Struck,
    /// An exponent or an index, as word processors write it.
    Shifted(Shift),
    Table,
    Cell,
    /// Text whose line endings show.
    Lines,
    /// A remark in the margin, written in the middle of a sentence.
    Sidenote,
    /// A footnote that is stored in its sentence, behind its mark.
    InlineNote,
    /// The line numbers beside a listing.
    Gutter,
    /// A wiki's link to edit a section.
    EditLink,
}

impl Widget {
    pub fn of(dom: &Dom, node: NodeId) -> Option<Self> {
        let tag = dom.tag(node);
        match tag {
            "span" | "div" | "p" | "aside" | "section" | "ul" | "li" | "b" | "strong" | "small" => {}
            "mjx-container" => return Some(Self::Formula),
            "math-renderer" => return Some(Self::TexSource),
            _ => return None,
        }
        if tag == "div" && is_listing(dom, node) {
            return Some(Self::Code);
        }
        let widget = dom.attrs(node).find_map(|(name, value)| match (name, value) {
            ("class", _) => value.split_ascii_whitespace().find_map(Self::of_class),
            ("role", "tablist") => Some(Self::TabList),
            ("role", "tabpanel") => Some(Self::TabPanel),
            ("role", "table" | "grid") => Some(Self::Table),
            ("role", role) if CELL_ROLES.contains(&role) => Some(Self::Cell),
            ("role", "heading") => Some(Self::Heading),
            ("role", "doc-tip" | "doc-notice") => Some(Self::Callout),
            ("data-math" | "data-tex" | "data-latex", _) => Some(Self::Formula),
            ("style", _) if value.contains("line-through") => Some(Self::Struck),
            ("style", _) if tag == "span" && is_aligned(value, "super") => Some(Self::Shifted(Shift::Raised)),
            ("style", _) if tag == "span" && is_aligned(value, "sub") => Some(Self::Shifted(Shift::Lowered)),
            ("style", _) if super::code::is_preformatted(value) => {
                Some(if tag == "div" && value.contains("monospace") { Self::Code } else { Self::Lines })
            }
            _ => None,
        })?;
        if widget == Self::Table && tag == "ul" && dom.attr(node, "role").is_none() {
            return None;
        }
        if widget != Self::Struck && matches!(tag, "li" | "b" | "strong" | "small") {
            return None;
        }
        let needs_a_box = matches!(widget, Self::Callout | Self::Code);
        if needs_a_box && matches!(tag, "span" | "ul") { None } else { Some(widget) }
    }

    fn of_class(class: &str) -> Option<Self> {
        Some(match class {
            "katex"
            | "katex-display"
            | "mwe-math-element"
            | "MathJax"
            | "MathJax_Preview"
            | "MathJax_Display"
            | "MathJax_SVG"
            | "MathJax_SVG_Display"
            | "MathJax_CHTML"
            | "MJXc-display" => Self::Formula,
            "math" | "arithmatex" | "math-container" => Self::TexSource,
            "admonition" | "theme-admonition" | "admonitionblock" | "markdown-alert" | "notecard" | "custom-block"
            | "starlight-aside" => Self::Callout,
            "admonition-title" | "markdown-alert-title" | "custom-block-title" | "starlight-aside__title" => {
                Self::CalloutTitle
            }
            "tabbed-labels" => Self::TabList,
            "tabbed-block" => Self::TabPanel,
            "cm-content" | "CodeMirror-code" | "w3-code" | "mermaid" => Self::Code,
            "line-through" | "text-decoration-line-through" | "strikethrough" => Self::Struck,
            "whitespace-pre-wrap" | "whitespace-pre-line" => Self::Lines,
            "sidenote" | "marginnote" => Self::Sidenote,
            "mw-editsection" => Self::EditLink,
            "table" | "divTable" => Self::Table,
            _ if class.ends_with("tabular") => Self::Table,
            _ if class.ends_with("footnote") => Self::InlineNote,
            _ if class.ends_with("line-numbers") || class == "linenodiv" => Self::Gutter,
            _ => return None,
        })
    }
}

fn is_aligned(style: &str, position: &str) -> bool {
    style.split_once("vertical-align:").is_some_and(|(_, value)| value.trim_start().starts_with(position))
}

impl Renderer<'_> {
    pub(super) fn widget(&mut self, widget: Widget, node: NodeId) {
        match widget {
            Widget::Formula => self.formula(node),
            Widget::TexSource => {
                let outside = self.reads_tex.replace(true);
                self.children(node);
                self.reads_tex = outside;
            }
            Widget::Callout => self.quote(node),
            Widget::CalloutTitle => self.strong(node),
            Widget::TabList if self.label_panels(node) => {}
            Widget::TabList if self.dom.tag(node) == "ul" => self.list(node),
            Widget::TabList => self.children(node),
            Widget::TabPanel => self.tab_panel(node),
            Widget::Heading => {
                let level = self.dom.attr(node, "aria-level").and_then(|level| level.parse().ok()).unwrap_or(2u8);
                self.heading(level.clamp(1, 6), node);
            }
            Widget::Code => self.code_block(node, &[node]),
            Widget::Struck => self.styled(Style::Strike, node),
            Widget::Shifted(shift) => self.script(shift, node),
            Widget::Table => self.table(node),
            Widget::Cell => self.set_apart(node),
            Widget::Lines => {
                let outside = std::mem::replace(&mut self.shows_lines, true);
                self.children(node);
                self.shows_lines = outside;
            }
            Widget::Sidenote if self.dom.tag(node) == "span" => {
                self.inline.space();
                self.enclosed(["(", ")"], node);
            }
            Widget::Sidenote => self.children(node),
            Widget::InlineNote if self.inline_note(node) => {}
            Widget::Gutter if self.has_only_digits(node) => {}
            Widget::InlineNote | Widget::Gutter => self.children(node),
            Widget::EditLink => {}
        }
    }

    /// A row of tabs means little as text, so each label moves to the top of its panel, if each has one.
    fn label_panels(&mut self, list: NodeId) -> bool {
        let dom = self.dom;
        let is_label = |node| dom.attr(node, "role") == Some("tab") || dom.tag(node) == "label";
        let labels: Vec<_> = outermost(dom, list, dom.end(list), is_label).collect();
        let is_panel = |node| Widget::of(dom, node) == Some(Widget::TabPanel);
        let ends_search = |node| matches!(Widget::of(dom, node), Some(Widget::TabPanel | Widget::TabList));
        let scope = dom.ancestors(list).take(3).last().map_or(dom.end(list), |scope| dom.end(scope));
        let following = outermost(dom, NodeId(dom.end(list).0 - 1), scope, ends_search);
        let panels: Vec<_> = following.take_while(|&node| is_panel(node)).take(labels.len()).collect();
        let fits = !labels.is_empty() && panels.len() == labels.len();
        if fits {
            self.tab_labels.extend(panels.into_iter().zip(labels));
        }
        fits
    }

    fn tab_panel(&mut self, panel: NodeId) {
        let dom = self.dom;
        if !self.tab_labels.contains_key(&panel) {
            // The row itself is often dropped as navigation.
            let before = (panel.0.saturating_sub(MAX_TAB_ROW_REACH)..panel.0).rev().map(NodeId);
            let mut tabs =
                before.filter(|&node| matches!(Widget::of(dom, node), Some(Widget::TabPanel | Widget::TabList)));
            if let Some(list) = tabs.next()
                && Widget::of(dom, list) == Some(Widget::TabList)
                && !self.selection.keeps(list)
            {
                self.label_panels(list);
            }
        }
        if let Some(&label) = self.tab_labels.get(&panel)
            && self.texts(panel).any(|text| !text.trim().is_empty())
        {
            self.bold_text(&plain_text(dom, label));
            self.boundary();
        }
        self.children(panel);
    }
}

/// The nodes between `after` and `end` that pass `test`, but not those inside one that did.
pub fn outermost(dom: &Dom, after: NodeId, end: NodeId, test: impl Fn(NodeId) -> bool) -> impl Iterator<Item = NodeId> {
    let mut next = after.0 + 1;
    std::iter::from_fn(move || {
        let found = (next..end.0).map(NodeId).find(|&node| test(node))?;
        next = dom.end(found).0;
        Some(found)
    })
}
