//! A witness, and the processes that it is a run of.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::difference::difference;
use super::error::WitnessError;
use crate::machine::{Machine, Sizes};
use crate::period::Stretch;
use crate::process::{Node, Process, Rows, limits};

/// The edition of the step rules. Raise it with any change that can make a saved run illegal.
pub const RULES: u64 = 2;

/// A run that hangs, with its process. Repeats are folded, so its size does not grow with the rows.
#[derive(Clone, Debug)]
pub struct Witness {
    pub(super) process: Arc<Process>,
    /// The process that the files gave, where the run is of a variation of it.
    pub(super) varied_from: Option<Arc<Process>>,
    pub(super) sizes: BTreeMap<String, u64>,
    /// The edition of the step rules that it was made under.
    #[doc(hidden)]
    pub rules: u64,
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

impl Witness {
    #[doc(hidden)]
    pub fn new(process: &Process, sizes: &Sizes, run: Vec<Stretch>, forever: Vec<Stretch>) -> Self {
        let sizes = (process.nodes().iter().zip(sizes))
            .filter(|(node, _)| node.is_source())
            .map(|(node, size)| (node.name.clone(), size.unwrap_or(0)));
        Self {
            run,
            forever,
            ..Self::without_moves(process.clone(), sizes.collect())
        }
    }

    #[doc(hidden)]
    pub fn without_moves(process: Process, sizes: BTreeMap<String, u64>) -> Self {
        Self {
            process: Arc::new(process),
            varied_from: None,
            sizes,
            rules: RULES,
            run: Vec::new(),
            forever: Vec::new(),
            overrun: Vec::new(),
            tasks: 1,
        }
    }

    /// The process that it is a run of.
    pub fn process(&self) -> &Process {
        &self.process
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

    /// Notes the process that the files gave, unless the run is of that very one.
    #[doc(hidden)]
    pub fn found_in(self, files: &Process) -> Self {
        Self {
            varied_from: self.sizes_in(files).err().map(|_| Arc::new(files.clone())),
            ..self
        }
    }

    /// The same witness with its nodes at their places in the files, provided that those still give
    /// the process that it was [found in](Self::found_in).
    #[doc(hidden)]
    pub fn beside(self, files: &Process) -> Result<Self, WitnessError> {
        let process = match &self.varied_from {
            Some(unvaried) => placed(&self.process, unvaried, files)?,
            None => files.clone(),
        };
        self.sizes_in(&process)?;
        Ok(Self {
            process: Arc::new(process),
            ..self
        })
    }

    /// The size of each node in this run, if the run is of this process.
    #[doc(hidden)]
    pub fn sizes_in(&self, process: &Process) -> Result<Sizes, WitnessError> {
        require_alike(&self.process, process)?;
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

    /// Puts a fault of the run down to the rules, if it was made under other ones.
    #[doc(hidden)]
    pub fn excuse(&self, fault: WitnessError) -> WitnessError {
        let release = match self.rules.cmp(&RULES) {
            Ordering::Less if !fault.out_of_budget => "an earlier",
            Ordering::Greater if !fault.out_of_budget => "a later",
            _ => return fault,
        };
        WitnessError {
            other_rules: true,
            ..WitnessError::new(format!(
                "this witness was made under the rules of {release} release, and shows no hang under today's: {fault}"
            ))
        }
    }
}

fn require_alike(held: &Process, given: &Process) -> Result<(), WitnessError> {
    difference(held, given).map_or(Ok(()), |difference| {
        let message = format!("this witness is for another process: {difference}");
        Err(WitnessError::new(message))
    })
}

/// A variation with the places of the files, and with their sizes where it did not vary those.
fn placed(varied: &Process, unvaried: &Process, files: &Process) -> Result<Process, WitnessError> {
    require_alike(unvaried, files)?;
    let pairs = unvaried.nodes().iter().zip(files.nodes());
    let by_name: HashMap<&String, (&Node, &Node)> =
        pairs.map(|pair| (&pair.0.name, pair)).collect();
    let mut draft = varied.to_draft();
    for node in &mut draft.nodes {
        if let Some((then, now)) = by_name.get(&node.name) {
            node.place.clone_from(&now.place);
            if node.is_source() && node.rows == then.rows {
                node.rows = now.rows;
            }
        }
    }
    let built = draft.build();
    built.map_err(|invalid| WitnessError::new(invalid.message))
}
