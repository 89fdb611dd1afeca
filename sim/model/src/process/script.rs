//! The steps of a scripted node.

use serde::{Deserialize, Serialize};

/// One step of a script. Queues and channels go by name and must be among the node's inputs or outputs.
///
/// At the end of its script a node sends its partial buffers in the order of its outputs, and
/// finishes. Inputs that it has neither read to the end nor closed stay open, and can fill up.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Step {
    /// Receives `rows` rows, or as many as come before the input ends.
    Receive {
        /// The input.
        queue: String,
        /// At least 1.
        rows: u64,
    },
    /// Receives rows until the input ends.
    Drain(String),
    /// Writes `rows` rows through the output's open buffer. After `Close` they are discarded.
    Send {
        /// The output.
        queue: String,
        /// At least 1.
        rows: u64,
    },
    /// Sends the partial buffer of an output that has no groups.
    Flush(String),
    /// Sends an output's partial buffer, then counts as finished for that queue alone. Closes
    /// a channel as the process's [`Like`](super::Like) says, and so does `CloseInput`.
    CloseOutput(String),
    /// Gives up an input. Rows in hand, waiting or sent later are discarded, no sender waits for
    /// it any more, and to this node it has ended.
    CloseInput(String),
    /// Goes to the end of the script.
    Stop,
    /// Leaves the innermost `Repeat` or `Each`.
    Break,
    /// Runs `body` again and again.
    Repeat {
        /// How often; `None` is until a `Break` or `Stop`.
        times: Option<u64>,
        /// The steps of one round.
        body: Vec<Step>,
    },
    /// Until the input ends: receives as `Receive` does and, if any row came, runs `body`.
    Each {
        /// The input.
        queue: String,
        /// The rows for each round, at least 1.
        rows: u64,
        /// The steps of one round.
        body: Vec<Step>,
    },
    /// Waits until an arm is ready, does what it names for one row, and runs its steps.
    ///
    /// If every arm is a `Receive` from an input that has ended, none can become ready. The step
    /// then leaves the innermost loop or, outside loops, does nothing.
    Select {
        /// Whether the first ready arm is taken, rather than any.
        priority: bool,
        /// At least one.
        arms: Vec<Arm>,
    },
    /// Runs one of the lists of steps: the data decides.
    Choose(Vec<Vec<Step>>),
    /// Waits its turn, until it can take `count` permits at once.
    Acquire {
        /// Their name.
        permits: String,
        /// At least 1.
        count: u64,
    },
    /// Gives permits back, never above their declared count. Any thread may.
    Release {
        /// Their name.
        permits: String,
        /// At least 1.
        count: u64,
    },
    /// Lets a node run, which does nothing until then.
    Start(String),
    /// Starts one more thread of a node that has none at first.
    Spawn(String),
    /// Waits until these nodes have finished.
    Wait(Vec<String>),
    /// Gives a variable a value.
    Set {
        /// Its name.
        variable: String,
        /// The new value.
        value: i64,
    },
    /// Adds to a variable, in one move.
    Add {
        /// Its name.
        variable: String,
        /// It may be negative.
        amount: i64,
    },
}

/// One way for a [`Step::Select`] to go on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    /// What the arm waits for.
    pub on: Event,
    /// What follows it.
    pub then: Vec<Step>,
}

/// What an [`Arm`] waits for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Event {
    /// A row of this input is in hand or waiting. The arm receives it.
    Receive(String),
    /// A row can be written without waiting. The arm writes it. The output must have no groups
    /// and at most one reader.
    Send(String),
    /// This input has ended, with no row left in hand.
    End(String),
    /// The thread gets the permits. Beside `Default` they must be free, with nobody waiting for them.
    /// Otherwise the arm waits in line, and leaves that when another arm is taken.
    Acquire {
        /// Their name.
        permits: String,
        /// At least 1.
        count: u64,
    },
    /// A variable compares so with a value.
    When {
        /// Its name.
        variable: String,
        /// How it stands to `value`.
        is: Comparison,
        /// The right-hand side.
        value: i64,
    },
    /// No other arm is ready.
    Default,
    /// Nothing: there is no clock, so it may be taken at any moment. It shuts out no other arm.
    Timeout,
}

/// How one number stands to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    /// `==`
    Equal,
    /// `!=`
    Unequal,
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `>`
    Greater,
    /// `>=`
    AtLeast,
}

impl Comparison {
    /// Whether `left` stands so to `right`.
    #[doc(hidden)]
    pub fn holds(self, left: i64, right: i64) -> bool {
        match self {
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::Less => left < right,
            Self::AtMost => left <= right,
            Self::Greater => left > right,
            Self::AtLeast => left >= right,
        }
    }

    /// The sign for it in YAML, Go and Rust.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::Unequal => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }
}

impl Step {
    /// The lists of steps within it.
    #[doc(hidden)]
    pub fn branches(&self) -> Vec<&Vec<Self>> {
        match self {
            Self::Repeat { body, .. } | Self::Each { body, .. } => vec![body],
            Self::Select { arms, .. } => arms.iter().map(|arm| &arm.then).collect(),
            Self::Choose(branches) => branches.iter().collect(),
            _ => Vec::new(),
        }
    }

    #[doc(hidden)]
    pub fn branches_mut(&mut self) -> Vec<&mut Vec<Self>> {
        match self {
            Self::Repeat { body, .. } | Self::Each { body, .. } => vec![body],
            Self::Select { arms, .. } => arms.iter_mut().map(|arm| &mut arm.then).collect(),
            Self::Choose(branches) => branches.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}

impl Event {
    /// The queue that it is about, if any.
    #[doc(hidden)]
    pub fn queue(&self) -> Option<&String> {
        match self {
            Self::Receive(queue) | Self::Send(queue) | Self::End(queue) => Some(queue),
            Self::Acquire { .. } | Self::When { .. } | Self::Default | Self::Timeout => None,
        }
    }
}

/// Calls `visit` on each step, nested ones included, with the number of steps around it.
pub fn walk<'a>(steps: &'a [Step], depth: usize, visit: &mut impl FnMut(&'a Step, usize)) {
    for step in steps {
        visit(step, depth);
        for branch in step.branches() {
            walk(branch, depth + 1, visit);
        }
    }
}

/// A name in a script, with what the script does to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mention<'a> {
    Reads(&'a String),
    Writes(&'a String),
    /// `true` for an input.
    Closes(&'a String, bool),
    /// With the count, and whether it is an arm.
    Acquires(&'a String, u64, bool),
    Releases(&'a String, u64),
    Starts(&'a String),
    Spawns(&'a String),
    Awaits(&'a String),
    Changes(&'a String),
    Tests(&'a String),
}

/// The names in a script, in the order in which they are written.
pub fn mentions(steps: &[Step]) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    for step in steps {
        match step {
            Step::Receive { queue, .. } | Step::Drain(queue) => found.push(Mention::Reads(queue)),
            Step::Send { queue, .. } | Step::Flush(queue) => found.push(Mention::Writes(queue)),
            Step::CloseInput(queue) => found.push(Mention::Closes(queue, true)),
            Step::CloseOutput(queue) => found.push(Mention::Closes(queue, false)),
            Step::Stop | Step::Break => {}
            Step::Repeat { body, .. } => found.extend(mentions(body)),
            Step::Each { queue, body, .. } => {
                found.extend([Mention::Reads(queue)].into_iter().chain(mentions(body)))
            }
            Step::Choose(branches) => {
                found.extend(branches.iter().flat_map(|steps| mentions(steps)))
            }
            Step::Acquire { permits, count } => {
                found.push(Mention::Acquires(permits, *count, false))
            }
            Step::Release { permits, count } => found.push(Mention::Releases(permits, *count)),
            Step::Start(node) => found.push(Mention::Starts(node)),
            Step::Spawn(node) => found.push(Mention::Spawns(node)),
            Step::Wait(nodes) => found.extend(nodes.iter().map(Mention::Awaits)),
            Step::Set { variable, .. } | Step::Add { variable, .. } => {
                found.push(Mention::Changes(variable))
            }
            Step::Select { arms, .. } => {
                for Arm { on, then } in arms {
                    found.extend(match on {
                        Event::Receive(queue) | Event::End(queue) => Some(Mention::Reads(queue)),
                        Event::Send(queue) => Some(Mention::Writes(queue)),
                        Event::Acquire { permits, count } => {
                            Some(Mention::Acquires(permits, *count, true))
                        }
                        Event::When { variable, .. } => Some(Mention::Tests(variable)),
                        Event::Default | Event::Timeout => None,
                    });
                    found.extend(mentions(then));
                }
            }
        }
    }
    found
}
