//! The keys of a YAML process or an override file that release 0.1.0 read differently.

use std::collections::{BTreeMap, HashMap, HashSet};

use forebay_model::Node;
use forebay_model::process::QueueSettings;

use crate::form::{Names, NodeKeys};
use crate::keys::Keys;
use crate::remark::Remark;
use crate::words::quote;

/// What a file's keys meant to release 0.1.0, and no longer show in its process.
#[derive(Clone, Debug, Default)]
pub(crate) struct Retired {
    /// By the name of a dealer's queue: the split queue, and the settings that the file gives it.
    pub(super) dealt: BTreeMap<String, (String, QueueSettings)>,
    /// For a stream file, the keys of the nodes that its override file names.
    pub(super) overrides: Option<HashMap<String, NodeKeys>>,
    /// How many nodes the files name. Any others feed queues that nobody writes.
    pub(super) declared_nodes: Option<usize>,
}

pub(super) fn dealt_queue(queue: &str, reader: &str) -> String {
    format!("{queue}.{reader}")
}

impl Retired {
    /// Takes them out of a YAML process.
    pub fn of_process(keys: &mut Keys) -> Self {
        Self {
            dealt: take_dealt(keys, &[]),
            overrides: None,
            declared_nodes: Some(keys.nodes().count()),
        }
    }

    /// Takes them out of the override file for these statements.
    pub fn of_overrides<'a>(keys: &mut Keys, statements: impl Iterator<Item = &'a Node>) -> Self {
        let statements = Vec::from_iter(statements);
        let names = statements.iter().map(|node| &node.name);
        let names: HashSet<&String> = names.chain(keys.nodes().map(|(name, _)| name)).collect();
        let stated = keys
            .nodes()
            .map(|(name, keys)| (name.clone(), keys.clone()));
        Self {
            declared_nodes: Some(names.len()),
            overrides: Some(stated.collect()),
            dealt: take_dealt(keys, &statements),
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = Remark> {
        self.dealt.iter().map(|(name, (queue, settings))| {
            let message = format!(
                "the readers of {} share one copy of it, so there is no queue {}, and its settings may be deleted",
                quote(queue),
                quote(name)
            );
            Remark::note("dealt-queue", settings.place.as_ref(), message)
        })
    }
}

fn take_dealt(keys: &mut Keys, statements: &[&Node]) -> BTreeMap<String, (String, QueueSettings)> {
    let (mut split_queues, mut dealt) = (dealt_queues(keys, statements), BTreeMap::new());
    let Keys { document, file } = keys;
    document.queues.0.retain(|(name, keys)| {
        let found = split_queues.remove_entry(&name.value.0);
        let is_kept = found.is_none();
        dealt.extend(found.map(|(key, queue)| (key, (queue, keys.settings(name, file)))));
        is_kept
    });
    dealt
}

fn names(list: &Names) -> Vec<&String> {
    list.0.iter().map(|name| &name.value.0).collect()
}

/// The queues that dealers would write and no node uses, each with its split queue.
fn dealt_queues(keys: &Keys, statements: &[&Node]) -> HashMap<String, String> {
    let lists = keys.nodes().filter_map(|(_, keys)| keys.split.as_ref());
    let mut split: HashSet<&String> = lists.flat_map(names).collect();
    for (channel, _) in &keys.document.channels.0 {
        split.remove(&channel.value.0);
    }
    if split.is_empty() {
        return HashMap::new();
    }
    let mut ports: BTreeMap<&String, [Vec<&String>; 2]> = BTreeMap::new();
    for node in statements {
        ports.insert(
            &node.name,
            [&node.inputs, &node.outputs].map(Vec::from_iter),
        );
    }
    for (node, written) in keys.nodes() {
        let sides = ports.entry(node).or_default().iter_mut();
        for (side, stated) in sides.zip([&written.inputs, &written.outputs]) {
            stated.iter().for_each(|list| *side = names(list));
        }
    }
    let mentions = keys.scripts().flat_map(|(_, mentions)| mentions);
    let mut used: HashSet<&String> = ports.values().flatten().flatten().copied().collect();
    used.extend(mentions.map(|mention| mention.name.value));
    let mut readers: BTreeMap<&String, HashSet<&String>> = BTreeMap::new();
    for (node, [inputs, _]) in &ports {
        for queue in inputs.iter().filter(|queue| split.contains(*queue)) {
            readers.entry(queue).or_default().insert(node);
        }
    }
    let mut dealt = HashMap::new();
    for (queue, readers) in readers.into_iter().filter(|(_, all)| all.len() > 1) {
        let own = readers.iter().map(|reader| dealt_queue(queue, reader));
        let unused = own.filter(|name| !used.contains(name));
        dealt.extend(unused.map(|name| (name, queue.clone())));
    }
    dealt
}
