//! Edits of where a script takes and gives back the locks that somebody waits for.

use forebay_model::process::Step;
use forebay_model::process::script::{Mention, mentions};

use super::suspect::{Edited, Suspect, has_step, is_jump, is_wait, list_at, remove_all, shift};
use crate::fix::answer::RewriteKind as Kind;
use crate::fix::locking::{Lock, Means, Op, Path};
use crate::fix::proposal::Names;

/// The taking of a lock in some list, and the step of that list which gives it back.
#[derive(Clone, Copy)]
struct Hold<'a> {
    lock: &'a Lock<'a>,
    path: &'a [(usize, usize)],
    steps: &'a [Step],
    count: u64,
    /// `None` where the list follows an arm that takes it.
    from: Option<usize>,
    until: Option<usize>,
}

impl<'a> Hold<'a> {
    fn all(suspect: &Suspect<'_>, lock: &'a Lock<'a>, lists: &'a [(Path, &[Step])]) -> Vec<Self> {
        let mut holds: Vec<Self> = Vec::new();
        for (path, steps) in lists {
            let first = holds.len();
            let by_steps = (steps.iter().zip(0..)).map(|(step, at)| (lock.op(step), Some(at)));
            for (op, at) in [(op_of_arm(lock, suspect.script, path), None)]
                .into_iter()
                .chain(by_steps)
            {
                match op {
                    Some(Op::Take(count)) => holds.push(Self {
                        lock,
                        path,
                        steps,
                        count,
                        from: at,
                        until: None,
                    }),
                    Some(Op::Give(count)) => {
                        let is_open = |hold: &&mut Self| (hold.count, hold.until) == (count, None);
                        if let Some(latest) = holds[first..].iter_mut().rfind(is_open) {
                            latest.until = at;
                        }
                    }
                    None => {}
                }
            }
        }
        holds
    }

    fn span(&self) -> std::ops::Range<usize> {
        self.from.map_or(0, |from| from + 1)..self.until.unwrap_or(self.steps.len())
    }

    /// The step of the hold's own list, if it is under the hold, that is or has the one at this place.
    fn covering(&self, path: &[(usize, usize)], position: usize) -> Option<usize> {
        let rest = path.strip_prefix(self.path)?;
        Some(rest.first().map_or(position, |step| step.0)).filter(|at| self.span().contains(at))
    }
}

/// What the arm that leads to a list does to the lock.
fn op_of_arm(lock: &Lock<'_>, script: &[Step], path: &[(usize, usize)]) -> Option<Op> {
    let (&(position, branch), outer) = path.split_last()?;
    let list = (outer.iter()).fold(script, |list, &(at, branch)| list[at].branches()[branch]);
    match &list[position] {
        Step::Select { arms, .. } => lock.op_of_arm(&arms[branch].on),
        _ => None,
    }
}

pub(super) fn suggest(suspect: &Suspect<'_>, edits: &mut Vec<Edited>) {
    let (process, hang, lists) = (suspect.process, suspect.hang, suspect.lists());
    let locks = suspect.locks.all.iter();
    let holds = Vec::from_iter(
        locks
            .clone()
            .flat_map(|lock| Hold::all(suspect, lock, &lists)),
    );
    let is_awaited = |lock: &&Lock| {
        let take = [lock.step(Op::Take(1))];
        let takes = |node: usize| process.nodes()[node].script.as_deref().unwrap_or_default();
        (hang.blocked.iter()).any(|blocked| is_wait(process, &blocked.on, &mentions(&take)[0]))
            || (hang.circling.iter()).any(|&node| !lock.ops(takes(node)).is_empty())
    };
    for lock in locks.filter(is_awaited) {
        release_on_exit(suspect, lock, edits);
        acquire_at_once(suspect, lock, &lists, edits);
        for &hold in holds.iter().filter(|hold| std::ptr::eq(hold.lock, lock)) {
            shorten(suspect, hold, edits);
            release_around(suspect, hold, &lists, edits);
            for &inner in &holds {
                let Some(at) = inner.from.and_then(|from| hold.covering(inner.path, from)) else {
                    continue;
                };
                match std::ptr::eq(inner.lock, lock) {
                    true if lock.is_exclusive => lock_once(suspect, inner, hold, edits),
                    true => own_pool(suspect, hold, edits),
                    false => acquire_earlier(suspect, inner, hold, at, edits),
                }
            }
        }
    }
}

/// Gives it back on each way through the script that keeps it.
fn release_on_exit(suspect: &Suspect<'_>, lock: &Lock<'_>, edits: &mut Vec<Edited>) {
    // What a thread receives from a channel and sends again may be work, which a new receive would discard.
    if lock.means == Means::Slots && lock.is_retaken_in(suspect.script) && !lock.is_exclusive {
        return;
    }
    let mut leaks = lock.trace(suspect.node).leaks;
    // From the last to the first, so that no new step moves the place of another.
    leaks.sort_by_key(|leak| [&leak.path[..], &[(leak.position, 0)]].concat());
    if !leaks.is_empty() {
        suspect.edit(edits, (Kind::ReleaseOnExit, lock.name), &[], |script| {
            for leak in leaks.iter().rev() {
                list_at(script, &leak.path).insert(leak.position, lock.step(Op::Give(leak.held)));
            }
        });
    }
}

/// Threads that each gather permits one by one can share them out so that none has enough.
fn acquire_at_once(
    suspect: &Suspect<'_>,
    lock: &Lock<'_>,
    lists: &[(Path, &[Step])],
    edits: &mut Vec<Edited>,
) {
    for (path, steps) in lists.iter().filter(|_| lock.means == Means::Permits) {
        for at in (0..steps.len()).filter(|&at| !has_step(&steps[at..=at], is_jump)) {
            let Some(all) = lock.gathered_by(&steps[at]) else {
                continue;
            };
            suspect.edit(edits, (Kind::AcquireAtOnce, lock.name), path, |steps| {
                let mut rest = vec![steps.remove(at)];
                remove_all(&mut rest, &|step| lock.op(step).is_some());
                rest.retain(|step| !mentions(std::slice::from_ref(step)).is_empty());
                steps.splice(at..at, [lock.step(Op::Take(all))].into_iter().chain(rest));
            });
        }
    }
}

/// Takes a step that waits out from under the hold, at either end.
fn shorten(suspect: &Suspect<'_>, hold: Hold<'_>, edits: &mut Vec<Edited>) {
    let Hold { path, steps, .. } = hold;
    for at in hold.span().filter(|&at| suspect.may_wait_at(&steps[at])) {
        let takes = |lock: &&Lock| matches!(lock.op(&steps[at]), Some(Op::Take(_)));
        let taken = suspect.locks.all.iter().find(takes);
        let later = match (taken, &steps[at]) {
            (Some(other), _) => (!std::ptr::eq(other, hold.lock)).then_some(Kind::LockOrder),
            (None, Step::Receive { .. }) => Some(Kind::AcquireLater),
            _ => None,
        };
        if let Some((kind, from)) = later.zip(hold.from) {
            suspect.edit(edits, (kind, hold.lock.name), path, |steps| {
                shift(steps, from, at)
            });
        }
        let Some(until) = hold.until else { continue };
        // A send can follow the changes that the lock guards, as nothing in them depends on it.
        let is_change = |step: &Step| matches!(step, Step::Set { .. } | Step::Add { .. });
        let can_follow = taken.is_none()
            && matches!(steps[at], Step::Send { .. })
            && steps[at + 1..until].iter().all(is_change);
        let (from, to) = if can_follow { (at, until) } else { (until, at) };
        suspect.edit(
            edits,
            (Kind::ReleaseEarlier, hold.lock.name),
            path,
            |steps| shift(steps, from, to),
        );
    }
}

/// Lets go for the length of a wait, as a condition variable does. That would part a test from what
/// depends on it, or one change from another, so the hold must have no more than one change.
fn release_around(
    suspect: &Suspect<'_>,
    hold: Hold<'_>,
    lists: &[(Path, &[Step])],
    edits: &mut Vec<Edited>,
) {
    let guarded = mentions(&hold.steps[hold.span()]);
    let changes = (guarded.iter()).filter(|mention| matches!(mention, Mention::Changes(_)));
    if changes.count() > 1
        || guarded
            .iter()
            .any(|mention| matches!(mention, Mention::Tests(_)))
    {
        return;
    }
    let is_locking = |step: &Step| suspect.locks.all.iter().any(|lock| lock.op(step).is_some());
    for (path, steps) in lists {
        for (at, step) in steps.iter().enumerate() {
            if matches!(
                step,
                Step::Send { .. } | Step::Receive { .. } | Step::Wait(_)
            ) && hold.covering(path, at).is_some()
                && suspect.may_wait_at(step)
                && !is_locking(step)
            {
                suspect.edit(
                    edits,
                    (Kind::ReleaseAround, hold.lock.name),
                    path,
                    |steps| {
                        steps.insert(at + 1, hold.lock.step(Op::Take(hold.count)));
                        steps.insert(at, hold.lock.step(Op::Give(hold.count)));
                    },
                );
            }
        }
    }
}

/// Takes the inner of two locks before the outer, which takes nothing out from under either.
/// `at` is the step under the outer hold that is, or has, the inner one's start.
fn acquire_earlier(
    suspect: &Suspect<'_>,
    inner: Hold<'_>,
    outer: Hold<'_>,
    at: usize,
    edits: &mut Vec<Edited>,
) {
    let (Some(first), Some(from)) = (outer.from, inner.from) else {
        return;
    };
    if !suspect.may_wait_at(&inner.steps[from]) {
        return;
    }
    let (what, within) = (
        (Kind::AcquireEarlier, inner.lock.name),
        &inner.path[outer.path.len()..],
    );
    if within.is_empty() {
        suspect.edit(edits, what, outer.path, |steps| shift(steps, from, first));
    } else if let Some(until) = inner.until {
        suspect.edit(edits, what, outer.path, |steps| {
            let give = list_at(steps, within).remove(until);
            let take = list_at(steps, within).remove(from);
            steps.insert(at + 1, give);
            steps.insert(first, take);
        });
    }
}

fn lock_once(suspect: &Suspect<'_>, inner: Hold<'_>, outer: Hold<'_>, edits: &mut Vec<Edited>) {
    // A read lock is no cover for what needs the write lock.
    if let Some((from, until)) = inner.from.zip(inner.until)
        && inner.count <= outer.count
    {
        suspect.edit(
            edits,
            (Kind::LockOnce, inner.lock.name),
            inner.path,
            |steps| {
                steps.remove(until);
                steps.remove(from);
            },
        );
    }
}

fn own_pool(suspect: &Suspect<'_>, hold: Hold<'_>, edits: &mut Vec<Edited>) {
    let (draft, lock, count) = (suspect.process.draft(), hold.lock, hold.count);
    let (Some(from), Some(until), Means::Permits, false) =
        (hold.from, hold.until, lock.means, lock.leaks)
    else {
        return;
    };
    let queues = suspect.process.queues().iter().map(|queue| &queue.name);
    let pool = Names::of(draft.permits.keys().chain(queues)).fresh(&format!("outer_{}", lock.name));
    let edited = suspect.edit(edits, (Kind::OwnPool, lock.name), hold.path, |steps| {
        steps[from] = Step::Acquire {
            permits: pool.clone(),
            count,
        };
        steps[until] = Step::Release {
            permits: pool.clone(),
            count,
        };
    });
    if let Some(edited) = edited {
        edited
            .permits
            .insert(pool, draft.permits[lock.name].clone());
    }
}
