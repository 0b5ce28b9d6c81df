//! What a case expects of a value, as it is written.

use std::{borrow::Cow, fmt, ops::Range};

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use toml::Spanned;

/// Tests that must all hold, each with its place in the case file.
#[derive(Debug, Clone)]
pub struct Matcher(pub Vec<(Option<Range<usize>>, Test)>);

#[derive(Debug, Clone)]
pub enum Test {
    Equals(Value),
    Elements(Vec<Matcher>),
    Field(String, Matcher),
    Absent(bool),
    Contains(Vec<Matcher>),
    Lacks(Vec<Matcher>),
    InOrder(Vec<String>),
    StartsWith(String),
    EndsWith(String),
    Regex(Vec<String>),
    Bound(Bound, Value),
    Length(Matcher),
    Any(Matcher),
    Every(Matcher),
    OneOf(Vec<Matcher>),
    AllOf(Vec<Matcher>),
    Not(Matcher),
    Snapshot(String),
}

#[derive(Debug, Clone, Copy)]
pub enum Bound {
    AtLeast,
    AtMost,
    Above,
    Below,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Strings {
    One(String),
    Many(Vec<String>),
}

impl Strings {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

impl From<Test> for Matcher {
    fn from(test: Test) -> Self {
        Self(vec![(None, test)])
    }
}

impl Matcher {
    /// The value, if this is a plain one.
    pub fn literal(&self) -> Option<&Value> {
        match self.0.as_slice() {
            [(_, Test::Equals(value))] => Some(value),
            _ => None,
        }
    }

    pub fn names_field(&self, name: &str) -> bool {
        self.0.iter().any(|(_, test)| matches!(test, Test::Field(field, _) if field == name))
    }

    /// Whether this asks for a tool's error, by naming `isError` or `failure`, or with `ok = false`.
    pub fn expects_error(&self) -> bool {
        self.0.iter().any(|(_, test)| match test {
            Test::Field(name, inner) => match name.as_str() {
                "isError" => inner.literal() != Some(&false.into()),
                "ok" => inner.literal() == Some(&false.into()),
                "failure" => !matches!(inner.0.as_slice(), [(_, Test::Absent(true))]),
                "json" | "structuredContent" => inner.expects_error(),
                _ => false,
            },
            Test::Equals(value) => value["isError"] == true || value["ok"] == false || value.get("failure").is_some(),
            Test::AllOf(inner) | Test::OneOf(inner) => inner.iter().any(Self::expects_error),
            _ => false,
        })
    }

    /// The strings that a value has to hold for this to match.
    pub fn required_strings(&self) -> Vec<&str> {
        let of_each = self.0.iter().flat_map(|(_, test)| match test {
            Test::Equals(Value::String(text)) => vec![text.as_str()],
            Test::Field(_, inner) | Test::Any(inner) | Test::Every(inner) => inner.required_strings(),
            Test::Elements(inner) | Test::Contains(inner) | Test::AllOf(inner) => {
                inner.iter().flat_map(Self::required_strings).collect()
            }
            _ => Vec::new(),
        });
        of_each.collect()
    }

    /// The elements of a list, or else the matcher alone.
    fn several(mut self) -> Vec<Self> {
        match self.0.as_mut_slice() {
            [(_, Test::Elements(elements))] => std::mem::take(elements),
            _ => vec![self],
        }
    }
}

impl<'de> Deserialize<'de> for Matcher {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(MatcherVisitor)
    }
}

impl JsonSchema for Matcher {
    fn schema_name() -> Cow<'static, str> {
        "Matcher".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let matcher = generator.subschema_for::<Self>();
        let matchers = generator.subschema_for::<Vec<Self>>();
        let text = generator.subschema_for::<String>();
        let limit = json_schema!({"type": ["number", "string"]});
        let tests = [
            ("equals", json_schema!({}), "It is exactly this, with no other fields."),
            ("absent", generator.subschema_for::<bool>(), "The field is missing, or with `false` is there."),
            ("contains", matcher.clone(), "The text has each; or the list has an element that matches each."),
            ("lacks", matcher.clone(), "It has none of them."),
            ("in_order", generator.subschema_for::<Vec<String>>(), "The text has these, in this order."),
            ("starts_with", text.clone(), "The text starts with this."),
            ("ends_with", text.clone(), "The text ends with this."),
            ("regex", generator.subschema_for::<Strings>(), "The text matches each."),
            ("at_least", limit.clone(), "The number is this or more."),
            ("at_most", limit.clone(), "The number is this or less."),
            ("above", limit.clone(), "The number is more than this."),
            ("below", limit, "The number is less than this."),
            ("length", matcher.clone(), "The number of characters, elements or fields matches."),
            ("any", matcher.clone(), "Some element matches."),
            ("every", matcher.clone(), "There are elements, and all match."),
            ("one_of", matchers.clone(), "One of these matches."),
            ("all_of", matchers, "All of these match."),
            ("not", matcher.clone(), "This does not match."),
            ("snapshot", text, "It equals this file beside the case."),
            ("field", json_schema!({"additionalProperties": matcher}), "Matchers for fields that have a test's name."),
        ];
        let described = tests.into_iter().map(|(name, mut schema, description)| {
            schema.insert("description".into(), description.into());
            (name, Value::from(schema))
        });
        json_schema!({
            "description": "A value to equal, a list to match element by element, or a table of fields and tests.",
            "properties": described.collect::<Value>(),
            "additionalProperties": matcher,
            "items": matcher,
        })
    }
}

struct MatcherVisitor;

impl<'de> Visitor<'de> for MatcherVisitor {
    type Value = Matcher;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value, a list or a table of tests")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Matcher, E> {
        Ok(Test::Equals(value.into()).into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Matcher, E> {
        Ok(Test::Equals(value.into()).into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Matcher, E> {
        Ok(Test::Equals(value.into()).into())
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Matcher, E> {
        Ok(Test::Equals(value.into()).into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Matcher, A::Error> {
        Ok(Test::Elements(Vec::deserialize(de::value::SeqAccessDeserializer::new(list))?).into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Matcher, A::Error> {
        let mut tests = Vec::new();
        while let Some(key) = table.next_key::<Spanned<String>>()? {
            let test = match key.get_ref().as_str() {
                "equals" => Test::Equals(table.next_value()?),
                "absent" => Test::Absent(table.next_value()?),
                "contains" => Test::Contains(table.next_value::<Matcher>()?.several()),
                "lacks" => Test::Lacks(table.next_value::<Matcher>()?.several()),
                "in_order" => Test::InOrder(table.next_value()?),
                "starts_with" => Test::StartsWith(table.next_value()?),
                "ends_with" => Test::EndsWith(table.next_value()?),
                "regex" => Test::Regex(table.next_value::<Strings>()?.as_slice().to_vec()),
                "at_least" => Test::Bound(Bound::AtLeast, table.next_value()?),
                "at_most" => Test::Bound(Bound::AtMost, table.next_value()?),
                "above" => Test::Bound(Bound::Above, table.next_value()?),
                "below" => Test::Bound(Bound::Below, table.next_value()?),
                "length" => Test::Length(table.next_value()?),
                "any" => Test::Any(table.next_value()?),
                "every" => Test::Every(table.next_value()?),
                "one_of" => Test::OneOf(table.next_value()?),
                "all_of" => Test::AllOf(table.next_value()?),
                "not" => Test::Not(table.next_value()?),
                "snapshot" => Test::Snapshot(table.next_value()?),
                "field" => {
                    let fields: IndexMap<String, Matcher> = table.next_value()?;
                    Test::AllOf(fields.into_iter().map(|(name, inner)| Test::Field(name, inner).into()).collect())
                }
                name => Test::Field(name.to_owned(), table.next_value()?),
            };
            tests.push((Some(key.span()), test));
        }
        Ok(Matcher(tests))
    }
}
