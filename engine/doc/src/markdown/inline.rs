//! Running text: collapses white space as a browser does, and keeps markup tight around the words.

use super::draft::*;
use super::emphasis;
use super::escape::{self, Place};

#[derive(Clone, PartialEq, Eq)]
pub enum Style {
    Strong,
    Emphasis,
    Strike,
    /// With its destination, ready to stand between parentheses.
    Link(String),
    Image(String),
}

impl Style {
    fn marks(&self) -> (u8, u8) {
        match self {
            Self::Strong => (STRONG_OPEN, STRONG_CLOSE),
            Self::Emphasis => (EM_OPEN, EM_CLOSE),
            Self::Strike => (STRIKE_OPEN, STRIKE_CLOSE),
            Self::Link(_) | Self::Image(_) => (LINK_OPEN, LINK_CLOSE),
        }
    }
}

/// A style that is in force. Its opening mark waits for the first visible character.
struct Span {
    style: Style,
    opened_at: Option<usize>,
    /// A link around several blocks is written on the first that has text.
    spent: bool,
}

/// What is owed before the next visible character.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    /// Two elements touch, and style may well set them apart: a space if a capital follows a small letter.
    Seam,
    /// The same for two fields of a record: a space between any two words.
    Fields,
    /// A line ending in the source: a space, except in scripts that use none.
    Wrap,
    Space,
    Break,
    /// A line break that the end of an element does not turn into the end of the paragraph.
    Held,
}

#[derive(Default)]
pub struct Inline {
    draft: String,
    gap: Gap,
    prefix: String,
    spans: Vec<Span>,
    code_depth: u32,
    code_is_open: bool,
    has_emphasis: bool,
    has_text: bool,
}

impl Inline {
    pub fn is_empty(&self) -> bool {
        self.draft.is_empty()
    }

    /// Whether there is anything but images.
    pub fn has_text(&self) -> bool {
        self.has_text
    }

    pub fn is_code(&self) -> bool {
        self.code_depth > 0
    }

    pub fn ends_with_break(&self) -> bool {
        self.gap == Gap::Break
    }

    pub fn text(&mut self, text: &str) {
        let bytes = text.as_bytes();
        let mut at = 0;
        while at < bytes.len() {
            let length = visible_run(&text[at..]);
            if length > 0 {
                self.words(&text[at..at + length]);
                at += length;
                continue;
            }
            let Some(c) = text[at..].chars().next() else { break };
            if c.is_whitespace() {
                self.gap = self.gap.max(if c == '\n' { Gap::Wrap } else { Gap::Space });
            }
            at += c.len_utf8();
        }
    }

    pub fn space(&mut self) {
        self.gap = self.gap.max(Gap::Space);
    }

    pub fn seam(&mut self, parts_fields: bool) {
        self.gap = self.gap.max(if parts_fields { Gap::Fields } else { Gap::Seam });
    }

    pub fn line_break(&mut self) {
        self.gap = self.gap.max(Gap::Break);
    }

    pub fn hold(&mut self) {
        self.gap = Gap::Held;
    }

    pub fn is_held(&self) -> bool {
        self.gap == Gap::Held
    }

    /// Text to go before the next visible character, if one comes.
    pub fn prefix(&mut self, prefix: String) {
        self.prefix = prefix;
    }

    /// Forgets the white space that is owed, for a mark that belongs to the word before it.
    pub fn attach(&mut self) {
        if self.gap < Gap::Break {
            self.gap = Gap::None;
        }
    }

    /// Finished Markdown, such as a formula. It begins and ends with punctuation, and has no control characters.
    pub fn raw(&mut self, markdown: &str) {
        if markdown.starts_with('$') && self.draft.as_bytes().ends_with(&[b'$', RAW_CLOSE]) {
            self.space();
        }
        self.close_code();
        self.settle(' ');
        self.push_raw(&[markdown]);
        self.has_text = true;
    }

    pub fn image(&mut self, alt: &str, destination: String) {
        let had_text = self.has_text;
        let code_depth = std::mem::take(&mut self.code_depth);
        self.close_code();
        self.spans.push(Span { style: Style::Image(destination), opened_at: None, spent: false });
        self.text(alt);
        self.close();
        self.has_text = had_text;
        self.code_depth = code_depth;
    }

    /// Starts a style unless it would add nothing here. Only after `true` must [`Self::close`] follow.
    pub fn open(&mut self, style: Style) -> bool {
        let is_link = matches!(style, Style::Link(_));
        let adds =
            (is_link || self.code_depth == 0) && self.spans.iter().all(|span| span.style.marks() != style.marks());
        if adds {
            self.spans.push(Span { style, opened_at: None, spent: false });
        }
        adds
    }

    pub fn close(&mut self) {
        if let Some(Span { style, opened_at: Some(opened_at), .. }) = self.spans.pop() {
            self.write_close(&style, opened_at);
        }
    }

    pub fn open_code(&mut self) {
        self.code_depth += 1;
    }

    pub fn end_code(&mut self) {
        self.code_depth -= 1;
        if self.code_depth == 0 {
            self.close_code();
        }
    }

    /// The Markdown of all that was written. Styles still in force carry over to what is written next.
    pub fn finish(&mut self, place: Place) -> String {
        self.close_code();
        let mut spans = std::mem::take(&mut self.spans);
        for span in spans.iter_mut().rev() {
            if let Some(opened_at) = span.opened_at.take() {
                self.write_close(&span.style, opened_at);
                span.spent = matches!(&span.style, Style::Link(to) if self.has_text || to.len() > 200);
            }
        }
        self.spans = spans;
        if std::mem::take(&mut self.has_emphasis) {
            emphasis::make_parsable(&mut self.draft);
        }
        let markdown = escape::to_markdown(&self.draft, place);
        self.draft.clear();
        self.gap = Gap::None;
        self.has_text = false;
        markdown
    }

    fn words(&mut self, words: &str) {
        self.settle(words.chars().next().unwrap_or(' '));
        if self.code_depth > 0 && self.would_end_label(words) {
            self.close_code();
        } else if self.code_depth > 0 && !std::mem::replace(&mut self.code_is_open, true) {
            self.mark(CODE_OPEN);
        }
        self.draft.push_str(words);
        self.has_text = true;
    }

    /// Code cannot escape a `]`, and ``[`]:`](…)`` is read as the definition of a link.
    fn would_end_label(&self, code: &str) -> bool {
        self.draft.bytes().take(4).any(|byte| byte == LINK_OPEN)
            && code.find(['[', ']']).is_some_and(|at| code[at..].starts_with(']'))
    }

    /// Writes the gap and the opening marks that were waiting for `next`.
    fn settle(&mut self, next: char) {
        let is_waiting = |span: &Span| span.opened_at.is_none() && !span.spent;
        let first_waiting = self.spans.iter().position(is_waiting);
        if first_waiting.is_some() || self.gap >= Gap::Break {
            self.close_code();
        }
        // `<b>a</b> <b>b</b>` is one run of bold.
        if let Some(span) = first_waiting.map(|index| &mut self.spans[index])
            && self.gap < Gap::Break
            && span.style.marks().1 != LINK_CLOSE
            && self.draft.as_bytes().last() == Some(&span.style.marks().1)
        {
            self.draft.pop();
            span.opened_at = Some(0);
        }
        match std::mem::take(&mut self.gap) {
            _ if self.draft.is_empty() => {}
            Gap::None => {}
            Gap::Seam if self.code_depth > 0 || !next.is_uppercase() || !self.draft.ends_with(char::is_lowercase) => {}
            Gap::Fields if self.code_depth > 0 || !next.is_alphanumeric() || !self.ends_a_word() => {}
            Gap::Fields | Gap::Wrap if is_chinese_or_japanese(next) && self.draft.ends_with(is_chinese_or_japanese) => {
            }
            Gap::Seam | Gap::Fields | Gap::Wrap | Gap::Space => self.draft.push(' '),
            Gap::Break | Gap::Held => self.mark(BREAK),
        }
        if !self.prefix.is_empty() {
            self.draft.push_str(&std::mem::take(&mut self.prefix));
        }
        for index in first_waiting.unwrap_or(usize::MAX)..self.spans.len() {
            if is_waiting(&self.spans[index]) {
                if matches!(self.spans[index].style, Style::Image(_)) {
                    self.push_raw(&["!"]);
                }
                self.spans[index].opened_at = Some(self.draft.len());
                let mark = self.spans[index].style.marks().0;
                self.has_emphasis |= mark != LINK_OPEN;
                self.mark(mark);
            }
        }
    }

    /// A single letter may be a drop cap, and a currency sign belongs to the number after it.
    fn ends_a_word(&self) -> bool {
        let mut last = self.draft.chars().rev().filter(|letter| !letter.is_ascii_control());
        match (last.next(), last.next()) {
            (Some(')' | ':' | '%' | '0'..='9'), _) => true,
            (last, before) => [last, before].iter().all(|letter| letter.is_some_and(char::is_alphanumeric)),
        }
    }

    fn write_close(&mut self, style: &Style, opened_at: usize) {
        self.close_code();
        match style {
            Style::Link(destination)
                if self.draft[opened_at + 1..] == **destination && destination.starts_with("http") =>
            {
                self.draft.truncate(opened_at);
                self.push_raw(&["<", destination, ">"]);
            }
            Style::Link(destination) | Style::Image(destination) => {
                self.mark(LINK_CLOSE);
                self.push_raw(&["](", destination, ")"]);
            }
            _ => self.mark(style.marks().1),
        }
    }

    fn close_code(&mut self) {
        if std::mem::take(&mut self.code_is_open) {
            self.mark(CODE_CLOSE);
        }
    }

    fn push_raw(&mut self, parts: &[&str]) {
        self.mark(RAW_OPEN);
        self.draft.extend(parts.iter().copied());
        self.mark(RAW_CLOSE);
    }

    fn mark(&mut self, mark: u8) {
        self.draft.push(char::from(mark));
    }
}

/// Plain text as Markdown that shows just that text.
pub fn escaped(text: &str, place: Place) -> String {
    let mut inline = Inline::default();
    inline.text(text);
    inline.finish(place)
}

/// The length of the start of `text` that can be copied as it is: visible characters and single spaces between them.
fn visible_run(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut end = 0;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'!'..=b'~' => at += 1,
            b' ' if at == end && at > 0 => {
                at += 1;
                continue;
            }
            0..0x80 => break,
            _ => match text[at..].chars().next() {
                Some(c) if !c.is_whitespace() && is_kept(&text[..at], c) => at += c.len_utf8(),
                _ => break,
            },
        }
        end = at;
    }
    end
}

/// In these scripts a line may end anywhere and no space stands between words.
pub fn is_chinese_or_japanese(c: char) -> bool {
    matches!(c, '\u{3001}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff01}'..='\u{ff60}' | '\u{20000}'..='\u{3ffff}')
}
