//! Which of several files are judged through others.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use forebay_read::Loaded;

/// For each file, the positions of the processes that use it as a subprocess, if it is no process
/// by itself. A file that could not be read has `None`.
pub fn callers(files: &[(&Path, Option<&Loaded>)]) -> Vec<Vec<usize>> {
    let identity = |file: &Path| file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let mut users: HashMap<PathBuf, Vec<usize>> = HashMap::new();
    for (position, (_, loaded)) in files.iter().enumerate() {
        for part in loaded.iter().flat_map(|loaded| &loaded.subprocess_files) {
            users.entry(identity(part)).or_default().push(position);
        }
    }
    let users: Vec<&[usize]> = (files.iter())
        .map(|(file, _)| users.get(&identity(file)).map_or(&[][..], Vec::as_slice))
        .collect();
    // A process lists its subprocesses at every depth, so those in between are not needed.
    let outermost = |nodes: &&[usize]| {
        nodes
            .iter()
            .copied()
            .filter(|&user| users[user].is_empty())
            .collect()
    };
    users.iter().map(outermost).collect()
}
