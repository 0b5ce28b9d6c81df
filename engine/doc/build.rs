//! Lays out o200k_base and its character classes as tables that are used in place, so counting needs no start-up.

use std::{env, error::Error, fs, path::Path};

use regex_syntax::hir::{Class, HirKind};

#[path = "src/tokens/layout.rs"]
mod layout;
use layout::*;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/tokens/layout.rs");
    let out = env::var("OUT_DIR")?;
    write_vocabulary(Path::new(&out))?;
    write_classes(Path::new(&out))
}

fn write_vocabulary(out: &Path) -> Result<(), Box<dyn Error>> {
    let encoding = tiktoken_rs::o200k_base()?;
    let mut entries = Vec::new();
    let mut slots = vec![ABSENT; SLOTS];
    let mut pairs = vec![ABSENT; 1 << 16];
    // A gap in the ranks separates the ordinary tokens from the special ones.
    for token in (0..).map_while(|rank| encoding.decode_bytes(&[rank]).ok()) {
        let offset = u32::try_from(entries.len())?;
        assert!(offset < OFFSET_MASK);
        if let [first, second] = token[..] {
            pairs[pair_index(first, second)] = offset;
        } else {
            let (mut slot, tag) = slot_and_tag(&token);
            while slots[slot] != ABSENT {
                slot = (slot + 1) % SLOTS;
            }
            slots[slot] = tag | offset;
        }
        assert!(token.len() <= MAX_TOKEN_BYTES);
        entries.push(u8::try_from(token.len())?);
        entries.extend(token);
    }
    let bytes = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>();
    fs::write(out.join("entries"), entries)?;
    fs::write(out.join("slots"), bytes(slots))?;
    Ok(fs::write(out.join("pairs"), bytes(pairs))?)
}

/// The classes come from the regex engine that tiktoken-rs uses, so both follow the same version of Unicode.
fn write_classes(out: &Path) -> Result<(), Box<dyn Error>> {
    let mut classes = vec![0; char::MAX as usize + 1];
    for (flag, pattern) in [
        (OPENS_WORD, r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"),
        (CLOSES_WORD, r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"),
        (LEADS_WORD, r"[^\r\n\p{L}\p{N}]"),
        (NUMBER, r"\p{N}"),
        (SYMBOL, r"[^\s\p{L}\p{N}]"),
        (SPACE, r"\s"),
    ] {
        let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(pattern)?.into_kind() else {
            return Err(format!("{pattern} is not a class").into());
        };
        for range in class.ranges() {
            classes[range.start() as usize..=range.end() as usize].iter_mut().for_each(|class| *class |= flag);
        }
    }
    let mut pages = Vec::new();
    let mut index = Vec::new();
    for page in classes.chunks(CLASS_PAGE) {
        let known = pages.iter().position(|known| *known == page);
        index.push(u8::try_from(known.unwrap_or(pages.len()))?);
        pages.extend(known.is_none().then_some(page));
    }
    fs::write(out.join("class_index"), index)?;
    Ok(fs::write(out.join("class_pages"), pages.concat())?)
}
