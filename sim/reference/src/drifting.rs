//! Branches that drift apart slowly, so that the first size to hang lies behind many periods.

use forebay_model::process::{Draft, Hold, Keep, Node, Read, Step};

use crate::dice::Dice;

/// A determinate diamond of any size. Uneven buffers make it hang at some sizes and finish again at
/// larger ones, and a script keeps counting from saying where.
pub fn drifting(dice: &mut Dice) -> Draft {
    let lengths = dice.pick(&[[1, 2, 4], [1, 3, 6], [2, 3, 6], [1, 1, 5], [2, 4, 8]]);
    let mut draft = Draft::new("drifting").system(dice.pick(&lengths), dice.between(10, 120));
    let mut ends: Vec<String> = (0..dice.pick(&[2, 2, 3]))
        .map(|n| format!("q{n}"))
        .collect();
    draft.nodes.push(Node::new("load").outputs(&ends));
    for number in 0..dice.between(1, 3) {
        let branch = dice.index(ends.len());
        let output = format!("r{number}");
        let input = std::mem::replace(&mut ends[branch], output.clone());
        let node = Node::new(format!("n{number}")).inputs([input]);
        let stretch = lengths[2] * dice.between(1, 3);
        draft
            .nodes
            .push(stage(dice, node.outputs([output]), stretch));
    }
    dice.shuffle(&mut ends);
    draft.nodes.push(pair(dice, ends));
    for queue in draft.nodes.iter().flat_map(|node| &node.outputs) {
        let queue = draft.queues.entry(queue.clone()).or_default();
        queue.bufferlen = dice.percent(50).then(|| dice.pick(&lengths));
        queue.queuelimit = dice.percent(20).then(|| dice.between(1, 40));
        if dice.percent(12) {
            queue.groups = vec![dice.between(1, 3), dice.between(1, 2 * lengths[2])];
        }
    }
    draft
}

fn stage(dice: &mut Dice, mut node: Node, stretch: u64) -> Node {
    if dice.percent(60) {
        let send = Step::Send {
            queue: node.outputs[0].clone(),
            rows: dice.pick(&[stretch - 1, stretch - 1, stretch, stretch + 1]),
        };
        node.script = Some(vec![Step::Each {
            queue: node.inputs[0].clone(),
            rows: stretch,
            body: vec![send],
        }]);
    } else {
        node.keep = Keep::Fraction {
            kept: stretch - dice.below(2),
            of: stretch,
        };
        node.skip = dice.pick(&[0, 0, 1, 7]);
        node.hold = Hold::Rows(dice.pick(&[0, 0, 2, 9]));
    }
    node
}

fn pair(dice: &mut Dice, inputs: Vec<String>) -> Node {
    let mut node = Node::new("pair").inputs(&inputs);
    if dice.percent(60) {
        return node.read(Read::Zip);
    }
    let rows = dice.pick(&[1, 1, 2]);
    let others = inputs[1..].iter().cloned();
    let each = Step::Each {
        queue: inputs[0].clone(),
        rows,
        body: (others.clone().map(|queue| Step::Receive { queue, rows })).collect(),
    };
    node.script = Some([each].into_iter().chain(others.map(Step::Drain)).collect());
    node
}
