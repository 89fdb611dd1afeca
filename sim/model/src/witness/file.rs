//! A witness, and format version 1 of its file.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::fingerprint;
use crate::machine::{Machine, Move, Sizes};
use crate::period::Stretch;
use crate::process::{Node, Process, Rows, limits};

const VERSION: u64 = 1;

/// A run that hangs. Repeats are folded, so its size does not grow with the rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    process: String,
    fingerprint: String,
    sizes: BTreeMap<String, u64>,
    #[doc(hidden)]
    pub run: Vec<Stretch>,
    /// In a livelock, the period that follows the run for ever.
    #[doc(hidden)]
    pub forever: Vec<Stretch>,
    /// The copies whose limits the run ignores until its end.
    #[doc(hidden)]
    pub overrun: Vec<usize>,
    /// The threads that each spawned node has, which the numbers of later threads depend on.
    #[doc(hidden)]
    pub tasks: u32,
}

/// Why a witness cannot be read, or does not show a hang of this process.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WitnessError {
    /// What is wrong.
    pub message: String,
    /// The line and column, from 1, where the text is at fault.
    pub position: Option<(usize, usize)>,
    /// Whether the witness may well be true, and only the budget was too small to tell.
    pub out_of_budget: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "a witness")]
struct Header {
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u64,
    process: String,
    fingerprint: String,
    sizes: BTreeMap<String, u64>,
    #[serde(rename = "lifted", default, skip_serializing_if = "Vec::is_empty")]
    overrun: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tasks: Option<u32>,
    run: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    forever: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a thread, a thread and its choice, or a repeat"
)]
enum Entry {
    Thread(usize),
    Choice(usize, u64),
    Repeat { times: u64, run: Vec<Entry> },
}

impl Witness {
    #[doc(hidden)]
    pub fn new(process: &Process, sizes: &Sizes, run: Vec<Stretch>, forever: Vec<Stretch>) -> Self {
        let sources = process
            .nodes()
            .iter()
            .zip(sizes)
            .filter(|(node, _)| node.is_source());
        let sizes = sources
            .map(|(node, size)| (node.name.clone(), size.unwrap_or(0)))
            .collect();
        Self {
            process: process.name().to_owned(),
            fingerprint: fingerprint::of(process),
            sizes,
            run,
            forever,
            overrun: Vec::new(),
            tasks: 1,
        }
    }

    /// The rows of each source in this run, by name.
    pub fn sizes(&self) -> &BTreeMap<String, u64> {
        &self.sizes
    }

    /// The moves of the run with its repeats spelt out, which is what following it takes.
    pub fn moves(&self) -> u128 {
        Stretch::moves_in(&self.run)
    }

    /// The positions in [`Process::copies`] at which the run is told out of order: all that the
    /// writers send, and then all that the reader takes. None lies on a possible cycle of
    /// waits, so taking turns within the limits leads to the same hang.
    pub fn out_of_order(&self) -> &[usize] {
        &self.overrun
    }

    /// The text of a witness file.
    pub fn to_json(&self) -> String {
        let Self {
            process,
            fingerprint,
            sizes,
            run,
            forever,
            overrun,
            tasks,
        } = self.clone();
        let file = File {
            version: VERSION,
            process,
            fingerprint,
            sizes,
            overrun,
            tasks: (tasks > 1).then_some(tasks),
            run: entries(&run),
            forever: entries(&forever),
        };
        serde_json::to_string(&file).expect("names and numbers always serialize") + "\n"
    }

    /// Reads a witness file. `replay` says whether it is true.
    pub fn from_json(text: &str) -> Result<Self, WitnessError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let Header { version } = serde_json::from_str(text).map_err(WitnessError::in_json)?;
        if version != VERSION {
            let message = format!(
                "this witness has format version {version}, and this release reads version {VERSION}"
            );
            return Err(WitnessError::at(1, 1, message));
        }
        let File {
            process,
            fingerprint,
            sizes,
            run,
            forever,
            overrun,
            tasks,
            ..
        } = serde_json::from_str(text).map_err(WitnessError::in_json)?;
        Ok(Self {
            process,
            fingerprint,
            sizes,
            run: stretches(run),
            forever: stretches(forever),
            overrun,
            tasks: tasks.unwrap_or(1),
        })
    }

    /// The size of each node in this run, if the run is of this process.
    #[doc(hidden)]
    pub fn sizes_in(&self, process: &Process) -> Result<Sizes, WitnessError> {
        if self.fingerprint != fingerprint::of(process) {
            let message = format!(
                "this witness is for another process, or for `{}` with other nodes, buffer lengths or limits",
                self.process
            );
            return Err(WitnessError::new(message));
        }
        let size = |node: &Node| match (self.sizes.get(&node.name), node.rows) {
            _ if !node.is_source() => Ok(Some(0)),
            (Some(&size), Rows::Exactly(rows)) if size != rows => Err(format!(
                "this witness is for {size} rows from `{}`, not {rows}",
                node.name
            )),
            (Some(&size), _) if size <= limits::ROWS => Ok(Some(size)),
            _ => Err(format!(
                "this witness gives `{}` no size from 0 to {}",
                node.name,
                limits::ROWS
            )),
        };
        let sizes = process
            .nodes()
            .iter()
            .map(size)
            .collect::<Result<Sizes, _>>();
        let sizes = sizes.map_err(WitnessError::new)?;
        let differ =
            |sources: &Vec<usize>| sources.iter().any(|&each| sizes[each] != sizes[sources[0]]);
        match process.open_datasets().into_iter().find(differ) {
            Some(sources) => Err(WitnessError::new(format!(
                "this witness gives `{}` another size than a source that reads the same rows",
                process.nodes()[sources[0]].name
            ))),
            None => Ok(sizes),
        }
    }

    /// The machine whose threads the run names.
    #[doc(hidden)]
    pub fn machine<'p>(&self, process: &'p Process) -> Result<Machine<'p>, WitnessError> {
        let most = process.most_tasks();
        if !(1..=most).contains(&self.tasks) {
            return Err(WitnessError::new(format!(
                "`tasks` must be from 1 to {most}"
            )));
        }
        Ok(Machine::with_tasks(process, self.tasks))
    }

    /// The process as it was [earlier](Process::earlier) read, if the run is of that one only.
    #[doc(hidden)]
    pub fn earlier_process(&self, process: &Process) -> Option<Process> {
        self.sizes_in(process).err()?;
        process
            .earlier()
            .filter(|earlier| self.sizes_in(earlier).is_ok())
    }
}

fn entries(stretches: &[Stretch]) -> Vec<Entry> {
    let entry = |stretch: &Stretch| match *stretch {
        Stretch::Move(Move { thread, choice: 0 }) => Entry::Thread(thread),
        Stretch::Move(Move { thread, choice }) => Entry::Choice(thread, choice),
        Stretch::Repeat { times, ref body } => Entry::Repeat {
            times,
            run: entries(body),
        },
    };
    stretches.iter().map(entry).collect()
}

fn stretches(entries: Vec<Entry>) -> Vec<Stretch> {
    let stretch = |entry: Entry| match entry {
        Entry::Thread(thread) => Stretch::Move(Move { thread, choice: 0 }),
        Entry::Choice(thread, choice) => Stretch::Move(Move { thread, choice }),
        Entry::Repeat { times, run } => Stretch::Repeat {
            times,
            body: stretches(run).into(),
        },
    };
    entries.into_iter().map(stretch).collect()
}

impl WitnessError {
    #[doc(hidden)]
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            position: None,
            out_of_budget: false,
        }
    }

    pub(super) fn at(line: usize, column: usize, message: String) -> Self {
        Self {
            position: Some((line.max(1), column.max(1))),
            ..Self::new(message)
        }
    }

    fn in_json(error: serde_json::Error) -> Self {
        Self::at(
            error.line(),
            error.column(),
            format!("this is no witness file: {error}"),
        )
    }
}

impl fmt::Display for WitnessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for WitnessError {}
