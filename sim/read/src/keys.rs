//! A YAML file in the form of a process.

use std::path::Path;
use std::sync::Arc;

use crate::error::Error;
use crate::form::{self, Document, Mention, NodeKeys};
use crate::text::Text;
use crate::tree::{self, Shape, Value};

/// A YAML process or an override file, parsed.
pub(super) struct Keys {
    pub document: Document,
    pub file: Arc<Path>,
}

impl Keys {
    pub fn parse(text: &Text) -> Result<Self, Error> {
        let mut root = tree::yaml(text)?;
        // These keys are the author's own, and a home for anchors.
        let is_read = |(key, _): &&(Value, _)| !key.text().to_lowercase().starts_with("x-");
        root.shape = Shape::Map(root.entries()?.iter().filter(is_read).cloned().collect());
        Ok(Self {
            document: root.parse()?,
            file: text.file.clone(),
        })
    }

    /// Each node's name with its keys.
    pub fn nodes(&self) -> impl Iterator<Item = (&String, &NodeKeys)> {
        let nodes = self.document.nodes.0.iter();
        nodes.map(|(name, keys)| (&name.value.0, keys))
    }

    /// Each scripted node's name with the names in its script.
    pub fn scripts(&self) -> impl Iterator<Item = (&String, Vec<Mention<'_>>)> {
        self.nodes()
            .filter_map(|(name, keys)| Some((name, form::mentions(keys.script.as_ref()?))))
    }

    /// The names under `queues`.
    pub fn declared_queues(&self) -> impl Iterator<Item = &String> {
        self.document.queues.0.iter().map(|(name, _)| &name.value.0)
    }
}
