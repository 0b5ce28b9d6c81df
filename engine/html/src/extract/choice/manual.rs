//! What keeps a manual whole. Its signatures, terms and examples are short and repeat themselves, as clutter does.

use rustc_hash::FxHashSet;

use super::{Choice, UNINVITED};
use crate::dom::Dom;
use crate::extract::hints::{Hint, Hints};
use crate::extract::outline::Region;
use crate::extract::ranges::Running;
use crate::extract::words::Count;

/// A manual's body holds at least this share of what the model kept.
const BODY_SHARE: f32 = 0.8;

impl<'a> Choice<'a> {
    /// Code examples make a page a manual, whatever its markup suggests.
    pub(super) fn teaches_code(&self) -> bool {
        let examples =
            self.outline.regions_that(|region| is_listing(self.dom, region) && !region.hints.any(Hints::FURNITURE));
        let kept: Vec<_> = examples.map(|example| self.kept[example.units.start]).collect();
        kept.len() >= 2 && kept.contains(&true)
    }

    /// Keeps all the body's text, up to the last code, note or text that is built like kept text.
    pub(super) fn complete_manual(&mut self, headline: Option<usize>) {
        let dom = self.dom;
        let outline = self.outline;
        let body = self.body();
        let kept: Vec<_> = body.units.clone().filter(|&unit| self.kept[unit] || Some(unit) == headline).collect();
        let (Some(&first), Some(&last)) = (kept.first(), kept.last()) else { return };
        let parts: FxHashSet<_> = kept.iter().map(|&unit| outline.region_of(unit).path).collect();
        let is_example =
            |region: &Region| is_listing(dom, region) && !region.hints.without(body.hints).any(Hints::FURNITURE);
        let goes_on =
            |region: &Region| parts.contains(&region.path) || region.hints.has(Hint::Note) || is_example(region);
        let last = (last..body.units.end).rfind(|&unit| goes_on(outline.region_of(unit))).unwrap_or(last);
        for unit in first..=last {
            let tally = outline.unit_tally(unit);
            let region = outline.region_of(unit);
            let hints = region.hints.without(body.hints);
            let is_term = hints.any(Hints::of(&[Hint::Code, Hint::Table]));
            let is_text = tally.get(Count::LinkWords) < tally.get(Count::Words);
            if is_listing(dom, region) {
                self.kept[unit] |= is_example(region);
            } else if is_term || is_text {
                self.invite(unit..unit + 1, body);
            }
        }
    }

    /// The innermost `<main>` or `<article>` that holds most of the kept text; else the region around that text
    /// which has the most words beyond its links and clutter.
    fn body(&self) -> &'a Region {
        let outline = self.outline;
        let kept = self.outline.kept_words(&self.kept);
        let most = BODY_SHARE * kept.over(&outline.regions[0].units);
        let holders = outline.regions.iter().rev().filter(|region| kept.over(&region.units) > most);
        let marked = holders.clone().find(|region| region.own_hints.any(Hints::of(&[Hint::Main, Hint::Article])));
        let gains = Running::of((0..self.kept.len()).map(|unit| {
            let tally = outline.unit_tally(unit);
            let is_clutter = outline.region_of(unit).hints.any(UNINVITED);
            tally.get(Count::Words) - 2.0 * tally.get(if is_clutter { Count::Words } else { Count::LinkWords })
        }));
        let widest = || holders.max_by(|a, b| gains.over(&a.units).total_cmp(&gains.over(&b.units)));
        marked.or_else(widest).unwrap_or(&outline.regions[0])
    }
}

fn is_listing(dom: &Dom, region: &Region) -> bool {
    !region.units.is_empty() && region.own_hints.has(Hint::Code) && dom.tag(region.element) == "pre"
}
