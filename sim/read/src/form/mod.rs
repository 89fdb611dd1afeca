//! The YAML form of a process. These types read it, write it, and give its JSON Schema, where
//! their doc comments are what an editor shows.

mod document;
pub(crate) mod flow;
mod node;
mod scalars;
mod script;
mod service;
mod shapes;

pub(crate) use node::{Names, NodeKeys, PassesWord, ReadWord, WriteWord, names};
pub(crate) use scalars::{Count, CountOrAll, Length, Limit, Share};

mod schema;
pub(crate) use document::{Document, SystemKeys, line, stated};
pub use scalars::bytes;
pub use schema::schema;

pub(crate) use script::{
    Mention, Role, Surroundings, Unlisted, mentions, which_end, write as script_keys,
};
