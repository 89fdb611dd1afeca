//! A process, with all that was learned while reading it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use forebay_model::Process;
use forebay_model::process::{Place, Rows};

use crate::assumption::Assumption;
use crate::files::Seen;
use crate::memo::Memo;
use crate::migrations::Retired;
use crate::remark::Remark;
use crate::settings::Settings;

/// What [`load`](super::load) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The process, with every file and flag applied, and with the [doubts](Process::doubts) that
    /// they leave.
    pub process: Process,
    /// What it was written in.
    pub format: Format,
    /// One for each source, in the order of the nodes.
    pub sizes: Vec<Size>,
    /// The `system` buffer length.
    pub bufferlen: Setting,
    /// The `system` limit, before it is raised; zero means none.
    pub queuelimit: Setting,
    /// Warnings, then notes.
    pub remarks: Vec<Remark>,
    /// What the files leave unsaid and the user has not overridden.
    pub assumptions: Vec<Assumption>,
    /// The indices of the nodes whose code could not be read: `node`, `model` and `sas`.
    pub opaque: Vec<usize>,
    /// The other stream files that gave it a subprocess, and that are no process by themselves.
    pub subprocess_files: Vec<PathBuf>,
    /// `None` for texts in memory.
    pub(crate) reading: Option<Reading>,
    pub(crate) retired: Retired,
}

/// What it takes to read a process again.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub file: PathBuf,
    pub settings: Settings,
    pub seen: Seen,
    pub memo: Memo,
}

impl Loaded {
    /// The files on disk that were read for it, and those of its sources.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let seen = || self.reading.iter().map(|reading| &reading.seen);
        let searched = seen().flat_map(|seen| seen.searched.values());
        let found = seen().flat_map(|seen| &seen.found);
        let all = found.chain(searched.flat_map(|files| files.iter()));
        BTreeSet::from_iter(all.map(PathBuf::as_path)).into_iter()
    }

    pub(crate) fn with(mut self, retired: Retired) -> Self {
        self.remarks.extend(retired.notes());
        Self { retired, ..self }
    }
}

/// A process that came from no file.
impl From<Process> for Loaded {
    fn from(process: Process) -> Self {
        let sources = process.nodes().iter().filter(|node| node.is_source());
        let sizes = sources.map(|node| Size {
            node: node.name.clone(),
            rows: node.rows,
            basis: match node.rows {
                Rows::Any => SizeBasis::Any,
                Rows::Exactly(_) => SizeBasis::Given,
            },
        });
        let setting = |value| Setting {
            value,
            origin: Origin::Default,
        };
        Self {
            format: Format::Yaml,
            sizes: sizes.collect(),
            bufferlen: setting(process.draft().bufferlen),
            queuelimit: setting(process.draft().queuelimit),
            remarks: Vec::new(),
            assumptions: Vec::new(),
            opaque: Vec::new(),
            subprocess_files: Vec::new(),
            reading: None,
            retired: Retired::default(),
            process,
        }
    }
}

/// The language of a process's file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Forebay's own YAML form.
    Yaml,
    /// A VOR Stream file.
    Stream {
        /// The file that overrides assumptions, `NAME.forebay.yaml`. It need not exist.
        overrides: PathBuf,
    },
}

/// The size of one source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Size {
    /// The source's name.
    pub node: String,
    /// Its size.
    pub rows: Rows,
    /// How that is known.
    pub basis: SizeBasis,
}

/// How a source's size is known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SizeBasis {
    /// By a flag or a `rows` key.
    Given,
    /// By counting the records of this file.
    Counted(PathBuf),
    /// It is not known.
    Any,
}

/// A `system` value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// The value in force.
    pub value: u64,
    /// Who set it.
    pub origin: Origin,
}

/// Where a [`Setting`] came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Nobody set it.
    Default,
    /// A key in a file.
    File(Place),
    /// The flag of the same name.
    Flag,
}
