//! A bounded memory of what was used last.

use std::{
    hash::Hash,
    sync::{Arc, Mutex},
};

use hashlink::LinkedHashMap;

pub struct Recent<K, V> {
    capacity: usize,
    held: Mutex<Held<K, V>>,
}

struct Held<K, V> {
    /// Each with its weight, least recently used first.
    entries: LinkedHashMap<K, (Arc<V>, usize)>,
    weight: usize,
}

impl<K: Eq + Hash, V> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, held: Mutex::new(Held { entries: LinkedHashMap::new(), weight: 0 }) }
    }

    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.held.lock().expect("no panic while locked").entries.to_back(key).map(|(value, _)| value.clone())
    }

    /// The newest entry stays, however heavy it is.
    pub fn insert(&self, key: K, value: V, weight: usize) {
        let mut held = self.held.lock().expect("no panic while locked");
        let replaced = held.entries.insert(key, (Arc::new(value), weight));
        held.weight = held.weight + weight - replaced.map_or(0, |(_, weight)| weight);
        while held.weight > self.capacity && held.entries.len() > 1 {
            held.weight -= held.entries.pop_front().map_or(0, |(_, (_, weight))| weight);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_make_room() {
        let recent = Recent::new(10);
        for key in ["a", "b", "a", "c"] {
            recent.insert(key, (), 3);
        }
        recent.get(&"b");
        recent.insert("d", (), 3);
        assert_eq!(["a", "b", "c", "d"].map(|key| recent.get(&key).is_some()), [false, true, true, true]);
    }
}
