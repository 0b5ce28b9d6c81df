//! Logistic regression over words.

use html::extract::PageClass;
use html::extract::features::{Features, inner_term, text_term_weight, text_terms};
use html::extract::model::{Lexicon, Lexicons, SCALE, sigmoid};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lesson::{FOLDS, Lesson};

const EPOCHS: usize = 4;
/// A word that fewer sites use gets no weight, so that the model learns no one site's habits.
const MIN_SITES: usize = 8;
/// A smaller weight, after scaling, is left out to keep the model small.
const MIN_WEIGHT: i16 = 25;
const MARKUP: Hyperparameters = Hyperparameters { learning_rate: 0.03, weight_decay: 0.06 };
const TEXT: Hyperparameters = Hyperparameters { learning_rate: 0.25, weight_decay: 0.005 };
const CLASS: Hyperparameters = Hyperparameters { learning_rate: 0.08, weight_decay: 0.005 };

struct Hyperparameters {
    learning_rate: f32,
    weight_decay: f32,
}

struct Example {
    site: u32,
    terms: Vec<u32>,
    /// What each term counts for.
    strength: f32,
    label: f32,
}

/// What the lexicons learn from.
#[derive(Default)]
pub struct Examples {
    markup: Vec<Example>,
    text: Vec<Example>,
    classes: [Vec<Example>; PageClass::ALL.len()],
}

impl Examples {
    pub fn of(lessons: &[Lesson]) -> Self {
        let mut examples = Self::default();
        let mut random = fastrand::Rng::with_seed(4);
        for Lesson { sample, outline, labels, weights, .. } in lessons {
            let site = sample.site();
            for (index, unit) in
                outline.units.iter().enumerate().filter(|&(unit, _)| random.f32() < 0.1 + weights[unit])
            {
                let mut terms: Vec<_> =
                    outline.words[unit.markup_words.clone()].iter().copied().map(inner_term).collect();
                for region in outline.lineage(index) {
                    terms.extend(&outline.words[region.markup_words.clone()]);
                }
                let label = labels[index];
                examples.markup.push(Example { site, terms, strength: 1.0, label });
                let strength = text_term_weight(outline, index);
                examples.text.push(Example { site, terms: text_terms(outline, index).collect(), strength, label });
            }
        }
        let lexicons = examples.fit(None);
        for Lesson { sample, dom, outline, .. } in lessons {
            let site = sample.site();
            let terms: Vec<_> = Features::of(dom, outline, &lexicons).page_terms.into_iter().collect();
            for (class, examples) in PageClass::ALL.into_iter().zip(&mut examples.classes) {
                examples.push(Example {
                    site,
                    terms: terms.clone(),
                    strength: 1.0,
                    label: f32::from(class == sample.class()),
                });
            }
        }
        examples
    }

    pub fn fit(&self, without_fold: Option<u32>) -> Lexicons {
        let fit = |examples: &[Example], hyperparameters| {
            let seen: Vec<_> = examples.iter().filter(|example| Some(example.site % FOLDS) != without_fold).collect();
            regress(&seen, hyperparameters)
        };
        let classes = self.classes.iter().map(|examples| fit(examples, CLASS)).collect();
        Lexicons { markup: fit(&self.markup, MARKUP), text: fit(&self.text, TEXT), classes }
    }
}

fn regress(examples: &[&Example], hyperparameters: Hyperparameters) -> Lexicon {
    let uses: FxHashSet<_> =
        examples.iter().flat_map(|example| example.terms.iter().map(|&term| (term, example.site))).collect();
    let mut sites = FxHashMap::<u32, usize>::default();
    for (term, _) in uses {
        *sites.entry(term).or_default() += 1;
    }
    sites.retain(|_, count| *count >= MIN_SITES);
    let slots: FxHashMap<_, _> = sites.into_keys().zip(0u32..).collect();
    let known =
        |example: &Example| example.terms.iter().filter_map(|term| slots.get(term).copied()).collect::<Vec<_>>();
    let mut rows: Vec<_> = examples.iter().map(|example| (known(example), example)).collect();

    // AdaGrad: each weight with the sum of its squared gradients.
    let mut weights = vec![(0.0f32, 1.0f32); slots.len()];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..EPOCHS {
        random.shuffle(&mut rows);
        for (terms, example) in &rows {
            let sum: f32 = terms.iter().map(|&slot| weights[slot as usize].0).sum();
            let error = (sigmoid(sum * example.strength) - example.label) * example.strength;
            for &slot in terms {
                let (weight, squares) = &mut weights[slot as usize];
                let gradient = error + hyperparameters.weight_decay * *weight;
                *squares += gradient * gradient;
                *weight -= hyperparameters.learning_rate * gradient / squares.sqrt();
            }
        }
    }
    let rounded = slots.into_iter().map(|(term, slot)| (term, (weights[slot as usize].0 * SCALE).round() as i16));
    Lexicon(rounded.filter(|(_, weight)| weight.abs() >= MIN_WEIGHT).collect())
}
