//! The files that a process is read from: on disk, or in memory.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use crate::error::Error;
use crate::limits;
use crate::memo::Memo;
use crate::spaces::OddSpace;
use crate::text::Text;

#[derive(Clone, Copy)]
pub(super) enum Store<'a> {
    Disk,
    Memory(&'a [(&'a str, &'a str)]),
}

/// The files that were read for one process.
#[derive(Clone, Debug, Default)]
pub(super) struct Seen {
    /// Those that were opened, or looked for and found.
    pub found: BTreeSet<PathBuf>,
    /// Those that were searched for a subprocess, by the folder and the depth of the search.
    pub searched: BTreeMap<(PathBuf, usize), Arc<[PathBuf]>>,
    /// The first of each YAML or JSON file that has any.
    pub odd_spaces: BTreeMap<PathBuf, OddSpace>,
}

#[derive(Clone, Copy)]
pub(super) struct Files<'a> {
    pub store: Store<'a>,
    /// These take the place of the store's files, and may add to them.
    pub edited: &'a [(&'a Path, &'a [u8])],
    pub seen: &'a RefCell<Seen>,
    pub memo: &'a Memo,
}

impl<'a> Files<'a> {
    pub fn new(store: Store<'a>, seen: &'a RefCell<Seen>, memo: &'a Memo) -> Self {
        Self {
            store,
            edited: &[],
            seen,
            memo,
        }
    }

    /// For a question whose files need not be noted.
    pub fn on_disk<T>(memo: &Memo, ask: impl FnOnce(Files<'_>) -> T) -> T {
        ask(Files::new(Store::Disk, &RefCell::default(), memo))
    }

    /// The file's bytes, and their number.
    pub fn open(self, path: &Path) -> io::Result<(Box<dyn Read + 'a>, u64)> {
        self.seen.borrow_mut().found.insert(path.to_owned());
        if let Some(bytes) = self.in_memory(path) {
            return Ok((Box::new(bytes), bytes.len() as u64));
        }
        let Store::Disk = self.store else {
            return Err(io::ErrorKind::NotFound.into());
        };
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        Ok((Box::new(file), length))
    }

    fn in_memory(self, path: &Path) -> Option<&'a [u8]> {
        self.held()
            .find(|&(held, _)| held == path)
            .map(|(_, bytes)| bytes)
    }

    fn held(self) -> impl Iterator<Item = (&'a Path, &'a [u8])> {
        let stored = match self.store {
            Store::Disk => &[],
            Store::Memory(files) => files,
        };
        let stored = stored
            .iter()
            .map(|&(name, text)| (Path::new(name), text.as_bytes()));
        self.edited.iter().copied().chain(stored)
    }

    fn is_on_disk(self) -> bool {
        matches!(self.store, Store::Disk)
    }

    pub fn bytes(self, path: &Path, most_bytes: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.open(path)
            .and_then(|(file, _)| file.take(most_bytes as u64 + 1).read_to_end(&mut bytes))
            .map_err(|why| Error::new(format!("cannot read {}: {why}", path.display())))?;
        if bytes.len() > most_bytes {
            let message = format!("the file is over the limit of {} MiB", most_bytes >> 20);
            return Err(Error::at(&Text::new(path, String::new()).start(), message));
        }
        Ok(bytes)
    }

    pub fn text(self, path: &Path, most_bytes: usize) -> Result<Text, Error> {
        let bytes = self.bytes(path, most_bytes)?;
        let text = Text::new(path, encoding_rs::UTF_8.decode(&bytes).0.into_owned());
        // The YAML parser takes a NUL for the end of the file, and would lose the rest.
        match text.body.find('\0') {
            Some(at) => Err(Error::at(
                &text.place(at..at),
                "the file holds a NUL byte, so it is not text",
            )
            .help("save it as UTF-8".to_owned())),
            None => Ok(text),
        }
    }

    /// The text of a YAML or JSON file that the process is read from.
    pub fn document(self, path: &Path) -> Result<Text, Error> {
        let text = self.text(path, limits::YAML_BYTES)?;
        let odd = OddSpace::first_in(&text).map(|odd| (path.to_owned(), odd));
        self.seen.borrow_mut().odd_spaces.extend(odd);
        Ok(text)
    }

    pub fn is_file(self, path: &Path) -> bool {
        let is_file = self.in_memory(path).is_some() || (self.is_on_disk() && path.is_file());
        self.seen
            .borrow_mut()
            .found
            .extend(is_file.then(|| path.to_owned()));
        is_file
    }

    /// The names of the files and folders in a folder. None where it cannot be listed.
    pub fn names_in(self, folder: &Path) -> Vec<OsString> {
        match self.store {
            Store::Disk => {
                let entries = or_here(folder).read_dir().into_iter().flatten().flatten();
                let names = entries.map(|entry| entry.file_name());
                names.take(limits::FOLDER_ENTRIES).collect()
            }
            Store::Memory(files) => files
                .iter()
                .filter_map(|(name, _)| Path::new(name).strip_prefix(folder).ok()?.iter().next())
                .map(OsString::from)
                .collect(),
        }
    }

    /// What is equal for all paths to one file.
    pub fn identity(self, path: &Path) -> PathBuf {
        match self.store {
            Store::Disk => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
            Store::Memory(_) => path.to_owned(),
        }
    }

    pub fn is_folder(self, path: &Path) -> bool {
        self.held()
            .any(|(file, _)| folder_of(file).starts_with(path))
            || (self.is_on_disk() && path.is_dir())
    }

    /// The folder and those above it, nearest first, spelt the way the user began.
    pub fn upwards(self, folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let levels = match self.store {
            Store::Disk => {
                std::path::absolute(or_here(folder)).map_or(1, |path| path.components().count())
            }
            Store::Memory(_) => folder.components().count() + 1,
        };
        let up = |folder: &PathBuf| {
            Some(match folder.components().next_back() {
                Some(Component::Normal(_)) => folder_of(folder).to_owned(),
                _ => folder.join(".."),
            })
        };
        std::iter::successors(Some(folder.to_owned()), up).take(levels)
    }

    /// The files down to `depth` levels below the folder, sorted, without hidden ones and builds.
    pub fn below(self, folder: &Path, depth: usize) -> Result<Vec<PathBuf>, Error> {
        let mut found = match self.store {
            Store::Disk => walk(folder, depth)?,
            Store::Memory(files) => {
                let is_below = |path: &PathBuf| {
                    path.strip_prefix(folder)
                        .is_ok_and(|rest| rest.components().count() <= depth)
                };
                files
                    .iter()
                    .map(|(name, _)| PathBuf::from(name))
                    .filter(is_below)
                    .collect()
            }
        };
        found.sort();
        Ok(found)
    }
}

fn is_build(entry: &DirEntry) -> bool {
    entry.file_type().is_dir()
        && (entry.file_name() == "node_modules" || entry.path().join("CACHEDIR.TAG").exists())
}

/// The files below a folder on disk as far as they can be listed, sorted, with those that are hidden
/// or behind a link. Builds and git's own files are left out.
pub(super) fn with_hidden_ones(folder: &Path) -> Vec<PathBuf> {
    let is_wanted =
        |entry: &DirEntry| entry.depth() == 0 || !(entry.file_name() == ".git" || is_build(entry));
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let entries = walk
        .into_iter()
        .filter_entry(is_wanted)
        .take(limits::FOLDER_ENTRIES);
    let files = entries
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files.map(DirEntry::into_path).collect()
}

fn walk(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, Error> {
    let root = or_here(folder);
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
        entry.depth() == 0 || !(is_hidden || is_build(entry))
    };
    let cannot_list = |why: String| Error::new(format!("cannot list {}: {why}", root.display()));
    let mut found = Vec::new();
    for (seen, entry) in WalkDir::new(root)
        .max_depth(depth)
        .into_iter()
        .filter_entry(is_wanted)
        .enumerate()
    {
        if seen > limits::FOLDER_ENTRIES {
            return Err(cannot_list(format!(
                "it holds over {} files",
                limits::FOLDER_ENTRIES
            )));
        }
        let entry = entry.map_err(|why| cannot_list(why.to_string()))?;
        if let Some(rest) = entry
            .path()
            .strip_prefix(root)
            .ok()
            .filter(|_| entry.path().is_file())
        {
            found.push(folder.join(rest));
        }
    }
    Ok(found)
}

pub(super) fn or_here(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() {
        Path::new(".")
    } else {
        folder
    }
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

pub(super) fn stem(file: &Path) -> String {
    file.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Whether the path ends in this lower-case text, whatever its own letter case.
pub(super) fn ends_in(file: &Path, suffix: &str) -> bool {
    file.to_string_lossy().to_lowercase().ends_with(suffix)
}

/// What follows a stream file's stem in the name of its override file.
pub(super) const OVERRIDE_SUFFIXES: [&str; 2] = [".forebay.yaml", ".forebay.yml"];

pub(super) fn is_override_file(path: &Path) -> bool {
    OVERRIDE_SUFFIXES.iter().any(|suffix| ends_in(path, suffix))
}
