//! A process as YAML, with a line for each declaration and each step.

use forebay_model::process::Rows;
use forebay_model::{Node, Process};
use serde_json::Value as Json;

use crate::form::{Document, flow};

/// The process in the YAML form. Reading that gives the same process, places aside.
pub fn to_yaml(process: &Process) -> String {
    let mut yaml = String::new();
    // A source that was added has to be written out once it has a size.
    let is_sized = |source: &Node| source.rows != Rows::Any;
    let declared = (process.added_sources().iter().any(is_sized))
        .then(|| process.to_draft().build().expect("it was built before"));
    block(
        &mut yaml,
        &Document::keys_of(declared.as_ref().unwrap_or(process)),
        0,
    );
    yaml
}

fn block(yaml: &mut String, keys: &Json, depth: usize) {
    let indent = "  ".repeat(depth);
    for (key, value) in keys.as_object().into_iter().flatten() {
        *yaml += &match flow::scalar(key) {
            key if key.len() > flow::LONGEST_KEY => format!("{indent}? {key}\n{indent}:"),
            key => format!("{indent}{key}:"),
        };
        let has_lines = match depth {
            0 => key != "system",
            _ => value["script"].get(0).is_some(),
        };
        match value {
            Json::Object(_) if has_lines => {
                yaml.push('\n');
                block(yaml, value, depth + 1);
            }
            Json::Array(steps) if key == "script" => {
                yaml.push('\n');
                yaml.extend(
                    steps
                        .iter()
                        .map(|step| format!("{indent}  - {}\n", flow::value(step))),
                );
            }
            _ => *yaml += &format!(" {}\n", flow::value(value)),
        }
    }
}
