//! Applies a page's own `<style>` elements, as far as they decide what is seen.
//!
//! A rule is dropped at the first class or id that the page does not have, which is the end of most. The others are
//! filed under the element that they are about, and parsed only when one of that kind may be hidden.

use std::cell::{Cell, OnceCell};
use std::hash::BuildHasher;

use html5ever::local_name as tag;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use selectors::context::SelectorCaches;

use super::media::is_for_screen;
use super::sheet::Scope;
use super::style::Style;
use super::{MAX_STEPS, Selector, sheet};
use crate::dom::{Dom, NodeId};

/// After this many tries of a rule and moves through the tree, a page's remaining elements go unstyled.
const MAX_STYLE_STEPS: u32 = 3_000_000;
/// Of the rules that could match on a page, later ones are not kept.
const MAX_RULES: usize = 50_000;

/// Words for a state that a click, a scroll or a script brings about or ends.
#[rustfmt::skip]
const STATES: &[&str] = &[
    "open", "opened", "active", "show", "shown", "showing", "visible", "expanded", "checked", "target", "selected",
    "current", "revealed", "animated", "loaded", "ready", "collapsed", "closed", "inactive", "loading", "cloak",
];

/// The hash of a class, an id, a tag or an attribute's name. The selector itself settles any clash.
type Key = u32;

/// For a rule whose subject has none of those.
const ANY: Key = 0;

struct Rule {
    source: String,
    style: Style,
    is_layered: bool,
    /// Whether it shows something once the page is in another state, as `.item.open .answer` does, or
    /// once a container has some size.
    awaits_state: bool,
    selector: OnceCell<Option<Selector>>,
}

#[derive(Default)]
struct Bucket {
    may_hide: bool,
    rules: Vec<usize>,
}

pub struct Cascade<'a> {
    dom: &'a Dom,
    rules: Vec<Rule>,
    buckets: FxHashMap<Key, Bucket>,
    /// The classes and ids of all nodes in order, and where those of each node start.
    names: Vec<Key>,
    starts: Vec<u32>,
    hides_by_attribute: bool,
    steps: Cell<u32>,
    caches: SelectorCaches,
}

impl<'a> Cascade<'a> {
    pub fn of(dom: &'a Dom) -> Self {
        let mut cascade = Self {
            dom,
            rules: Vec::new(),
            buckets: FxHashMap::default(),
            names: Vec::new(),
            starts: Vec::new(),
            hides_by_attribute: false,
            steps: Cell::new(MAX_STEPS - MAX_STYLE_STEPS),
            caches: SelectorCaches::default(),
        };
        let is_in_force = |&style: &NodeId| {
            dom.attr(style, "media").is_none_or(is_for_screen)
                && dom.attr(style, "type").is_none_or(|kind| kind.is_empty() || kind.eq_ignore_ascii_case("text/css"))
                && !dom.ancestors(style).any(|outer| matches!(dom.tag(outer), "noscript" | "template" | "shadow-root"))
        };
        let sheets: Vec<_> = dom.elements("style").filter(is_in_force).filter_map(|style| dom.source(style)).collect();
        if sheets.is_empty() {
            return cascade;
        }
        cascade.read_names();
        let names = cascade.names.iter().copied().collect();
        for css in sheets {
            sheet::rules(css, |scope, declarations| cascade.add(scope, declarations, &names));
        }
        cascade
    }

    fn read_names(&mut self) {
        self.starts.reserve(self.dom.node_count() + 1);
        for node in (0..self.dom.end(Dom::ROOT).0).map(NodeId) {
            self.starts.push(self.names.len() as u32);
            for (name, value) in self.dom.named_attrs(node) {
                if matches!(*name, tag!("class") | tag!("id")) {
                    self.names.extend(value.split_ascii_whitespace().map(key));
                }
            }
        }
        self.starts.push(self.names.len() as u32);
    }

    fn add(&mut self, scope: &Scope, declarations: &str, names: &FxHashSet<Key>) {
        let mut parsed = None;
        for source in sheet::selectors(&scope.selectors) {
            let Some(subject) = subject(source, names) else { continue };
            let style = *parsed.get_or_insert_with(|| Style::parse(declarations));
            if style.is_empty() || self.rules.len() == MAX_RULES {
                return;
            }
            let awaits_state = scope.is_uncertain || sheet::parts(source).any(is_state);
            // What is hidden only for now, or only from a visitor without scripts, is there to be seen.
            if style.may_hide() && (awaits_state || source.contains("no-js")) {
                continue;
            }
            self.hides_by_attribute |= style.may_hide() && subject.starts_with('[');
            let bucket = self.buckets.entry(subject_key(subject)).or_default();
            bucket.may_hide |= style.may_hide();
            bucket.rules.push(self.rules.len());
            self.rules.push(Rule {
                source: source.to_owned(),
                style,
                is_layered: scope.is_layered,
                awaits_state,
                selector: OnceCell::new(),
            });
        }
    }

    /// An element's style. Unless it is `in_doubt`, that is left empty where nothing in it could hide.
    pub fn style_of(&mut self, element: NodeId, inline: Style, in_doubt: bool) -> Style {
        if self.rules.is_empty() {
            return inline;
        }
        let dom = self.dom;
        let names = &self.names[self.starts[element.index()] as usize..self.starts[element.index() + 1] as usize];
        let attributes = dom.attrs(element).take(if self.hides_by_attribute { usize::MAX } else { 0 });
        let keys = names.iter().copied().chain([key(dom.tag(element)), ANY]);
        let keys = keys.chain(attributes.map(|(name, _)| key(name)));
        let buckets = keys.filter_map(|key| self.buckets.get(&key));
        let has_steps = || self.steps.replace(self.steps.get().saturating_add(1)) < MAX_STEPS;
        let mut specificity =
            |rule: &Rule| rule.selector()?.specificity_at(dom, element, &self.steps, &mut self.caches);

        let suspects = buckets.clone().filter(|bucket| bucket.may_hide).flat_map(|bucket| &bucket.rules);
        let mut suspects = suspects.take_while(|_| has_steps()).map(|&index| &self.rules[index]);
        if !in_doubt && !inline.may_hide() && !suspects.any(|rule| rule.style.may_hide() && specificity(rule).is_some())
        {
            return inline;
        }
        let candidates = buckets.flat_map(|bucket| &bucket.rules).take_while(|_| has_steps());
        let mut matched: Vec<_> =
            candidates.filter_map(|&index| Some((specificity(&self.rules[index])?, index))).collect();
        matched.sort_unstable_by_key(|&(specificity, index)| (!self.rules[index].is_layered, specificity, index));
        let matched = matched.iter().map(|&(_, index)| &self.rules[index]);
        let at_rest = matched.clone().filter(|rule| !rule.awaits_state);
        let at_rest = at_rest.fold(Style::default(), |style, rule| style.then(rule.style));
        let in_any_state = matched.filter(|rule| rule.awaits_state);
        in_any_state.fold(at_rest, |style, rule| style.undone_by(rule.style)).then(inline)
    }
}

impl Rule {
    /// A rule that awaits a state matches as if the page were in it.
    fn selector(&self) -> Option<&Selector> {
        let parse = || {
            let source = super::style::without_comments(&self.source);
            let parts = sheet::parts(&source).map(|part| if is_state(part) { ":is(*)" } else { part });
            parts.collect::<String>().parse().ok()
        };
        self.selector.get_or_init(parse).as_ref()
    }
}

/// The most telling part of the element that a selector is about, or `None` if it cannot match on this page.
fn subject<'a>(selector: &'a str, names: &FxHashSet<Key>) -> Option<&'a str> {
    let mut subject = "";
    let mut has_state = false;
    let mut has_name = false;
    for part in sheet::parts(selector) {
        match part.as_bytes()[0] {
            b'.' | b'#' | b':' | b'[' if is_state(part) => has_state = true,
            b'.' | b'#' if !names.contains(&subject_key(part)) => return None,
            b'.' | b'#' => {
                subject = part;
                has_name = true;
            }
            b':' if matches!(part, ":" | ":before" | ":after" | ":hover" | ":focus") => return None,
            b' ' | b'>' | b'+' | b'~' | b'\n' | b'\r' | b'\t' => subject = "",
            b'[' | b'a'..=b'z' | b'A'..=b'Z' if subject.is_empty() => subject = part,
            _ => {}
        }
    }
    // Without its state, `.active` or `.menu .active` would be about nearly everything.
    (!has_state || (has_name && !subject.is_empty())).then_some(subject)
}

fn subject_key(subject: &str) -> Key {
    match subject.as_bytes().first() {
        None => ANY,
        Some(b'.' | b'#') if subject.contains('\\') => key(&subject[1..].replace('\\', "")),
        Some(b'.' | b'#') => key(&subject[1..]),
        Some(b'[') => key(subject[1..].split([']', '=', '^', '$', '*', '~', '|', ' ']).next().unwrap_or_default()),
        Some(_) => key(&subject.to_ascii_lowercase()),
    }
}

fn key(name: &str) -> Key {
    FxBuildHasher.hash_one(name.as_bytes()) as Key
}

/// Whether a part of a selector ends in the word for a state: `.is-open`, `:checked`, `[aria-expanded=true]`.
fn is_state(part: &str) -> bool {
    let end = part.bytes().position(|byte| byte == b'=').unwrap_or(part.len());
    let name = part[..end].trim_end_matches([']', ')']);
    let before_word = name.bytes().rposition(|byte| !byte.is_ascii_alphabetic());
    before_word.is_some_and(|at| STATES.contains(&&name[at + 1..]))
}
