//! How reads of each host have gone: a standing differential aggregate, bounded in size.

use std::{
    cell::RefCell,
    cmp::Reverse,
    mem,
    rc::Rc,
    sync::{Mutex, OnceLock, PoisonError, mpsc},
    thread,
};

use differential_dataflow::input::Input;
use flow::Code;
use rustc_hash::FxHashMap;
use serde::Serialize;
use timely::worker::Worker;
use url::{Position, Url};

/// Past this many hosts, those read longest ago are forgotten.
const MAX_HOSTS: usize = 4096;
/// Reads wait until there are this many, or until someone asks, so that each costs only a push.
const BATCH: usize = 1024;

/// No host name is longer, so the atlas is bounded in bytes too.
const MAX_HOST_BYTES: usize = 255;

/// A host, and the failure code of one read of it, if it failed.
type Read = (String, Option<String>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HostRecord {
    pub host: String,
    pub attempts: usize,
    pub successes: usize,
    /// No success, and mostly challenges, logins or 4xx.
    pub walled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dominant_failure: Option<String>,
    #[serde(skip)]
    outcomes: Vec<(Option<String>, usize)>,
}

impl HostRecord {
    /// `outcomes` counts the reads by failure code, in the order of the codes.
    fn new(host: &str, outcomes: Vec<(Option<String>, usize)>) -> Self {
        let failures = || outcomes.iter().filter_map(|(code, count)| Some((code.as_deref()?, *count)));
        let attempts = outcomes.iter().map(|(_, count)| count).sum();
        let successes = attempts - failures().map(|(_, count)| count).sum::<usize>();
        let rejections = failures().filter(|(code, _)| code.parse().is_ok_and(Code::is_rejection));
        let walls: usize = rejections.map(|(_, count)| count).sum();
        let dominant_failure = failures().min_by_key(|&(_, count)| Reverse(count)).map(|(code, _)| code.to_owned());
        Self {
            host: host.into(),
            attempts,
            successes,
            walled: successes == 0 && walls * 2 > attempts,
            dominant_failure,
            outcomes,
        }
    }

    /// Walled hosts, then the highest share of failures, then the most failures.
    fn badness(&self) -> (bool, usize, usize) {
        let failures = self.attempts - self.successes;
        (self.walled, failures.saturating_mul(1000) / self.attempts, failures)
    }
}

struct Batch {
    reads: Vec<Read>,
    answer_to: Option<mpsc::Sender<Vec<HostRecord>>>,
}

pub struct Atlas {
    max_hosts: usize,
    waiting: Mutex<Vec<Read>>,
    /// The way to the aggregate's thread, which starts with the first batch and ends with the atlas.
    aggregate: OnceLock<mpsc::Sender<Batch>>,
}

impl Default for Atlas {
    fn default() -> Self {
        Self { max_hosts: MAX_HOSTS, waiting: Mutex::default(), aggregate: OnceLock::new() }
    }
}

impl Atlas {
    pub fn record(&self, url: &Url, failure: Option<Code>) {
        if url.host_str().is_some_and(|host| host.len() <= MAX_HOST_BYTES) {
            self.add(url[Position::BeforeHost..Position::AfterPort].to_owned(), failure.map(|code| code.to_string()));
        }
    }

    fn add(&self, host: String, failure_code: Option<String>) {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.push((host, failure_code));
        if waiting.len() >= BATCH {
            self.send(Batch { reads: mem::take(&mut waiting), answer_to: None });
        }
    }

    /// Every host, worst first. Blocks until all reads so far are counted.
    pub fn hosts(&self) -> Vec<HostRecord> {
        let (answer_to, answer) = mpsc::channel();
        let reads = mem::take(&mut *self.waiting.lock().unwrap_or_else(PoisonError::into_inner));
        self.send(Batch { reads, answer_to: Some(answer_to) });
        let mut hosts = answer.recv().expect("the aggregate runs as long as the atlas lives");
        hosts.sort_by(|a, b| b.badness().cmp(&a.badness()).then_with(|| a.host.cmp(&b.host)));
        hosts
    }

    fn send(&self, batch: Batch) {
        let aggregate = self.aggregate.get_or_init(|| {
            let (sender, batches) = mpsc::channel();
            let batches = Mutex::new(batches);
            let max_hosts = self.max_hosts;
            thread::spawn(move || {
                timely::execute_directly(move |worker| {
                    aggregate(worker, batches.into_inner().unwrap_or_else(PoisonError::into_inner), max_hosts);
                });
            });
            sender
        });
        // Only `hosts` needs the aggregate alive, and it finds out for itself.
        aggregate.send(batch).ok();
    }
}

fn aggregate(worker: &mut Worker, batches: mpsc::Receiver<Batch>, max_hosts: usize) {
    let records = Rc::new(RefCell::new(FxHashMap::<String, HostRecord>::default()));
    let view = Rc::clone(&records);
    let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
        let (input, reads) = scope.new_collection::<Read, isize>();
        let by_host = reads.reduce(|host, counts, output| {
            let outcomes = counts.iter().map(|&(code, count)| (code.clone(), count.unsigned_abs()));
            output.push((HostRecord::new(host, outcomes.collect()), 1_isize));
        });
        let shown = by_host.inspect(move |((host, record), _time, change)| {
            let mut view = view.borrow_mut();
            if *change > 0 {
                view.insert(host.clone(), record.clone());
            } else if view.get(host) == Some(record) {
                view.remove(host);
            }
        });
        (input, shown.probe().0)
    });
    let mut apply = |changes: Vec<(Read, isize)>| {
        changes.into_iter().for_each(|(read, change)| input.update(read, change));
        input.advance_to(input.time() + 1);
        input.flush();
        worker.step_while(|| probe.less_than(input.time()));
    };

    let mut last_read = FxHashMap::default();
    let mut clock = 0_u64..;
    for Batch { reads, answer_to } in batches {
        last_read.extend(reads.iter().map(|(host, _)| host.clone()).zip(&mut clock));
        apply(reads.into_iter().map(|read| (read, 1)).collect());
        if last_read.len() > max_hosts {
            let mut by_age: Vec<_> = last_read.drain().collect();
            by_age.select_nth_unstable_by_key(max_hosts, |&(_, time)| Reverse(time));
            let mut retractions = Vec::new();
            for (host, _) in by_age.split_off(max_hosts) {
                let outcomes = records.borrow()[&host].outcomes.clone();
                retractions
                    .extend(outcomes.into_iter().map(|(code, count)| ((host.clone(), code), -count.cast_signed())));
            }
            last_read.extend(by_age);
            apply(retractions);
        }
        if let Some(asker) = answer_to {
            asker.send(records.borrow().values().cloned().collect()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const OUTCOMES: [Option<&str>; 4] = [None, Some("http_403"), Some("requires_login"), Some("timeout")];

    #[test]
    fn the_worst_host_comes_first_and_batches_add_up() {
        let atlas = Atlas::default();
        let reads = [("fine", 0), ("down", 3), ("down", 3), ("flaky", 0), ("flaky", 1), ("walled", 2)];
        for (host, outcome) in reads.into_iter().cycle().take(reads.len() * BATCH) {
            atlas.add(host.into(), OUTCOMES[outcome].map(String::from));
        }
        let hosts = atlas.hosts();
        let seen: Vec<_> =
            hosts.iter().map(|record| (record.host.as_str(), record.attempts / BATCH, record.walled)).collect();
        assert_eq!(seen, [("walled", 1, true), ("down", 2, false), ("flaky", 2, false), ("fine", 1, false)]);
    }

    proptest! {
        #![proptest_config(crate::seeded(32))]

        #[test]
        fn each_answer_equals_a_count_from_scratch(
            batches in prop::collection::vec(prop::collection::vec(("[a-h]", 0..OUTCOMES.len()), 0..12), 1..8),
        ) {
            let atlas = Atlas { max_hosts: 5, ..Atlas::default() };
            // Each host's count per outcome, the host read last at the end.
            let mut naive: Vec<(String, [usize; 4])> = Vec::new();
            for batch in batches {
                for (host, outcome) in batch {
                    atlas.add(host.clone(), OUTCOMES[outcome].map(String::from));
                    let known = naive.iter().position(|(known, _)| *known == host);
                    let mut counts = known.map_or([0; 4], |at| naive.remove(at).1);
                    counts[outcome] += 1;
                    naive.push((host, counts));
                }
                naive.drain(..naive.len().saturating_sub(atlas.max_hosts));

                let hosts = atlas.hosts();
                prop_assert_eq!(hosts.len(), naive.len());
                for (host, counts @ [successes, forbidden, login, timeout]) in &naive {
                    let record = hosts.iter().find(|record| record.host == *host).unwrap();
                    let dominant = (1..4).rev().filter(|&at| counts[at] > 0).max_by_key(|&at| counts[at]);
                    prop_assert_eq!((record.attempts, record.successes), (counts.iter().sum(), *successes));
                    prop_assert_eq!(record.walled, *successes == 0 && forbidden + login > *timeout);
                    prop_assert_eq!(record.dominant_failure.as_deref(), dominant.and_then(|at| OUTCOMES[at]));
                }
            }
        }
    }
}
