//! The keys of a node.

use std::path::Path;
use std::sync::Arc;

use forebay_model::Node;
use forebay_model::process::{Hold, Passes, Read, Rows, Write, limits};
use schemars::JsonSchema;

use super::scalars::{Count, CountOrAll, CountOrAny, Ignored, Length, Name, Share, name};
use super::script::{self, Steps, Surroundings};
use super::shapes::List;
use crate::error::Error;
use crate::tree::At;

use serde::{Deserialize, Serialize};

pub(crate) type Names = List<At<Name>>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodeKeys {
    /// The queues read. Each mention is a copy of its own. Left out, it is what the script
    /// receives from. A node with neither is a source.
    #[serde(rename = "in")]
    pub inputs: Option<Names>,
    /// The queues written. Left out, it is what the script sends to.
    #[serde(rename = "out")]
    pub outputs: Option<Names>,
    /// The nodes that must finish before this one starts.
    pub after: Option<Names>,
    /// The rows that a source makes. The default is `any`.
    pub rows: Option<CountOrAny>,
    /// What a source reads. Sources that name one dataset have one size.
    pub dataset: Option<At<Name>>,
    /// How several inputs are read. The default is `any`.
    pub read: Option<ReadWord>,
    /// How many rows pass `read: join`. The default is `first`.
    pub passes: Option<At<PassesWord>>,
    /// How many identical threads run the node. Needs a `script`, or inputs and `read: any`.
    pub threads: Option<At<Length>>,
    /// How many rows are dropped at the start.
    pub skip: Option<Count>,
    /// `k/n` keeps the first k of every n rows. With `any` the data decides for each row.
    pub keep: Option<Share>,
    /// How many of the kept rows go on. The default is `all`. The input is still read to its end.
    pub most: Option<CountOrAll>,
    /// How many rows each kept row becomes.
    pub copies: Option<Count>,
    /// How many rows stay inside until the input is over. A sort holds `all`.
    pub hold: Option<CountOrAll>,
    /// How rows are spread over the outputs. The default is `all`.
    pub write: Option<WriteWord>,
    /// The rows that `write: round-robin` gives each output in its turn. The default is 1.
    pub chunk: Option<At<Length>>,
    /// Outputs whose readers share one copy, so that each buffer reaches only one of them.
    pub split: Option<Names>,
    /// Whether the node need not finish.
    pub daemon: Option<bool>,
    /// What the node does, step by step, in place of `rows`, `read` and the keys from `skip` to `chunk`.
    pub script: Option<Steps>,
    /// Any text, for the reader of the file.
    #[serde(default, skip_serializing)]
    pub description: Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ReadWord {
    /// A buffer from whichever input has one.
    Any,
    /// Each input to its end, first to last.
    Concat,
    /// Each input to its end, last to first. The key `passes` says how many rows pass.
    Join,
    /// One row from each input. One row passes for each round.
    Zip,
    /// A row from each input in hand. The data decides which passes.
    Sorted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PassesWord {
    /// One for each row of the first input.
    First,
    /// Those, and at its end as many more as it has fewer rows than the largest input.
    Largest,
}

const READS: [(ReadWord, Read); 5] = [
    (ReadWord::Any, Read::Any),
    (ReadWord::Concat, Read::Concat),
    (ReadWord::Join, Read::Join),
    (ReadWord::Zip, Read::Zip),
    (ReadWord::Sorted, Read::Sorted),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WriteWord {
    /// Each row to every output.
    All,
    /// `chunk` rows to each output in turn.
    RoundRobin,
    /// Each row to one output. The data decides which.
    Any,
}

pub(crate) fn names<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<Names> {
    Some(names.into_iter().map(|text| name(text)).collect())
}

fn set<K, T>(field: &mut T, key: &Option<K>, value: impl FnOnce(&K) -> T) {
    if let Some(key) = key {
        *field = value(key);
    }
}

/// Refuses a key that would have no effect.
fn needs<T>(
    key: &Option<At<T>>,
    is_met: bool,
    message: &str,
    file: &Arc<Path>,
) -> Result<(), Error> {
    match key {
        Some(key) if !is_met => Err(Error::at(&key.place(file), message)),
        _ => Ok(()),
    }
}

impl NodeKeys {
    /// Gives the node the keys that are set, except `split`, and leaves the rest alone.
    pub fn apply(&self, node: &mut Node, around: &Surroundings<'_>) -> Result<(), Error> {
        let file = around.file;
        let strings = |names: &Names| names.0.iter().map(|name| name.value.0.clone()).collect();
        set(&mut node.inputs, &self.inputs, strings);
        set(&mut node.outputs, &self.outputs, strings);
        set(&mut node.after, &self.after, strings);
        if let Some(steps) = &self.script {
            *node = node.bare();
            node.script = Some(script::read(steps, node, around)?);
        }
        set(&mut node.rows, &self.rows, |rows| {
            rows.0.map_or(Rows::Any, Rows::Exactly)
        });
        set(&mut node.read, &self.read, |&word| READS[word as usize].1);
        set(&mut node.dataset, &self.dataset, |name| {
            Some(name.value.0.clone())
        });
        set(&mut node.passes, &self.passes, |word| match word.value {
            PassesWord::First => Passes::First,
            PassesWord::Largest => Passes::Largest,
        });
        set(&mut node.daemon, &self.daemon, |&daemon| daemon);
        set(&mut node.most, &self.most, |rows| rows.0);
        set(&mut node.skip, &self.skip, |rows| rows.0);
        set(&mut node.keep, &self.keep, |share| share.0);
        set(&mut node.copies, &self.copies, |rows| rows.0);
        set(&mut node.hold, &self.hold, |rows| {
            rows.0.map_or(Hold::All, Hold::Rows)
        });
        set(&mut node.write, &self.write, |word| match word {
            WriteWord::All => Write::All,
            WriteWord::RoundRobin => Write::RoundRobin {
                chunk: self.chunk.as_ref().map_or(1, |chunk| chunk.value.0),
            },
            WriteWord::Any => Write::Any,
        });
        let takes_turns = self.write == Some(WriteWord::RoundRobin);
        needs(
            &self.chunk,
            takes_turns,
            "`chunk` needs `write: round-robin`",
            file,
        )?;
        needs(
            &self.passes,
            node.read == Read::Join,
            "`passes` needs `read: join`",
            file,
        )?;
        needs(
            &self.dataset,
            node.is_source(),
            "`dataset` is for sources, which have no `in` and no `script`",
            file,
        )?;
        if let Some(threads) = &self.threads {
            let count = u32::try_from(threads.value.0)
                .ok()
                .filter(|&count| count <= limits::THREADS);
            node.threads = count.ok_or_else(|| {
                Error::at(
                    &threads.place(file),
                    format!("`threads` is over the limit of {}", limits::THREADS),
                )
            })?;
        }
        Ok(())
    }

    /// Whether no key but `after` is set.
    pub fn only_waits(&self) -> bool {
        let after = self.after.clone();
        *self
            == Self {
                after,
                ..Self::default()
            }
    }

    /// The keys in which the node differs from the defaults. `split` are the outputs for that key.
    pub fn of(node: &Node, split: &Vec<String>) -> Self {
        let plain = Node::new("");
        let listed = |list: &Vec<String>| names(list).filter(|_| !list.is_empty());
        let length = |length: u64| (length > 1).then(|| At::nowhere(Length(length)));
        let (write, chunk) = match node.write {
            Write::All => (None, None),
            Write::RoundRobin { chunk } => (Some(WriteWord::RoundRobin), length(chunk)),
            Write::Any => (Some(WriteWord::Any), None),
            other => unreachable!("{other:?} has no YAML"),
        };
        Self {
            description: Ignored,
            inputs: listed(&node.inputs),
            outputs: listed(&node.outputs),
            after: listed(&node.after),
            rows: match node.rows {
                Rows::Any => None,
                Rows::Exactly(rows) => Some(CountOrAny(Some(rows))),
            },
            read: READS
                .iter()
                .find(|(_, read)| *read == node.read && *read != plain.read)
                .map(|&(word, _)| word),
            dataset: node
                .dataset
                .as_deref()
                .filter(|_| node.is_source())
                .map(name),
            passes: ((node.read, node.passes) == (Read::Join, Passes::Largest))
                .then(|| At::nowhere(PassesWord::Largest)),
            most: node.most.map(|rows| CountOrAll(Some(rows))),
            threads: length(node.threads.into()),
            skip: (node.skip != plain.skip).then_some(Count(node.skip)),
            keep: (node.keep != plain.keep).then_some(Share(node.keep)),
            copies: (node.copies != plain.copies).then_some(Count(node.copies)),
            hold: (node.hold != plain.hold).then_some(CountOrAll(match node.hold {
                Hold::Rows(rows) => Some(rows),
                Hold::All => None,
                other => unreachable!("{other:?} has no YAML"),
            })),
            write,
            chunk,
            split: listed(split),
            daemon: node.daemon.then_some(true),
            script: node.script.as_ref().map(|steps| script::write(steps, node)),
        }
    }
}
