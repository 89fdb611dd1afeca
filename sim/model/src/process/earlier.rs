//! The process that release 0.1.0 made of the same files, which its witnesses are runs of.

use std::collections::{BTreeSet, HashMap};

use super::corrections::Correction;
use super::dealer::deal;
use super::draft::Draft;
use super::node::{Keep, Node, Passes, Rows};
use super::wired::Process;

impl Process {
    /// `None` where no reader has noted a difference.
    #[doc(hidden)]
    pub fn earlier(&self) -> Option<Self> {
        let mut draft = self.to_draft();
        let corrections = std::mem::take(&mut draft.corrections.0);
        let mut nodes: HashMap<String, &mut Node> = (draft.nodes.iter_mut())
            .map(|node| (node.name.clone(), node))
            .collect();
        let mut dealers = None;
        for correction in &corrections {
            match correction {
                Correction::Most(name) => {
                    let node = nodes.get_mut(name)?;
                    (node.most, node.keep) = (None, Keep::Any);
                }
                Correction::Passes(name) => nodes.get_mut(name)?.passes = Passes::First,
                Correction::Dataset { source, borrowed } => {
                    let node = nodes.get_mut(source)?;
                    node.dataset = None;
                    // The witness says what the size was.
                    node.rows = if *borrowed { Rows::Any } else { node.rows };
                }
                Correction::Dealers(kept) => dealers = Some(kept.clone()),
            }
        }
        if let Some(kept) = dealers {
            let mut all = draft.nodes.get(kept.clone())?.to_vec();
            all.extend(self.deal_split_queues(&mut draft));
            all.sort_by(|one, other| one.inputs.cmp(&other.inputs));
            draft.nodes.splice(kept, all);
        }
        draft.build().ok().filter(|_| !corrections.is_empty())
    }

    fn deal_split_queues(&self, draft: &mut Draft) -> Vec<Node> {
        let split = self.queues().iter().filter(|queue| queue.split);
        let names: BTreeSet<String> = split.map(|queue| queue.name.clone()).collect();
        draft.queues.values_mut().for_each(|own| own.split = false);
        deal(draft, &names)
    }
}
