//! Edits of where a script acquires and releases the permits that somebody waits for.

use forebay_model::Wait;
use forebay_model::process::Step;

use super::suspect::{Edited, Suspect, first_jump, shift};
use crate::fix::answer::RewriteKind as Kind;
use crate::fix::proposal::Names;
use crate::room::Bound;

/// An `acquire` in some list, and the `release` in that list that ends it.
#[derive(Clone, Copy)]
struct Hold<'a> {
    permits: &'a String,
    count: u64,
    from: usize,
    until: Option<usize>,
}

impl Hold<'_> {
    fn covers(&self, position: usize) -> bool {
        self.from < position && self.until.is_none_or(|until| position < until)
    }
}

fn holds(steps: &[Step]) -> Vec<Hold<'_>> {
    let mut holds = Vec::new();
    for (position, step) in steps.iter().enumerate() {
        match step {
            Step::Acquire { permits, count } => holds.push(Hold {
                permits,
                count: *count,
                from: position,
                until: None,
            }),
            Step::Release { permits, count } => {
                let is_open = |own: &&mut Hold| {
                    (own.permits, own.count, own.until) == (permits, *count, None)
                };
                if let Some(latest) = holds.iter_mut().rfind(is_open) {
                    latest.until = Some(position);
                }
            }
            _ => {}
        }
    }
    holds
}

pub(super) fn suggest(suspect: &Suspect<'_>, edits: &mut Vec<Edited>) {
    let process = suspect.process;
    let awaited = |hold: &Hold| {
        suspect.hang.blocked.iter().find_map(|own| match own.on {
            Wait::Acquire { permits, .. } if process.permits()[permits].name == *hold.permits => {
                Some(permits)
            }
            _ => None,
        })
    };
    let lists = suspect.lists();
    for (path, steps) in &lists {
        for hold in holds(steps) {
            let Some(permits) = awaited(&hold) else {
                continue;
            };
            shorten(suspect, path, steps, hold, edits);
            // The lists within the hold's own count only where their step lies under it.
            let covers = |inner: &[(usize, usize)], position: usize| {
                let within = inner.strip_prefix(&path[..]);
                within.is_some_and(|rest| hold.covers(rest.first().map_or(position, |step| step.0)))
            };
            for (inner, steps) in &lists {
                let is_nested = |own: &Hold| own.permits == hold.permits && covers(inner, own.from);
                for nested in holds(steps).into_iter().filter(is_nested) {
                    match Bound::Permits(permits).is_lock(process) {
                        true => lock_once(suspect, inner, nested, hold, edits),
                        false => own_pool(suspect, path, hold, edits),
                    }
                }
                release_on_exit(
                    suspect,
                    inner,
                    steps,
                    hold,
                    |position| covers(inner, position),
                    edits,
                );
            }
        }
    }
}

/// Takes a step that waits out from under the hold, at either end.
fn shorten(
    suspect: &Suspect<'_>,
    path: &[(usize, usize)],
    steps: &[Step],
    hold: Hold<'_>,
    edits: &mut Vec<Edited>,
) {
    let waits = (0..steps.len()).filter(|&at| hold.covers(at) && suspect.may_wait_at(&steps[at]));
    for at in waits {
        let later = match &steps[at] {
            Step::Acquire { permits, .. } if permits != hold.permits => Some(Kind::LockOrder),
            Step::Receive { .. } => Some(Kind::AcquireLater),
            _ => None,
        };
        if let Some(kind) = later {
            suspect.edit(edits, (kind, hold.permits), path, |steps| {
                shift(steps, hold.from, at)
            });
        }
        if let Some(until) = hold.until {
            suspect.edit(edits, (Kind::ReleaseEarlier, hold.permits), path, |steps| {
                shift(steps, until, at)
            });
        }
    }
}

fn lock_once(
    suspect: &Suspect<'_>,
    path: &[(usize, usize)],
    nested: Hold<'_>,
    outer: Hold<'_>,
    edits: &mut Vec<Edited>,
) {
    // A read lock is no cover for what needs the write lock.
    if let Some(until) = nested.until.filter(|_| nested.count <= outer.count) {
        suspect.edit(edits, (Kind::LockOnce, nested.permits), path, |steps| {
            steps.remove(until);
            steps.remove(nested.from);
        });
    }
}

fn own_pool(
    suspect: &Suspect<'_>,
    path: &[(usize, usize)],
    hold: Hold<'_>,
    edits: &mut Vec<Edited>,
) {
    let (declared, count) = (&suspect.process.draft().permits, hold.count);
    let Some(until) = hold.until else { return };
    let pool = Names::of(declared.keys()).fresh(&format!("outer_{}", hold.permits));
    let edited = suspect.edit(edits, (Kind::OwnPool, hold.permits), path, |steps| {
        steps[hold.from] = Step::Acquire {
            permits: pool.clone(),
            count,
        };
        steps[until] = Step::Release {
            permits: pool.clone(),
            count,
        };
    });
    if let Some(draft) = edited {
        draft.permits.insert(pool, declared[hold.permits].clone());
    }
}

/// Before a `stop` or `break` under the hold, and at the end of a list that never releases.
fn release_on_exit(
    suspect: &Suspect<'_>,
    path: &[(usize, usize)],
    steps: &[Step],
    hold: Hold<'_>,
    covers: impl Fn(usize) -> bool,
    edits: &mut Vec<Edited>,
) {
    let release = Step::Release {
        permits: hold.permits.clone(),
        count: hold.count,
    };
    let jump = first_jump(steps);
    let is_kept = hold.until.is_none()
        && holds(steps)
            .iter()
            .any(|own| std::ptr::eq(own.permits, hold.permits));
    let exit = jump.or(is_kept.then_some(steps.len()));
    if let Some(exit) = exit.filter(|&exit| covers(exit)) {
        suspect.edit(edits, (Kind::ReleaseOnExit, hold.permits), path, |steps| {
            steps.insert(exit, release)
        });
    }
}
