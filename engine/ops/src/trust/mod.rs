//! Hashing, signing and verifying, and the tools that cite what was signed.

mod attest;
mod cite;
mod dataset;
mod find_passages;
mod hash;
mod judge;
mod live;
mod sign;
mod verify;

pub fn register(library: &mut flow::Library) {
    library.add::<hash::HashBlocks>().add::<sign::Sign>();
    library.add::<verify::Present>().add::<verify::CheckReceipt>().add::<verify::CheckHistory>();
    library.add::<verify::Prove>().add::<verify::CheckCitation>();
    library.add::<live::Replay>().add::<live::CheckLive>();
    library.add::<find_passages::FindPassages>();
    library.add::<judge::ClaimSources>().add::<judge::Judge>().add::<attest::Attest>();
    library.add::<dataset::MakeDataset>();
}
