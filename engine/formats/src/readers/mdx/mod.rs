//! MDX, which is Markdown with JSX components, as Markdown with plain HTML.
//!
//! A Markdown parser takes a component for a block of HTML, in which fences are text and attributes show nothing. So
//! each tag becomes a [`component`]'s HTML between blank lines, and what it holds loses the indentation that it added.

mod component;
mod jsx;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use self::component::Html;
use self::jsx::{Broken, Tag, TagKind};

/// What proves to be no tag is read again as text. After the whole has been read this often in vain, the rest is text.
const MAX_REREADS: usize = 8;
/// Components deeper than this are taken for text.
const MAX_DEPTH: usize = 64;
/// A line that is indented by this much more than its place requires is code.
const CODE_INDENT: usize = 4;
/// Plain HTML that MDX files wrap around indented Markdown.
const WRAPPERS: [&str; 3] = ["div", "section", "details"];

/// `None` if the text has no import, and no component that opens a line or stands in a table.
pub fn to_markdown(text: &str) -> Option<String> {
    if !text.lines().any(may_be_mdx) {
        return None;
    }
    let closed = text.split("</").skip(1).map(jsx::name).collect();
    let mut writer =
        Writer { rest: text, closed, follows_blank: true, spare_bytes: MAX_REREADS * text.len(), ..Writer::default() };
    while !writer.rest.is_empty() {
        writer.line();
    }
    writer.is_mdx.then_some(writer.out)
}

#[derive(Default)]
struct Writer<'a> {
    rest: &'a str,
    out: String,
    /// The names that have a closing tag somewhere. The `T` of `Vec<T>` has none.
    closed: FxHashSet<&'a str>,
    open: Vec<Open<'a>>,
    /// The marks that opened the code that is being read.
    fence: Option<&'a str>,
    is_in_list: bool,
    follows_blank: bool,
    /// How many bytes may still be read in vain.
    spare_bytes: usize,
    is_mdx: bool,
}

struct Open<'a> {
    name: &'a str,
    html: Html,
    is_block: bool,
    /// How far its tags and its content are indented in the output.
    margin: usize,
    /// How far its content is indented in the source, once that is known.
    source_margin: Option<usize>,
}

impl<'a> Writer<'a> {
    fn line(&mut self) {
        let line = self.rest.split_inclusive('\n').next().unwrap_or_default();
        let text = line.trim_start_matches([' ', '\t']);
        let indent = &line[..line.len() - text.len()];
        let is_blank = text.trim().is_empty();
        let follows_blank = std::mem::replace(&mut self.follows_blank, is_blank);
        if is_blank && self.fence.is_none() {
            return self.copy(line.len());
        }
        if self.fence.is_none() && self.open.is_empty() {
            if follows_blank
                && is_module_line(line)
                && let Some(length) = self.attempt(jsx::statement_length)
            {
                self.is_mdx = true;
                self.rest = &self.rest[length..];
                self.follows_blank = true;
                return;
            }
            self.is_in_list = without_markers(text).len() < text.len() || (self.is_in_list && !indent.is_empty());
            if indent.len() >= CODE_INDENT && !self.is_in_list && !self.is_mdx {
                return self.copy(line.len());
            }
        }

        let (margin, own_indent) = self.reindent(indent, !is_blank && !text.starts_with("</"));
        self.rest = &self.rest[indent.len()..];
        let content = without_markers(text);
        if let Some(fence) = self.fence {
            let marks = text.trim_start_matches(['>', ' ']).trim_end();
            if marks.starts_with(fence) && marks.bytes().all(|byte| byte == fence.as_bytes()[0]) {
                self.fence = None;
            }
        } else if let Some(fence) = opening_fence(content) {
            self.fence = Some(fence);
            if let Some(title) = component::code_title(&content[fence.len()..], !self.open.is_empty()) {
                self.block(margin + own_indent.len(), &title);
            }
        } else {
            return self.running_text(margin + own_indent.len());
        }
        self.indent(margin);
        self.out.push_str(own_indent);
        self.copy(text.len());
    }

    /// The margin of the innermost component in the output, and what is left of `indent` inside that component.
    fn reindent(&mut self, indent: &'a str, sets_margin: bool) -> (usize, &'a str) {
        let is_in_code = self.fence.is_some();
        let Some(open) = self.open.iter_mut().rfind(|open| open.is_block) else { return (0, indent) };
        if sets_margin && !is_in_code {
            open.source_margin = Some(open.source_margin.map_or(indent.len(), |margin| margin.min(indent.len())));
        }
        (open.margin, &indent[open.source_margin.unwrap_or(0).min(indent.len())..])
    }

    /// Writes the rest of the line, and the further lines of any tag that starts in it.
    fn running_text(&mut self, margin: usize) {
        let is_row = self.rest.starts_with('|');
        let mut is_line_start = true;
        while !self.rest.is_empty() {
            if is_line_start {
                self.rest = self.rest.trim_start_matches([' ', '\t']);
            }
            if self.rest.starts_with("{/*")
                && let Some(length) = self.attempt(jsx::comment_length)
            {
                self.rest = &self.rest[length..];
                continue;
            }
            let tag = self.tag();
            if let Some((tag, length)) = &tag
                && self.is_block(tag, *length, is_line_start)
            {
                self.rest = &self.rest[*length..];
                self.write_tag(tag, margin, true, is_row);
                is_line_start = true;
                continue;
            }
            if std::mem::take(&mut is_line_start) {
                self.indent(margin);
            }
            if let Some((tag, length)) = tag {
                self.rest = &self.rest[length..];
                self.write_tag(&tag, margin, false, is_row);
            } else if let Some(rest) = ["{' '}", "{\" \"}"].iter().find_map(|space| self.rest.strip_prefix(space)) {
                self.out.push(' ');
                self.rest = rest;
            } else {
                let ends_line = self.rest.starts_with('\n');
                self.copy(text_length(self.rest));
                if ends_line {
                    return;
                }
            }
        }
    }

    /// The component's tag that comes next, with its length.
    fn tag(&mut self) -> Option<(Tag<'a>, usize)> {
        let inside = self.rest.strip_prefix('<')?;
        let name = jsx::name(inside.trim_start_matches('/'));
        let is_component = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        if !is_component && !WRAPPERS.contains(&name) {
            return None;
        }
        let (tag, length) = self.attempt(jsx::tag)?;
        let is_real = match tag.kind {
            TagKind::Empty => true,
            TagKind::Opening => self.closed.contains(name) && self.open.len() < MAX_DEPTH,
            TagKind::Closing => self.open.iter().any(|open| open.name == name),
        };
        if !is_real {
            self.spare_bytes = self.spare_bytes.saturating_sub(length);
            return None;
        }
        Some((tag, length))
    }

    /// Reads what comes next, without moving on.
    fn attempt<T>(&mut self, read: fn(&'a str) -> Result<T, Broken>) -> Option<T> {
        if self.spare_bytes == 0 {
            return None;
        }
        let length = self.rest.len();
        let charge = |broken: &Broken| self.spare_bytes = self.spare_bytes.saturating_sub(length - broken.unread_bytes);
        read(self.rest).inspect_err(charge).ok()
    }

    /// Whether a tag stands apart from running text.
    fn is_block(&self, tag: &Tag, length: usize, is_line_start: bool) -> bool {
        if tag.kind == TagKind::Closing {
            return self.open.iter().rfind(|open| open.name == tag.name).is_some_and(|open| open.is_block);
        }
        if !is_line_start {
            return false;
        }
        let after = &self.rest[length..];
        let after = after[..after.floor_char_boundary(jsx::MAX_LINE_BYTES)].lines().next().unwrap_or_default().trim();
        let stays_open = || tag.kind == TagKind::Opening && !after.contains(&format!("</{}", tag.name));
        after.is_empty() || after.ends_with('>') || stays_open()
    }

    fn write_tag(&mut self, tag: &Tag<'a>, margin: usize, is_block: bool, is_in_row: bool) {
        if tag.kind == TagKind::Closing {
            while let Some(open) = self.open.pop() {
                self.write(open.is_block, open.margin, &open.html.closing);
                if open.name == tag.name {
                    break;
                }
            }
            return;
        }
        self.is_mdx |= (is_block || is_in_row) && !WRAPPERS.contains(&tag.name);
        let html = if is_block {
            component::block(tag, self.open.last_mut().and_then(|outer| outer.html.labels.pop()))
        } else {
            component::inline(tag, is_in_row)
        };
        // Outside a list, a margin would only make code of the content.
        let margin = if self.open.is_empty() && !self.is_in_list { 0 } else { margin };
        self.write(is_block, margin, &html.opening);
        if tag.kind == TagKind::Empty {
            self.write(is_block, margin, &html.closing);
        } else {
            self.open.push(Open { name: tag.name, html, is_block, margin, source_margin: None });
        }
    }

    fn write(&mut self, is_block: bool, margin: usize, html: &str) {
        if is_block { self.block(margin, html) } else { self.out.push_str(html) }
    }

    fn block(&mut self, margin: usize, html: &str) {
        self.out.push_str("\n\n");
        self.indent(margin);
        self.out.extend([html, "\n\n"]);
    }

    fn indent(&mut self, margin: usize) {
        self.out.extend(std::iter::repeat_n(' ', margin.min(MAX_DEPTH)));
    }

    fn copy(&mut self, length: usize) {
        let (copied, rest) = self.rest.split_at(length);
        self.out.push_str(copied);
        self.rest = rest;
    }
}

/// The length of the start of `text` that holds no tag: a line ending, an escape, a span of code, or plain text.
fn text_length(text: &str) -> usize {
    let marks = text.bytes().take_while(|&byte| byte == b'`').count();
    let after = |at: usize| text.ceil_char_boundary(at);
    match text.as_bytes() {
        [] => 0,
        [b'\n', ..] => 1,
        [b'\\', next, ..] if *next != b'\n' => after(2),
        [b'`', ..] => {
            let line = text[marks..after(marks + jsx::MAX_LINE_BYTES)].lines().next().unwrap_or_default();
            line.find(&text[..marks]).map_or(marks, |end| end + 2 * marks)
        }
        _ => text[after(1)..].find(['\n', '\\', '`', '<', '{']).map_or(text.len(), |at| at + after(1)),
    }
}

fn may_be_mdx(line: &str) -> bool {
    match line.trim_start().as_bytes() {
        [b'<', b'A'..=b'Z', ..] => true,
        [b'|', ..] => line.contains("/>"),
        _ => is_module_line(line),
    }
}

fn is_module_line(line: &str) -> bool {
    if let Some(imported) = line.strip_prefix("import ") {
        return imported.starts_with(['{', '\'', '"']) || imported.contains(" from '") || imported.contains(" from \"");
    }
    let exported = line.strip_prefix("export ").unwrap_or_default();
    ["const ", "default ", "function ", "{"].iter().any(|start| exported.starts_with(start))
}

/// A line without the marks of the quotes and list items that it opens.
fn without_markers(mut line: &str) -> &str {
    loop {
        let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let marks: &[&str] = if after_number.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ ", ">"] };
        match marks.iter().find_map(|mark| after_number.strip_prefix(mark)) {
            Some(rest) => line = rest.trim_start_matches(' '),
            None => return line,
        }
    }
}

fn opening_fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let fence = &line[..line.len() - info.len()];
    (fence.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some(fence)
}
