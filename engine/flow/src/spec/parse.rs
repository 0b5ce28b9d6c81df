//! TOML to [`Spec`], going on after each mistake.

use std::sync::Arc;

use indexmap::IndexMap;
use miette::NamedSource;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{Action, At, Header, NodeSpec, ReplySpec, Spec};
use crate::{
    Mistake, Param,
    mistake::{File, Span},
};

type Toml<'a> = Spanned<DeValue<'a>>;

const HEADER_KEYS: [&str; 9] =
    ["name", "title", "description", "profile", "gate", "input", "annotations", "meta", "receipt_ids"];
const ARG_KEYS: [&str; 8] = ["type", "description", "required", "default", "min", "max", "choices", "items"];

pub(super) fn parse(file_name: &str, text: &str) -> Result<Spec, Vec<Mistake>> {
    let mut parser = Parser { file: Arc::new(NamedSource::new(file_name, text.to_owned())), mistakes: Vec::new() };
    let root = DeTable::parse(text).map_err(|error| vec![parser.toml_mistake(&error, &(0..0))])?;
    let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));

    let mut header = None;
    let mut args = IndexMap::new();
    let mut nodes = IndexMap::new();
    let mut reply = None;
    for (key, value) in parser.known_entries(root, &["tool", "part", "args", "nodes", "reply"]) {
        match key.value.as_str() {
            "args" => args = parser.named(value, Parser::arg),
            "nodes" => nodes = parser.named(value, Parser::node),
            "reply" => reply = Some(parser.reply(value)),
            _ if header.is_some() => parser.report(&key.span, "a spec is a [tool] or a [part], not both"),
            kind => header = Some((kind == "tool", parser.header(value))),
        }
    }
    let Some((is_tool, At { value: header, span: name_span })) = header else {
        parser.report(&(0..0), "a spec starts with a [tool] or [part] table that has a `name` and a `description`");
        return Err(parser.mistakes);
    };
    let reply = reply.unwrap_or_else(|| {
        parser.report(&name_span, "the spec needs a [reply] table whose `from` names its result");
        ReplySpec::default()
    });
    Ok(Spec { header, is_tool, file: parser.file, name_span, args, nodes, reply, mistakes: parser.mistakes })
}

struct Parser {
    file: File,
    mistakes: Vec<Mistake>,
}

impl Parser {
    fn header(&mut self, table: Toml) -> At<Header> {
        let name = table.get_ref().get("name").map(|name| (name.get_ref().as_str().map(str::to_owned), name.span()));
        let (name, span) = name.unwrap_or((None, table.span()));
        let header = self.record::<Header>(table, &HEADER_KEYS);
        let value = header.unwrap_or_else(|| Header { name: name.clone().unwrap_or_default(), ..Header::default() });
        if let Some(name) = name {
            self.check_name(&At { value: name, span: span.clone() });
        }
        At { value, span }
    }

    /// After a mistake the argument still exists, with any type, so that its uses raise no second one.
    fn arg(&mut self, table: Toml) -> Param {
        let span = table.span();
        let mut param = self.record::<Param>(table, &ARG_KEYS).unwrap_or_default();
        match param.default.take().map(|default| param.check(default)) {
            Some(Ok(_)) if param.required => self.report(&span, "a required argument has no use for a default"),
            Some(Ok(default)) => param.default = Some(default),
            Some(Err(problem)) => self.report(&span, format!("the default {problem}")),
            None => {}
        }
        param
    }

    fn node(&mut self, table: Toml) -> NodeSpec {
        let span = table.span();
        let mut node = NodeSpec::default();
        let mut actions = 0;
        for (key, value) in self.entries(table) {
            match key.value.as_str() {
                "op" | "use" => {
                    let action = if key.value == "op" { Action::Operator } else { Action::Part };
                    node.action = self.typed(value).map(action);
                    actions += 1;
                }
                "from" => node.from = self.names(value),
                "each" => node.each = self.typed(value),
                "as" => node.element_as = self.typed(value),
                "when" => node.when = self.typed(value),
                "repeat" => node.repeat = self.typed(value),
                "fallback" => node.fallback = self.typed(value),
                "args" => node.brings = Some(self.names(value)),
                "except" => node.except = self.names(value),
                "forward" => node.forward = self.typed(value),
                _ => {
                    if let Some(value) = self.typed(value) {
                        node.settings.push((key, value));
                    }
                }
            }
        }
        if actions != 1 {
            self.report(&span, "a node has either `op` (an operator) or `use` (a part)");
            node.action = None;
        }
        node
    }

    fn reply(&mut self, table: Toml) -> ReplySpec {
        let span = table.span();
        let mut reply = ReplySpec::default();
        for (key, value) in self.known_entries(table, &["from", "fields"]) {
            if key.value == "from" {
                reply.from = self.names(value);
                continue;
            }
            for (name, path) in self.entries(value) {
                if ["ok", "failure"].contains(&name.value.as_str()) {
                    self.report(&name.span, format!("`{}` is set by the engine alone", name.value));
                }
                if let Some(path) = self.typed(path) {
                    reply.fields.push((name.value, path));
                }
            }
        }
        if reply.from.is_empty() {
            self.report(&span, "[reply] needs `from`, the node whose result it is");
        }
        reply
    }

    /// A name, or a list of names.
    fn names(&mut self, value: Toml) -> Vec<At<String>> {
        let values = value.get_ref().as_array().map_or_else(|| vec![value.clone()], |items| items.to_vec());
        values.into_iter().filter_map(|value| self.typed(value)).collect()
    }

    /// A table whose keys are names that the author chose.
    fn named<T>(&mut self, table: Toml, parse: fn(&mut Self, Toml) -> T) -> IndexMap<String, At<T>> {
        let mut named = IndexMap::new();
        for (name, value) in self.entries(table) {
            self.check_name(&name);
            named.insert(name.value, At { value: parse(self, value), span: name.span });
        }
        named
    }

    /// The strictest rule among MCP clients for tool and argument names.
    fn check_name(&mut self, name: &At<String>) {
        let allowed = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
        if !(1..=64).contains(&name.value.len()) || !name.value.chars().all(allowed) {
            self.report(&name.span, "a name is 1 to 64 ASCII letters, digits, `_` or `-`");
        }
    }

    /// A struct, from those entries of a table that it knows.
    fn record<T: DeserializeOwned>(&mut self, table: Toml, keys: &[&str]) -> Option<T> {
        let span = table.span();
        if !table.get_ref().is_table() {
            self.report(&span, format!("expected a table with the keys {}", keys.join(", ")));
            return None;
        }
        let known = self.known_entries(table, keys).into_iter();
        let table = known.map(|(key, value)| (Spanned::new(key.span, key.value.into()), value)).collect();
        self.typed(Spanned::new(span, DeValue::Table(table))).map(|record| record.value)
    }

    fn known_entries<'a>(&mut self, table: Toml<'a>, keys: &[&str]) -> Vec<(At<String>, Toml<'a>)> {
        let (known, unknown): (Vec<_>, Vec<_>) =
            self.entries(table).into_iter().partition(|(key, _)| keys.contains(&key.value.as_str()));
        for (key, _) in unknown {
            let mistake = Mistake::new(&self.file, &key.span, format!("unknown key `{}`", key.value));
            self.mistakes.push(mistake.suggest(&key.value, keys));
        }
        known
    }

    fn entries<'a>(&mut self, table: Toml<'a>) -> Vec<(At<String>, Toml<'a>)> {
        let span = table.span();
        match table.into_inner() {
            DeValue::Table(table) => {
                let entries = table.into_iter();
                entries.map(|(key, value)| (At { span: key.span(), value: key.into_inner().into() }, value)).collect()
            }
            other => {
                self.report(&span, format!("expected a table, found {}", other.type_str()));
                Vec::new()
            }
        }
    }

    fn typed<T: DeserializeOwned>(&mut self, value: Toml) -> Option<At<T>> {
        let span = value.span();
        match T::deserialize(value.into_deserializer()) {
            Ok(value) => Some(At { value, span }),
            Err(error) => {
                self.mistakes.push(self.toml_mistake(&error, &span));
                None
            }
        }
    }

    fn toml_mistake(&self, error: &toml::de::Error, otherwise: &Span) -> Mistake {
        Mistake::new(&self.file, error.span().as_ref().unwrap_or(otherwise), error.message())
    }

    fn report(&mut self, span: &Span, message: impl Into<String>) {
        self.mistakes.push(Mistake::new(&self.file, span, message));
    }
}
