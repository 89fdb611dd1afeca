//! The process as it is written, and what its author has vouched for.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use forebay_model::process::{Place, Queue};
use forebay_model::{Node, Process};

use crate::form::flow;
use crate::keys::Keys;
use crate::words::{MOST_COMPARED, distance};

pub(crate) struct Written<'a> {
    pub process: &'a Process,
    pub keys: &'a Keys,
    /// Whether the keys are the whole process, rather than overrides of a stream file.
    pub is_yaml: bool,
    /// The queues that a caller would write or read, where the file only defines a subprocess.
    ports: &'a HashSet<String>,
    /// The names under `queues`, each with whether its entry is empty.
    listed: HashMap<&'a str, bool>,
    /// Where each queue or channel is first named by a key.
    first_mentions: HashMap<&'a str, Place>,
}

impl<'a> Written<'a> {
    pub fn new(
        process: &'a Process,
        keys: &'a Keys,
        is_yaml: bool,
        ports: &'a HashSet<String>,
    ) -> Self {
        let queues = keys.document.queues.0.iter();
        let listed = queues.map(|(name, keys)| (&*name.value.0, *keys == Default::default()));
        let lists = (keys.nodes()).flat_map(|(_, node)| node.inputs.iter().chain(&node.outputs));
        let steps = keys.scripts().flat_map(|(_, mentions)| mentions);
        let steps = steps.filter(|mention| mention.role.is_of_a_queue());
        let mut first_mentions = HashMap::new();
        for name in (lists.flat_map(|list| &list.0).map(|name| name.text()))
            .chain(steps.map(|mention| mention.name))
        {
            (first_mentions.entry(name.value.as_str())).or_insert_with(|| name.place(&keys.file));
        }
        Self {
            process,
            keys,
            is_yaml,
            ports,
            listed: listed.collect(),
            first_mentions,
        }
    }

    /// The nodes without the sources that were added.
    pub fn nodes(&self) -> &'a [Node] {
        let all = self.process.nodes();
        &all[..all.len() - self.process.added_sources().len()]
    }

    pub fn is_listed(&self, queue: &str) -> bool {
        self.listed.contains_key(queue)
    }

    /// Whether a missing end is meant. An empty entry under `queues` can have no other purpose.
    pub fn is_vouched_for(&self, queue: &str) -> bool {
        self.ports.contains(queue) || self.listed.get(queue) == Some(&true)
    }

    pub fn readers(&self, queue: &'a Queue) -> impl Iterator<Item = usize> + use<'a> {
        let process = self.process;
        (queue.copies.iter()).flat_map(move |&copy| process.readers(copy).iter().copied())
    }

    pub fn is_read(&self, queue: &'a Queue) -> bool {
        self.readers(queue).next().is_some()
    }

    pub fn is_written(&self, queue: &Queue) -> bool {
        (queue.writers.iter()).any(|&writer| writer < self.nodes().len())
    }

    /// Where the queue is first named, or else the statement of a node that uses it.
    pub fn place_of(&self, queue: &'a Queue) -> Option<&Place> {
        let user = self.readers(queue).chain(queue.writers.clone()).next();
        let statement = user.and_then(|node| self.process.nodes()[node].place.as_ref());
        self.first_mentions.get(&*queue.name).or(statement)
    }

    /// "add `NAME: VALUE` under `SECTION:`", with the file where that is not the process's own.
    pub fn add(&self, name: &str, value: &str, section: &str) -> String {
        let file = match self.is_yaml {
            true => String::new(),
            false => format!(" in {}", self.keys.file.display()),
        };
        format!(
            "add `{}: {value}` under `{section}:`{file}",
            flow::scalar(name)
        )
    }

    pub fn vouch_for(&self, queue: &str) -> String {
        self.add(queue, "{}", "queues")
    }
}

/// The choices, those spelt most like `name` first. `askers` is the number of names that have these
/// choices: with many, all share one unsorted list, which keeps loading linear.
pub(crate) fn likeliest_first<T: Clone>(
    name: &str,
    askers: usize,
    choices: &Arc<[T]>,
    spelling: impl Fn(&T) -> &str,
) -> Arc<[T]> {
    if askers.saturating_mul(choices.len()) > MOST_COMPARED {
        return Arc::clone(choices);
    }
    let mut sorted = choices.to_vec();
    sorted.sort_by_cached_key(|choice| distance(name, spelling(choice)));
    sorted.into()
}
