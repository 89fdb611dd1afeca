//! Finds files whatever their letter case, because playpens are copied from Windows.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::files::Files;

/// A folder's names by their lower case. `None` where several share it.
type Listing = HashMap<OsString, Option<OsString>>;

pub(super) struct Finder<'a> {
    pub files: Files<'a>,
    listings: HashMap<PathBuf, Listing>,
}

impl<'a> Finder<'a> {
    pub fn new(files: Files<'a>) -> Self {
        Self {
            files,
            listings: HashMap::new(),
        }
    }

    pub fn file(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        self.find(folder, name, Files::is_file)
    }

    pub fn folder(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        self.find(folder, name, Files::is_folder)
    }

    fn find(
        &mut self,
        folder: &Path,
        name: &str,
        is_wanted: fn(Files<'a>, &Path) -> bool,
    ) -> Option<PathBuf> {
        let mut path = folder.join(name);
        if is_wanted(self.files, &path) {
            return Some(path);
        }
        path = folder.to_owned();
        for part in Path::new(name) {
            let spelt = self.listing(&path).get(&part.to_ascii_lowercase())?.clone();
            path.push(spelt.as_deref().unwrap_or(part));
        }
        is_wanted(self.files, &path).then_some(path)
    }

    fn listing(&mut self, folder: &Path) -> &Listing {
        self.listings.entry(folder.to_owned()).or_insert_with(|| {
            let mut listing = Listing::new();
            for name in self.files.names_in(folder) {
                listing
                    .entry(name.to_ascii_lowercase())
                    .and_modify(|spelt| *spelt = spelt.take().filter(|spelt| *spelt == name))
                    .or_insert(Some(name));
            }
            listing
        })
    }
}
