//! When a page does not vouch for its own sentence. A model that reads the sentence alone cannot know.

use std::ops::Range;

use doc::{Block, text::is_unspaced};
use fit::rank::words;

/// How words for a myth, a rumour or a falsehood begin, in the languages that most pages are in.
const DENIALS: &str = "myth hoax misconception rumour rumor false wrong incorrect untrue nonsense debunk retract \
    irrtum irrtüm gerücht falsch unwahr rumeur faux fausse mito falso falsa bulo boato bufala onjuist onwaar nieprawda \
    fałsz миф слух неправд ложь неверн заблужден 谣言 误区 謠言 不属实 是错误的 是假的 誤解 迷信 デマ 誤り";
/// `false` and `falsely`, but not `falsetto`; `myths`, but not `mythical`.
const MAX_ENDING_CHARS: usize = 2;
/// `This is false.` is short and points back. `The default is false.` takes nothing back.
const MAX_RETRACTION_CHARS: usize = 40;
const POINTERS: [&str; 13] =
    ["this", "that", "it", "not", "das", "dat", "c", "esto", "eso", "isso", "questo", "to", "это"];
const QUOTATION_MARKS: [(char, char); 6] = [('„', '“'), ('“', '”'), ('«', '»'), ('»', '«'), ('「', '」'), ('"', '"')];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Asserted,
    /// More than half of it lies in quotation marks.
    Quoted,
    /// It is asked, struck out, listed as a myth, or called false.
    Disowned,
}

/// What the blocks so far say about the next one.
#[derive(Default)]
pub struct Context {
    /// The level of a heading such as `Common myths`, while its section lasts.
    myths: Option<u8>,
    /// Whether the text under the last heading is the myths themselves, and not the answer to one.
    lists_myths: bool,
    /// `The leaflet wrongly states:`
    is_introduced: bool,
}

impl Context {
    /// Takes in the next block, and tells whether it is disowned as a whole.
    pub fn disowns(&mut self, block: &Block) -> bool {
        let is_introduced = std::mem::take(&mut self.is_introduced);
        let text = block.text.trim_end_matches('*');
        let Some(level) = block.level else {
            self.is_introduced =
                text.ends_with([':', '：']) && doc::text::sentences(text).last().is_some_and(|last| denies(last));
            return is_introduced || self.lists_myths;
        };
        let is_denial = denies(text);
        self.myths = self.myths.filter(|outer| *outer < level);
        let is_myth = self.myths.is_some() || is_denial;
        // Under `Myth: bats are blind` comes the answer.
        let states_it = level > 1 && text.trim_end_matches(':').contains([':', '：']);
        self.lists_myths = is_denial && !states_it;
        if self.lists_myths {
            self.myths.get_or_insert(level);
        }
        is_myth
    }
}

fn denies(text: &str) -> bool {
    let words = words(text);
    DENIALS.split_whitespace().any(|denial| {
        if denial.starts_with(is_unspaced) {
            return text.contains(denial);
        }
        let mut endings = words.iter().filter_map(|word| word.strip_prefix(denial));
        endings.any(|ending| ending.chars().count() <= MAX_ENDING_CHARS)
    })
}

/// Whether a sentence takes back the one before it.
pub fn retracts(sentence: &str) -> bool {
    if sentence.chars().count() > MAX_RETRACTION_CHARS {
        return false;
    }
    let mut words = words(sentence);
    words.retain(|word| word.starts_with(char::is_alphabetic));
    let points_back = match words.as_slice() {
        [] => false,
        [_] => true,
        [first, ..] => POINTERS.contains(&first.as_str()) || first.starts_with(is_unspaced),
    };
    points_back && (denies(sentence) || words.ends_with(&["not".into(), "true".into()]))
}

/// A question, or `Myth: bats are blind.`
pub fn disowns_itself(sentence: &str) -> bool {
    sentence.ends_with(['?', '？']) || sentence.split_once([':', '：']).is_some_and(|(label, _)| retracts(label))
}

/// The stretches of a text that stand in quotation marks, with the marks.
pub fn quotations(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut open = None;
    for (at, letter) in text.char_indices() {
        match open {
            Some((start, close)) if letter == close => {
                found.push(start..at + letter.len_utf8());
                open = None;
            }
            Some(_) => {}
            // `a 27" screen`
            None if text[..at].ends_with(|last: char| last.is_ascii_alphanumeric()) => {}
            None => open = QUOTATION_MARKS.iter().find(|(mark, _)| *mark == letter).map(|(_, close)| (at, *close)),
        }
    }
    found
}
