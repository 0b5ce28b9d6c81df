//! What the first forest knows of a unit: its text, its markup, its surroundings and its page.

use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::PageClass;
use super::backbone::Backbone;
use super::clutter;
use super::hints::{Hint, Hints};
use super::metadata::{Metas, stated_canonical, stated_title};
use super::model::{Lexicon, Lexicons, Row, sigmoid};
use super::outline::{Outline, Region};
use super::ranges::{Landmark, Running};
use super::words::{Count, Tally, Word, ends_sentence, mix, name_words, word, word_set};
use crate::dom::Dom;

/// How many paragraphs are read to tell whether the lexicon knows the page's language.
const KNOWN_WORDS_SAMPLE: usize = 12;

/// What the markup lexicon makes of a region and its ancestors.
#[derive(Clone, Copy, Default)]
struct Lineage {
    own: f32,
    sum: f32,
    worst: f32,
    best: f32,
    /// The nearest of them that is one of several alike and has several units, as a post or a card is; else 0.
    item: usize,
}

/// What is known of one unit from reading the whole page.
#[derive(Clone, Copy)]
struct Reading {
    text_score: f32,
    markup_score: f32,
    in_title: f32,
    in_description: f32,
    copies_before: u32,
    /// The heading that it stands under, or itself.
    heading: usize,
    /// The lowest text score of a heading since the headline: "Related posts" ends an article.
    worst_heading: f32,
}

pub struct Features<'a> {
    pub outline: &'a Outline,
    /// The unit that is the page's own heading.
    pub headline: Option<usize>,
    /// For each unit, whether the markup declares it not to be content.
    pub is_clutter: Vec<bool>,
    /// The score of each page class.
    classes: Vec<f32>,
    /// What the classes were judged by.
    pub page_terms: FxHashSet<Word>,
    lineages: Vec<Lineage>,
    readings: Vec<Reading>,
    /// How many units have each fingerprint, and each pattern.
    copies: FxHashMap<Word, u32>,
    patterns: FxHashMap<Word, u32>,
    /// For each path, how many units have it and what they hold.
    peers: FxHashMap<Word, (u32, Tally)>,
    /// The words of units that repeat an earlier one.
    repeated: Running,
    text_scores: Running,
    markup_scores: Running,
    near_headline: Landmark,
    near_prose: Landmark,
    near_items: Landmark,
    /// The share of the page's words in `<main>`, and in `<article>`.
    marked_shares: [f32; 2],
    backbone: Backbone<'a>,
    teasers: Running,
    controls: Running,
    /// The share of the page's words that the text lexicon knows, which is low in a language that it has not met.
    known_words: f32,
    /// Whether the page's data calls it a news article.
    pub is_news: bool,
}

impl<'a> Features<'a> {
    pub fn of(dom: &Dom, outline: &'a Outline, lexicons: &Lexicons) -> Self {
        let lineages = lineages(outline, lexicons);
        let metas = Metas::of(dom);
        let title = word_set(metas.all(&["og:title"]).chain([&*stated_title(dom)]));
        let description = word_set(metas.all(&["description", "og:description"]));
        let mut copies = FxHashMap::<Word, u32>::with_capacity_and_hasher(outline.units.len(), FxBuildHasher);
        let mut patterns = copies.clone();
        let mut peers = FxHashMap::<Word, (u32, Tally)>::default();
        let mut readings = Vec::with_capacity(outline.units.len());
        for (index, unit) in outline.units.iter().enumerate() {
            let words = &outline.words[unit.text_words.clone()];
            let share_in = |set: &FxHashSet<Word>| {
                words.iter().filter(|word| set.contains(word)).count() as f32 / (words.len() + 1) as f32
            };
            let seen = copies.entry(unit.fingerprint).or_default();
            let inner_words = outline.words[unit.markup_words.clone()].iter().copied();
            readings.push(Reading {
                text_score: lexicons.text.sum(text_terms(outline, index)) * text_term_weight(outline, index),
                markup_score: lineages[unit.region].sum + lexicons.markup.sum(inner_words.map(inner_term)),
                in_title: share_in(&title),
                in_description: share_in(&description),
                copies_before: *seen,
                heading: index,
                worst_heading: 0.0,
            });
            *seen += 1;
            *patterns.entry(unit.pattern).or_default() += 1;
            let (count, tally) = peers.entry(outline.region_of(index).path).or_default();
            *count += 1;
            *tally = *tally + outline.unit_tally(index);
        }
        let headline = headline(outline, &readings);
        follow_headings(outline, headline, &mut readings);

        let page_terms = page_terms(dom, outline, &metas, &title, &lexicons.text);
        let prose_gain = |unit| {
            let tally = outline.unit_tally(unit);
            2.0 * tally.get(Count::ProseWords) - tally.get(Count::Words) - 2.0
        };
        let repeated_words =
            |(unit, reading): (usize, &Reading)| if reading.copies_before > 0 { outline.unit_words(unit) } else { 0.0 };
        let share_with = |hint| {
            let marked = (0..outline.units.len()).filter(|&unit| outline.region_of(unit).hints.has(hint));
            marked.map(|unit| outline.unit_tally(unit).get(Count::Words)).sum::<f32>()
                / outline.regions[0].tally.get(Count::Words).max(1.0)
        };
        let units = || 0..outline.units.len();
        let likely_prose = |unit: usize| match outline.unit_tally(unit).get(Count::ProseWords) {
            0.0 => 0.0,
            words => words * sigmoid(readings[unit].markup_score + readings[unit].text_score),
        };
        let is_control = |unit| outline.hints_of(unit).any(Hints::of(&[Hint::Control, Hint::Actions]));
        let prose = units().filter(|&unit| outline.unit_words(unit) >= 10.0).take(KNOWN_WORDS_SAMPLE);
        let terms = prose.flat_map(|unit| text_terms(outline, unit));
        let (known, all) =
            terms.fold((0, 1), |(known, all), term| (known + u32::from(lexicons.text.0.contains_key(&term)), all + 1));
        Self {
            backbone: Backbone::of(outline, likely_prose),
            teasers: Running::of(units().map(|unit| f32::from(outline.is_teaser(unit)))),
            controls: Running::of(units().map(|unit| f32::from(is_control(unit)))),
            is_clutter: clutter::declared(dom, outline, headline),
            known_words: known as f32 / all as f32,
            is_news: dom.script_data().any(|data| data.contains("NewsArticle\"")),
            outline,
            headline,
            classes: lexicons.classes.iter().map(|lexicon| lexicon.sum(page_terms.iter().copied())).collect(),
            repeated: Running::of(readings.iter().enumerate().map(repeated_words)),
            text_scores: Running::of(readings.iter().map(|reading| reading.text_score)),
            markup_scores: Running::of(readings.iter().map(|reading| reading.markup_score)),
            near_headline: Landmark::at(outline, headline.map_or(0..0, |unit| unit..unit + 1)),
            near_prose: Landmark::best(outline, prose_gain),
            near_items: Landmark::at(outline, largest_group(outline)),
            marked_shares: [Hint::Main, Hint::Article].map(share_with),
            page_terms,
            lineages,
            readings,
            copies,
            patterns,
            peers,
        }
    }

    pub fn class(&self) -> PageClass {
        let best = PageClass::ALL.into_iter().zip(&self.classes).max_by(|a, b| a.1.total_cmp(b.1));
        best.map_or(PageClass::Article, |(class, _)| class)
    }

    /// The units of the page's weightiest set of like items.
    pub fn largest_group(&self) -> Range<usize> {
        self.near_items.units.clone()
    }

    /// The heading that `unit` stands under, or else `unit`.
    pub fn heading_of(&self, unit: usize) -> usize {
        self.readings[unit].heading
    }

    /// The post, card or row that `unit` is part of.
    pub fn item_of(&self, unit: usize) -> Option<&'a Region> {
        let item = self.lineages[self.outline.units[unit].region].item;
        (item != 0).then(|| &self.outline.regions[item])
    }

    pub fn describe(&self, unit: usize, row: &mut impl Row) {
        self.describe_text(unit, row);
        self.describe_markup(unit, row);
        self.describe_neighbours(unit, row);
        self.describe_surroundings(unit, row);
        self.describe_page(unit, row);
        self.describe_place(&self.backbone, unit, row);
    }

    pub(super) fn describe_place(&self, backbone: &Backbone, unit: usize, row: &mut impl Row) {
        backbone.describe(unit, row);
        row.put("words from the headline to the backbone", backbone.words_from(self.near_headline.units.end));
        let units = &backbone.box_of(unit).units;
        row.put("box's teasers", self.teasers.over(units));
        row.put("box's controls", self.controls.over(units));
        row.put("box's markup score", self.markup_scores.over(units) / units.len() as f32);
    }

    fn describe_text(&self, index: usize, row: &mut impl Row) {
        let unit = &self.outline.units[index];
        let reading = self.readings[index];
        let tally = self.outline.unit_tally(index);
        row.put("words", tally.get(Count::Words));
        row.put("linked", tally.per_word(Count::LinkWords));
        row.put("capitalised", tally.per_word(Count::Capitalised));
        row.put("numbers", tally.per_word(Count::Numbers));
        row.put("commas", tally.per_word(Count::Commas));
        row.put("stops", tally.get(Count::Stops));
        row.put("prices", tally.get(Count::Prices));
        row.put("links", tally.get(Count::Links));
        row.put("links within the page", unit.fragment_links as f32);
        row.flag("ends a sentence", ends_sentence(unit.last_letter));
        row.flag("ends with a colon", matches!(unit.last_letter, ':' | '：'));
        row.flag("trails off", matches!(unit.last_letter, '…' | ']' | '»' | '→' | '>'));
        row.flag("ends in a link", unit.ends_in_link);
        row.flag("follows a picture", unit.follows_media);
        row.put("text score", reading.text_score);
        row.put("words in the title", reading.in_title);
        row.put("words in the description", reading.in_description);
        row.put("lookalikes", self.patterns[&unit.pattern] as f32);
        row.put("copies before", reading.copies_before as f32);
        row.put("copies after", (self.copies[&unit.fingerprint] - reading.copies_before - 1) as f32);
    }

    fn describe_markup(&self, index: usize, row: &mut impl Row) {
        let unit = &self.outline.units[index];
        let region = self.outline.region_of(index);
        let lineage = self.lineages[unit.region];
        region.hints.flags().for_each(|flag| row.flag("hint", flag));
        for hint in [Hint::Author, Hint::Byline, Hint::Time, Hint::Price, Hint::Code, Hint::Emphasis] {
            row.flag("hint inside", unit.inner_hints.has(hint));
        }
        row.put("heading level", f32::from(region.heading));
        row.put("depth", region.depth as f32);
        row.put("twins", region.twins as f32);
        row.put("markup score", self.readings[index].markup_score);
        row.put("own markup score", lineage.own);
        row.put("worst markup score above", lineage.worst);
        row.put("best markup score above", lineage.best);
        let (count, tally) = self.peers[&region.path];
        row.put("peers", count as f32);
        row.put("words per peer", tally.get(Count::Words) / count as f32);
        row.put("peers linked", tally.per_word(Count::LinkWords));
        row.put("peers' share of the page", tally.get(Count::Words) / self.page().get(Count::Words).max(1.0));
    }

    fn describe_neighbours(&self, unit: usize, row: &mut impl Row) {
        for reach in [1, 6] {
            for side in self.sides(unit, reach) {
                let tally = self.outline.tally(side.clone());
                let count = side.len().max(1) as f32;
                row.put("neighbours' words", tally.get(Count::Words));
                row.put("neighbours linked", tally.per_word(Count::LinkWords));
                row.put("neighbours' text score", self.text_scores.over(&side) / count);
                row.put("neighbours' markup score", self.markup_scores.over(&side) / count);
            }
        }
        let heading = self.heading_of(unit);
        row.put("units since a heading", (unit - heading) as f32);
        row.put("its level", f32::from(self.outline.region_of(heading).heading));
        row.put("its text score", self.readings[heading].text_score);
        row.put("its words in the title", self.readings[heading].in_title);
        row.put("worst heading so far", self.readings[unit].worst_heading);
    }

    fn describe_surroundings(&self, unit: usize, row: &mut impl Row) {
        for region in self.outline.surroundings(unit).take(3) {
            let count = region.units.len() as f32;
            row.put("region's units", count);
            row.put("region's share of the page", self.outline.share(region));
            row.put("region's share of the prose", self.prose_share(region.tally));
            row.put("region linked", region.tally.per_word(Count::LinkWords));
            row.put("region's prose", region.tally.per_word(Count::ProseWords));
            row.put("region's repeats", self.repeated.over(&region.units) / region.tally.get(Count::Words).max(1.0));
            row.put("region's images", region.tally.get(Count::Images) / count);
            row.put("region's fields", region.tally.get(Count::Fields) / count);
            row.put("region's teasers", self.teasers.over(&region.units) / count);
            row.put("region's controls", self.controls.over(&region.units) / count);
            row.put("region's text score", self.text_scores.over(&region.units) / count);
            row.put("region's opening text score", self.readings[region.units.start].text_score);
            row.put("place in the region", (unit - region.units.start) as f32 / count);
        }
        let item = self.item_of(unit);
        let of_item = |value: &dyn Fn(&Region) -> f32| item.map_or(-1.0, value);
        row.put("items alike", of_item(&|item| item.twins as f32));
        row.put("item's words", of_item(&|item| item.tally.get(Count::Words)));
        row.put("item's links", of_item(&|item| item.tally.get(Count::Links)));
        row.put("item's images", of_item(&|item| item.tally.get(Count::Images)));
        row.put("item's prices", of_item(&|item| item.tally.get(Count::Prices)));
        row.put("items' share of the page", of_item(&|item| self.outline.share(&self.outline.regions[item.parent])));
    }

    fn describe_page(&self, unit: usize, row: &mut impl Row) {
        let page = self.page();
        let before = self.outline.tally(0..unit);
        self.near_headline.describe(self.outline, unit, row);
        self.near_prose.describe(self.outline, unit, row);
        self.near_items.describe(self.outline, unit, row);
        let items = self.outline.tally(self.near_items.units.clone());
        row.put("largest group's share of the page", items.get(Count::Words) / page.get(Count::Words).max(1.0));
        row.put("its prices", items.per_word(Count::Prices));
        row.put("its words linked", items.per_word(Count::LinkWords));
        let headline = self.near_headline.units.end;
        row.put(
            "words from the headline to it",
            self.outline.word_count(0..self.near_items.units.start) - self.outline.word_count(0..headline),
        );
        row.put("share of words before", before.get(Count::Words) / page.get(Count::Words).max(1.0));
        row.put("share of prose before", self.prose_share(before));

        row.put("prose after", page.get(Count::ProseWords) - before.get(Count::ProseWords));

        row.put("page's prose", page.per_word(Count::ProseWords));
        row.put("page's known words", self.known_words);
        row.flag("page is news", self.is_news);
        row.put("page's prices", page.per_word(Count::Prices));
        row.put("best prose's share", self.prose_share(self.outline.tally(self.near_prose.units.clone())));
        self.marked_shares.iter().for_each(|&share| row.put("share in main, article", share));
        self.classes.iter().for_each(|&score| row.put("page class", score));
    }

    /// The `reach` units before `unit`, and those after.
    pub fn sides(&self, unit: usize, reach: usize) -> [Range<usize>; 2] {
        [unit.saturating_sub(reach)..unit, unit + 1..(unit + 1 + reach).min(self.outline.units.len())]
    }

    fn page(&self) -> Tally {
        self.outline.regions[0].tally
    }

    fn prose_share(&self, tally: Tally) -> f32 {
        tally.get(Count::ProseWords) / self.page().get(Count::ProseWords).max(1.0)
    }
}

/// A unit's words as the text lexicon knows them. "Share" means one thing as a label and another in a sentence.
pub fn text_terms(outline: &Outline, unit: usize) -> impl Iterator<Item = Word> {
    let words = &outline.words[outline.units[unit].text_words.clone()];
    let is_label = words.len() <= 6;
    words.iter().map(move |&word| mix(word, is_label.into()))
}

pub fn text_term_weight(outline: &Outline, unit: usize) -> f32 {
    1.0 / (outline.units[unit].text_words.len().max(1) as f32).sqrt()
}

/// A markup word met inside a unit, as the markup lexicon knows it.
pub fn inner_term(word: Word) -> Word {
    mix(word, 1)
}

/// What a page's class is judged by: the words of its markup, labels, title, stated types and canonical path.
fn page_terms(dom: &Dom, outline: &Outline, metas: &Metas, title: &FxHashSet<Word>, text: &Lexicon) -> FxHashSet<Word> {
    let mut terms = FxHashSet::default();
    let is_own = |region: &Region| !region.hints.any(Hints::FURNITURE);
    for region in outline.regions_that(|region| is_own(region)) {
        terms.extend(&outline.words[region.markup_words.clone()]);
    }
    for unit in
        (0..outline.units.len()).filter(|&unit| outline.unit_words(unit) <= 4.0 && is_own(outline.region_of(unit)))
    {
        terms.extend(text_terms(outline, unit).filter(|term| text.0.contains_key(term)));
    }
    terms.extend(metas.all(&["og:type"]).map(|kind| mix(word(kind), 2)));
    for data in dom.script_data() {
        let kinds = data.split("\"@type\"").skip(1).filter_map(|rest| rest.split('"').nth(1));
        terms.extend(kinds.map(|kind| mix(word(kind), 4)));
    }
    terms.extend(title.iter().map(|&word| mix(word, 5)));
    let address = stated_canonical(dom).or(metas.all(&["og:url"]).next()).unwrap_or_default();
    for segment in address.split('/').skip(3).filter(|segment| segment.len() < 16) {
        name_words(segment, |name| _ = terms.insert(mix(name, 3)));
    }
    terms
}

/// The units of the region whose children are the weightiest set of like items with pictures or prices, or of posts.
fn largest_group(outline: &Outline) -> Range<usize> {
    let mut weights = vec![0.0; outline.regions.len()];
    let is_aside =
        |region: &Region| region.hints.any(Hints::FURNITURE.with(Hints::of(&[Hint::Header, Hint::Menu, Hint::Filter])));
    for item in outline.regions_that(|region| region.twins >= 3 && region.units.len() > 1 && !is_aside(region)) {
        let has = |count| item.tally.get(count).min(1.0);
        weights[item.parent] +=
            item.tally.get(Count::Words).min(30.0) * (has(Count::Links) + has(Count::Images) + has(Count::Prices));
    }
    let best =
        outline.regions.iter().zip(weights).filter(|&(_, weight)| weight > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
    best.map_or(0..0, |(group, _)| group.units.clone())
}

fn lineages(outline: &Outline, lexicons: &Lexicons) -> Vec<Lineage> {
    let mut lineages = Vec::with_capacity(outline.regions.len());
    lineages.push(Lineage::default());
    for (index, region) in outline.regions.iter().enumerate().skip(1) {
        let own = lexicons.markup.sum(outline.words[region.markup_words.clone()].iter().copied());
        let parent = lineages[region.parent];
        let item = if region.units.len() > 1
            && region.twins >= if region.own_hints.any(Hints::of(&[Hint::Post, Hint::Comment])) { 2 } else { 3 }
        {
            index
        } else {
            parent.item
        };
        lineages.push(Lineage {
            own,
            sum: parent.sum + own,
            worst: parent.worst.min(own),
            best: parent.best.max(own),
            item,
        });
    }
    lineages
}

/// The heading most like the title, with a strong preference for an `h1` outside the page's furniture.
fn headline(outline: &Outline, readings: &[Reading]) -> Option<usize> {
    let merit = |unit: usize| {
        let region = outline.region_of(unit);
        let rank = match region.heading {
            0 => return 0.0,
            1 => 0.7,
            _ => 0.0,
        };
        let furniture = if region.hints.any(Hints::FURNITURE.with(Hints::of(&[Hint::Menu]))) { 0.6 } else { 0.0 };
        rank + readings[unit].in_title - furniture - 0.2 * outline.unit_tally(unit).per_word(Count::LinkWords)
    };
    let best = (0..readings.len()).rev().map(|unit| (unit, merit(unit))).max_by(|a, b| a.1.total_cmp(&b.1));
    best.filter(|&(_, merit)| merit > 0.6).map(|(unit, _)| unit)
}

fn follow_headings(outline: &Outline, headline: Option<usize>, readings: &mut [Reading]) {
    let mut heading = None;
    let mut worst = 0.0f32;
    for (unit, reading) in readings.iter_mut().enumerate() {
        if outline.region_of(unit).heading > 0 {
            heading = Some(unit);
            worst = if Some(unit) <= headline { 0.0 } else { worst.min(reading.text_score) };
        }
        reading.heading = heading.unwrap_or(unit);
        reading.worst_heading = worst;
    }
}
