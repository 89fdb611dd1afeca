//! The `split` key: readers that compete for a queue's rows, where each would get a copy.

use std::collections::{BTreeSet, HashMap, HashSet};

use forebay_model::process::{Place, QueueSettings, Write};
use forebay_model::{Draft, Node};

use crate::remark::Remark;
use crate::words::quote;

/// The queues that two or more nodes read. A lone reader has nobody to compete with.
pub(super) fn shared(draft: &Draft) -> HashSet<&String> {
    let (mut read, mut shared) = (HashSet::new(), HashSet::new());
    for reader in &draft.nodes {
        shared.extend(reader.inputs.iter().filter(|queue| read.contains(queue)));
        read.extend(&reader.inputs);
    }
    shared
}

/// The dealer holds rows that would otherwise wait in the queue, and that can hide a hang.
pub(super) fn added_room(queue: &str, place: &Place) -> Remark {
    let message = format!(
        "splitting {} adds room for a buffer and a row for each reader, so a `safe` holds only \
         with that much to spare",
        quote(queue)
    );
    Remark::warning("split-adds-room", Some(place), message)
}

/// Gives each reader of these queues one of its own, and adds a node that deals the rows out.
pub(super) fn split(draft: &mut Draft, queues: &BTreeSet<String>) {
    let mut dealers: HashMap<&String, Node> = HashMap::new();
    for reader in &mut draft.nodes {
        let mut seen = HashSet::new();
        for input in &mut reader.inputs {
            let Some(queue) = queues.get(input) else {
                continue;
            };
            *input = share_of(queue, &reader.name);
            let dealer = dealers.entry(queue).or_insert_with(|| {
                let mut dealer = Node::new(format!("{queue}.split")).inputs([queue]);
                dealer.write = Write::Any;
                dealer.at(reader.place.clone())
            });
            if seen.insert(queue) {
                dealer.outputs.push(input.clone());
            }
        }
    }
    for dealer in queues.iter().filter_map(|queue| dealers.remove(queue)) {
        draft.queues.extend(
            dealer
                .outputs
                .iter()
                .map(|queue| (queue.clone(), narrowest())),
        );
        draft.nodes.push(dealer);
    }
}

/// The name of the queue that holds one reader's share of a split one.
pub(super) fn share_of(queue: &str, reader: &str) -> String {
    format!("{queue}.{reader}")
}

/// The settings of a queue that a reader adds, so that it has as little room as a queue can.
fn narrowest() -> QueueSettings {
    let mut settings = QueueSettings::default();
    (settings.bufferlen, settings.queuelimit) = (Some(1), Some(1));
    settings
}
