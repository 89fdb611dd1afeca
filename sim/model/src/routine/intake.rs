//! How a node comes by the rows that *pass*: those that go on to its stages.

use std::ops::Range;

/// Inputs go by their position in the node's `in`.
#[derive(Clone, Debug)]
pub enum Intake {
    /// It makes them, as a source.
    Make,
    Phases(Phases),
    /// It waits for a row from each input that has not ended, in order. One row passes for all.
    Zip,
    /// It waits likewise. Then one of those rows passes, and the data decides which.
    Merge,
}

/// One phase after another. Each input is read in exactly one.
#[derive(Clone, Debug)]
pub struct Phases {
    list: Vec<Phase>,
    /// For each input, its phase's position in `list`.
    of_input: Vec<usize>,
}

/// Takes buffers from whichever of some inputs has one, until all of them have ended.
#[derive(Clone, Debug)]
pub struct Phase {
    pub inputs: Range<usize>,
    pub rows: Use,
}

/// What a phase does with its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Pass,
    Discard,
    /// Discards them, but notes how many they were. If in the end fewer rows have passed, as many
    /// more pass as are missing: the *surplus*. These phases come before those that pass rows.
    Measure,
}

impl Use {
    /// Whether each row passes as it is read.
    pub fn passes(self) -> bool {
        match self {
            Self::Pass => true,
            Self::Discard | Self::Measure => false,
        }
    }
}

impl FromIterator<Phase> for Phases {
    fn from_iter<I: IntoIterator<Item = Phase>>(phases: I) -> Self {
        let list = Vec::from_iter(phases);
        let mut of_input = vec![0; list.iter().map(|phase| phase.inputs.len()).sum()];
        for (position, phase) in list.iter().enumerate() {
            of_input[phase.inputs.clone()].fill(position);
        }
        Self { list, of_input }
    }
}

impl Phases {
    pub fn list(&self) -> &[Phase] {
        &self.list
    }

    /// How many phases come before that of this input.
    pub fn turn_of(&self, input: usize) -> usize {
        self.of_input[input]
    }
}

impl Intake {
    /// What becomes of this input's rows.
    pub fn use_of(&self, input: usize) -> Use {
        match self {
            Self::Phases(phases) => phases.list[phases.turn_of(input)].rows,
            Self::Make | Self::Zip | Self::Merge => Use::Pass,
        }
    }

    /// Whether it can wait for one input while another has rows.
    pub fn refuses_an_input(&self) -> bool {
        match self {
            Self::Make => false,
            Self::Phases(phases) => phases.list.len() > 1,
            Self::Zip | Self::Merge => true,
        }
    }

    /// Whether a take from `other` can come before one from `input`.
    pub fn may_precede(&self, other: usize, input: usize) -> bool {
        match self {
            Self::Phases(phases) => phases.turn_of(other) <= phases.turn_of(input),
            Self::Make | Self::Zip | Self::Merge => true,
        }
    }
}
