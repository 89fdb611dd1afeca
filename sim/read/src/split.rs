//! The `split` key: readers that share one copy of a queue, where each would have its own.

use std::collections::{BTreeSet, HashMap, HashSet};

use forebay_model::Draft;
use forebay_model::process::{Correction, deal, dealt_queue};

use crate::error::Error;
use crate::keys::Keys;
use crate::remark::Remark;
use crate::words::{quote, suggest};

/// Returns the queues to split, which must wait until the draft has the settings of its queues.
pub(super) fn apply(
    draft: &mut Draft,
    keys: &Keys,
    remarks: &mut Vec<Remark>,
) -> Result<BTreeSet<String>, Error> {
    let mut split = named(draft, keys)?;
    if split.is_empty() {
        return Ok(split);
    }
    // Release 0.1.0 gave each reader a queue of its own, and a stored file may have settings for it.
    let used: HashSet<&String> = draft
        .nodes
        .iter()
        .flat_map(|node| node.inputs.iter().chain(&node.outputs))
        .collect();
    let mut own_queues = HashMap::new();
    for reader in &draft.nodes {
        let inputs = reader.inputs.iter().filter(|queue| split.contains(*queue));
        own_queues.extend(inputs.map(|queue| (dealt_queue(queue, &reader.name), queue)));
    }
    let mut dealt = BTreeSet::new();
    for (name, _) in &keys.document.queues.0 {
        let own = &name.value.0;
        if let Some(&queue) = own_queues.get(own).filter(|_| !used.contains(own)) {
            let message = format!(
                "these settings give each reader of {} a queue of its own, such as {}, which adds room; \
                 without them the readers share one",
                quote(queue),
                quote(own)
            );
            remarks.push(Remark::warning(
                "dealt-queue",
                Some(&name.place(&keys.file)),
                message,
            ));
            dealt.insert(queue.clone());
        }
    }
    split.retain(|queue| !dealt.contains(queue));
    let (first, dealers) = (draft.nodes.len(), deal(draft, &dealt));
    draft.nodes.extend(dealers);
    draft
        .corrections
        .0
        .push(Correction::Dealers(first..draft.nodes.len()));
    Ok(split)
}

/// The queues that the key names and that several nodes read. A lone reader has nobody to share with.
fn named(draft: &Draft, keys: &Keys) -> Result<BTreeSet<String>, Error> {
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
