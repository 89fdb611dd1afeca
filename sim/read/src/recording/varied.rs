//! Finds a loop whose rounds differ, because the data or a select decides what each does.

use std::collections::{BTreeMap, BTreeSet};

use super::op::{Deed, Op};
use super::piece::{self, Count, Driver, Found, Piece, Rest, Rounds, Until};

/// A loop with more kinds of round, or longer ones, than this is not understood.
const MOST_ROUNDS: usize = 64;
const LONGEST_ROUND: usize = 256;

/// The stretch of the traces in which some ops are mixed with each other.
struct Stretch<'a> {
    rests: &'a [Rest<'a>],
    start: usize,
    ops: BTreeSet<Op>,
}

/// A stretch cut into rounds, each of which begins with one of some *heads*.
struct Cut {
    start: usize,
    ends: Vec<usize>,
    /// What follows each head.
    rounds: BTreeMap<Op, Rounds>,
}

/// The loops that would explain why the traces part at `fork`, the most telling first.
pub(super) fn find(rests: &[Rest<'_>], fork: usize) -> Vec<Found> {
    let Some(stretch) = Stretch::around(rests, fork) else {
        return Vec::new();
    };
    let those =
        |wanted: fn(&Op) -> bool| BTreeSet::from_iter(stretch.ops.iter().copied().filter(wanted));
    let (polled, receives) = (
        those(|op| op.is_polled),
        those(|op| op.deed == Deed::Receive),
    );
    if !polled.is_empty() {
        // An arm that was always ready has never been seen to lose.
        let arms = BTreeSet::from([&polled | &receives, polled]);
        let mut found = Vec::from_iter(arms.iter().flat_map(|arms| stretch.merging(arms)));
        found.sort_by_key(|found| {
            matches!(
                found.piece,
                Piece::Merge {
                    until: Until::Count(..),
                    ..
                }
            )
        });
        return found;
    }
    let moves = those(|op| op.deed != Deed::End && !op.is_close());
    let mut found = Vec::from_iter(receives.iter().filter_map(|&head| stretch.reading(head)));
    let alone = moves.iter().map(|&head| BTreeSet::from([head]));
    for heads in alone {
        found.extend(stretch.counting(&heads, false));
    }
    // With a receive among them, "any of these in any order" would hang for no reason.
    if receives.is_empty() || moves.len() == 1 {
        found.extend(stretch.counting(&moves, true));
    }
    found
}

impl<'a> Stretch<'a> {
    fn around(rests: &'a [Rest<'a>], fork: usize) -> Option<Self> {
        let longest = rests.iter().max_by_key(|rest| rest.ops.len())?.ops;
        let mut ops = BTreeSet::from([*longest.get(fork)?]);
        loop {
            let known = ops.len();
            for rest in rests {
                let later = rest.from(fork);
                let last = later.iter().rposition(|op| ops.contains(op));
                let mixed = later[..last.unwrap_or(0)].iter();
                ops.extend(mixed.filter(|op| op.deed != Deed::End && !op.is_close()));
            }
            if ops.len() == known {
                break;
            }
        }
        let before = longest[..fork].iter().rposition(|op| !ops.contains(op));
        let start = before.map_or(0, |at| at + 1);
        Some(Self { rests, start, ops })
    }

    /// Where each trace has its last op of this kind, counting on through the ops of the stretch
    /// that are no heads.
    fn ends_after(&self, heads: &BTreeSet<Op>, is_last: impl Fn(&Op) -> bool) -> Vec<usize> {
        let end = |rest: &Rest<'_>| {
            let Some(last) = rest.from(self.start).iter().rposition(&is_last) else {
                return self.start;
            };
            let at = self.start + last + 1;
            let tail = rest.from(at).iter();
            at + (tail.take_while(|op| self.ops.contains(op) && !heads.contains(op))).count()
        };
        self.rests.iter().map(end).collect()
    }

    fn cut(&self, heads: &BTreeSet<Op>, mut ends: Vec<usize>) -> Option<Cut> {
        let is_arm_end = |op: &Op| {
            op.deed == Deed::End && heads.iter().any(|head| head.is(Deed::Receive, op.pipe()))
        };
        let begins = |op: &Op| heads.contains(op) || is_arm_end(op);
        // What comes before the first head must be the same everywhere.
        let longest = self.rests.iter().max_by_key(|rest| rest.ops.len())?;
        let lead = longest.from(self.start).iter().position(begins)?;
        let start = self.start + lead;
        let mut rounds: BTreeMap<Op, Rounds> = BTreeMap::new();
        for (rest, end) in self.rests.iter().zip(&mut ends) {
            *end = start.max(*end);
            if rest.is_out_at(start) {
                continue;
            } else if rest.ops.get(..start)? != &longest.ops[..start] {
                return None;
            }
            let mut all = Vec::from_iter(rest.ops[start..*end].chunk_by(|_, next| !begins(next)));
            if rest.is_out_at(*end) {
                all.pop();
            }
            for round in all {
                let (head, tail) = (round[0], &round[1..]);
                let is_plain = |op: &Op| !op.is_polled && op.deed != Deed::End && !op.is_close();
                if !begins(&head) || tail.len() > LONGEST_ROUND || !tail.iter().all(is_plain) {
                    return None;
                } else if is_arm_end(&head) {
                    tail.is_empty().then_some(())?;
                    continue;
                }
                let kinds = rounds.entry(head).or_default();
                if !kinds.contains(tail) && kinds.insert(tail.to_vec()) && kinds.len() > MOST_ROUNDS
                {
                    return None;
                }
            }
        }
        (!rounds.is_empty()).then_some(Cut {
            start,
            ends,
            rounds,
        })
    }

    /// Whether this holds of the loop's ops in each trace that got to its end, and some did.
    fn all_end(&self, cut: &Cut, holds: impl Fn(&[Op]) -> bool) -> bool {
        let read_one = |(rest, &end): (&Rest<'a>, &usize)| {
            let ops = rest.ops.get(cut.start..end).unwrap_or_default();
            (holds(ops), rest.is_out_at(end))
        };
        let all = Vec::from_iter(self.rests.iter().zip(&cut.ends).map(read_one));
        all.iter().any(|flags| flags.0) && all.iter().all(|&(holds, is_out)| holds || is_out)
    }

    /// How often the heads in `counted` come. Without `may_be_any`, that has to follow the size.
    fn count(&self, cut: &Cut, counted: &BTreeSet<Op>, may_be_any: bool) -> Option<Count> {
        let count = |(rest, &end): (&Rest<'_>, &usize)| {
            let ops = rest.ops.get(cut.start..end).unwrap_or_default();
            ops.iter().filter(|op| counted.contains(op)).count() as u64
        };
        let counts = Vec::from_iter(self.rests.iter().zip(&cut.ends).map(count));
        let fitted = piece::fit(self.rests, &counts, &cut.ends, 1).map(Count::Fitted);
        fitted.or_else(|| may_be_any.then(|| piece::any_count(self.rests, &counts, &cut.ends)))
    }

    fn reading(&self, head: Op) -> Option<Found> {
        let (heads, end) = (BTreeSet::from([head]), Op::new(Deed::End, head.pipe()));
        let until_end = |rest: &Rest<'_>| {
            let at = rest.ops.iter().position(|op| *op == end);
            at.map_or(rest.ops.len(), |at| at + 1)
        };
        let cut = self.cut(&heads, self.rests.iter().map(until_end).collect())?;
        let piece = Piece::Varied {
            driver: Driver::Input(head.pipe()),
            rounds: cut.rounds[&head].clone(),
        };
        (self.all_end(&cut, |ops| ops.last() == Some(&end))).then(|| cut.found(piece))
    }

    fn counting(&self, heads: &BTreeSet<Op>, may_be_any: bool) -> Option<Found> {
        let cut = self.cut(heads, self.ends_after(heads, |op| heads.contains(op)))?;
        let driver = Driver::Count(self.count(&cut, heads, may_be_any)?);
        let whole = cut
            .rounds
            .iter()
            .flat_map(|(&head, tails)| tails.iter().map(move |tail| [&[head], &tail[..]].concat()));
        let rounds = whole.collect();
        Some(cut.found(Piece::Varied { driver, rounds }))
    }

    fn merging(&self, arms: &BTreeSet<Op>) -> Vec<Found> {
        let receives = arms.iter().filter(|arm| arm.deed == Deed::Receive);
        let ends = BTreeSet::from_iter(receives.clone().map(|arm| Op::new(Deed::End, arm.pipe())));
        let mut found = Vec::new();
        let mut offer = |is_last: &dyn Fn(&Op) -> bool, until: &dyn Fn(&Cut) -> Option<Until>| {
            let mut after = self.ends_after(arms, is_last);
            // What follows an end belongs to no round.
            for (rest, end) in self.rests.iter().zip(&mut after) {
                let before = rest.ops.get(..*end).unwrap_or_default();
                if let Some(last) = before
                    .iter()
                    .rposition(is_last)
                    .filter(|&at| ends.contains(&before[at]))
                {
                    *end = last + 1;
                }
            }
            let Some(cut) = self.cut(arms, after) else {
                return;
            };
            found.extend(until(&cut).map(|until| {
                let arms = cut.rounds.clone();
                cut.found(Piece::Merge { arms, until })
            }));
        };
        if receives.count() == arms.len() {
            offer(&|op| arms.contains(op) || ends.contains(op), &|cut| {
                let has_all = |ops: &[Op]| ends.iter().all(|end| ops.contains(end));
                self.all_end(cut, has_all).then_some(Until::AllEnded)
            });
        }
        for &last in arms.union(&ends) {
            offer(&|op| *op == last, &|cut| {
                let once = |ops: &[Op]| ops.iter().filter(|op| **op == last).count() == 1;
                if self.all_end(cut, once) {
                    return Some(Until::Op(last));
                }
                let count = self.count(cut, &BTreeSet::from([last]), false)?;
                Some(Until::Count(count, Some(last)))
            });
        }
        offer(&|op| arms.contains(op), &|cut| {
            Some(Until::Count(self.count(cut, arms, false)?, None))
        });
        found
    }
}

impl Cut {
    fn found(self, piece: Piece) -> Found {
        let slack = match piece {
            Piece::Varied {
                driver: Driver::Count(Count::Fitted(fit)),
                ..
            }
            | Piece::Merge {
                until: Until::Count(Count::Fitted(fit), _),
                ..
            } => fit.slack,
            _ => 0,
        };
        Found {
            start: self.start,
            piece,
            ends: self.ends,
            slack,
        }
    }
}
