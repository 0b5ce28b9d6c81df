//! The posts of a thread: a line for the writer and the facts, then the text.

use doc::markdown::inline::Style;

use super::Renderer;
use crate::dom::NodeId;
use crate::extract::Post;

/// A reply has an arrow for each level, up to this many. It also names whom it answers.
const MAX_ARROWS: usize = 6;

#[derive(Default)]
pub struct Thread<'a> {
    posts: &'a [Post],
    /// For each post so far, the index of its first line among the blocks.
    lines: Vec<usize>,
}

impl<'a> Thread<'a> {
    pub fn new(posts: &'a [Post]) -> Self {
        Self { posts, lines: Vec::new() }
    }
}

impl Renderer<'_> {
    /// Opens the post that starts at `node`. Gives true if `node` only lays out posts, and has now been written.
    pub(super) fn lay_out_posts(&mut self, node: NodeId) -> bool {
        while let Some(post) = self.thread.posts.get(self.thread.lines.len()) {
            if post.start >= self.dom.end(node) {
                break;
            }
            self.end_paragraph();
            if post.start > node {
                // As a list or table, the posts would be one block.
                self.note_anchor(node);
                self.children(node);
                self.end_paragraph();
                return true;
            }
            self.first_line(post);
        }
        false
    }

    fn first_line(&mut self, post: &Post) {
        let posts = self.thread.posts;
        self.thread.lines.push(self.blocks.len());
        let above = std::iter::successors(post.parent, |&parent| posts[parent].parent);
        self.inline.text(&"↳".repeat(above.take(MAX_ARROWS).count()));
        self.inline.space();
        self.bold_text(post.writer.as_deref().unwrap_or("(no name)"));
        let answered = post.parent.or(post.quoted).and_then(|earlier| posts[earlier].writer.as_deref());
        if let Some(answered) = answered {
            self.inline.text(" to ");
            self.inline.text(answered);
        }
        let facts = [post.score.as_deref(), post.is_accepted.then_some("accepted"), post.date.as_deref()];
        for fact in facts.into_iter().flatten() {
            self.inline.text(" · ");
            self.inline.text(fact);
        }
        self.end_paragraph();
    }

    pub(super) fn bold_text(&mut self, text: &str) {
        let opened = self.inline.open(Style::Strong);
        self.inline.text(text);
        if opened {
            self.inline.close();
        }
    }

    /// Makes an entry of each post. One at the top of the tree also owns all its replies.
    pub(super) fn close_posts(&mut self) {
        let mut next = self.blocks.len();
        let mut next_at_top = next;
        for (post, &line) in self.thread.posts.iter().zip(&self.thread.lines).rev() {
            let end = if post.parent.is_some() { next } else { next_at_top };
            if let Some(block) = self.blocks.get_mut(line).filter(|block| block.level.is_none()) {
                block.entry = Some(end.saturating_sub(line + 1) as u32);
            }
            next = line;
            if post.parent.is_none() {
                next_at_top = line;
            }
        }
    }
}
