//! Exact o200k_base token counts, from tables that need no loading, in time linear in the text.

mod layout;
mod merge;
mod pieces;
mod recent;

use serde::Serialize;

use crate::BLOCK_SEPARATOR;
pub use layout::MAX_TOKEN_BYTES;
use pieces::pieces;
use recent::Counter;

pub fn count(text: &str) -> usize {
    let mut total = 0;
    count_pieces(text, |_, tokens| total += tokens);
    total
}

/// Gives where each piece starts, and its tokens.
fn count_pieces(text: &str, mut each: impl FnMut(usize, usize)) {
    Counter::with(|counter| {
        let mut at = 0;
        for piece in pieces(text) {
            each(at, counter.count(&text.as_bytes()[at..], piece.len()));
            at += piece.len();
        }
    });
}

/// The tokens of a value's compact JSON.
pub fn count_json(value: &(impl Serialize + ?Sized)) -> usize {
    count(&serde_json::to_string(value).expect("replies hold only what JSON can"))
}

/// The tokens of one block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub alone: usize,
    /// With the blank line after it, which may merge into its last token.
    pub followed: usize,
}

impl Size {
    pub fn of(text: &str) -> Self {
        let mut alone = 0;
        let mut tail_at = 0;
        let mut before_tail = 0;
        let last_visible = text.trim_end().len();
        count_pieces(text, |at, tokens| {
            if at < last_visible {
                tail_at = at;
                before_tail = alone;
            }
            alone += tokens;
        });
        let followed = if text.ends_with(|last: char| last.is_ascii_alphanumeric()) {
            alone + 1
        } else {
            before_tail + count(&[&text[tail_at..], BLOCK_SEPARATOR].concat())
        };
        Self { alone, followed }
    }
}

/// The tokens of blocks joined by blank lines, from their sizes.
pub fn count_joined<'a>(blocks: impl IntoIterator<Item = (&'a str, Size)>) -> usize {
    let mut blocks = blocks.into_iter().peekable();
    let mut total = 0;
    while let Some((text, mut size)) = blocks.next() {
        // The piece that holds a blank line can run on into these, so they are counted with the block before.
        let runs_on = |(next, _): &(&str, Size)| next.chars().next().is_none_or(|c| c == '/' || c.is_whitespace());
        if blocks.peek().is_some_and(runs_on) {
            let mut joined = text.to_owned();
            while let Some((next, _)) = blocks.next_if(runs_on) {
                joined.extend([BLOCK_SEPARATOR, next]);
            }
            size = Size::of(&joined);
        }
        total += if blocks.peek().is_some() { size.followed } else { size.alone };
    }
    total
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    fn reference(text: &str) -> usize {
        tiktoken_rs::o200k_base_singleton().count_ordinary(text)
    }

    /// Runs from every class that the pattern tells apart, and from scripts that merge differently.
    fn any_text() -> impl Strategy<Value = String> {
        let run = prop_oneof![
            "[a-z]{1,9}",
            "[A-ZǅÉ]{1,4}",
            "[ \t\r\n\u{a0}\u{85}\u{2028}\u{3000}]{1,4}",
            " ",
            "'(s|S|ſ|t|re|RE|ve|m|ll|Ll|d|x)",
            "[0-9²Ⅷ٣]{1,7}",
            "[!-/:-@\\[-`{-~]{1,4}",
            "[/.\n]{1,3}",
            "[\u{300}-\u{305}ʰ\u{200d}\u{fe0f}]{1,2}",
            "[а-яА-Я]{1,9}|[一-俿]{1,9}|[ก-๙]{1,9}|[ऀ-ॿ]{1,9}|[ء-ي]{1,9}|[가-깋]{1,4}|[😀-🙏]{1,3}",
            "the|ing|tion| and|https://|<\\|endoftext\\|>",
            any::<char>().prop_map(String::from),
        ];
        prop::collection::vec(run, 0..24).prop_map(|runs| runs.concat())
    }

    proptest! {
        #![proptest_config(seeded(1500))]

        #[test]
        fn counts_as_tiktoken_does(text in any_text()) {
            prop_assert_eq!(count(&text), reference(&text));
        }

        #[test]
        fn joined_blocks_count_as_their_markdown(texts in prop::collection::vec(any_text(), 0..4)) {
            let sized = texts.iter().map(|text| (text.as_str(), Size::of(text)));
            prop_assert_eq!(count_joined(sized), count(&texts.join(BLOCK_SEPARATOR)));
        }
    }

    proptest! {
        #![proptest_config(seeded(120))]

        #[test]
        fn long_pieces_count_as_tiktoken_does(
            text in "[a-z]{97,700}|[ab]{97,700}|a{97,700}| {97,700}|[=-]{97,700}|(-{1,150}=){1,5}|[一-俿]{40,200}|[ \n]{97,400}"
        ) {
            prop_assert_eq!(count(&text), reference(&text));
        }
    }

    #[test]
    fn every_token_counts_as_tiktoken_does() {
        let encoding = tiktoken_rs::o200k_base_singleton();
        let mut merger = merge::Merger::default();
        let tokens = (0..).map_while(|rank| encoding.decode_bytes(&[rank]).ok());
        assert_eq!(tokens.map(|token| merger.count(&token)).sum::<usize>(), 199_998);
    }

    #[test]
    fn a_huge_word_is_counted() {
        assert_eq!(count(&"a".repeat(2_000_000)), 250 * reference(&"a".repeat(8000)));
    }
}
