//! Override files that look meant for a stream file, and that are not read for it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use forebay_model::process::Place;

use crate::files::{Files, OVERRIDE_SUFFIXES, folder_of, stem};
use crate::keys::Keys;
use crate::limits;
use crate::remark::Remark;
use crate::words::{distance, nearest};

/// What may follow the word `forebay` in the name of such a file. A report may have another ending.
const ENDINGS: [&str; 5] = ["yaml", "yml", "txt", "strm", "override"];

pub(super) struct Search<'a> {
    pub stream: &'a Path,
    /// The process's name, which may not be the file's stem.
    pub process: &'a str,
    /// The override file that is read, or would be.
    pub read: &'a Path,
    /// Where else in the playpen one might be put.
    pub folders: Vec<&'a Path>,
    /// The files of the subprocesses, whose own override files do not apply.
    pub subprocesses: Vec<&'a Path>,
}

impl Search<'_> {
    pub fn warnings(&self, files: Files<'_>, at: &Place) -> Vec<(PathBuf, Remark)> {
        let mut strays: BTreeSet<PathBuf> = BTreeSet::new();
        for folder in self.folders.iter().copied().chain([folder_of(self.stream)]) {
            let near = (files.memo).once(folder.to_owned(), || Candidates::of(files, folder));
            let meant = near
                .ownerless
                .iter()
                .filter(|(_, stem)| self.is_meant_by(stem));
            strays.extend(meant.map(|(file, _)| file.clone()));
            let alike = near.named_after(&stem(self.stream).to_lowercase());
            strays.extend(alike.filter(|file| only_overrides(files, file)).cloned());
        }
        for file in &self.subprocesses {
            let names = OVERRIDE_SUFFIXES.iter().map(|suffix| stem(file) + suffix);
            strays.extend(names.filter_map(|name| files.find_file(folder_of(file), &name)));
        }
        let warning = |stray: PathBuf| {
            let message = format!(
                "{} is not read for this process, whose override file is {}",
                stray.display(),
                self.read.display()
            );
            (
                stray,
                Remark::warning("ignored-override", Some(at), message),
            )
        };
        strays.into_iter().map(warning).collect()
    }

    fn is_meant_by(&self, stated: &str) -> bool {
        stated.is_empty() || nearest(stated, [&stem(self.stream), self.process]).is_some()
    }
}

/// The files of a folder that might be meant for some stream file.
struct Candidates {
    /// Those nearly named like an override file that no stream file reads, with their stems.
    ownerless: Vec<(PathBuf, String)>,
    /// The YAML files, with their names in lower case.
    yaml: BTreeSet<(String, PathBuf)>,
}

impl Candidates {
    fn of(files: Files<'_>, folder: &Path) -> Self {
        let (mut ownerless, mut yaml) = (Vec::new(), BTreeSet::new());
        for name in files.names_in(folder) {
            let (file, name) = (folder.join(&name), name.to_string_lossy());
            let lower = name.to_lowercase();
            if let Some(stem) = stated_stem(&lower).filter(|_| !has_an_owner(files, folder, &name))
            {
                ownerless.push((file.clone(), stem));
            }
            if lower.ends_with(".yaml") || lower.ends_with(".yml") {
                yaml.insert((lower, file));
            }
        }
        Self { ownerless, yaml }
    }

    /// Those named `STEM.yaml`, or that with other words before its ending.
    fn named_after(&self, stem: &str) -> impl Iterator<Item = &PathBuf> + use<'_> {
        let (start, proper) = (format!("{stem}."), format!("{stem}.forebay."));
        (self.yaml.range((start.clone(), PathBuf::new())..))
            .take_while(move |(name, _)| name.starts_with(&start))
            .filter(move |(name, _)| !name.starts_with(&proper))
            .map(|(_, file)| file)
    }
}

/// The stem of a name that is nearly `STEM.forebay.yaml`. It may be empty.
fn stated_stem(name: &str) -> Option<String> {
    let words: Vec<&str> = name
        .split(['.', '-', '_', ' '])
        .filter(|word| !word.is_empty())
        .collect();
    let is_forebay =
        |word: &&str| word.len().abs_diff("forebay".len()) <= 1 && distance(word, "forebay") <= 1;
    let (before, rest) = words.split_at(words.iter().rposition(is_forebay)?);
    let is_an_ending = |word: &&str| ENDINGS.iter().any(|ending| distance(word, ending) <= 1);
    (rest[1..].iter().all(is_an_ending) && name != "forebay")
        .then(|| before.strip_suffix(&["strm"]).unwrap_or(before).join("_"))
}

/// Whether a file has keys for nodes, and is no process, which would say what some node writes.
fn only_overrides(files: Files<'_>, path: &Path) -> bool {
    let keys = (files.text(path, limits::YAML_BYTES)).and_then(|text| Keys::parse(&text));
    keys.is_ok_and(|keys| {
        keys.nodes().next().is_some() && keys.nodes().all(|(_, keys)| keys.outputs.is_none())
    })
}

/// Whether it is the override file of a stream file beside it, which may be the one being read.
fn has_an_owner(files: Files<'_>, folder: &Path, name: &str) -> bool {
    OVERRIDE_SUFFIXES.iter().any(|suffix| {
        let parts = name.split_at_checked(name.len().saturating_sub(suffix.len()));
        parts.is_some_and(|(stem, end)| {
            end.eq_ignore_ascii_case(suffix)
                && files.find_file(folder, &format!("{stem}.strm")).is_some()
        })
    })
}
