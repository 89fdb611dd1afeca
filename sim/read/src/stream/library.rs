//! The search for a subprocess that a statement names without its body.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use forebay_model::process::Place;

use super::definitions::{Claim, Claimed, Definition, Definitions, Index};
use super::statement::StreamFile;
use crate::error::Error;
use crate::files::{Files, folder_of};
use crate::text::Text;
use crate::words::{nearest, quote};

pub(super) struct Library<'a> {
    files: Files<'a>,
    /// The identity of the main file.
    main: PathBuf,
    in_main: Definitions,
    /// The folders to search, nearest first, each with a depth.
    folders: [(PathBuf, usize); 2],
    /// By lower-case name. A name must give the same body each time, or a subprocess that contains
    /// itself would not be known for one.
    found: HashMap<String, Option<Arc<Definition>>>,
    /// The other files that a definition was taken from, and whether each is no process by itself.
    used: BTreeMap<Arc<Path>, bool>,
}

impl<'a> Library<'a> {
    pub fn new(files: Files<'a>, main: &Text, parsed: &StreamFile, playpen: Option<&Path>) -> Self {
        let folder = folder_of(&main.file);
        Self {
            files,
            main: files.identity(&main.file),
            in_main: Definitions::of(main, parsed),
            folders: [
                (folder.to_owned(), 1),
                (playpen.unwrap_or(folder).to_owned(), usize::MAX),
            ],
            found: HashMap::new(),
            used: BTreeMap::new(),
        }
    }

    pub fn find(&mut self, name: &str, call: &Place) -> Result<Option<Arc<Definition>>, Error> {
        let key = name.to_lowercase();
        if let Some(found) = self.found.get(&key) {
            return Ok(found.clone());
        }
        let mut claims = self.search(&key).map_err(|error| error.or_at(call))?;
        claims.sort_by_key(|(claim, _)| *claim);
        if let [(best, one), (next, other), ..] = &claims[..]
            && best == next
        {
            let at = |place: &Place| format!("{}:{}", place.file.display(), place.line);
            let message = format!(
                "the subprocess {} is defined twice, at {} and at {}",
                quote(name),
                at(&one.place),
                at(&other.place)
            );
            return Err(Error::at(call, message));
        }
        let found = claims.into_iter().next().map(|(_, definition)| definition);
        if let Some(Definition { place, .. }) = found.as_deref()
            && self.files.identity(&place.file) != self.main
        {
            let is_only_a_part = super::definitions::is_only_a_part(self.files, &place.file);
            self.used.insert(place.file.clone(), is_only_a_part);
        }
        self.found.insert(key, found.clone());
        Ok(found)
    }

    /// The definitions in the nearest place that has any: the main file, its folder, or its playpen.
    /// The main file is a subprocess of itself only if nothing else has its name.
    fn search(&self, name: &str) -> Result<Vec<Claimed>, Error> {
        let in_main = self
            .in_main
            .by_name
            .get(name)
            .into_iter()
            .flatten()
            .cloned();
        let (mut claims, itself): (Vec<_>, _) =
            in_main.partition(|(claim, _)| *claim == Claim::Subprocess);
        for (folder, depth) in &self.folders {
            if claims.is_empty() {
                claims = self.in_folder(folder, *depth, name)?;
            }
        }
        Ok(if claims.is_empty() { itself } else { claims })
    }

    /// A file that does not parse matters only if it has this name, and no other defines it.
    fn in_folder(&self, folder: &Path, depth: usize, name: &str) -> Result<Vec<Claimed>, Error> {
        let index = Index::of(self.files, folder, depth);
        let index = (*index).as_ref().map_err(Error::clone)?;
        let searched = (folder.to_owned(), depth);
        (self.files.seen.borrow_mut().searched).insert(searched, index.files.clone());
        let (mut claims, mut broken) = (Vec::new(), None);
        let paths = index.by_name.get(name).into_iter().flatten();
        for path in paths.filter(|path| self.files.identity(path) != self.main) {
            match &*Definitions::read(self.files, path) {
                Ok(own) => claims.extend(own.by_name.get(name).into_iter().flatten().cloned()),
                Err(error) => broken = broken.or(Some(error.clone())),
            }
        }
        broken.filter(|_| claims.is_empty()).map_or(Ok(claims), Err)
    }

    /// Each other file that [`Self::find`] took a definition from, and whether it is only a part.
    pub fn used(&self) -> impl Iterator<Item = (&Path, bool)> {
        (self.used.iter()).map(|(file, &is_only_a_part)| (&**file, is_only_a_part))
    }

    /// The error for a name that [`Self::find`] does not know.
    pub fn missing(&self, name: &str, call: &Place) -> Error {
        const MOST_COMPARED: usize = 100;
        let mut message = format!("no stream file defines the subprocess {}", quote(name));
        let (playpen, depth) = &self.folders[1];
        if let Ok(index) = &*Index::of(self.files, playpen, *depth)
            && index.by_name.len().max(self.in_main.by_name.len()) <= MOST_COMPARED
        {
            let known = index.by_name.keys().chain(self.in_main.by_name.keys());
            let known = BTreeSet::from_iter(known.map(String::as_str));
            message.extend(nearest(name, known).map(|near| format!("; did you mean `{near}`?")));
        }
        Error::at(call, message)
    }
}
