//! Where several versions of a page differ: the blocks, or the rows, lines and sentences of a long one.

use std::{collections::BTreeMap, ops::Range};

use doc::{Block, BlockKind, diff::diff};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Group, Position, block_key,
    furniture::is_furniture,
    join,
    moves::moves,
    pieces::{MAX_PIECE_BYTES, Piece, pieces},
};

/// A longer run of pieces is given as several differences, so that one cannot crowd out the rest.
const MAX_DIFFERENCE_BYTES: usize = 2000;
/// Of a heading, a table's header or the line before.
const MAX_CONTEXT_CHARS: usize = 160;
/// A section is known by this much of its heading, which is hashed once for each block under it.
const MAX_SECTION_NAME_CHARS: usize = 2 * MAX_CONTEXT_CHARS;

/// What makes two blocks the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Sameness {
    Markdown,
    /// Links may differ, as those of mirrors do.
    VisibleText,
}

pub struct Comparison {
    /// How many blocks every version has in the same place.
    pub shared: usize,
    /// In the order of the versions, and then of their blocks.
    pub differences: Vec<Difference>,
}

/// Text that not every version has in the same place.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The first block that holds it.
    pub position: Position,
    pub kind: BlockKind,
    pub text: String,
    /// The versions that have it.
    pub holders: Vec<usize>,
    /// The heading above it, of those that every version has.
    pub section: Option<String>,
    /// Whether `text` is less than the block.
    pub is_partial: bool,
    /// The names of the columns, for rows of a table.
    pub header: Option<String>,
    /// The line before, for lines of code or data; the block before, for one that has moved.
    pub after: Option<String>,
    /// Whether the other versions have the block too, elsewhere in the order.
    pub is_moved: bool,
    /// Whether it is a line such as "5 minutes ago" or "120 views", of which every version has its own.
    pub is_minor: bool,
}

impl Difference {
    fn new(position: Position, block: &Block, text: String, section: Option<String>) -> Self {
        Self {
            position,
            kind: block.kind,
            text,
            holders: Vec::new(),
            section,
            is_partial: false,
            header: None,
            after: None,
            is_moved: false,
            is_minor: false,
        }
    }
}

pub fn compare(versions: &[Vec<&Block>], sameness: Sameness) -> Comparison {
    let keys: Vec<Vec<String>> =
        versions.iter().map(|blocks| blocks.iter().map(|block| key(block, sameness)).collect()).collect();
    let sections = sections(versions, &keys);
    let groups = join(keys.iter().zip(&sections).map(|(keys, sections)| placed_keys(keys, sections)));
    let (shared, unshared): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|group| group.sources().count() == versions.len());

    let mut by_section = BTreeMap::<&[&str], Vec<&Group>>::new();
    for group in &unshared {
        by_section.entry(&sections[group.first().source][group.first().row]).or_default().push(group);
    }
    let mut differences = Vec::new();
    for (path, groups) in by_section {
        let section = Section::new(versions, &groups, sameness, heading_of(path));
        differences.extend(section.differences(&groups, &keys));
    }

    let mut moves = moves(&keys, &sections, &shared);
    // "5 minutes ago" may stand beside another comment in each version.
    moves.retain(|places| !is_furniture(&keys[0][places[0].row]));
    for places in &moves {
        differences.extend(differences_of_move(places, versions, &keys, &sections));
    }
    differences.sort_by_key(|difference| difference.position);
    Comparison { shared: shared.len() - moves.len(), differences }
}

/// A difference for each of the `places` of a block that has moved.
fn differences_of_move(
    places: &[Position],
    versions: &[Vec<&Block>],
    keys: &[Vec<String>],
    sections: &[Vec<Vec<&str>>],
) -> Vec<Difference> {
    let is_in_first_place = |version: &usize| places[1..].iter().all(|place| place.source != *version);
    let mut differences = Vec::new();
    for &position in places {
        let Position { source, row } = position;
        let text = &keys[source][row];
        let holders = if source == 0 { (0..versions.len()).filter(is_in_first_place).collect() } else { vec![source] };
        differences.push(Difference {
            holders,
            is_partial: text.chars().count() > MAX_CONTEXT_CHARS,
            after: keys[source][..row].last().map(|before| context(before)),
            is_moved: true,
            ..Difference::new(position, versions[source][row], context(text), heading_of(&sections[source][row]))
        });
    }
    differences
}

fn heading_of(path: &[&str]) -> Option<String> {
    path.last().map(|heading| context(heading.trim_start_matches(['#', ' '])))
}

fn key(block: &Block, sameness: Sameness) -> String {
    match sameness {
        Sameness::Markdown => block.text.clone(),
        Sameness::VisibleText => block_key(block),
    }
}

/// For each block of each version, the headings above it. A heading that some version lacks is a difference by
/// itself, and is passed over here, so that it does not make one of every block under it.
fn sections<'a>(versions: &[Vec<&Block>], keys: &'a [Vec<String>]) -> Vec<Vec<Vec<&'a str>>> {
    let headings = |(blocks, keys): (&Vec<&Block>, &'a Vec<String>)| -> FxHashSet<&'a str> {
        blocks.iter().zip(keys).filter(|(block, _)| block.level.is_some()).map(|(_, key)| key.as_str()).collect()
    };
    let common = versions.iter().zip(keys).map(headings).reduce(|a, b| &a & &b).unwrap_or_default();
    let paths_of = |(blocks, keys): (&Vec<&Block>, &'a Vec<String>)| {
        let mut open: Vec<(u8, &str)> = Vec::new();
        let mut paths = Vec::new();
        for (block, key) in blocks.iter().zip(keys) {
            let level = if common.contains(key.as_str()) { block.level } else { None };
            if let Some(level) = level {
                open.retain(|(outer, _)| *outer < level);
            }
            paths.push(open.iter().map(|(_, heading)| *heading).collect());
            if let Some(level) = level {
                let end = key.char_indices().nth(MAX_SECTION_NAME_CHARS).map_or(key.len(), |(end, _)| end);
                open.push((level, &key[..end]));
            }
        }
        paths
    };
    versions.iter().zip(keys).map(paths_of).collect()
}

/// A block meets only one in the same section, and the second copy of a text only a second copy.
fn placed_keys(keys: &[String], sections: &[Vec<&str>]) -> Vec<String> {
    let mut copies = FxHashMap::<_, usize>::default();
    let placed = keys.iter().zip(sections).map(|(key, section)| {
        let copy = copies.entry((key, section)).or_default();
        *copy += 1;
        format!("{copy} {section:?} {key}")
    });
    placed.collect()
}

fn context(text: &str) -> String {
    doc::text::shortened(text, MAX_CONTEXT_CHARS)
}

/// The blocks of one section that not every version has, in pieces.
struct Section<'a> {
    versions: &'a [Vec<&'a Block>],
    sameness: Sameness,
    heading: Option<String>,
    /// Of each version, in page order.
    pieces: Vec<Vec<Piece>>,
    /// The versions that have each of those pieces.
    holders: Vec<Vec<Vec<usize>>>,
    /// Which of its version's pieces each block is.
    spans: BTreeMap<Position, Range<usize>>,
}

impl<'a> Section<'a> {
    fn new(versions: &'a [Vec<&'a Block>], groups: &[&Group], sameness: Sameness, heading: Option<String>) -> Self {
        let mut spans: BTreeMap<_, _> =
            groups.iter().flat_map(|group| group.positions()).map(|&position| (position, 0..0)).collect();
        let mut all: Vec<Vec<Piece>> = versions.iter().map(|_| Vec::new()).collect();
        for (position, span) in &mut spans {
            let own = &mut all[position.source];
            let start = own.len();
            own.extend(pieces(versions[position.source][position.row], sameness));
            *span = start..own.len();
        }
        Self { versions, sameness, heading, holders: holders(&all), pieces: all, spans }
    }

    fn differences(&self, groups: &[&Group], keys: &[Vec<String>]) -> Vec<Difference> {
        let mut differences = Vec::new();
        for group in groups {
            let position = group.first();
            let key = &keys[position.source][position.row];
            let runs = self.differing_runs(position);
            let whole = || Difference { holders: group.sources().collect(), ..self.difference(position, key.clone()) };
            match runs {
                // The same words, in other blocks or other markup.
                None if self.sameness == Sameness::VisibleText => {}
                None => differences.push(shortened(whole())),
                Some(_) if key.len() <= MAX_PIECE_BYTES => differences.push(whole()),
                Some(runs) if runs == [self.spans[&position].clone()] => differences.push(shortened(whole())),
                Some(runs) => differences.extend(runs.into_iter().map(|run| self.part(position, run))),
            }
        }
        self.mark_furniture(&mut differences);
        differences
    }

    /// The runs of a block's pieces that the same versions lack, less those that an earlier version reports. `None`
    /// if every version has all of its pieces.
    fn differing_runs(&self, position: Position) -> Option<Vec<Range<usize>>> {
        let holders = &self.holders[position.source];
        let mut differing =
            self.spans[&position].clone().filter(|&piece| holders[piece].len() < self.versions.len()).peekable();
        differing.peek()?;
        let mut runs: Vec<Range<usize>> = Vec::new();
        let mut bytes = 0;
        for piece in differing.filter(|&piece| holders[piece][0] == position.source) {
            let length = self.pieces[position.source][piece].text.len();
            bytes += length;
            match runs.last_mut() {
                Some(run)
                    if run.end == piece && holders[run.start] == holders[piece] && bytes <= MAX_DIFFERENCE_BYTES =>
                {
                    run.end += 1;
                }
                _ => {
                    runs.push(piece..piece + 1);
                    bytes = length;
                }
            }
        }
        Some(runs)
    }

    fn difference(&self, position: Position, text: String) -> Difference {
        Difference::new(position, self.versions[position.source][position.row], text, self.heading.clone())
    }

    fn part(&self, position: Position, run: Range<usize>) -> Difference {
        let pieces = &self.pieces[position.source];
        let first = &pieces[run.start];
        let mut text = first.text.clone();
        for piece in &pieces[run.start + 1..run.end] {
            text.extend([piece.separator, &piece.text]);
        }
        let has_context = first.needs_context && run.start > self.spans[&position].start;
        let after = if has_context { Some(context(pieces[run.start - 1].text.trim())) } else { None };
        Difference {
            holders: self.holders[position.source][run.start].clone(),
            is_partial: true,
            header: first.header.as_ref().map(|names| context(&names.join(" | "))),
            after,
            ..self.difference(position, text)
        }
    }

    /// Marks lines such as "5 minutes ago" as minor, but only if every version has as many of them.
    fn mark_furniture(&self, differences: &mut [Difference]) {
        let is_only_furniture = |difference: &Difference| {
            difference.kind == BlockKind::Paragraph && !difference.is_partial && is_furniture(&difference.text)
        };
        let mut furniture: Vec<_> = differences.iter_mut().filter(|difference| is_only_furniture(difference)).collect();
        let count = |version| furniture.iter().filter(|difference| difference.holders.contains(&version)).count();
        let is_even = (1..self.versions.len()).all(|version| count(version) == count(0));
        for difference in &mut furniture {
            difference.is_minor = is_even;
        }
    }
}

fn shortened(difference: Difference) -> Difference {
    let text = doc::text::shortened(&difference.text, 2 * MAX_DIFFERENCE_BYTES);
    Difference { is_partial: text != difference.text, text, ..difference }
}

/// For each piece of each version, the versions that have it in the same order.
fn holders(pieces: &[Vec<Piece>]) -> Vec<Vec<Vec<usize>>> {
    let texts: Vec<Vec<&str>> =
        pieces.iter().map(|pieces| pieces.iter().map(|piece| piece.text.as_str()).collect()).collect();
    let mut holders: Vec<_> = texts.iter().map(|own| vec![(0..texts.len()).collect::<Vec<_>>(); own.len()]).collect();
    for later in 1..texts.len() {
        for earlier in 0..later {
            let changes = diff(&texts[earlier], &texts[later]);
            for piece in changes.removed {
                holders[earlier][piece].retain(|&version| version != later);
            }
            for piece in changes.added {
                holders[later][piece].retain(|&version| version != earlier);
            }
        }
    }
    holders
}
