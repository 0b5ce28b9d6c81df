//! Formulas, made safe to stand between dollar signs.

use super::draft::{is_invisible, one_line};

/// The same formula on one line, with nothing in it that could end it early or be read as HTML or a link.
pub fn tidy(tex: &str) -> String {
    let mut safe = String::with_capacity(tex.len());
    for line in tex.lines() {
        let mut is_escaped = false;
        for c in line.chars() {
            match c {
                '%' if !is_escaped && tex.contains('\n') => break,
                '$' if !is_escaped => safe.push_str("\\$"),
                '`' => safe.push('‘'),
                '<' => safe.push_str("< "),
                '(' if safe.ends_with(']') => safe.push_str(" ("),
                _ if !is_invisible(c) => safe.push(c),
                _ => continue,
            }
            is_escaped = c == '\\' && !is_escaped;
        }
        safe.push(' ');
    }
    let line = one_line(&safe);
    let bare =
        ["{\\displaystyle ", "{\\textstyle "].iter().find_map(|style| line.strip_prefix(style)?.strip_suffix('}'));
    bare.unwrap_or(&line).trim_start_matches("\\displaystyle ").trim_end_matches(['\\', ' ']).to_owned()
}
