//! The copies whose limit changes the order of a run, but not where it can get to.
//!
//! A run *overruns* a copy if it ignores that copy's limit. The writers can then go ahead with their
//! own period, where writers and reader together may have none short enough to find.
//!
//! Take a run that overruns some copies, but ends within their limits. Play it again with the
//! limits on, keeping the order of each thread's moves, each copy's sends and each copy's takes. If
//! that gets stuck, some moves wait for each other in a cycle. They cannot all wait for a move that
//! came earlier in the first run, so the cycle has a writer waiting at one of those copies. Where no
//! chain of waits leads from that full copy back to it, which is a *way back*, the second run reaches the same state.
//!
//! Some orders need not be kept. Take a node that has rows of only one input in hand at a time, so not a
//! zip or a merge. Say that by the end one of its threads has taken every buffer, and has caught up. What
//! it sent, and where it stands, then follow from the counts of rows alone. Such a *pliant* node may
//! take buffers as they come. So with `read: any` it never waits on one input while another is full, and
//! the writers of a queue that only pliant nodes read may send in another order. Those inputs are *unordered*.
//!
//! The node's sends keep their times from the first run. If it lacks rows for one, then some send or end that
//! came before it has yet to be made, so that wait still points to an earlier move. Only a wait for room at an
//! overrun or unordered copy can point to a later one, and so none of those may have a way back.

use crate::graph::Shape;
use crate::machine::{Fit, Keyed, Machine};
use crate::period::Player;
use crate::process::soundness::Method;
use crate::process::{Process, QueueCopy};
use crate::routine::{Intake, Routine};

/// Each copy takes a search of the graph, so a larger process overruns none.
const MOST_COPIES: usize = 1_024;

/// The steps that [`may_be_overrun`] is charged.
pub fn cost(process: &Process) -> u64 {
    let copies = process.copies().len();
    (copies * if copies > MOST_COPIES { 1 } else { copies } / 16) as u64
}

/// Those of the `overrun` copies whose limits the run that was played may have ignored.
pub fn rightly_overrun(machine: &Machine, player: &Player, overrun: &[usize]) -> Vec<usize> {
    let of = |process: &Process| {
        may_be_overrun(process, &Shape::new(process), |node| {
            player.has_caught_up_alone(node)
        })
    };
    // A script waits just where its keys would, and one that is pliant can take its buffers as they do.
    let may_be_overrun = match Keyed::of(machine.process, Fit::Loose) {
        Some(keyed) => {
            let mut as_written = vec![false; keyed.copies.len()];
            (keyed.copies.iter().zip(of(&keyed.process)))
                .for_each(|(&copy, may)| as_written[copy] = may);
            as_written
        }
        None => of(machine.process),
    };
    let is_right =
        |&copy: &usize| may_be_overrun[copy] && machine.is_within_limits(&player.state, &[copy]);
    overrun.iter().copied().filter(is_right).collect()
}

/// For each copy, whether it has such a limit, in a run at whose end these nodes have
/// [`caught_up_alone`](Player::has_caught_up_alone).
pub fn may_be_overrun(
    process: &Process,
    shape: &Shape,
    caught_up_alone: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let (nodes, copies) = (process.nodes(), process.copies().len());
    if !shape.always_stops || !process.suits(Method::Overrun) || copies > MOST_COPIES {
        return vec![false; copies];
    }
    let routines: Vec<Routine> = nodes.iter().map(Routine::of).collect();
    let unordered_inputs = |node: usize| {
        let inputs = &process.wiring(node).inputs;
        let is_union = inputs.len() > 1 && !routines[node].intake.refuses_an_input();
        let is_unordered =
            move |&copy: &usize| is_union || process.queue_of(copy).writers.len() > 1;
        inputs.iter().copied().filter(is_unordered)
    };
    let is_pliant = |node: usize| {
        matches!(routines[node].intake, Intake::Phases(_))
            && unordered_inputs(node).next().is_some()
            && caught_up_alone(node)
    };
    let mut waits = Waits {
        process,
        routines: &routines,
        pliant: (0..nodes.len()).map(is_pliant).collect(),
    };
    let can_block = |copy: usize| process.queue_of(copy).can_block();
    loop {
        let before = waits.pliant.clone();
        for node in (0..nodes.len()).filter(|&node| before[node]) {
            waits.pliant[node] =
                !unordered_inputs(node).any(|copy| can_block(copy) && waits.lead_back_to(copy));
        }
        if waits.pliant == before {
            break;
        }
    }
    (0..copies)
        .map(|copy| can_block(copy) && !waits.lead_back_to(copy))
        .collect()
}

/// What a move of the second run may wait for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaited {
    /// A take from this copy, which is not empty.
    Room(usize),
    /// A send to this copy, or its end. It is empty.
    Rows(usize),
    /// Any move of this node.
    Node(usize),
}

struct Waits<'a> {
    process: &'a Process,
    routines: &'a [Routine],
    pliant: Vec<bool>,
}

impl Waits<'_> {
    fn lead_back_to(&self, full: usize) -> bool {
        let copies = self.process.copies().len();
        let mut reached = vec![false; 2 * copies + self.process.nodes().len()];
        let mut open = Vec::new();
        self.add_obstacles(Awaited::Room(full), &mut open);
        while let Some(awaited) = open.pop() {
            let index = match awaited {
                Awaited::Room(copy) if copy == full => return true,
                Awaited::Rows(copy) if copy == full => continue,
                Awaited::Room(copy) => copy,
                Awaited::Rows(copy) => copies + copy,
                Awaited::Node(node) => 2 * copies + node,
            };
            if !std::mem::replace(&mut reached[index], true) {
                self.add_obstacles(awaited, &mut open);
            }
        }
        false
    }

    /// Adds all that the awaited move may wait for in its turn.
    fn add_obstacles(&self, awaited: Awaited, open: &mut Vec<Awaited>) {
        match awaited {
            Awaited::Room(copy) => self.add_obstacles_to_take(copy, open),
            Awaited::Rows(copy) => {
                for &writer in &self.process.queue_of(copy).writers {
                    self.add_any_obstacle(writer, Some(copy), open);
                }
            }
            Awaited::Node(node) => self.add_any_obstacle(node, None, open),
        }
    }

    fn add_obstacles_to_take(&self, copy: usize, open: &mut Vec<Awaited>) {
        let QueueCopy { reader, input, .. } = self.process.copies()[copy];
        let (routine, wiring) = (&self.routines[reader], self.process.wiring(reader));
        let takes_any = self.pliant[reader] && !routine.intake.refuses_an_input();
        let comes_first = |&other: &usize| {
            other != input && !takes_any && routine.intake.may_precede(other, input)
        };
        let earlier = (0..wiring.inputs.len()).filter(comes_first);
        open.extend(earlier.map(|other| Awaited::Rows(wiring.inputs[other])));
        open.extend(wiring.after.iter().map(|&node| Awaited::Node(node)));
        if !routine.reads_first(input) {
            self.add_obstacles_to_send(reader, None, open);
        }
    }

    fn add_any_obstacle(&self, node: usize, empty: Option<usize>, open: &mut Vec<Awaited>) {
        let wiring = self.process.wiring(node);
        open.extend(wiring.inputs.iter().map(|&copy| Awaited::Rows(copy)));
        open.extend(wiring.after.iter().map(|&node| Awaited::Node(node)));
        self.add_obstacles_to_send(node, empty, open);
    }

    /// A send waits for room, or for another writer whose turn it is.
    fn add_obstacles_to_send(&self, node: usize, empty: Option<usize>, open: &mut Vec<Awaited>) {
        for &queue in &self.process.wiring(node).outputs {
            let queue = &self.process.queues()[queue];
            let may_be_full = |&&copy: &&usize| queue.can_block() && Some(copy) != empty;
            let copies = queue.copies.iter().filter(may_be_full);
            open.extend(copies.map(|&copy| Awaited::Room(copy)));
            let is_pliant = |&copy: &usize| self.pliant[self.process.copies()[copy].reader];
            if !queue.copies.iter().all(is_pliant) {
                let others = queue.writers.iter().filter(|&&writer| writer != node);
                open.extend(others.map(|&writer| Awaited::Node(writer)));
            }
        }
    }
}
