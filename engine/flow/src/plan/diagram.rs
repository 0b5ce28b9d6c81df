//! A plan drawn as Mermaid or DOT. The names of nodes hold no character that either would need escaped.

use super::{Awaited, Node, Plan, Step};

struct Edge {
    from: usize,
    to: usize,
    label: String,
}

impl Plan {
    pub fn mermaid(&self) -> String {
        let nodes = self.labels().enumerate().map(|(id, label)| format!("  n{id}[\"{}\"]\n", label.join("<br>")));
        let edges = self.edges().map(|Edge { from, to, label }| format!("  n{from} -->|\"{label}\"| n{to}\n"));
        format!("flowchart TD\n{}", nodes.chain(edges).collect::<String>())
    }

    pub fn dot(&self) -> String {
        let nodes =
            self.labels().enumerate().map(|(id, label)| format!("  n{id} [label=\"{}\"];\n", label.join("\\n")));
        let edges = self.edges().map(|Edge { from, to, label }| format!("  n{from} -> n{to} [label=\"{label}\"];\n"));
        format!("digraph \"{}\" {{\n  node [shape=box];\n{}}}\n", self.name(), nodes.chain(edges).collect::<String>())
    }

    /// The lines of each node's box, and last the reply's.
    fn labels(&self) -> impl Iterator<Item = Vec<String>> {
        let label = |node: &Node| {
            let step = match &node.step {
                Step::Start => return vec![self.name().to_owned()],
                Step::Apply { operator, .. } => operator.name,
                Step::First => "first that ran",
                Step::Await(Awaited::Field) => "with a field",
                Step::Await(Awaited::Failure) => "after a failure",
                Step::Fallback => "or its stand-in",
                Step::FanOut { .. } => "each",
                Step::Gather => "gather",
                Step::LoopStart { .. } => "repeat",
                Step::LoopEnd { .. } => "until finished",
            };
            let mut lines = vec![node.name.clone(), format!("({step})")];
            let tested: Vec<_> = node.tested().into_iter().map(plain).collect();
            if !tested.is_empty() {
                lines.push(format!("when {}", tested.join(", ")));
            }
            lines
        };
        self.nodes.iter().map(label).chain([vec!["reply".to_owned()]])
    }

    fn edges(&self) -> impl Iterator<Item = Edge> {
        let typed = |from: usize, to: usize| Edge { from, to, label: self.nodes[from].output.to_string() };
        let inner = self.nodes.iter().enumerate().flat_map(move |(id, node)| {
            let back = match node.step {
                Step::LoopEnd { start } => Some(Edge { from: id, to: start, label: "again".to_owned() }),
                _ => None,
            };
            node.inputs.iter().map(move |&input| typed(input, id)).chain(back)
        });
        inner.chain(self.reply_inputs().map(move |node| typed(node, self.nodes.len())))
    }
}

/// The name of a field, which may hold any character, without those that a diagram would take for markup.
fn plain(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter), "?")
}
