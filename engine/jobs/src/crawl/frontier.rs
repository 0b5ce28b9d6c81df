//! The links that a crawl knows: which it visits next, and which visits gave a new page.
//!
//! A crawl goes in rounds. [`Frontier::next_round`] gives out links, and [`Frontier::settle`] takes in what became of
//! them, always in the order in which the links were found. So what a crawl takes depends on the site alone, and not on
//! which page came in first.

use std::{collections::BTreeSet, sync::Arc};

use rusqlite::{Connection, OptionalExtension};
use store::{Schema, Store, StoreError};
use url::Url;

use super::{
    report::{Lead, Page, Report},
    tracking,
};
use crate::task::without_credentials;

/// A link is `waiting`, then `sent` in a round, and then `visited`, or a `copy` if it gave a page that the crawl
/// already had. `claims` holds what each stored page is known by, and the link that it is stored under.
const SCHEMA: Schema = Schema {
    name: "frontier",
    migrations: &["
        CREATE TABLE links (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, depth INTEGER NOT NULL,
            score REAL NOT NULL, parent TEXT, state TEXT NOT NULL DEFAULT 'waiting');
        CREATE INDEX shallowest ON links (depth, score DESC) WHERE state = 'waiting';
        CREATE INDEX best ON links (score DESC, depth) WHERE state = 'waiting';
        CREATE INDEX sent ON links (id) WHERE state = 'sent';
        CREATE TABLE claims (key TEXT PRIMARY KEY, url TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE session_parameters (name TEXT PRIMARY KEY);

        -- A ledger of version 1 kept its links in this table.
        CREATE TABLE IF NOT EXISTS frontier (url, depth, score, chosen);
        INSERT INTO links (url, depth, score, state)
            SELECT url, depth, score, iif(chosen, 'sent', 'waiting') FROM frontier ORDER BY rowid;
        INSERT INTO claims SELECT url, url FROM frontier WHERE chosen;
        DROP TABLE frontier;"],
};

#[derive(Clone, Copy, Debug)]
pub enum Order {
    /// Depth by depth, and within a depth the best first.
    BreadthFirst,
    /// The best link known, and among equals the shallowest.
    BestFirst,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Failures count, copies do not.
    pub max_pages: u32,
    pub max_depth: u32,
}

/// A link that is to be visited.
#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    pub url: Url,
    pub depth: u32,
    /// The page that it was found on.
    pub parent: Option<String>,
}

pub struct Frontier {
    store: Arc<Store>,
    order: Order,
    limits: Limits,
    /// The links that count against `max_pages`.
    taken: u32,
    /// How many links are in these two states. Counting the rows after each round would take quadratic time.
    sent: u32,
    waiting: u32,
    /// Query parameters that this site has been seen to keep a session id in.
    session_parameters: BTreeSet<String>,
}

impl Frontier {
    /// Goes on from where an earlier frontier in `store` stopped.
    pub fn open(store: Arc<Store>, seed: &Url, order: Order, limits: Limits) -> Result<Self, StoreError> {
        let (taken, session_parameters) = store.with(&SCHEMA, |db| {
            db.execute("INSERT OR IGNORE INTO links (url, depth, score) VALUES (?1, 0, 0)", [seed.as_str()])?;
            let taken =
                db.query_one("SELECT count(*) FROM links WHERE state IN ('sent', 'visited')", [], |row| row.get(0))?;
            let mut names = db.prepare("SELECT name FROM session_parameters")?;
            let names = names.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
            Ok((taken, names))
        })?;
        let (sent, waiting) = store.with(&SCHEMA, |db| count_sent_and_waiting(db))?;
        Ok(Self { store, order, limits, taken, sent, waiting, session_parameters })
    }

    /// Adds links that come from no page of the crawl, such as a sitemap's.
    pub fn offer(&mut self, leads: &[Lead], depth: u32) -> Result<(), StoreError> {
        self.waiting +=
            self.store.transact(&SCHEMA, |db| add_leads(db, leads, depth, None, &self.session_parameters))?;
        Ok(())
    }

    /// Up to `width` links to visit; none at the crawl's end. A round that was never settled is given out again.
    pub fn next_round(&mut self, width: u32) -> Result<Vec<Stop>, StoreError> {
        let unsettled =
            self.store.with(&SCHEMA, |db| stops(db, "WHERE state = 'sent' ORDER BY id LIMIT ?1", [width]))?;
        if !unsettled.is_empty() {
            return Ok(unsettled);
        }
        let choice = match self.order {
            Order::BreadthFirst => {
                "WHERE state = 'waiting' AND depth = (SELECT min(depth) FROM links WHERE state = 'waiting')
                 AND depth <= ?1 ORDER BY score DESC, id LIMIT ?2"
            }
            Order::BestFirst => "WHERE state = 'waiting' AND depth <= ?1 ORDER BY score DESC, depth, id LIMIT ?2",
        };
        let room = self.limits.max_pages.saturating_sub(self.taken);
        let round = self.store.transact(&SCHEMA, |db| {
            let round = stops(db, choice, [self.limits.max_depth, width.min(room)])?;
            for stop in &round {
                change_state(db, stop.url.as_str(), "waiting", "sent")?;
            }
            Ok(round)
        })?;
        let count = round.len() as u32;
        self.taken += count;
        self.sent += count;
        self.waiting -= count;
        Ok(round)
    }

    /// Ends a round. For each report, says whether its row is to be kept, which it is unless the page is a copy.
    ///
    /// A link of the round may be reported later, after another try. Reporting one twice gives the same answer.
    pub fn settle(&mut self, round: &[Stop], reports: &[Report]) -> Result<Vec<bool>, StoreError> {
        let mut keep = vec![true; reports.len()];
        self.store.transact(&SCHEMA, |db| {
            for stop in round {
                if change_state(db, stop.url.as_str(), "sent", "visited")? {
                    self.sent -= 1;
                }
            }
            for index in settling_order(db, reports)? {
                let report = &reports[index];
                let mut parent = None;
                if let Some(page) = &report.page {
                    keep[index] = claim(db, &report.url, page, &self.session_parameters)?;
                    if !keep[index] {
                        if change_state(db, &report.url, "visited", "copy")? {
                            self.taken -= 1;
                        }
                        self.waiting -= learn_from_copy(db, page, &mut self.session_parameters)?;
                        continue;
                    }
                    if mark_as_reached(db, &tracking::strip(&page.reached, &self.session_parameters))? {
                        self.waiting -= 1;
                    }
                    parent = Url::parse(&report.url).ok().map(|url| without_credentials(&url).unwrap_or(url));
                }
                self.waiting +=
                    add_leads(db, &report.leads, report.depth + 1, parent.as_ref(), &self.session_parameters)?;
            }
            Ok(())
        })?;
        Ok(keep)
    }

    /// Has every link visited once more, before those that never were. Which pages are copies is found out anew.
    pub fn revisit(&mut self) -> Result<(), StoreError> {
        let reset = "DELETE FROM claims;
            UPDATE links SET state = iif(state = 'copy', 'waiting', 'sent') WHERE state IN ('visited', 'copy')";
        self.store.transact(&SCHEMA, |db| db.execute_batch(reset))?;
        (self.sent, self.waiting) = self.store.with(&SCHEMA, |db| count_sent_and_waiting(db))?;
        Ok(())
    }

    /// How many of the known links are still to be visited, and how many more `max_pages` leaves out.
    pub fn left(&self) -> (u32, u32) {
        let room = self.limits.max_pages.saturating_sub(self.taken);
        (self.sent + self.waiting.min(room), self.waiting.saturating_sub(room))
    }

    /// The best few of the links that no round has had, whatever their depth, and how many there are in all.
    pub fn waiting(&self, most: u32) -> Result<(Vec<Stop>, u32), StoreError> {
        self.store.with(&SCHEMA, |db| {
            let best = stops(db, "WHERE state = 'waiting' ORDER BY score DESC, depth, id LIMIT ?1", [most])?;
            Ok((best, self.waiting))
        })
    }
}

fn count_sent_and_waiting(db: &Connection) -> rusqlite::Result<(u32, u32)> {
    let counts = "SELECT (SELECT count(*) FROM links WHERE state = 'sent'),
        (SELECT count(*) FROM links WHERE state = 'waiting')";
    db.query_one(counts, [], |row| row.try_into())
}

fn stops(db: &Connection, choice: &str, parameters: impl rusqlite::Params) -> rusqlite::Result<Vec<Stop>> {
    let mut query = db.prepare_cached(&format!("SELECT url, depth, parent FROM links {choice}"))?;
    let stop = |row: &rusqlite::Row| Ok(Stop { url: url_in(row)?, depth: row.get(1)?, parent: row.get(2)? });
    query.query_map(parameters, stop)?.collect()
}

fn url_in(row: &rusqlite::Row) -> rusqlite::Result<Url> {
    Url::parse(&row.get::<_, String>(0)?)
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, cause.into()))
}

/// Whether the link was in the state `from`.
fn change_state(db: &Connection, url: &str, from: &str, to: &str) -> rusqlite::Result<bool> {
    let mut change = db.prepare_cached("UPDATE links SET state = ?3 WHERE url = ?1 AND state = ?2")?;
    Ok(change.execute([url, from, to])? > 0)
}

/// As the links were found, but a page under its own URL comes before what redirects to it or names it as canonical.
fn settling_order(db: &Connection, reports: &[Report]) -> rusqlite::Result<Vec<usize>> {
    let mut find = db.prepare_cached("SELECT id FROM links WHERE url = ?1")?;
    let mut places = Vec::new();
    for (index, report) in reports.iter().enumerate() {
        let id: Option<i64> = find.query_row([&report.url], |row| row.get(0)).optional()?;
        let page = report.page.as_ref();
        let is_redirected = page.is_some_and(|page| page.reached.as_str() != report.url);
        let is_alias = page.and_then(|page| page.canonical.as_ref()).is_some_and(|url| url.as_str() != report.url);
        places.push((is_redirected, is_alias, id, index));
    }
    places.sort_unstable();
    Ok(places.into_iter().map(|(.., index)| index).collect())
}

/// Records the page as stored under `url`, unless it is a copy of one that is stored under another.
///
/// Two pages are one if their redirects end at the same URL, or if they have the same canonical URL and the same text.
/// The canonical URL alone would not do: many sites name their home page, or a list's first page, on other pages too.
fn claim(db: &Connection, url: &str, page: &Page, session_parameters: &BTreeSet<String>) -> rusqlite::Result<bool> {
    let reached = tracking::strip(&page.reached, session_parameters);
    let mut canonical = tracking::strip(page.canonical.as_ref().unwrap_or(&reached), session_parameters);
    // Where nothing routes by fragment, `#/a` and `#/b` give the same text.
    canonical.set_fragment(None);
    let keys = [reached.to_string(), format!("{canonical} {}", page.text_hash)];
    for key in &keys {
        if db.prepare_cached("SELECT 1 FROM claims WHERE key = ?1 AND url != ?2")?.exists([key, url])? {
            return Ok(false);
        }
    }
    for key in &keys {
        db.prepare_cached("INSERT OR IGNORE INTO claims VALUES (?1, ?2)")?.execute([key, url])?;
    }
    Ok(true)
}

/// A link to where a page's redirects ended needs no visit of its own. Says whether that link was waiting.
fn mark_as_reached(db: &Connection, url: &Url) -> rusqlite::Result<bool> {
    let insert = "INSERT OR IGNORE INTO links (url, depth, score, state) VALUES (?1, 0, 0, 'copy')";
    db.prepare_cached(insert)?.execute([url.as_str()])?;
    change_state(db, url.as_str(), "waiting", "copy")
}

/// Notes the session ids that made a page a copy, and takes them out of the links that are waiting. Gives the number
/// of those links that it dropped.
fn learn_from_copy(db: &Connection, copy: &Page, session_parameters: &mut BTreeSet<String>) -> rusqlite::Result<u32> {
    let Some(canonical) = &copy.canonical else { return Ok(0) };
    let mut dropped = 0;
    for name in tracking::session_parameters(&copy.reached, canonical) {
        if !session_parameters.insert(name.to_owned()) {
            continue;
        }
        db.execute("INSERT INTO session_parameters VALUES (?1)", [name])?;
        let mut query = db.prepare("SELECT url FROM links WHERE state = 'waiting' AND instr(url, ?1) ORDER BY id")?;
        let waiting: Vec<Url> = query.query_map([name], url_in)?.collect::<Result<_, _>>()?;
        for url in waiting {
            let stripped = tracking::strip(&url, session_parameters);
            if stripped != url {
                // If the stripped URL is known already, this link just goes.
                db.execute("UPDATE OR IGNORE links SET url = ?2 WHERE url = ?1", [url.as_str(), stripped.as_str()])?;
                dropped += db.execute("DELETE FROM links WHERE url = ?1", [url.as_str()])? as u32;
            }
        }
    }
    Ok(dropped)
}

/// A waiting link keeps its least depth, the first parent at that depth, and its best score.
/// Gives the number of new links.
fn add_leads(
    db: &Connection,
    leads: &[Lead],
    depth: u32,
    parent: Option<&Url>,
    session_parameters: &BTreeSet<String>,
) -> rusqlite::Result<u32> {
    // Each new row gets the next id.
    let mut last_id = db.prepare_cached("SELECT coalesce(max(id), 0) FROM links")?;
    let before: u32 = last_id.query_one([], |row| row.get(0))?;
    let mut insert = db.prepare_cached(
        "INSERT INTO links (url, depth, score, parent) VALUES (?1, ?2, ?3, ?4) ON CONFLICT (url)
         DO UPDATE SET parent = iif(depth > ?2, ?4, parent), depth = min(depth, ?2), score = max(score, ?3)
         WHERE state = 'waiting' AND (depth > ?2 OR score < ?3)",
    )?;
    for lead in leads {
        let url = tracking::strip(&lead.url, session_parameters);
        insert.execute((url.as_str(), depth, lead.score, parent.map(Url::as_str)))?;
    }
    let after: u32 = last_id.query_one([], |row| row.get(0))?;
    Ok(after - before)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const PAGES: usize = 24;

    /// For each page of a site: where its redirects end, and its links.
    type Map = Vec<(Option<usize>, Vec<usize>)>;

    fn url(page: usize) -> Url {
        format!("https://a.example/{page}").parse().unwrap()
    }

    fn visit(site: &Map, stop: &Stop) -> Report {
        let asked: usize = stop.url.path()[1..].parse().unwrap();
        let reached = site[asked].0.unwrap_or(asked);
        let page = Page { reached: url(reached), canonical: None, text_hash: reached.to_string() };
        let leads = site[reached].1.iter().map(|&to| Lead { url: url(to), score: (to % 3) as f64 }).collect();
        Report { url: stop.url.to_string(), depth: stop.depth, page: Some(page), leads }
    }

    /// The pages that are kept, each with the URL that it was reached at. `disturbed` reverses the reports of each
    /// round, and has the process die before and after it is settled.
    fn crawl(site: &Map, order: Order, max_pages: u32, disturbed: bool) -> Vec<(Stop, Url)> {
        let store = Arc::new(Store::in_memory());
        let open = || Frontier::open(store.clone(), &url(0), order, Limits { max_pages, max_depth: 30 }).unwrap();
        let mut frontier = open();
        let mut kept = Vec::new();
        loop {
            let mut round = frontier.next_round(4).unwrap();
            if round.is_empty() {
                kept.sort_by_key(|(stop, _): &(Stop, Url)| stop.url.clone());
                return kept;
            }
            if disturbed {
                frontier = open();
                round = frontier.next_round(4).unwrap();
                round.reverse();
            }
            let reports: Vec<_> = round.iter().map(|stop| visit(site, stop)).collect();
            let keep = frontier.settle(&round, &reports).unwrap();
            assert_eq!(frontier.left(), open().left());
            if disturbed {
                frontier = open();
                assert_eq!(frontier.settle(&[], &reports).unwrap(), keep);
            }
            for ((stop, report), keep) in round.into_iter().zip(reports).zip(keep) {
                if keep {
                    kept.push((stop, report.page.unwrap().reached));
                }
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn a_site_gives_the_same_crawl_however_it_is_disturbed_and_no_page_twice(
            site in prop::collection::vec((prop::option::weighted(0.3, 0..PAGES), prop::collection::vec(0..PAGES, 1..6)), PAGES),
            order in prop::sample::select(&[Order::BreadthFirst, Order::BestFirst][..]),
            max_pages in 1..30_u32,
        ) {
            // Where a redirect ends, no other begins.
            let mut site: Map = site;
            for target in site.clone().into_iter().filter_map(|(target, _)| target) {
                site[target].0 = None;
            }
            let kept = crawl(&site, order, max_pages, false);
            prop_assert_eq!(&kept, &crawl(&site, order, max_pages, true));
            let distinct: BTreeSet<_> = kept.iter().map(|(_, reached)| reached).collect();
            prop_assert_eq!(distinct.len(), kept.len());

            let mut reachable = BTreeSet::new();
            let mut links = vec![0];
            while let Some(link) = links.pop() {
                let page = site[link].0.unwrap_or(link);
                if reachable.insert(page) {
                    links.extend(&site[page].1);
                }
            }
            prop_assert_eq!(kept.len(), reachable.len().min(max_pages as usize));
        }
    }
}
