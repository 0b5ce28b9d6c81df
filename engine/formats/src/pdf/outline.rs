//! A PDF's bookmarks, with the page that each leads to.

use encoding_rs::WINDOWS_1252;
use hayro_interpret::TransformExt;
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Object, ObjectIdentifier};
use hayro_interpret::kurbo::Point;
use rustc_hash::{FxHashMap, FxHashSet};

use doc::markdown::draft::one_line;

pub struct Bookmark {
    pub title: String,
    pub level: u8,
    /// From 0.
    pub page: usize,
    /// Where on the page it leads, if it says.
    pub point: Option<Point>,
}

#[derive(Clone, Copy)]
struct Destination {
    page: ObjectIdentifier,
    /// In the page's own coordinates.
    point: Option<Point>,
}

/// In the outline's own order.
pub fn read(pdf: &Pdf) -> Vec<Bookmark> {
    let Some(catalog) = pdf.xref().get::<Dict>(pdf.xref().root_id()) else { return Vec::new() };
    let Some(first) = catalog.get::<Dict>("Outlines").and_then(|outline| outline.get::<Dict>("First")) else {
        return Vec::new();
    };
    let pages: FxHashMap<_, _> =
        pdf.pages().iter().enumerate().filter_map(|(index, page)| Some((page.raw().obj_id()?, index))).collect();
    let named = named_destinations(&catalog);
    let mut bookmarks = Vec::new();
    let mut seen = FxHashSet::default();
    let mut stack = vec![(first, 1)];
    while let Some((item, level)) = stack.pop() {
        if !seen.insert(item.obj_id()) {
            continue;
        }
        stack.extend(item.get::<Dict>("Next").map(|next| (next, level)));
        stack.extend(item.get::<Dict>("First").map(|child| (child, 6.min(level + 1))));
        let destination = match item.get::<Object>("Dest").or_else(|| item.get::<Dict>("A")?.get("D")) {
            Some(Object::String(name)) => named.get(name.as_bytes()).copied(),
            Some(Object::Name(name)) => named.get(&name[..]).copied(),
            other => other.and_then(destination_of),
        };
        let title = item.get::<object::String>("Title").map(|title| text_string(title.as_bytes())).unwrap_or_default();
        if let Some(destination) = destination
            && let Some(&page) = pages.get(&destination.page)
            && !title.is_empty()
        {
            let point = destination.point.map(|point| pdf.pages()[page].initial_transform(true).to_kurbo() * point);
            bookmarks.push(Bookmark { title, level, page, point });
        }
    }
    bookmarks
}

/// From the dictionary of PDF 1.1 and the name tree of later versions.
fn named_destinations(catalog: &Dict) -> FxHashMap<Vec<u8>, Destination> {
    let mut named = FxHashMap::default();
    if let Some(dests) = catalog.get::<Dict>("Dests") {
        named.extend(dests.keys().filter_map(|name| Some((name.to_vec(), destination_of(dests.get(&name[..])?)?))));
    }
    let mut seen = FxHashSet::default();
    let mut nodes = Vec::from_iter(catalog.get::<Dict>("Names").and_then(|names| names.get::<Dict>("Dests")));
    while let Some(node) = nodes.pop() {
        let kids = node.get::<Array>("Kids").unwrap_or_default();
        nodes.extend(kids.iter::<Dict>().filter(|kid| seen.insert(kid.obj_id())));
        let pairs = node.get::<Array>("Names").unwrap_or_default();
        let mut pairs = pairs.iter::<Object>();
        while let (Some(Object::String(name)), Some(destination)) = (pairs.next(), pairs.next()) {
            named.extend(destination_of(destination).map(|page| (name.as_bytes().to_vec(), page)));
        }
    }
    named
}

fn destination_of(destination: Object) -> Option<Destination> {
    let array = match destination {
        Object::Dict(dict) => dict.get::<Array>("D")?,
        other => other.into_array()?,
    };
    let number = |index| Some(array.iter::<Object>().nth(index)?.into_number()?.as_f64());
    let point = match array.iter::<Object>().nth(1) {
        Some(Object::Name(fit)) if &fit[..] == b"XYZ" => number(3).map(|y| Point::new(number(2).unwrap_or(0.0), y)),
        Some(Object::Name(fit)) if &fit[..] == b"FitH" => number(2).map(|y| Point::new(0.0, y)),
        _ => None,
    };
    Some(Destination { page: array.raw_iter().next()?.as_obj_ref()?.into(), point })
}

/// UTF-16 or UTF-8 after a byte order mark. Without one, its letters are those of Latin-1.
pub fn text_string(bytes: &[u8]) -> String {
    one_line(&WINDOWS_1252.decode(bytes).0)
}
