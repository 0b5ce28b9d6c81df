//! `translate`: the Markdown of a reply in another language, beside the signed original.

use std::sync::Arc;

use doc::{Block, BlockKind};
use flow::{Call, Decision, Object, Operator, Reads, Work};
use futures_util::{StreamExt, TryStreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{context::CallContext, document::Signed};

/// LibreTranslate's hosted service takes no more in one request.
const PIECE_CHARACTERS: usize = 2000;
const REQUESTS_AT_ONCE: usize = 4;

pub struct Translate;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// A language code, such as `de`.
    to: String,
}

impl Operator for Translate {
    const NAME: &'static str = "translate";
    const ABOUT: &'static str = "Adds an unsigned `translatedMarkdown` from LibreTranslate. A failure is a warning.";
    type Settings = Settings;
    type Input = Signed;
    type Output = Signed;

    fn run(mut signed: Signed, settings: Settings, call: Arc<Call>) -> Work<Signed> {
        if signed.hashed.fitted.withheld {
            return Work::done(signed);
        }
        Work::io(async move {
            let document = &mut signed.hashed.fitted.document;
            let translated = translate(pieces(&document.content.blocks), settings.to.trim(), &call).await;
            let notes = &mut document.notes;
            match translated {
                Ok(markdown) => drop(notes.fields.insert("translatedMarkdown".into(), markdown.into())),
                Err(cause) => {
                    notes.warnings.push("translation_failed");
                    notes.decisions.push(Decision::new("use_original", format!("No translation: {cause}.")));
                }
            }
            Ok(signed)
        })
    }

    fn reads(_: &Object, call: &Call) -> Reads {
        Reads::Value(call.services().settings.text("OCCAM_TRANSLATE_URL").into())
    }
}

struct Piece {
    text: String,
    is_prose: bool,
}

/// Runs of prose that fit one request, and between them the blocks that have to stay as they are.
fn pieces(blocks: &[Block]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for Block { kind, text, .. } in blocks {
        let is_prose = !matches!(kind, BlockKind::Code | BlockKind::Math | BlockKind::Snip);
        let has_room = |last: &Piece| last.text.chars().chain(text.chars()).count() + 2 <= PIECE_CHARACTERS;
        match pieces.last_mut().filter(|last| is_prose && last.is_prose && has_room(last)) {
            Some(last) => last.text.extend(["\n\n", text]),
            None => pieces.push(Piece { text: text.clone(), is_prose }),
        }
    }
    pieces
}

async fn translate(pieces: Vec<Piece>, target: &str, call: &Call) -> Result<String, String> {
    let net = &call.services().net;
    let translator = net.config().translator.as_ref().ok_or("OCCAM_TRANSLATE_URL is not set")?;
    let requests = stream::iter(pieces).map(|Piece { text, is_prose }| async move {
        if is_prose { translator.translate(net, &text, target, call.deadline().into_std()).await } else { Ok(text) }
    });
    let texts: Vec<_> = requests.buffered(REQUESTS_AT_ONCE).try_collect().await.map_err(|error| error.to_string())?;
    Ok(texts.join("\n\n"))
}
