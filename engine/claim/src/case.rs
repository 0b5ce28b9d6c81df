//! Everything about a claim that needs no model: what settles it at once, or else what the model is to read.

use models::Language;

use crate::{
    clauses::{as_sentence, clauses},
    guard::{IS_QUOTED, flips_negation, objection, starts_with_pronoun},
    page::{Page, Search},
    passages::Kind,
    qualifiers::omitted_qualifiers,
    stance::{Stance, quotations},
    terms::{terms, wording},
    verdict::{Excerpt, Status, Verdict},
};

/// A sentence that the claim repeats or flatly denies is among this many of the best matches.
const MAX_TWINS: usize = 8;
/// How much of a claim a passage holds that says the same, or the opposite.
const MIN_TWIN_COVERAGE: f32 = 0.7;
/// A longer heading or antecedent would crowd out the evidence.
const MAX_CONTEXT_BYTES: usize = 400;

/// A claim with what its page says about it. It borrows nothing, so it can wait for the model.
pub struct Case(pub(crate) Vec<Sentence>);

pub(crate) enum Sentence {
    Settled(Verdict),
    Open(Box<Question>),
}

pub(crate) struct Question {
    pub text: String,
    pub covering: Premise,
    /// Tried if `covering` shows nothing.
    pub nearest: Premise,
    /// The best passage alone. It has to agree before a claim is called contradicted.
    pub best: Premise,
    /// Phrases of the best passage, such as `for members`, that the claim leaves out. Every premise has that passage.
    pub qualifiers: Vec<String>,
}

pub(crate) struct Premise {
    pub text: String,
    pub excerpts: Vec<Excerpt>,
    /// How much of the claim's words it holds.
    pub coverage: f32,
    pub objection: Option<&'static str>,
    /// The claim's clauses that have a word which this lacks. An unbacked detail is in one of them.
    pub clauses: Vec<String>,
}

impl Case {
    pub fn new(page: &Page, claim: &str) -> Self {
        let sentences = doc::text::sentences(claim.trim());
        Self(sentences.into_iter().map(|sentence| prepare(page, sentence.trim())).collect())
    }

    pub(crate) fn needs_model(&self) -> bool {
        self.0.iter().any(|sentence| matches!(sentence, Sentence::Open(_)))
    }
}

fn prepare(page: &Page, claim: &str) -> Sentence {
    let search = page.search(claim);
    if let Some(verdict) = by_wording(page, &search, claim) {
        return Sentence::Settled(verdict);
    }
    let covering = search.covering();
    let best = &covering[..covering.len().min(1)];
    let main = best.first().map(|main| &page.passages[*main]);
    let is_english = page.language == Language::English
        && Language::of(claim) == Language::English
        && main.is_none_or(|main| main.kind != Kind::Sentence || Language::of(&main.text) == Language::English);
    if !is_english {
        let reason = "the model reads only English, and the page does not repeat this word for word";
        return Sentence::Settled(Verdict::new(Status::Unknown, reason, excerpts(page, best)));
    }
    let qualifiers = main.map_or_else(Vec::new, |main| omitted_qualifiers(claim, &main.text));
    Sentence::Open(Box::new(Question {
        text: as_sentence(claim),
        nearest: premise(page, &search, claim, &search.nearest(), &qualifiers),
        best: premise(page, &search, claim, best, &qualifiers),
        covering: premise(page, &search, claim, &covering, &qualifiers),
        qualifiers,
    }))
}

/// The verdict on a claim that the page repeats, or that is closest to what the page disowns.
fn by_wording(page: &Page, search: &Search, claim: &str) -> Option<Verdict> {
    let related = |reason, passages: &[usize]| Some(Verdict::new(Status::Related, reason, excerpts(page, passages)));
    let is_twin = |passage: &usize| search.coverage(&[*passage]) >= MIN_TWIN_COVERAGE;
    let twins: Vec<usize> = search.ranked().take(MAX_TWINS).filter(is_twin).collect();
    let &first = twins.first()?;
    if page.passages[first].stance == Stance::Disowned {
        return related("the page asks this, strikes it out or calls it false", &[first]);
    }

    let wanted = wording(claim);
    let &repeat = twins.iter().find(|twin| wording(&page.passages[**twin].text) == wanted)?;
    let denies =
        |twin: &&usize| flips_negation(claim, &page.passages[**twin].text) && search.coverage(&[**twin]) >= 1.0;
    if let Some(&denial) = twins.iter().find(denies) {
        return related("the page both states and denies this", &[repeat, denial]);
    }
    match page.passages[repeat].stance {
        Stance::Disowned => None,
        // With the marks, the claim is the quotation and whoever made it.
        Stance::Quoted if quotations(claim).is_empty() => related(IS_QUOTED, &[repeat]),
        _ => Some(
            Verdict::new(Status::Supported, "the page repeats this", excerpts(page, &[repeat])).with_confidence(1.0),
        ),
    }
}

/// The chosen passages in the page's order, after the title, the heading and whatever their pronouns refer to.
fn premise(page: &Page, search: &Search, claim: &str, chosen: &[usize], qualifiers: &[String]) -> Premise {
    let is_context = |index: &usize| {
        let passage = &page.passages[*index];
        !chosen.contains(index) && passage.stance != Stance::Disowned && passage.text.len() <= MAX_CONTEXT_BYTES
    };
    let main = chosen.first().map(|main| &page.passages[*main]);
    let referring = chosen.iter().filter(|passage| starts_with_pronoun(&page.passages[**passage].text));
    let antecedents = referring.filter_map(|passage| passage.checked_sub(1)).filter(is_context);
    let shown: Vec<usize> = chosen.iter().copied().chain(antecedents).collect();

    let mut read = shown.clone();
    read.extend(main.and_then(|main| main.heading).filter(is_context));
    read.sort_unstable();
    read.dedup();
    let texts = read.iter().map(|passage| &page.passages[*passage].text).filter(|text| **text != page.title);
    let sentences = [&page.title].into_iter().chain(texts).filter(|text| !text.is_empty());
    let text = sentences.map(|text| as_sentence(text)).collect::<Vec<_>>().join(" ");

    let given = terms(&text);
    let mut clauses = clauses(claim);
    clauses.retain(|clause| terms(clause).iter().any(|term| !given.contains(term)));
    Premise {
        excerpts: excerpts(page, &shown),
        coverage: search.coverage(&read),
        objection: main.and_then(|main| objection(claim, &text, main, qualifiers, page)),
        clauses,
        text,
    }
}

fn excerpts(page: &Page, passages: &[usize]) -> Vec<Excerpt> {
    let excerpt = |&place: &usize| {
        let passage = &page.passages[place];
        Excerpt { place, block: passage.block, text: passage.text.clone() }
    };
    passages.iter().map(excerpt).collect()
}
