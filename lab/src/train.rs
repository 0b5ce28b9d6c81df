//! Fits the model stage by stage. Each stage is trained on the previous stage's out-of-fold predictions, with folds
//! split by site. That matches how the model meets new sites in use, and gives the cross-validated score too.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use html::extract::MIN_SECOND_LOOK;
use html::extract::context::Context;
use html::extract::features::Features;
use html::extract::model::{Forest, Lexicon, Model};

use crate::boost::{Booster, Table};
use crate::corpus::Sample;
use crate::lesson::{FOLDS, Lesson};
use crate::lexicon::Examples;
use crate::score::Means;

const DRAFT_TREES: usize = 120;
const FIRST_TREES: usize = 400;
const SECOND_TREES: usize = 300;
const FOREIGN_EVERY: usize = 5;
const MODEL_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../engine/html/src/extract/model/model.json");

/// One reading of a page. Some pages are read a second time with no text lexicon, as one in another language is.
struct Reading<'a> {
    lesson: &'a Lesson<'a>,
    features: Features<'a>,
    is_foreign: bool,
    rows: Range<usize>,
}

pub fn run(samples: &[Sample], seed: u64, write: bool, explain: Option<&Path>) -> Result<()> {
    let mut lessons: Vec<_> = samples.iter().map(Lesson::of).collect();
    weigh_by_draft(&mut lessons, seed);

    let examples = Examples::of(&lessons);
    let readings = readings(&lessons, &examples);
    let (mut first_probabilities, first) = fit_stage(&readings, first_table(&readings), FIRST_TREES, seed, write);
    let is_clutter = readings.iter().flat_map(|reading| &reading.features.is_clutter);
    for (probability, &is_clutter) in first_probabilities.iter_mut().zip(is_clutter) {
        if is_clutter {
            *probability = 0.0;
        }
    }

    let mut table = Table::default();
    for reading in &readings {
        let context = Context::of(&reading.features, &first_probabilities[reading.rows.clone()]);
        (0..reading.rows.len()).for_each(|unit| table.add_row(|row| context.describe(unit, row)));
    }
    let (mut probabilities, second) = fit_stage(&readings, table, SECOND_TREES, seed, write);
    for (probability, &first) in probabilities.iter_mut().zip(&first_probabilities) {
        if first < MIN_SECOND_LOOK {
            *probability = first;
        }
    }

    report(&readings, &probabilities, explain)?;
    if let (Some(first), Some(second)) = (first, second) {
        fs::write(MODEL_FILE, serde_json::to_string(&Model { lexicons: examples.fit(None), first, second })? + "\n")?;
    }
    Ok(())
}

/// A unit's effect on its page's F1 depends on how much else is kept, which a small draft forest estimates.
fn weigh_by_draft(lessons: &mut [Lesson], seed: u64) {
    let readings = readings(lessons, &Examples::of(lessons));
    let (probabilities, _) = fit_stage(&readings, first_table(&readings), DRAFT_TREES, seed, false);
    let rows: Vec<_> = readings.into_iter().map(|reading| reading.rows).collect();
    lessons.iter_mut().zip(rows).for_each(|(lesson, rows)| lesson.rescale_weights(&probabilities[rows]));
}

/// Each page by lexicons that have not seen its site, in order, and then the foreign readings.
fn readings<'a>(lessons: &'a [Lesson], examples: &Examples) -> Vec<Reading<'a>> {
    let mut lexicons: Vec<_> = (0..FOLDS).map(|fold| examples.fit(Some(fold))).collect();
    let mut readings = Vec::new();
    let mut rows = 0;
    for is_foreign in [false, true] {
        for lesson in lessons.iter().step_by(if is_foreign { FOREIGN_EVERY } else { 1 }) {
            let features = Features::of(&lesson.dom, &lesson.outline, &lexicons[lesson.fold() as usize]);
            readings.push(Reading { lesson, features, is_foreign, rows: rows..rows + lesson.labels.len() });
            rows += lesson.labels.len();
        }
        lexicons.iter_mut().for_each(|lexicons| lexicons.text = Lexicon::default());
    }
    readings
}

fn first_table(readings: &[Reading]) -> Table {
    let mut table = Table::default();
    for reading in readings {
        (0..reading.rows.len()).for_each(|unit| table.add_row(|row| reading.features.describe(unit, row)));
    }
    table
}

/// Each row's probability by a forest that has not seen its site, and if `finish`, a forest that has seen them all.
fn fit_stage(readings: &[Reading], table: Table, trees: usize, seed: u64, finish: bool) -> (Vec<f32>, Option<Forest>) {
    let labels: Vec<_> = readings.iter().flat_map(|reading| &reading.lesson.labels).copied().collect();
    let weights_without = |fold: Option<u32>| -> Vec<f32> {
        let weights = |reading: &Reading| {
            let factor = if Some(reading.lesson.fold()) == fold {
                0.0
            } else if reading.is_foreign {
                0.5
            } else {
                1.0
            };
            reading.lesson.weights.iter().map(|weight| weight * factor).collect::<Vec<_>>()
        };
        readings.iter().flat_map(weights).collect()
    };
    let booster = Booster::new(table, &labels, &weights_without(None));
    let mut held_out = vec![0.0; labels.len()];
    for fold in 0..FOLDS {
        let (_, probabilities) = booster.fit(&weights_without(Some(fold)), trees, seed);
        for reading in readings.iter().filter(|reading| reading.lesson.fold() == fold) {
            held_out[reading.rows.clone()].copy_from_slice(&probabilities[reading.rows.clone()]);
        }
    }
    (held_out, finish.then(|| booster.fit(&weights_without(None), trees, seed).0))
}

fn report(readings: &[Reading], probabilities: &[f32], explain: Option<&Path>) -> Result<()> {
    let mut f1 = BTreeMap::<&str, Means>::new();
    let mut other = Means::default();
    for (index, Reading { lesson, features, is_foreign, rows }) in readings.iter().enumerate() {
        let probabilities = &probabilities[rows.clone()];
        let score = lesson.f1(&lesson.selection(features, probabilities));
        if *is_foreign {
            other.add("F1 of some pages without the text lexicon", score);
            continue;
        }
        if index % FOREIGN_EVERY == 0 {
            other.add("F1 of those pages with it", score);
        }
        f1.entry(&lesson.sample.corpus).or_default().add_page(lesson.sample, score);
        other.add("classes right", f32::from(features.class() == lesson.sample.class()));
        if let Some(folder) = explain {
            lesson.explain(features, probabilities, folder)?;
        }
    }
    f1.iter().for_each(|(corpus, means)| means.print(&format!("held-out F1 of {corpus}")));
    other.print("");
    Ok(())
}
