//! The search for a subprocess that a statement names without its body.

use std::collections::BTreeSet;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use forebay_model::process::Place;

use super::statement::{Body, Kind, Statement, StreamFile};
use super::syntax;
use crate::error::Error;
use crate::files::{Files, ends_in, folder_of, stem};
use crate::limits;
use crate::text::Text;
use crate::words::{nearest, quote};

/// A whole stream file, or a subprocess with a body.
pub(super) struct Definition {
    pub place: Place,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub body: Body,
}

impl Definition {
    pub fn of(statement: &Statement, body: &Body) -> Self {
        Self {
            place: statement.place.clone(),
            inputs: statement.inputs.clone(),
            outputs: statement.outputs.clone(),
            body: body.clone(),
        }
    }
}

/// How good a definition's claim to a name is: the smaller, the better.
type Rank = (usize, Claim);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    NameAndStem,
    Name,
    Subprocess,
    Stem,
    /// The main file is a subprocess of itself only if nothing else has its name.
    Main,
}

/// The definitions in the files read so far. It reads further ones only when it must.
pub(super) struct Library<'a> {
    files: Files<'a>,
    /// The folders to search, nearest first, each with a depth.
    folders: [(PathBuf, usize); 2],
    searched: usize,
    read: HashSet<PathBuf>,
    bytes: usize,
    /// By lower-case name: the definitions of the best rank.
    definitions: HashMap<String, (Rank, Vec<Arc<Definition>>)>,
    /// For each other file read, whether it is no process by itself.
    only_a_part: HashMap<Arc<Path>, bool>,
    /// The other files that a definition was taken from.
    used: BTreeSet<Arc<Path>>,
    /// The files that do not parse, by lower-case stem. They matter only if one is asked for.
    broken: HashMap<String, Error>,
}

impl<'a> Library<'a> {
    pub fn new(files: Files<'a>, main: &Text, parsed: &StreamFile, playpen: Option<&Path>) -> Self {
        let folder = folder_of(&main.file);
        let mut library = Self {
            files,
            folders: [
                (folder.to_owned(), 1),
                (playpen.unwrap_or(folder).to_owned(), usize::MAX),
            ],
            searched: 0,
            read: HashSet::from([files.identity(&main.file)]),
            bytes: 0,
            definitions: HashMap::new(),
            only_a_part: HashMap::new(),
            used: BTreeSet::new(),
            broken: HashMap::new(),
        };
        library.add(main, parsed);
        library
    }

    pub fn find(&mut self, name: &str, call: &Place) -> Result<Option<Arc<Definition>>, Error> {
        let key = name.to_lowercase();
        while self.searched < self.folders.len()
            && !self.has(&key)
            && !self.broken.contains_key(&key)
        {
            self.search_further().map_err(|error| error.or_at(call))?;
        }
        if let Some(error) = self.broken.get(&key).filter(|_| !self.has(&key)) {
            return Err(error.clone().or_at(call));
        }
        match self
            .definitions
            .get(&key)
            .map(|(_, found)| found.as_slice())
        {
            Some([one, other, ..]) => {
                let at = |place: &Place| format!("{}:{}", place.file.display(), place.line);
                let message = format!(
                    "the subprocess {} is defined twice, at {} and at {}",
                    quote(name),
                    at(&one.place),
                    at(&other.place)
                );
                Err(Error::at(call, message))
            }
            found => {
                let found = found.and_then(<[_]>::first).cloned();
                let files = found.iter().map(|definition| definition.place.file.clone());
                self.used
                    .extend(files.filter(|file| self.only_a_part.contains_key(file)));
                Ok(found)
            }
        }
    }

    /// Each other file that [`Self::find`] took a definition from, and whether it is only a part.
    pub fn used(&self) -> impl Iterator<Item = (&Path, bool)> {
        self.used
            .iter()
            .map(|file| (&**file, self.only_a_part[file]))
    }

    fn has(&self, key: &str) -> bool {
        self.definitions
            .get(key)
            .is_some_and(|((_, claim), _)| *claim != Claim::Main)
    }

    /// The error for a name that [`Self::find`] does not know.
    pub fn missing(&self, name: &str, call: &Place) -> Error {
        const MOST_COMPARED: usize = 100;
        let mut message = format!("no stream file defines the subprocess {}", quote(name));
        if self.definitions.len() <= MOST_COMPARED {
            let mut known: Vec<&str> = self.definitions.keys().map(String::as_str).collect();
            known.sort_unstable();
            message.extend(nearest(name, known).map(|near| format!("; did you mean `{near}`?")));
        }
        Error::at(call, message)
    }

    fn search_further(&mut self) -> Result<(), Error> {
        let (folder, depth) = self.folders[self.searched].clone();
        self.searched += 1;
        for path in self.files.below(&folder, depth)? {
            if !ends_in(&path, ".strm") || !self.read.insert(self.files.identity(&path)) {
                continue;
            }
            let parsed = self
                .files
                .text(&path, limits::STREAM_BYTES)
                .and_then(|text| {
                    self.bytes += text.body.len();
                    Ok((syntax::parse(&text)?, text))
                });
            match parsed {
                Ok((parsed, text)) => {
                    self.only_a_part
                        .insert(text.file.clone(), parsed.is_only_a_part());
                    self.add(&text, &parsed);
                }
                Err(error) => drop(
                    self.broken
                        .entry(stem(&path).to_lowercase())
                        .or_insert(error),
                ),
            }
            if self.bytes > limits::SEARCHED_BYTES {
                return Err(Error::new(format!(
                    "the stream files to search for this subprocess are over the limit of {} MiB",
                    limits::SEARCHED_BYTES >> 20
                )));
            }
        }
        Ok(())
    }

    fn add(&mut self, text: &Text, parsed: &StreamFile) {
        let whole = Arc::new(Definition {
            place: text.start(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            body: parsed.body.clone(),
        });
        let stem = stem(&text.file);
        let mut names = parsed
            .name
            .iter()
            .map(|name| (name, Claim::Name))
            .chain([(&stem, Claim::Stem)])
            .collect::<Vec<_>>();
        if names.len() == 2 && names[0].0.to_lowercase() == stem.to_lowercase() {
            names = vec![(&stem, Claim::NameAndStem)];
        }
        // A file that only wraps a subprocess of its own name means that one, with its lists.
        let wrapped = match &*parsed.body {
            [only] if matches!(only.kind, Kind::Subprocess(Some(_))) => only.name.as_ref(),
            _ => None,
        };
        for (name, claim) in names {
            if wrapped.is_none_or(|wrapped| wrapped.to_lowercase() != name.to_lowercase()) {
                self.claim(
                    name,
                    if self.searched == 0 {
                        Claim::Main
                    } else {
                        claim
                    },
                    whole.clone(),
                );
            }
        }
        self.add_subprocesses(&parsed.body);
    }

    fn add_subprocesses(&mut self, body: &Body) {
        for statement in body.iter() {
            if let (Kind::Subprocess(Some(body)), Some(name)) = (&statement.kind, &statement.name) {
                self.claim(
                    name,
                    Claim::Subprocess,
                    Arc::new(Definition::of(statement, body)),
                );
                self.add_subprocesses(body);
            }
        }
    }

    fn claim(&mut self, name: &str, claim: Claim, definition: Arc<Definition>) {
        let rank = (
            if claim == Claim::Main {
                usize::MAX
            } else {
                self.searched
            },
            claim,
        );
        let (best, found) = self
            .definitions
            .entry(name.to_lowercase())
            .or_insert((rank, Vec::new()));
        if rank < *best {
            (*best, *found) = (rank, Vec::new());
        }
        if rank == *best {
            found.push(definition);
        }
    }
}
