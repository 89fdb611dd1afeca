//! The smallest safe `system` limit.

use forebay_model::process::{Queue, limits};
use forebay_model::{Draft, Node, Process};

use super::answer::{Limit, SafeLimit};
use super::ladder::Ladder;
use crate::account::Account;
use crate::finding::Verdict;
use crate::variants::Outcome;

/// The largest limit tried where the process's own counts are ordinary. It leaves room below
/// [`limits::ROWS`] for an input that overfills it.
const TOP: u64 = 1_000_000_000_000_000;
/// A need that exceeds every count in the process by this factor is taken to grow with the input.
const BEYOND_COUNTS: u64 = 1_000;
/// Counts below this are rounded up to it in that comparison.
const ORDINARY_COUNT: u64 = 1_000_000;
/// The limits tried one by one, from the smallest, where safety need not be monotone.
const SCANNED: u64 = 2_000;
/// The same where that would not reach a safe limit, and so could not prove one smallest.
const SCANNED_IN_HOPE: u64 = 32;

pub(super) fn with_limit(process: &Process, queuelimit: u64) -> Draft {
    process
        .to_draft()
        .system(process.draft().bufferlen, queuelimit)
}

/// The largest limit worth trying.
pub(super) fn top(process: &Process) -> u64 {
    if largest_count(process) > TOP / ORDINARY_COUNT {
        limits::ROWS
    } else {
        TOP
    }
}

pub(super) fn search(process: &Process, account: &mut Account) -> Limit {
    if limits_only_add_hangs(process) && account.outcome(with_limit(process, 0)) == Outcome::Hangs {
        return Limit::NoneHelps;
    }
    let (floor, monotone) = (floor(process), process.is_monotone());
    let mut ladder = Ladder::new(floor, process.draft().bufferlen, |limit| {
        with_limit(process, limit)
    });
    if monotone {
        ladder.attempt(process.draft().queuelimit, account);
    }
    ladder.climb(top(process), account);
    account.part(if monotone { 1 } else { 2 }, |account| {
        ladder.narrow(account)
    });
    let found = match monotone {
        true => ladder.safe.map(|rows| (rows, ladder.is_tight())),
        false => account.part(2, |account| scan(process, floor, ladder.safe, account)),
    };
    match (found, outgrown(process, &ladder)) {
        (Some((rows, smallest)), _) => {
            let below = match smallest && rows > floor {
                true => Some(rows.strict_sub(1)),
                false => ladder.hangs.filter(|&below| below < rows),
            };
            Limit::Found(describe(process, rows, smallest, below, account))
        }
        (None, Some(up_to)) if monotone => Limit::Outgrown { up_to },
        (None, hangs_at) => Limit::NotFound { hangs_at },
    }
}

/// The smallest limit that means anything and that the initial rows fit.
fn floor(process: &Process) -> u64 {
    let draft = process.draft();
    let following = draft
        .queues
        .values()
        .filter(|queue| queue.queuelimit.is_none());
    following
        .filter(|queue| queue.initial > queue.bufferlen.unwrap_or(draft.bufferlen))
        .map(|queue| queue.initial)
        .fold(draft.bufferlen, u64::max)
}

/// Whether a process that hangs with no `system` limit must hang with each one. Otherwise a limit
/// might rule out the schedule that hangs.
fn limits_only_add_hangs(process: &Process) -> bool {
    // With plain keys and no limit at all, only a directed cycle hangs, and it does so always.
    let plain = process.is_plain();
    let unlimited = with_limit(process, 0).build();
    let never_blocks = |process: Process| !process.queues().iter().any(Queue::can_block);
    process.is_monotone() || (plain && unlimited.is_ok_and(never_blocks))
}

/// The largest limit that hangs, if it is far past anything that a constant need could be.
fn outgrown(process: &Process, ladder: &Ladder<impl Fn(u64) -> Draft>) -> Option<u64> {
    let beyond = largest_count(process)
        .max(ORDINARY_COUNT)
        .saturating_mul(BEYOND_COUNTS);
    let open = process.open_sources().next().is_some();
    ladder
        .hangs
        .filter(|&limit| open && limit >= beyond && ladder.passed(top(process)))
}

/// The first safe limit from `floor` up, else `known`, and whether all below it are proved to hang.
fn scan(
    process: &Process,
    floor: u64,
    known: Option<u64>,
    account: &mut Account,
) -> Option<(u64, bool)> {
    let end = known
        .filter(|&known| known <= floor.strict_add(SCANNED))
        .unwrap_or(floor.strict_add(SCANNED_IN_HOPE));
    let mut all_hang = true;
    for limit in floor..end {
        if account.is_spent() {
            return known.map(|known| (known, false));
        }
        match account.outcome(with_limit(process, limit)) {
            Outcome::Safe => return Some((limit, all_hang)),
            Outcome::Hangs => {}
            Outcome::Unknown => all_hang = false,
        }
    }
    known.map(|known| (known, all_hang && known == end))
}

fn describe(
    process: &Process,
    rows: u64,
    smallest: bool,
    hangs_below: Option<u64>,
    account: &mut Account,
) -> SafeLimit {
    let bufferlen = process.draft().bufferlen;
    let monotone = process.is_monotone() || {
        let limited = with_limit(process, rows).build().ok();
        let finding = limited.and_then(|limited| account.first_hang(&limited));
        finding.is_some_and(|finding| {
            finding.verdict == Verdict::Safe && finding.holds_with_more_room(process)
        })
    };
    let multiple = rows.next_multiple_of(bufferlen);
    let mut outcome = |limit: u64| account.outcome(with_limit(process, limit));
    let rounded = (multiple == rows || outcome(multiple) == Outcome::Safe).then_some(multiple);
    let mut larger = vec![
        rows.strict_add(1),
        rows.strict_add(2),
        multiple,
        multiple.strict_add(bufferlen),
        rows.strict_mul(2),
        rows.strict_mul(10),
    ];
    larger.push(process.draft().queuelimit);
    larger.retain(|&limit| limit > rows && !monotone);
    larger.sort_unstable();
    larger.dedup();
    let hangs_again = larger
        .into_iter()
        .find(|&limit| outcome(limit) == Outcome::Hangs);
    SafeLimit {
        rows,
        smallest,
        rounded,
        monotone,
        hangs_below,
        hangs_again,
    }
}

/// The largest number of rows that the process itself names.
fn largest_count(process: &Process) -> u64 {
    let mut counts = Vec::new();
    for queue in process.queues() {
        counts.extend([queue.bufferlen, queue.initial]);
        counts.extend(&queue.groups);
    }
    counts.extend(process.nodes().iter().map(Node::largest_count));
    counts.into_iter().max().unwrap_or(0)
}
