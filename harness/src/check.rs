//! Holding a value to a matcher.

use std::fmt::Display;

use regex::Regex;
use serde_json::Value;

use crate::{
    matcher::{Bound, Matcher, Test},
    mcp::Views,
    problem::{Kind, Problem, Result, shown},
    snapshot::Snapshots,
    values::{Values, child},
};

pub struct Checker<'a> {
    pub values: &'a Values,
    pub snapshots: &'a Snapshots,
    /// The other sides of the value at the empty path, if that is a tool's reply.
    pub views: Option<&'a Views>,
}

/// A value under test, and the path by which a reader finds it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    path: &'a str,
    value: &'a Value,
}

impl Checker<'_> {
    /// `path` names the value in messages; it is empty for a step's own value.
    pub fn check(&self, matcher: &Matcher, path: &str, value: Option<&Value>) -> Result<()> {
        if matcher.0.is_empty() && value.is_none() {
            return Err(missing(path));
        }
        matcher.0.iter().try_for_each(|(span, test)| {
            let outcome = match (test, value) {
                (Test::Absent(true), None) => Ok(()),
                (_, None) => Err(missing(path)),
                (_, Some(value)) => self.apply(test, Subject { path, value }),
            };
            outcome.map_err(|problem| span.iter().cloned().fold(problem, Problem::at))
        })
    }

    /// Whether the value matches. A test that cannot be applied is still an error, so no typo passes under `not`.
    pub fn holds(&self, matcher: &Matcher, path: &str, value: &Value) -> Result<bool> {
        match self.check(matcher, path, Some(value)) {
            Ok(()) => Ok(true),
            Err(problem) if problem.kind == Kind::Mismatch => Ok(false),
            Err(problem) => Err(problem),
        }
    }

    fn apply(&self, test: &Test, it: Subject) -> Result<()> {
        match test {
            Test::Absent(absent) => it.require(!absent, "to be absent"),
            Test::Equals(expected) => {
                let expected = self.values.fill(expected)?;
                let same_number = expected.is_number() && expected.as_f64() == it.value.as_f64();
                it.require(same_number || expected == *it.value, shown(&expected))
            }
            Test::Field(name, inner) => {
                let name = self.values.fill_text(name)?;
                if !(it.value.is_object() || it.value.is_array() && name.parse::<isize>().is_ok()) {
                    return Err(it.unfit(format!("an object, as `{name}` is not a test and so names a field")));
                }
                self.check(inner, &it.below(&name), child(Views::holder(self.views_of(it), it.value, &name), &name))
            }
            Test::Elements(matchers) => {
                let items = it.value.as_array().ok_or_else(|| it.unfit("a list"))?;
                it.require(items.len() == matchers.len(), format!("{} elements, not {}", matchers.len(), items.len()))?;
                (matchers.iter().zip(items).enumerate())
                    .try_for_each(|(index, (inner, item))| self.check(inner, &it.below(index), Some(item)))
            }
            Test::Contains(parts) => parts
                .iter()
                .try_for_each(|part| it.require(self.has(it, part)?, format!("to contain {}", self.describe(part)?))),
            Test::Lacks(parts) => parts
                .iter()
                .try_for_each(|part| it.require(!self.has(it, part)?, format!("to lack {}", self.describe(part)?))),
            Test::InOrder(parts) => {
                let mut rest = it.text()?;
                for part in parts {
                    let part = self.values.fill_text(part)?;
                    let Some((_, after)) = rest.split_once(&part) else {
                        return it.require(false, format!("{part:?} in its place among {parts:?}"));
                    };
                    rest = after;
                }
                Ok(())
            }
            Test::StartsWith(start) => {
                let start = self.values.fill_text(start)?;
                it.require(it.text()?.starts_with(&start), format!("to start with {start:?}"))
            }
            Test::EndsWith(end) => {
                let end = self.values.fill_text(end)?;
                it.require(it.text()?.ends_with(&end), format!("to end with {end:?}"))
            }
            Test::Regex(patterns) => patterns.iter().try_for_each(|pattern| {
                let regex = Regex::new(&self.values.fill_text(pattern)?).map_err(Problem::malformed)?;
                it.require(regex.is_match(it.text()?), format!("to match /{regex}/"))
            }),
            Test::Bound(bound, limit) => {
                let limit = self.values.fill(limit)?;
                let limit = limit.as_f64().ok_or_else(|| Problem::malformed(format!("{limit} is not a number")))?;
                let number = it.value.as_f64().ok_or_else(|| it.unfit("a number"))?;
                let (holds, words) = match bound {
                    Bound::AtLeast => (number >= limit, "at least"),
                    Bound::AtMost => (number <= limit, "at most"),
                    Bound::Above => (number > limit, "above"),
                    Bound::Below => (number < limit, "below"),
                };
                it.require(holds, format!("{words} {limit}"))
            }
            Test::Length(inner) => {
                let length = match it.value {
                    Value::String(text) => text.chars().count(),
                    _ => it.elements()?.len(),
                };
                self.check(inner, &it.below("length"), Some(&length.into()))
            }
            Test::Any(inner) => it.require(self.any_element(it, inner)?, "an element that matches"),
            Test::Every(inner) => {
                let elements = it.elements()?;
                it.require(!elements.is_empty(), "at least one element")?;
                elements.iter().try_for_each(|(path, element)| self.check(inner, path, Some(element)))
            }
            Test::OneOf(choices) => {
                let held = choices.iter().map(|choice| self.holds(choice, it.path, it.value));
                it.require(held.collect::<Result<Vec<_>>>()?.contains(&true), "one of the choices")
            }
            Test::AllOf(all) => all.iter().try_for_each(|inner| self.check(inner, it.path, Some(it.value))),
            Test::Not(inner) => {
                it.require(!self.holds(inner, it.path, it.value)?, format!("not {}", self.describe(inner)?))
            }
            Test::Snapshot(file) => {
                self.snapshots.check(file, self.views_of(it).map_or(it.value, |views| &views.pinned))
            }
        }
    }

    fn views_of(&self, it: Subject) -> Option<&Views> {
        if it.path.is_empty() { self.views } else { None }
    }

    fn has(&self, it: Subject, part: &Matcher) -> Result<bool> {
        match (it.value, part.literal()) {
            (Value::String(text), Some(Value::String(part))) => Ok(text.contains(&self.values.fill_text(part)?)),
            (Value::Array(_), _) => self.any_element(it, part),
            (_, Some(Value::String(_))) => Err(it.unfit("text or a list")),
            _ => Err(it.unfit("a list")),
        }
    }

    fn any_element(&self, it: Subject, matcher: &Matcher) -> Result<bool> {
        for (path, element) in it.elements()? {
            if self.holds(matcher, &path, element)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn describe(&self, matcher: &Matcher) -> Result<String> {
        matcher.literal().map_or(Ok("what is described".to_owned()), |value| Ok(shown(&self.values.fill(value)?)))
    }
}

impl<'a> Subject<'a> {
    fn below(self, key: impl Display) -> String {
        if self.path.is_empty() { key.to_string() } else { format!("{}.{key}", self.path) }
    }

    fn text(self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.unfit("text"))
    }

    /// The elements of a list or the values of an object, each with its path.
    fn elements(self) -> Result<Vec<(String, &'a Value)>> {
        match self.value {
            Value::Array(items) => {
                Ok(items.iter().enumerate().map(|(index, item)| (self.below(index), item)).collect())
            }
            Value::Object(fields) => Ok(fields.iter().map(|(name, field)| (self.below(name), field)).collect()),
            _ => Err(self.unfit("a list or an object")),
        }
    }

    fn require(self, holds: bool, expected: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.problem(Kind::Mismatch, expected)) }
    }

    fn unfit(self, expected: impl Display) -> Problem {
        self.problem(Kind::Broken, expected)
    }

    fn problem(self, kind: Kind, expected: impl Display) -> Problem {
        let name = if self.path.is_empty() { "the value".to_owned() } else { format!("`{}`", self.path) };
        Problem::new(kind, format!("{name} is not as expected"))
            .with("expected", expected)
            .with("actual", shown(self.value))
    }
}

fn missing(path: &str) -> Problem {
    Problem::new(Kind::Mismatch, format!("`{path}` is missing")).with("expected", "a value").with("actual", "none")
}
