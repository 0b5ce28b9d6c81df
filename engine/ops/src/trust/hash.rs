//! `hash`: the hashes of the Markdown and of each block.

use std::sync::Arc;

use flow::{Call, NoSettings, Operator, Work};
use runtime::{Fitted, Hashed};

/// Up to this many bytes, hashing costs less than handing the work to another thread.
const MAX_QUICK_BYTES: usize = 16 << 10;

pub struct HashBlocks;

impl Operator for HashBlocks {
    const NAME: &'static str = "hash";
    const ABOUT: &'static str = "Hashes the Markdown and each of its blocks.";
    type Settings = NoSettings;
    type Input = Fitted;
    type Output = Hashed;

    fn run(fitted: Fitted, _: NoSettings, _: Arc<Call>) -> Work<Hashed> {
        if fitted.markdown().len() <= MAX_QUICK_BYTES {
            return Work::done(Hashed::new(fitted));
        }
        Work::cpu(|| Ok(Hashed::new(fitted)))
    }
}
