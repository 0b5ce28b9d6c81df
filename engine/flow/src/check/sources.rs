//! What `"$name"`, a literal or a `when` means in its scope.

use std::collections::HashMap;

use super::{Checker, Scope};
use crate::{
    Json, Object, Param,
    mistake::Span,
    plan::{Condition, Source},
    spec::At,
};

/// A part's arguments, as the node that uses it fills them.
pub(super) type Bindings = HashMap<String, Source>;

impl<'a> Checker<'a> {
    /// The source for a setting, or a part's argument, that is declared as `param`.
    pub(super) fn source(&mut self, scope: &mut Scope<'a>, name: &str, param: &Param, written: &At<Json>) -> Source {
        if let Some(argument) = written.value.as_str().and_then(argument_name) {
            let Some((source, declared)) = self.argument(scope, argument, &written.span) else { return Self::UNKNOWN };
            if !declared.kind.fits(param.kind) {
                let offered = declared.kind.name();
                let wanted = param.kind.name();
                let message = format!("`{name}` takes the type {wanted}, but `${argument}` has the type {offered}");
                self.report(scope.spec.mistake(&written.span, message));
            }
            return source;
        }
        match self.template(scope, &written.value, &written.span) {
            Source::Literal(value) => param.check(value).map(Source::Literal).unwrap_or_else(|problem| {
                self.report(scope.spec.mistake(&written.span, format!("`{name}` {problem}")));
                Self::UNKNOWN
            }),
            template => template,
        }
    }

    fn template(&mut self, scope: &mut Scope<'a>, value: &Json, span: &Span) -> Source {
        let source = match value {
            Json::String(text) => match argument_name(text) {
                Some(name) => return self.argument(scope, name, span).map_or(Self::UNKNOWN, |(source, _)| source),
                // `$$` writes a dollar sign before a word.
                None if text.starts_with("$$") => return Source::Literal(text[1..].into()),
                None => return Source::Literal(value.clone()),
            },
            Json::Array(items) => Source::Array(items.iter().map(|item| self.template(scope, item, span)).collect()),
            Json::Object(entries) => Source::Table(
                entries.iter().map(|(key, entry)| (key.clone(), self.template(scope, entry, span))).collect(),
            ),
            plain => return Source::Literal(plain.clone()),
        };
        let literal = |source: &Source| matches!(source, Source::Literal(_));
        match &source {
            Source::Array(items) if !items.iter().all(literal) => source,
            Source::Table(entries) if !entries.iter().all(|(_, entry)| literal(entry)) => source,
            _ => Source::Literal(source.resolve(&Default::default(), &Default::default()).unwrap_or_default()),
        }
    }

    /// An argument or, if the name has a dot, a node's field, whose type is only known at run time.
    pub(super) fn argument(&mut self, scope: &mut Scope<'a>, name: &str, span: &Span) -> Option<(Source, Param)> {
        if let Some(&picked) = scope.picked.get(name) {
            return Some((Source::Field { picked: picked?, path: name.to_owned() }, Param::default()));
        }
        let visible = self.library.visible_args(scope.spec);
        let Some(&param) = visible.get(name) else {
            let mistake = scope.spec.mistake(span, format!("no argument is named `{name}`"));
            return self.fail(mistake.suggest(name, visible.keys()));
        };
        Some((self.bound(scope, name, param), param.clone()))
    }

    /// The value that the scope's argument `name` has. In the outermost spec it becomes one of the tool's.
    pub(super) fn bound(&mut self, scope: &mut Scope<'a>, name: &str, param: &Param) -> Source {
        scope.used_args.insert(name.to_owned());
        match &scope.bindings {
            Some(bindings) => bindings.get(name).cloned().unwrap_or(Self::UNKNOWN),
            None => {
                self.args.entry(name.to_owned()).or_insert_with(|| param.clone());
                Source::Argument(name.to_owned())
            }
        }
    }

    /// `"$a"` (is set), `["$a", "$b"]` (either is), or `{ a = "x", b = ["y", "z"], c = false }` (all hold).
    pub(super) fn conditions(&mut self, scope: &mut Scope<'a>, when: &At<Json>) -> Vec<Condition> {
        let Json::Object(entries) = &when.value else { return vec![self.any_is_set(scope, when)] };
        let mut conditions = Vec::new();
        for (name, wanted) in tests_of(entries) {
            let Some((source, param)) = self.argument(scope, &name, &when.span) else { continue };
            let mut tests = Vec::new();
            for wanted in one_or_many(wanted).iter().cloned() {
                let checked = if wanted.is_boolean() { Ok(wanted) } else { param.check(wanted) };
                match checked {
                    Ok(wanted) => tests.push((source.clone(), wanted)),
                    Err(problem) => self.report(scope.spec.mistake(&when.span, format!("`{name}` {problem}"))),
                }
            }
            conditions.push(Condition(tests));
        }
        conditions
    }

    fn any_is_set(&mut self, scope: &mut Scope<'a>, when: &At<Json>) -> Condition {
        let mut tests = Vec::new();
        for written in one_or_many(&when.value) {
            let Some(name) = written.as_str().and_then(argument_name) else {
                let message = "`when` takes \"$name\", a list of those, or { name = value }";
                self.report(scope.spec.mistake(&when.span, message));
                continue;
            };
            if let Some((source, _)) = self.argument(scope, name, &when.span) {
                tests.push((source, true.into()));
            }
        }
        Condition(tests)
    }

    pub(super) fn count(&mut self, scope: &mut Scope<'a>, name: &str, written: &At<Json>, max: u64) -> Source {
        self.source(scope, name, &Param::integer(0, max), written)
    }
}

fn one_or_many(value: &Json) -> &[Json] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(super) fn argument_name(text: &str) -> Option<&str> {
    text.strip_prefix('$').filter(|name| name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_'))
}

/// The names in a `when` table, each with its wanted value. TOML reads an unquoted `probe.backend` as nested tables.
pub(super) fn tests_of(entries: &Object) -> Vec<(String, &Json)> {
    let mut tests = Vec::new();
    for (name, wanted) in entries {
        match wanted {
            Json::Object(inner) if !inner.is_empty() => {
                tests.extend(tests_of(inner).into_iter().map(|(path, wanted)| (format!("{name}.{path}"), wanted)));
            }
            _ => tests.push((name.clone(), wanted)),
        }
    }
    tests
}
