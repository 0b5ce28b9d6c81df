//! A declared argument or setting: its check, and its flat JSON Schema.

use indexmap::IndexMap;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use serde_json::{Number, json};

use crate::{Json, Object, did_you_mean};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    String,
    Url,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
    /// Any JSON value. Schemas say `string`, the one type in which every client can send them all.
    #[default]
    Json,
}

impl Kind {
    pub fn name(self) -> String {
        json!(self).as_str().unwrap_or_default().to_owned()
    }

    fn schema_type(self) -> Self {
        if matches!(self, Self::Url | Self::Json) { Self::String } else { self }
    }

    /// Whether an argument of this kind can fill a setting of kind `setting`.
    pub(crate) fn fits(self, setting: Self) -> bool {
        self == Self::Json
            || setting == Self::Json
            || self.schema_type() == setting.schema_type()
            || matches!((self, setting), (Self::Integer, Self::Number) | (Self::String | Self::Url, Self::Array))
    }

    /// Clients send numbers, booleans, arrays and objects as strings too.
    fn coerce(self, value: Json) -> Result<Json, String> {
        let coerced = match (self, value) {
            (Self::Json, value) => decoded(&value).unwrap_or(value),
            (Self::String, Json::String(text)) => text.into(),
            (Self::String, Json::Number(number)) => number.to_string().into(),
            (Self::Url, Json::String(text)) if !text.trim().is_empty() => text.trim().into(),
            (Self::Integer | Self::Number | Self::Boolean, Json::String(text)) => {
                match serde_json::from_str::<Json>(&text.to_lowercase()) {
                    Ok(parsed) if !parsed.is_string() => return self.coerce(parsed),
                    _ => return Err(self.mismatch(&text.into())),
                }
            }
            (Self::Integer, Json::Number(number)) if !number.is_f64() => number.into(),
            (Self::Integer, Json::Number(number)) if as_float(&number).fract() == 0.0 => {
                (as_float(&number) as i64).into()
            }
            (Self::Array | Self::Object, value @ Json::String(_)) => match decoded(&value) {
                Some(parsed) => return self.coerce(parsed),
                None if self == Self::Array && !looks_like_json(&value) => elements_of(value),
                None => return Err(self.mismatch(&value)),
            },
            (Self::Number, value @ Json::Number(_))
            | (Self::Boolean, value @ Json::Bool(_))
            | (Self::Array, value @ Json::Array(_))
            | (Self::Object, value @ Json::Object(_)) => value,
            (_, value) => return Err(self.mismatch(&value)),
        };
        Ok(coerced)
    }

    fn mismatch(self, value: &Json) -> String {
        let wanted = match self {
            Self::Url => "a URL".to_owned(),
            Self::Boolean => "true or false".to_owned(),
            Self::Integer | Self::Array | Self::Object => format!("an {}", self.name()),
            _ => format!("a {}", self.name()),
        };
        format!("must be {wanted}, not {}", glimpse(value))
    }
}

/// A plain string given for an array is its one element, unless it is several URLs with space between them.
fn elements_of(value: Json) -> Json {
    let words: Vec<_> = value.as_str().unwrap_or_default().split_whitespace().collect();
    if words.len() > 1 && words.iter().all(|word| word.contains("://")) {
        return words.iter().map(|word| word.trim_end_matches([',', ';'])).collect();
    }
    vec![value].into()
}

fn looks_like_json(value: &Json) -> bool {
    value.as_str().is_some_and(|text| text.trim_start().starts_with(['[', '{']))
}

/// The array or object that a string holds.
pub(crate) fn decoded(value: &Json) -> Option<Json> {
    if !looks_like_json(value) {
        return None;
    }
    serde_json::from_str(value.as_str()?).ok()
}

/// Enough of a value to recognise it in a message.
pub(crate) fn glimpse(value: &Json) -> String {
    let text = value.to_string();
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn as_float(number: &Number) -> f64 {
    number.as_f64().unwrap_or_default()
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Param {
    #[serde(rename = "type")]
    pub kind: Kind,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub required: bool,
    pub default: Option<Json>,
    /// Bounds a number, or an array's length.
    pub min: Option<Number>,
    pub max: Option<Number>,
    /// The strings that the value, or each item of it, may be.
    #[serde(default)]
    pub choices: Vec<String>,
    /// The kind of an array's items; strings unless stated.
    pub items: Option<Kind>,
}

impl Param {
    pub(crate) fn integer(min: u64, max: u64) -> Self {
        Self { kind: Kind::Integer, min: Some(min.into()), max: Some(max.into()), ..Self::default() }
    }

    /// The value in its declared type, or the rest of a sentence that starts with the parameter's name.
    pub fn check(&self, value: Json) -> Result<Json, String> {
        match self.kind.coerce(value)? {
            Json::Array(items) if self.kind == Kind::Array => {
                self.check_range(items.len() as f64, "hold", " items")?;
                let check_item = |(index, item)| {
                    let item = self.item_kind().coerce(item).and_then(|item| self.check_choice(item));
                    item.map_err(|problem| format!("item {index} {problem}"))
                };
                items.into_iter().enumerate().map(check_item).collect()
            }
            Json::Number(number) => self.check_range(as_float(&number), "be", "").map(|()| number.into()),
            value => self.check_choice(value),
        }
    }

    fn item_kind(&self) -> Kind {
        self.items.unwrap_or(Kind::String)
    }

    fn check_range(&self, size: f64, verb: &str, unit: &str) -> Result<(), String> {
        match (&self.min, &self.max) {
            (Some(min), _) if size < as_float(min) => Err(format!("must {verb} at least {min}{unit}, not {size}")),
            (_, Some(max)) if size > as_float(max) => Err(format!("must {verb} at most {max}{unit}, not {size}")),
            _ => Ok(()),
        }
    }

    fn check_choice(&self, value: Json) -> Result<Json, String> {
        if self.choices.is_empty() {
            return Ok(value);
        }
        let Some(text) = value.as_str() else { return Ok(value) };
        match self.choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim())) {
            Some(choice) => Ok(choice.as_str().into()),
            None => {
                let hint = did_you_mean(text, &self.choices).map(|hint| format!("; {hint}")).unwrap_or_default();
                Err(format!("must be one of {}, not {}{hint}", self.choices.join(", "), glimpse(&value)))
            }
        }
    }

    /// One `type`, and no keyword that real clients refuse.
    pub(crate) fn schema(&self) -> Object {
        let choices = Some(&self.choices).filter(|choices| !choices.is_empty());
        let mut schema = crate::object(match self.kind {
            Kind::Array => json!({
                "type": self.kind,
                "items": crate::object(json!({ "type": self.item_kind().schema_type(), "enum": choices })),
                "minItems": self.min,
                "maxItems": self.max,
            }),
            kind => json!({ "type": kind.schema_type(), "enum": choices, "minimum": self.min, "maximum": self.max }),
        });
        schema.extend(crate::object(json!({
            "default": self.default.as_ref().filter(|default| **default != false),
            "description": Some(&self.description).filter(|text| !text.is_empty()),
        })));
        schema
    }

    /// The fields of a settings struct, as its `JsonSchema` derive describes them.
    pub(crate) fn of_struct<T: JsonSchema>() -> IndexMap<String, Self> {
        let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
        let schema = generator.into_root_schema_for::<T>().to_value();
        let required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
        let fields = schema["properties"].as_object().into_iter().flatten();
        fields
            .map(|(name, field)| (name.clone(), Self { required: required(name), ..Self::of_schema(field) }))
            .collect()
    }

    fn of_schema(schema: &Json) -> Self {
        // An `Option` of an enum is `anyOf: [the enum, null]`, and one of a plain type `type: [the type, "null"]`.
        let inner = if schema["anyOf"][1]["type"] == "null" { &schema["anyOf"][0] } else { schema };
        let variants = inner["oneOf"].as_array().map_or(std::slice::from_ref(inner), Vec::as_slice);
        let names = variants.iter().flat_map(|variant| {
            variant["enum"].as_array().into_iter().flatten().chain([&variant["const"]]).filter_map(Json::as_str)
        });
        let choices: Vec<String> = names.map(str::to_owned).collect();
        let declared = Kind::deserialize(inner["type"].get(0).unwrap_or(&inner["type"])).unwrap_or_default();
        let item = inner.get("items").map(Self::of_schema);
        let bound = |number: &str, length: &str| inner.get(number).or(inner.get(length))?.as_number().cloned();
        Self {
            kind: if choices.is_empty() { declared } else { Kind::String },
            description: schema["description"].as_str().unwrap_or_default().replace('\n', " "),
            required: false,
            default: schema.get("default").filter(|default| !default.is_null()).cloned(),
            min: bound("minimum", "minItems"),
            max: bound("maximum", "maxItems"),
            items: item.as_ref().map(|item| item.kind),
            choices: item.map_or(choices, |item| item.choices),
        }
    }

    /// The type and its limits in a few words: `integer, 128 to 2000000, default 2000`.
    pub fn summary(&self) -> String {
        let choices = Some(self.choices.join(" | ")).filter(|choices| !choices.is_empty());
        let kind = match self.kind {
            Kind::Array => format!("array of {}", choices.unwrap_or_else(|| self.item_kind().name())),
            kind => choices.unwrap_or_else(|| kind.name()),
        };
        let range = match (&self.min, &self.max) {
            (Some(min), Some(max)) => Some(format!("{min} to {max}")),
            (Some(min), None) => (as_float(min) != 0.0).then(|| format!("at least {min}")),
            (None, max) => max.as_ref().map(|max| format!("at most {max}")),
        };
        let default = self.default.as_ref().filter(|default| crate::plan::is_set(default));
        let parts =
            [Some(kind), range, self.required.then(|| "required".into()), default.map(|d| format!("default {d}"))];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}
