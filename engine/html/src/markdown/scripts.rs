//! Text above or below the line: exponents, indexes and ruby readings.

use super::Renderer;
use crate::dom::NodeId;
use doc::markdown::draft::one_line;

const ON_THE_LINE: &str = "0123456789+-−=()";
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾";
const LOWERED: &str = "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎";

/// A `<sup>` or `<sub>` that is larger than this is a remark, and no exponent or index.
const MAX_SCRIPT_NODES: usize = 8;
const MAX_SCRIPT_BYTES: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Shift {
    Raised,
    Lowered,
}

impl Renderer<'_> {
    /// `10<sup>6</sup>` must not become 106.
    pub(super) fn script(&mut self, shift: Shift, node: NodeId) {
        let dom = self.dom;
        let is_plain = dom
            .descendants(node)
            .enumerate()
            .all(|(index, inner)| index < MAX_SCRIPT_NODES && !matches!(dom.tag(inner), "a" | "img" | "math"));
        if !is_plain {
            return self.children(node);
        }
        let written: String = self.texts(node).collect();
        let text = one_line(&written);
        let (shifted, sign) = if shift == Shift::Raised { (RAISED, '^') } else { (LOWERED, '_') };
        let to_shifted = |c| shifted.chars().nth(ON_THE_LINE.chars().position(|plain| plain == c)?);
        let reads_well = matches!(&*text, "st" | "nd" | "rd" | "th" | "er" | "re" | "e" | "ème" | "TM" | "SM")
            || text.starts_with('[')
            || text.len() > MAX_SCRIPT_BYTES
            || !text.contains(char::is_alphanumeric);
        if reads_well {
            return self.children(node);
        }
        let script = match text.chars().map(to_shifted).collect::<Option<String>>() {
            Some(script) => script,
            None if text.chars().all(char::is_alphanumeric) => format!("{sign}{text}"),
            None => format!("{sign}({text})"),
        };
        self.inline.text(&written.replacen(written.trim(), &script, 1));
    }

    /// The reading follows the whole word, which a search then still finds.
    pub(super) fn ruby(&mut self, node: NodeId) {
        self.children(node);
        let readings = self.kept_children(node).filter(|&child| self.dom.tag(child) == "rt");
        let reading: String = readings.flat_map(|reading| self.texts(reading)).collect();
        if !reading.trim().is_empty() {
            self.inline.text(&format!("({})", reading.trim()));
        }
    }
}
