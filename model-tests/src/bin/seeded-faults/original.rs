//! Reads the tree that the copy is made from.

use std::fs;
use std::path::Path;

use crate::error::Result;

/// The workspace that holds the shipped queue.
const ORIGINAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The text of a file of the original.
pub fn read(path: &str) -> Result<String> {
    let text = fs::read_to_string(Path::new(ORIGINAL).join(path));
    Ok(text.map_err(|error| format!("{path}: {error}"))?)
}

/// The original's sources and manifests under `folder`, as sorted paths.
pub fn files(folder: &str) -> Result<Vec<String>> {
    files_in(Path::new(ORIGINAL), folder)
}

pub fn files_in(tree: &Path, folder: &str) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(tree.join(folder))? {
        let entry = entry?;
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            found.extend(files_in(tree, &path)?);
        } else if [".rs", ".toml", ".md"]
            .iter()
            .any(|end| path.ends_with(end))
        {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
