//! How a verdict would change with other sizes, other assumptions or a little more room.

use std::cmp::Reverse;

use forebay_model::process::{Queue, Rows};
use forebay_model::{Cause, Draft, Node, Process};

use crate::account::Account;
use crate::finding::{Finding, Verdict};
use crate::variants::Outcome;

/// Where sources differ in size, the largest few are each grown alone.
const SOURCES_GROWN: usize = 3;

/// What happens at sizes other than the known ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Threshold {
    /// No size was known, or the verdict was not.
    NotAsked,
    /// No size hangs.
    SafeAtAnySize,
    /// The smallest size that hangs, of one source or else of all alike.
    HangsFrom { source: Option<usize>, rows: u64 },
    /// These sizes hang, but smaller ones may too.
    HangsAt(std::collections::BTreeMap<String, u64>),
    /// The budget ran out; with all sources alike, sizes below this are safe.
    SafeBelow(u64),
}

/// The sources of known size, with their rows.
pub fn known_sizes(process: &Process) -> Vec<(usize, u64)> {
    let sized = |(index, node): (usize, &Node)| match node.rows {
        Rows::Exactly(rows) => Some((index, rows)),
        Rows::Any => None,
    };
    process
        .nodes()
        .iter()
        .enumerate()
        .filter_map(sized)
        .collect()
}

pub fn other_sizes(process: &Process, finding: &Finding, account: &mut Account) -> Threshold {
    let mut known = known_sizes(process);
    let hangs_on_open_sizes = finding.hang.is_some() && process.open_sources().next().is_some();
    if known.is_empty() || finding.verdict == Verdict::Unknown || hangs_on_open_sizes {
        return Threshold::NotAsked;
    }
    let only_together = known.iter().all(|&(_, rows)| rows == known[0].1)
        || process.open_sources().next().is_some();
    let together = account.part(if only_together { 1 } else { 2 }, |account| {
        threshold(&with_any_size(process), None, account)
    });
    if only_together || together == Threshold::SafeAtAnySize {
        return together;
    }
    known.sort_by_key(|&(_, rows)| Reverse(rows));
    let datasets = process.datasets();
    let grown = known.iter().take(SOURCES_GROWN).find_map(|&(source, _)| {
        let mut draft = process.to_draft();
        for &alike in datasets.iter().find(|sources| sources.contains(&source))? {
            draft.nodes[alike].rows = Rows::Any;
        }
        let open = draft.build().ok()?;
        let alone = account.part(2, |account| threshold(&open, Some(source), account));
        matches!(alone, Threshold::HangsFrom { .. }).then_some(alone)
    });
    grown.unwrap_or(together)
}

fn threshold(open: &Process, source: Option<usize>, account: &mut Account) -> Threshold {
    let Some(finding) = account.check(open) else {
        return Threshold::SafeBelow(0);
    };
    match (finding.verdict, finding.hangs_from, finding.hang) {
        (Verdict::Safe, ..) => Threshold::SafeAtAnySize,
        (_, Some(rows), _) => Threshold::HangsFrom { source, rows },
        (_, None, Some(hang)) => Threshold::HangsAt(hang.witness.sizes().clone()),
        (_, None, None) => Threshold::SafeBelow(finding.safe_below),
    }
}

/// Whether the limits of queues are worth a word. They are not in a service whose only queues are
/// *feeds*: each has no limit, and takes all the rows of a source that nobody awaits to one reader.
pub fn limits_matter(process: &Process) -> bool {
    let mut is_awaited = vec![false; process.nodes().len()];
    for wiring in (0..is_awaited.len()).map(|node| process.wiring(node)) {
        let awaited = wiring.after.iter().chain(&wiring.directs);
        awaited.for_each(|&node| is_awaited[node] = true);
    }
    let only_feeds = |source: usize| {
        let node = &process.nodes()[source];
        node.is_source() && node.outputs.len() == 1 && !is_awaited[source]
    };
    let is_feed = |queue: &Queue| {
        (queue.limit, queue.initial, queue.copies.len(), queue.drops) == (0, 0, 1, false)
            && matches!(queue.writers[..], [source] if only_feeds(source))
    };
    let mut queues = process.queues().iter();
    !process.is_service() || queues.any(|queue| queue.capacity.is_none() && !is_feed(queue))
}

/// Whether the process is found to hang when its `system` limit is one buffer.
pub fn tightest_limit_hangs(process: &Process, account: &mut Account) -> bool {
    let mut draft = process.to_draft();
    draft.queuelimit = draft.bufferlen;
    let finding = draft
        .build()
        .ok()
        .and_then(|tight| account.first_hang(&tight));
    finding.is_some_and(|finding| finding.hang.is_some())
}

/// Whether a hang by backpressure is proved gone once the `system` limit takes more `buffers`.
pub fn is_cured_by(
    buffers: u64,
    process: &Process,
    finding: &Finding,
    account: &mut Account,
) -> bool {
    let backpressure = finding
        .hang
        .as_ref()
        .is_some_and(|hang| hang.cause == Cause::Backpressure);
    let mut draft = process.to_draft();
    if !backpressure || draft.queuelimit == 0 {
        return false;
    }
    draft.queuelimit = draft
        .queuelimit
        .max(draft.bufferlen)
        .strict_add(buffers.strict_mul(draft.bufferlen));
    account.outcome(draft) == Outcome::Safe
}

/// Whether a changed process is safe where the one of `finding` hangs, or the reverse. `None` if it
/// was not decided.
pub fn turns(changed: Draft, finding: &Finding, account: &mut Account) -> Option<bool> {
    match account.part(4, |account| account.outcome(changed)) {
        Outcome::Safe => Some(finding.hang.is_some()),
        Outcome::Hangs => Some(finding.hang.is_none()),
        Outcome::Unknown => None,
    }
}

/// The process with the size of every source left open.
pub fn with_any_size(process: &Process) -> Process {
    let mut draft = process.to_draft();
    for node in &mut draft.nodes {
        node.rows = Rows::Any;
    }
    draft.build().expect("sizes play no part in validation")
}
