//! A YAML file in the form of a process.

use std::path::Path;
use std::sync::Arc;

use crate::error::Error;
use crate::form::{Document, NodeKeys};
use crate::text::Text;
use crate::tree;

/// A YAML process or an override file, parsed.
pub(super) struct Keys {
    pub document: Document,
    pub file: Arc<Path>,
}

impl Keys {
    pub fn parse(text: &Text) -> Result<Self, Error> {
        Ok(Self {
            document: tree::yaml(text)?.parse()?,
            file: text.file.clone(),
        })
    }

    /// Each node's name with its keys.
    pub fn nodes(&self) -> impl Iterator<Item = (&String, &NodeKeys)> {
        let nodes = self.document.nodes.0.iter();
        nodes.map(|(name, keys)| (&name.value.0, keys))
    }

    /// The names under `queues`.
    pub fn declared_queues(&self) -> impl Iterator<Item = &String> {
        self.document.queues.0.iter().map(|(name, _)| &name.value.0)
    }
}
