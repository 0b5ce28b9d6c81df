//! Rules out most of a page's words at a glance, before they are segmented, hashed or stemmed.

const SLOTS: usize = 1 << 12;

/// Any two words that match start with the same two letters, or share two trigrams.
pub struct Sieve {
    /// By a hash of three bytes: 2 if they start a term, 1 if they are elsewhere in one.
    points: Vec<u8>,
}

impl Sieve {
    /// The terms are without accents.
    pub fn new(terms: impl Iterator<Item = String>) -> Self {
        let mut points = vec![0; SLOTS];
        for term in terms {
            // The first window is only the term's first letter.
            for (nth, slot) in slots(&term).skip(1).enumerate() {
                points[slot] = points[slot].max(if nth == 0 { 2 } else { 1 });
            }
        }
        Self { points }
    }

    /// False only if nothing in a run of characters can match.
    pub fn passes(&self, run: &str) -> bool {
        let is_plain = run.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_digit());
        !is_plain || slots(run).map(|slot| usize::from(self.points[slot])).sum::<usize>() >= 2
    }
}

/// Case is ignored. What is not a letter or digit stands as a blank, and makes the window start afresh.
fn slots(text: &str) -> impl Iterator<Item = usize> {
    text.bytes().chain([b' ']).scan(0_u32, |window, byte| {
        let before = if *window & 0xff == 0 { 0 } else { *window & 0xffff };
        *window = before << 8 | if byte.is_ascii_alphanumeric() { u32::from(byte | 0x20) } else { 0 };
        Some((window.wrapping_mul(0x9e37_79b1) >> 20) as usize % SLOTS)
    })
}
