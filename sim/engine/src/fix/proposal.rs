//! A changed process on its way to being a remedy, and what the searches for one share.

use std::collections::HashSet;

use forebay_model::process::Lineage;
use forebay_model::{Blocked, Draft, Hang, Process, Wait};

use super::answer::{Change, Remedy};
use crate::account::Account;
use crate::variants::Outcome;
use crate::what_if::with_any_size;

/// A change that a check has proved safe.
pub(super) struct Proposal {
    pub change: Change,
    pub draft: Draft,
    pub lineage: Lineage,
    pub lifts_a_bound: bool,
}

impl Proposal {
    pub fn new(change: Change, draft: Draft) -> Self {
        Self {
            lifts_a_bound: change.lifts_a_bound(),
            change,
            draft,
            lineage: Lineage::default(),
        }
    }

    pub fn with(self, lineage: Lineage) -> Self {
        Self { lineage, ..self }
    }

    /// Finds out whether what is proved at its own sizes holds at all others.
    pub fn into_remedy(self, account: &mut Account) -> Remedy {
        let process = self.draft.build().expect("it has been checked");
        let open = with_any_size(&process);
        let at_other_sizes = match open.draft() == process.draft() {
            true => Outcome::Safe,
            false => account.outcome(open.to_draft()),
        };
        Remedy {
            change: self.change,
            process,
            any_size: at_other_sizes == Outcome::Safe,
            hangs_later: at_other_sizes == Outcome::Hangs,
            lifts_a_bound: self.lifts_a_bound,
            lineage: self.lineage,
        }
    }
}

/// What `pick` finds in the cycle of a hang or, if that is nothing, in any of its waits.
pub(super) fn blamed<T>(hang: &Hang, pick: impl Fn(&Blocked) -> Option<T>) -> Vec<T> {
    let cycle = hang.cycle.iter().map(|&index| &hang.blocked[index]);
    let in_cycle: Vec<T> = cycle.filter_map(&pick).collect();
    if in_cycle.is_empty() {
        hang.blocked.iter().filter_map(pick).collect()
    } else {
        in_cycle
    }
}

/// The blamed copies at which backpressure begins.
pub(super) fn refused_copies(process: &Process, hang: &Hang) -> Vec<usize> {
    blamed(hang, refused_copy(process, hang))
}

/// Gives the full copy that a wait is at, unless its reader waits for room too.
pub(super) fn refused_copy(process: &Process, hang: &Hang) -> impl Fn(&Blocked) -> Option<usize> {
    let sends = |blocked: &&Blocked| matches!(blocked.on, Wait::Send { .. });
    let senders: HashSet<usize> = hang
        .blocked
        .iter()
        .filter(sends)
        .map(|blocked| blocked.node)
        .collect();
    move |blocked| match blocked.on {
        Wait::Send { copy, .. } if !senders.contains(&process.copies()[copy].reader) => Some(copy),
        _ => None,
    }
}

/// The names in use, in lower case, since a stream file ignores it.
pub(super) struct Names(HashSet<String>);

impl Names {
    pub fn of<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        Self(names.into_iter().map(|name| name.to_lowercase()).collect())
    }

    pub fn of_nodes(process: &Process) -> Self {
        Self::of(process.nodes().iter().map(|node| &node.name))
    }

    pub fn of_queues(process: &Process) -> Self {
        let names = process.queues().iter().map(|queue| &queue.name);
        Self::of(names.chain(process.draft().channels.keys()))
    }

    /// A new name like this one. It has no dot, which would end a name in a stream file.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let wanted = wanted.replace('.', "_");
        let numbered = (2_u64..).map(|number| format!("{wanted}_{number}"));
        let mut names = std::iter::once(wanted.clone()).chain(numbered);
        names
            .find(|name| self.0.insert(name.to_lowercase()))
            .expect("the numbers go on")
    }
}
