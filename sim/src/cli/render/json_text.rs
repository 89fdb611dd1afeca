//! JSON as text that a terminal shows as it is.

use forebay_model::words::acts;
use serde_json::Value;

pub fn to_text(value: &Value) -> String {
    harmless(&format!("{value:#}\n"))
}

/// JSON text, with every character that a terminal would act on escaped.
pub fn harmless(json: &str) -> String {
    let mut text = String::new();
    for c in json.chars() {
        // Only line breaks stand outside strings, and all that act lie in the basic plane.
        if c != '\n' && acts(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}

/// Adds the keys of one object to another.
pub fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}
