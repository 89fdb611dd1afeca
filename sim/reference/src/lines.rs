//! Small processes with fair queues and limits in bytes.

use forebay_model::{Draft, Node};

use crate::dice::Dice;
use crate::racy::racy;
use crate::services;
use crate::threshold::near_threshold;

/// A process of another family, with some of both options.
pub fn with_options(dice: &mut Dice) -> Draft {
    let mut draft = match dice.below(6) {
        0 => racy(dice),
        1 => services::searchable(dice),
        2 => near_threshold(dice),
        _ => two_senders(dice),
    };
    draft.fair = dice.percent(80);
    let has_initial_rows = draft.queues.values().any(|queue| queue.initial > 0);
    if !has_initial_rows && dice.percent(30) {
        let each = dice.between(1, 3);
        (draft.rowbytes, draft.bytelimit) = (Some(each), dice.between(1, each * 7));
    }
    draft
}

/// Two senders share a queue whose reader first awaits one of them, so a line can close a cycle.
fn two_senders(dice: &mut Dice) -> Draft {
    use forebay_model::process::Read::{Concat, Join, Zip};
    let bufferlen = dice.between(2, 3);
    let (whole, rest) = (dice.between(1, 2) * bufferlen, dice.below(bufferlen));
    let large = whole + dice.between(0, bufferlen + 1);
    // Without a line, a sender whose rows fit what is left of the limit always gets through.
    let small = dice.pick(&[rest, rest, rest, rest + 1, bufferlen + 1]);
    let mut draft = Draft::new("line")
        .system(bufferlen, whole + rest)
        .node(Node::new("large").outputs(["shared"]).rows(large))
        .node(
            Node::new("small")
                .outputs(["shared", "awaited"])
                .rows(small),
        )
        .node(
            Node::new("reader")
                .inputs(["shared", "awaited"])
                .read(dice.pick(&[Join, Join, Zip, Concat])),
        );
    if dice.percent(30) {
        draft.queues.entry("shared".into()).or_default().groups = vec![dice.between(1, 4), 1];
    }
    if dice.percent(40) {
        draft.nodes[0].outputs = vec!["jobs".into()];
        draft.nodes.push(
            Node::new("pool")
                .inputs(["jobs"])
                .outputs(["shared"])
                .threads(2),
        );
    }
    draft
}
