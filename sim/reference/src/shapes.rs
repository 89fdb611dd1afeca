//! Random graphs of nodes with the plain keys.

use forebay_model::process::{Draft, Hold, Keep, Node, Read, Rows, Write};

use crate::dice::Dice;
use forebay_model::process::Passes;

/// The largest values, and the chances in percent, with which a family is drawn.
#[derive(Clone, Copy)]
pub struct Family {
    pub inner_nodes: u64,
    pub rows: u64,
    pub bufferlen: u64,
    pub limit: u64,
    /// For `skip`, `hold`, `chunk`, a group and the `n` of `keep: k/n`.
    pub stretch: u64,
    pub row_key: u64,
    pub threads: u64,
    pub data_decides: u64,
    pub second_writer: u64,
    /// That a queue with one reader gets a second, with which it is split.
    pub split: u64,
    pub cycle: u64,
}

pub const SMALL: Family = Family {
    inner_nodes: 3,
    rows: 8,
    bufferlen: 3,
    limit: 3,
    stretch: 4,
    row_key: 12,
    threads: 35,
    data_decides: 30,
    second_writer: 18,
    split: 7,
    cycle: 2,
};

/// A few nodes and rows with any of the plain keys. All sizes are known.
pub fn small(dice: &mut Dice) -> Draft {
    draw(dice, SMALL)
}

const CONTENDED: Family = Family {
    rows: 10,
    limit: 5,
    row_key: 8,
    threads: 75,
    data_decides: 6,
    second_writer: 25,
    cycle: 0,
    ..SMALL
};

/// Like [`small`], but hard on a proof by counting: threads that each sit on partial buffers,
/// queues with several writers, and diamonds that share one node.
pub fn contended(dice: &mut Dice) -> Draft {
    draw_diamonds(dice, CONTENDED)
}

/// Like [`contended`], but past any search: more nodes, hundreds of rows and uneven buffers.
pub fn tangled(dice: &mut Dice) -> Draft {
    let family = Family {
        inner_nodes: 7,
        rows: dice.pick(&[40, 150, 400]),
        bufferlen: dice.pick(&[3, 6, 12]),
        limit: 40,
        stretch: dice.pick(&[4, 12]),
        row_key: dice.pick(&[4, 14]),
        threads: dice.pick(&[25, 75]),
        second_writer: dice.pick(&[0, 20]),
        ..CONTENDED
    };
    draw_diamonds(dice, family)
}

fn draw_diamonds(dice: &mut Dice, family: Family) -> Draft {
    if dice.percent(30) {
        return draw(dice, family);
    }
    let mut builder = Builder::new(dice, family);
    builder.source(2);
    for _ in 0..builder.dice.between(1, 2) {
        builder.diamond();
    }
    builder.finish()
}

/// A fork or a router, and its union, before a diamond that may hang.
pub fn united(dice: &mut Dice) -> Draft {
    let family = Family {
        rows: 5,
        row_key: 16,
        threads: 15,
        data_decides: 10,
        second_writer: 5,
        ..CONTENDED
    };
    let mut builder = Builder::new(dice, family);
    builder.source(2);
    if builder.dice.percent(40) {
        builder.nodes[0].write = Write::Any;
    }
    if builder.dice.percent(50) {
        builder.inner(1, 1);
    }
    let branches = std::mem::take(&mut builder.unread);
    let (outputs, sorts) = (builder.dice.between(1, 2), builder.dice.percent(50));
    let union = builder.add(branches, outputs);
    union.read = Read::Any;
    if sorts {
        union.hold = Hold::All;
    }
    builder.diamond();
    builder.finish()
}

pub fn draw(dice: &mut Dice, family: Family) -> Draft {
    let mut builder = Builder::new(dice, family);
    let outputs = builder.dice.pick(&[2, 2, 2, 1, 1, 3]);
    builder.source(outputs);
    if builder.dice.percent(30) {
        let outputs = builder.dice.between(1, 2);
        builder.source(outputs);
    }
    for _ in 1..builder.dice.between(1, family.inner_nodes) {
        let inputs = builder.dice.pick(&[1, 1, 1, 2]);
        let outputs = builder.dice.pick(&[1, 1, 1, 1, 2, 2, 0]);
        builder.inner(inputs, outputs);
    }
    let inputs = builder.unread.len().clamp(1, 3) + usize::from(builder.dice.percent(8));
    let outputs = u64::from(builder.dice.percent(12));
    builder.inner(inputs, outputs);
    builder.finish()
}

struct Builder<'a, 'b> {
    dice: &'a mut Dice<'b>,
    family: Family,
    nodes: Vec<Node>,
    queues: Vec<String>,
    unread: Vec<String>,
}

impl<'a, 'b> Builder<'a, 'b> {
    fn new(dice: &'a mut Dice<'b>, family: Family) -> Self {
        Self {
            dice,
            family,
            nodes: Vec::new(),
            queues: Vec::new(),
            unread: Vec::new(),
        }
    }

    fn source(&mut self, outputs: u64) {
        let most = self.family.rows;
        let rows = self.dice.between(0, most).max(self.dice.between(0, most));
        self.add(Vec::new(), outputs).rows = Rows::Exactly(rows);
    }

    fn inner(&mut self, inputs: usize, outputs: u64) {
        let inputs = (0..inputs).map(|_| self.input()).collect();
        self.add(inputs, outputs);
    }

    /// Leads the open branches through a stage or two, and joins them in a node that forks again.
    fn diamond(&mut self) {
        for _ in 0..self.dice.pick(&[1, 1, 0, 2]) {
            let outputs = self.dice.pick(&[1, 1, 2]);
            self.inner(1, outputs);
        }
        let mut inputs = std::mem::take(&mut self.unread);
        self.dice.shuffle(&mut inputs);
        if inputs.is_empty() {
            inputs.push(self.input());
        }
        let read = self
            .dice
            .pick(&[Read::Zip, Read::Zip, Read::Zip, Read::Join, Read::Any]);
        let node = self.add(inputs, 2);
        if read != Read::Any {
            (node.read, node.threads) = (read, 1);
        }
    }

    fn input(&mut self) -> String {
        if self.unread.is_empty() || self.dice.percent(12) {
            return self.dice.pick(&self.queues);
        }
        self.unread.remove(self.dice.index(self.unread.len()))
    }

    fn output(&mut self) -> String {
        if !self.queues.is_empty() && self.dice.percent(self.family.cycle) {
            return self.dice.pick(&self.queues);
        }
        let is_read = |queue: &&String| self.nodes.iter().any(|node| node.inputs.contains(queue));
        let shareable: Vec<String> = self
            .unread
            .iter()
            .filter(|q| !is_read(q))
            .cloned()
            .collect();
        if !shareable.is_empty() && self.dice.percent(self.family.second_writer) {
            return self.dice.pick(&shareable);
        }
        let queue = format!("q{}", self.queues.len());
        self.queues.push(queue.clone());
        self.unread.push(queue.clone());
        queue
    }

    fn add(&mut self, inputs: Vec<String>, outputs: u64) -> &mut Node {
        let index = self.nodes.len();
        self.nodes
            .push(Node::new(format!("n{index}")).inputs(inputs));
        while (self.nodes[index].outputs.len() as u64) < outputs {
            let queue = self.output();
            if self.nodes[index].outputs.contains(&queue) {
                self.queues.push(format!("q{}", self.queues.len()));
                self.unread.extend(self.queues.last().cloned());
                self.nodes[index]
                    .outputs
                    .extend(self.queues.last().cloned());
            } else {
                self.nodes[index].outputs.push(queue);
            }
        }
        let node = &mut self.nodes[index];
        if index > 0 && self.dice.percent(6) {
            node.after.push(format!("n{}", self.dice.index(index)));
        }
        draw_reading(self.dice, self.family, node);
        draw_row_keys(self.dice, self.family, node);
        node
    }

    /// Gives some nodes a rival for one input, and returns the queues to split.
    fn add_rivals(&mut self) -> Vec<String> {
        let mut split = Vec::new();
        for index in 0..self.nodes.len() {
            let node = &self.nodes[index];
            if node.inputs.is_empty() || !self.dice.percent(self.family.split) {
                continue;
            }
            let (name, queue) = (format!("rival{index}"), self.dice.pick(&node.inputs));
            let mut rival = node.clone();
            rival.name = name;
            // A twin acts as a further thread. Any other rival drains the queue in its own way.
            if self.dice.percent(60) {
                rival = Node::new(rival.name).inputs([&queue]);
                rival.outputs.extend(
                    node.outputs
                        .iter()
                        .filter(|_| self.dice.percent(60))
                        .cloned(),
                );
                rival.after.extend(
                    self.dice
                        .percent(35)
                        .then(|| format!("n{}", self.dice.index(index))),
                );
                draw_row_keys(self.dice, self.family, &mut rival);
            }
            self.nodes.push(rival);
            split.push(queue);
        }
        split
    }

    fn finish(mut self) -> Draft {
        let awaitable = self.nodes.len();
        let split = self.add_rivals();
        let (dice, family) = (self.dice, self.family);
        if dice.percent(family.cycle) {
            let (waiter, awaited) = (dice.index(self.nodes.len()), dice.index(awaitable));
            self.nodes[waiter].after = vec![format!("n{awaited}")];
        }
        if dice.percent(30) {
            dice.shuffle(&mut self.nodes);
        }
        let bufferlen = dice
            .between(1, family.bufferlen)
            .min(dice.between(1, family.bufferlen));
        let limit = if dice.percent(3) {
            0
        } else {
            dice.between(1, family.limit)
        };
        let mut draft = Draft::new("random").system(bufferlen, limit);
        draft.nodes = self.nodes;
        for queue in split {
            draft.queues.entry(queue).or_default().split = true;
        }
        for queue in self.queues {
            if !dice.percent(35) {
                continue;
            }
            let queue = draft.queues.entry(queue).or_default();
            queue.bufferlen = dice
                .percent(55)
                .then(|| dice.between(1, family.bufferlen + 1));
            queue.queuelimit = dice
                .percent(45)
                .then(|| dice.pick(&[1, 1, 1, 0]) * dice.between(1, family.limit + 2));
            if dice.percent(30) {
                queue.groups = (0..dice.between(1, 3))
                    .map(|_| dice.between(1, family.stretch))
                    .collect();
            }
        }
        draft
    }
}

fn draw_reading(dice: &mut Dice, family: Family, node: &mut Node) {
    use Read::*;
    node.read = match node.inputs.len() {
        0 => return,
        1 if !dice.percent(10) => Any,
        _ => dice.pick(&[Zip, Zip, Zip, Join, Join, Concat, Sorted, Any, Any]),
    };
    if dice.percent(50) {
        // Only a join heeds it, and a node may yet be made one.
        node.passes = Passes::Largest;
    }
    if node.read == Any && dice.percent(family.threads) {
        node.threads = dice.pick(&[2, 2, 2, 3]);
    }
}

fn draw_row_keys(dice: &mut Dice, family: Family, node: &mut Node) {
    if dice.percent(family.row_key) {
        node.skip = dice.between(1, family.stretch);
    }
    if dice.percent(family.row_key) {
        let of = dice.between(1, family.stretch);
        let kept = dice.between(0, of).max(dice.between(0, of));
        node.keep = Keep::Fraction { kept, of };
    } else if dice.percent(family.data_decides) {
        node.keep = Keep::Any;
    }
    if dice.percent(family.row_key / 2) {
        node.most = Some(dice.between(0, family.rows));
    }
    if dice.percent(family.row_key / 2) {
        node.copies = dice.pick(&[2, 2, 2, 3, 0]);
    }
    if dice.percent(family.row_key) {
        node.hold = match dice.percent(30) {
            true => Hold::All,
            false => Hold::Rows(dice.between(1, family.stretch)),
        };
    }
    if node.outputs.len() > 1 || dice.percent(10) {
        if dice.percent(family.data_decides) {
            node.write = Write::Any;
        } else if dice.percent(20) {
            let chunk = dice.between(1, family.stretch);
            node.write = Write::RoundRobin { chunk };
        }
    }
}
