//! Small services whose scripts are random, with every step, arm and key.

use forebay_model::process::{
    Arm, Capacity, Comparison, Draft, Event, Hold, Keep, Like, Node, Read, Step, Write,
};

use super::steps::*;
use crate::dice::Dice;
use crate::ports::{parts, sends_to, with_ports};

const COMPARISONS: [Comparison; 6] = [
    Comparison::Equal,
    Comparison::Unequal,
    Comparison::Less,
    Comparison::AtMost,
    Comparison::Greater,
    Comparison::AtLeast,
];

/// A small service. All sizes are known.
pub fn random(dice: &mut Dice) -> Draft {
    let mut draft = declarations(dice);
    let mut links: Vec<String> = draft.channels.keys().cloned().collect();
    links.extend(dice.percent(25).then(|| "q".to_owned()));
    if dice.percent(45) {
        let source = Node::new("load").outputs([dice.pick(&links)]);
        draft.nodes.push(source.rows(dice.below(4)));
    }
    let names = ["a", "b", "c", "d"];
    let names = &names[..dice.pick(&[2, 2, 2, 3, 3, 3, 4])];
    let mut scripts: Vec<usize> = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let mut node = Node::new(*name);
        node.daemon = dice.percent(if index == 0 { 5 } else { 22 });
        let launch = match dice.below(10) {
            _ if index == 0 => None,
            7 => Some(Step::Start(node.name.clone())),
            8 | 9 => Some(Step::Spawn(node.name.clone())),
            _ => None,
        };
        let is_task = matches!(launch, Some(Step::Spawn(_)));
        if !is_task && dice.percent(25) {
            node.threads = dice.pick(&[2, 2, 3]);
        }
        if index > 0 && dice.percent(6) {
            node.after.push(dice.pick(&names[..index]).into());
        }
        for _ in 0..dice.pick(&[1, 1, 1, 2]) {
            if let Some(step) = &launch {
                let launcher = &mut draft.nodes[dice.pick(&scripts)];
                insert(dice, launcher.script.as_mut().unwrap(), step.clone());
            }
        }
        let mut writer = Writer::new(dice, &draft, &links, names, node, is_task);
        let node = match index > 0 && writer.dice.percent(18) {
            true => writer.plain(),
            false => writer.scripted(),
        };
        scripts.extend(node.script.is_some().then_some(draft.nodes.len()));
        draft.nodes.push(node);
    }
    close_go_channels(dice, &mut draft);
    settle_queue(dice, &mut draft);
    let listed = with_ports(&draft);
    let ports = (listed.nodes.iter()).flat_map(|node| node.inputs.iter().chain(&node.outputs));
    let used: Vec<&String> = ports.collect();
    draft.channels.retain(|name, _| used.contains(&name));
    draft
}

fn declarations(dice: &mut Dice) -> Draft {
    let mut draft = Draft::new("service")
        .like(dice.pick(&[Like::Go, Like::Rust]))
        .system(dice.pick(&[1, 1, 2]), dice.below(3));
    for name in &["x", "y", "z"][..dice.pick(&[1, 1, 2, 2, 2, 3])] {
        let room = dice.pick(&[Some(0), Some(0), Some(1), Some(1), Some(2), None]);
        draft = draft.channel(*name, room.map_or(Capacity::Unbounded, Capacity::Items));
        if dice.percent(20) {
            draft.channels.get_mut(*name).unwrap().initial = dice.between(0, room.unwrap_or(2));
        }
    }
    for name in &["p", "r"][..dice.pick(&[0, 0, 0, 1, 1, 2])] {
        draft = draft.permits(*name, dice.pick(&[1, 1, 2, 3]));
    }
    for name in &["v", "w"][..dice.pick(&[0, 0, 0, 0, 1, 1, 2])] {
        draft = draft.variable(*name, dice.pick(&[0, 0, 1, 2, -1]));
    }
    draft
}

/// Puts a step somewhere in a script, though seldom in a loop that may not end.
pub(super) fn insert(dice: &mut Dice, steps: &mut Vec<Step>, step: Step) {
    let at = dice.index(steps.len() + 1);
    if let Some(outer) = steps.get_mut(at) {
        let is_endless = matches!(outer, Step::Repeat { times: None, .. });
        let mut inner = parts(outer);
        if !inner.is_empty() && dice.percent(if is_endless { 10 } else { 60 }) {
            let part = dice.index(inner.len());
            return insert(dice, inner.swap_remove(part), step);
        }
    }
    steps.insert(at, step);
}

/// Most Go channels get closed by some sender, or nearly all would hang for the same dull reason.
fn close_go_channels(dice: &mut Dice, draft: &mut Draft) {
    for name in draft.channels.keys() {
        let sender = draft.nodes.iter_mut().find(|node| sends_to(node, name));
        if let (Some(Like::Go), Some(node), true) = (draft.like, sender, dice.percent(65)) {
            node.script.as_mut().unwrap().push(close(name));
        }
    }
}

/// Gives the plain queue a writer if it is read, and settings that go with its users.
fn settle_queue(dice: &mut Dice, draft: &mut Draft) {
    let (name, listed) = ("q".to_owned(), with_ports(draft));
    let readers = || (listed.nodes.iter()).filter(|node| node.inputs.contains(&name));
    if readers().count() == 0 {
        return;
    }
    if !listed.nodes.iter().any(|node| node.outputs.contains(&name)) {
        let source = Node::new("feed").outputs([&name]);
        draft.nodes.push(source.rows(dice.below(4)));
    }
    let queue = draft.queues.entry(name.clone()).or_default();
    queue.drops = dice.percent(10);
    queue.initial = u64::from(dice.percent(10));
    queue.split = readers().all(|node| node.script.is_none()) && dice.percent(30);
    if readers().count() > 1 {
        for script in draft
            .nodes
            .iter_mut()
            .filter_map(|node| node.script.as_mut())
        {
            time_out_sends(script, &name);
        }
    }
}

/// An arm cannot send to a queue that has several copies.
fn time_out_sends(steps: &mut [Step], queue: &str) {
    for step in steps {
        if let Step::Select { arms, .. } = step {
            for arm in arms
                .iter_mut()
                .filter(|arm| arm.on == Event::Send(queue.into()))
            {
                arm.on = Event::Timeout;
                arm.then.insert(0, send(queue));
            }
        }
        for part in parts(step) {
            time_out_sends(part, queue);
        }
    }
}

struct Writer<'a, 'b> {
    dice: &'a mut Dice<'b>,
    draft: &'a Draft,
    node: Node,
    is_task: bool,
    others: Vec<String>,
    inputs: Vec<String>,
    outputs: Vec<String>,
}

impl<'a, 'b> Writer<'a, 'b> {
    /// A node mostly takes the side of a channel that is still free.
    fn new(
        dice: &'a mut Dice<'b>,
        draft: &'a Draft,
        links: &[String],
        names: &[&str],
        node: Node,
        is_task: bool,
    ) -> Self {
        let listed = with_ports(draft);
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for link in links {
            let is_written = listed.nodes.iter().any(|node| node.outputs.contains(link));
            let reads = dice.percent(if is_written { 75 } else { 35 });
            let writes = dice.percent(if reads { 20 } else { 75 });
            let may_write = !is_task || draft.channels.contains_key(link);
            inputs.extend(reads.then(|| link.clone()));
            outputs.extend((writes && may_write).then(|| link.clone()));
        }
        let others = names.iter().filter(|name| **name != node.name);
        Self {
            others: others.map(|name| name.to_string()).collect(),
            dice,
            draft,
            node,
            is_task,
            inputs,
            outputs,
        }
    }

    fn plain(&mut self) -> Node {
        if self.inputs.is_empty() {
            return self.scripted();
        }
        self.outputs.retain(|name| !self.inputs.contains(name));
        let mut node = (self.node.clone().inputs(&self.inputs)).outputs(&self.outputs);
        let reads = [Read::Any, Read::Concat, Read::Join, Read::Zip, Read::Sorted];
        if node.threads == 1 && node.inputs.len() > 1 {
            node.read = self.dice.pick(&reads);
        }
        match self.dice.below(16) {
            8 => node.skip = 1,
            9 => node.keep = Keep::Any,
            10 => node.keep = Keep::Fraction { kept: 1, of: 2 },
            11 => node.most = Some(1),
            12 => node.copies = 2,
            13 => node.hold = self.dice.pick(&[Hold::Rows(1), Hold::All]),
            14 => node.write = Write::Any,
            15 => node.write = Write::RoundRobin { chunk: 1 },
            _ => {}
        }
        node
    }

    fn scripted(&mut self) -> Node {
        let mut steps = self.steps(1, false);
        steps.extend(self.compound(2, false));
        if self.dice.percent(30) {
            steps.extend(self.steps(1, false));
        }
        if self.dice.percent(20) {
            steps.extend(self.outputs.iter().map(|queue| close(queue)));
        }
        if self.dice.percent(25) {
            steps.extend(self.input().map(Step::Drain));
        }
        let node = self.node.clone().script(steps);
        // Listed ports that the script never uses still count as shares and as writers.
        match self.dice.percent(15) {
            true => node.inputs(&self.inputs).outputs(&self.outputs),
            false => node,
        }
    }

    fn steps(&mut self, depth: u32, in_loop: bool) -> Vec<Step> {
        let mut steps = Vec::new();
        for _ in 0..self.dice.pick(&[0, 1, 1, 2]) {
            steps.extend(match depth > 0 && self.dice.percent(25) {
                true => self.compound(depth, in_loop),
                false => self.simple(in_loop),
            });
        }
        match self.permits() {
            Some((permits, count)) if self.dice.percent(25) => holding(&permits, count, steps),
            _ => steps,
        }
    }

    fn simple(&mut self, in_loop: bool) -> Option<Step> {
        let rows = self.dice.pick(&[1, 1, 1, 1, 2]);
        Some(match self.dice.below(32) {
            0..=8 => send_rows(&self.output()?, rows),
            9..=13 => receive_rows(&self.input()?, rows),
            14 => Step::Drain(self.input()?),
            15 => Step::Flush(self.output()?),
            16 | 17 => Step::CloseOutput(self.output()?),
            18 | 19 => {
                let is_alone = self.node.threads == 1 && !self.is_task;
                let input = self.input()?;
                (is_alone || self.draft.channels.contains_key(&input))
                    .then_some(Step::CloseInput(input))?
            }
            20 => (self.permits()).map(|(permits, count)| acquire(&permits, count))?,
            21 | 22 => (self.permits()).map(|(permits, count)| release(&permits, count))?,
            23 | 24 => set(&self.variable()?, self.dice.pick(&[0, 1, 2, -1])),
            25..=27 => add(&self.variable()?, self.dice.pick(&[1, 1, -1, -1, 2])),
            28 => wait(&self.dice.pick(&self.others)),
            29 if self.dice.percent(25) => Step::Wait(self.others.clone()),
            30 if self.dice.percent(50) => Step::Stop,
            _ => in_loop.then_some(Step::Break)?,
        })
    }

    fn compound(&mut self, depth: u32, in_loop: bool) -> Option<Step> {
        let depth = depth - 1;
        Some(match self.dice.below(14) {
            0..=3 if !self.inputs.is_empty() => {
                let (input, rows) = (self.input()?, self.dice.pick(&[1, 1, 1, 2]));
                each_rows(&input, rows, self.steps(depth, true))
            }
            0..=4 => repeat(self.dice.pick(&[2, 2, 2, 3, 0]), self.steps(depth, true)),
            5..=7 => forever(vec![self.select(depth, true)?]),
            8..=11 => self.select(depth, in_loop)?,
            12 if self.node.daemon => forever(self.steps(depth, true)),
            _ => either(self.steps(depth, in_loop), self.steps(depth, in_loop)),
        })
    }

    fn select(&mut self, depth: u32, in_loop: bool) -> Option<Step> {
        let mut arms: Vec<Arm> = Vec::new();
        for _ in 0..self.dice.pick(&[2, 2, 3, 3, 4]) {
            let is_second_default =
                |on: &Event| *on == Event::Default && arms.iter().any(|arm| arm.on == *on);
            let Some(on) = self.event().filter(|on| !is_second_default(on)) else {
                continue;
            };
            let mut then = self.steps(depth, in_loop);
            if let (Event::Acquire { permits, count }, true) = (&on, self.dice.percent(80)) {
                then.push(release(permits, *count));
            }
            let leaves = if matches!(on, Event::Receive(_)) {
                25
            } else {
                75
            };
            if in_loop && self.dice.percent(leaves) {
                then.push(Step::Break);
            }
            arms.push(Arm { on, then });
        }
        let priority = self.dice.percent(30);
        (!arms.is_empty()).then_some(Step::Select { priority, arms })
    }

    fn event(&mut self) -> Option<Event> {
        Some(match self.dice.below(19) {
            0..=3 => Event::Receive(self.input()?),
            4 | 5 => Event::End(self.input()?),
            6..=9 => Event::Send(self.output()?),
            10 | 11 => {
                (self.permits()).map(|(permits, count)| Event::Acquire { permits, count })?
            }
            12..=15 => when(
                &self.variable()?,
                self.dice.pick(&COMPARISONS),
                self.dice.pick(&[0, 1, 1, 2]),
            ),
            16 | 17 => Event::Default,
            _ => Event::Timeout,
        })
    }

    fn input(&mut self) -> Option<String> {
        any_of(self.dice, self.inputs.iter())
    }

    fn output(&mut self) -> Option<String> {
        any_of(self.dice, self.outputs.iter())
    }

    fn variable(&mut self) -> Option<String> {
        any_of(self.dice, self.draft.variables.keys())
    }

    /// With a count, which is now and then more than there are.
    fn permits(&mut self) -> Option<(String, u64)> {
        let name = any_of(self.dice, self.draft.permits.keys())?;
        let most = self.draft.permits[&name].count + u64::from(self.dice.percent(4));
        Some((name, self.dice.between(1, most)))
    }
}

fn any_of<'a>(dice: &mut Dice, names: impl Iterator<Item = &'a String>) -> Option<String> {
    let names: Vec<&String> = names.collect();
    (!names.is_empty()).then(|| dice.pick(&names).clone())
}
