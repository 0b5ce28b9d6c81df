//! Reading the frames in a page's content over HTTP, where they come from the page's own origin.

use std::time::{Duration, Instant};

use doc::Block;
use flow::{Call, on_cpu};
use futures_util::future::join_all;
use html::{Verdict, held::Frame};
use net::{Accept, Request};

use super::Attempt;
use crate::call::CallContext;

/// The rest are named in `more`.
const MAX_FRAMES: usize = 4;
const MAX_FRAME_BYTES: usize = 4 << 20;
const MAX_FRAME_TIME: Duration = Duration::from_secs(10);

/// A frame that `more` need not name.
#[derive(Clone)]
pub(super) struct ReadFrame {
    /// Its index in the page's arena.
    pub element: u32,
    /// Empty if the server has no such page.
    pub blocks: Vec<Block>,
}

impl Attempt {
    /// For an attempt that has been judged, and so parsed.
    pub(super) async fn with_frames(mut self, call: &Call) -> Self {
        let frames = self.frames_to_read();
        let read = join_all(frames.iter().map(|frame| Box::pin(self.read_frame(frame, call)))).await;
        self.frames = read.into_iter().flatten().collect();
        self
    }

    pub(super) fn frames_to_read(&self) -> Vec<Frame> {
        if self.origin.backend != "http" || self.route.accepts_thin {
            return Vec::new();
        }
        let is_own = |frame: &&Frame| self.is_same_origin(&frame.url) && frame.url != self.origin.final_url;
        self.held_back(|held| held.frames.iter().filter(is_own).take(MAX_FRAMES).cloned().collect())
    }

    /// Whether the page has frames, and neither text nor scripts that would bring some.
    pub(super) fn only_holds_frames(&self) -> bool {
        self.held_back(|held| !held.frames.is_empty()) && self.page().is_ok_and(|page| page.verdict() == Verdict::Thin)
    }

    fn is_same_origin(&self, url: &url::Url) -> bool {
        url.origin() == self.origin.final_url.origin()
    }

    async fn read_frame(&self, frame: &Frame, call: &Call) -> Option<ReadFrame> {
        let page = &self.route.request;
        // A crawl's rules hold for a frame as they do for a redirect.
        page.check_redirect(&frame.url).await.ok()?;
        let request = Request {
            accept: Accept::Html,
            deadline: Instant::now() + MAX_FRAME_TIME.min(self.route.time_left() / 2),
            max_bytes: Some(MAX_FRAME_BYTES.min(call.services().net.config().max_response_bytes)),
            redirect_check: page.redirect_check.clone(),
            ..page.for_url(frame.url.clone())
        };
        let inner = self.route.over_http(request, call).await.ok()?;
        let element = frame.element.0;
        if matches!(inner.status, 404 | 410) {
            return Some(ReadFrame { element, blocks: Vec::new() });
        }
        if !self.is_same_origin(&inner.origin.final_url) {
            return None;
        }
        let blocks = on_cpu(move || Ok(inner.whole_blocks())).await.ok()??;
        Some(ReadFrame { element, blocks })
    }

    /// `None` unless they are all that the page has to give. A frame that holds something back is better named.
    fn whole_blocks(&self) -> Option<Vec<Block>> {
        self.check().ok()?;
        let page = self.page().ok()?;
        if self.awaits_scripts() || page.html().is_some_and(|html| !html.more().is_empty()) {
            return None;
        }
        let blocks = page.content().blocks;
        if blocks.is_empty() { None } else { Some(blocks) }
    }
}

/// Puts each frame's blocks where the frame stood.
pub(super) fn splice(blocks: &mut Vec<Block>, frames: &[ReadFrame]) {
    for frame in frames {
        let follows = |block: &Block| block.element.is_some_and(|element| element > frame.element);
        let place = blocks.iter().position(follows).unwrap_or(blocks.len());
        let framed = frame.blocks.iter().map(|block| Block { element: None, ..block.clone() });
        blocks.splice(place..place, framed);
    }
}
