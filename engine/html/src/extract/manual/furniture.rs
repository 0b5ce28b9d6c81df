//! What stands in a manual's page without being its text.
//!
//! A class or id such as `menu` proves nothing here, since a manual has sections on cookies, menus and related objects.
//! Such an element is dropped only if it also stands outside the text, or holds nothing but links.

use html5ever::local_name as tag;

use crate::dom::{Dom, NodeId};
use crate::extract::hints::{Hint, Hints};
use crate::extract::outline::{Outline, Region};
use crate::extract::ranges::Running;
use crate::extract::words::{Count, word};

/// The names of what surrounds a text.
#[rustfmt::skip]
const MARGINS: Hints = Hints::of(&[
    Hint::Menu, Hint::Top, Hint::Header, Hint::Bottom, Hint::Footer, Hint::Sidebar, Hint::Aside, Hint::Trail,
    Hint::Consent, Hint::Popup, Hint::Promo, Hint::Share, Hint::Comment,
]);
/// The names of what leads to other places, and is dropped in the midst of the text too.
const BARS: Hints = Hints::of(&[Hint::Menu, Hint::Sidebar, Hint::Trail, Hint::Share]);
/// A bar has more than this share of its words in links.
const MIN_LINK_SHARE: f32 = 0.6;
/// This many words outside links are a phrase of the text, and fewer may be a label of the site.
const MIN_PHRASE_WORDS: f32 = 4.0;
/// A bar that turns the pages has no more units than this.
const MAX_PAGER_UNITS: usize = 16;

/// The units that are a manual's text beyond doubt: its prose, code, terms and cells, and the headings over those.
pub fn text_units(dom: &Dom, outline: &Outline) -> Vec<bool> {
    let mut text = vec![true; outline.units.len()];
    clear(outline, &outline.regions[0], &mut text, |region| {
        let is_margin = region.own_hints.any(MARGINS) && !is_part_of_text(dom, outline, region);
        is_margin || is_declared(dom, outline, region)
    });
    for unit in (0..text.len()).rev() {
        let region = outline.region_of(unit);
        let tally = outline.unit_tally(unit);
        let is_unlinked = tally.get(Count::LinkWords) < tally.get(Count::Words);
        text[unit] &= match region.heading {
            0 => {
                let is_typed = region.hints.any(Hints::of(&[Hint::Code, Hint::Paragraph, Hint::Table]));
                tally.get(Count::Words) - tally.get(Count::LinkWords) >= MIN_PHRASE_WORDS
                    || (is_typed && is_unlinked)
                    || dom.tag(region.element) == "dt"
            }
            1 => is_unlinked || text.get(unit + 1) == Some(&true),
            _ => text[unit + 1..].iter().take(2).any(|&next| next),
        };
    }
    text
}

/// Every unit of `body` but those of its furniture. `text` marks units that are known to be content.
pub fn all_but(dom: &Dom, outline: &Outline, body: &Region, text: &[bool]) -> Vec<bool> {
    let counts = Running::of(text.iter().map(|&is_text| f32::from(is_text)));
    let mut kept = vec![false; text.len()];
    kept[body.units.clone()].fill(true);
    clear(outline, body, &mut kept, |region| {
        if is_declared(dom, outline, region) {
            return true;
        }
        let has_text = counts.over(&region.units) > 0.0;
        let is_before = counts.over(&(body.units.start..region.units.end)) == 0.0;
        let is_after = counts.over(&(region.units.start..body.units.end)) == 0.0;
        let is_links = region.tally.per_word(Count::LinkWords) > MIN_LINK_SHARE;
        let hints = region.own_hints;
        let is_margin = hints.any(MARGINS) && (is_before || is_after) && !is_part_of_text(dom, outline, region);
        let is_bar = hints.any(BARS) && is_links && !has_text && !is_part_of_text(dom, outline, region);
        let is_list = is_links && region.tally.get(Count::Links) > 2.0;
        let is_contents = hints.has(Hint::Contents) && is_list && leads_into_page(dom, region);
        let is_on_top = is_before || outline.regions[region.parent].hints.without(body.hints).has(Hint::Header);
        let has_no_heading = || region.units.clone().all(|unit| outline.region_of(unit).heading == 0);
        is_margin || is_bar || is_contents || (is_on_top && is_list && region.units.len() > 2 && has_no_heading())
    });
    // A title and its introduction may stand apart from the text, in a banner.
    let is_title = |&unit: &usize| outline.region_of(unit).heading == 1 && text[unit];
    if !body.units.clone().any(|unit| is_title(&unit))
        && let Some(last) = (0..body.units.start).rfind(is_title)
        && let Some(title) = outline.lineage(last).find(|region| region.own_hints.has(Hint::Heading))
    {
        for unit in title.units.start..body.units.start {
            let is_prose = outline.unit_tally(unit).get(Count::ProseWords) > 0.0;
            kept[unit] = text[unit] && (title.units.contains(&unit) || is_prose);
        }
    }
    kept
}

/// Clears the units of each region inside `within` that passes `test`.
fn clear(outline: &Outline, within: &Region, units: &mut [bool], test: impl Fn(&Region) -> bool) {
    let mut done = within.units.start;
    for region in outline.regions_that(|region| region.depth > within.depth && !region.units.is_empty()) {
        if (done..within.units.end).contains(&region.units.start) && test(region) {
            units[region.units.clone()].fill(false);
            done = region.units.end;
        }
    }
}

/// Whether its tag or role says that this is not text. Unlike a class or an id, those never name a section's subject.
fn is_declared(dom: &Dom, outline: &Outline, region: &Region) -> bool {
    let hints = region.own_hints;
    let is_small = || outline.share(region) < 0.5;
    (hints.any(Hints::of(&[Hint::Dialog, Hint::Noscript])) && is_small())
        || (hints.has(Hint::Nav) && (region.tally.get(Count::ProseWords) == 0.0 || is_small()))
        || (hints.has(Hint::Form) && region.tally.get(Count::ProseWords) == 0.0 && is_small())
        || (hints.has(Hint::Control) && is_idle_control(dom, outline, region))
        || turns_pages(dom, region)
        || is_spent_toggle(dom, outline, region)
}

/// Whether a control says nothing of the content, as "Copy" does. One that unfolds a section, such as `GET /users`, is
/// text.
fn is_idle_control(dom: &Dom, outline: &Outline, region: &Region) -> bool {
    let is_whole_heading = region.heading > 0 && outline.regions[region.parent].units == region.units;
    let has = |name| dom.attr(region.element, name).is_some();
    let is_accordion = dom.classes(region.element).any(|class| class.contains("accordion"));
    let opens_something =
        is_accordion || (has("aria-expanded") && !has("aria-haspopup") && !region.own_hints.has(Hint::Actions));
    !is_whole_heading && !opens_something && !matches!(dom.tag(region.element), "label" | "legend" | "summary")
}

/// A `<summary>` such as "Expand description", which means nothing once the description is shown.
fn is_spent_toggle(dom: &Dom, outline: &Outline, region: &Region) -> bool {
    let first_word = outline.words[outline.units[region.units.start].text_words.clone()].first();
    first_word == Some(&word("expand")) && region.tally.words() <= 2 && dom.tag(region.element) == "summary"
}

/// Whether it is a few lines around the links to the next, previous or upper page.
fn turns_pages(dom: &Dom, region: &Region) -> bool {
    let tally = region.tally;
    if region.units.len() > MAX_PAGER_UNITS || tally.get(Count::Links) < 2.0 || tally.get(Count::ProseWords) > 0.0 {
        return false;
    }
    let turns = |&node: &NodeId| {
        let is_titled = || {
            dom.attr(node, "title").is_some_and(|title| title.starts_with("Next ") || title.starts_with("Previous "))
        };
        dom.name(node) == Some(&tag!("a"))
            && (dom.attr(node, "accesskey").is_some()
                || matches!(dom.attr(node, "rel"), Some("next" | "prev" | "up"))
                || is_titled())
    };
    let is_text = |node: NodeId| matches!(dom.tag(node), "h1" | "h2" | "h3" | "h4" | "pre" | "dt");
    dom.descendants(region.element).filter(turns).count() >= 2 && !dom.descendants(region.element).any(is_text)
}

/// Whether an element is by its build a section, an entry or a piece of one, whatever it is called.
fn is_part_of_text(dom: &Dom, outline: &Outline, region: &Region) -> bool {
    let hints = region.own_hints;
    let element = region.element;
    let is_in_text = region.hints.any(Hints::of(&[Hint::Main, Hint::Article]));
    let is_named_by_id = || dom.attr(element, "id").is_some_and(|id| id.contains(['.', '(', ':']));
    let has_title = || {
        let mut opening = region.units.clone().take(3);
        opening.any(|unit| {
            outline.region_of(unit).heading == 1 && outline.unit_tally(unit).per_word(Count::LinkWords) < 1.0
        })
    };
    let is_section = || {
        let is_one_of_several = region.twins > 1 && dom.attr(element, "class").is_some();
        outline.region_of(region.units.start).heading > 0
            && (is_one_of_several
                || dom.tag(element) == "section"
                || dom.classes(element).any(|class| class.contains("sect")))
    };
    let is_head = hints.any(Hints::of(&[Hint::Header, Hint::Top]));
    region.heading > 0
        || hints.any(Hints::of(&[Hint::Code, Hint::Note, Hint::Main]))
        || matches!(dom.tag(element), "dl" | "dt" | "dd")
        || outline.regions[region.parent].hints.any(Hints::of(&[Hint::Quote, Hint::Figure, Hint::Code]))
        || (outline.share(region) > 0.5 && region.tally.per_word(Count::LinkWords) < MIN_LINK_SHARE)
        || (is_head && (has_title() || (is_in_text && region.tally.per_word(Count::LinkWords) < MIN_LINK_SHARE)))
        || is_section()
        || is_named_by_id()
}

fn leads_into_page(dom: &Dom, region: &Region) -> bool {
    dom.descendants(region.element).filter_map(|node| dom.attr(node, "href")).all(|href| href.contains('#'))
}
