//! What keeps the posts of a thread and the goods of a shop whole.

use rustc_hash::FxHashMap;

use super::Choice;
use crate::extract::PageClass;
use crate::extract::features::Features;
use crate::extract::hints::Hint;
use crate::extract::outline::Region;
use crate::extract::words::Count;

/// Gives the short texts that play one part in like items one probability, so that no card lacks what the others have.
pub(super) fn evened(features: &Features, probabilities: &[f32]) -> Vec<f32> {
    let outline = features.outline;
    let part = |unit| {
        if outline.unit_words(unit) > 20.0 || features.is_clutter[unit] {
            return None;
        }
        let item = features.item_of(unit)?;
        let region = outline.region_of(unit);
        // Siblings of one shape, such as a post's paragraphs, play no one part.
        let is_alone = outline.lineage(unit).take_while(|inner| inner.depth > item.depth).all(|inner| inner.twins == 1);
        (is_alone && region.units.len() == 1).then_some((item.parent, region.path))
    };
    let parts: Vec<_> = (0..probabilities.len()).map(part).collect();
    let mut sums = FxHashMap::<_, (f32, f32)>::default();
    for (part, probability) in parts.iter().zip(probabilities) {
        let (sum, count) = sums.entry(part).or_default();
        *sum += probability;
        *count += 1.0;
    }
    parts
        .iter()
        .zip(probabilities)
        .map(|(part, &own)| if part.is_some() { sums[part].0 / sums[part].1 } else { own })
        .collect()
}

impl Choice<'_> {
    /// A shop's listing keeps its goods, however much prose stands around them: the longest link of each is its name.
    pub(super) fn keep_the_listing(&mut self, features: &Features) {
        let outline = self.outline;
        let goods = features.largest_group();
        let is_ignored = outline.kept_words(&self.kept).over(&goods) < 0.1 * outline.word_count(goods.clone());
        if !is_ignored || outline.tally(goods.clone()).get(Count::Prices) < 6.0 {
            return;
        }
        for item in
            outline.regions_that(|region| outline.regions[region.parent].units == goods && region.units != goods)
        {
            let merit = |&unit: &usize| {
                (outline.region_of(unit).heading > 0, outline.unit_tally(unit).get(Count::LinkWords) as u32)
            };
            item.units.clone().max_by_key(merit).into_iter().for_each(|name| self.kept[name] = true);
        }
    }

    /// A product keeps its price: the first after the headline on its own page, or the first in its card.
    pub(super) fn keep_prices(&mut self, features: &Features) {
        let outline = self.outline;
        let kept = self.outline.kept_words(&self.kept);
        let offers: Vec<_> = match (features.class(), features.headline) {
            (PageClass::Product, Some(headline)) => [features.sides(headline, 20)[1].clone()].into(),
            // Whatever the page is taken for, a price right under its headline is that of its product.
            (_, Some(headline))
                if headline + 1 < self.kept.len() && outline.hints_of(headline + 1).has(Hint::Price) =>
            {
                [features.sides(headline, 1)[1].clone()].into()
            }
            (PageClass::Listing, _) => {
                let cards = outline.regions_that(|region| {
                    region.twins >= 3 && region.units.len() <= 20 && kept.over(&region.units) > 0.0
                });
                cards.map(|card| card.units.clone()).collect()
            }
            _ => Vec::new(),
        };
        let is_price = |&unit: &usize| {
            let tally = outline.unit_tally(unit);
            tally.get(Count::Prices) > 0.0 && tally.get(Count::Numbers) > 0.0 && tally.words() <= 10
        };
        offers.into_iter().filter_map(|mut offer| offer.find(is_price)).for_each(|price| self.kept[price] = true);
    }

    /// Each kept post keeps its author: the first short text marked as one, best a link without numbers.
    pub(super) fn name_authors(&mut self, features: &Features, class: PageClass) {
        let outline = self.outline;
        let kept = self.outline.kept_words(&self.kept);
        let mut names = Vec::new();
        for index in 0..self.kept.len() {
            let hints = outline.hints_of(index);
            let tally = outline.unit_tally(index);
            let is_name = hints.has(Hint::Author) && (1..=12).contains(&tally.words());
            let is_post = |item: &Region| class == PageClass::Forum || item.own_hints.has(Hint::Post);
            let post = features.item_of(index).filter(|item| is_name && is_post(item) && kept.over(&item.units) > 0.0);
            if let Some(post) = post {
                let doubts = (tally.get(Count::Numbers) > 0.0, !self.kept[index] && !hints.has(Hint::Link));
                names.push((post.element, doubts, index));
            }
        }
        names.sort_unstable();
        names.dedup_by_key(|(post, ..)| *post);
        names.into_iter().for_each(|(.., name)| self.kept[name] = true);
    }
}
