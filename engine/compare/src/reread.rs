//! Whether a difference may come from a better reader, and not from the page.

use doc::Block;
use rustc_hash::FxHashSet;

/// Whether all that an earlier reader found is still on the page: somewhere in its text, or put another way in blocks
/// that are new. What the page has gained cannot be told from what the earlier reader missed.
pub fn may_be_reread(earlier: &[Block], now: &[&Block], all_text: &str) -> bool {
    let before: FxHashSet<_> = earlier.iter().map(|block| &block.text).collect();
    let after: FxHashSet<_> = now.iter().map(|block| &block.text).collect();
    let added: Vec<_> =
        now.iter().filter(|block| !before.contains(&block.text)).map(|block| block.visible_text()).collect();
    let added_words: FxHashSet<_> = added.iter().flat_map(|text| words(text)).collect();
    let letters: String = words(all_text).collect();

    let mut removed = earlier.iter().filter(|block| !after.contains(&block.text)).flat_map(Block::units);
    removed.all(|unit| {
        words(&unit.text).all(|word| added_words.contains(word))
            || letters.contains(&words(&unit.text).collect::<String>())
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use doc::BlockKind;

    use super::*;

    #[test]
    fn dropped_clutter_and_new_markup_are_the_reader_and_another_price_is_the_page() {
        let paragraph = |text| Block::new(BlockKind::Paragraph, text);
        let earlier = [paragraph("Adults 5"), paragraph("Share this page.")];
        let table =
            |price| Block::new(BlockKind::Table, format!("| Who | Fare |\n| --- | --- |\n| Adults | {price} |"));
        assert!(may_be_reread(&earlier, &[&table(5)], "Share this page"));
        assert!(!may_be_reread(&earlier, &[&table(9)], "Who Fare Adults 9 Share this page"));
        assert!(!may_be_reread(&earlier, &[&table(5)], "Who Fare Adults 5"));
    }
}
