//! Services whose verdict says whether one place in a script is reached.
//!
//! Most random services hang, and would still if some rule were wrong. A wrong rule is far more
//! likely to change which arms can be taken.

use forebay_model::process::{Draft, Node, Step};

use super::random::random;
use super::steps::{await_zero, set};
use crate::dice::Dice;
use crate::ports::parts;

/// A random service of daemons, and a node that waits until one of them has been to some place.
/// It is safe if they always can get there, and hangs if they never do.
pub fn marked(dice: &mut Dice) -> Draft {
    let mut draft = random(dice).variable("unreached", 1);
    draft.nodes.iter_mut().for_each(|node| node.daemon = true);
    let mut scripts = Vec::from_iter(
        draft
            .nodes
            .iter_mut()
            .filter_map(|node| node.script.as_mut()),
    );
    let script = dice.index(scripts.len());
    mark(dice, scripts.swap_remove(script));
    draft.node(Node::new("watcher").script([await_zero("unreached")]))
}

/// The place is the end of the steps, or mostly one inside them.
fn mark(dice: &mut Dice, steps: &mut Vec<Step>) {
    let inner = steps.iter_mut().flat_map(parts).count();
    if inner > 0 && dice.percent(80) {
        let part = steps.iter_mut().flat_map(parts).nth(dice.index(inner));
        return mark(dice, part.unwrap());
    }
    let leaves = (steps.iter()).position(|step| matches!(step, Step::Break | Step::Stop));
    steps.insert(leaves.unwrap_or(steps.len()), set("unreached", 0));
}
