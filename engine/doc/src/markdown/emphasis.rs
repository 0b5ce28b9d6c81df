//! Moves or takes out the emphasis that CommonMark would not read as such, and would show as stray stars.

use super::draft::{EM_OPEN, STRIKE_CLOSE, STRIKE_OPEN, STRONG_OPEN};

#[derive(Clone, Copy, PartialEq)]
enum Neighbour {
    Space,
    Punctuation,
    Word,
    /// Punctuation to some parsers and not to others.
    Symbol,
}

impl Neighbour {
    fn of(mut chars: impl Iterator<Item = char>) -> Self {
        match chars.find(|&c| !u8::try_from(c).is_ok_and(is_delimiter)) {
            None | Some(' ' | '\n') => Self::Space,
            Some(c) if c.is_alphanumeric() => Self::Word,
            Some('\0'..='\x7f' | '«' | '»' | '،' | '।' | '‐'..='‧' | '、' | '。' | '〈'..='】') => {
                Self::Punctuation
            }
            Some('！' | '（' | '）' | '，' | '：' | '；' | '？') => Self::Punctuation,
            Some(_) => Self::Symbol,
        }
    }

    /// Whether a delimiter with this outside it and `inner` inside it can do its job.
    fn flanks(self, inner: Self) -> bool {
        inner == Self::Word || matches!(self, Self::Space | Self::Punctuation)
    }

    /// Whether it can do no other job: inside other emphasis, an opener must not be able to close.
    fn flanks_one_way(self, inner: Self) -> bool {
        self == Self::Space || (self == Self::Punctuation && inner == Self::Word)
    }
}

fn is_delimiter(byte: u8) -> bool {
    (STRONG_OPEN..=STRIKE_CLOSE).contains(&byte)
}

pub fn make_parsable(draft: &mut String) {
    let marks: Vec<_> = draft.bytes().enumerate().filter(|&(_, byte)| is_delimiter(byte)).collect();
    let mut openers: Vec<usize> = Vec::new();
    let mut dropped: Vec<usize> = Vec::new();
    for (at, byte) in marks {
        if matches!(byte, STRONG_OPEN | EM_OPEN | STRIKE_OPEN) {
            openers.push(at);
        } else if let Some(open) = openers.pop()
            && !parses(draft, open, at, openers.len())
        {
            let (open, close) = shed_punctuation(draft, open, at);
            if !parses(draft, open, close, openers.len()) {
                dropped.extend([open, close]);
            }
        }
    }
    if !dropped.is_empty() {
        dropped.sort_unstable();
        let starts = std::iter::once(0).chain(dropped.iter().map(|at| at + 1));
        let ends = dropped.iter().copied().chain([draft.len()]);
        *draft = starts.zip(ends).map(|(start, end)| &draft[start..end]).collect();
    }
}

/// `**Note:**text` is not bold, and `**Note**:text` is. Gives the new places of the two marks.
fn shed_punctuation(draft: &mut String, open: usize, close: usize) -> (usize, usize) {
    let inner = &draft[open + 1..close];
    let is_shed = |c: char| !c.is_alphanumeric() && c > ' ';
    let touches_word = |neighbour: Option<char>| neighbour.is_some_and(|c| c.is_alphanumeric());
    let rest = if touches_word(draft[..open].chars().next_back()) { inner.trim_start_matches(is_shed) } else { inner };
    let core = if touches_word(draft[close + 1..].chars().next()) { rest.trim_end_matches(is_shed) } else { rest };
    if core.is_empty() || core.starts_with(|c| c <= ' ') || core.ends_with(|c| c <= ' ') {
        return (open, close);
    }
    let lead = &inner[..inner.len() - rest.len()];
    let tail = &rest[core.len()..];
    let moved = [lead, &draft[open..=open], core, &draft[close..=close], tail].concat();
    let places = (open + lead.len(), close - tail.len());
    draft.replace_range(open..=close, &moved);
    places
}

fn parses(draft: &str, open: usize, close: usize, depth: usize) -> bool {
    let before = Neighbour::of(draft[..open].chars().rev());
    let after = Neighbour::of(draft[close..].chars());
    let mut first = Neighbour::of(draft[open..].chars());
    let mut last = Neighbour::of(draft[..close].chars().rev());
    let bytes = draft.as_bytes();
    let mut run_before = bytes[..open].iter().rev().take_while(|&&byte| is_delimiter(byte));
    if run_before.any(|byte| !matches!(*byte, STRONG_OPEN | EM_OPEN | STRIKE_OPEN)) {
        return false;
    }
    // Tildes beside stars are punctuation to each other.
    if depth == 0 && is_delimiter(bytes[open + 1]) {
        first = Neighbour::Punctuation;
    }
    if depth == 0 && is_delimiter(bytes[close - 1]) {
        last = Neighbour::Punctuation;
    }
    match depth {
        0 => before.flanks(first) && after.flanks(last),
        1 => before.flanks_one_way(first) && after.flanks(last),
        _ => false,
    }
}
