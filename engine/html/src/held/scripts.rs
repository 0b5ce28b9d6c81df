//! What a page's own short scripts give away. The DOM keeps no code, so this reads the page's text.

/// A page that only redirects is shorter than this, and the script of an endless list follows the list.
const MAX_TAIL_BYTES: usize = 16 << 10;
/// A longer script is a library, which mentions everything.
const MAX_SCRIPT_BYTES: usize = 3000;

#[derive(Debug, Default)]
pub struct Scripts {
    pub(super) set_location: bool,
    /// The code that adds to the page when it is scrolled.
    on_scroll: String,
}

impl Scripts {
    pub fn of(html: &str) -> Self {
        let tail = &html[html.floor_char_boundary(html.len().saturating_sub(MAX_TAIL_BYTES))..];
        let mut scripts = Self::default();
        for start in memchr::memmem::find_iter(tail.as_bytes(), "<script") {
            let script = &tail[start..tail.floor_char_boundary(start + MAX_SCRIPT_BYTES)];
            let Some((code, _)) = script.split_once("</script") else { continue };
            let has_any = |words: &[&str]| words.iter().any(|word| code.contains(word));
            scripts.set_location |= code.split("location").skip(1).any(is_assignment);
            if has_any(&["IntersectionObserver", "scroll"]) && has_any(&["insertAdjacent", "append", "innerHTML"]) {
                scripts.on_scroll.push_str(code);
            }
        }
        scripts
    }

    /// Whether a script that adds to the page when it is scrolled names this id.
    pub(super) fn scroll_code_names(&self, id: &str) -> bool {
        let is_gap = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '-' | '_');
        !id.is_empty() && self.on_scroll.split(is_gap).any(|word| word == id)
    }
}

/// Of the code that follows the word `location`.
fn is_assignment(code: &str) -> bool {
    let rest = code.strip_prefix(".href").unwrap_or(code).trim_start();
    (rest.starts_with('=') && !rest.starts_with("==")) || code.starts_with(".replace(") || code.starts_with(".assign(")
}
