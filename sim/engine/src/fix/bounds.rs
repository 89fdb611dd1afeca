//! Room for single queues, channels and permits: take the bounds off where the hangs lay the blame,
//! then lower them again.

use std::borrow::Cow;

use forebay_model::process::{Capacity, limits};
use forebay_model::{Hang, Process};

use super::answer::Change;
use super::ladder::Ladder;
use super::locking::{Locks, Means, audited, on_loan};
use super::proposal::{Proposal, blamed, refused_copy};
use super::system;
use crate::account::Account;
use crate::finding::Verdict;
use crate::room::{Bound, Room, with_room};
use crate::variants::Outcome;

/// What the bounds are multiplied by in turn, where taking them off has led to no proof.
const WIDENINGS: [u64; 8] = [2, 2, 2, 4, 4, 8, 16, 64];
/// Past so many bounds, they are also lifted and lowered together, since a check for each may cost too much.
const FEW: usize = 4;

/// Why more room was not found to cure a hang.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NoCure {
    /// It hangs with no bounds but those that may not be raised.
    HangsUnbounded,
    NotFound,
}

/// Bounds that make a hanging process safe, of which none can be lowered by one where the budget
/// allows. A queue or channel whose need has no bound is left without one.
pub(super) fn raise(
    process: &Process,
    hang: &Hang,
    account: &mut Account,
) -> Result<Proposal, NoCure> {
    let mut raisable = Raisable {
        process,
        locks: Locks::of(process, account).ok_or(NoCure::NotFound)?,
        leaking: Vec::new(),
    };
    loop {
        let (room, lowest) = least_room(&raisable, hang, account)?;
        let change = change(process, &room, lowest).ok_or(NoCure::NotFound)?;
        let raised = with_room(process, &room);
        let changed = raised.clone().build().map_err(|_| NoCure::NotFound)?;
        match first_leak(&changed, &room, account)? {
            Some(bound) => raisable.leaking.push(bound),
            None => return Ok(Proposal::new(change, raised)),
        }
    }
}

/// A raised bound that some run of the `changed` process does not give back. An error if that was not decided.
fn first_leak(
    changed: &Process,
    room: &Room,
    account: &mut Account,
) -> Result<Option<Bound>, NoCure> {
    for &bound in room.keys() {
        match on_loan(changed, bound).map(|lock| account.outcome(audited(changed, &lock))) {
            None | Some(Outcome::Safe) => {}
            Some(Outcome::Hangs) => return Ok(Some(bound)),
            Some(Outcome::Unknown) => return Err(NoCure::NotFound),
        }
    }
    Ok(None)
}

/// With whether each bound is proved to hang when lowered by one.
fn least_room(
    raisable: &Raisable<'_>,
    hang: &Hang,
    account: &mut Account,
) -> Result<(Room, bool), NoCure> {
    let process = raisable.process;
    let mut room = match raisable.lift(hang, account) {
        Err(why) if !process.is_monotone() => {
            (account.part(2, |account| raisable.widen(hang, account))).ok_or(why)?
        }
        lifted => lifted?,
    };
    let lifted: Vec<Bound> = room.keys().copied().collect();
    // Lowering would use up the budget, of which the search for leaks needs its share.
    let has_loans = lifted
        .iter()
        .any(|&bound| on_loan(process, bound).is_some());
    let kept = if has_loans { account.left() / 3 } else { 0 };
    let lowest = account.share(account.left().saturating_sub(kept), |account| {
        let common = (lifted.len() > FEW)
            .then(|| account.all_but_part(3, |account| one_size_for_all(process, &room, account)));
        restore(process, &mut room, &lifted, account);
        let mut lowest = lower_each(process, &mut room, account);
        // Without monotony, lowering one bound can let an earlier one go lower too.
        while room.len() > 1 && !process.is_monotone() {
            let before = room.clone();
            lowest = lower_each(process, &mut room, account);
            if room == before {
                break;
            }
        }
        // The budget did not reach each bound, and a number serves better than none.
        if let Some(common) = common.flatten()
            && room.values().any(Option::is_none)
        {
            (room, lowest) = (common, false);
        }
        lowest
    });
    Ok((room, lowest))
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

/// Which bounds a cure may raise.
struct Raisable<'a> {
    process: &'a Process,
    locks: Locks<'a>,
    /// Those that were raised, and then seen to leak.
    leaking: Vec<Bound>,
}

impl Raisable<'_> {
    /// A lock with more room would exclude nobody, and a channel that is used as a semaphore has its
    /// capacity for that purpose alone. More permits would only put off the day when a leak shows.
    fn has(&self, bound: Bound) -> bool {
        !self.leaking.contains(&bound)
            && (self.locks.of_bound(bound)).is_none_or(|lock| {
                lock.means == Means::Permits && !lock.is_exclusive && !lock.leaks
            })
    }

    /// Those that a hang waits on, and that are `wanted`.
    fn blamed(&self, hang: &Hang, wanted: impl Fn(&Bound) -> bool) -> Vec<Bound> {
        let mut bounds = blamed(hang, |blocked| {
            Bound::of(self.process, &blocked.on).filter(|bound| self.has(*bound) && wanted(bound))
        });
        bounds.sort_unstable();
        bounds.dedup();
        bounds
    }

    /// The hang that is left with this room, if any is. An error if that was not decided.
    fn hang_with(&self, room: &Room, account: &mut Account) -> Result<Option<Hang>, NoCure> {
        let changed = with_room(self.process, room).build().ok();
        match changed.and_then(|changed| account.first_hang(&changed)) {
            Some(finding) if finding.verdict != Verdict::Unknown => Ok(finding.hang),
            _ => Err(NoCure::NotFound),
        }
    }

    /// Takes the blamed bounds off, hang after hang, until the process is safe.
    fn lift(&self, hang: &Hang, account: &mut Account) -> Result<Room, NoCure> {
        let (mut room, mut hang) = (Room::new(), Cow::Borrowed(hang));
        loop {
            let is_new = |bound: &Bound| !room.contains_key(bound);
            let mut full = self.blamed(&hang, is_new);
            if room.len() >= FEW {
                let (waits, copies) = (hang.blocked.iter(), self.process.copies());
                let refused = (waits.filter_map(refused_copy(self.process, &hang)))
                    .map(|copy| Bound::Queue(copies[copy].queue));
                full.extend(refused.filter(|bound| self.has(*bound) && is_new(bound)));
            }
            // A full channel can also lead to a hang by way of a `default`, with nobody left to wait for it.
            if full.is_empty() {
                full.extend(
                    Bound::all(self.process).filter(|bound| self.has(*bound) && is_new(bound)),
                );
            }
            if full.is_empty() {
                return Err(NoCure::HangsUnbounded);
            }
            room.extend(full.into_iter().map(|bound| (bound, None)));
            match self.hang_with(&room, account)? {
                Some(next) => hang = Cow::Owned(next),
                None => return Ok(room),
            }
        }
    }

    /// Multiplies the blamed bounds, hang after hang. With races, some number may be safe where no
    /// bound at all is not, and a small one is often proved where no bound is too much for the methods.
    fn widen(&self, hang: &Hang, account: &mut Account) -> Option<Room> {
        let (mut room, mut hang) = (Room::new(), Cow::Borrowed(hang));
        for factor in WIDENINGS {
            let full = self.blamed(&hang, |_| true);
            full.first()?;
            for bound in full {
                let now = room.get(&bound).copied().flatten();
                let now = now.unwrap_or(bound.now(self.process));
                let wider = now.saturating_mul(factor).clamp(1, limits::ROWS);
                room.insert(bound, Some(wider));
            }
            match self.hang_with(&room, account).ok()? {
                Some(next) => hang = Cow::Owned(next),
                None => return Some(room),
            }
        }
        None
    }
}

/// Gives their own room back to as many of `bounds` as stay safe, trying them by halves.
fn restore(process: &Process, room: &mut Room, bounds: &[Bound], account: &mut Account) {
    let mut fewer = room.clone();
    fewer.retain(|bound, _| !bounds.contains(bound));
    if !fewer.is_empty() && account.outcome(with_room(process, &fewer)) == Outcome::Safe {
        *room = fewer;
    } else if bounds.len() > 1 && !account.is_spent() {
        let (first, second) = bounds.split_at(bounds.len() / 2);
        restore(process, room, first, account);
        restore(process, room, second, account);
    }
}

/// The `lifted` bounds with one size, or their own where that is larger, if some size is safe.
fn one_size_for_all(process: &Process, lifted: &Room, account: &mut Account) -> Option<Room> {
    let at = |size: u64| -> Room {
        let raised = lifted.keys().filter(|bound| bound.now(process) < size);
        raised.map(|&bound| (bound, Some(size))).collect()
    };
    let floor = lifted.keys().map(|bound| bound.now(process)).min()?;
    let mut ladder = Ladder::new(floor.strict_add(1), 1, |size| with_room(process, &at(size)));
    ladder.climb(system::top(process), account);
    ladder.narrow(account);
    ladder.safe.map(at)
}

/// Lowers each bound in turn, and tells whether each is proved to hang when lowered by one more.
fn lower_each(process: &Process, room: &mut Room, account: &mut Account) -> bool {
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
        if may_grow && account.outcome(with(top)) == Outcome::Hangs {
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
            ladder.attempt(guess, account);
            ladder.attempt(guess.saturating_sub(1), account);
        }
        ladder.climb(top, account);
        ladder.narrow(account);
        tight &= ladder.is_tight() || (ladder.passed(top) && ladder.hangs.is_some());
        last = ladder.safe.or(last);
        match ladder.safe {
            Some(size) if size == bound.now(process) => room.remove(&bound),
            safe => room.insert(bound, safe),
        };
    }
    tight
}
