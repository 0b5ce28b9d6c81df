//! What a component shows, guessed from its attributes, as HTML on one line.
//!
//! One with a title is a term, and what it holds is the definition. So a parameter, tab or step is an entry.

use super::jsx::{Fields, Tag, TagKind, Value};

/// The attributes that name a component, the likeliest first.
const TITLES: [&str; 7] = ["title", "label", "heading", "caption", "summary", "tab", "question"];
/// Those that name a parameter or field, which is code.
const NAMES: [&str; 7] = ["name", "body", "path", "query", "header", "param", "property"];
const PROSE: [&str; 5] = ["description", "subtitle", "tip", "answer", "children"];
const CODE: [&str; 4] = ["code", "command", "text", "snippet"];
/// Those that list the titles of the components inside.
const LABELS: [&str; 4] = ["items", "tabs", "labels", "values"];
const LINKS: [&str; 4] = ["href", "to", "url", "link"];
/// Those that only say how it looks or behaves.
const STYLES: &str = "align arrow border center class className color cols columns dark defaultOpen defaultValue \
    expandable group groupId height horizontal icon iconType id img key lang language layout mode noZoom open persist \
    prompt queryString size src stroke style syncKey target theme titleSize variant width wrap";
const CALLOUTS: [&str; 11] =
    ["Note", "Tip", "Info", "Warning", "Danger", "Caution", "Important", "Callout", "Admonition", "Aside", "Alert"];

#[derive(Default)]
pub struct Html {
    pub opening: String,
    pub closing: String,
    /// The titles of the components inside it, the first last.
    pub labels: Vec<String>,
}

/// `label` is the title that the component around it has for it.
pub fn block(tag: &Tag, label: Option<String>) -> Html {
    if tag.name.starts_with(char::is_lowercase) {
        return wrapper(tag);
    }
    let fields = &tag.attributes;
    if CALLOUTS.contains(&tag.name) {
        let title = text_of(fields, &["title", "type"]).unwrap_or(tag.name);
        let opening = format!("<blockquote><p><b>{}</b></p>", escaped(title));
        return Html { opening, closing: "</blockquote>".into(), labels: Vec::new() };
    }
    let mut labels = Vec::new();
    let mut shown = Vec::new();
    for field in fields {
        match field {
            (key, Value::List(items)) if tag.kind == TagKind::Opening && LABELS.contains(key) => {
                labels.extend(items.iter().rev().filter_map(label_of).map(str::to_owned));
            }
            // The key of a tab that has a label, and which tab is open at first.
            ("value", _) if label.is_some() || text_of(fields, &TITLES).is_some() => {}
            ("default", Value::Source("true")) if text_of(fields, &NAMES).is_none() => {}
            _ => shown.push(field),
        }
    }
    let (opening, closing) = entry(&shown, label.as_deref());
    Html { opening, closing: closing.into(), labels }
}

/// A component in running text. An empty one in a table is a mark, such as `<Check />`, and its name is all it says.
pub fn inline(tag: &Tag, is_in_row: bool) -> Html {
    let fields = &tag.attributes;
    let mut html = Html::default();
    if tag.kind == TagKind::Empty {
        let text = [&TITLES[..], &CODE, &["value"]].iter().find_map(|keys| text_of(fields, keys));
        let mark = is_in_row.then(|| text_of(fields, &["name", "icon"]).unwrap_or(tag.name));
        html.opening = escaped(text.or(mark).unwrap_or_default());
    } else if let Some(aside) = text_of(fields, &PROSE) {
        html.closing = format!(" ({})", escaped(aside));
    }
    if let Some(href) = text_of(fields, &LINKS) {
        html.opening.insert_str(0, &format!("<a href=\"{}\">", escaped(href)));
        html.closing.insert_str(0, "</a>");
    }
    html
}

/// The title in what follows an opening fence: `js title="a.js"`, or in a group of examples `python Python`.
pub fn code_title(info: &str, is_in_group: bool) -> Option<String> {
    let quoted = ["title=\"", "filename=\"", "tab=\""].iter().find_map(|key| info.split_once(key)?.1.split('"').next());
    let is_word = |word: &&str| !word.contains(['=', '{', '}']) && !matches!(*word, "lines" | "wrap" | "expandable");
    let title = match quoted {
        Some(title) => title.to_owned(),
        None if is_in_group => info.split_whitespace().skip(1).take_while(is_word).collect::<Vec<_>>().join(" "),
        None => return None,
    };
    (!title.is_empty()).then(|| format!("<p><b>{}</b></p>", escaped(&title)))
}

fn wrapper(tag: &Tag) -> Html {
    let attribute = |key| Some(format!(" {key}=\"{}\"", escaped(text_of(&tag.attributes, &[key])?)));
    let mut opening = format!("<{}", tag.name);
    opening.extend(["id", "class", "style"].into_iter().filter_map(attribute));
    if tag.attributes.iter().any(|(key, _)| *key == "hidden") {
        opening.push_str(" hidden");
    }
    opening.push('>');
    Html { opening, closing: format!("</{}>", tag.name), labels: Vec::new() }
}

/// The HTML before and after what a component or an object of its data holds.
fn entry(fields: &[&(&str, Value)], label: Option<&str>) -> (String, &'static str) {
    let find = |keys: &[&'static str]| {
        keys.iter().find_map(|&key| {
            Some((key, fields.iter().find(|field| field.0 == key).and_then(|field| scalar(&field.1))?))
        })
    };
    let title = find(&TITLES);
    let name = if title.is_none() { find(&NAMES) } else { None };
    let mut term = match (title.map(|(_, title)| title).or(label), name) {
        (Some(title), _) => escaped(title),
        (None, Some((_, name))) => format!("<code>{}</code>", escaped(name)),
        (None, None) => String::new(),
    };
    let mut facts = Vec::new();
    let mut body = String::new();
    for &(key, value) in fields {
        let is_used = title.or(name).is_some_and(|(used, _)| used == *key);
        if is_used || STYLES.split(' ').any(|style| style == *key) || key.contains(':') || key.starts_with("data-") {
            continue;
        }
        match (value, scalar(value)) {
            (Value::Source("false" | "null" | "undefined"), _) if *key != "default" => {}
            (Value::Source("true"), _) if *key != "default" => facts.push(escaped(key)),
            (Value::Text(href), _) if LINKS.contains(key) => {
                let text = if term.is_empty() { escaped(href) } else { term };
                term = format!("<a href=\"{}\">{text}</a>", escaped(href));
            }
            (Value::Text(code), _) if CODE.contains(key) => body.push_str(&format!("<pre>{}</pre>", escaped(code))),
            (Value::Text(text), _) if PROSE.contains(key) => body.push_str(&format!("<p>{}</p>", with_code(text))),
            (_, Some(text)) if PROSE.contains(key) => body.push_str(&format!("<p>{}</p>", without_tags(text))),
            (_, Some(text)) if *key == "type" => facts.push(escaped(text)),
            (_, Some(text)) => facts.push(format!("{}: {}", escaped(key), escaped(text))),
            (data, None) => body.push_str(&data_html(data)),
        }
    }
    let facts = facts.join(", ");
    let term = match (term.is_empty(), facts.is_empty()) {
        (true, true) => return (format!("<div>{body}"), "</div>"),
        (false, false) => format!("{term} ({facts})"),
        _ => term + &facts,
    };
    (format!("<dl><dt>{term}</dt><dd>{body}"), "</dd></dl>")
}

/// The rows that a component would have made a table or a row of cards from.
fn data_html(data: &Value) -> String {
    match data {
        Value::List(items) => {
            let items: String = items.iter().map(|item| format!("<li>{}</li>", data_html(item))).collect();
            format!("<ul>{items}</ul>")
        }
        Value::Object(fields) if fields.iter().all(|(_, value)| matches!(value, Value::Object(_))) => {
            let named = |(key, value): &(&str, Value)| match value {
                Value::Object(fields) => object_html(fields, Some(key)),
                _ => String::new(),
            };
            fields.iter().map(named).collect()
        }
        Value::Object(fields) => object_html(fields, None),
        Value::Text(text) => escaped(text),
        Value::Source(source) => without_tags(source),
    }
}

fn object_html(fields: &Fields, label: Option<&str>) -> String {
    let (opening, closing) = entry(&Vec::from_iter(fields), label);
    opening + closing
}

fn scalar<'a>(value: &'a Value) -> Option<&'a str> {
    match value {
        Value::Text(text) => Some(text),
        Value::Source(source) => Some(source),
        Value::List(_) | Value::Object(_) => None,
    }
}

fn text_of<'a>(fields: &'a Fields, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| scalar(&fields.iter().find(|(name, _)| name == key)?.1))
}

fn label_of<'a>(item: &'a Value) -> Option<&'a str> {
    match item {
        Value::Object(fields) => text_of(fields, &TITLES),
        item => scalar(item),
    }
}

/// A description, in which writers set code between backticks.
fn with_code(text: &str) -> String {
    let part = |(index, part)| if index % 2 == 1 { format!("<code>{}</code>", escaped(part)) } else { escaped(part) };
    text.split('`').enumerate().map(part).collect()
}

/// The text of JSX that is given as a value.
fn without_tags(source: &str) -> String {
    let Some(jsx) = source.trim_matches(['(', ')']).trim().strip_prefix('<') else { return escaped(source) };
    jsx.split('<')
        .map(|part| escaped(&part.split_once('>').map_or(part, |(_, text)| text).replace("{' '}", " ")))
        .collect()
}

/// Text that stays text both in HTML and, between inline tags, in Markdown.
fn escaped(text: &str) -> String {
    let mut html = String::with_capacity(text.len());
    for c in text.chars() {
        if matches!(c, '&' | '<' | '>' | '"' | '\n' | '|' | '*' | '_' | '`' | '[' | ']' | '\\' | '$' | '~') {
            html.push_str(&format!("&#{};", u32::from(c)));
        } else {
            html.push(c);
        }
    }
    html
}
