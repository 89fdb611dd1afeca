//! Spreads the rows of a received buffer over the work that follows it.
//!
//! A thread takes 50 rows at once and then sends 50, but its last buffer has 3. Those look alike only
//! as "receive one, send one". Rows in hand make nobody wait, so moving them later changes nothing.

use std::collections::HashMap;

use super::op::{Deed, Op};

/// More work for each row than this is taken to be a later part of the program.
const MOST_FOR_A_ROW: usize = 64;

/// Each of `calls` is an op and its rows.
pub(super) fn spread(calls: &[(Op, usize)]) -> Vec<Op> {
    // Built from the end, so that what follows a buffer has been spread already.
    let mut reversed: Vec<Op> = Vec::new();
    for &(op, rows) in calls.iter().rev() {
        let Some(length) = work_after(op, rows, &reversed) else {
            reversed.extend(std::iter::repeat_n(op, rows));
            continue;
        };
        let work = Vec::from_iter(reversed.drain(reversed.len() - length..).rev());
        reversed.extend(interleave(op, rows, &work).into_iter().rev());
    }
    reversed.reverse();
    reversed
}

/// The ops between a received buffer and the next receive from its pipe.
fn work_after(op: Op, rows: usize, reversed: &[Op]) -> Option<usize> {
    if op.deed != Deed::Receive || rows < 2 {
        return None;
    }
    let is_next = |own: &Op| own.is(Deed::Receive, op.pipe()) || own.is(Deed::End, op.pipe());
    let most = rows * MOST_FOR_A_ROW;
    let next = reversed.iter().rev().take(most).position(is_next);
    next.or((reversed.len() <= most).then_some(reversed.len()))
}

fn interleave(receive: Op, rows: usize, work: &[Op]) -> Vec<Op> {
    let (share, of) = pace(rows, work);
    let (mut ops, mut done) = (Vec::new(), 0);
    for row in 1..=rows {
        let until = match row == rows {
            true => work.len(),
            false => (row * share).div_ceil(of).min(work.len()),
        };
        ops.push(receive);
        ops.extend(&work[done..until]);
        done = until;
    }
    ops
}

/// So many ops of `work` go with so many rows.
fn pace(rows: usize, work: &[Op]) -> (usize, usize) {
    let stop = work
        .iter()
        .position(|op| op.deed == Deed::End || op.is_close());
    let own = &work[..stop.unwrap_or(work.len())];
    let mut receives: HashMap<Op, usize> = HashMap::new();
    for &op in own.iter().filter(|op| op.deed == Deed::Receive) {
        *receives.entry(op).or_default() += 1;
    }
    // A zip's other input has ended, so that input's rows set the pace.
    if let (Some(_), Some(&others)) = (stop, receives.values().max()) {
        return (own.len().div_ceil(others), 1);
    }
    // A lone receive begins the next round.
    let lone = own.iter().position(|op| receives.get(op) == Some(&1));
    match lone.unwrap_or(own.len()) {
        ops if ops < rows => (ops, rows),
        ops => (ops / rows, 1),
    }
}
