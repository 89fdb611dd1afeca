//! Reads one process, in the format that its file's name says.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::path::Path;

use forebay_model::Process;

use crate::assembly;
use crate::error::Error;
use crate::files::{Files, Store, ends_in, is_override_file};
use crate::loaded::{Loaded, Reading};
use crate::memo::Memo;
use crate::settings::{Counting, Progress, Settings};
use crate::spaces::OddSpace;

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
    Loader::new(settings.clone()).load(path.as_ref(), &mut |counting| {
        progress(counting);
        ControlFlow::Continue(())
    })
}

/// Reads many processes, and what they share only once. Their files must not change meanwhile.
pub struct Loader {
    settings: Settings,
    memo: Memo,
}

impl Loader {
    /// Every process gets these settings.
    pub fn new(settings: Settings) -> Self {
        let memo = Memo::default();
        Self { settings, memo }
    }

    /// Like [`load_with`]. A source whose count `progress` stops may have any size.
    pub fn load(&self, path: &Path, progress: &mut Progress<'_>) -> Result<Loaded, Error> {
        Files::on_disk(&self.memo, |files| {
            load_from(files, path, &self.settings, progress)
        })
    }

    /// Whether a file is no process by itself, and may be among [`Loaded::subprocess_files`].
    #[cfg(feature = "stream")]
    pub fn is_only_a_part(&self, path: &Path) -> bool {
        Files::on_disk(&self.memo, |files| {
            crate::stream::definitions::is_only_a_part(files, path)
        })
    }
}

/// Like [`load`], on files that are held in memory as pairs of a path and its text. The first is
/// the process. The disk is never touched.
pub fn from_texts(files: &[(&str, &str)], settings: &Settings) -> Result<Loaded, Error> {
    let (path, _) = files
        .first()
        .ok_or_else(|| Error::new("no file was given"))?;
    load_from(
        Files::new(Store::Memory(files), &RefCell::default(), &Memo::default()),
        Path::new(path),
        settings,
        &mut |_| ControlFlow::Continue(()),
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
    progress: &mut Progress<'_>,
) -> Result<Loaded, Error> {
    if is_override_file(path) {
        let message = format!(
            "{} overrides a stream file, and is no process itself",
            path.display()
        );
        return Err(Error::new(message).help("name the `.strm` file beside it".to_owned()));
    }
    let loaded = match ends_in(path, ".strm") {
        true => load_stream(files, path, settings, progress),
        false => assembly::load_yaml(files, path, settings),
    };
    let seen = files.seen.take();
    // The error that such a space leads to may lie lines away, and makes no sense to the eye.
    let mut loaded = loaded.map_err(|error| {
        let odd = (error.place.as_ref()).and_then(|place| seen.odd_spaces.get(&*place.file));
        odd.map_or(error, OddSpace::error)
    })?;
    let warnings = seen.odd_spaces.values().map(OddSpace::warning);
    loaded.remarks.splice(..0, warnings);
    loaded.reading = matches!(files.store, Store::Disk).then(|| Reading {
        file: path.to_owned(),
        settings: settings.clone(),
        seen,
        memo: files.memo.clone(),
    });
    Ok(loaded)
}

#[cfg(not(feature = "stream"))]
fn load_stream(
    _: Files<'_>,
    path: &Path,
    _: &Settings,
    _: &mut Progress<'_>,
) -> Result<Loaded, Error> {
    let message = format!(
        "{} is a stream file, which this build cannot read",
        path.display()
    );
    Err(Error::new(message).help("turn on the feature `stream` of `forebay-read`".to_owned()))
}
