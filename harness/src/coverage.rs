//! What a suite leaves untested.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use regex::Regex;
use serde_json::{Map, Value};

use crate::{
    case::{Action, Case},
    contract::Contract,
    matcher::Matcher,
};

#[derive(Debug, Default)]
pub struct Coverage {
    /// How many tools, prompts, resources, arguments and values were looked for.
    pub checked: usize,
    pub gaps: Vec<String>,
}

/// The arguments that cases pass, by the name of the tool or prompt.
type Passed<'a> = HashMap<&'a str, HashSet<&'a str>>;

#[derive(Default)]
struct Usage<'a> {
    tools: Passed<'a>,
    prompts: Passed<'a>,
    uris: HashSet<&'a str>,
}

impl Coverage {
    /// Looks in the cases for everything that their server lists.
    pub(crate) fn add_contract(&mut self, cases: &[&Case], contract: &Contract) {
        let usage = Usage::of(cases);
        for (name, tool) in &contract.tools {
            let arguments = tool["inputSchema"]["properties"].as_object().into_iter().flat_map(Map::keys);
            self.count(usage.tools.contains_key(name.as_str()), format!("no case calls {name}"));
            self.count_arguments(usage.tools.get(name.as_str()), arguments.map(String::as_str), name);
        }
        for (name, prompt) in &contract.prompts {
            let arguments = prompt["arguments"].as_array().into_iter().flatten();
            let names = arguments.filter_map(|argument| argument["name"].as_str());
            self.count(usage.prompts.contains_key(name.as_str()), format!("no case gets the prompt {name}"));
            self.count_arguments(usage.prompts.get(name.as_str()), names, &format!("the prompt {name}"));
        }
        for uri in contract.resources.keys() {
            self.count(usage.uris.contains(uri.as_str()), format!("no case reads {uri}"));
        }
        for template in contract.resource_templates.keys() {
            let is_read = usage.uris.iter().any(|uri| fits(template, uri));
            self.count(is_read, format!("no case reads a resource like {template}"));
        }
    }

    /// Looks for each value in some `expect`.
    pub(crate) fn add_values(&mut self, cases: &[&Case], values: &[String]) {
        let matchers = cases.iter().flat_map(|case| &case.steps).flat_map(|step| step.get_ref().expectations());
        let expected: HashSet<_> = matchers.flat_map(Matcher::required_strings).collect();
        for value in values {
            self.count(expected.contains(value.as_str()), format!("no case expects {value:?}"));
        }
    }

    fn count_arguments<'a>(&mut self, passed: Option<&HashSet<&str>>, all: impl Iterator<Item = &'a str>, to: &str) {
        for argument in all {
            let is_passed = passed.is_some_and(|passed| passed.contains(argument));
            self.count(is_passed, format!("no case passes `{argument}` to {to}"));
        }
    }

    fn count(&mut self, covered: bool, gap: String) {
        self.checked += 1;
        if !covered {
            self.gaps.push(gap);
        }
    }
}

impl<'a> Usage<'a> {
    fn of(cases: &[&'a Case]) -> Self {
        let mut usage = Self::default();
        for step in cases.iter().flat_map(|case| &case.steps).map(|step| step.get_ref()) {
            let args = step.args.as_ref().map(|args| args.get_ref());
            let param = |key: &str| args.and_then(|args| args.get(key)).unwrap_or(&Value::Null);
            let name = param("name").as_str().unwrap_or_default();
            match step.action() {
                Ok(Action::Tool(tool)) => pass(&mut usage.tools, tool, args),
                Ok(Action::Request("tools/call")) => pass(&mut usage.tools, name, param("arguments").as_object()),
                Ok(Action::Request("prompts/get")) => pass(&mut usage.prompts, name, param("arguments").as_object()),
                Ok(Action::Request("resources/read")) => usage.uris.extend(param("uri").as_str()),
                _ => {}
            }
        }
        usage
    }
}

fn pass<'a>(passed: &mut Passed<'a>, name: &'a str, arguments: Option<&'a Map<String, Value>>) {
    passed.entry(name).or_default().extend(arguments.into_iter().flat_map(Map::keys).map(String::as_str));
}

/// Whether a URI has the literal parts of an RFC 6570 template.
fn fits(template: &str, uri: &str) -> bool {
    let literals: Vec<_> = template.split(['{', '}']).step_by(2).map(regex::escape).collect();
    Regex::new(&format!("^{}$", literals.join(".*"))).is_ok_and(|pattern| pattern.is_match(uri))
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for gap in &self.gaps {
            writeln!(f, "GAP {}", crate::report::printable(gap))?;
        }
        let covered = self.checked - self.gaps.len();
        write!(f, "{covered} of {} tools, prompts, resources, arguments and values covered", self.checked)
    }
}
