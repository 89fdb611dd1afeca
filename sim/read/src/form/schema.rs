//! The form as a JSON Schema.

use serde_json::Value as Json;

use super::document::Document;

/// The JSON Schema of a YAML process and of a stream file's override file, for editors.
pub fn schema() -> String {
    let mut schema = schemars::generate::SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<Document>()
        .to_value();
    forbid_null(&mut schema);
    format!("{schema:#}\n")
}

/// schemars lets an optional key be null, but here a key without a value is an error.
pub(crate) fn forbid_null(schema: &mut Json) {
    match schema {
        Json::Array(items) => {
            items.retain(|item| item != "null" && item["type"] != "null");
            items.iter_mut().for_each(forbid_null);
        }
        Json::Object(keys) => {
            // An arm has a key of this name too, whose schema has a description.
            keys.retain(|key, value| key != "default" || value.get("description").is_some());
            keys.values_mut().for_each(forbid_null);
        }
        _ => {}
    }
}
