//! Manuals. Their signatures, terms and examples are short and repeat themselves, as clutter does, so no unit is judged
//! by itself: the body is found, and all of it is kept but its navigation.

mod body;
mod furniture;
mod signs;

use super::PageClass;
use super::hints::{Hint, Hints};
use super::outline::{Outline, Region};
use super::selection::{Genre, Selection};
use crate::dom::Dom;

/// A page with this many code examples teaches code, whatever else it looks like.
const MIN_EXAMPLES: usize = 2;

/// The body of a page whose structure shows it to be a reference manual. No model is asked.
pub fn by_structure(dom: &Dom, outline: &Outline) -> Option<Selection> {
    if !signs::is_reference(dom, outline) {
        return None;
    }
    let text = furniture::text_units(dom, outline);
    let body = body::around(outline, &text)?;
    Some(select(dom, outline, &furniture::all_but(dom, outline, body, &text)))
}

/// The body of a guide or tutorial. Such pages have a site around them, so the `chosen` units tell where it ends.
pub fn around_choice(dom: &Dom, outline: &Outline, chosen: &[bool], class: Option<PageClass>) -> Option<Selection> {
    let is_manual = match class {
        Some(PageClass::Documentation) => true,
        Some(PageClass::Forum) => false,
        _ => teaches_code(dom, outline, chosen),
    };
    if !is_manual {
        return None;
    }
    let body = body::around_most(outline, chosen)?;
    let whole = furniture::all_but(dom, outline, body, chosen);
    let span = body::span(dom, outline, body, chosen, &whole);
    let kept: Vec<_> = (0..chosen.len()).map(|unit| chosen[unit] || (whole[unit] && span.contains(&unit))).collect();
    Some(select(dom, outline, &kept))
}

fn select(dom: &Dom, outline: &Outline, kept: &[bool]) -> Selection {
    Selection::of_units(dom, outline, kept).of_genre(Genre::Manual)
}

fn teaches_code(dom: &Dom, outline: &Outline, chosen: &[bool]) -> bool {
    let examples = || outline.regions_that(|region| is_listing(dom, region) && !region.hints.any(Hints::FURNITURE));
    examples().count() >= MIN_EXAMPLES && examples().any(|example| chosen[example.units.start])
}

fn is_listing(dom: &Dom, region: &Region) -> bool {
    !region.units.is_empty() && region.own_hints.has(Hint::Code) && dom.tag(region.element) == "pre"
}
