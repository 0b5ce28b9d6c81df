//! `translate`: the Markdown of a reply in another language, beside the signed original.

use std::sync::Arc;

use doc::{BLOCK_SEPARATOR, Block, BlockKind};
use flow::{Call, Object, Operator, Reads, Work};
use futures_util::{StreamExt, TryStreamExt, stream};
use runtime::{CallContext, Signed};
use schemars::JsonSchema;
use serde::Deserialize;

/// LibreTranslate's hosted service takes no more in one request.
const MAX_PIECE_CHARACTERS: usize = 2000;
const MAX_REQUESTS_AT_ONCE: usize = 4;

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
        if signed.is_withheld() {
            return Work::done(signed);
        }
        Work::io(async move {
            match translate(pieces(signed.fitted().blocks()), settings.to.trim(), &call).await {
                Ok(markdown) => signed.notes().set("translatedMarkdown", markdown),
                Err(cause) => {
                    signed.notes().warn("translation_failed");
                    signed.notes().decide("use_original", format!("No translation: {cause}."));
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
    /// What stands between this piece and the next.
    separator: String,
}

/// Runs of prose that fit one request, and between them the blocks that have to stay as they are.
fn pieces(blocks: &[Block]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for Block { kind, text, .. } in blocks {
        let is_prose = !matches!(kind, BlockKind::Code | BlockKind::Math | BlockKind::Snip);
        if let Some(last) = pieces.last_mut() {
            let joined_length = last.text.chars().chain(text.chars()).count() + BLOCK_SEPARATOR.len();
            if is_prose && last.is_prose && joined_length <= MAX_PIECE_CHARACTERS {
                last.text.extend([BLOCK_SEPARATOR, text]);
                continue;
            }
            last.separator = BLOCK_SEPARATOR.into();
        }
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let end = if is_prose { end_of_piece(rest) } else { rest.len() };
            let (text, after) = rest.split_at(end);
            rest = after.trim_start();
            pieces.push(Piece { text: text.into(), is_prose, separator: after[..after.len() - rest.len()].into() });
        }
    }
    pieces
}

/// The last end of a line that fits one request, or else of a sentence, or else of a word.
fn end_of_piece(text: &str) -> usize {
    let Some((limit, _)) = text.char_indices().nth(MAX_PIECE_CHARACTERS) else { return text.len() };
    let head = &text[..limit];
    let after_last =
        |marks: &[&str]| marks.iter().filter_map(|mark| Some(head.rfind(mark)? + mark.trim_end().len())).max();
    let ends = [after_last(&["\n"]), after_last(&[". ", "? ", "! ", "。", "？", "！"]), after_last(&[" "])];
    ends.into_iter().flatten().find(|&end| end > 0).unwrap_or(limit)
}

async fn translate(pieces: Vec<Piece>, target: &str, call: &Call) -> Result<String, String> {
    let net = &call.services().net;
    let translator = net.config().translator.as_ref().ok_or("OCCAM_TRANSLATE_URL is not set")?;
    let requests = stream::iter(pieces).map(|Piece { mut text, is_prose, separator }| async move {
        if is_prose {
            text = translator.translate(net.http(), &text, target, call.deadline().into_std()).await?;
        }
        Ok(text + &separator)
    });
    requests.buffered(MAX_REQUESTS_AT_ONCE).try_collect().await.map_err(|error: net::ServiceError| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_blocks_are_cut_to_fit_and_nothing_is_lost() {
        let texts = ["The tide turns. ".repeat(400), "- a\n  - b\n".repeat(500), "潮".repeat(4500), "Short.".into()];
        let blocks = texts.each_ref().map(|text| Block::new(BlockKind::Paragraph, text.trim().to_owned()));
        let pieces = pieces(&blocks);
        assert!(pieces.iter().all(|piece| piece.text.chars().count() <= MAX_PIECE_CHARACTERS));
        assert!(pieces[0].text.ends_with("turns."));
        let joined: String = pieces.iter().flat_map(|piece| [piece.text.as_str(), &piece.separator]).collect();
        assert_eq!(joined, doc::markdown_of(&blocks));
    }
}
