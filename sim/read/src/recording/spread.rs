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
    // In a zip, the input that is read first leads, and the others' rows are a part of its work.
    let mut ranks: HashMap<usize, usize> = HashMap::new();
    for (op, _) in calls.iter().filter(|(op, _)| reads(op)) {
        let next = ranks.len();
        ranks.entry(op.pipe()).or_insert(next);
    }
    // Built from the end, so that what follows a buffer has been spread already.
    let mut reversed: Vec<Op> = Vec::new();
    for &(op, rows) in calls.iter().rev() {
        let is_over = |other: &Op| {
            other.is_close() || (reads(other) && ranks[&other.pipe()] <= ranks[&op.pipe()])
        };
        let most = rows * MOST_FOR_A_ROW;
        let length = (op.deed == Deed::Receive && rows > 1).then(|| {
            let over = reversed.iter().rev().take(most).position(is_over);
            over.or((reversed.len() <= most).then_some(reversed.len()))
        });
        let work = Vec::from_iter(
            reversed
                .drain(reversed.len() - length.flatten().unwrap_or(0)..)
                .rev(),
        );
        reversed.extend(interleave(op, rows, &work).into_iter().rev());
    }
    reversed.reverse();
    reversed
}

fn reads(op: &Op) -> bool {
    matches!(op.deed, Deed::Receive | Deed::End)
}

fn interleave(op: Op, rows: usize, work: &[Op]) -> Vec<Op> {
    let (share, of) = pace(rows, work);
    let (mut ops, mut done) = (Vec::new(), 0);
    for row in 1..=rows {
        let until = match row == rows {
            true => work.len(),
            false => (row * share).div_ceil(of).min(work.len()),
        };
        ops.push(op);
        ops.extend(&work[done..until]);
        done = until;
    }
    ops
}

/// So many ops of `work` go with so many rows.
fn pace(rows: usize, work: &[Op]) -> (usize, usize) {
    match work.iter().position(|op| op.deed == Deed::End) {
        // A zip's other input has ended, so its rows set the pace.
        Some(end) => {
            let others = work[..end]
                .iter()
                .filter(|op| op.is(Deed::Receive, work[end].pipe()));
            (end.div_ceil(others.count().max(1)).max(1), 1)
        }
        None if work.len() < rows => (work.len(), rows),
        None => (work.len() / rows.max(1), 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zip_of_buffers_is_a_zip_of_rows_wherever_its_shorter_input_ends() {
        let [left, right] = [0, 1].map(|pipe| Op::new(Deed::Receive, pipe));
        let [left_end, right_end] = [0, 1].map(|pipe| Op::new(Deed::End, pipe));
        for (lefts, rights) in
            (1..40).flat_map(|lefts| (1..=lefts).map(move |rights| (lefts, rights)))
        {
            let (mut calls, mut wanted) = (Vec::new(), Vec::new());
            for row in 0..lefts {
                for (op, end, all) in [(left, left_end, lefts), (right, right_end, rights)] {
                    if row < all {
                        wanted.push(op);
                        calls.extend((row % 10 == 0).then_some((op, (all - row).min(10))));
                    } else if row == all {
                        wanted.push(end);
                        calls.push((end, 1));
                    }
                }
            }
            assert_eq!(spread(&calls), wanted, "{lefts} and {rights}");
        }
    }
}
