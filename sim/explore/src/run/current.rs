//! The run that this thread of the system's is making, as the threads inside it meet it.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::clock::Sleeper;
use super::state::Run;
use crate::outcome::{Ending, Reason, Site, Wait};
use crate::schedule::Move;

const OUTSIDE: &str = "the threads, locks and clock of `forebay_explore` work only in a program that it is running: \
    `forebay_explore::assert_schedule_finishes(&[], || ..)` runs one once";

thread_local! {
    pub(super) static RUN: RefCell<Option<Run>> = const { RefCell::new(None) };
}

/// Gives no result outside a run. `access` must neither switch threads nor run the user's code.
#[inline]
pub(crate) fn try_with<R>(access: impl FnOnce(&mut Run) -> R) -> Option<R> {
    let result = RUN.try_with(|run| run.try_borrow_mut().ok()?.as_mut().map(access));
    result.ok().flatten()
}

#[inline]
#[track_caller]
pub(crate) fn with<R>(access: impl FnOnce(&mut Run) -> R) -> R {
    try_with(access).expect(OUTSIDE)
}

/// Asks shuttle, which asks the run. Returns whether the run goes on.
pub(super) fn switch() -> bool {
    with(|run| run.is_switching = true);
    // Shuttle has no time, so this is its plainest switch.
    shuttle::thread::sleep(Duration::ZERO);
    with(|run| {
        // Shuttle asks nobody while it tears a run down.
        if std::mem::take(&mut run.is_switching) {
            run.end(Ending::Finished);
        }
        run.ending.is_none()
    })
}

/// Lets others run first, if the schedule says so. Most steps stay with the same thread, and shuttle hears of none
/// of those.
#[inline]
pub(crate) fn step(next: Option<Move>) {
    /// A destructor that takes so many steps after the run is waiting for a thread that will never move.
    const STEPS_TO_TEAR_DOWN: u64 = 1 << 20;
    let (stays, is_lost) = with(|run| {
        if run.ending.is_some() {
            run.in_vain += 1;
            return (false, run.in_vain.is_multiple_of(STEPS_TO_TEAR_DOWN));
        }
        run.count_step(next);
        let stays = !run.is_stale && run.ending.is_none() && run.pick() == Ok(run.current);
        if stays {
            run.give_turn(Ok(run.current));
        }
        (stays, false)
    });
    if is_lost {
        halt();
    } else if !stays {
        switch();
    }
}

/// Others run until this thread is woken or the deadline passes. It may also return early.
pub(crate) fn park(deadline: Option<Instant>) {
    let timer = with(|run| {
        let next = run.thread().next;
        run.count_step(next);
        run.thread().is_parked = true;
        run.clock.set(deadline?, Sleeper::Thread(run.current))
    });
    if !switch() {
        halt();
    }
    with(|run| {
        let thread = run.thread();
        (thread.is_parked, thread.is_woken) = (false, false);
        run.clock.cancel(timer);
    });
}

/// Waits until `look` finds what only a step of shuttle's can bring, or the deadline passes. Nothing tells of such a
/// thing, so the thread looks again whenever others have taken such steps, before any time passes.
pub(crate) fn poll_until<R>(
    deadline: Option<Instant>,
    mut look: impl FnMut() -> Option<R>,
) -> Option<R> {
    with(|run| run.pollers.insert(run.current, false));
    loop {
        let found = look();
        if found.is_some() || has_passed(deadline) {
            with(|run| run.pollers.remove(&run.current));
            return found;
        }
        with(|run| run.pollers.insert(run.current, false));
        park(deadline);
    }
}

/// Shuttle's `park`, which ends at the deadline too.
pub(crate) fn park_for_token(deadline: Option<Instant>) {
    let timer = with(|run| {
        let thread = run.thread();
        (thread.has_park_timeout, thread.is_woken) = (true, false);
        run.clock.set(deadline?, Sleeper::Thread(run.current))
    });
    shuttle::thread::park();
    with(|run| {
        run.thread().has_park_timeout = false;
        run.clock.cancel(timer);
    });
}

/// The run has ended, and this thread goes no further. To unwind it would run destructors that may wait or panic,
/// either of which aborts the process. So what it owns is leaked.
pub(crate) fn halt() -> ! {
    match shuttle::future::block_on(std::future::pending::<std::convert::Infallible>()) {}
}

/// Says what the calling thread is waiting for if it is found blocked, until this is dropped.
#[derive(Debug)]
pub(crate) struct Waiting {
    run: u64,
    thread: usize,
    number: u64,
}

impl Waiting {
    #[track_caller]
    pub(crate) fn new(reason: Reason) -> Self {
        Self::at(std::panic::Location::caller(), reason)
    }

    #[track_caller]
    pub(crate) fn at(site: Site, reason: Reason) -> Self {
        with(|run| {
            run.waits_begun += 1;
            let number = run.waits_begun;
            run.thread().last_call = Some((site, None));
            run.thread().waits.push((
                Wait {
                    site: Some(site),
                    reason,
                },
                number,
            ));
            Self {
                run: run.id,
                thread: run.current,
                number,
            }
        })
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        try_with(|run| {
            if run.id == self.run {
                run.threads[self.thread]
                    .waits
                    .retain(|wait| wait.1 != self.number);
            }
        });
    }
}

/// None if that is too far off to name.
#[track_caller]
pub(crate) fn deadline_after(time: Duration) -> Option<Instant> {
    with(|run| run.clock.now()).checked_add(time)
}

pub(crate) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| with(|run| run.clock.now()) >= deadline)
}
