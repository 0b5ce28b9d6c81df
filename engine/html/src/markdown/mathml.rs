//! Presentation MathML as TeX, for formulas that come without their source.

use crate::dom::{Dom, NodeId};

const FUNCTIONS: [&str; 16] =
    ["sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "log", "ln", "exp", "lim", "max", "min", "det", "sup", "inf"];

const SYMBOLS: &str = "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi \
    πpi ρrho σsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi \
    ΩOmega ∑sum ∏prod ∫int ∮oint ∞infty ∂partial ∇nabla ±pm ∓mp ×times ÷div ⋅cdot ·cdot ∘circ ≤le ≥ge ≠ne ≈approx ≡equiv \
    ∼sim ∝propto ∈in ∉notin ⊂subset ⊆subseteq ∪cup ∩cap ∅emptyset ∀forall ∃exists ¬neg ∧wedge ∨vee →to ←leftarrow \
    ⇒Rightarrow ⇔Leftrightarrow ↦mapsto …ldots ⋯cdots ⟨langle ⟩rangle ℏhbar ℓell ⊗otimes ⊕oplus \\backslash";

pub fn to_tex(dom: &Dom, math: NodeId) -> String {
    let mut writer = Writer { dom, tex: String::new(), after_command: false };
    writer.node(math);
    writer.tex
}

struct Writer<'a> {
    dom: &'a Dom,
    tex: String,
    /// A letter written now would lengthen the name of a command.
    after_command: bool,
}

impl Writer<'_> {
    fn node(&mut self, node: NodeId) {
        let dom = self.dom;
        let parts: Vec<_> = dom.children(node).filter(|&child| dom.is_element(child)).collect();
        match (dom.tag(node), &parts[..]) {
            ("mi" | "mn" | "mo", _) => self.token(dom.tag(node), dom.text_content(node).trim()),
            ("mtext" | "ms", _) => self.named("\\text", &dom.text_content(node)),
            ("mspace", _) => self.push("\\,"),
            ("annotation" | "annotation-xml" | "mphantom", _) => {}
            ("mfrac", &[above, below]) if has_no_rule(dom, node) => self.row("{", &[above, below], " \\atop ", "}"),
            ("mfrac", &[above, below]) => self.groups(&[("\\frac", above), ("", below)]),
            ("msqrt", _) => self.row("\\sqrt{", &parts, "", "}"),
            ("mroot", &[base, index]) => {
                self.row("\\sqrt[", &[index], "", "]");
                self.groups(&[("", base)]);
            }
            ("mover", &[base, over]) if let Some(accent) = accent(dom.text_content(over).trim()) => {
                self.groups(&[(accent, base)]);
            }
            ("msub" | "munder", &[base, below]) => self.scripted(base, &[("_", below)]),
            ("msup" | "mover", &[base, above]) => self.scripted(base, &[("^", above)]),
            ("msubsup" | "munderover", &[base, below, above]) => self.scripted(base, &[("_", below), ("^", above)]),
            ("mfenced", _) => {
                self.characters(dom.attr(node, "open").unwrap_or("("));
                self.row("", &parts, ",", "");
                self.characters(dom.attr(node, "close").unwrap_or(")"));
            }
            ("mtable", _) => self.row("\\begin{matrix}", &parts, " \\\\ ", "\\end{matrix}"),
            ("mtr", _) => self.row("", &parts, " & ", ""),
            (_, []) => self.characters(dom.text_content(node).trim()),
            _ => self.row("", &parts, "", ""),
        }
    }

    fn token(&mut self, tag: &str, text: &str) {
        if FUNCTIONS.contains(&text) {
            self.command(text);
        } else if tag == "mi" && text.chars().nth(1).is_some() {
            self.named("\\mathrm", text);
        } else {
            self.characters(text);
        }
    }

    fn named(&mut self, command: &str, text: &str) {
        self.push(&format!("{command}{{"));
        self.characters(text);
        self.push("}");
    }

    fn scripted(&mut self, base: NodeId, scripts: &[(&str, NodeId)]) {
        if matches!(self.dom.tag(base), "mi" | "mn" | "mo") {
            self.node(base)
        } else {
            self.groups(&[("", base)])
        }
        self.groups(scripts);
    }

    fn groups(&mut self, groups: &[(&str, NodeId)]) {
        for &(before, node) in groups {
            self.push(before);
            self.row("{", &[node], "", "}");
        }
    }

    fn row(&mut self, open: &str, parts: &[NodeId], between: &str, close: &str) {
        self.push(open);
        for (index, &part) in parts.iter().enumerate() {
            self.push(if index > 0 { between } else { "" });
            self.node(part);
        }
        self.push(close);
    }

    fn characters(&mut self, text: &str) {
        for c in text.chars() {
            match c {
                '{' | '}' | '%' | '#' | '&' | '_' | '$' => self.push(&format!("\\{c}")),
                '−' => self.push("-"),
                '′' => self.push("'"),
                // Invisible times, function application and separators.
                '\u{2061}'..='\u{2064}' => {}
                _ if (c == '\\' || !c.is_ascii())
                    && let Some(name) = SYMBOLS.split(' ').find_map(|entry| entry.strip_prefix(c)) =>
                {
                    self.command(name);
                }
                _ => self.push(c.encode_utf8(&mut [0; 4])),
            }
        }
    }

    fn command(&mut self, name: &str) {
        self.tex.extend(["\\", name]);
        self.after_command = true;
    }

    fn push(&mut self, text: &str) {
        if !text.is_empty() && std::mem::take(&mut self.after_command) && text.starts_with(char::is_alphabetic) {
            self.tex.push(' ');
        }
        self.tex.push_str(text);
    }
}

/// As in a binomial coefficient, which is no division.
fn has_no_rule(dom: &Dom, fraction: NodeId) -> bool {
    let thickness = dom.attr(fraction, "linethickness").unwrap_or_default();
    thickness.trim().trim_end_matches(|c: char| c.is_alphabetic() || c == '%').parse() == Ok(0.0)
}

fn accent(mark: &str) -> Option<&'static str> {
    Some(match mark {
        "^" | "ˆ" => "\\hat",
        "¯" | "‾" | "―" => "\\bar",
        "~" | "˜" => "\\tilde",
        "→" | "\u{20d7}" => "\\vec",
        "˙" => "\\dot",
        "¨" => "\\ddot",
        _ => return None,
    })
}
