//! Takes apart cycles that cannot happen because they have one node in two waits at once.
//!
//! The graph has many such cycles. One goes down a chain of nodes that wait to send, turns at a zip,
//! and comes back up the same chain, whose nodes now wait to receive. Its counts fit together, so
//! raising bounds never rules it out.
//!
//! Two waits *clash* if no real cycle has both. So every real cycle lacks the one or the other, and
//! the part is replaced by two smaller ones, each without one of them. That alone would double the
//! work for each clash. So a part is first given an *anchor*, a wait that all its cycles go through.
//! Any edge that could only be reached from the anchor, and left for it, through a clash is dropped.

use fixedbitset::FixedBitSet;

use super::part::{Hop, Part};
use super::wait::{Kind, Wait};
use crate::account::{Account, Exhausted};

fn sends(wait: &Wait) -> bool {
    matches!(wait.kind, Kind::Send { .. })
}

/// A number for what a wait says of its node. Two waits clash if one's mark is the other's `opposite`
/// mark.
///
/// A lone thread is in one wait, so all its waits have the same mark, which is its own opposite. Several
/// threads can be stuck at two sends of a cycle. But a cycle takes such a node to be receiving only if no
/// send is stuck (see `sent`), so its sends clash with its other waits.
fn mark(wait: &Wait, opposite: bool) -> usize {
    2 * wait.node + usize::from(wait.threaded && sends(wait) != opposite)
}

/// Two waits of a cycle that clash.
pub(super) fn clash(part: &Part, cycle: &[Hop]) -> Option<[usize; 2]> {
    let mut marked = hashbrown::HashMap::new();
    cycle.iter().find_map(|&(wait, _)| {
        let earlier = marked.get(&mark(part.waits[wait], true)).copied();
        marked.insert(mark(part.waits[wait], false), wait);
        Some([earlier?, wait])
    })
}

/// Smaller parts that between them hold each cycle of `part` that can happen. `None` if a cycle that
/// keeps the bounds low has no clash: it would be in one of the cases too, so they would prove nothing.
/// That does not follow while the bounds still rise, so a part that `creeps` gets an anchor in any case.
pub(super) fn cases<'c>(
    part: &Part<'c>,
    creeps: bool,
    depth: &[usize],
    account: &mut Account,
) -> Result<Option<Vec<Part<'c>>>, Exhausted> {
    account.charge(part.size().strict_mul(3))?;
    let cycles = part.binding_cycles();
    let clashes: Option<Vec<_>> = cycles.iter().map(|cycle| clash(part, cycle)).collect();
    let clash = clashes.and_then(|clashes| clashes.first().copied());
    let mut cases = if part.anchor.is_none() && (creeps || clash.is_some()) {
        // A cycle goes through the anchor or it does not. The wait nearest the sources is the one
        // without which the rest falls apart soonest.
        let top = (0..part.waits.len()).min_by_key(|&wait| depth[part.waits[wait].node]);
        let mut cases = part.split(|wait| Some(wait) != top);
        cases.push(Part {
            anchor: top,
            ..part.clone()
        });
        cases
    } else {
        let Some([one, other]) = clash else {
            return Ok(None);
        };
        // If one is a send and the other is not, all of the node's sends clash with all its other waits.
        let apart = sends(part.waits[one]) != sends(part.waits[other]);
        let like = |wait: usize, gone: usize| {
            let (this, that) = (part.waits[wait], part.waits[gone]);
            wait == gone || (apart && this.node == that.node && sends(this) == sends(that))
        };
        [one, other]
            .into_iter()
            .flat_map(|gone| part.split(|wait| !like(wait, gone)))
            .collect()
    };
    for part in std::mem::take(&mut cases) {
        cases.extend(without_clashing_edges(part, 2 * depth.len(), account)?);
    }
    Ok(Some(cases))
}

/// Drops each edge for which every way from the anchor to it clashes with every way from it back.
fn without_clashing_edges<'c>(
    mut part: Part<'c>,
    marks: usize,
    account: &mut Account,
) -> Result<Option<Part<'c>>, Exhausted> {
    while let Some(anchor) = part.anchor {
        let size = part.size();
        let [before, after] = unavoidable_marks(&part, anchor, marks, account)?;
        for (from, edges) in part.edges.iter_mut().enumerate() {
            edges.retain(|&(to, _)| before[from].is_disjoint(&after[to]));
        }
        if part.size() == size {
            break;
        }
        match part.split(|_| true).pop() {
            Some(smaller) => part = smaller,
            None => return Ok(None),
        }
    }
    Ok(Some(part))
}

/// For each wait, the marks on every path from the anchor to it, and the opposite marks on every
/// path from it to the anchor. The anchor counts among the first only.
fn unavoidable_marks(
    part: &Part,
    anchor: usize,
    marks: usize,
    account: &mut Account,
) -> Result<[Vec<FixedBitSet>; 2], Exhausted> {
    let (waits, pass) = (
        part.waits.len(),
        part.size()
            .strict_mul((marks as u64).strict_div(512).strict_add(1)),
    );
    // Charged first, so that the budget bounds the memory too.
    account.charge(pass)?;
    let mut all = FixedBitSet::with_capacity(marks);
    all.insert_range(..);
    let (mut before, mut after) = (vec![all.clone(); waits], vec![all; waits]);
    before[anchor].clear();
    before[anchor].insert(mark(part.waits[anchor], false));
    after[anchor].clear();
    let narrow = |sets: &mut [FixedBitSet], wait: usize, by: usize, opposite: bool| {
        let Ok([set, by]) = sets.get_disjoint_mut([wait, by]) else {
            return false;
        };
        let count = set.count_ones(..);
        set.intersect_with(by);
        set.insert(mark(part.waits[wait], opposite));
        set.count_ones(..) != count
    };
    loop {
        account.charge(pass)?;
        let mut changed = false;
        for (early, late) in (0..waits).zip((0..waits).rev()) {
            for &(to, _) in part.edges[early].iter().filter(|_| early != anchor) {
                changed |= narrow(&mut after, early, to, true);
            }
            for &(to, _) in part.edges[late].iter().filter(|&&(to, _)| to != anchor) {
                changed |= narrow(&mut before, to, late, false);
            }
        }
        if !changed {
            return Ok([before, after]);
        }
    }
}
