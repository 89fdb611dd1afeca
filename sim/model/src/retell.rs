//! Tells a run of an [earlier](Process::earlier) process by the indices of today's, which is the
//! one that the caller holds.
//!
//! The two differ in their indices only by dealers. A dealer's moves are left out, and the rows in
//! its queues count as waiting in the split queue.

use std::collections::HashMap;

use crate::cycles;
use crate::hang::{Activity, Blocked, Frame, Hang, Wait};
use crate::machine::Effect;
use crate::process::{Process, QueueCopy};
use crate::story::{Passage, Replay};

pub struct Retelling<'a> {
    today: &'a Process,
    /// Today's index for each earlier one.
    nodes: Vec<Option<usize>>,
    queues: Vec<Option<usize>>,
    copies: Vec<usize>,
}

fn by_name<'a>(
    earlier: impl Iterator<Item = &'a String>,
    today: impl Iterator<Item = &'a String>,
) -> Vec<Option<usize>> {
    let indices: HashMap<&String, usize> = today.zip(0..).collect();
    earlier.map(|name| indices.get(name).copied()).collect()
}

impl<'a> Retelling<'a> {
    pub fn new(earlier: &'a Process, today: &'a Process) -> Self {
        let [old, new] = [earlier, today].map(|own| own.nodes().iter().map(|node| &node.name));
        let nodes = by_name(old, new);
        let [old, new] = [earlier, today].map(|own| own.queues().iter().map(|queue| &queue.name));
        let queues = by_name(old, new);
        let copy = |copy: &QueueCopy| match nodes[copy.reader] {
            Some(reader) => today.wiring(reader).inputs[copy.input],
            None => {
                today.queues()[queues[copy.queue].expect("a dealer reads a split queue")].copies[0]
            }
        };
        Self {
            today,
            copies: earlier.copies().iter().map(copy).collect(),
            nodes,
            queues,
        }
    }

    pub fn replay(&self, Replay { hang, story }: Replay) -> Replay {
        let entry = |entry: &Blocked| {
            Some(Blocked {
                node: self.nodes[entry.node]?,
                on: self.wait(&entry.on),
                threads: entry.threads,
            })
        };
        let blocked: Vec<Blocked> = hang.blocked.iter().filter_map(entry).collect();
        let hang = Hang {
            cycle: cycles::wait_cycle(self.today, &blocked),
            blocked,
            circling: self.all(&hang.circling),
            last: self.frame(&hang.last),
            ..hang
        };
        let story = self.story(&story);
        Replay { hang, story }
    }

    pub fn frame(&self, frame: &Frame) -> Frame {
        let mut waiting = vec![0_u64; self.today.copies().len()];
        for (&copy, &rows) in self.copies.iter().zip(&frame.waiting) {
            waiting[copy] = waiting[copy].saturating_add(rows);
        }
        let kept = (0..self.nodes.len()).filter(|&node| self.nodes[node].is_some());
        let activity = |node: usize| match &frame.nodes[node] {
            Activity::Waiting(waits) => {
                Activity::Waiting(waits.iter().map(|wait| self.wait(wait)).collect())
            }
            other => other.clone(),
        };
        Frame {
            waiting,
            nodes: kept.clone().map(activity).collect(),
            made: kept.map(|node| frame.made[node]).collect(),
            ..frame.clone()
        }
    }

    fn all(&self, nodes: &[usize]) -> Vec<usize> {
        nodes.iter().filter_map(|&node| self.nodes[node]).collect()
    }

    fn wait(&self, wait: &Wait) -> Wait {
        let mut wait = wait.clone();
        match &mut wait {
            Wait::Send { copy, .. } | Wait::Receive { copy } => *copy = self.copies[*copy],
            Wait::After { nodes } => *nodes = self.all(nodes),
            // No earlier release had services.
            Wait::Acquire { .. } | Wait::When { .. } => {}
        }
        wait
    }

    fn story(&self, story: &[Passage]) -> Vec<Passage> {
        let retold = |passage: &Passage| {
            let mut passage = passage.clone();
            match &mut passage {
                Passage::Event { node, effect, .. } => {
                    *node = self.nodes[*node]?;
                    match effect {
                        Effect::Sent { copy, .. }
                        | Effect::Discarded { copy, .. }
                        | Effect::LinedUp { copy, .. }
                        | Effect::Took { copy, .. }
                        | Effect::ClosedInput { copy } => *copy = self.copies[*copy],
                        Effect::ClosedOutput { queue } => *queue = self.queues[*queue]?,
                        _ => {}
                    }
                }
                Passage::Repeat { passages, .. } | Passage::Forever(passages) => {
                    *passages = self.story(passages)
                }
            }
            Some(passage)
        };
        story.iter().filter_map(retold).collect()
    }
}
