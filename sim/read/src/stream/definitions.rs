//! The subprocesses that one stream file defines, and which files of a folder define which.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use forebay_model::process::Place;

use super::statement::{Body, Kind, Statement, StreamFile};
use super::syntax;
use crate::error::Error;
use crate::files::{Files, ends_in, stem};
use crate::limits;
use crate::text::Text;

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

/// Why a definition answers to a name, from the best reason to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claim {
    NameAndStem,
    Name,
    Subprocess,
    Stem,
}

pub(super) type Claimed = (Claim, Arc<Definition>);

/// Those of one file.
pub(super) struct Definitions {
    /// By lower-case name.
    pub by_name: HashMap<String, Vec<Claimed>>,
    /// Whether the file is no process by itself.
    pub is_only_a_part: bool,
    bytes: usize,
}

impl Definitions {
    pub fn read(files: Files<'_>, path: &Path) -> Arc<Result<Self, Error>> {
        let read = || {
            let text = files.text(path, limits::STREAM_BYTES)?;
            Ok(Self::of(&text, &syntax::parse(&text)?))
        };
        match files.edited.iter().any(|&(edited, _)| edited == path) {
            true => Arc::new(read()),
            false => files.memo.once(path.to_owned(), read),
        }
    }

    pub fn of(text: &Text, parsed: &StreamFile) -> Self {
        let mut definitions = Self {
            by_name: HashMap::new(),
            is_only_a_part: parsed.is_only_a_part(),
            bytes: text.body.len(),
        };
        let whole = Arc::new(Definition {
            place: text.start(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            body: parsed.body.clone(),
        });
        let stem = stem(&text.file).to_lowercase();
        let names = match parsed.name.as_deref().map(str::to_lowercase) {
            Some(name) if name == stem => vec![(stem, Claim::NameAndStem)],
            Some(name) => vec![(name, Claim::Name), (stem, Claim::Stem)],
            None => vec![(stem, Claim::Stem)],
        };
        // A file that only wraps a subprocess of its own name means that one, with its lists.
        let wrapped = match &*parsed.body {
            [only] if matches!(only.kind, Kind::Subprocess(Some(_))) => only.name.as_ref(),
            _ => None,
        };
        for (name, claim) in names {
            if wrapped.is_none_or(|wrapped| wrapped.to_lowercase() != name) {
                definitions.add(name, (claim, whole.clone()));
            }
        }
        definitions.add_subprocesses(&parsed.body);
        definitions
    }

    fn add_subprocesses(&mut self, body: &Body) {
        for statement in body.iter() {
            if let (Kind::Subprocess(Some(body)), Some(name)) = (&statement.kind, &statement.name) {
                let definition = Arc::new(Definition::of(statement, body));
                self.add(name.to_lowercase(), (Claim::Subprocess, definition));
                self.add_subprocesses(body);
            }
        }
    }

    fn add(&mut self, name: String, claimed: Claimed) {
        self.by_name.entry(name).or_default().push(claimed);
    }
}

/// The stream files of a folder, by what they define. An edit changes no names, so one index serves
/// for the files before and after it.
pub(super) struct Index {
    /// By lower-case name. A file that does not parse stands under its stem.
    pub by_name: HashMap<String, Vec<PathBuf>>,
    pub files: Arc<[PathBuf]>,
}

impl Index {
    /// For the files down to `depth` levels below the folder.
    pub fn of(files: Files<'_>, folder: &Path, depth: usize) -> Arc<Result<Self, Error>> {
        let key = (folder.to_owned(), depth);
        files.memo.once(key, || Self::build(files, folder, depth))
    }

    fn build(files: Files<'_>, folder: &Path, depth: usize) -> Result<Self, Error> {
        let (mut paths, mut known) = (files.below(folder, depth)?, HashSet::new());
        paths.retain(|path| ends_in(path, ".strm") && known.insert(files.identity(path)));
        let (mut by_name, mut bytes) = (HashMap::<_, Vec<_>>::new(), 0);
        for path in &paths {
            let names = match &*Definitions::read(files, path) {
                Ok(definitions) => {
                    bytes += definitions.bytes;
                    definitions.by_name.keys().cloned().collect()
                }
                Err(_) => vec![stem(path).to_lowercase()],
            };
            for name in names {
                by_name.entry(name).or_default().push(path.clone());
            }
            if bytes > limits::SEARCHED_BYTES {
                return Err(Error::new(format!(
                    "the stream files to search for this subprocess are over the limit of {} MiB",
                    limits::SEARCHED_BYTES >> 20
                )));
            }
        }
        Ok(Self {
            by_name,
            files: paths.into(),
        })
    }
}

/// Whether it is a stream file that only serves others as a subprocess.
pub(crate) fn is_only_a_part(files: Files<'_>, path: &Path) -> bool {
    ends_in(path, ".strm")
        && files.is_file(path)
        && matches!(&*Definitions::read(files, path), Ok(own) if own.is_only_a_part)
}
