//! Room for single queues, channels and permits: take the bounds off where the hangs lay the blame,
//! then lower them again.

use forebay_model::process::Capacity;
use forebay_model::{Hang, Process};

use super::answer::Change;
use super::ladder::Ladder;
use super::proposal::{Proposal, blamed};
use super::system;
use crate::finding::Verdict;
use crate::probes::{Outcome, Probes};
use crate::room::{Bound, Room, with_room};

/// Why more room was not found to cure a hang.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NoCure {
    /// A service hangs with no bounds but its locks.
    HangsUnbounded,
    NotFound,
}

/// Bounds that make a hanging process safe, of which none can be lowered by one where the budget
/// allows. A queue or channel whose need has no bound is left without one.
pub(super) fn raise(
    process: &Process,
    hang: &Hang,
    probes: &mut Probes<'_>,
) -> Result<Proposal, NoCure> {
    let mut room = lift(process, hang, probes)?;
    let lifted: Vec<Bound> = room.keys().copied().collect();
    restore(process, &mut room, &lifted, probes);
    let mut lowest = lower_each(process, &mut room, probes);
    // Without monotony, lowering one bound can let an earlier one go lower too.
    while room.len() > 1 && !system::is_monotone(process) {
        let before = room.clone();
        lowest = lower_each(process, &mut room, probes);
        if room == before {
            break;
        }
    }
    Ok(Proposal::new(
        change(process, &room, lowest).ok_or(NoCure::NotFound)?,
        with_room(process, &room),
    ))
}

/// `None` if some permits would have to be countless.
fn change(process: &Process, room: &Room, lowest: bool) -> Option<Change> {
    let (mut limits, mut capacities) = (Vec::new(), Vec::new());
    for (&bound, &size) in room {
        let name = bound.name(process).clone();
        match (bound, size) {
            (Bound::Permits(_), None) => return None,
            _ if bound.has_capacity(process) => {
                capacities.push((name, size.map_or(Capacity::Unbounded, Capacity::Items)))
            }
            _ => limits.push((name, size.unwrap_or(0))),
        }
    }
    Some(match capacities.is_empty() {
        true => Change::QueueLimits { limits, lowest },
        false => Change::Capacities {
            capacities,
            limits,
            lowest,
        },
    })
}

/// Takes the blamed bounds off, hang after hang, until the process is safe.
fn lift(process: &Process, hang: &Hang, probes: &mut Probes<'_>) -> Result<Room, NoCure> {
    let next = |hang: &Hang, room: &Room| {
        let is_new = |bound: &Bound| !room.contains_key(bound) && !bound.is_lock(process);
        let full = blamed(hang, |blocked| {
            Bound::of(process, &blocked.on).filter(is_new)
        });
        match (full.is_empty(), process.is_service()) {
            (false, _) => Ok(full),
            (true, false) => Err(NoCure::NotFound),
            // A full channel can also lead to a hang by way of a `default`, with nobody left to wait for it.
            (true, true) => Some(Vec::from_iter(Bound::all(process).filter(is_new)))
                .filter(|rest| !rest.is_empty())
                .ok_or(NoCure::HangsUnbounded),
        }
    };
    let mut room = Room::new();
    let mut full = next(hang, &room)?;
    loop {
        room.extend(full.into_iter().map(|bound| (bound, None)));
        let changed = with_room(process, &room).build().ok();
        let finding = changed
            .and_then(|changed| probes.first_hang(&changed))
            .ok_or(NoCure::NotFound)?;
        if finding.verdict == Verdict::Safe {
            return Ok(room);
        }
        full = next(&finding.hang.ok_or(NoCure::NotFound)?, &room)?;
    }
}

/// Gives their own room back to as many of `bounds` as stay safe, trying them by halves.
fn restore(process: &Process, room: &mut Room, bounds: &[Bound], probes: &mut Probes<'_>) {
    let mut fewer = room.clone();
    fewer.retain(|bound, _| !bounds.contains(bound));
    if !fewer.is_empty() && probes.outcome(with_room(process, &fewer)) == Outcome::Safe {
        *room = fewer;
    } else if bounds.len() > 1 && !probes.is_spent() {
        let (first, second) = bounds.split_at(bounds.len() / 2);
        restore(process, room, first, probes);
        restore(process, room, second, probes);
    }
}

/// Lowers each bound in turn, and tells whether each is proved to hang when lowered by one more.
fn lower_each(process: &Process, room: &mut Room, probes: &mut Probes<'_>) -> bool {
    let (top, mut tight, mut last) = (system::top(process), true, None);
    for (bound, current) in room.clone() {
        let with = |size: u64| {
            let mut tried = room.clone();
            tried.insert(bound, Some(size));
            with_room(process, &tried)
        };
        // In a service the need mostly grows with an open input, and one check shows it.
        let may_grow =
            current.is_none() && process.is_service() && process.open_sources().next().is_some();
        if may_grow && probes.outcome(with(top)) == Outcome::Hangs {
            continue;
        }
        let unit = match bound {
            Bound::Queue(queue) => process.queues()[queue].bufferlen,
            Bound::Permits(_) => 1,
        };
        let mut ladder = Ladder::new(bound.now(process), unit, with);
        ladder.safe = current;
        // Queues on the same cut of the graph tend to need the same.
        if let Some(guess) = ladder.safe.or(last) {
            ladder.attempt(guess, probes);
            ladder.attempt(guess.saturating_sub(1), probes);
        }
        ladder.climb(top, probes);
        ladder.narrow(probes);
        tight &= ladder.is_tight() || (ladder.passed(top) && ladder.hangs.is_some());
        last = ladder.safe.or(last);
        match ladder.safe {
            Some(size) if size == bound.now(process) => room.remove(&bound),
            safe => room.insert(bound, safe),
        };
    }
    tight
}
