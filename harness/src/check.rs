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
        for (span, test) in &matcher.0 {
            let outcome = match (test, value) {
                (Test::Absent(true), None) => Ok(()),
                (_, None) => Err(missing(path)),
                (_, Some(value)) => self.apply(test, Subject { path, value }),
            };
            outcome.map_err(|problem| match span {
                Some(span) => problem.at(span.clone()),
                None => problem,
            })?;
        }
        Ok(())
    }

    /// Whether the value matches. A test that cannot be applied is still an error, so no typo passes under `not`.
    pub fn holds(&self, matcher: &Matcher, path: &str, value: &Value) -> Result<bool> {
        match self.check(matcher, path, Some(value)) {
            Ok(()) => Ok(true),
            Err(problem) if problem.kind == Kind::Mismatch => Ok(false),
            Err(problem) => Err(problem),
        }
    }

    fn apply(&self, test: &Test, subject: Subject) -> Result<()> {
        match test {
            Test::Absent(absent) => subject.require(!absent, "to be absent"),
            Test::Equals(expected) => {
                let expected = self.values.fill(expected)?;
                // 2 equals 2.0. Two integers are compared exactly, since floats cannot tell large ones apart.
                let has_float = expected.is_f64() || subject.value.is_f64();
                let same_number = has_float && expected.as_f64() == subject.value.as_f64();
                subject.require(same_number || expected == *subject.value, shown(&expected))
            }
            Test::Field(name, inner) => {
                let name = self.values.fill_text(name)?;
                let is_index = subject.value.is_array() && name.parse::<isize>().is_ok();
                if !subject.value.is_object() && !is_index {
                    return Err(subject.unfit(format!("an object, as `{name}` is not a test and so names a field")));
                }
                let holder = Views::holder(self.views_of(subject), subject.value, &name);
                self.check(inner, &subject.below(&name), child(holder, &name))
            }
            Test::Elements(matchers) => {
                let items = subject.value.as_array().ok_or_else(|| subject.unfit("a list"))?;
                subject.require(
                    items.len() == matchers.len(),
                    format!("{} elements, not {}", matchers.len(), items.len()),
                )?;
                for (index, (inner, item)) in matchers.iter().zip(items).enumerate() {
                    self.check(inner, &subject.below(index), Some(item))?;
                }
                Ok(())
            }
            Test::Contains(parts) => {
                for part in parts {
                    subject.require(self.has(subject, part)?, format!("to contain {}", self.describe(part)?))?;
                }
                Ok(())
            }
            Test::Lacks(parts) => {
                for part in parts {
                    subject.require(!self.has(subject, part)?, format!("to lack {}", self.describe(part)?))?;
                }
                Ok(())
            }
            Test::InOrder(parts) => {
                let mut rest = subject.text()?;
                for part in parts {
                    let part = self.values.fill_text(part)?;
                    let Some((_, after)) = rest.split_once(&part) else {
                        return subject.require(false, format!("{part:?} in its place among {parts:?}"));
                    };
                    rest = after;
                }
                Ok(())
            }
            Test::StartsWith(start) => {
                let start = self.values.fill_text(start)?;
                subject.require(subject.text()?.starts_with(&start), format!("to start with {start:?}"))
            }
            Test::EndsWith(end) => {
                let end = self.values.fill_text(end)?;
                subject.require(subject.text()?.ends_with(&end), format!("to end with {end:?}"))
            }
            Test::Regex(patterns) => patterns.iter().try_for_each(|pattern| {
                let regex = Regex::new(&self.values.fill_text(pattern)?).map_err(Problem::malformed)?;
                subject.require(regex.is_match(subject.text()?), format!("to match /{regex}/"))
            }),
            Test::Bound(bound, limit) => {
                let limit = self.values.fill(limit)?;
                let limit = limit.as_f64().ok_or_else(|| Problem::malformed(format!("{limit} is not a number")))?;
                let number = subject.value.as_f64().ok_or_else(|| subject.unfit("a number"))?;
                let (holds, words) = match bound {
                    Bound::AtLeast => (number >= limit, "at least"),
                    Bound::AtMost => (number <= limit, "at most"),
                    Bound::Above => (number > limit, "above"),
                    Bound::Below => (number < limit, "below"),
                };
                subject.require(holds, format!("{words} {limit}"))
            }
            Test::Length(inner) => {
                let length = match subject.value {
                    Value::String(text) => text.chars().count(),
                    _ => subject.elements()?.len(),
                };
                self.check(inner, &subject.below("length"), Some(&length.into()))
            }
            Test::Any(inner) => subject.require(self.any_element(subject, inner)?, "an element that matches"),
            Test::Every(inner) => {
                let elements = subject.elements()?;
                subject.require(!elements.is_empty(), "at least one element")?;
                elements.iter().try_for_each(|(path, element)| self.check(inner, path, Some(element)))
            }
            Test::OneOf(choices) => {
                let held = choices.iter().map(|choice| self.holds(choice, subject.path, subject.value));
                subject.require(held.collect::<Result<Vec<_>>>()?.contains(&true), "one of the choices")
            }
            Test::AllOf(all) => all.iter().try_for_each(|inner| self.check(inner, subject.path, Some(subject.value))),
            Test::Not(inner) => subject
                .require(!self.holds(inner, subject.path, subject.value)?, format!("not {}", self.describe(inner)?)),
            Test::Snapshot(file) => {
                self.snapshots.check(file, self.views_of(subject).map_or(subject.value, |views| &views.pinned))
            }
        }
    }

    fn views_of(&self, subject: Subject) -> Option<&Views> {
        if subject.path.is_empty() { self.views } else { None }
    }

    fn has(&self, subject: Subject, part: &Matcher) -> Result<bool> {
        match (subject.value, part.literal()) {
            (Value::String(text), Some(Value::String(part))) => Ok(text.contains(&self.values.fill_text(part)?)),
            (Value::Array(_), _) => self.any_element(subject, part),
            (_, Some(Value::String(_))) => Err(subject.unfit("text or a list")),
            _ => Err(subject.unfit("a list")),
        }
    }

    fn any_element(&self, subject: Subject, matcher: &Matcher) -> Result<bool> {
        for (path, element) in subject.elements()? {
            if self.holds(matcher, &path, element)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn describe(&self, matcher: &Matcher) -> Result<String> {
        match matcher.literal() {
            Some(value) => Ok(shown(&self.values.fill(value)?)),
            None => Ok("what is described".to_owned()),
        }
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
