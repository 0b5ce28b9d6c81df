//! Tells the signature of a function or type from a title.

use crate::dom::{Dom, NodeId};

/// A longer text is no signature.
pub const MAX_SIGNATURE_NODES: u32 = 600;

/// Whether a text names something and then its arguments, as `open(path)` and `g_free ()` do and `Item(s) sold` does not.
pub fn has_call(text: &str) -> bool {
    let Some((before, after)) = text.split_once('(') else { return false };
    let name = before.trim_end().rsplit(char::is_whitespace).next().unwrap_or_default();
    let touches = !before.ends_with(char::is_whitespace);
    name.ends_with(|c: char| c.is_ascii_alphanumeric() || "_>]".contains(c))
        && (touches || after.starts_with(')') || name.contains('_'))
        && after.contains(')')
        && !after.starts_with("s)")
}

/// Whether an element's class calls it a signature, a prototype or a declaration.
pub fn is_marked(dom: &Dom, element: NodeId) -> bool {
    let is_name = |class: &str| {
        let last = class.rsplit(['-', '_']).next().unwrap_or(class);
        matches!(last, "sig" | "signature" | "prototype" | "fn") || class.ends_with("proto") || class == "code-header"
    };
    dom.end(element).0 - element.0 <= MAX_SIGNATURE_NODES && dom.classes(element).any(is_name)
}
