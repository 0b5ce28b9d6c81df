//! Makes several small blocks of a large one.

use doc::{Block, Divided, Grain, outline::Outline};

/// A part is about this many times smaller than the largest block that stays whole.
const PARTS_PER_LIMIT: usize = 4;

/// The blocks that each block becomes. One of more than `max_tokens` is cut as coarsely as will do.
pub fn split_all(page: &Outline, max_tokens: usize) -> Vec<Vec<Block>> {
    let mut all: Vec<_> = (0..page.blocks.len()).map(|index| split(page, index, max_tokens)).collect();
    // An entry counts the blocks that it owns.
    for index in (0..page.blocks.len()).filter(|&index| page.is_entry(index)) {
        let blocks: usize = all[page.extent(index)].iter().map(Vec::len).sum();
        all[index][0].entry = Some(blocks as u32 - 1);
    }
    all
}

fn split(page: &Outline, index: usize, max_tokens: usize) -> Vec<Block> {
    let block = &page.blocks[index];
    let tokens = page.size(index).alone;
    if tokens <= max_tokens || page.is_heading(index) {
        return vec![block.clone()];
    }
    let max_bytes = block.text.len() * max_tokens / tokens;
    // Each part of a table repeats its header, which must not become most of the page.
    let header_bytes = block.table_header().map_or(0, str::len);
    let part_bytes = (max_bytes / PARTS_PER_LIMIT).max(header_bytes).max(1);

    let divided = Divided::new(block);
    let whole = 0..block.text.len();
    let mut ranges = vec![whole];
    for grain in Grain::ALL.into_iter().filter(|&grain| grain != Grain::InsideLink) {
        let finer = |range: std::ops::Range<usize>| {
            if range.len() > max_bytes { divided.chunks(grain, range, part_bytes) } else { vec![range] }
        };
        ranges = ranges.into_iter().flat_map(finer).collect();
    }
    let mut parts: Vec<_> = ranges.into_iter().map(|range| divided.part(range)).collect();
    parts[0].anchors.clone_from(&block.anchors);
    parts
}
