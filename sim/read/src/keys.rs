//! A YAML file in the form of a process.

use std::path::Path;
use std::sync::Arc;

use crate::error::Error;
use crate::form::{self, Document, Mention, NodeKeys};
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
