//! The file of a witness, in today's format.
//!
//! It holds the [`Draft`] as serde derives it, so nothing can be left out of it. The names of a
//! draft's fields and variants are thereby part of the format: a new field needs `serde(default)`,
//! and a new name `serde(rename)`. The stored samples fail otherwise.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::error::WitnessError;
use super::json::{self, Entry, entries, stretches};
use super::run::Witness;
use crate::process::{Draft, Process};

const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u64,
    rules: u64,
    sizes: BTreeMap<String, u64>,
    #[serde(rename = "lifted", default, skip_serializing_if = "Vec::is_empty")]
    overrun: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tasks: Option<u32>,
    run: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    forever: Vec<Entry>,
    process: Held,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    varied_from: Option<Held>,
}

/// A process, written as the draft that it was built from.
struct Held(Arc<Process>);

impl Serialize for Held {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.declared().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Held {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let built = Draft::deserialize(deserializer)?.build();
        built.map(Arc::new).map(Self).map_err(de::Error::custom)
    }
}

impl Witness {
    /// The text of a witness file.
    pub fn to_json(&self) -> String {
        let Self {
            process,
            varied_from,
            sizes,
            rules,
            run,
            forever,
            overrun,
            tasks,
        } = self.clone();
        let file = File {
            version: VERSION,
            rules,
            sizes,
            overrun,
            tasks: (tasks > 1).then_some(tasks),
            run: entries(&run),
            forever: entries(&forever),
            process: Held(process),
            varied_from: varied_from.map(Held),
        };
        serde_json::to_string(&file).expect("names and numbers always serialize") + "\n"
    }

    /// Reads what [`Self::to_json`] writes. `replay` says whether it is true.
    ///
    /// `read::witness` reads the files of earlier releases too.
    pub fn from_json(text: &str) -> Result<Self, WitnessError> {
        let version = json::version(text)?;
        if version != VERSION {
            let cure = match (1..VERSION).contains(&version) {
                true => "which opens only beside its process: by `forebay replay FILE WITNESS`, or `read::witness`".into(),
                false => format!("and this release writes version {VERSION}"),
            };
            let message = format!("this witness has format version {version}, {cure}");
            return Err(WitnessError::at(1, 1, message));
        }
        let file: File = json::parse(text)?;
        Ok(Self {
            process: file.process.0,
            varied_from: file.varied_from.map(|held| held.0),
            sizes: file.sizes,
            rules: file.rules,
            run: stretches(&file.run),
            forever: stretches(&file.forever),
            overrun: file.overrun,
            tasks: file.tasks.unwrap_or(1),
        })
    }
}

/// Witnesses are equal if their files are, wherever their nodes were written.
impl PartialEq for Witness {
    fn eq(&self, other: &Self) -> bool {
        self.to_json() == other.to_json()
    }
}

impl Eq for Witness {}
