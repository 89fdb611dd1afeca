//! From a node's keys to its routine.

use std::ops::Range;

use super::intake::{Intake, Phase, Use};
use super::stage::Stage;
use super::window::Window;
use crate::process::{Hold, Keep, Node, Passes, Read, Write};

/// What each thread of a node does with rows, in the order of these fields. Keys that change
/// nothing leave no trace, so nodes that act alike have like routines.
#[derive(Clone, Debug)]
pub struct Routine {
    pub intake: Intake,
    /// At most one is a [`Stage::Sift`].
    pub stages: Vec<Stage>,
    pub holding: Holding,
    pub spread: Spread,
}

/// The rows that stay inside until the intake is over. The others are *emitted* at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    Rows(u64),
    All,
}

/// The outputs to which an emitted row is *written*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    All,
    /// `chunk` rows to each in turn.
    InTurn {
        chunk: u64,
    },
    /// One, and the data decides which.
    Routed,
}

impl Routine {
    /// A scripted node has none of these keys. It gets the routine of their defaults, and its script
    /// stands in place of that.
    pub fn of(node: &Node) -> Self {
        // With no `..`, a new key does not compile until it has a meaning.
        let Node {
            name: _,
            place: _,
            // These say when and how often the routine runs.
            after: _,
            threads: _,
            rows: _,
            dataset: _,
            script: _,
            daemon: _,
            ref inputs,
            ref outputs,
            read,
            passes,
            skip,
            keep,
            most,
            copies,
            hold,
            write,
        } = *node;
        let kept = match keep {
            Keep::All => None,
            Keep::Fraction { kept: 0, .. } => Some(Stage::Times(0)),
            Keep::Fraction { kept, of } => Some(Stage::Pick(Window::keep(kept, of))),
            Keep::Any => Some(Stage::Sift),
        };
        let stages = [
            (skip > 0).then_some(Stage::Skip(skip)),
            kept,
            most.map(Stage::Take),
            (copies != 1).then_some(Stage::Times(copies)),
        ];
        Self {
            intake: match node.is_source() {
                true => Intake::Make,
                false => intake(read, passes, inputs.len()),
            },
            stages: stages.into_iter().flatten().collect(),
            holding: match hold {
                Hold::Rows(rows) => Holding::Rows(rows),
                Hold::All => Holding::All,
            },
            spread: match write {
                _ if outputs.len() < 2 => Spread::All,
                Write::All => Spread::All,
                Write::RoundRobin { chunk } => Spread::InTurn { chunk },
                Write::Any => Spread::Routed,
            },
        }
    }

    /// Whether an input must have ended before any row is emitted.
    pub fn reads_first(&self, input: usize) -> bool {
        self.holding == Holding::All || !self.intake.use_of(input).passes()
    }
}

fn intake(read: Read, passes: Passes, inputs: usize) -> Intake {
    let phase = |inputs: Range<usize>, rows: Use| Phase { inputs, rows };
    let alone = |input: usize, rows: Use| phase(input..input + 1, rows);
    let together = [phase(0..inputs, Use::Pass)];
    Intake::Phases(match read {
        _ if inputs < 2 => together.into_iter().collect(),
        Read::Any => together.into_iter().collect(),
        Read::Concat => (0..inputs).map(|input| alone(input, Use::Pass)).collect(),
        Read::Join => {
            let rows = match passes {
                Passes::First => Use::Discard,
                Passes::Largest => Use::Measure,
            };
            let looked_up = (1..inputs).rev().map(|input| alone(input, rows));
            looked_up.chain([alone(0, Use::Pass)]).collect()
        }
        Read::Zip => return Intake::Zip,
        Read::Sorted => return Intake::Merge,
    })
}
