//! The files that a command writes.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::failure::Failure;

pub const PROCESS_EXTENSIONS: &[&str] = &["strm", "yaml", "yml"];

/// Refuses an output that is one of the command's `inputs`, under any name or link, or a stream file:
/// a flag's value is easily taken for the command's argument.
pub fn spare<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    // Comparing opens both files, which on a pipe would wait.
    let is_same = |input: &&Path| {
        output.is_file()
            && input.is_file()
            && same_file::is_same_file(output, input).unwrap_or(false)
    };
    let why = match inputs.into_iter().find(is_same) {
        Some(input) if !has_extension(input, PROCESS_EXTENSIONS) => {
            format!("it is the input {}, which would be lost", input.display())
        }
        None if !has_extension(output, &["strm"]) => return Ok(()),
        _ => "it names a process, which would be lost".into(),
    };
    Err(Failure::cannot("write", output, why).help("name another file"))
}

/// Writes a file that the user asked for, whole or not at all.
pub fn save<'a>(
    path: &Path,
    text: &str,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    spare(path, inputs)?;
    replace(path, text).map_err(|error| Failure::cannot("write", path, error))
}

/// Whether two outputs would land in one file, which need not exist yet.
pub fn are_one(first: &Path, second: &Path) -> bool {
    let landing = |path: &Path| {
        let path = path
            .canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()?;
        Some((
            path.parent()?.canonicalize().ok()?,
            path.file_name()?.to_owned(),
        ))
    };
    (first.is_file() || !first.exists())
        && landing(first).is_some_and(|path| Some(path) == landing(second))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let old = path.metadata().ok();
    // A device such as /dev/stdout is not replaced, and neither is a link to a file that is yet to come.
    if old.as_ref().map_or(path.is_symlink(), |old| !old.is_file()) {
        return fs::write(path, text);
    }
    let path = match old {
        // This fails on a file that the user may not write.
        Some(_) => fs::File::options()
            .append(true)
            .open(path)
            .and_then(|_| path.canonicalize())?,
        None => std::path::absolute(path)?,
    };
    let create = |path: &Path| fs::File::create_new(path);
    let mut new = tempfile::Builder::new()
        .prefix(".forebay")
        .make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file_mut().write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(path).map(drop).map_err(|failed| failed.error)
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| {
        extensions
            .iter()
            .any(|other| extension.eq_ignore_ascii_case(other))
    })
}
