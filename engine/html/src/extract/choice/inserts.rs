//! What a publisher sets into or under an article and is not part of it. Such a box can outweigh a short article, and
//! its sentences look like the article's own, so it is told by its structure.

use super::Choice;
use crate::extract::PageClass;
use crate::extract::hints::{Hint, Hints};
use crate::extract::outline::{Outline, Region};
use crate::extract::ranges::Running;
use crate::extract::words::{Count, Word, word};

/// An article has begun after this many words of prose.
const MIN_OPENING_WORDS: f32 = 20.0;
/// A shorter disclaimer costs little, and is often about the text itself.
const MIN_NOTICE_WORDS: f32 = 60.0;
const MAX_CARD_WORDS: f32 = 60.0;
const MIN_SLIDES: usize = 4;
/// Above this probability, linked titles with a summary are the entries of a list article.
const MAX_TEASER_PROBABILITY: f32 = 0.9;

impl Choice<'_> {
    pub(super) fn drop_inserts(&mut self, headline: usize, class: PageClass) {
        let outline = self.outline;
        let prose = |unit: usize| {
            let is_text = self.kept[unit] && !outline.surroundings(unit).take(2).any(|outer| is_card(outline, outer));
            if is_text { outline.unit_tally(unit).get(Count::ProseWords) } else { 0.0 }
        };
        let opening = Running::of((0..self.kept.len()).map(prose));
        let mut done = headline + 1;
        for region in &outline.regions {
            if region.units.start < done || opening.over(&(headline..region.units.start)) < MIN_OPENING_WORDS {
                continue;
            }
            // Cards that say far more than the text before them are what the page is for.
            let is_teaser = || {
                let cards = region.twins as f32 * region.tally.get(Count::Words);
                cards < 2.0 * opening.over(&(headline..region.units.start))
                    && self.probability(&region.units) < MAX_TEASER_PROBABILITY
            };
            if is_empty_comment_section(outline, region)
                || is_disclaimer(outline, region, headline)
                || is_other_slide_show(outline, region, headline)
                || (class == PageClass::Article && is_card(outline, region) && is_teaser())
            {
                self.kept[region.units.clone()].fill(false);
                // The title of the box that holds it goes too.
                let before = region.units.start - 1;
                if outline.regions[region.parent].units.start == before && before != headline {
                    self.kept[before] &= outline.region_of(before).heading == 0;
                }
                done = region.units.end;
            }
        }
    }
}

/// Whether a region is one of several alike that each give another page's title and a line about it.
pub(in crate::extract) fn is_card(outline: &Outline, region: &Region) -> bool {
    let is_title = |unit| outline.is_teaser(unit) && outline.region_of(unit).heading > 0;
    region.twins >= 2
        && (2..=6).contains(&region.units.len())
        && region.tally.get(Count::Words) <= MAX_CARD_WORDS
        && region.tally.get(Count::Images) > 0.0
        && region.units.clone().any(is_title)
}

/// One without posts holds only its rules and its form.
fn is_empty_comment_section(outline: &Outline, region: &Region) -> bool {
    let is_of_post = |unit| {
        let mut inner = outline.lineage(unit).take_while(|inner| inner.depth >= region.depth);
        outline.hints_of(unit).without(region.hints).any(SIGNS_OF_POSTS)
            || inner.any(|inner| inner.twins > 2 && inner.own_hints.has(Hint::Comment))
    };
    const SIGNS_OF_POSTS: Hints = Hints::of(&[Hint::Author, Hint::Byline, Hint::Time, Hint::Code, Hint::Body]);
    let is_outermost = region.hints.has(Hint::Comment) && !outline.regions[region.parent].hints.has(Hint::Comment);
    is_outermost && region.units.len() > 1 && !region.units.clone().any(is_of_post)
}

fn is_disclaimer(outline: &Outline, region: &Region, headline: usize) -> bool {
    const SUBJECTS: [Word; 4] = [word("disclaimer"), word("disclaimers"), word("legal"), word("terms")];
    region.own_hints.has(Hint::Disclaimer)
        && region.tally.get(Count::Words) >= MIN_NOTICE_WORDS
        && !words_of(outline, headline).iter().any(|word| SUBJECTS.contains(word))
}

/// It interrupts the text, under a title of its own that has little in common with the headline.
fn is_other_slide_show(outline: &Outline, region: &Region, headline: usize) -> bool {
    if !region.own_hints.has(Hint::Carousel) || region.units.is_empty() || region.units.end == outline.units.len() {
        return false;
    }
    let title = outline.region_of(region.units.start);
    let next = outline.region_of(region.units.end);
    let interrupts = next.parent == region.parent && next.own_hints.has(Hint::Paragraph);
    if !interrupts || title.heading == 0 {
        return false;
    }
    let slides = region.units.clone().map(|unit| outline.region_of(unit));
    let title_words = words_of(outline, region.units.start);
    let shared = title_words.iter().filter(|word| words_of(outline, headline).contains(word)).count();
    slides.filter(|slide| slide.heading > 0 && slide.path != title.path).count() >= MIN_SLIDES
        && 3 * shared < title_words.len()
}

fn words_of(outline: &Outline, unit: usize) -> &[Word] {
    &outline.words[outline.units[unit].text_words.clone()]
}
