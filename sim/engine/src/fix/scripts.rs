//! Cures that change what a script does: one edit of each kind that is enough, or else several together.

use std::collections::BTreeSet;

use forebay_model::{Caution, Hang, Process};

use super::answer::{Change, Rewrite, RewriteKind};
use super::locking::{Lock, Locks, audited, on_loan};
use super::proposal::Proposal;
use super::rewrites::{self, Edited};
use crate::account::Account;
use crate::finding::Verdict;
use crate::room::Bound;
use crate::variants::{Outcome, size};

/// The edits of one hang that are tried.
const FIRST_EDITS: usize = 40;
/// The lengths of the series that are tried in turn, so that a short one is preferred, and the checks for each.
const MOST_EDITS: [usize; 3] = [2, 3, 8];
const MOST_CHECKS: usize = 60;

/// What tells one hang from another across edits: the nodes in its cycle, and the room that each lacks.
type Outline = BTreeSet<(String, Option<String>)>;

enum Tried {
    Cured,
    Hangs(Box<(Process, Hang)>),
    Useless,
}

/// `all` the kinds that cure it, or only the first.
pub(super) fn search(
    process: &Process,
    hang: &Hang,
    all: bool,
    account: &mut Account,
) -> Vec<Proposal> {
    let (mut cures, mut kinds) = (Vec::new(), BTreeSet::new());
    let Some(locks) = &Locks::of(process, account) else {
        return cures;
    };
    let edits = suggested(process, hang, locks, account).into_iter();
    // Room alone is a remedy of another kind.
    for edited in edits
        .filter(|edited| edited.kind() < RewriteKind::RoomForOne)
        .take(FIRST_EDITS)
    {
        // The last kinds lengthen or split a hold, so they serve only where the others fail.
        if edited.kind() >= RewriteKind::AcquireEarlier && !cures.is_empty() {
            break;
        }
        if kinds.contains(&edited.kind())
            || !matches!(attempt(&edited, &edited.rewrites, account), Tried::Cured)
        {
            continue;
        }
        kinds.insert(edited.kind());
        cures.push(Proposal::new(
            Change::Scripts(edited.rewrites),
            edited.draft,
        ));
        if !all {
            break;
        }
    }
    if cures.is_empty() {
        let plans = [false, true].map(|may_unbound| MOST_EDITS.map(|most| (most, may_unbound)));
        cures.extend(plans.concat().into_iter().find_map(|(most, may_unbound)| {
            let mut series = Series {
                original: process,
                locks,
                most,
                may_unbound,
                path: Vec::new(),
                checks: 0..MOST_CHECKS,
            };
            account.part(2, |account| series.extend(process, hang, &[], account))
        }));
    }
    cures
}

/// Each edit is a copy of the process, and is paid for.
fn suggested(process: &Process, hang: &Hang, locks: &Locks, account: &mut Account) -> Vec<Edited> {
    let size = size(process.draft());
    if !account.afford(size) {
        return Vec::new();
    }
    let edits = rewrites::of(process, hang, locks);
    _ = account.charge(size.saturating_mul(edits.len() as u64).saturating_mul(2));
    edits
}

/// `made` lists this edit and those before it.
fn attempt(edited: &Edited, made: &[Rewrite], account: &mut Account) -> Tried {
    let Ok(changed) = edited.draft.clone().build() else {
        return Tried::Useless;
    };
    let Some(finding) = account.first_hang(&changed) else {
        return Tried::Useless;
    };
    match finding.hang {
        Some(hang) => Tried::Hangs(Box::new((changed, hang))),
        None if finding.verdict == Verdict::Safe
            && !may_crash(&changed, account)
            && !may_hide_a_leak(&changed, made, account) =>
        {
            Tried::Cured
        }
        None => Tried::Useless,
    }
}

/// A second `close` would end a hang too, by crashing the program.
fn may_crash(process: &Process, account: &mut Account) -> bool {
    let finding = account.part(2, |account| account.check(process));
    finding.is_none_or(|finding| {
        finding
            .cautions
            .iter()
            .any(|caution| !matches!(caution, Caution::StuckDaemon(_)))
    })
}

/// A second pool is more permits, so it must pass the same test as a larger one.
fn may_hide_a_leak(process: &Process, made: &[Rewrite], account: &mut Account) -> bool {
    let is_doubled = |lock: &Lock| {
        (made.iter())
            .any(|rewrite| rewrite.kind == RewriteKind::OwnPool && rewrite.subject == *lock.name)
    };
    let pools = (0..process.permits().len())
        .filter_map(|permits| on_loan(process, Bound::Permits(permits)));
    (pools.filter(is_doubled)).any(|lock| account.outcome(audited(process, &lock)) != Outcome::Safe)
}

/// A search in depth for edits of which each leaves a new hang, or fewer places for the same one.
struct Series<'a> {
    original: &'a Process,
    /// Those of the original.
    locks: &'a Locks<'a>,
    most: usize,
    /// Whether a channel may lose its bound.
    may_unbound: bool,
    /// The hangs met so far, each with the number of edits that it suggested.
    path: Vec<(Outline, usize)>,
    checks: std::ops::Range<usize>,
}

impl Series<'_> {
    /// Whether the room that a series has given would be enough without its other edits.
    fn is_room_enough(&self, edited: &Edited, account: &mut Account) -> bool {
        let mut draft = self.original.to_draft();
        draft.channels.clone_from(&edited.draft.channels);
        draft != *self.original.draft() && account.outcome(draft) == Outcome::Safe
    }

    fn extend(
        &mut self,
        process: &Process,
        hang: &Hang,
        made: &[Rewrite],
        account: &mut Account,
    ) -> Option<Proposal> {
        if made.len() >= self.most {
            return None;
        }
        let mut edits = suggested(process, hang, &self.locks.after_edits(process), account);
        let outline = outline(process, hang);
        edits.retain(|edited| self.may_unbound || edited.kind() != RewriteKind::Unbounded);
        let is_stale = |(earlier, suggested): &(Outline, usize)| {
            *earlier == outline && *suggested <= edits.len()
        };
        // Of two edits that cure it together, neither is idle, or the other would have done so alone.
        if self.most > 2 && self.path.iter().any(is_stale) {
            return None;
        }
        self.path.push((outline, edits.len()));
        let cure = edits.into_iter().find_map(|edited| {
            self.checks.next().filter(|_| !account.is_spent())?;
            let made = [made, &edited.rewrites].concat();
            let changes_a_script = made
                .iter()
                .any(|rewrite| rewrite.kind < RewriteKind::RoomForOne);
            match attempt(&edited, &made, account) {
                Tried::Cured => (changes_a_script && !self.is_room_enough(&edited, account))
                    .then(|| Proposal::new(Change::Scripts(made), edited.draft)),
                Tried::Hangs(next) => self.extend(&next.0, &next.1, &made, account),
                Tried::Useless => None,
            }
        });
        self.path.pop();
        cure
    }
}

fn outline(process: &Process, hang: &Hang) -> Outline {
    let entry = |&index: &usize| {
        let blocked = &hang.blocked[index];
        let bound = Bound::of(process, &blocked.on).map(|bound| bound.name(process).clone());
        (process.nodes()[blocked.node].name.clone(), bound)
    };
    hang.cycle.iter().map(entry).collect()
}
