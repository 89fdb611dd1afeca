//! A YAML file in the form of a process.

use std::path::Path;
use std::sync::Arc;

use crate::error::Error;
use crate::form::Document;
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
}
