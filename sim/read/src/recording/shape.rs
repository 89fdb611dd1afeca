//! Cuts a crew's traces into pieces that explain them all.
//!
//! Where the traces part, some have left a loop that others go on with. Each loop that could be is
//! tried, until the rest can be explained too.

use std::collections::{BTreeMap, BTreeSet};

use super::op::{Op, Trace};
use super::piece::{Piece, Rest, at_several_sizes};
use super::{steady, varied};

/// The loops that one thread may have, one after another.
const MOST_LOOPS: usize = 24;
/// How often one search may look for loops.
const FUEL: usize = 80;
/// Traces that differ only in so many ops at their ends have no loop there.
const LAST_STEPS: usize = 16;

/// How closely the pieces must follow the traces.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rigour {
    Exact,
    /// The last round of a loop may differ.
    Ragged,
    /// The rounds may differ.
    Varied,
}

pub(super) struct Shape {
    pub(super) pieces: Vec<Piece>,
    /// The most ops by which a trace differs from them.
    pub(super) slack: u64,
}

pub(super) fn find(traces: &[Trace], rigour: Rigour) -> Option<Shape> {
    let rests = traces.iter().map(|trace| Rest {
        ops: &trace.ops,
        sample: trace.sample,
        rows: trace.rows,
        copies: trace.copies,
        is_cut: trace.is_cut,
    });
    let mut search = Search { rigour, fuel: FUEL };
    search.explain(&Vec::from_iter(rests), MOST_LOOPS)
}

struct Search {
    rigour: Rigour,
    fuel: usize,
}

impl Search {
    fn explain(&mut self, rests: &[Rest<'_>], loops: usize) -> Option<Shape> {
        let longest = rests.iter().max_by_key(|rest| rest.ops.len())?.ops;
        let Some(fork) = fork(rests) else {
            let pieces = vec![Piece::Straight(longest.to_vec())];
            return Some(Shape { pieces, slack: 0 });
        };
        let is_near_the_end = longest.len() - fork <= LAST_STEPS && !grows(rests);
        if self.rigour == Rigour::Varied && is_near_the_end {
            return Some(one_of_a_few(rests, &longest[..fork]));
        }
        let loops = loops.checked_sub(1)?;
        for rigour in [Rigour::Exact, Rigour::Ragged, Rigour::Varied] {
            if rigour > self.rigour || self.fuel == 0 {
                break;
            }
            self.fuel -= 1;
            let all = match rigour {
                Rigour::Varied => varied::find(rests, fork),
                _ => steady::find(rests, fork, rigour == Rigour::Ragged),
            };
            for found in all {
                let after = rests.iter().zip(&found.ends).map(|(rest, &end)| Rest {
                    ops: rest.ops.get(end..).unwrap_or_default(),
                    ..*rest
                });
                let Some(mut shape) = self.explain(&Vec::from_iter(after), loops) else {
                    continue;
                };
                let before = Piece::Straight(longest.get(..found.start)?.to_vec());
                shape.pieces.splice(..0, [before, found.piece]);
                shape.slack += found.slack;
                return Some(shape);
            }
        }
        None
    }
}

/// Whether the traces get longer with the size, however slowly.
fn grows(rests: &[Rest<'_>]) -> bool {
    let mut longest: BTreeMap<u64, usize> = BTreeMap::new();
    for rest in rests {
        let known = longest.entry(rest.rows).or_default();
        *known = rest.ops.len().max(*known);
    }
    let lengths = Vec::from_iter(longest.into_values());
    lengths.is_sorted() && BTreeSet::from_iter(lengths).len() > 2
}

/// For traces that part only in their last steps, as where a batch may be left to send.
fn one_of_a_few(rests: &[Rest<'_>], shared: &[Op]) -> Shape {
    let telling = rests.iter().filter(|rest| !rest.is_out_at(shared.len()));
    let endings = telling.map(|rest| rest.from(shared.len()).to_vec());
    let pieces = vec![
        Piece::Straight(shared.to_vec()),
        Piece::Either(endings.collect()),
    ];
    Shape { pieces, slack: 0 }
}

/// Where the traces first differ, if they do.
fn fork(rests: &[Rest<'_>]) -> Option<usize> {
    let longest = rests.iter().max_by_key(|rest| rest.ops.len())?.ops;
    let parts_at = |rest: &Rest<'_>| {
        let same = (rest.ops.iter().zip(longest)).take_while(|(op, other)| op == other);
        Some(same.count()).filter(|&same| same < longest.len() && !rest.is_out_at(same))
    };
    let differs = rests.iter().filter_map(parts_at).min();
    if differs.is_some() || at_several_sizes(rests, |index| !rests[index].is_cut) {
        return differs;
    }
    // Nothing shows that the longest is all there is.
    let shortest = rests.iter().map(|rest| rest.ops.len()).min()?;
    (longest.len() - shortest > LAST_STEPS).then_some(shortest)
}
