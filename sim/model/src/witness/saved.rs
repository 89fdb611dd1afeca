//! A saved hang: a bare witness from `check`, or one from `fuzz` with the changes that it needs.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::change::{Change, apply};
use super::file::{Witness, WitnessError};
use crate::process::Process;

pub struct Saved {
    pub changes: Vec<Change>,
    pub witness: Witness,
}

/// What tells the two apart.
#[derive(Deserialize)]
struct Varied<'a> {
    #[serde(borrow)]
    witness: &'a RawValue,
}

#[derive(Deserialize)]
struct Changes {
    version: u64,
    changes: Vec<Change>,
}

impl Saved {
    /// The text of the file that `fuzz` saves.
    pub fn to_json(&self) -> String {
        let changes =
            serde_json::to_string(&self.changes).expect("names and numbers always serialize");
        let witness = self.witness.to_json();
        format!(
            "{{\"version\":1,\"changes\":{changes},\"witness\":{}}}\n",
            witness.trim_end()
        )
    }

    pub fn from_json(text: &str) -> Result<Self, WitnessError> {
        let Ok(Varied { witness }) = serde_json::from_str(text) else {
            return Ok(Self {
                changes: Vec::new(),
                witness: Witness::from_json(text)?,
            });
        };
        let at = WitnessError::at;
        let Changes { version, changes } = serde_json::from_str(text)
            .map_err(|error| at(error.line(), error.column(), error.to_string()))?;
        if version != 1 {
            let message =
                format!("it has format version {version}, and this release reads version 1");
            return Err(at(1, 1, message));
        }
        // Positions in the inner text would mislead.
        let witness = Witness::from_json(witness.get()).map_err(|error| at(1, 1, error.message))?;
        Ok(Self { changes, witness })
    }

    /// The process that the witness has yet to be checked against, and whether that is the one that
    /// an [earlier](Process::earlier) release read.
    pub fn process(&self, unchanged: &Process) -> Result<(Process, bool), WitnessError> {
        let fitted = |process: &Process| {
            let changed = apply(process, &self.changes).map_err(WitnessError::new)?;
            self.witness.sizes_in(&changed).map(|_| changed)
        };
        fitted(unchanged)
            .map(|process| (process, false))
            .or_else(|error| {
                let earlier = unchanged
                    .earlier()
                    .and_then(|earlier| fitted(&earlier).ok());
                earlier.map(|process| (process, true)).ok_or(error)
            })
    }
}
