//! YAML and JSON as one tree whose every value knows its place.

mod de;
mod hints;
mod json;
mod value;
mod yaml;

pub(crate) use de::At;
pub use json::fault as json_fault;
pub(crate) use json::{parse as json, refuse_comments};
pub(crate) use yaml::parse as yaml;

pub(crate) use value::{Shape, Value};
