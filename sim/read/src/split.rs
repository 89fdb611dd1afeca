//! The `split` key: readers that share one copy of a queue, where each would have its own.

use std::collections::{BTreeSet, HashSet};

use forebay_model::Draft;

use crate::error::Error;
use crate::keys::Keys;
use crate::words::{quote, suggest};

/// The queues that the key names and that several nodes read. A lone reader has nobody to share with.
pub(super) fn named(draft: &Draft, keys: &Keys) -> Result<BTreeSet<String>, Error> {
    let lists = keys.nodes().filter_map(|(_, keys)| keys.split.as_ref());
    let names: Vec<_> = lists.flat_map(|list| &list.0).collect();
    if names.is_empty() {
        return Ok(BTreeSet::new());
    }
    let written: BTreeSet<&str> = draft
        .nodes
        .iter()
        .flat_map(|node| &node.outputs)
        .map(String::as_str)
        .collect();
    let (mut read, mut shared, mut scripted) = (HashSet::new(), HashSet::new(), HashSet::new());
    for reader in &draft.nodes {
        shared.extend(reader.inputs.iter().filter(|queue| read.contains(queue)));
        read.extend(&reader.inputs);
        scripted.extend(reader.inputs.iter().filter(|_| reader.script.is_some()));
    }
    let mut split = BTreeSet::new();
    for name in names {
        let (queue, place) = (&name.value.0, name.place(&keys.file));
        if !written.contains(queue.as_str()) {
            let message = format!("no node writes {}", quote(queue));
            return Err(Error::at(&place, message).help(suggest(queue, written)));
        } else if draft.channels.contains_key(queue) {
            // Its readers share it already.
            continue;
        } else if scripted.contains(queue) {
            let message = format!(
                "{} cannot be split, because a script reads it",
                quote(queue)
            );
            return Err(Error::at(&place, message));
        }
        split.extend(shared.contains(queue).then(|| queue.clone()));
    }
    Ok(split)
}
