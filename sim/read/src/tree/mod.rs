//! YAML and JSON as one tree whose every value knows its place.

mod de;
mod hints;
mod json;
mod value;
mod yaml;

pub(crate) use de::At;
pub(crate) use json::parse as json;
pub(crate) use yaml::parse as yaml;

pub(crate) use value::{Shape, Value};
