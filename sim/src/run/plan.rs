//! What a caller asks of a run, and why it may be refused or stopped.

use std::time::Duration;

use forebay_engine::Budget;
use forebay_model::{Witness, WitnessError};

/// The most threads of a process that is run.
pub const MOST_THREADS: u64 = 2_000;

/// The most senders and receivers that they hold together.
pub const MOST_ENDS: u64 = 50_000;

/// How to run a process.
#[derive(Clone, Debug)]
pub struct Plan<'a> {
    /// Makes the choices that are left to the data.
    pub seed: u64,
    /// A run to follow move by move. It also gives the sizes.
    pub witness: Option<&'a Witness>,
    /// For the search that the witness of a livelock needs.
    pub budget: Budget,
    /// The longest witness, and the longest run that is not known to end.
    pub most_moves: u64,
    /// The most rows in queues and open buffers at once.
    pub most_rows: u64,
    /// By node. Those past its end cost nothing.
    pub costs: Vec<Cost>,
    /// The rows in a window of the throughput meter. `None` gives five windows.
    pub window: Option<u64>,
    /// The latency that no row should exceed.
    pub objective: Option<Duration>,
}

/// The time that a node's thread spends on what it takes or, without inputs, on what it makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// For each row.
    pub row: Duration,
    /// For each buffer.
    pub buffer: Duration,
}

/// Why a process was not run.
#[derive(Debug)]
pub enum Refusal {
    /// These sources have no size.
    OpenSizes(Vec<usize>),
    /// It has this many threads, more than [`MOST_THREADS`].
    Threads(u64),
    /// They would hold this many ends, more than [`MOST_ENDS`].
    Ends(u64),
    /// The witness does not show a hang of this process.
    Witness(WitnessError),
    /// The witness has this many moves, more than [`Plan::most_moves`].
    LongWitness(u128),
    /// The operating system would not start a thread.
    Spawn(std::io::Error),
}

/// Why a run was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It passed [`Plan::most_moves`].
    Moves,
    /// It would have passed [`Plan::most_rows`].
    Rows,
    /// It would have had more than [`MOST_THREADS`] threads and tasks alive.
    Tasks,
    /// A variable left the range that the simulator keeps, about ±2.3 × 10^18.
    Variable,
    /// The caller asked.
    Interrupted,
}

impl Default for Plan<'_> {
    fn default() -> Self {
        Self {
            seed: 0,
            witness: None,
            budget: Budget::default(),
            most_moves: 5_000_000,
            most_rows: 20_000_000,
            costs: Vec::new(),
            window: None,
            objective: None,
        }
    }
}
