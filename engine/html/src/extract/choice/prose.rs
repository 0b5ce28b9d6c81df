//! What keeps running text whole.

use rustc_hash::FxHashSet;

use super::Choice;
use crate::dom::NodeId;
use crate::extract::features::Features;
use crate::extract::hints::{Hint, Hints};
use crate::extract::outline::Region;
use crate::extract::words::Count;

/// A teaser or a picture in a news article has at most this many units, and this probability.
const MAX_INSERT_UNITS: usize = 8;
const MAX_INSERT_PROBABILITY: f32 = 0.35;
/// What makes a figure more than a picture.
const TEXTS: Hints = Hints::of(&[Hint::Table, Hint::Code, Hint::Quote]);
/// How many units of byline and buttons may stand between a headline and its standfirst.
const MAX_HEADER_UNITS: usize = 12;
const MIN_STANDFIRST_PROBABILITY: f32 = 0.2;

impl Choice<'_> {
    /// In running text, the text that stands between two kept paragraphs as their sibling belongs to it. In news,
    /// an unlikely one that is another story's title or a picture's credit does not.
    pub(super) fn fill_holes(&mut self, is_news: bool) {
        let dom = self.dom;
        let outline = self.outline;
        let kept = self.outline.kept_words(&self.kept);
        let mut spans = vec![0..0; outline.regions.len()];
        let is_kept_paragraph =
            |region: &Region| region.own_hints.has(Hint::Paragraph) && kept.over(&region.units) > 0.0;
        for paragraph in outline.regions_that(is_kept_paragraph) {
            let span = &mut spans[paragraph.parent];
            *span = if span.end == 0 { paragraph.units.start } else { span.start }..paragraph.units.end;
        }
        // A figure, table or quotation next to such text belongs to it too.
        let is_beside = |region: &Region| {
            let span = &spans[region.parent];
            let is_exhibit = region.own_hints.any(Hints::of(&[Hint::Figure, Hint::Table, Hint::Quote]));
            is_exhibit && !span.is_empty() && (region.units.start == span.end || region.units.end == span.start)
        };
        let is_text = |region: &Region| {
            let kinds =
                Hints::of(&[Hint::Paragraph, Hint::Heading, Hint::Table, Hint::Figure, Hint::Quote, Hint::Note]);
            region.own_hints.any(kinds) || matches!(dom.tag(region.element), "ul" | "ol" | "dl" | "details")
        };
        let is_between = |region: &Region| spans[region.parent].contains(&region.units.start) && is_text(region);
        for hole in outline.regions_that(|region| is_between(region) || is_beside(region)) {
            let around = &outline.regions[hole.parent];
            if !is_news || hole.units.len() > MAX_INSERT_UNITS || self.probability(&hole.units) > MAX_INSERT_PROBABILITY
            {
                self.invite(hole.units.clone(), around);
            } else if hole.units.clone().any(|unit| outline.is_teaser(unit)) {
                continue;
            } else if hole.own_hints.has(Hint::Figure)
                && !hole.units.clone().any(|unit| outline.region_of(unit).hints.any(TEXTS))
            {
                let caption = hole.units.clone().max_by_key(|&unit| outline.unit_tally(unit).words());
                caption.into_iter().for_each(|caption| self.invite(caption..caption + 1, around));
            } else {
                self.invite(hole.units.clone(), around);
            }
        }
    }

    /// An article's list under a heading of its own, without a link, belongs to the kept text on both sides of it.
    pub(super) fn keep_plain_sections(&mut self) {
        let outline = self.outline;
        let is_plain_section = |region: &Region| {
            region.hints.has(Hint::Article)
                && region.units.len() > 2
                && region.tally.get(Count::Links) + region.tally.get(Count::Images) == 0.0
                && outline.region_of(region.units.start).heading > 0
                && outline.region_of(region.units.end - 1).hints.has(Hint::ListItem)
        };
        for section in outline.regions_that(is_plain_section) {
            let around = &outline.regions[section.parent];
            let is_kept = |unit: usize| around.units.contains(&unit) && self.kept[unit];
            if is_kept(section.units.start.wrapping_sub(1)) && (section.units.end..).take(2).any(is_kept) {
                self.invite(section.units.clone(), around);
            }
        }
    }

    /// Code and formulas go with the text before them, and so does the list or table after a colon.
    pub(super) fn keep_what_is_introduced(&mut self) {
        let outline = self.outline;
        for (index, region) in outline.regions.iter().enumerate().filter(|(_, region)| !region.units.is_empty()) {
            let first = region.units.start;
            // A label or a copy button may stand between the text and its code.
            let Some(lead) = (first.saturating_sub(3)..first).rev().find(|&unit| self.kept[unit]) else { continue };
            let is_announced = lead + 1 == first && matches!(outline.units[lead].last_letter, ':' | '：');
            let belongs = match self.dom.tag(region.element) {
                "pre" | "math" | "script" => true,
                "ul" | "ol" | "table" => is_announced && outline.region_of(lead).hints.has(Hint::Paragraph),
                _ => region.own_hints.has(Hint::Code) && outline.units[first].region == index,
            };
            if belongs {
                self.invite(region.units.clone(), outline.region_of(lead));
            }
        }
    }

    /// A quotation, or a list or table of simple entries, is kept whole if most of it is. Else a quotation goes whole.
    pub(super) fn complete_lists_and_tables(&mut self) {
        let dom = self.dom;
        let outline = self.outline;
        let kept = self.outline.kept_words(&self.kept);
        let is_entry = |region: &Region| match dom.tag(region.element) {
            "li" | "dt" | "dd" | "td" | "th" => true,
            // In a long table, a row is one unit and has no regions for its cells.
            "tr" => !region.units.is_empty() && outline.region_of(region.units.start).element == region.element,
            _ => false,
        };
        let entries: Vec<_> = outline.regions_that(is_entry).map(|entry| entry.units.start).collect();
        let mut done = 0;
        let is_whole = |region: &Region| matches!(dom.tag(region.element), "ul" | "ol" | "dl" | "table" | "blockquote");
        for whole in outline.regions_that(is_whole) {
            let [first, end] =
                [whole.units.start, whole.units.end].map(|unit| entries.partition_point(|&at| at < unit));
            let is_simple = whole.own_hints.has(Hint::Quote) || whole.units.len() <= 2 * (end - first);
            let is_mostly_kept = 2.0 * kept.over(&whole.units) > outline.word_count(whole.units.clone());
            if whole.units.start >= done && is_simple && is_mostly_kept {
                self.invite(whole.units.clone(), whole);
                done = whole.units.end;
            } else if whole.units.start >= done && whole.own_hints.has(Hint::Quote) {
                self.kept[whole.units.clone()].fill(false);
                done = whole.units.end;
            }
        }
    }

    /// A term, a summary, a caption or a note's title goes with the text that it names.
    pub(super) fn keep_labels(&mut self) {
        let outline = self.outline;
        for region in outline.regions.iter().rev().filter(|region| region.units.len() == 1) {
            let around = &outline.regions[region.parent];
            let next = region.units.end;
            let opens_a_note = around.own_hints.has(Hint::Note) && around.units.start == region.units.start;
            let is_label = opens_a_note || matches!(self.dom.tag(region.element), "dt" | "summary" | "caption");
            if is_label && around.units.contains(&next) && self.kept[next] {
                self.kept[region.units.start] = true;
            }
        }
    }

    /// Tabs that show one thing in several languages are kept together, with their labels.
    pub(super) fn complete_tabs(&mut self) {
        let dom = self.dom;
        let outline = self.outline;
        let has_role =
            |region: &Region, role| region.own_hints.has(Hint::Panel) && dom.attr(region.element, "role") == Some(role);
        let shows_code = |panel: &Region| {
            panel.units.clone().any(|unit| self.kept[unit] && outline.region_of(unit).hints.has(Hint::Code))
        };
        let groups: FxHashSet<_> = outline
            .regions_that(|region| has_role(region, "tabpanel") && shows_code(region))
            .map(|panel| panel.parent)
            .collect();
        for panel in outline.regions_that(|region| groups.contains(&region.parent) && has_role(region, "tabpanel")) {
            self.invite(panel.units.clone(), panel);
        }
        for labels in outline.regions_that(|region| !groups.is_empty() && has_role(region, "tablist")) {
            if self.kept.get(labels.units.end) == Some(&true) {
                self.kept[labels.units.clone()].fill(true);
            }
        }
    }

    /// The notes that kept text points to with a raised mark.
    pub(super) fn keep_footnotes(&mut self) {
        let dom = self.dom;
        let outline = self.outline;
        let is_mark = |&link: &NodeId| {
            let is_raised =
                [dom.parent(link), dom.first_child(link)].into_iter().flatten().any(|node| dom.tag(node) == "sup");
            is_raised || dom.attr(link, "role") == Some("doc-noteref")
        };
        let pointing = outline.units.iter().zip(&self.kept).filter(|&(unit, &kept)| kept && unit.fragment_links > 0);
        let marks = pointing
            .flat_map(|(unit, _)| unit.nodes.clone().map(NodeId))
            .filter(|&node| dom.tag(node) == "a")
            .filter(is_mark);
        let ids: FxHashSet<_> = marks.filter_map(|mark| dom.attr(mark, "href")?.strip_prefix('#')).collect();
        let is_note = |region: &Region| {
            !ids.is_empty()
                && region.units.len() <= 4
                && dom.attr(region.element, "id").is_some_and(|id| ids.contains(id))
        };
        for note in outline.regions_that(is_note) {
            self.kept[note.units.clone()].fill(true);
        }
    }

    /// A section that is named as the footnotes, after kept text with raised marks that need not be links.
    pub(super) fn keep_endnotes(&mut self) {
        let dom = self.dom;
        let outline = self.outline;
        let is_named = |region: &Region| {
            let mut names = ["class", "id", "role"].into_iter().filter_map(|name| dom.attr(region.element, name));
            region.own_hints.has(Hint::Note) && names.any(|name| name.contains("ootnotes") || name.contains("ndnotes"))
        };
        let mut sections = outline.regions_that(is_named).peekable();
        if sections.peek().is_none() {
            return;
        }
        let has_mark = |unit: usize| outline.units[unit].nodes.clone().any(|node| dom.tag(NodeId(node)) == "sup");
        let Some(marked) = (0..self.kept.len()).find(|&unit| self.kept[unit] && has_mark(unit)) else { return };
        if let Some(section) = sections.find(|section| section.units.start > marked) {
            self.invite(section.units.clone(), section);
        }
    }

    /// A heading goes with the text that it opens, unless it is itself an entry of a listing.
    pub(super) fn match_headings(&mut self, features: &Features) {
        let outline = self.outline;
        let kept = self.outline.kept_words(&self.kept);
        // For each level, where the section of a heading at that level would end.
        let mut ends = [self.kept.len(); 7];
        for unit in (0..self.kept.len()).rev().filter(|&unit| outline.region_of(unit).heading > 0) {
            let level = usize::from(outline.region_of(unit).heading);
            let section = unit + 1..ends[level];
            let opens = |next: &usize| {
                self.kept[*next] && outline.surroundings(unit).take(3).any(|around| around.units.contains(next))
            };
            let is_entry = outline.unit_tally(unit).get(Count::LinkWords) > 0.0 || features.item_of(unit).is_some();
            if let Some(next) = section.clone().take(2).find(opens) {
                self.invite(unit..unit + 1, outline.region_of(next));
            } else if !section.is_empty() && kept.over(&section) == 0.0 && !is_entry {
                self.kept[unit] = false;
            }
            // The heading of a dropped box in a section does not end the section.
            if self.kept[unit] {
                ends[level..].fill(unit);
            }
        }
    }

    /// Keeps the headline, and no copy of it that is there for another screen size.
    pub(super) fn keep_headline(&mut self, headline: usize) {
        let units = &self.outline.units;
        for (index, unit) in
            units.iter().enumerate().filter(|(_, unit)| unit.fingerprint == units[headline].fingerprint)
        {
            self.kept[index] &= self.outline.regions[unit.region].heading != 1;
        }
        self.kept[headline] = true;
    }

    /// The first sentence in the headline's own part of the page sums the page up.
    pub(super) fn keep_standfirst(&mut self, headline: usize) {
        let outline = self.outline;
        let is_prose = |&unit: &usize| outline.unit_tally(unit).get(Count::ProseWords) >= 10.0;
        let Some(first) = (headline + 1..self.kept.len()).take(MAX_HEADER_UNITS).find(is_prose) else { return };
        let Some(around) = outline.surroundings(headline).take(2).find(|around| around.units.contains(&first)) else {
            return;
        };
        let hints = outline.hints_of(first).without(around.hints);
        let is_byline = hints.any(Hints::of(&[Hint::Byline, Hint::Author, Hint::Time]));
        let is_likely = self.probabilities[first] > MIN_STANDFIRST_PROBABILITY
            && around.units.end - headline <= MAX_HEADER_UNITS
            && !hints.any(Hints::of(&[Hint::Figure, Hint::Caption]));
        if !is_byline && (first == headline + 1 || is_likely) {
            self.invite(first..first + 1, around);
        }
    }
}
