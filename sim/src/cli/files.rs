//! The files that a command writes.

use std::path::Path;

use super::failure::Failure;

pub const PROCESS_EXTENSIONS: &[&str] = &["strm", "yaml", "yml"];

/// Writes a file that the user asked for, but never over a process: a flag's value is easily
/// taken for the command's argument.
pub fn save(path: &Path, text: &str, process_file: &Path) -> Result<(), Failure> {
    let same = path
        .canonicalize()
        .is_ok_and(|path| process_file.canonicalize().is_ok_and(|own| own == path));
    if same || has_extension(path, &["strm"]) {
        return Err(Failure::cannot(
            "write",
            path,
            "it names a process, which would be lost",
        ));
    }
    std::fs::write(path, text).map_err(|error| Failure::cannot("write", path, error))
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        extensions
            .iter()
            .any(|other| own.eq_ignore_ascii_case(other))
    })
}
