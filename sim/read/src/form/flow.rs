//! YAML on one line, as people write a node. serde_yaml writes only blocks.

use serde_json::Value as Json;

/// YAML wants a `?` before a key of over 1,024 characters.
pub(crate) const LONGEST_KEY: usize = 1_000;

pub(crate) fn value(json: &Json) -> String {
    match json {
        Json::String(text) => scalar(text),
        Json::Array(items) => {
            let items: Vec<String> = items.iter().map(value).collect();
            format!("[{}]", items.join(", "))
        }
        Json::Object(keys) => {
            let pair = |(key, json): (&String, _)| match scalar(key) {
                key if key.len() > LONGEST_KEY => format!("? {key} : {}", value(json)),
                key => format!("{key}: {}", value(json)),
            };
            let pairs: Vec<String> = keys.iter().map(pair).collect();
            format!("{{{}}}", pairs.join(", "))
        }
        other => other.to_string(),
    }
}

/// The same, but an item of a list that has one key goes without its braces, as steps are usually written.
pub(crate) fn terse(json: &Json) -> String {
    match json {
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(item)).join(", ")),
        Json::Object(keys) if keys.keys().all(|key| key.len() <= LONGEST_KEY) => {
            format!(
                "{{{}}}",
                Vec::from_iter(keys.iter().map(|(key, value)| entry(key, value))).join(", ")
            )
        }
        other => value(other),
    }
}

pub(crate) fn item(json: &Json) -> String {
    match json.as_object().map(Vec::from_iter).as_deref() {
        Some(&[(key, own)]) => entry(key, own),
        _ => terse(json),
    }
}

pub(crate) fn entry(key: &str, json: &Json) -> String {
    format!("{}: {}", scalar(key), terse(json))
}

/// The text bare where every reader of YAML takes it for that text, and else in quotes.
pub fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "_-./".contains(c));
    // serde_yaml knows which words would pass for a number, a truth value or null.
    if is_word && serde_yaml::to_string(text).is_ok_and(|yaml| yaml.trim_end() == text) {
        return text.to_owned();
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\'' => c.to_string(),
        _ if c.escape_debug().len() > 1 => match u32::from(c) {
            code @ ..=0xffff => format!("\\u{code:04x}"),
            code => format!("\\U{code:08x}"),
        },
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
