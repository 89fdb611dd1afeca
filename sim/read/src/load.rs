//! Reads one process, in the format that its file's name says.

use std::cell::RefCell;
use std::path::Path;

use forebay_model::Process;

use crate::assembly;
use crate::error::Error;
use crate::files::{Files, Store, ends_in, is_override_file};
use crate::loaded::{Loaded, Reading};
use crate::settings::{Counting, Settings};

#[cfg(feature = "stream")]
use crate::stream::load as load_stream;

/// Reads the process in a stream file or a YAML file, with no flags.
pub fn process(path: impl AsRef<Path>) -> Result<Process, Error> {
    Ok(load(path, &Settings::default())?.process)
}

/// Reads a stream file (`.strm`) with its playpen, or a YAML process.
pub fn load(path: impl AsRef<Path>, settings: &Settings) -> Result<Loaded, Error> {
    load_with(path, settings, &mut |_| {})
}

/// Like [`load`], and calls `progress` while it counts records.
pub fn load_with(
    path: impl AsRef<Path>,
    settings: &Settings,
    progress: &mut dyn FnMut(Counting<'_>),
) -> Result<Loaded, Error> {
    load_from(
        Files::new(Store::Disk, &RefCell::default()),
        path.as_ref(),
        settings,
        progress,
    )
}

/// Like [`load`], on files that are held in memory as pairs of a path and its text. The first is
/// the process. The disk is never touched.
pub fn from_texts(files: &[(&str, &str)], settings: &Settings) -> Result<Loaded, Error> {
    let (path, _) = files
        .first()
        .ok_or_else(|| Error::new("no file was given"))?;
    load_from(
        Files::new(Store::Memory(files), &RefCell::default()),
        Path::new(path),
        settings,
        &mut |_| {},
    )
}

/// Reads a YAML process from its text.
pub fn from_yaml(text: &str) -> Result<Loaded, Error> {
    from_texts(&[("process.yaml", text)], &Settings::default())
}

pub(crate) fn load_from(
    files: Files<'_>,
    path: &Path,
    settings: &Settings,
    progress: &mut dyn FnMut(Counting<'_>),
) -> Result<Loaded, Error> {
    if is_override_file(path) {
        let message = format!(
            "{} overrides a stream file, and is no process itself",
            path.display()
        );
        return Err(Error::new(message).help("name the `.strm` file beside it".to_owned()));
    }
    let mut loaded = match ends_in(path, ".strm") {
        true => load_stream(files, path, settings, progress)?,
        false => assembly::load_yaml(files, path, settings)?,
    };
    loaded.reading = matches!(files.store, Store::Disk).then(|| Reading {
        file: path.to_owned(),
        settings: settings.clone(),
        seen: files.seen.take(),
    });
    Ok(loaded)
}

#[cfg(not(feature = "stream"))]
fn load_stream(
    _: Files<'_>,
    path: &Path,
    _: &Settings,
    _: &mut dyn FnMut(Counting<'_>),
) -> Result<Loaded, Error> {
    let message = format!(
        "{} is a stream file, which this build cannot read",
        path.display()
    );
    Err(Error::new(message).help("turn on the feature `stream` of `forebay-read`".to_owned()))
}
