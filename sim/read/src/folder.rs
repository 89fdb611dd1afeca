//! Finds the processes in a folder.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::files::{Files, Store, ends_in, is_override_file};
use crate::tree::Shape;
use crate::{limits, tree, words};

/// The stream files and YAML processes in a folder and below it, sorted. Hidden folders and those
/// of builds are left out.
pub fn find_processes(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    let mut found =
        Files::new(Store::Disk, &Default::default()).below(folder.as_ref(), usize::MAX)?;
    found.retain(|path| ends_in(path, ".strm") || is_yaml_process(path));
    Ok(found)
}

/// A broken process must count as one, or a check of its folder would pass without it.
pub(super) fn is_yaml_process(path: &Path) -> bool {
    if !(ends_in(path, ".yaml") || ends_in(path, ".yml")) || is_override_file(path) {
        return false;
    }
    let Ok(text) = Files::new(Store::Disk, &Default::default()).text(path, limits::YAML_BYTES)
    else {
        return true;
    };
    let Ok(root) = tree::yaml(&text) else {
        return text
            .body
            .lines()
            .any(|line| line.to_lowercase().starts_with("nodes:"));
    };
    let has_nodes = |nodes: &tree::Value| {
        nodes
            .entries()
            .is_ok_and(|nodes| nodes.iter().any(|(_, node)| is_a_node(node)))
    };
    root.entries().is_ok_and(|keys| {
        keys.iter()
            .any(|(key, nodes)| words::distance(key.text(), "nodes") <= 1 && has_nodes(nodes))
    })
}

fn is_a_node(node: &tree::Value) -> bool {
    // Other tools have a key `script` too, but theirs holds lines for a shell.
    let has_steps = |script: &tree::Value| match &script.shape {
        Shape::Map(_) => true,
        Shape::List(steps) => steps.iter().any(|step| matches!(step.shape, Shape::Map(_))),
        Shape::Empty | Shape::Text(_) => false,
    };
    node.entries().is_ok_and(|keys| {
        keys.iter()
            .any(|(key, value)| match key.text().to_lowercase().as_str() {
                "in" | "out" => true,
                "script" => has_steps(value),
                _ => false,
            })
    })
}
