//! What a caller tells the readers, and what it is told meanwhile.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use forebay_model::process::{Capacity, Rows};

/// What the command's flags say. They override every file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// `--rows N|any`: the size of every source.
    pub rows: Option<Rows>,
    /// `--rows SOURCE=N|any`, by source node or by the queue that it writes. Overrides `rows`.
    pub source_rows: Vec<(String, Rows)>,
    /// `--rows counted`: a size that is counted from a file is the only one, and no sample.
    pub rows_counted: bool,
    /// `--bufferlen`: replaces the `system` value.
    pub bufferlen: Option<u64>,
    /// `--queuelimit`: replaces the `system` value. Zero or less means no limit.
    pub queuelimit: Option<i64>,
    /// `--capacity NAME=N|unbounded`: the capacity of a channel, or a count of permits.
    pub capacities: Vec<(String, Capacity)>,
    /// `--options`: a JSON file that overrides the playpen's `joboptions.json`.
    pub options: Option<PathBuf>,
    /// `--config`: the site's `config.yaml`.
    pub config: Option<PathBuf>,
}

/// Is told how far the counting has come, and may stop it.
pub(crate) type Progress<'a> = dyn FnMut(Counting<'_>) -> ControlFlow<()> + 'a;

/// How far the counting of a source's records has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Counting<'a> {
    /// The CSV file.
    pub file: &'a Path,
    /// The bytes of it read so far. The last call for a file has `done == total`.
    pub done: u64,
    /// Its size on disk.
    pub total: u64,
}
