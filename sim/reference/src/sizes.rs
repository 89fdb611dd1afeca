//! Opening the sizes of sources, and filling them in again.

use forebay_model::process::{Draft, Node, Rows};

use crate::dice::Dice;
use crate::ports::with_ports;

/// Gives each open source, in turn, the size that `rows` returns. A queue that nobody writes first
/// gets its source.
pub fn with_sizes(draft: &Draft, mut rows: impl FnMut() -> u64) -> Draft {
    let draft = with_ports(draft);
    let mut sized = draft.clone();
    for queue in draft.nodes.iter().flat_map(|node| &node.inputs) {
        let written = sized.nodes.iter().any(|node| node.outputs.contains(queue));
        if !written
            && !draft.channels.contains_key(queue)
            && draft
                .queues
                .get(queue)
                .is_none_or(|queue| queue.initial == 0)
        {
            sized.nodes.push(Node::new(queue).outputs([queue]));
        }
    }
    for node in &mut sized.nodes {
        if node.is_source() && node.rows == Rows::Any {
            node.rows = Rows::Exactly(rows());
        }
    }
    sized
}

/// Gives every open source the same size.
pub fn with_rows(draft: &Draft, rows: u64) -> Draft {
    with_sizes(draft, || rows)
}

/// Lets most sources have any size, and removes some, so that nobody writes their queues.
pub fn opened(dice: &mut Dice, draft: &Draft) -> Draft {
    let mut open = draft.clone();
    let mut is_first = true;
    open.nodes.retain_mut(|node| {
        if !node.is_source() || !std::mem::take(&mut is_first) && dice.percent(25) {
            return true;
        }
        node.rows = Rows::Any;
        let is_read = |queue| draft.nodes.iter().any(|other| other.inputs.contains(queue));
        let is_awaited = (draft.nodes.iter()).any(|other| other.after.contains(&node.name));
        let is_split = |queue| draft.queues.get(queue).is_some_and(|queue| queue.split);
        let can_go = matches!(&node.outputs[..], [queue] if is_read(queue) && !is_split(queue))
            && !is_awaited;
        !(can_go && dice.percent(40))
    });
    open
}
