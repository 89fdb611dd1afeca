//! Daemons that wait only for each other, with one in the middle of its work.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use forebay_model::process::{Event, Like, Step};

use crate::graph::{Graph, port};
use crate::interpreter::{State, Task};
use crate::outline::Outline;
use crate::ports::has_step;
use crate::script_task::{Script, Steps};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Wish<'a> {
    Room(usize),
    Rows(usize),
    End(usize),
    Permits(&'a String),
    Change(&'a String),
    Finish(usize),
}

/// A wish, and whether it is to be granted by all of one side leaving, and not by one step.
type Favour<'a> = (Wish<'a>, bool);

pub struct Deadlocks<'g, 'a> {
    graph: &'g Graph<'a>,
    outlines: Vec<Outline<'a>>,
    /// The answers of `leads_to`.
    known: RefCell<HashMap<(usize, usize, Favour<'a>), bool>>,
}

impl<'g, 'a> Deadlocks<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>) -> Self {
        let outlines = graph
            .nodes
            .iter()
            .map(|node| Outline::new(graph.draft, node));
        Self {
            graph,
            outlines: outlines.collect(),
            known: RefCell::default(),
        }
    }

    /// The threads of the largest deadlock, while it counts.
    pub fn among(&self, state: &State<'a>) -> Vec<usize> {
        let graph = self.graph;
        let threads = || 0..graph.node_of.len();
        let mut set =
            Vec::from_iter(threads().filter(|&thread| graph.nodes[graph.node_of[thread]].daemon));
        if set.is_empty() || graph.is_done(state) || state.common.has_panicked {
            return Vec::new();
        }
        set.retain(|&member| !state.threads[member].tasks.is_empty());
        for chosen in threads().flat_map(|thread| graph.moves(state, thread)) {
            set.retain(|&member| member != chosen.mover.thread);
            set.retain(|&member| chosen.receiver.is_none_or(|part| part.thread != member));
        }
        let waits_for = |thread: usize, other: usize| {
            let wishes = self.wishes(state, thread);
            wishes
                .iter()
                .any(|&wish| self.is_awaited(state, other, wish))
        };
        let stays = |thread: usize, set: &[usize]| {
            let is_granted = |&wish: &Wish<'a>| {
                let can_end = !set
                    .iter()
                    .any(|&member| self.keeps_open(state, member, wish));
                threads().filter(|other| !set.contains(other)).any(|other| {
                    self.could_grant(state, other, (wish, false))
                        || can_end && self.could_grant(state, other, (wish, true))
                })
            };
            !self.wishes(state, thread).iter().any(is_granted)
                && set.iter().any(|&other| waits_for(thread, other))
        };
        let waits_for_itself = |thread: usize, set: &[usize]| {
            let (mut seen, mut open) = (BTreeSet::new(), vec![thread]);
            while let Some(next) = open.pop() {
                open.extend(
                    set.iter()
                        .filter(|&&other| waits_for(next, other) && seen.insert(other)),
                );
            }
            seen.contains(&thread)
        };
        let is_at_work = |&thread: &usize| self.is_at_work(state, thread);
        let largest_within = |mut set: Vec<usize>| {
            while set.iter().any(is_at_work) {
                match set.iter().position(|&thread| !stays(thread, &set)) {
                    Some(position) => _ = set.remove(position),
                    None => return set,
                }
            }
            Vec::new()
        };
        let is_fed = |wish: &Wish| match *wish {
            Wish::Rows(copy) | Wish::End(copy) => (0..graph.nodes.len())
                .any(|node| !graph.nodes[node].daemon && self.writes(node, copy)),
            _ => false,
        };
        let set = largest_within(set);
        let mut unfed = set.clone();
        unfed.retain(|&thread| !self.wishes(state, thread).iter().any(is_fed));
        let has_a_cycle = set
            .iter()
            .any(|member| is_at_work(member) && waits_for_itself(*member, &set));
        match has_a_cycle || !largest_within(unfed).is_empty() {
            true => set,
            false => Vec::new(),
        }
    }

    /// Whether the thread has yet to leave the other side.
    fn keeps_open(&self, state: &State<'a>, thread: usize, wish: Wish) -> bool {
        let (graph, shared) = (self.graph, &state.threads[thread]);
        match wish {
            Wish::Room(copy) => (graph.inputs[graph.node_of[thread]].iter().enumerate())
                .any(|(input, &read)| read == copy && !shared.given_up.contains(&input)),
            Wish::Rows(copy) | Wish::End(copy) => (graph.copies[copy].writers.iter())
                .any(|&(writer, output)| writer == thread && !shared.open[output].closed),
            _ => false,
        }
    }

    fn point(&self, state: &State<'a>, thread: usize) -> Option<usize> {
        self.outlines[self.graph.node_of[thread]].point_of(&state.threads[thread])
    }

    fn is_at_work(&self, state: &State<'a>, thread: usize) -> bool {
        let node = self.graph.node_of[thread];
        let hands_over = |on: &Event| matches!(on, Event::Send(_) | Event::Acquire { .. });
        match state.threads[thread].tasks.last() {
            Some(Task::HandOver { .. } | Task::AwaitPermits) => true,
            Some(Task::Script(Script::Select(_, Steps(arms))))
                if arms.iter().all(|arm| hands_over(&arm.on)) =>
            {
                true
            }
            _ => {
                self.graph.nodes[node].script.is_some()
                    && (self.point(state, thread))
                        .is_some_and(|point| self.outlines[node].is_past_first_wait(point))
            }
        }
    }

    /// Of a thread that cannot move.
    fn wishes(&self, state: &State<'a>, thread: usize) -> Vec<Wish<'a>> {
        let (graph, node) = (self.graph, self.graph.node_of[thread]);
        match state.threads[thread].tasks.last() {
            None | Some(Task::AwaitStart) => Vec::new(),
            Some(&Task::HandOver { copy, .. }) => vec![Wish::Room(copy)],
            Some(&Task::Fetch(input)) => vec![Wish::Rows(graph.inputs[node][input])],
            Some(Task::TakeAny) => graph.inputs[node]
                .iter()
                .map(|&copy| Wish::Rows(copy))
                .collect(),
            Some(Task::AwaitNodes) => graph.after[node]
                .iter()
                .map(|&awaited| Wish::Finish(awaited))
                .collect(),
            Some(_) => match self.outlines[node].points[self.point(state, thread).unwrap()].step {
                Some(Step::Select { arms, .. }) => arms
                    .iter()
                    .filter_map(|arm| self.of_arm(node, &arm.on))
                    .collect(),
                Some(Step::Wait(nodes)) => nodes
                    .iter()
                    .map(|name| Wish::Finish(graph.named(name)))
                    .collect(),
                step => Vec::from_iter(self.of_step(node, step)),
            },
        }
    }

    fn input(&self, node: usize, name: &String) -> usize {
        self.graph.inputs[node][port(&self.graph.nodes[node].inputs, name)]
    }

    fn output(&self, node: usize, name: &String) -> Option<usize> {
        let output = &self.graph.outputs[node][port(&self.graph.nodes[node].outputs, name)];
        output.copies.first().copied()
    }

    fn of_arm(&self, node: usize, on: &'a Event) -> Option<Wish<'a>> {
        match on {
            Event::Receive(name) => Some(Wish::Rows(self.input(node, name))),
            Event::End(name) => Some(Wish::End(self.input(node, name))),
            Event::Send(name) => self.output(node, name).map(Wish::Room),
            Event::Acquire { permits, .. } => Some(Wish::Permits(permits)),
            Event::When { variable, .. } => Some(Wish::Change(variable)),
            _ => None,
        }
    }

    fn of_step(&self, node: usize, step: Option<&'a Step>) -> Option<Wish<'a>> {
        match step? {
            Step::Receive { queue, .. } | Step::Each { queue, .. } | Step::Drain(queue) => {
                Some(Wish::Rows(self.input(node, queue)))
            }
            Step::Send { queue, .. } => self.output(node, queue).map(Wish::Room),
            Step::Acquire { permits, .. } => Some(Wish::Permits(permits)),
            _ => None,
        }
    }

    fn reads(&self, node: usize, copy: usize) -> bool {
        self.graph.inputs[node].contains(&copy)
    }

    fn writes(&self, node: usize, copy: usize) -> bool {
        (self.graph.outputs[node].iter()).any(|output| output.copies.contains(&copy))
    }

    /// Whether a step closes a copy: as its input, and as its output.
    fn closes(&self, node: usize, step: &Step, copy: usize) -> (bool, bool) {
        let (input, output) = match step {
            Step::CloseInput(name) => (self.input(node, name) == copy, false),
            Step::CloseOutput(name) => (false, self.output(node, name) == Some(copy)),
            _ => (false, false),
        };
        let for_all = (input || output) && self.graph.like(copy) == Some(Like::Go);
        (input || for_all, output || for_all)
    }

    fn is_awaited(&self, state: &State<'a>, thread: usize, wish: Wish<'a>) -> bool {
        let (graph, node) = (self.graph, self.graph.node_of[thread]);
        match wish {
            Wish::Room(copy) => self.reads(node, copy),
            Wish::Rows(copy) | Wish::End(copy) => self.writes(node, copy),
            Wish::Change(_) => (self.outlines[node].points.iter())
                .any(|point| self.grants(node, point.step, (wish, false))),
            Wish::Finish(own) => own == node,
            Wish::Permits(name) => {
                let only_gives = |node: usize| {
                    let points = || self.outlines[node].points.iter();
                    let takes = points().any(|point| {
                        let mut arms = point
                            .next
                            .iter()
                            .filter_map(|next| self.of_arm(node, next.1?));
                        arms.any(|arm| arm == wish) || self.of_step(node, point.step) == Some(wish)
                    });
                    !takes && points().any(|point| self.grants(node, point.step, (wish, false)))
                };
                let point = self
                    .point(state, thread)
                    .unwrap_or(self.outlines[node].first);
                self.leads_to(node, point, (wish, false))
                    || !(0..graph.nodes.len()).any(only_gives)
                        && self.outlines[node].holding(name).contains(&point)
            }
        }
    }

    fn could_grant(
        &self,
        state: &State<'a>,
        thread: usize,
        favour @ (wish, _): Favour<'a>,
    ) -> bool {
        let (node, shared) = (self.graph.node_of[thread], &state.threads[thread]);
        let holds_up = match shared.tasks.last() {
            None | Some(Task::AwaitStart) => return false,
            Some(Task::Script(Script::Select(_, Steps(arms)))) => {
                (shared.claims.keys()).any(|&arm| self.of_arm(node, &arms[arm].on) == Some(wish))
            }
            _ => false,
        };
        let point = self
            .point(state, thread)
            .unwrap_or(self.outlines[node].first);
        holds_up || self.leads_to(node, point, favour)
    }

    /// Whether a step grants a wish. With no step, whether the end of the script does.
    fn grants(&self, node: usize, step: Option<&'a Step>, (wish, by_leaving): Favour<'a>) -> bool {
        let graph = self.graph;
        let copy = match (wish, step) {
            (Wish::Permits(name), Some(Step::Release { permits, .. })) => return name == permits,
            (Wish::Change(name), Some(Step::Set { variable, .. } | Step::Add { variable, .. })) => {
                return name == variable;
            }
            (Wish::Permits(_) | Wish::Change(_), _) => return false,
            (Wish::Finish(own), _) => return own == node,
            (Wish::Room(copy) | Wish::Rows(copy) | Wish::End(copy), _) => copy,
        };
        let (reads, writes) = (self.reads(node, copy), self.writes(node, copy));
        let channel = graph.copies[copy].channel.as_ref();
        let (receives, sends, (ends_reading, ends_writing)) = match (channel, step) {
            _ if channel.is_none() || graph.nodes[node].script.is_none() => (
                reads,
                writes,
                (writes && graph.copies[copy].is_fair, writes),
            ),
            (Some(channel), None) if channel.like == Like::Rust => (false, false, (reads, writes)),
            (_, None) => (
                false,
                false,
                (false, writes && !channel.unwrap().needs_close),
            ),
            (_, Some(step)) => {
                let does = |wish: Wish| match step {
                    Step::Select { arms, .. } => arms
                        .iter()
                        .any(|arm| self.of_arm(node, &arm.on) == Some(wish)),
                    _ => self.of_step(node, Some(step)) == Some(wish),
                };
                (
                    does(Wish::Rows(copy)),
                    does(Wish::Room(copy)),
                    self.closes(node, step, copy),
                )
            }
        };
        let takes_all =
            channel.is_none_or(|channel| channel.like == Like::Rust || !channel.needs_close);
        let (moves, ends) = match wish {
            Wish::Room(_) if channel.is_none() => (receives || ends_reading, false),
            Wish::Room(_) => (receives, ends_reading),
            Wish::Rows(_) => (sends, ends_writing),
            _ => (false, receives || ends_writing),
        };
        (moves && !by_leaving) || (ends && by_leaving == takes_all)
    }

    /// Whether a node that has this wish too must then wait for it.
    fn holds_up(&self, node: usize, wish: Wish) -> bool {
        match wish {
            Wish::Room(copy) | Wish::Rows(copy) => {
                let closes = |step: &Step| self.closes(node, step, copy) != (false, false);
                self.graph.like(copy).is_some() && !has_step(&self.graph.nodes[node], closes)
            }
            _ => matches!(wish, Wish::Permits(_)),
        }
    }

    /// Whether a thread, or one that it launches, can get from a point to one that grants a wish.
    fn leads_to(&self, node: usize, point: usize, favour @ (wish, _): Favour<'a>) -> bool {
        let search = || {
            let (mut seen, mut open) = (BTreeSet::new(), vec![(node, point)]);
            while let Some((node, point)) = open.pop() {
                let standing = &self.outlines[node].points[point];
                if self.grants(node, standing.step, favour) {
                    return true;
                } else if !seen.insert((node, point)) {
                    continue;
                } else if let Some(Step::Start(name) | Step::Spawn(name)) = standing.step {
                    let launched = self.graph.named(name);
                    open.push((launched, self.outlines[launched].first));
                }
                for &(next, arm) in &standing.next {
                    let needs = arm.map_or(self.of_step(node, standing.step), |on| {
                        self.of_arm(node, on)
                    });
                    open.extend(
                        (needs != Some(wish) || !self.holds_up(node, wish)).then_some((node, next)),
                    );
                }
            }
            false
        };
        *(self.known.borrow_mut().entry((node, point, favour))).or_insert_with(search)
    }
}
