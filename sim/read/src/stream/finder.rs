//! Finds files whatever their letter case, because playpens are copied from Windows.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::files::Files;

/// A folder's names by their lower case. `None` where several share it.
struct Listing(HashMap<OsString, Option<OsString>>);

impl Files<'_> {
    pub fn find_file(self, folder: &Path, name: &str) -> Option<PathBuf> {
        self.find(folder, name, Self::is_file)
    }

    pub fn find_folder(self, folder: &Path, name: &str) -> Option<PathBuf> {
        self.find(folder, name, Self::is_folder)
    }

    fn find(
        self,
        folder: &Path,
        name: &str,
        is_wanted: fn(Self, &Path) -> bool,
    ) -> Option<PathBuf> {
        let mut path = folder.join(name);
        if is_wanted(self, &path) {
            return Some(path);
        }
        path = folder.to_owned();
        for part in Path::new(name) {
            let listing = self.memo.once(path.clone(), || self.listing(&path));
            let spelt = listing.0.get(&part.to_ascii_lowercase())?;
            path.push(spelt.as_deref().unwrap_or(part));
        }
        is_wanted(self, &path).then_some(path)
    }

    fn listing(self, folder: &Path) -> Listing {
        let mut listing = HashMap::<_, Option<OsString>>::new();
        for name in self.names_in(folder) {
            listing
                .entry(name.to_ascii_lowercase())
                .and_modify(|spelt| *spelt = spelt.take().filter(|spelt| *spelt == name))
                .or_insert(Some(name));
        }
        Listing(listing)
    }
}
