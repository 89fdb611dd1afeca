//! A node as its author describes it.

use serde::{Deserialize, Serialize};

use super::place::Place;
use super::script::{self, Step};

/// One node of a process. Each field is the YAML key of the same meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Node {
    /// Unique among the nodes.
    pub name: String,
    /// The queues read (`in`). Each mention is a copy of its own, unless the queue is split.
    pub inputs: Vec<String>,
    /// The queues written (`out`).
    pub outputs: Vec<String>,
    /// The nodes that must finish before this one starts.
    pub after: Vec<String>,
    /// The rows that a source makes.
    pub rows: Rows,
    /// What a source reads. Sources of any size that name one dataset have the same size.
    pub dataset: Option<String>,
    /// How several inputs are read.
    pub read: Read,
    /// How many rows pass a [`Read::Join`]. Other ways of reading ignore it.
    pub passes: Passes,
    /// How many identical threads run the node.
    pub threads: u32,
    /// How many rows are dropped at the start.
    pub skip: u64,
    /// Which rows are kept.
    pub keep: Keep,
    /// How many of the kept rows go on, if not all. The input is still read to its end.
    pub most: Option<u64>,
    /// How many rows each kept row becomes.
    pub copies: u64,
    /// How many rows stay inside until the input is over.
    pub hold: Hold,
    /// How rows are spread over the outputs.
    pub write: Write,
    /// What the node does, in place of the keys from `rows` to `write`. Where `inputs` or `outputs` is
    /// empty, it becomes what the script receives from or sends to.
    pub script: Option<Vec<Step>>,
    /// Whether the node need not finish.
    pub daemon: bool,
    /// The statement that the node came from.
    #[serde(skip)]
    pub place: Option<Place>,
}

/// The size of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rows {
    /// Any size, whatever the other sources have.
    Any,
    /// This many rows.
    Exactly(u64),
}

/// How a node reads several inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Read {
    /// A buffer from whichever input has one.
    Any,
    /// Each input to its end, first to last.
    Concat,
    /// Each input to its end, last to first. [`Passes`] says how many rows pass.
    Join,
    /// One row from each input; one row passes for each round.
    Zip,
    /// A row from each input in hand; the data decides which passes.
    Sorted,
}

/// How many rows pass a join.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Passes {
    /// One for each row of the first input.
    First,
    /// Those, and at its end as many more as it has fewer rows than the largest input.
    Largest,
}

/// Which rows a node keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Keep {
    /// Every row.
    All,
    /// The first `kept` of every `of` rows.
    Fraction {
        /// The rows kept in each stretch.
        kept: u64,
        /// The length of a stretch.
        of: u64,
    },
    /// The data decides for each row.
    Any,
}

/// How many rows a node keeps inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hold {
    /// This many; each further row pushes one out.
    Rows(u64),
    /// All of them, as a sort does.
    All,
}

/// How a node spreads rows over its outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Write {
    /// Each row to every output.
    All,
    /// `chunk` rows to each output in turn.
    RoundRobin {
        /// The rows in one turn.
        chunk: u64,
    },
    /// Each row to one output; the data decides which.
    Any,
}

impl Node {
    /// A node with every key at its default: so far, a source of any size with no outputs.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            after: Vec::new(),
            rows: Rows::Any,
            dataset: None,
            read: Read::Any,
            passes: Passes::First,
            threads: 1,
            skip: 0,
            keep: Keep::All,
            most: None,
            copies: 1,
            hold: Hold::Rows(0),
            write: Write::All,
            script: None,
            daemon: false,
            place: None,
        }
    }

    /// Sets the queues read.
    pub fn inputs(self, queues: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            inputs: queues.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Sets the queues written.
    pub fn outputs(self, queues: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            outputs: queues.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Sets how the inputs are read.
    pub fn read(self, read: Read) -> Self {
        Self { read, ..self }
    }

    /// Sets the size of a source.
    pub fn rows(self, rows: u64) -> Self {
        Self {
            rows: Rows::Exactly(rows),
            ..self
        }
    }

    /// Sets how many threads run the node.
    pub fn threads(self, threads: u32) -> Self {
        Self { threads, ..self }
    }

    /// Sets what the node does.
    pub fn script(self, steps: impl IntoIterator<Item = Step>) -> Self {
        Self {
            script: Some(steps.into_iter().collect()),
            ..self
        }
    }

    /// Says that the node need not finish.
    pub fn daemon(self) -> Self {
        Self {
            daemon: true,
            ..self
        }
    }

    /// Calls `visit` on each step of its script, nested ones included.
    #[doc(hidden)]
    pub fn each_step<'a>(&'a self, mut visit: impl FnMut(&'a Step)) {
        script::walk(
            self.script.as_deref().unwrap_or_default(),
            0,
            &mut |step, _| visit(step),
        );
    }

    /// Its steps and their arms, nested ones included. The work of compiling or copying it follows that.
    #[doc(hidden)]
    pub fn script_size(&self) -> u64 {
        let mut size = 0;
        self.each_step(|step| {
            size += 1 + if let Step::Select { arms, .. } = step {
                arms.len()
            } else {
                0
            }
        });
        size as u64
    }

    /// The names in its script.
    #[doc(hidden)]
    pub fn mentions(&self) -> Vec<script::Mention<'_>> {
        script::mentions(self.script.as_deref().unwrap_or_default())
    }

    /// Sets the statement that the node came from.
    #[doc(hidden)]
    pub fn at(self, place: Option<Place>) -> Self {
        Self { place, ..self }
    }

    /// The node with its name, queues, `after` and place, and every other key at its default.
    #[doc(hidden)]
    pub fn bare(&self) -> Self {
        Self {
            after: self.after.clone(),
            place: self.place.clone(),
            ..Self::new(&self.name)
                .inputs(&self.inputs)
                .outputs(&self.outputs)
        }
    }

    /// The largest number that its keys or its script name.
    #[doc(hidden)]
    pub fn largest_count(&self) -> u64 {
        let mut counts = vec![self.skip, self.most.unwrap_or(0), self.copies];
        if let Rows::Exactly(rows) = self.rows {
            counts.push(rows);
        }
        if let Hold::Rows(rows) = self.hold {
            counts.push(rows);
        }
        if let Keep::Fraction { of, .. } = self.keep {
            counts.push(of);
        }
        if let Write::RoundRobin { chunk } = self.write {
            counts.push(chunk);
        }
        self.each_step(|step| match step {
            Step::Receive { rows, .. } | Step::Send { rows, .. } | Step::Each { rows, .. } => {
                counts.push(*rows)
            }
            Step::Repeat { times, .. } => counts.extend(times),
            _ => {}
        });
        counts.into_iter().fold(0, u64::max)
    }

    /// Whether the node makes its own rows: it has neither inputs nor a script.
    pub fn is_source(&self) -> bool {
        self.inputs.is_empty() && self.script.is_none()
    }
}
