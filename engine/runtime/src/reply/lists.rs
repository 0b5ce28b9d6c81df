//! Lists in a reply that stop at a budget.

use doc::{text::shortened, tokens};
use flow::Json;

use super::bound::MAX_BYTES_PER_TOKEN;

/// When a list is cut, no item takes more than this part of the room, so that one cannot crowd out the rest.
const MIN_ITEMS: usize = 4;
/// A shorter text says nothing.
const MIN_TEXT_CHARS: usize = 40;

/// What an item takes of a budget, with the comma after it. Text with very long tokens is charged by its bytes, since
/// hosts limit those too.
pub fn cost_of(item: &Json) -> usize {
    let text = item.to_string();
    tokens::count(&text).max(text.len() / MAX_BYTES_PER_TOKEN) + 1
}

/// The first items that fit `room` tokens. If not all do, one that is too large has its texts shortened.
pub fn first_that_fit(items: impl Iterator<Item = Json> + Clone, room: usize) -> Vec<Json> {
    if let (all, true) = take(items.clone(), room) {
        return all;
    }
    take(items.map(|item| shortened_to(item, room / MIN_ITEMS)), room).0
}

/// Also says whether that was all.
fn take(items: impl Iterator<Item = Json>, mut room: usize) -> (Vec<Json>, bool) {
    let mut taken = Vec::new();
    for item in items {
        match room.checked_sub(cost_of(&item)) {
            Some(left) => room = left,
            None => return (taken, false),
        }
        taken.push(item);
    }
    (taken, true)
}

fn shortened_to(mut item: Json, room: usize) -> Json {
    let mut chars = (room * MAX_BYTES_PER_TOKEN).max(MIN_TEXT_CHARS);
    while chars >= MIN_TEXT_CHARS && cost_of(&item) > room {
        shorten_texts(&mut item, chars);
        chars = chars * 3 / 4;
    }
    item
}

/// An address is of no use in part, so it stays whole.
fn shorten_texts(value: &mut Json, chars: usize) {
    match value {
        Json::String(text) if text.len() > chars => *text = shortened(text, chars),
        Json::Array(items) => items.iter_mut().for_each(|item| shorten_texts(item, chars)),
        Json::Object(fields) => {
            for (_, field) in fields.iter_mut().filter(|(name, _)| *name != "url") {
                shorten_texts(field, chars);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_item_that_is_too_large_is_shortened_and_hides_none_after_it() {
        let items = [json!({ "text": "tide ".repeat(5000) }), json!({ "text": "The last." })];
        let kept = first_that_fit(items.iter().cloned(), 200);
        assert!(kept[0]["text"].as_str().unwrap().ends_with('…') && kept[1] == items[1]);
        assert_eq!(first_that_fit(items.iter().cloned(), 6000), items);
    }
}
