//! `answers`: the signed excerpts of a search as one reply.

use std::sync::Arc;

use doc::text::shortened;
use flow::{Call, Json, List, NoSettings, Object, Operator, Work, object};
use runtime::{MAX_TITLE_CHARS, Signed, reply_type};
use serde_json::json;

use super::search::Hits;

pub struct ListAnswers;

reply_type!(Answers: items, focus, index);

impl Operator for ListAnswers {
    const NAME: &'static str = "answers";
    const ABOUT: &'static str = "Lists signed excerpts, each linked to its anchor, and says how sure the best is.";
    type Settings = NoSettings;
    type Input = (Hits, List<Signed>);
    type Output = Answers;

    fn run((Hits { found, mut notes, .. }, excerpts): Self::Input, _: NoSettings, _: Arc<Call>) -> Work<Answers> {
        if let Some(failure) = excerpts.failures().next() {
            return Work::Done(Err(failure.clone()));
        }
        for excerpt in excerpts.values() {
            notes.absorb(&excerpt.document().notes);
        }
        let status = excerpts.values().next().and_then(|best| focus_of(best, "status")).unwrap_or("miss");
        if status == "miss" {
            notes.warn("focus_not_found");
            notes.decide("rephrase", "Nothing in the index matches: try other words.");
        }
        let items: Vec<_> = excerpts.values().map(item).collect();
        let focus = json!({ "status": status, "ranker": found.method.ranker() });
        let mut reply = object(json!({ "items": items, "focus": focus }));
        notes.add_to(&mut reply);
        Work::done(Answers(reply))
    }
}

fn item(excerpt: &Signed) -> Object {
    let page = excerpt.document();
    let mut url = net::page_address(&page.origin().final_url);
    if let Some(anchor) = focus_of(excerpt, "matchedAnchor") {
        let fragment = net::hash_route(&url).map_or_else(|| anchor.to_owned(), |route| format!("{route}?id={anchor}"));
        url.set_fragment(Some(&fragment));
    }
    object(json!({
        "url": url,
        "title": shortened(page.title(), MAX_TITLE_CHARS),
        "excerpt": excerpt.fitted().markdown(),
        "receipt": excerpt.receipt(),
    }))
}

fn focus_of<'a>(excerpt: &'a Signed, field: &str) -> Option<&'a str> {
    excerpt.document().notes.get("focus")?.get(field).and_then(Json::as_str)
}
