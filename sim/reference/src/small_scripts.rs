//! Random scripts, queues that drop, and initial rows.

use forebay_model::process::{Arm, Draft, Event, Node, Step};

use crate::dice::Dice;
use crate::shapes::{Family, SMALL, draw};

use forebay_model::process::Read;

/// A small process in which some nodes have scripts. All sizes are known.
pub fn scripted(dice: &mut Dice) -> Draft {
    let family = Family {
        rows: 5,
        stretch: 3,
        threads: 15,
        data_decides: 10,
        cycle: 6,
        ..SMALL
    };
    let mut draft = draw(dice, family);
    let surely = dice.index(draft.nodes.len());
    let mut chosen: Vec<usize> = (0..draft.nodes.len()).collect();
    chosen.retain(|&node| node == surely || dice.percent(35));
    if dice.percent(25) {
        add_tokens(dice, &mut draft, surely);
    }
    let mut queues: Vec<String> = draft
        .nodes
        .iter()
        .flat_map(|node| node.inputs.clone())
        .collect();
    queues.sort();
    queues.dedup();
    for queue in queues {
        if dice.percent(10) {
            draft.queues.entry(queue.clone()).or_default().drops = true;
        }
        if dice.percent(10) {
            add_initial_rows(dice, &mut draft, queue);
        }
    }
    for node in chosen {
        write_script(dice, &mut draft, node, family, true);
    }
    draft
}

/// Replaces a node's keys by a script that leaves nothing to a race or to the data.
fn determinate_script(dice: &mut Dice, draft: &mut Draft, node: usize, family: Family) {
    write_script(dice, draft, node, family, false);
}

/// Gives the node a queue of tokens, which some node or nobody refills.
fn add_tokens(dice: &mut Dice, draft: &mut Draft, node: usize) {
    draft.nodes[node].inputs.push("tokens".into());
    if dice.percent(80) {
        let writer = dice.index(draft.nodes.len());
        draft.nodes[writer].outputs.push("tokens".into());
    }
    add_initial_rows(dice, draft, "tokens".into());
}

fn add_initial_rows(dice: &mut Dice, draft: &mut Draft, queue: String) {
    let queue = draft.queues.entry(queue).or_default();
    let limit = queue.queuelimit.unwrap_or(draft.queuelimit);
    queue.initial = dice.between(1, if limit == 0 { 3 } else { limit });
    queue.groups.clear();
}

fn write_script(dice: &mut Dice, draft: &mut Draft, index: usize, family: Family, chooses: bool) {
    let old = &draft.nodes[index];
    let mut node = Node::new(&old.name).outputs(&old.outputs);
    node.after.clone_from(&old.after);
    for queue in &old.inputs {
        if !node.inputs.contains(queue) {
            node.inputs.push(queue.clone());
        }
    }
    for queue in &node.inputs {
        draft
            .queues
            .entry(queue.clone())
            .and_modify(|queue| queue.split = false);
    }
    draft.nodes[index] = node.clone();
    let mut writer = Writer {
        dice,
        draft,
        node: &node,
        family,
        chooses,
    };
    draft.nodes[index].script = Some(writer.script());
}

struct Writer<'a, 'b> {
    dice: &'a mut Dice<'b>,
    draft: &'a Draft,
    node: &'a Node,
    family: Family,
    chooses: bool,
}

impl Writer<'_, '_> {
    /// Most scripts end by tidying up, or nearly all would hang for the same dull reason.
    fn script(&mut self) -> Vec<Step> {
        let mut steps = self.steps(2, false);
        steps.extend(self.compound(2, false));
        if self.dice.percent(50) {
            steps.extend(self.node.outputs.iter().cloned().map(Step::CloseOutput));
        }
        for queue in self.node.inputs.iter().cloned() {
            match self.dice.below(5) {
                0 | 1 => steps.push(Step::Drain(queue)),
                2 | 3 => steps.push(Step::CloseInput(queue)),
                _ => {}
            }
        }
        steps
    }

    fn steps(&mut self, depth: u32, in_loop: bool) -> Vec<Step> {
        (0..self.dice.pick(&[0, 1, 1, 2, 2]))
            .filter_map(|_| match depth > 0 && self.dice.percent(25) {
                true => self.compound(depth, in_loop),
                false => self.simple(in_loop),
            })
            .collect()
    }

    fn simple(&mut self, in_loop: bool) -> Option<Step> {
        let rows = self.rows();
        Some(match self.dice.below(20) {
            0..=8 => Step::Send {
                queue: self.output()?,
                rows,
            },
            9..=12 => Step::Receive {
                queue: self.input()?,
                rows,
            },
            13 | 14 => Step::Flush(self.plain_output()?),
            15 => Step::Drain(self.input()?),
            16 => Step::CloseOutput(self.output()?),
            17 => Step::CloseInput(self.input()?),
            18 if self.dice.percent(50) => Step::Stop,
            _ => return in_loop.then_some(Step::Break),
        })
    }

    fn compound(&mut self, depth: u32, in_loop: bool) -> Option<Step> {
        let depth = depth - 1;
        Some(match self.dice.below(if self.chooses { 12 } else { 5 }) {
            0..=2 if !self.node.inputs.is_empty() => Step::Each {
                queue: self.input()?,
                rows: self.rows(),
                body: self.steps(depth, true),
            },
            0..=4 => Step::Repeat {
                times: Some(self.dice.between(0, self.family.rows / 2 + 1)),
                body: self.steps(depth, true),
            },
            5..=7 => Step::Repeat {
                times: None,
                body: vec![self.select(depth, true)?],
            },
            8 | 9 => self.select(depth, in_loop)?,
            10 if self.dice.percent(30) => Step::Repeat {
                times: None,
                body: self.steps(depth, true),
            },
            _ => Step::Choose(vec![self.steps(depth, in_loop), self.steps(depth, in_loop)]),
        })
    }

    fn select(&mut self, depth: u32, in_loop: bool) -> Option<Step> {
        let arms: Vec<Arm> = (0..self.dice.between(2, 3))
            .filter_map(|_| self.arm(depth, in_loop))
            .collect();
        let priority = self.dice.percent(40);
        (!arms.is_empty()).then_some(Step::Select { priority, arms })
    }

    fn arm(&mut self, depth: u32, in_loop: bool) -> Option<Arm> {
        let on = match self.dice.below(6) {
            0..=2 => Event::Receive(self.input()?),
            3 => Event::End(self.input()?),
            _ => {
                let queue = self.plain_output()?;
                let mentions = self.draft.nodes.iter().flat_map(|node| &node.inputs);
                let readers = mentions.filter(|&name| *name == queue).count();
                (readers <= 1).then_some(Event::Send(queue))?
            }
        };
        let mut then = self.steps(depth, in_loop);
        if in_loop && !matches!(on, Event::Receive(_)) && self.dice.percent(70) {
            then.push(Step::Break);
        }
        Some(Arm { on, then })
    }

    fn rows(&mut self) -> u64 {
        match self.dice.percent(45) {
            true => self.dice.between(1, self.family.stretch),
            false => 1,
        }
    }

    fn input(&mut self) -> Option<String> {
        (!self.node.inputs.is_empty()).then(|| self.dice.pick(&self.node.inputs))
    }

    fn output(&mut self) -> Option<String> {
        (!self.node.outputs.is_empty()).then(|| self.dice.pick(&self.node.outputs))
    }

    fn plain_output(&mut self) -> Option<String> {
        let is_plain = |queue: &String| {
            self.draft
                .queues
                .get(queue)
                .is_none_or(|queue| queue.groups.is_empty())
        };
        self.output().filter(is_plain)
    }
}

/// A determinate process with thousands of rows, and so many periods. Some nodes have scripts.
pub fn medium(dice: &mut Dice) -> Draft {
    let family = Family {
        inner_nodes: 7,
        rows: dice.pick(&[300, 2_000, 6_000]),
        bufferlen: dice.pick(&[2, 6, 16]),
        limit: dice.pick(&[20, 100, 600]),
        stretch: dice.pick(&[4, 12, 60]),
        row_key: 12,
        threads: 0,
        data_decides: 0,
        second_writer: 0,
        split: 0,
        cycle: 0,
    };
    let mut draft = draw(dice, family);
    for node in &mut draft.nodes {
        if node.inputs.len() > 1 && matches!(node.read, Read::Any | Read::Sorted) {
            node.read = Read::Zip;
        }
    }
    for index in 0..draft.nodes.len() {
        if dice.percent(8) {
            determinate_script(dice, &mut draft, index, family);
        }
    }
    draft
}
