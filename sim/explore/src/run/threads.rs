//! The beginning and the end of a thread or a task.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::pin::pin;

use super::current::{self, halt};
use crate::outcome::{Cause, Identity};

/// Calls `spawn`, in which shuttle makes a thread or a task. Returns its result and the new one's number.
#[track_caller]
pub(crate) fn spawn<H>(
    noun: &'static str,
    name: Option<String>,
    spawn: impl FnOnce() -> H,
) -> (H, usize) {
    let made_at = Some(Location::caller());
    current::with(|run| run.alive += 1);
    // Shuttle may switch before it makes one, and never after. So the next number is the new one's.
    let handle = spawn();
    (
        handle,
        current::with(|run| {
            run.add_thread(Identity {
                noun,
                name,
                made_at,
            })
        }),
    )
}

/// All that a thread does.
pub(crate) fn live<T>(work: impl FnOnce() -> T) -> T {
    let _ends = Ends;
    or_fail(work)
}

/// All that a task does.
pub(crate) fn live_async<T>(work: impl Future<Output = T>) -> impl Future<Output = T> {
    // It is made here, since a task that is aborted may never be polled.
    let ends = Ends;
    async move {
        let _ends = ends;
        let mut work = pin!(work);
        poll_fn(|context| or_fail(|| work.as_mut().poll(context))).await
    }
}

fn or_fail<T>(work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        current::with(|run| run.fail(Cause::Panic));
        drop(payload);
        halt()
    })
}

struct Ends;

impl Drop for Ends {
    fn drop(&mut self) {
        current::try_with(|run| {
            run.thread().has_ended = true;
            run.alive -= 1;
            run.note_progress();
        });
    }
}

/// It is a step, since a caller may ask again and again.
pub(crate) fn has_ended(thread: usize) -> bool {
    current::step(None);
    current::with(|run| run.threads[thread].has_ended)
}
