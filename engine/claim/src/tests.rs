use proptest::prelude::*;

use super::{Judge, Status};
use crate::seeded;
use doc::{Block, BlockKind};

fn judge_of(lines: &[&str]) -> Judge {
    let kind = |line: &str| match line.chars().next() {
        Some('#') => BlockKind::Heading,
        Some('|') => BlockKind::Table,
        _ => BlockKind::Paragraph,
    };
    let blocks = lines.chunk_by(|a, b| kind(a) == BlockKind::Table && kind(b) == BlockKind::Table);
    Judge::new("", &blocks.map(|lines| Block::new(kind(lines[0]), lines.join("\n"))).collect::<Vec<_>>())
}

#[test]
fn each_claim_gets_its_status() {
    let mut wrong = Vec::new();
    for case in include_str!("cases.txt").replace('\r', "").split("\n\n").skip(1) {
        let mut judge = judge_of(&case.lines().filter_map(|line| line.strip_prefix("> ")).collect::<Vec<_>>());
        for line in case.lines().filter(|line| !line.starts_with('>')) {
            let (mark, claim) = line.split_at(2);
            let status = judge.judge(claim).status;
            let is_right = match mark {
                "+ " => status == Status::Supported,
                "! " => status == Status::Contradicted,
                "0 " => status == Status::Unsupported,
                _ => status != Status::Supported,
            };
            wrong.extend((!is_right).then(|| format!("{line} => {status:?}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const WORDS: &str = "Acme|Zeta|Mara Quinn|the|a|mill|cars|is|was|has|may|built|sold|known|selling|costs|and|but|or|who|that|\
                     because|to|in|of|by|as|not|no|only|first|nearly|it|May|4|1884|1971-05-04|\\$5|million|twenty|whose|her|&|before|unable|yet|'s|,|;|:|-|\\(|\\)";

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_run_of_words_is_judged_and_an_unseen_word_is_never_supported(
        page in prop::collection::vec(WORDS, 0..16), claim in prop::collection::vec(WORDS, 0..8), at: prop::sample::Index,
    ) {
        let mut judge = judge_of(&[&page.join(" ")]);
        judge.judge(&claim.join(" "));
        let mut altered = page.clone();
        altered.insert(at.index(page.len() + 1), "walrus".into());
        prop_assert_ne!(judge.judge(&altered.join(" ")).status, Status::Supported);
    }

    #[test]
    fn any_text_is_judged(page in "\\PC{0,40}", claim in "\\PC{0,20}") {
        let judgement = judge_of(&[&page]).judge(&claim);
        prop_assert_eq!(judgement.block.is_none(), judgement.status == Status::Unsupported);
    }
}
