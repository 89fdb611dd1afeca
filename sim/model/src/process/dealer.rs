//! What `split` stood for in release 0.1.0. Stored witnesses and settings can still name its parts.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::draft::{Draft, QueueSettings};
use super::node::{Node, Write};

/// The name of the queue from a dealer to one reader.
pub fn dealt_queue(queue: &str, reader: &str) -> String {
    format!("{queue}.{reader}")
}

/// Gives each reader of these queues a queue of one row. Returns the *dealers* that write those, in
/// the order of their inputs' names.
pub fn deal(draft: &mut Draft, queues: &BTreeSet<String>) -> Vec<Node> {
    let mut dealers: BTreeMap<&String, Node> = BTreeMap::new();
    for reader in &mut draft.nodes {
        let mut seen = HashSet::new();
        for input in &mut reader.inputs {
            let Some(queue) = queues.get(input) else {
                continue;
            };
            *input = dealt_queue(queue, &reader.name);
            let dealer = dealers.entry(queue).or_insert_with(|| Node {
                write: Write::Any,
                place: reader.place.clone(),
                ..Node::new(format!("{queue}.split")).inputs([queue])
            });
            if seen.insert(queue) {
                dealer.outputs.push(input.clone());
                let one_row = QueueSettings {
                    bufferlen: Some(1),
                    queuelimit: Some(1),
                    ..QueueSettings::default()
                };
                draft.queues.entry(input.clone()).or_insert(one_row);
            }
        }
    }
    dealers.into_values().collect()
}
