//! A wait that no channel shows, such as a join, put into the traces as if one did.
//!
//! The thread that waits reads an imaginary channel to its end, and those that it waits for close it.

use std::collections::BTreeMap;

use super::op::{Deed, Op, Trace};

/// What trials have shown about a crew that stood still outside the channels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HiddenWait {
    /// It waits at some point until rows have been sent to a pipe.
    For {
        crew: String,
        pipe: usize,
        /// For each size.
        moments: BTreeMap<u64, Moment>,
    },
    /// Only so many of its members work at a time, as under a lock or a semaphore.
    Turns { crew: String, at_once: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moment {
    pub point: Point,
    pub until: Mark,
}

/// How far a thread has got in its trace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Point {
    /// Its ops, closes aside, since a later clone may outlive the one that it has dropped.
    ops: usize,
    /// Its closes since the last of those.
    closes: Vec<Op>,
}

/// How many rows must have been sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    All,
    Rows(u64),
}

impl Point {
    pub(super) fn after(ops: &[Op]) -> Self {
        let closes = ops.iter().rev().take_while(|op| op.is_close());
        Self {
            ops: ops.iter().filter(|op| !op.is_close()).count(),
            closes: closes.copied().collect(),
        }
    }

    /// Its place in a whole trace.
    pub(super) fn index_in(&self, ops: &[Op]) -> usize {
        let start = after_nth(ops, self.ops, |op| !op.is_close());
        let done = ops[start..]
            .iter()
            .take_while(|op| self.closes.contains(op));
        start + done.count()
    }
}

/// The place after the `count`th op of a kind, or the end if there are fewer.
fn after_nth(ops: &[Op], count: usize, counts: impl Fn(Op) -> bool) -> usize {
    let mut places = (0..ops.len()).filter(|&at| counts(ops[at]));
    count.checked_sub(1).map_or(0, |before| {
        places.nth(before).map_or(ops.len(), |at| at + 1)
    })
}

/// Adds the ops of hidden waits to a crew's traces. The imaginary channels follow the real `pipes`.
/// `writes` tells whether the crew sends to a pipe.
pub(super) fn insert(
    waits: &[HiddenWait],
    (crew, writes): (&str, &dyn Fn(usize) -> bool),
    pipes: usize,
    traces: &mut [Trace],
) {
    for trace in traces {
        let mut added: Vec<(usize, Op)> = Vec::new();
        for (signal, wait) in (pipes..).zip(waits) {
            let HiddenWait::For {
                crew: waiter,
                pipe,
                moments,
            } = wait
            else {
                continue;
            };
            let (Some(moment), ops) = (moments.get(&trace.rows), &trace.ops) else {
                continue;
            };
            if waiter == crew {
                added.push((moment.point.index_in(ops), Op::new(Deed::End, signal)));
            } else if writes(*pipe) {
                let at = place_of_signal(ops, *pipe, moment.until);
                added.push((at, Op::new(Deed::CloseOutput, signal)));
            }
        }
        added.retain(|&(at, _)| at < trace.ops.len() || !trace.is_cut);
        added.sort_by_key(|&(at, _)| at);
        for (at, op) in added.into_iter().rev() {
            trace.ops.insert(at, op);
        }
    }
}

fn place_of_signal(ops: &[Op], pipe: usize, until: Mark) -> usize {
    if let Mark::Rows(rows) = until {
        return after_nth(ops, rows as usize, |op| op.is(Deed::Send, pipe));
    }
    // The last send may be in mid-round, or come early for a worker of a pool. The close does not.
    let closes = ops.iter().position(|op| op.is(Deed::CloseOutput, pipe));
    closes.map_or(ops.len(), |at| at + 1)
}
