//! Lists in a reply that have no cursor, and so stop at a budget.

use serde::Serialize;

/// Cuts a list from its end to `room` tokens, and says how many items that left out, if any.
pub fn cut_to(list: &mut Vec<impl Serialize>, room: usize) -> Option<usize> {
    let length = list.len();
    list.truncate(room);
    fit::sidecar::truncate(list, room);
    Some(length - list.len()).filter(|&left| left > 0)
}
