//! Feeds html5ever's tree builder, skipping what is never read and bounding the depth.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use html5ever::interface::{NodeOrText, create_element};
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{Tag, TagKind, Token, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use html5ever::{LocalName, QualName, local_name, ns};
use htmlize::Context;
use rustc_hash::FxHashMap;

use super::builder::{Handle, Tree};
use super::scanner::{CONTAINERS, Piece, Scanner};
use super::sink::Sink;
use super::streamed::Streamed;
use super::{Dom, MAX_DEPTH, masked};

/// More elements than this from one token are unclosed formatting tags, reopened in block after block.
const MAX_REOPENED: u32 = 12;
/// Once a page has this many implied elements, no more formatting is reopened: a few in each block add up too.
const MAX_IMPLIED: usize = 100_000;

pub(super) fn parse(html: &str) -> Dom {
    let tree = RefCell::new(Tree::for_input(html));
    let document = TreeBuilder::new(Sink { tree: &tree, document: 0 }, options());
    let (noscripts, streamed) = Parser::new(document, html).run();
    // Each `<noscript>` is parsed apart, so that a tag left open in it cannot swallow the page.
    for (noscript, markup) in noscripts {
        let sink = Sink { tree: &tree, document: noscript };
        let context = create_element(&sink, QualName::new(None, ns!(html), local_name!("div")), Vec::new());
        Parser::new(TreeBuilder::new_for_fragment(sink, context, None, options()), markup).run();
        tree.borrow_mut().unwrap_child(noscript);
    }
    let mut tree = tree.into_inner();
    tree.attach_shadows();
    streamed.apply(&mut tree);
    tree.flatten()
}

/// Doctypes are not read, and this keeps their absence from meaning quirks mode.
pub(super) fn options() -> TreeBuilderOpts {
    TreeBuilderOpts { iframe_srcdoc: true, ..Default::default() }
}

struct Parser<'a, 'tree> {
    scanner: Scanner<'a>,
    builder: TreeBuilder<Handle, Sink<'tree>>,
    /// Making an atom costs a slow hash, and for an unusual name a global lock.
    atoms: FxHashMap<&'a str, LocalName>,
    /// An element at the depth limit, to be closed before the next one opens.
    too_deep: Option<(Handle, LocalName)>,
    noscripts: Vec<(Handle, &'a str)>,
    streamed: Streamed<'a>,
}

impl<'a, 'tree> Parser<'a, 'tree> {
    fn new(builder: TreeBuilder<Handle, Sink<'tree>>, html: &'a str) -> Self {
        Self {
            scanner: Scanner::new(html),
            builder,
            atoms: FxHashMap::default(),
            too_deep: None,
            noscripts: Vec::new(),
            streamed: Streamed::default(),
        }
    }

    /// Returns the `<noscript>` elements met, each with its markup, and what was streamed.
    fn run(mut self) -> (Vec<(Handle, &'a str)>, Streamed<'a>) {
        let mut was_container = false;
        while let Some(piece) =
            self.scanner.next(|| self.builder.adjusted_current_node_present_but_not_in_html_namespace())
        {
            let is_container =
                matches!(piece, Piece::Start { name, .. } | Piece::End { name } if CONTAINERS.contains(&name));
            let follows_container = std::mem::replace(&mut was_container, is_container);
            match piece {
                Piece::Text(text) if follows_container && self.scanner.indents_container(text) => {}
                Piece::Text(text) => self.text(&decode(text, Context::General)),
                Piece::CData(text) => self.text(&unix_lines(text)),
                Piece::Start { name, self_closing } => self.open(name, self_closing),
                Piece::End { name } => {
                    let name = atom(&mut self.atoms, name);
                    self.too_deep.take_if(|(_, open)| *open == name);
                    self.close(name);
                }
                Piece::Comment(comment) if self.streamed.ends_stand_in(comment, self.newest()) => {
                    self.scanner.attributes.clear();
                    self.open("template", false);
                    self.close(local_name!("template"));
                }
                Piece::Comment(_) | Piece::Other => {}
            }
        }
        let _ = self.builder.process_token(Token::EOFToken, 1);
        (self.noscripts, self.streamed)
    }

    fn newest(&self) -> Handle {
        self.builder.sink.tree.borrow().newest()
    }

    fn text(&self, text: &str) {
        let before = self.newest();
        let _ = self.builder.process_token(Token::CharacterTokens(text.into()), 1);
        self.forget_reopened(before);
    }

    fn close(&self, name: LocalName) {
        let tag =
            Tag { kind: TagKind::EndTag, name, self_closing: false, attrs: vec![], had_duplicate_attributes: false };
        let _ = self.builder.process_token(Token::TagToken(tag), 1);
    }

    fn open(&mut self, name: &'a str, self_closing: bool) {
        let name = atom(&mut self.atoms, name);
        if matches!(name, local_name!("a") | local_name!("span"))
            && let Some(text) = masked::text(&self.scanner.attributes)
            && self.scanner.skip_plain_element(&name)
        {
            return self.text(&text);
        }
        if self.too_deep.as_ref().is_some_and(|(element, open)| *open == name && *element == self.newest()) {
            return;
        }
        if let Some((_, open)) = self.too_deep.take() {
            self.close(open);
        }
        let attributes = self.scanner.attributes.iter();
        let attributes = attributes.map(|&(key, value)| {
            let key = atom(&mut self.atoms, key);
            let unmasked = if key == local_name!("href") { masked::link(value) } else { None };
            (key, unmasked.map_or_else(|| decode(value, Context::Attribute), Cow::Owned))
        });
        let attrs = self.builder.sink.tree.borrow_mut().check_in(attributes);
        let tag =
            Tag { kind: TagKind::StartTag, name: name.clone(), self_closing, attrs, had_duplicate_attributes: false };

        let before = self.newest();
        match self.builder.process_token(Token::TagToken(tag), 1) {
            TokenSinkResult::RawData(kind) => self.raw_text(&name, kind),
            TokenSinkResult::Plaintext => {
                let rest = self.scanner.take_rest();
                self.text(&unix_lines(rest));
            }
            _ => {
                if name == local_name!("svg") && !self_closing {
                    self.keep_drawing_title(before);
                    self.scanner.skip_drawing();
                }
                if name == local_name!("input") {
                    self.show_value();
                }
                if self.builder.sink.tree.borrow().depth(self.newest()) >= MAX_DEPTH && name != local_name!("br") {
                    self.too_deep = Some((self.newest(), name));
                }
                self.forget_reopened(before);
            }
        }
    }

    fn keep_drawing_title(&self, before: Handle) {
        let mut tree = self.builder.sink.tree.borrow_mut();
        // In a frameset, for one, the tag makes no element.
        let is_made = tree.newest() > before && tree.get(tree.newest()).name == local_name!("svg");
        if is_made && let Some(title) = self.scanner.peek_title() {
            tree.keep_source(&decode(title, Context::General));
        }
    }

    /// A field that cannot be typed into is there to show its value, such as a command to copy.
    fn show_value(&self) {
        let mut tree = self.builder.sink.tree.borrow_mut();
        let input = tree.newest();
        let shows_text = matches!(tree.attribute(input, "type"), None | Some("text" | "url"));
        if shows_text
            && tree.attribute(input, "readonly").is_some()
            && let Some(value) = tree.attribute(input, "value")
        {
            let value = value.into();
            tree.insert(input, 0, NodeOrText::AppendText(value));
        }
    }

    fn raw_text(&mut self, name: &LocalName, kind: RawKind) {
        let holds_data = |&(key, value): &(&str, &str)| {
            key.eq_ignore_ascii_case("type") && (value.contains("ld+json") || value.starts_with("math/"))
        };
        let holds_json = |&(key, value): &(&str, &str)| key.eq_ignore_ascii_case("type") && value == "application/json";
        let keep_source = |text| self.builder.sink.tree.borrow_mut().keep_source(text);
        let text = self.scanner.take_raw_text(name);
        match *name {
            local_name!("noscript") => self.noscripts.push((self.newest(), text)),
            local_name!("script") if self.scanner.attributes.iter().any(holds_data) => self.text(text),
            local_name!("script") if self.scanner.attributes.iter().any(holds_json) => keep_source(text),
            local_name!("style") => keep_source(text),
            local_name!("script") => self.streamed.read_script(text),
            local_name!("xmp") => self.text(&unix_lines(text)),
            _ if kind == RawKind::Rcdata => self.text(&decode(text, Context::General)),
            _ => {}
        }
    }

    /// Closes what the tree builder has just reopened, if that would make the tree far larger than the page.
    fn forget_reopened(&self, before: Handle) {
        let newest = self.newest();
        let created = newest - before;
        if created <= 1 {
            return;
        }
        let tree = self.builder.sink.tree;
        tree.borrow_mut().implied += created as usize - 1;
        let tags = |nodes: Range<Handle>| nodes.rev().filter_map(|node| tree.borrow().tag(node));
        if created > MAX_REOPENED {
            tags(before + MAX_REOPENED / 2..newest + 1).for_each(|name| self.close(name));
        } else if tree.borrow().implied > MAX_IMPLIED {
            tags(before + 1..newest).filter(is_formatting).for_each(|name| self.close(name));
        }
    }
}

/// The standard's formatting elements, which are opened again in each block until their end tag comes.
fn is_formatting(name: &LocalName) -> bool {
    matches!(
        &**name,
        "a" | "b" | "big" | "code" | "em" | "font" | "i" | "nobr" | "s" | "small" | "strike" | "strong" | "tt" | "u"
    )
}

fn atom<'a>(atoms: &mut FxHashMap<&'a str, LocalName>, name: &'a str) -> LocalName {
    // The most common names need no hash.
    match name {
        "a" => local_name!("a"),
        "p" => local_name!("p"),
        "li" => local_name!("li"),
        "id" => local_name!("id"),
        "div" => local_name!("div"),
        "span" => local_name!("span"),
        "href" => local_name!("href"),
        "class" => local_name!("class"),
        "ul" => local_name!("ul"),
        "img" => local_name!("img"),
        "src" => local_name!("src"),
        "type" => local_name!("type"),
        "style" => local_name!("style"),
        "button" => local_name!("button"),
        "script" => local_name!("script"),
        _ => match atoms.get(name) {
            Some(known) => known.clone(),
            None => atoms.entry(name).or_insert(name.to_ascii_lowercase().into()).clone(),
        },
    }
}

fn decode(text: &str, context: Context) -> Cow<'_, str> {
    match memchr::memchr3(b'&', b'\r', 0, text.as_bytes()) {
        Some(_) => htmlize::unescape_in(unix_lines(text), context),
        None => text.into(),
    }
}

/// With every line ending in LF, and no NUL.
fn unix_lines(text: &str) -> Cow<'_, str> {
    match memchr::memchr2(b'\r', 0, text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "").into(),
        None => text.into(),
    }
}
