//! Finds a page's main content, its metadata, and whether it is a page worth reading at all.
//!
//! The page is cut into text units ([`outline`]). A learned [`model`] gives each a probability of being content, from its
//! [`features`] and then from its [`context`], and [`choice`] turns the probabilities into a text without holes. Those
//! modules are public for the trainer's sake.

mod backbone;
pub mod choice;
mod clutter;
pub mod context;
pub mod features;
mod hints;
mod manual;
mod metadata;
pub mod model;
mod next_page;
pub mod outline;
mod page_data;
mod plain;
mod ranges;
mod selection;
mod thread;
mod verdict;
pub(crate) mod visibility;
mod words;

pub use metadata::metadata;
pub use next_page::next_page;
pub use page_data::missing_content;
pub(crate) use selection::Genre;
pub use selection::Selection;
pub(crate) use thread::Post;
pub use verdict::{Verdict, is_paywalled, verdict};
pub(crate) use visibility::shown;

use self::context::Context;
use self::features::Features;
use self::model::Model;
use self::outline::Outline;
use crate::dom::Dom;

/// A unit that the first forest finds less likely than this is not shown to the second.
pub const MIN_SECOND_LOOK: f32 = 0.02;

/// What a page is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PageClass {
    Article,
    Documentation,
    Forum,
    Product,
    /// A list of articles, results or products.
    Listing,
    /// A home page, or one that presents a firm or a service.
    Landing,
}

impl PageClass {
    /// In the order of the model's lexicons.
    pub const ALL: [Self; 6] =
        [Self::Article, Self::Documentation, Self::Forum, Self::Product, Self::Listing, Self::Landing];
}

pub fn main_content(dom: &Dom) -> Selection {
    let outline = Outline::of(dom);
    select(dom, &outline, || {
        let features = Features::of(dom, &outline, &Model::built_in().lexicons);
        (choice::choose(dom, &features, &probabilities(&features)), features.class())
    })
}

/// The main content. `ask_model` gives the units to keep and the page's class, where its structure does not tell.
pub fn select(dom: &Dom, outline: &Outline, ask_model: impl FnOnce() -> (Vec<bool>, PageClass)) -> Selection {
    if let Some(manual) = manual::by_structure(dom, outline) {
        return manual;
    }
    let (kept, class) = match plain::choose(outline) {
        Some(kept) => (kept, None),
        None => {
            let (kept, class) = ask_model();
            (kept, Some(class))
        }
    };
    thread::select(dom, outline, &kept, class)
        .or_else(|| manual::around_choice(dom, outline, &kept, class))
        .unwrap_or_else(|| Selection::of_units(dom, outline, &kept))
}

/// Each unit's probability of being content, by the built-in model.
pub fn probabilities(features: &Features) -> Vec<f32> {
    let model = Model::built_in();
    let mut probabilities = vec![0.0; features.outline.units.len()];
    let open: Vec<_> = (0..probabilities.len()).filter(|&unit| !features.is_clutter[unit]).collect();
    model.first.judge(&open, |unit, row| features.describe(unit, row), &mut probabilities);

    let first = probabilities.clone();
    let context = Context::of(features, &first);
    let open: Vec<_> = open.into_iter().filter(|&unit| first[unit] >= MIN_SECOND_LOOK).collect();
    model.second.judge(&open, |unit, row| context.describe(unit, row), &mut probabilities);
    probabilities
}

/// The model's guess, from the page's markup.
pub fn page_class(dom: &Dom) -> PageClass {
    Features::of(dom, &Outline::of(dom), &Model::built_in().lexicons).class()
}
