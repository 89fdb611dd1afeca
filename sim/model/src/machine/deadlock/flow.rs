//! Where a thread can get to in its program, whatever the others do and however often its loops repeat.

use std::ops::Range;

use crate::machine::layout::Machine;
use crate::machine::op::{Op, Pc, Trigger};
use crate::machine::request::{Act, Want};

/// A node, and an instruction of its program.
pub(super) type Point = (usize, Pc);

/// A way on from an instruction. That of a select has its arm.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: Pc,
    pub to: Pc,
    pub arm: Option<Trigger>,
}

pub(super) struct Flow<'m> {
    pub machine: &'m Machine<'m>,
    /// For each node, in the order of the instructions that they leave.
    edges: Vec<Vec<Edge>>,
    /// The same, in the order of the instructions that they enter.
    entering: Vec<Vec<Edge>>,
    /// For each node, where it is started or spawned.
    launches: Vec<Vec<Point>>,
}

impl<'m> Flow<'m> {
    pub fn new(machine: &'m Machine<'m>) -> Self {
        let mut launches = vec![Vec::new(); machine.programs.len()];
        let mut edges = Vec::new();
        for (node, program) in machine.programs.iter().enumerate() {
            let mut leaving = Vec::new();
            for (pc, op) in program.ops.iter().enumerate() {
                leaving.extend(edges_of(pc, op));
                if let Op::Act(Act::Start(launched) | Act::Spawn(launched)) = *op {
                    launches[launched].push((node, pc));
                }
            }
            edges.push(leaving);
        }
        let mut entering = edges.clone();
        (entering.iter_mut()).for_each(|edges| edges.sort_by_key(|edge| edge.to));
        Self {
            machine,
            edges,
            entering,
            launches,
        }
    }

    pub fn edges(&self, node: usize) -> &[Edge] {
        &self.edges[node]
    }

    /// Visits each point from which a thread, or one that it launches, can get to one of the `goals`
    /// by open edges. `visit` says whether the point is new.
    pub fn back_from(
        &self,
        mut goals: Vec<Point>,
        is_open: impl Fn(usize, Edge) -> bool,
        mut visit: impl FnMut(Point) -> bool,
    ) {
        while let Some((node, pc)) = goals.pop() {
            if visit((node, pc)) {
                let edges = run_of(&self.entering[node], pc, |edge| edge.to);
                let open = edges.iter().filter(|&&edge| is_open(node, edge));
                goals.extend(open.map(|edge| (node, edge.from)));
                goals.extend(self.launches[node].iter().filter(|_| pc == 0));
            }
        }
    }

    /// For each instruction, whether a thread that waits there is in the middle of its work: in a
    /// send or an acquire, or past the first wait of its outermost loop.
    pub fn busy_at(&self, node: usize) -> Vec<bool> {
        let ops = &self.machine.programs[node].ops;
        let mut is_busy = vec![false; ops.len()];
        for round in self.outermost_loops(node) {
            is_busy[round.clone()].fill(true);
            let mut open = vec![round.start];
            while let Some(pc) = open.pop() {
                if round.contains(&pc) && std::mem::take(&mut is_busy[pc]) && !can_wait(&ops[pc]) {
                    let edges = run_of(&self.edges[node], pc, |edge| edge.from);
                    // Any other arm is a wait that was over at once, or in time.
                    let is_idle = |edge: &&Edge| match edge.arm {
                        Some(Trigger::Fixed(arm)) => !matches!(arm, Want::Acquire { .. }),
                        arm => arm.is_none(),
                    };
                    open.extend(edges.iter().filter(is_idle).map(|edge| edge.to));
                }
            }
        }
        let hands_over =
            |&(arm, _): &(Trigger, Pc)| matches!(arm, Trigger::Send(_) | Trigger::InLine { .. });
        for (is_busy, op) in is_busy.iter_mut().zip(ops) {
            *is_busy |= match op {
                Op::Deliver { .. } | Op::Act(Act::Acquire { .. }) => true,
                Op::Select { arms, .. } => arms.iter().all(hands_over),
                _ => false,
            };
        }
        is_busy
    }

    /// A script with no loop counts as one round. A node with no script is idle between its rows.
    fn outermost_loops(&self, node: usize) -> Vec<Range<Pc>> {
        let (process, ops) = (self.machine.process, &self.machine.programs[node].ops);
        let mut loops: Vec<Range<Pc>> = Vec::new();
        for (pc, op) in ops.iter().enumerate().rev() {
            if let Op::Again(start) = *op
                && loops.last().is_none_or(|later| pc < later.start)
            {
                loops.push(start..pc);
            }
        }
        if loops.is_empty() && process.nodes()[node].script.is_some() {
            let awaits_a_start = matches!(ops[0], Op::Act(Act::Begin));
            let awaits_nodes = !process.wiring(node).after.is_empty();
            loops.push(usize::from(awaits_a_start) + usize::from(awaits_nodes)..ops.len());
        }
        loops
    }
}

/// Whether a step of a script can keep its thread waiting at or just after this instruction.
pub(super) fn can_wait(op: &Op) -> bool {
    match op {
        Op::Take { .. } | Op::Write { .. } | Op::Await(_) | Op::Act(Act::Acquire { .. }) => true,
        Op::Select { arms, .. } => {
            !(arms.iter()).any(|arm| matches!(arm.0, Trigger::Fixed(Want::Default | Want::Timeout)))
        }
        _ => false,
    }
}

/// Those of some edges, sorted by `key`, that have this one.
fn run_of(edges: &[Edge], wanted: Pc, key: fn(&Edge) -> Pc) -> &[Edge] {
    let rest = &edges[edges.partition_point(|edge| key(edge) < wanted)..];
    &rest[..rest.partition_point(|edge| key(edge) == wanted)]
}

fn edges_of(from: Pc, op: &Op) -> Vec<Edge> {
    let edge = |to: Pc, arm: Option<Trigger>| Edge { from, to, arm };
    let targets = match *op {
        Op::Take { ended: other, .. }
        | Op::Zip { ended: other }
        | Op::Merge { ended: other }
        | Op::More { again: other }
        | Op::Write { done: other, .. }
        | Op::Consume { again: other, .. }
        | Op::Received { nothing: other, .. }
        | Op::CountDown { done: other, .. } => vec![from + 1, other],
        Op::Deliver { next: to, .. } | Op::Jump(to) | Op::Again(to) => vec![to],
        Op::Choose(ref branches) => branches.clone(),
        Op::Select {
            ref arms, ended, ..
        } => {
            let can_end = arms.iter().all(|arm| matches!(arm.0, Trigger::Receive(_)));
            let arms = arms.iter().map(|&(arm, to)| edge(to, Some(arm)));
            return arms.chain(can_end.then(|| edge(ended, None))).collect();
        }
        // It only skips an instruction that also leads to where it jumps.
        Op::JumpIf { .. }
        | Op::Await(_)
        | Op::Act(_)
        | Op::Pass
        | Op::Release
        | Op::CloseInput(_)
        | Op::CloseOutput(_)
        | Op::Load(..)
        | Op::Offset(_)
        | Op::Pour { .. }
        | Op::Finish => vec![from + 1],
        Op::Done => Vec::new(),
    };
    targets.into_iter().map(|to| edge(to, None)).collect()
}
