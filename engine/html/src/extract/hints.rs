//! What an element's tag, role and class names suggest that it is for.

use std::ops::Range;
use std::sync::LazyLock;

use html5ever::{LocalName, local_name as tag};
use rustc_hash::FxHashMap;

use super::words::{Word, mix, name_words, word};
use crate::dom::{Dom, NodeId};

#[derive(Clone, Copy, Debug)]
pub enum Hint {
    // Stated by a tag or role.
    Nav,
    Header,
    Footer,
    Aside,
    Dialog,
    Main,
    Article,
    Form,
    Control,
    Link,
    Heading,
    Paragraph,
    ListItem,
    Table,
    Figure,
    Quote,
    Code,
    Emphasis,
    Time,
    Noscript,
    AriaHidden,
    // Suggested by a name.
    Menu,
    Top,
    Bottom,
    Sidebar,
    Comment,
    Related,
    Share,
    Consent,
    Popup,
    Promo,
    Byline,
    Author,
    Body,
    Post,
    Product,
    Card,
    Review,
    Panel,
    Filter,
    Trail,
    Contents,
    Carousel,
    Title,
    Price,
    Description,
    Actions,
    Caption,
    Hero,
    Note,
    Embed,
    Paywall,
    Disclaimer,
    Concealed,
}

const NAMES: &[(Hint, &str)] = &[
    (Hint::Code, "katex mathjax"),
    (Hint::Menu, "nav navbar navigation menu submenu megamenu dropdown subnav navbox navheader navfooter skip"),
    (Hint::Top, "header masthead topbar announcement"),
    (Hint::Bottom, "footer copyright colophon legal"),
    (Hint::Sidebar, "sidebar aside rail sidenav"),
    (Hint::Comment, "comment comments commentlist respond"),
    (
        Hint::Related,
        "related recommended recommendations similar popular recent trending latest upsell upsells recirculation outbrain taboola",
    ),
    (Hint::Share, "share sharing social follow"),
    (Hint::Consent, "cookie cookies consent gdpr"),
    (Hint::Popup, "modal popup dialog overlay drawer tooltip popover offcanvas lightbox flyout"),
    (Hint::Promo, "ad ads advert advertisement sponsor sponsored promo newsletter subscribe signup cta"),
    (Hint::Byline, "byline meta date time timestamp published updated tags"),
    (Hint::Author, "author bio username user creator poster profile postprofile"),
    (Hint::Body, "entry prose richtext rte wysiwyg markdown article story"),
    (Hint::Post, "post message reply answer question topic thread postbody"),
    (Hint::Product, "product products pdp"),
    (Hint::Card, "card tile teaser teasers result results listing"),
    (Hint::Review, "review reviews rating ratings testimonial testimonials"),
    (Hint::Panel, "faq faqs accordion tab tabs tablist tabpanel collapse collapsible toggle"),
    (Hint::Filter, "filter filters facet facets sort refinement search"),
    (Hint::Trail, "breadcrumb breadcrumbs pagination pager prev previous"),
    (Hint::Contents, "toc contents"),
    (Hint::Carousel, "carousel slider swiper slick slide gallery"),
    (Hint::Title, "title heading headline"),
    (Hint::Price, "price prices pricing"),
    (Hint::Description, "description desc excerpt summary intro specs specifications details features"),
    (Hint::Actions, "btn button buttons actions toolbar controls vote reactions signature"),
    (Hint::Caption, "caption credit credits"),
    (Hint::Hero, "hero banner"),
    (Hint::Note, "admonition callout note footnote footnotes endnotes warning tip caution seealso"),
    (Hint::Embed, "embed video player audio podcast"),
    (Hint::Paywall, "paywall regwall piano subscription abo"),
    (Hint::Disclaimer, "disclaimer disclaimers"),
    (Hint::Concealed, "hidden hide invisible mobile"),
];

static BY_NAME: LazyLock<FxHashMap<Word, Hint>> = LazyLock::new(|| {
    NAMES.iter().flat_map(|&(hint, names)| names.split(' ').map(move |name| (word(name), hint))).collect()
});

/// Utility classes can run to hundreds of words, and say nothing more after this many.
const MAX_WORDS: usize = 24;
/// Only a tag that repeats its attributes has more that are telling.
const MAX_TELLING_ATTRIBUTES: usize = 32;
/// How much of a heading is read to tell whether an id only spells it.
const MAX_HEADING_NODES: u32 = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints(u64);

impl Hints {
    /// What the page itself declares not to be its content.
    pub const FURNITURE: Self = Self::of(&[Hint::Nav, Hint::Footer, Hint::Aside, Hint::Dialog]);
    /// What is seldom content.
    #[rustfmt::skip]
    pub const CLUTTER: Self = Self::of(&[
        Hint::Menu, Hint::Top, Hint::Bottom, Hint::Sidebar, Hint::Comment, Hint::Related, Hint::Share, Hint::Consent,
        Hint::Popup, Hint::Promo, Hint::Filter, Hint::Trail, Hint::Actions, Hint::Disclaimer, Hint::Concealed,
    ]);
    /// What holds true of an element even when the whole page is in it.
    pub const OF_WRAPPERS: Self = Self::of(&[
        Hint::Main,
        Hint::Article,
        Hint::Noscript,
        Hint::Code,
        Hint::Paragraph,
        Hint::Table,
        Hint::Dialog,
        Hint::Footer,
        Hint::Nav,
    ]);

    pub const fn of(hints: &[Hint]) -> Self {
        match hints {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub fn has(self, hint: Hint) -> bool {
        self.0 >> hint as u32 & 1 == 1
    }

    pub fn any(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    pub const fn with(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub fn only(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    /// Whether each hint is there, in order.
    pub fn flags(self) -> impl Iterator<Item = bool> {
        (0..=Hint::Concealed as u32).map(move |bit| self.0 >> bit & 1 == 1)
    }

    fn add(&mut self, hint: Option<Hint>) {
        self.0 |= hint.map_or(0, |hint| 1 << hint as u32);
    }
}

/// What the markup of one element says.
#[derive(Clone, Copy)]
pub struct Markup {
    pub hints: Hints,
    /// Equal for elements that are made from one template.
    pub shape: Word,
}

/// No class is `None`, since comparing two `""` takes the slow path of some systems' `memcmp`.
type TagAndClasses<'a> = (&'a LocalName, Option<&'a str>);

/// Reads markup, and remembers it for the many elements that have only a tag and classes that were met before.
#[derive(Default)]
pub struct MarkupReader<'a> {
    known: FxHashMap<TagAndClasses<'a>, (Markup, Range<usize>)>,
}

impl<'a> MarkupReader<'a> {
    /// Also appends the words of the element's tag and names to `words`, which must be the same list each time.
    pub fn read(&mut self, dom: &'a Dom, element: NodeId, words: &mut Vec<Word>) -> Markup {
        let mut classes = None;
        for (attribute, value) in dom.named_attrs(element) {
            match *attribute {
                tag!("class") if classes.is_none() => classes = Some(value),
                _ if is_telling(attribute) => return Markup::read(dom, element, words),
                _ => {}
            }
        }
        let Some(name) = dom.name(element) else { return Markup::read(dom, element, words) };
        if let Some((markup, known_words)) = self.known.get(&(name, classes)) {
            words.extend_from_within(known_words.clone());
            return *markup;
        }
        let start = words.len();
        let markup = Markup::read(dom, element, words);
        self.known.insert((name, classes), (markup, start..words.len()));
        markup
    }
}

fn is_telling(attribute: &LocalName) -> bool {
    matches!(
        *attribute,
        tag!("class")
            | tag!("id")
            | tag!("role")
            | tag!("aria-hidden")
            | tag!("itemprop")
            | tag!("itemtype")
            | tag!("rel")
    ) || &**attribute == "data-testid"
}

impl Markup {
    fn read(dom: &Dom, element: NodeId, words: &mut Vec<Word>) -> Self {
        let start = words.len();
        let mut markup = Self { hints: Hints::default(), shape: mix(word(dom.tag(element)), '<' as u32) };
        markup.hints.add(dom.name(element).and_then(hint_of_tag));
        words.push(markup.shape);
        let mut note = |hints: &mut Hints, name: Word| {
            if words.len() - start < MAX_WORDS && !words[start..].contains(&name) {
                hints.add(BY_NAME.get(&name).copied());
                words.push(name);
            }
        };
        if dom.tag(element).contains('-') {
            name_words(dom.tag(element), |name| note(&mut markup.hints, name));
        }
        let telling = dom.named_attrs(element).filter(|(attribute, _)| is_telling(attribute));
        for (attribute, value) in telling.take(MAX_TELLING_ATTRIBUTES) {
            match *attribute {
                tag!("class") => {
                    let classes = value.split_ascii_whitespace().filter(|class| names_a_purpose(class));
                    for (index, class) in classes.take(MAX_WORDS / 2).enumerate() {
                        name_words(class, |name| {
                            markup.shape = if index == 0 { mix(markup.shape, name) } else { markup.shape };
                            note(&mut markup.hints, name);
                        });
                    }
                    continue;
                }
                tag!("role") => markup.hints.add(hint_of_role(value)),
                tag!("aria-hidden") => {
                    markup.hints.add((value == "true").then_some(Hint::AriaHidden));
                    continue;
                }
                tag!("id") if is_slug(dom, element, value) => continue,
                _ => {}
            }
            name_words(value, |name| note(&mut markup.hints, name));
        }
        markup
    }
}

/// A blog lists a post's tags as classes, and `tag-cookies` is no banner. Nor is `overflow-hidden` hidden, or an
/// element a sidebar because a style of its own depends on one, as in `[.sidebar_&]:p-2`.
fn names_a_purpose(class: &str) -> bool {
    !["tag-", "category-", "overflow-"].iter().any(|start| class.starts_with(start))
        && !class.bytes().any(|byte| byte == b'[')
}

/// Whether an id only spells the heading of a section. A manual's section on cookies or filters is neither.
fn is_slug(dom: &Dom, element: NodeId, id: &str) -> bool {
    let is_heading = |node| dom.name(node).and_then(heading_level).is_some();
    let spells = |heading| {
        let letters = |text: &str| text.replace(|letter: char| !letter.is_ascii_alphabetic(), "").to_ascii_lowercase();
        dom.end(heading).0 - heading.0 < MAX_HEADING_NODES && letters(&dom.text_content(heading)) == letters(id)
    };
    let is_section = || dom.name(element) == Some(&tag!("section")) || dom.attr(element, "class") == Some("section");
    let is_phrase = id.split(['-', '_']).filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic())).count() > 4;
    is_heading(element)
        || dom.name(element) == Some(&tag!("dt"))
        || is_phrase
        || (is_section() && dom.descendants(element).take(6).find(|&node| is_heading(node)).is_some_and(spells))
}

pub fn heading_level(tag: &LocalName) -> Option<u8> {
    let headings = [tag!("h1"), tag!("h2"), tag!("h3"), tag!("h4"), tag!("h5"), tag!("h6")];
    headings.iter().position(|heading| heading == tag).map(|index| index as u8 + 1)
}

fn hint_of_tag(tag: &LocalName) -> Option<Hint> {
    Some(match *tag {
        tag!("nav") => Hint::Nav,
        tag!("header") => Hint::Header,
        tag!("footer") => Hint::Footer,
        tag!("aside") => Hint::Aside,
        tag!("dialog") => Hint::Dialog,
        tag!("main") => Hint::Main,
        tag!("article") => Hint::Article,
        tag!("form") => Hint::Form,
        tag!("button") | tag!("label") | tag!("legend") => Hint::Control,
        tag!("a") => Hint::Link,
        tag!("p") => Hint::Paragraph,
        tag!("li") | tag!("dt") | tag!("dd") => Hint::ListItem,
        tag!("table") => Hint::Table,
        tag!("figure") => Hint::Figure,
        tag!("figcaption") => Hint::Caption,
        tag!("details") => Hint::Panel,
        tag!("blockquote") => Hint::Quote,
        tag!("pre") | tag!("code") | tag!("math") | tag!("script") => Hint::Code,
        tag!("b") | tag!("strong") | tag!("em") | tag!("i") => Hint::Emphasis,
        tag!("time") => Hint::Time,
        tag!("noscript") => Hint::Noscript,
        _ => return heading_level(tag).map(|_| Hint::Heading),
    })
}

fn hint_of_role(role: &str) -> Option<Hint> {
    Some(match role {
        "navigation" | "menu" | "menubar" | "search" => Hint::Nav,
        "banner" => Hint::Header,
        "contentinfo" => Hint::Footer,
        "complementary" => Hint::Aside,
        "dialog" | "alertdialog" => Hint::Dialog,
        "main" => Hint::Main,
        "article" => Hint::Article,
        "button" | "tab" | "option" => Hint::Control,
        _ => return None,
    })
}
