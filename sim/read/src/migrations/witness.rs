//! Version 1 of the witness file, which has a fingerprint of its process in place of the process.

use std::collections::BTreeMap;

use forebay_model::process::script::Mention;
use forebay_model::process::{Like, Rows};
use forebay_model::witness::json::{self, Entry, stretches};
use forebay_model::witness::{Change, apply};
use forebay_model::{Node, Process, Witness, WitnessError};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fingerprint;
use super::readings::Today;
use crate::remark::Remark;

/// What `check` saved.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u64,
    process: String,
    fingerprint: String,
    sizes: BTreeMap<String, u64>,
    #[serde(default)]
    lifted: Vec<usize>,
    tasks: Option<u32>,
    run: Vec<Entry>,
    #[serde(default)]
    forever: Vec<Entry>,
}

/// What `fuzz` saved.
#[derive(Deserialize)]
struct Varied {
    changes: Vec<Change>,
    witness: File,
}

/// What tells the two apart.
#[derive(Deserialize)]
struct Outline {
    witness: Option<IgnoredAny>,
}

/// A witness of version 1 in today's form, with a note if it is a run of an earlier reading. `None`
/// for a file of another version.
pub(crate) fn upgrade(
    text: &str,
    today: &Today<'_>,
) -> Result<Option<(Witness, Option<Remark>)>, WitnessError> {
    if json::version(text)? != 1 {
        return Ok(None);
    }
    let saved = match json::parse(text)? {
        Outline { witness: Some(_) } => json::parse(text)?,
        Outline { witness: None } => Varied {
            changes: Vec::new(),
            witness: json::parse(text)?,
        },
    };
    let (witness, note) = match saved.run_of(today.process) {
        Ok(witness) => (witness, None),
        Err(refusal) => {
            let fitted = |reading: Option<Process>| saved.run_of(&reading?).ok();
            let witness = fitted(today.last_reading())
                .or_else(|| fitted(today.first_reading(|source| saved.allows_size_of(source))))
                .ok_or(refusal)?;
            let message = "this witness is a run of the files as release 0.1.0 read them; \
                           `forebay check` gives today's verdict";
            let note = Remark::note("earlier-reading", None, message.into());
            (witness, Some(note))
        }
    };
    Ok(Some((witness.found_in(today.process), note)))
}

impl Varied {
    fn allows_size_of(&self, source: &Node) -> bool {
        let size = self.witness.sizes.get(&source.name).copied();
        let resizes =
            |change: &Change| matches!(change, Change::Size { node, .. } if *node == source.name);
        size.map(Rows::Exactly) == Some(source.rows) || self.changes.iter().any(resizes)
    }

    fn run_of(&self, reading: &Process) -> Result<Witness, WitnessError> {
        let file = &self.witness;
        let process = match self.changes[..] {
            [] => reading.clone(),
            _ => apply(reading, &self.changes).map_err(WitnessError::new)?,
        };
        if fingerprint::of(&process) != file.fingerprint {
            return Err(WitnessError::new(format!(
                "this witness is for another process, or for `{}` with other nodes, buffer lengths or limits",
                file.process
            )));
        }
        let mut witness = Witness::without_moves(process, file.sizes.clone());
        witness.sizes_in(witness.process())?;
        (witness.run, witness.forever) = (stretches(&file.run), stretches(&file.forever));
        (witness.overrun, witness.tasks) = (file.lifted.clone(), file.tasks.unwrap_or(1));
        witness.rules = if has_other_runs_now(witness.process()) {
            1
        } else {
            2
        };
        Ok(witness)
    }
}

/// Whether the second edition of the rules changed the runs of this process. Where it did not, a run
/// that breaks them is damaged. It made a closed channel of Go's panic, and put an `acquire` arm in line.
fn has_other_runs_now(process: &Process) -> bool {
    let draft = process.draft();
    let mut mentions = draft.nodes.iter().flat_map(Node::mentions);
    mentions.any(|mention| match mention {
        Mention::Closes(name, _) => {
            draft.like == Some(Like::Go) && draft.channels.contains_key(name)
        }
        Mention::Acquires(_, _, is_arm) => is_arm,
        _ => false,
    })
}
