//! An HTML page, parsed once, and everything that can be asked of it.

use std::sync::OnceLock;

use doc::markdown::{draft::one_line, target};
use doc::{Block, BlockKind, Content, Link};
use rustc_hash::FxHashSet;
use url::Url;

use crate::css::{Paths, Selector};
use crate::dom::text::{plain_text, shown_text};
use crate::dom::{Dom, NodeId};
use crate::extract::{self, Selection, Verdict};
use crate::held::{self, HeldBack, More, Scripts, View};
use crate::markdown;

/// A page with fewer words than this around a frame is only its title.
const FRAME_TITLE_WORDS: usize = 12;

/// An HTML document, with what has been worked out about it so far.
#[derive(Debug)]
pub struct Html {
    dom: Dom,
    url: Url,
    /// What relative addresses are relative to.
    base: Url,
    main: OnceLock<Selection>,
    visible: OnceLock<Selection>,
    /// What the page lacks until a script shows it from its data.
    from_data: OnceLock<Vec<Block>>,
    scripts: Scripts,
    held_back: OnceLock<HeldBack>,
    next_page: OnceLock<Option<Url>>,
    kept: OnceLock<Content>,
    paths: OnceLock<Paths>,
}

impl Html {
    pub fn parse(text: &str, url: &Url) -> Self {
        let dom = Dom::parse(text);
        let declared =
            dom.elements("base").find_map(|base| dom.attr(base, "href")).and_then(|href| url.join(href).ok());
        let base = declared.filter(|base| base.scheme().starts_with("http") || base.scheme() == url.scheme());
        let base = base.unwrap_or_else(|| url.clone());
        Self {
            dom,
            url: url.clone(),
            base,
            main: OnceLock::new(),
            visible: OnceLock::new(),
            from_data: OnceLock::new(),
            scripts: Scripts::of(text),
            held_back: OnceLock::new(),
            next_page: OnceLock::new(),
            kept: OnceLock::new(),
            paths: OnceLock::new(),
        }
    }

    pub fn dom(&self) -> &Dom {
        &self.dom
    }

    pub fn verdict(&self) -> Verdict {
        match extract::verdict(&self.dom, self.main()) {
            Verdict::Usable if self.held_back().is_notice && self.blocks_from_data().is_empty() => Verdict::ScriptShell,
            Verdict::Usable if self.only_holds_a_frame() => Verdict::Thin,
            Verdict::Thin | Verdict::ScriptShell if !self.blocks_from_data().is_empty() => Verdict::Usable,
            verdict => verdict,
        }
    }

    /// The main content, rendered anew unless it was kept.
    pub fn content(&self) -> Content {
        self.kept.get().cloned().unwrap_or_else(|| self.render_main(self.main()))
    }

    /// The main content, held for a page that will be asked for it again.
    pub fn keep_content(&self) -> &Content {
        self.kept.get_or_init(|| self.render_main(self.main()))
    }

    pub fn main(&self) -> &Selection {
        self.main.get_or_init(|| {
            let main = extract::main_content(&self.dom);
            match held::revealed(&self.dom) {
                Some(roots) => main.with(&Selection::within(&self.dom, &roots, &[])),
                None => main,
            }
        })
    }

    pub fn held_back(&self) -> &HeldBack {
        self.held_back.get_or_init(|| HeldBack::of(&self.view()))
    }

    /// The ways to what the main content holds back.
    pub fn more(&self) -> Vec<More> {
        self.held_back().more(self.next_page())
    }

    /// The label of the button that refuses consent to tracking, on a wall or a banner.
    pub fn consent_refusal(&self) -> Option<String> {
        self.view().consent_refusal()
    }

    fn view(&self) -> View<'_> {
        View::new(&self.dom, self.main(), &self.base, &self.scripts)
    }

    pub fn visible(&self) -> &Selection {
        self.visible.get_or_init(|| Selection::within(&self.dom, &[self.dom.body()], &[]))
    }

    pub fn select(&self, selector: &Selector) -> Result<Vec<NodeId>, crate::SelectorError> {
        selector.find(&self.dom)
    }

    /// All that is visible under `roots`, less what is under `removed`.
    pub fn content_within(&self, roots: &[NodeId], removed: &[NodeId]) -> Content {
        self.render(&Selection::within(&self.dom, roots, removed))
    }

    /// The main content, less what is under `removed`.
    pub fn content_without(&self, removed: &[NodeId]) -> Content {
        self.render(&self.main().without(&self.dom, removed))
    }

    /// An element's text on one line, without the hidden parts of an element that is itself shown.
    pub fn text_of(&self, element: NodeId) -> String {
        let visible = self.visible();
        shown_text(&self.dom, element, |node| visible.keeps(node) || !visible.keeps(element))
    }

    pub fn selector_of(&self, element: NodeId) -> String {
        self.paths.get_or_init(|| Paths::new(&self.dom)).selector_of(&self.dom, element)
    }

    /// An address as the page writes it, made absolute.
    pub fn resolve(&self, href: &str) -> Option<Url> {
        self.base.join(href).ok()
    }

    /// The next page of the same article, thread or list.
    pub fn next_page(&self) -> Option<Url> {
        self.next_page.get_or_init(|| extract::next_page(&self.dom, &self.url, &self.base)).clone()
    }

    fn blocks_from_data(&self) -> &[Block] {
        self.from_data.get_or_init(|| {
            let Some(markup) = extract::missing_content(&self.dom, self.main()) else { return Vec::new() };
            let dom = Dom::parse(&markup);
            let blocks = markdown::render(&dom, &Selection::within(&dom, &[dom.body()], &[]), &self.base);
            blocks.into_iter().map(|block| Block { element: None, ..block }).collect()
        })
    }

    /// With what only the page's data holds, and the link to its next page.
    fn render_main(&self, selection: &Selection) -> Content {
        let mut content = self.render(selection);
        if !self.blocks_from_data().is_empty() {
            let shown: FxHashSet<_> = content.blocks.iter().map(|block| block.text.clone()).collect();
            content.blocks.extend(self.blocks_from_data().iter().filter(|block| !shown.contains(&block.text)).cloned());
        }
        if let Some(next) = self.next_page().and_then(|next| target::destination(&self.base, next.as_str())) {
            let target = format!("]({next})");
            if !content.blocks.is_empty() && !content.blocks.iter().any(|block| block.text.contains(&target)) {
                content.blocks.push(Block::new(BlockKind::Paragraph, format!("[Next page{target}")));
            }
        }
        content
    }

    fn render(&self, selection: &Selection) -> Content {
        let (title, meta) = extract::metadata(&self.dom, &self.url);
        Content { title, meta, blocks: markdown::render(&self.dom, selection, &self.base), feed: None }
    }

    /// Whether the content is in a frame from the page's own origin, which a browser would read.
    fn only_holds_a_frame(&self) -> bool {
        let dom = &self.dom;
        let is_shown_and_own = |frame| {
            let source = dom.attr(frame, "src").filter(|source| !source.trim().is_empty());
            source.and_then(|source| self.resolve(source)).is_some_and(|url| url.origin() == self.url.origin())
                && dom.attr(frame, "hidden").is_none()
        };
        let texts =
            dom.descendants(Dom::ROOT).filter(|&node| self.main().keeps(node)).filter_map(|node| dom.text(node));
        // Bytes too, for scripts that put no spaces between words.
        let mut words = texts.flat_map(str::split_whitespace).flat_map(|word| word.as_bytes().chunks(16));
        words.nth(FRAME_TITLE_WORDS - 1).is_none() && dom.elements("iframe").any(is_shown_and_own)
    }

    /// Where an immediate meta refresh leads, if that is to another page.
    pub fn refresh_target(&self) -> Option<Url> {
        let dom = &self.dom;
        let is_refresh =
            |meta| dom.attr(meta, "http-equiv").is_some_and(|name| name.trim().eq_ignore_ascii_case("refresh"));
        let is_live = |meta| !dom.ancestors(meta).any(|outer| matches!(dom.tag(outer), "noscript" | "template"));
        let meta = dom.elements("meta").find(|&meta| is_refresh(meta) && is_live(meta))?;
        let (delay, target) = dom.attr(meta, "content")?.trim().split_once([';', ',', ' '])?;
        let target = target.trim_start_matches([';', ',', ' ']);
        let named = target.split_once('=').filter(|(name, _)| name.trim().eq_ignore_ascii_case("url"));
        let target = self.resolve(named.map_or(target, |(_, target)| target).trim().trim_matches(['"', '\'']))?;
        let is_elsewhere = target[..url::Position::AfterQuery] != self.url[..url::Position::AfterQuery];
        (delay.parse::<f32>().ok()? < 1.0 && is_elsewhere).then_some(target)
    }

    /// Every link of the page, navigation included, in page order.
    pub fn links(&self) -> Vec<Link> {
        let dom = &self.dom;
        let link = |node| {
            let url = self.resolve(dom.attr(node, "href")?)?;
            let text = Some(plain_text(dom, node)).filter(|text| !text.is_empty());
            let label = || {
                let alt = || dom.descendants(node).find_map(|inner| dom.attr(inner, "alt"));
                dom.attr(node, "aria-label").or_else(|| dom.attr(node, "title")).or_else(alt).map(one_line)
            };
            Some(Link { url, text: text.or_else(label).unwrap_or_default() })
        };
        let elements = dom.descendants(Dom::ROOT).filter(|&node| matches!(dom.tag(node), "a" | "area"));
        elements.take(target::MAX_ADDRESS_BYTES / self.base.as_str().len()).filter_map(link).collect()
    }
}
