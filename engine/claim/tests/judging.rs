use std::time::Duration;

use doc::{Block, BlockKind};
use models::Models;
use occamflow_claim::{Case, Page, Status, Verdict, judge};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use tokio::time::Instant;

fn page(lines: &[&str]) -> Page {
    let block = |lines: &[&str]| match lines[0].chars().next() {
        Some('#') => Block { level: lines[0].find(' ').map(|at| at as u8), ..Block::new(BlockKind::Heading, lines[0]) },
        Some('|') => Block::new(BlockKind::Table, lines.join("\n")),
        Some('-') => Block::new(BlockKind::List, lines[0]),
        _ => Block::new(BlockKind::Paragraph, lines[0]),
    };
    Page::new("", &lines.chunk_by(|a, b| a.starts_with('|') && b.starts_with('|')).map(block).collect::<Vec<_>>())
}

fn installed() -> Models {
    Models::new(&std::env::vars().collect()).unwrap()
}

fn far_off() -> Instant {
    Instant::now() + Duration::from_secs(1200)
}

async fn verdict(page: &Page, claim: &str, models: &Models) -> Verdict {
    judge(vec![Case::new(page, claim)], models, far_off()).await.verdicts.remove(0)
}

#[tokio::test]
async fn each_claim_gets_its_status() {
    let models = installed();
    let mut wrong = Vec::new();
    for case in include_str!("cases.txt").replace('\r', "").split("\n\n").skip(1) {
        let page = page(&case.lines().filter_map(|line| line.strip_prefix("> ")).collect::<Vec<_>>());
        for line in case.lines().filter(|line| !line.starts_with('>')) {
            let (mark, claim) = line.split_at(2);
            let Verdict { status, reason, .. } = verdict(&page, claim, &models).await;
            let is_right = match mark {
                "+ " => status == Status::Supported,
                "! " => status == Status::Contradicted,
                "0 " => status == Status::Unsupported,
                "? " => status == Status::Unknown,
                _ => status != Status::Supported,
            };
            if !is_right {
                wrong.push(format!("{line} => {status:?}: {reason}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn past_the_deadline_only_a_repeat_is_judged() {
    let models = installed();
    models.entailer(far_off()).await.unwrap();
    let page = page(&["The ferry leaves at noon."]);
    let cases = ["The ferry departs at midday.", "The ferry leaves at noon."].map(|claim| Case::new(&page, claim));
    let verdicts = judge(cases.into(), &models, Instant::now()).await.verdicts;
    assert_eq!((verdicts[0].status, &*verdicts[0].reason), (Status::Unknown, occamflow_claim::NOT_REACHED));
    assert_eq!(verdicts[1].status, Status::Supported);
}

#[tokio::test]
async fn no_changed_number_name_or_negation_is_supported() {
    const SENTENCE: &str = "After a long season in which the crew did not rest, the trawler Gannet landed 412 tonnes of \
        herring at Lerwick on 17 October 1963, and her skipper, who had never missed a sailing, was paid 85 pounds.";
    let changes = [
        ("412", "421"),
        ("17", "18"),
        ("1963", "1936"),
        ("85", "58"),
        ("October", "November"),
        ("Gannet", "Garnet"),
        ("Lerwick", "Berwick"),
        ("did not rest", "did rest"),
        ("never missed", "missed"),
        ("was paid", "was not paid"),
    ];
    let models = installed();
    let page = page(&[SENTENCE]);
    assert_eq!(verdict(&page, &SENTENCE.replace("long", "lengthy"), &models).await.status, Status::Supported);
    for (from, to) in changes {
        assert_ne!(verdict(&page, &SENTENCE.replace(from, to), &models).await.status, Status::Supported, "{to}");
    }
}

const PIECE: &str = "Acme|the|mill|is|not|if|over|1884|1971-05-04|\\$5|million|twenty-|[,;:()\"“”|~#?.-]|\\PC{1,3}";

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn without_a_model_any_text_is_judged_and_an_added_word_is_never_supported(
        words in prop::collection::vec(PIECE, 0..16), at: prop::sample::Index,
    ) {
        let mut claim = words.clone();
        claim.insert(at.index(words.len() + 1), "walrus".into());
        let models = Models::new(&[("OCCAM_MODELS", "off")].into_iter().collect()).unwrap();
        let page = Page::new("", &[Block::new(BlockKind::Paragraph, words.join(" "))]);
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        prop_assert_ne!(runtime.block_on(verdict(&page, &claim.join(" "), &models)).status, Status::Supported);
    }
}
