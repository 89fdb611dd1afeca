//! Override files that look meant for a stream file, and that are not read for it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use forebay_model::process::Place;

use super::finder::Finder;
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
    pub fn warnings(&self, finder: &mut Finder<'_>, at: &Place) -> Vec<(PathBuf, Remark)> {
        let mut strays: BTreeSet<PathBuf> = BTreeSet::new();
        for folder in self.folders.iter().copied().chain([folder_of(self.stream)]) {
            for name in finder.files.names_in(folder) {
                let name = name.to_string_lossy();
                let lower = name.to_lowercase();
                if self.looks_meant(&lower) && !has_an_owner(finder, folder, &name)
                    || self.is_named_alike(&lower)
                        && only_overrides(finder.files, &folder.join(&*name))
                {
                    strays.insert(folder.join(&*name));
                }
            }
        }
        for file in &self.subprocesses {
            let names = OVERRIDE_SUFFIXES.iter().map(|suffix| stem(file) + suffix);
            strays.extend(names.filter_map(|name| finder.file(folder_of(file), &name)));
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

    /// Whether the name is `STEM.yaml`, or that with other words before its ending.
    fn is_named_alike(&self, name: &str) -> bool {
        let rest = name.strip_prefix(&stem(self.stream).to_lowercase());
        rest.is_some_and(|rest| {
            rest.starts_with('.')
                && !rest.starts_with(".forebay.")
                && (rest.ends_with(".yaml") || rest.ends_with(".yml"))
        })
    }

    /// Whether the name is nearly `STEM.forebay.yaml`, or that without its stem.
    fn looks_meant(&self, name: &str) -> bool {
        let words: Vec<&str> = name
            .split(['.', '-', '_', ' '])
            .filter(|word| !word.is_empty())
            .collect();
        let is_forebay = |word: &&str| {
            word.len().abs_diff("forebay".len()) <= 1 && distance(word, "forebay") <= 1
        };
        let Some(at) = words.iter().rposition(is_forebay) else {
            return false;
        };
        let before = words[..at]
            .strip_suffix(&["strm"])
            .unwrap_or(&words[..at])
            .join("_");
        let own = stem(self.stream);
        words[at + 1..]
            .iter()
            .all(|word| ENDINGS.iter().any(|ending| distance(word, ending) <= 1))
            && name != "forebay"
            && (before.is_empty() || nearest(&before, [&own, self.process]).is_some())
    }
}

/// Whether a file has keys for nodes, and is no process, which would say what some node writes.
fn only_overrides(files: Files<'_>, path: &Path) -> bool {
    let keys = (files.text(path, limits::YAML_BYTES)).and_then(|text| Keys::parse(&text));
    keys.is_ok_and(|keys| {
        keys.nodes().next().is_some() && keys.nodes().all(|(_, own)| own.outputs.is_none())
    })
}

/// Whether it is the override file of a stream file beside it, which may be the one being read.
fn has_an_owner(finder: &mut Finder<'_>, folder: &Path, name: &str) -> bool {
    OVERRIDE_SUFFIXES.iter().any(|suffix| {
        let parts = name.split_at_checked(name.len().saturating_sub(suffix.len()));
        parts.is_some_and(|(stem, end)| {
            end.eq_ignore_ascii_case(suffix)
                && finder.file(folder, &format!("{stem}.strm")).is_some()
        })
    })
}
