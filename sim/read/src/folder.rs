//! Finds the processes in a folder, and the files there that only look like one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::files::{self, Files, OVERRIDE_SUFFIXES, ends_in, is_override_file};
use crate::tree::Shape;
use crate::{limits, tree, words};

/// A file of another type is only looked into if it is this small, which spares the data.
const BYTES_LOOKED_INTO: usize = 64 << 10;

/// The stream files, and the processes in YAML or JSON, in a folder and below it, sorted. Hidden
/// folders and those of builds are left out.
pub fn find_processes(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    let mut found = on_disk(|files| files.below(folder.as_ref(), usize::MAX))?;
    found.retain(|path| ends_in(path, ".strm") || is_a_process(path));
    Ok(found)
}

/// The files in a folder and below it that look like a process or an override file, but that neither
/// are among its `processes` nor belong to one.
#[doc(hidden)]
pub fn find_skipped(folder: &Path, processes: &[PathBuf]) -> Vec<PathBuf> {
    let lower = |path: &Path| path.to_string_lossy().to_lowercase();
    let taken: HashSet<String> = processes.iter().map(|path| lower(path)).collect();
    let mut found = files::with_hidden_ones(folder);
    found.retain(|path| {
        let name = lower(path);
        match OVERRIDE_SUFFIXES
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix))
        {
            Some(stem) => !taken.contains(&format!("{stem}.strm")),
            None => !taken.contains(&name) && looks_like_a_process(path),
        }
    });
    found
}

fn on_disk<T>(read: impl FnOnce(Files<'_>) -> T) -> T {
    Files::on_disk(&Default::default(), read)
}

/// A broken process must count as one, or a check of its folder would pass without it.
fn is_a_process(path: &Path) -> bool {
    let is_json = ends_in(path, ".json");
    if !(is_json || ends_in(path, ".yaml") || ends_in(path, ".yml")) || is_override_file(path) {
        return false;
    }
    let Ok(text) = on_disk(|files| files.text(path, limits::YAML_BYTES)) else {
        // A JSON file of that size is data.
        return !is_json;
    };
    let has_key = |key: &&str| text.body.to_lowercase().contains(&format!("\"{key}\""));
    if is_json && !["in", "out", "script"].iter().any(has_key) {
        return false;
    }
    let Ok(root) = tree::yaml(&text) else {
        let mut lines = text.body.lines();
        return has_key(&"nodes") || lines.any(|line| line.to_lowercase().starts_with("nodes:"));
    };
    root.entries().is_ok_and(|keys| {
        keys.iter()
            .any(|(key, nodes)| words::distance(key.text(), "nodes") <= 1 && has_nodes(nodes))
    })
}

/// Whether it is named like a stream file, or has nodes at its top level or under any key there.
fn looks_like_a_process(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_stream_ending = |part: &str| matches!(part.trim_end_matches('~'), "strm" | "stream");
    if name.split('.').skip(1).any(is_stream_ending) || is_a_process(path) {
        return true;
    }
    let text = on_disk(|files| files.text(path, BYTES_LOOKED_INTO));
    let Ok(root) = text.and_then(|text| tree::yaml(&text)) else {
        return false;
    };
    let is_section = |(key, nodes): &(tree::Value, tree::Value)| match &nodes.shape {
        Shape::Map(nodes) if key.text() == "nodes" => nodes
            .iter()
            .any(|(_, node)| matches!(node.shape, Shape::Map(_))),
        Shape::List(nodes) => nodes.iter().any(is_a_node),
        _ => has_nodes(nodes),
    };
    has_nodes(&root) || root.entries().is_ok_and(|keys| keys.iter().any(is_section))
}

fn has_nodes(nodes: &tree::Value) -> bool {
    (nodes.entries()).is_ok_and(|nodes| nodes.iter().any(|(_, node)| is_a_node(node)))
}

fn is_a_node(node: &tree::Value) -> bool {
    node.entries().is_ok_and(|keys| {
        keys.iter()
            .any(|(key, value)| match key.text().to_lowercase().as_str() {
                "in" | "out" => true,
                "script" => has_steps(value),
                _ => false,
            })
    })
}

/// Other tools have a key `script` too, but theirs holds lines for a shell.
fn has_steps(script: &tree::Value) -> bool {
    match &script.shape {
        Shape::Map(_) => true,
        Shape::List(steps) => steps.iter().any(has_steps),
        Shape::Empty | Shape::Text(_) => false,
    }
}
