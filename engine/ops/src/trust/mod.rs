//! Hashing, signing and verifying, and the tools that cite what was signed.

mod attest;
mod check_dataset;
mod cite;
mod dataset;
mod find_passages;
mod hash;
mod live;
mod sign;
mod signer;
mod verify;

pub use check_dataset::{check_dataset, check_dataset_folder};
pub use sign::{is_refusal, is_wall};
pub use signer::Signer;

pub fn register(library: &mut flow::Library) {
    library.add::<hash::HashBlocks>().add::<sign::Sign>();
    library.add::<verify::Present>().add::<verify::CheckReceipt>().add::<verify::CheckHistory>();
    library.add::<verify::Prove>().add::<verify::CheckCitation>();
    library.add::<live::Replay>().add::<live::CheckLive>();
    library.add::<find_passages::FindPassages>();
    library.add::<attest::ClaimSources>().add::<attest::Attest>();
    library.add::<dataset::MakeDataset>();
}
