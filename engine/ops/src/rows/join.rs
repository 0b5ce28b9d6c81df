//! `join`: pairs the rows of two branches that have the same key.

use std::{collections::HashSet, sync::Arc};

use flow::{Call, Code, Failure, Json, Object, Operator, Reads, Value, Work};
use runtime::{
    Rows, budget_read,
    records::{Flattening, text_of},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Cap;

/// A key that many rows of both sides have gives every pair of them.
const MAX_PAIRS: usize = 200_000;

pub struct Join;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The field on which rows meet. Default: `text`.
    on: Option<String>,
    /// The second input's field, if it has another name.
    right_on: Option<String>,
    /// Which rows to keep. Default: both.
    #[serde(default)]
    keep: Keep,
    #[serde(flatten)]
    cap: Cap,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Keep {
    #[default]
    Both,
    Left,
    All,
    OnlyLeft,
    OnlyRight,
}

#[derive(Clone, Copy)]
enum Side {
    Both,
    Left,
    Right,
}

impl Keep {
    fn takes(self, side: Side) -> bool {
        match side {
            Side::Both => matches!(self, Self::Both | Self::Left | Self::All),
            Side::Left => matches!(self, Self::Left | Self::OnlyLeft | Self::All),
            Side::Right => matches!(self, Self::OnlyRight | Self::All),
        }
    }
}

impl Operator for Join {
    const NAME: &'static str = "join";
    const ABOUT: &'static str =
        "Pairs the rows or blocks of two inputs on a key. `side` says which has each: both, left or right.";
    type Settings = Settings;
    type Input = (Value, Value);
    type Output = Rows;

    fn run((left, right): (Value, Value), settings: Settings, call: Arc<Call>) -> Work<Rows> {
        Work::cpu(move || {
            let mut left = Flattening::default().rows_of(left)?.with_budget(settings.cap.budget(&call));
            let mut right = Flattening::default().rows_of(right)?;
            let left_on = settings.on.as_deref().unwrap_or("text");
            let right_on = settings.right_on.as_deref().unwrap_or(left_on);
            left.warn_unless_any_has(Some(left_on));
            right.warn_unless_any_has(Some(right_on));
            left.notes.absorb(&right.notes);
            let left_keys = keys(&left, left_on);
            let right_keys = keys(&right, right_on);
            let joined = match settings.keep {
                Keep::OnlyLeft => unmatched(&left, &left_keys, &right_keys, Side::Left),
                Keep::OnlyRight => unmatched(&right, &right_keys, &left_keys, Side::Right),
                keep => joined(&left, &right, &partners(&left_keys, &right_keys)?, keep),
            };
            Ok(left.replaced("rows", joined))
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}

/// The index and key of each row that has one.
fn keys(rows: &Rows, path: &str) -> Vec<(usize, String)> {
    let key = |(index, row): (usize, &Arc<Object>)| Some((index, text_of(flow::field(row, path)?).into_owned()));
    rows.rows.iter().enumerate().filter_map(key).collect()
}

/// The rows whose key the other side lacks. No pairs are made, so their limit does not apply.
fn unmatched(rows: &Rows, own: &[(usize, String)], other: &[(usize, String)], side: Side) -> Vec<Object> {
    let other: HashSet<&str> = other.iter().map(|(_, key)| key.as_str()).collect();
    let mut has_partner = vec![false; rows.rows.len()];
    for (index, key) in own {
        has_partner[*index] = other.contains(key.as_str());
    }
    let alone = rows.rows.iter().zip(has_partner).filter(|(_, has_partner)| !has_partner);
    alone.map(|(row, _)| with_side((**row).clone(), side)).collect()
}

/// Each left row with each right row that has its key, in the order of the left rows.
fn partners(left: &[(usize, String)], right: &[(usize, String)]) -> Result<Vec<(usize, usize)>, Failure> {
    let mut pairs = Vec::new();
    for group in compare::join([left, right].map(|side| side.iter().map(|(_, key)| key))) {
        let left_count = group.positions().partition_point(|position| position.source == 0);
        let (lefts, rights) = group.positions().split_at(left_count);
        if pairs.len() + lefts.len() * rights.len() > MAX_PAIRS {
            let message = format!("The join is past the limit of {MAX_PAIRS} pairs");
            let advice = "Join on a key that fewer rows share, or filter them first.";
            return Err(Failure::new(Code::ResponseTooLarge, message).decide("ask_for_less", advice));
        }
        for one in lefts {
            pairs.extend(rights.iter().map(|other| (left[one.row].0, right[other.row].0)));
        }
    }
    pairs.sort_unstable();
    Ok(pairs)
}

/// In the order of the left rows, and then the right rows that met none.
fn joined(left: &Rows, right: &Rows, pairs: &[(usize, usize)], keep: Keep) -> Vec<Object> {
    let mut rows = Vec::new();
    let mut has_partner = vec![false; right.rows.len()];
    let mut pairs = pairs.iter().peekable();
    for (index, row) in left.rows.iter().enumerate() {
        if pairs.peek().is_none_or(|(next, _)| *next != index) {
            rows.push((Side::Left, (**row).clone()));
        }
        while let Some(&(_, other)) = pairs.next_if(|(next, _)| *next == index) {
            has_partner[other] = true;
            rows.push((Side::Both, merged(row, &right.rows[other])));
        }
    }
    let alone = right.rows.iter().zip(has_partner).filter(|(_, has_partner)| !has_partner);
    rows.extend(alone.map(|(row, _)| (Side::Right, (**row).clone())));
    rows.into_iter().filter(|(side, _)| keep.takes(*side)).map(|(side, row)| with_side(row, side)).collect()
}

fn with_side(mut row: Object, side: Side) -> Object {
    let name = match side {
        Side::Both => "both",
        Side::Left => "left",
        Side::Right => "right",
    };
    row.insert("side".into(), name.into());
    row
}

/// The fields of both. Where they disagree, the right row's value goes under `right`.
fn merged(left: &Object, right: &Object) -> Object {
    let mut row = left.clone();
    let mut disagreeing = Object::new();
    for (name, value) in right {
        if !row.contains_key(name) {
            row.insert(name.clone(), value.clone());
        } else if row[name] != *value && Rows::is_listed(name) {
            disagreeing.insert(name.clone(), value.clone());
        }
    }
    if !disagreeing.is_empty() {
        row.insert("right".into(), Json::Object(disagreeing));
    }
    row
}
