//! The processes that release 0.1.0 made of the same files, which its witnesses are runs of.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use forebay_model::process::{Keep, Passes, QueueSettings, Rows, Write};
use forebay_model::{Draft, Node, Process};

use super::keys::{Retired, dealt_queue};
use crate::form::NodeKeys;

/// What the files give today.
pub(crate) struct Today<'a> {
    pub process: &'a Process,
    pub retired: &'a Retired,
    /// The sources whose sizes were counted.
    pub counted: HashSet<&'a String>,
}

impl Today<'_> {
    pub(super) fn last_reading(&self) -> Option<Process> {
        let dealt = self.retired.dealt.values().map(|(queue, _)| queue);
        self.with_dealers(self.process.to_draft(), &dealt.collect())
    }

    /// `has_todays_size` says of a source whether the run's size can have come from the files.
    pub(super) fn first_reading(
        &self,
        has_todays_size: impl Fn(&&Node) -> bool,
    ) -> Option<Process> {
        let mut draft = self.process.to_draft();
        if let Some(overrides) = &self.retired.overrides {
            let sized = self.process.nodes().iter().filter(has_todays_size);
            let sized: HashSet<&String> = sized.flat_map(|node| &node.dataset).collect();
            let unstated = NodeKeys::default();
            for node in &mut draft.nodes {
                let stated = overrides.get(&node.name).unwrap_or(&unstated);
                if stated.most.is_none() && node.most.take().is_some() {
                    node.keep = Keep::Any;
                }
                if stated.passes.is_none() {
                    node.passes = Passes::First;
                }
                // A size that is given for one reader of a file now holds for all of them. Blank
                // lines used to count as records.
                let dataset = node.dataset.take_if(|_| stated.dataset.is_none());
                if dataset.is_some_and(|name| sized.contains(&name))
                    || self.counted.contains(&node.name)
                {
                    node.rows = Rows::Any;
                }
            }
        }
        let split = self.process.queues().iter().filter(|queue| queue.split);
        self.with_dealers(draft, &split.map(|queue| &queue.name).collect())
    }

    /// Gives each reader of these queues a queue of its own, and adds the nodes that write those.
    fn with_dealers(&self, mut draft: Draft, queues: &BTreeSet<&String>) -> Option<Process> {
        let mut one_row = QueueSettings::default();
        (one_row.bufferlen, one_row.queuelimit) = (Some(1), Some(1));
        let mut dealers: BTreeMap<&String, Node> = BTreeMap::new();
        for reader in &mut draft.nodes {
            let mut seen = HashSet::new();
            for input in &mut reader.inputs {
                let Some(&queue) = queues.get(input) else {
                    continue;
                };
                *input = dealt_queue(queue, &reader.name);
                let dealer = dealers.entry(queue).or_insert_with(|| {
                    let dealer = Node::new(format!("{queue}.split")).inputs([queue]);
                    dealer.at(reader.place.clone())
                });
                dealer.write = Write::Any;
                if seen.insert(queue) {
                    dealer.outputs.push(input.clone());
                    let stated = self.retired.dealt.get(input).map(|(_, queue)| queue);
                    let settings = stated.unwrap_or(&one_row).clone();
                    draft.queues.entry(input.clone()).or_insert(settings);
                }
            }
        }
        for &queue in queues {
            draft.queues.get_mut(queue)?.split = false;
        }
        // The dealers came before the sources that feed unwritten queues, and theirs needed none.
        let dealt: HashSet<&String> = dealers.values().flat_map(|node| &node.outputs).collect();
        let declared = self.retired.declared_nodes.unwrap_or(draft.nodes.len());
        let mut sources = Vec::from_iter(draft.nodes.drain(declared.min(draft.nodes.len())..));
        sources.retain(|source| !source.outputs.iter().any(|queue| dealt.contains(queue)));
        draft.nodes.extend(dealers.into_values().chain(sources));
        draft.build().ok()
    }
}
