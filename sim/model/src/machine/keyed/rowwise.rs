//! Runs one thread alone with buffers of one row, so that each row that it takes or writes shows.
//!
//! Others see of a thread only its *calls*: it waits for some inputs, sends a row, awaits nodes or
//! finishes. Two programs *act alike* if their states can be paired so that paired states may come to
//! the same next calls, and each answer to such a call leads to paired states again (a weak bisimulation).
//!
//! **They then act alike with any buffers and groups.** A thread takes a buffer when it needs a row
//! and has none in hand, and sends one when a row makes it due. So its buffers follow from the order of
//! its single rows, which is the same. Two things would not show in that order:
//!
//! - A flush does nothing to single rows. It is allowed only as part of a close, and a close only of the
//!   node's one output, as its last call. That is what finishing does anyway.
//! - A `select` of several inputs may have rows of each in hand. See [`Fit::Loose`](super::Fit::Loose).

use hashbrown::HashSet;

use crate::machine::counters::{Counters, State};
use crate::machine::op::{Op, Trigger};
use crate::machine::program::Program;
use crate::machine::request::{Decision, Reply, Request, Want};
use crate::machine::thread::Thread;

/// The moves that may still be tried.
pub(super) struct Allowance(pub u64);

/// A thread's counters, with what it has learnt of its queues.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Standing {
    values: Vec<u64>,
    /// The copies that it has seen end, in order.
    ended: Vec<usize>,
    has_closed: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Call {
    /// One row to this copy.
    Send(usize),
    /// A row of any of these copies, or the end of them all. They are in order.
    Receive(Vec<usize>),
    After(Vec<usize>),
    Finish,
}

enum Next {
    Call(Call),
    /// Any of these choices, which nobody else sees.
    Unseen(std::ops::Range<u64>),
}

pub(super) struct Rowwise(Program);

impl Rowwise {
    /// `None` for a program that flushes, or whose `select` can tell more than which input has a row.
    pub fn new(program: Program) -> Option<Self> {
        let shows = |op: &Op| match op {
            Op::Select { priority, arms, .. } => match arms[..] {
                [(Trigger::Receive(one), _), (Trigger::End(other), _)]
                | [(Trigger::End(one), _), (Trigger::Receive(other), _)] => one == other,
                _ => {
                    let mut inputs = HashSet::new();
                    let is_new = |arm: &(Trigger, usize)| matches!(arm.0, Trigger::Receive(input) if inputs.insert(input));
                    (!priority || arms.len() == 1) && arms.iter().all(is_new)
                }
            },
            _ => true,
        };
        (!program.flushes() && program.ops.iter().all(shows)).then_some(Self(program))
    }

    /// Whether a `select` may take from several inputs.
    pub fn selects(&self) -> bool {
        let receives = |arm: &&(Trigger, usize)| matches!(arm.0, Trigger::Receive(_));
        self.0.ops.iter().any(
            |op| matches!(op, Op::Select { arms, .. } if arms.iter().filter(receives).count() > 1),
        )
    }

    /// Each move copies the thread's counters.
    fn cost_of_a_move(&self) -> u64 {
        self.0.cost_of_a_move.strict_add(self.0.slots as u64 / 32)
    }

    fn thread(&self) -> Thread<'_> {
        Thread {
            program: &self.0,
            base: 0,
        }
    }

    fn request(&self, standing: &mut Standing) -> Request<'_> {
        on_state(standing, |state| {
            self.thread().request(&mut Counters::new(&*state, &mut ()))
        })
    }

    fn reply(&self, mut standing: Standing, choice: u64, rows: u64) -> Standing {
        on_state(&mut standing, |state| {
            (self.thread()).answer(&mut Counters::new(state, &mut ()), Reply { choice, rows })
        });
        standing
    }

    pub fn start(&self) -> Standing {
        let mut standing = Standing {
            values: vec![0; self.0.slots],
            ended: Vec::new(),
            has_closed: false,
        };
        on_state(&mut standing, |state| {
            (self.thread()).start(&mut Counters::new(state, &mut ()), Some(0))
        });
        standing
    }

    /// Answers its call. A receive gets a row of the copy `from`, or else the end.
    pub fn answer(&self, mut standing: Standing, from: Option<usize>) -> Standing {
        let request = self.request(&mut standing);
        let choice = match from {
            Some(copy) => request.wants().position(|arm| arm == Want::Receive(copy)),
            None => {
                standing.ended.extend(received(&request));
                standing.ended.sort_unstable();
                standing.ended.dedup();
                end_of(&request).map(|choice| choice as usize)
            }
        };
        self.reply(standing, choice.unwrap_or(0) as u64, from.is_some().into())
    }

    /// `None` for a request that no keys make.
    fn next(&self, standing: &mut Standing) -> Option<Next> {
        let request = self.request(standing);
        let call = match request {
            Request::Decide(Decision::More | Decision::Merge { .. }) => return None,
            Request::Decide(_) => return Some(Next::Unseen(0..request.arms())),
            Request::CloseInput(copy) if standing.ended.contains(&copy) => {
                return Some(Next::Unseen(0..1));
            }
            Request::CloseOutput(_) if self.0.outputs.len() == 1 => {
                standing.has_closed = true;
                return Some(Next::Unseen(0..1));
            }
            Request::Receive(_) | Request::Select { .. } => {
                let is_open = |copy: &usize| standing.ended.binary_search(copy).is_err();
                let mut open = Vec::from_iter(received(&request).filter(is_open));
                if open.is_empty() {
                    return end_of(&request).map(|end| Next::Unseen(end..end.strict_add(1)));
                }
                open.sort_unstable();
                Call::Receive(open)
            }
            Request::Send { copy, .. } => Call::Send(copy),
            Request::After(nodes) => Call::After(nodes.to_vec()),
            Request::Finish => Call::Finish,
            Request::CloseInput(_) | Request::CloseOutput(_) | Request::Act(_) | Request::Done => {
                return None;
            }
        };
        (!standing.has_closed || call == Call::Finish).then_some(Next::Call(call))
    }

    /// The calls that it may make next, in order, each with a state that makes it. Every way is followed
    /// to its end, so a script that could go round for ever without a call uses up the allowance.
    pub fn calls(
        &self,
        from: Standing,
        allowance: &mut Allowance,
    ) -> Option<Vec<(Call, Standing)>> {
        let (mut open, mut calls) = (vec![from], Vec::new());
        while let Some(mut standing) = open.pop() {
            let size = self.cost_of_a_move();
            match self.next(&mut standing)? {
                Next::Call(call) => {
                    allowance.0 = allowance.0.checked_sub(size)?;
                    calls.push((call, standing));
                }
                Next::Unseen(choices) => {
                    for choice in choices {
                        allowance.0 = allowance.0.checked_sub(size)?;
                        open.push(self.reply(standing.clone(), choice, 0));
                    }
                }
            }
        }
        calls.sort_by(|one, other| one.0.cmp(&other.0));
        calls.dedup();
        Some(calls)
    }

    /// False also if the allowance does not suffice to tell.
    pub fn acts_like(&self, other: &Self, allowance: &mut Allowance) -> bool {
        let (mut open, mut paired) = (vec![(self.start(), other.start())], HashSet::new());
        while let Some(pair) = open.pop() {
            if !paired.insert(pair.clone()) {
                continue;
            }
            let (Some(mine), Some(theirs)) = (
                self.calls(pair.0, allowance),
                other.calls(pair.1, allowance),
            ) else {
                return false;
            };
            let mut theirs = theirs.chunk_by(|one, other| one.0 == other.0);
            for mine in mine.chunk_by(|one, other| one.0 == other.0) {
                let Some([(call, their)]) = theirs.next().filter(|calls| calls[0].0 == mine[0].0)
                else {
                    return false;
                };
                let rows = match call {
                    Call::Finish => continue,
                    Call::Receive(copies) => &copies[..],
                    Call::Send(_) | Call::After(_) => &[],
                };
                let cost = self.cost_of_a_move().saturating_mul(rows.len() as u64);
                let Some(left) = allowance.0.checked_sub(cost) else {
                    return false;
                };
                allowance.0 = left;
                for from in rows.iter().copied().map(Some).chain([None]) {
                    let their = other.answer(their.clone(), from);
                    let mine = mine.iter().map(|entry| self.answer(entry.1.clone(), from));
                    open.extend(mine.map(|standing| (standing, their.clone())));
                }
            }
            if theirs.next().is_some() {
                return false;
            }
        }
        true
    }
}

fn on_state<T>(standing: &mut Standing, work: impl FnOnce(&mut State) -> T) -> T {
    let mut state = State {
        values: std::mem::take(&mut standing.values),
        ..State::default()
    };
    let result = work(&mut state);
    standing.values = state.values;
    result
}

/// The copies that a request would take a row from.
fn received(request: &Request) -> impl Iterator<Item = usize> {
    request.wants().filter_map(|arm| match arm {
        Want::Receive(copy) => Some(copy),
        _ => None,
    })
}

/// The choice that meets a receive once its copies have ended.
fn end_of(request: &Request) -> Option<u64> {
    let arm = request.wants().position(|arm| matches!(arm, Want::End(_)));
    matches!(request, Request::Receive(_) | Request::Select { .. })
        .then(|| arm.map_or(request.arms().strict_sub(1), |arm| arm as u64))
}
