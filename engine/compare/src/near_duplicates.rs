//! Which pages nearly repeat an earlier one: a join on the bands of their sketches, on one worker or many.

use std::{cell::RefCell, rc::Rc};

use differential_dataflow::input::Input;
use serde::{Deserialize, Serialize};
use timely::{dataflow::ProbeHandle, worker::Worker};

use crate::{Position, Sketch};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sketched {
    /// Decides which of two pages is the earlier.
    pub position: Position,
    /// Whatever the caller knows the page by.
    pub label: String,
    pub sketch: Sketch,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NearDuplicate {
    pub copy: Sketched,
    /// The earliest page that was found to be like it.
    pub original: Sketched,
}

impl NearDuplicate {
    pub fn similarity(&self) -> f64 {
        self.copy.sketch.similarity(&self.original.sketch)
    }
}

/// One worker's part of the search. Every worker starts it with its own pages, and steps while it is running.
pub struct NearDuplicates {
    found: Rc<RefCell<Vec<NearDuplicate>>>,
    probe: ProbeHandle<u8>,
}

impl NearDuplicates {
    pub fn search(worker: &mut Worker, pages: Vec<Sketched>, threshold: f64) -> Self {
        let found = Rc::new(RefCell::new(Vec::new()));
        let sink = Rc::clone(&found);
        let probe = ProbeHandle::new();
        worker.dataflow::<u8, _, _>(|scope| {
            let (_closed_at_once, pages) = scope.new_collection_from(pages);
            let candidates = pages
                .clone()
                .flat_map(|page: Sketched| page.sketch.bands().into_iter().map(move |band| (band, page.position)))
                .reduce(|_band, members, pairs| pairs.extend(partners(members).map(|pair| (pair, 1_isize))))
                .map(|(_band, pair)| pair)
                .distinct();
            let pages = pages.map(|page| (page.position, page)).arrange_by_key();
            candidates
                .join_core(pages.clone(), |_later, &earlier, copy| Some((earlier, copy.clone())))
                .join_core(pages, move |_earlier, copy, original| {
                    let pair = NearDuplicate { copy: copy.clone(), original: original.clone() };
                    if pair.similarity() >= threshold { Some((copy.position, pair)) } else { None }
                })
                .reduce(|_copy, pairs, earliest| earliest.push((pairs[0].0.clone(), 1)))
                .inspect(move |((_, pair), _, _): &((_, NearDuplicate), _, isize)| sink.borrow_mut().push(pair.clone()))
                .probe_with(&probe);
        });
        Self { found, probe }
    }

    pub fn is_running(&self) -> bool {
        !self.probe.done()
    }

    /// Those that fell to this worker, in no order.
    pub fn found(self) -> Vec<NearDuplicate> {
        self.found.take()
    }
}

/// Pairs each page of a band with the first and the one before it, and not with all, so that a thousand copies of a
/// page make two thousand pairs. Pages that share more than their site's boilerplate also meet in a smaller band.
fn partners<'a>(members: &'a [(&Position, isize)]) -> impl Iterator<Item = (Position, Position)> + 'a {
    let first = *members[0].0;
    members.windows(2).flat_map(move |pair| [(*pair[1].0, first), (*pair[1].0, *pair[0].0)])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const THRESHOLD: f64 = 0.7;

    /// A page of some story, with one word of its own.
    fn page(row: usize, (story, edit): (usize, usize)) -> Sketched {
        let word = |at| if at == edit { format!("edit{row} ") } else { format!("s{story}w{at} ") };
        let sketch = Sketch::of(&(0..100).map(word).collect::<String>()).unwrap();
        Sketched { position: Position { source: 0, row }, label: String::new(), sketch }
    }

    proptest! {
        #![proptest_config(crate::seeded(12))]

        #[test]
        fn any_number_of_workers_find_what_comparing_all_pairs_finds(
            stories in prop::collection::vec((0..5_usize, 0..100_usize), 0..14),
            workers in 1..3_usize,
        ) {
            let pages: Vec<_> = stories.into_iter().enumerate().map(|(row, story)| page(row, story)).collect();
            let mut expected = Vec::new();
            for (row, copy) in pages.iter().enumerate() {
                let original = pages[..row].iter().find(|earlier| earlier.sketch.similarity(&copy.sketch) >= THRESHOLD);
                expected.extend(original.map(|original| NearDuplicate { copy: copy.clone(), original: original.clone() }));
            }

            let running = timely::execute(timely::Config::process(workers), move |worker| {
                let own = pages.iter().skip(worker.index()).step_by(workers).cloned().collect();
                let search = NearDuplicates::search(worker, own, THRESHOLD);
                worker.step_or_park_while(None, || search.is_running());
                search.found()
            });
            let mut found: Vec<_> = running.unwrap().join().into_iter().flat_map(Result::unwrap).collect();
            found.sort();
            prop_assert_eq!(found, expected);
        }
    }
}
