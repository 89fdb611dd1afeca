//! A service while it is being composed, and the sizes of its parts.

use std::collections::BTreeMap;

use forebay_model::process::{Capacity, Draft, Event, Like, Node, Step};

use super::steps::*;
use crate::dice::Dice;

/// The numbers to pick from.
#[derive(Clone, Copy)]
pub struct Scale {
    pub capacities: &'static [u64],
    pub workers: &'static [u32],
    pub permits: &'static [u64],
    /// Batch sizes and retry counts.
    pub batches: &'static [u64],
    /// The chance, in percent, of each part that a service can do without.
    pub extras: u64,
    /// Pools get smaller as the service nears so many threads.
    pub threads: u32,
}

pub struct Plan<'a, 'b> {
    pub dice: &'a mut Dice<'b>,
    pub draft: Draft,
    pub scale: Scale,
    /// The channel whose end cancels the work, if there is one.
    pub context: Option<String>,
    /// The nodes that `main` waits for.
    pub joined: Vec<String>,
    /// What `main` does after that.
    pub shutdown: Vec<Step>,
    /// The things that several stages use, by their role.
    shared: BTreeMap<&'static str, String>,
    owes_a_bug: bool,
    names: u32,
}

impl<'a, 'b> Plan<'a, 'b> {
    pub fn new(dice: &'a mut Dice<'b>, scale: Scale, bug_percent: u64) -> Self {
        Self {
            draft: (Draft::new("service").system(1, 0)).like(dice.pick(&[Like::Go, Like::Rust])),
            owes_a_bug: dice.percent(bug_percent),
            dice,
            scale,
            context: None,
            joined: Vec::new(),
            shutdown: Vec::new(),
            shared: BTreeMap::new(),
            names: 0,
        }
    }

    pub fn is_go(&self) -> bool {
        self.draft.like == Some(Like::Go)
    }

    /// Whether to make the service's one bug here. It need not lead to a hang.
    pub fn slips(&mut self) -> bool {
        let slips = self.owes_a_bug && self.dice.percent(25);
        self.owes_a_bug &= !slips;
        slips
    }

    pub fn wants_extra(&mut self) -> bool {
        self.dice.percent(self.scale.extras)
    }

    pub fn threads(&self) -> u32 {
        self.draft.nodes.iter().map(|node| node.threads).sum()
    }

    pub fn workers(&mut self) -> u32 {
        let left = self.scale.threads.saturating_sub(self.threads());
        self.dice.pick(self.scale.workers).min(left.max(1))
    }

    pub fn batch(&mut self) -> u64 {
        self.dice.pick(self.scale.batches)
    }

    pub fn name(&mut self, role: &str) -> String {
        self.names += 1;
        format!("{role}{}", self.names)
    }

    /// The name of the service's one thing in this role, which `make` adds when first asked.
    pub fn shared(&mut self, role: &'static str, make: impl FnOnce(&mut Self) -> String) -> String {
        if !self.shared.contains_key(role) {
            let name = make(self);
            self.shared.insert(role, name);
        }
        self.shared[role].clone()
    }

    pub fn channel(&mut self, role: &str) -> String {
        let capacity = match !self.is_go() && self.dice.percent(12) {
            true => Capacity::Unbounded,
            false => Capacity::Items(self.dice.pick(self.scale.capacities)),
        };
        self.channel_of(role, capacity)
    }

    pub fn channel_of(&mut self, role: &str, capacity: Capacity) -> String {
        let name = self.name(role);
        self.declare(|draft| draft.channel(&name, capacity));
        name
    }

    pub fn permits_of(&mut self, role: &str, count: u64) -> String {
        let name = self.name(role);
        self.declare(|draft| draft.permits(&name, count));
        name
    }

    pub fn permits(&mut self, role: &str) -> String {
        let count = self.dice.pick(self.scale.permits);
        self.permits_of(role, count)
    }

    pub fn variable(&mut self, role: &str, first: i64) -> String {
        let name = self.name(role);
        self.declare(|draft| draft.variable(&name, first));
        name
    }

    fn declare(&mut self, add: impl FnOnce(Draft) -> Draft) {
        self.draft = add(std::mem::replace(&mut self.draft, Draft::new("")));
    }

    /// Adds a node that is named for its role.
    pub fn add(&mut self, mut node: Node) -> String {
        node.name = self.name(&node.name);
        self.draft.nodes.push(node.clone());
        node.name
    }

    pub fn thread(&mut self, role: &str, script: Vec<Step>) -> String {
        self.add(Node::new(role).script(script))
    }

    /// A send that gives up, by these steps, when the work is cancelled.
    pub fn send_or(&mut self, channel: &str, give_up: Vec<Step>) -> Step {
        match self.context.clone() {
            Some(context) if !(self.dice.percent(40) && self.slips()) => select([
                (Event::Send(channel.into()), vec![]),
                (Event::End(context), give_up),
            ]),
            _ => send(channel),
        }
    }

    /// A send that leaves its loop when the work is cancelled.
    pub fn pass_on(&mut self, channel: &str) -> Step {
        self.send_or(channel, vec![Step::Break])
    }

    /// The last steps of a channel's only sender. Rust needs none.
    pub fn closing(&mut self, channel: &str) -> Vec<Step> {
        let forgets = self.dice.percent(15) && self.slips();
        Vec::from_iter((self.is_go() && !forgets).then(|| close(channel)))
    }

    /// Ends a channel once its senders have finished.
    pub fn close_after(&mut self, senders: Vec<String>, channel: &str) {
        if self.is_go() {
            let script = [vec![Step::Wait(senders)], self.closing(channel)].concat();
            self.thread("closer", script);
        }
    }
}
