//! Puts the late parts of a page that React streamed where its scripts would put them.
//!
//! React leaves a `<template id="B:0">` in a part's place, followed by a stand-in up to the comment `<!--/$-->`. The
//! part comes later in a hidden element `S:0`, with a script that names the two. A place `P:0` has no stand-in.

use html5ever::interface::NodeOrText;
use rustc_hash::FxHashMap;

use super::MAX_DEPTH;
use super::builder::{Handle, Tree};

/// How much of a script is read after `$R`, for the two ids.
const MAX_CALL_BYTES: usize = 200;

#[derive(Default)]
pub(super) struct Streamed<'a> {
    /// The place whose stand-in is being read, and how many boundaries are open in it.
    open: Option<(Handle, u32)>,
    /// For each place, the node that marks the end of its stand-in.
    ends: FxHashMap<Handle, Handle>,
    /// The ids of each part and its place.
    moves: Vec<(&'a str, &'a str)>,
}

impl<'a> Streamed<'a> {
    /// Takes a comment that is met after the node `newest`. If `true`, the next node must mark where it stood.
    pub fn ends_stand_in(&mut self, comment: &str, newest: Handle) -> bool {
        match (comment, &mut self.open) {
            ("<!--$?-->", None) => self.open = Some((newest + 1, 1)),
            ("<!--$-->" | "<!--$?-->" | "<!--$!-->", Some((_, depth))) => *depth += 1,
            ("<!--/$-->", Some((_, depth @ 2..))) => *depth -= 1,
            ("<!--/$-->", Some((place, _))) => {
                self.ends.insert(*place, newest + 1);
                self.open = None;
                return true;
            }
            _ => {}
        }
        false
    }

    /// Notes the calls `$RC("B:0","S:0")`, `$RR("B:0","S:0",…)` and `$RS("S:0","P:0")`.
    pub fn read_script(&mut self, code: &'a str) {
        if self.ends.is_empty() {
            return;
        }
        for at in memchr::memmem::find_iter(code.as_bytes(), "$R") {
            let call = &code[at..code.floor_char_boundary(at + MAX_CALL_BYTES)];
            let mut pieces = call.split('"');
            match std::array::from_fn(|_| pieces.next().unwrap_or_default()) {
                ["$RC(" | "$RR(", place, ",", part] | ["$RS(", part, ",", place] => self.moves.push((part, place)),
                _ => {}
            }
        }
    }

    pub fn apply(self, tree: &mut Tree) {
        if self.moves.is_empty() {
            return;
        }
        let ids: FxHashMap<_, _> =
            (0..=tree.newest()).filter_map(|node| Some((tree.attribute(node, "id")?, node))).collect();
        let found = self.moves.iter().filter_map(|(part, place)| Some((*ids.get(part)?, *ids.get(place)?)));
        let mut moves: Vec<_> = found.filter(|(part, place)| place < part).collect();
        // Outer parts first, so that no node moves twice.
        moves.sort_unstable();
        for (part, place) in moves {
            let parent = tree.at(place).parent;
            if parent == 0 || may_hold(tree, part, place) {
                continue;
            }
            if let Some(&end) = self.ends.get(&place).filter(|&&end| tree.at(end).parent == parent) {
                while let stand_in @ 1.. = tree.at(place).next
                    && stand_in != end
                {
                    tree.detach(stand_in);
                }
            }
            for child in tree.children(part) {
                tree.insert(parent, place, NodeOrText::AppendNode(child));
            }
            tree.detach(place);
        }
    }
}

/// Mending misnested tags can put a later element around an earlier one. To move a part into itself would make a cycle.
fn may_hold(tree: &Tree, part: Handle, place: Handle) -> bool {
    let mut node = place;
    for _ in 0..=MAX_DEPTH {
        node = tree.get(node).parent;
        if node == 0 || node == part {
            return node == part;
        }
    }
    true
}
