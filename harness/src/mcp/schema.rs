//! Holding a value to a JSON Schema.

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

const LOCATION: &str = "mcp://server/schema.json";
const MAX_SHOWN_FAULTS: usize = 5;

pub struct Schema {
    compiled: Schemas,
    root: SchemaIndex,
}

impl Schema {
    /// The dialect is 2020-12 unless `$schema` names another, as in MCP.
    pub fn compile(mut schema: Value) -> Result<Self, String> {
        drop_unsupported_patterns(&mut schema);
        let mut compiler = Compiler::new();
        // A server's `$ref` must not open a file or a URL.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        let mut compiled = Schemas::new();
        let unusable = |error| format!("the schema cannot be used: {error:#}");
        compiler.add_resource(LOCATION, schema).map_err(unusable)?;
        let root = compiler.compile(LOCATION, &mut compiled).map_err(unusable)?;
        Ok(Self { compiled, root })
    }

    /// `name` is what the message calls the value.
    pub fn check(&self, name: &str, value: &Value) -> Result<(), String> {
        let Err(error) = self.compiled.validate(value, self.root) else { return Ok(()) };
        let mut faults = Vec::new();
        collect_faults(name, &error, &mut faults);
        if faults.len() > MAX_SHOWN_FAULTS {
            let more = faults.split_off(MAX_SHOWN_FAULTS).len();
            faults.push(format!("and {more} more"));
        }
        Err(faults.join("; "))
    }
}

fn collect_faults(name: &str, error: &ValidationError, faults: &mut Vec<String>) {
    if error.causes.is_empty() {
        let path = error.instance_location.to_string().replace('/', ".");
        faults.push(format!("`{name}{path}`: {}", error.kind));
    }
    for cause in &error.causes {
        collect_faults(name, cause, faults);
    }
}

/// Look-around and backreferences are valid in a schema, and zod's `email()` has them, but the validator's regex
/// engine does not. The rest of such a schema is still checked.
fn drop_unsupported_patterns(schema: &mut Value) {
    match schema {
        Value::Object(keywords) => {
            let pattern = keywords.get("pattern").and_then(Value::as_str);
            if pattern.is_some_and(|pattern| regex::Regex::new(pattern).is_err()) {
                keywords.shift_remove("pattern");
            }
            keywords.values_mut().for_each(drop_unsupported_patterns);
        }
        Value::Array(schemas) => schemas.iter_mut().for_each(drop_unsupported_patterns),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_with_look_around_does_not_hide_other_faults() {
        let schema = Schema::compile(json!({"properties": {"to": {"type": "string", "pattern": r"^(?!\.)"}}})).unwrap();
        assert_eq!(schema.check("mail", &json!({"to": "a"})), Ok(()));
        assert_eq!(schema.check("mail", &json!({"to": 1})), Err("`mail.to`: want string, but got number".into()));
    }

    #[test]
    fn a_reference_opens_no_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{}").unwrap();
        assert!(Schema::compile(json!({"$ref": format!("file://{}", file.path().display())})).is_err());
    }
}
