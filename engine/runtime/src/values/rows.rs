//! `Rows`: whatever is a list of records, such as links, counts, or the blocks of several pages.
//!
//! No page ever said exactly this, so there is no way from here to `sign`.

use std::sync::Arc;

use flow::{Data, Json, Object};

use crate::reply::{Notes, lists};

/// A record. Branches share it, and one that changes it makes its own copy.
pub type Row = Arc<Object>;

/// Fields that `filter`, `rank`, `count` and `join` can use, but that a reply leaves out.
const UNLISTED: [&str; 4] = [Rows::VISIBLE_TEXT, Rows::HEADINGS, Rows::SAME_SITE, Rows::RELEVANCE];

#[derive(Clone)]
pub struct Rows {
    /// The reply's name for the list: `rows`, `blocks`, `links`, `results` or `counts`.
    name: &'static str,
    pub rows: Vec<Row>,
    /// How many a `limit` has cut.
    pub omitted: usize,
    /// Where the reply's list stops.
    budget: Option<usize>,
    /// The query that the rows' [`Rows::RELEVANCE`] is for.
    pub scored_for: Option<String>,
    /// What holds of all rows, such as their `sources`.
    pub notes: Notes,
}

impl Rows {
    /// Of a block: what a reader sees of it.
    pub const VISIBLE_TEXT: &str = "visibleText";
    /// Of a block: the headings above it, outermost first, and itself if it is one.
    pub const HEADINGS: &str = "headings";
    /// Of a link: whether it stays on the site that it was found on.
    pub const SAME_SITE: &str = "sameSite";
    /// After `score`: how well the row answers the query. It is 0 if the row has nothing to do with it.
    pub const RELEVANCE: &str = "queryRelevance";

    pub fn new(name: &'static str, rows: impl IntoIterator<Item = Object>, budget: Option<usize>) -> Self {
        let rows = rows.into_iter().map(Arc::new).collect();
        Self { name, rows, omitted: 0, budget, scored_for: None, notes: Notes::default() }
    }

    /// Other rows about the same sources.
    pub fn replaced(self, name: &'static str, rows: impl IntoIterator<Item = Object>) -> Self {
        Self { notes: self.notes, omitted: self.omitted, ..Self::new(name, rows, self.budget) }
    }

    pub fn with_budget(self, budget: Option<usize>) -> Self {
        Self { budget, ..self }
    }

    /// Keeps the first rows, and counts the rest.
    pub fn limit(&mut self, count: usize) {
        self.omitted += self.rows.len().saturating_sub(count);
        self.rows.truncate(count);
    }

    /// A field that no row has is most likely mistyped, and would otherwise pass for an empty result.
    pub fn warn_unless_any_has(&mut self, path: Option<&str>) {
        let (Some(path), Some(first)) = (path, self.rows.first()) else { return };
        if self.rows.iter().all(|row| flow::field(row, path).is_none()) {
            let known = first.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            self.notes.warn("field_not_found");
            self.notes.decide("fix_field", format!("No row has the field `{path}`. The first has {known}."));
        }
    }

    /// Whether a reply shows this field of a row.
    pub fn is_listed(field: &str) -> bool {
        !UNLISTED.contains(&field)
    }

    pub(super) fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }
}

fn listed(row: &Row) -> Json {
    let fields = row.iter().filter(|(name, _)| Rows::is_listed(name));
    fields.map(|(name, value)| (name.clone(), value.clone())).collect()
}

impl Data for Rows {
    const NAME: &'static str = "Rows";
    const FIELDS: &'static [&'static str] =
        &["rows", "blocks", "links", "results", "counts", "omitted", "sources", "provider", "partial"];
    const HAS_RECORDS: bool = true;

    fn reply(mut self) -> Object {
        let all = self.rows.iter().map(listed);
        let shown = match self.budget {
            Some(budget) => lists::first_that_fit(all, budget),
            None => all.collect(),
        };
        let over_budget = self.rows.len() - shown.len();
        if over_budget > 0 {
            self.notes.decide("raise_budget", "The list stopped at its budget; `omitted` counts the rest.");
        }
        let mut reply = Object::from_iter([(self.name.to_owned(), shown.into())]);
        if self.omitted + over_budget > 0 {
            reply.insert("omitted".into(), (self.omitted + over_budget).into());
        }
        self.notes.add_to(&mut reply);
        reply
    }

    fn summary(&self) -> String {
        format!("({})", self.rows.len())
    }

    fn records(&self) -> Vec<Row> {
        self.rows.clone()
    }

    fn finished(&self) -> bool {
        self.rows.is_empty()
    }

    fn bytes(&self) -> usize {
        let field_bytes = |value: &Json| 2 * size_of::<Json>() + value.as_str().map_or(0, str::len);
        self.rows.iter().flat_map(|row| row.values()).map(field_bytes).sum()
    }
}
