//! Small servers: loops that nest locks, wait for them in selects, and send to each other. Random
//! scripts seldom get as far as a line for permits, or a deadlock of daemons.

use forebay_model::process::{Arm, Capacity, Draft, Event, Like, Node, Step};

use super::steps::*;
use crate::dice::Dice;
use crate::ports::with_ports;

const PERMITS: [(&str, u64); 3] = [("a", 1), ("b", 1), ("rw", 2)];
const CHANNELS: [&str; 2] = ["x", "y"];

/// All sizes are known.
pub fn servers(dice: &mut Dice) -> Draft {
    let mut draft = Draft::new("server")
        .like(dice.pick(&[Like::Go, Like::Rust]))
        .system(1, 0);
    let first = dice.index(PERMITS.len());
    let permits = &PERMITS[first..PERMITS.len().min(first + 2)];
    for &(name, count) in permits {
        draft = draft.permits(name, count);
    }
    for name in CHANNELS {
        draft = draft.channel(name, Capacity::Items(dice.below(3)));
    }
    let (talks, daemons) = (dice.pick(&[0, 25, 80]), dice.pick(&[0, 90, 100, 100]));
    let mut writer = Writer {
        dice,
        permits,
        talks,
    };
    let mut main = Vec::new();
    for name in &["p", "q", "r"][..writer.dice.pick(&[1, 2, 2, 2, 3])] {
        let (work, is_daemon) = (writer.work(2), writer.dice.percent(daemons));
        let mut node = Node::new(*name).script(match writer.dice.below(8) {
            0..=3 if is_daemon => vec![forever(work)],
            4 | 5 if is_daemon => vec![each(writer.dice.pick(&CHANNELS), work)],
            _ => work,
        });
        node.daemon = is_daemon;
        match writer.dice.below(12) {
            0 => main.push(Step::Start(node.name.clone())),
            1 => main.push(repeat(2, vec![Step::Spawn(node.name.clone())])),
            2 | 3 => node.threads = 2,
            _ => {}
        }
        draft.nodes.push(node);
    }
    match writer.dice.below(4) {
        0 => main.extend(writer.work(1)),
        1 => {
            let source = Node::new("load").outputs(["input"]);
            draft.nodes.push(source.rows(writer.dice.below(4)));
            main.push(each("input", vec![send("x")]));
        }
        _ => {}
    }
    main.push(match writer.dice.percent(60) {
        true => close(writer.dice.pick(&CHANNELS)),
        false => Step::Stop,
    });
    let mut draft = draft.node(Node::new("main").script(main));
    let listed = with_ports(&draft);
    let ports = (listed.nodes.iter()).flat_map(|node| node.inputs.iter().chain(&node.outputs));
    let used: Vec<&String> = ports.collect();
    draft.channels.retain(|name, _| used.contains(&name));
    draft
}

struct Writer<'a, 'b> {
    dice: &'a mut Dice<'b>,
    permits: &'a [(&'static str, u64)],
    /// The percentage of the work that is on channels.
    talks: u64,
}

impl Writer<'_, '_> {
    fn work(&mut self, depth: u32) -> Vec<Step> {
        let channel = self.dice.pick(&CHANNELS);
        if self.dice.percent(self.talks) {
            let step = self.dice.pick(&[send, send, receive])(channel);
            return [vec![step], self.inner(depth)].concat();
        }
        let (name, count) = self.request();
        match self.dice.below(20) {
            0..=10 => holding(name, count, self.inner(depth)),
            11 => vec![
                acquire(name, count),
                either(vec![], vec![release(name, count)]),
            ],
            12 => vec![either(self.inner(depth), self.inner(depth))],
            _ => {
                let mut arms = vec![self.acquire_arm(depth), self.other_arm(channel)];
                self.dice.shuffle(&mut arms);
                let priority = self.dice.percent(20);
                vec![Step::Select { priority, arms }]
            }
        }
    }

    fn inner(&mut self, depth: u32) -> Vec<Step> {
        match depth > 0 && self.dice.percent(30 * u64::from(depth) + 15) {
            true => self.work(depth - 1),
            false => Vec::new(),
        }
    }

    fn request(&mut self) -> (&'static str, u64) {
        let (name, most) = self.dice.pick(self.permits);
        (name, self.dice.between(1, most))
    }

    fn acquire_arm(&mut self, depth: u32) -> Arm {
        let (name, count) = self.request();
        let permits = name.into();
        Arm {
            on: Event::Acquire { permits, count },
            then: [self.inner(depth), vec![release(name, count)]].concat(),
        }
    }

    fn other_arm(&mut self, channel: &str) -> Arm {
        let on = match self.dice.below(8) {
            0 | 1 => return self.acquire_arm(0),
            2 => Event::Timeout,
            3 => Event::Default,
            4 => Event::Receive(channel.into()),
            5 => Event::Send(channel.into()),
            _ => Event::End(channel.into()),
        };
        // An arm that keeps a lock makes it matter whether it can be taken.
        let (name, count) = self.request();
        let then = Vec::from_iter(self.dice.percent(25).then(|| acquire(name, count)));
        Arm { on, then }
    }
}
