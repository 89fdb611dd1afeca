//! The clock of a run. It jumps to the next timeout when no thread can move, so that to wait costs no real time.
//! Under some schedules the threads' work takes time as well.

use std::time::Instant;

use crate::run::current;

/// Stands in for [`Instant::now`].
///
/// ```
/// use std::time::Duration;
/// use forebay_explore::{thread, time};
///
/// forebay_explore::assert_schedule_finishes(&[], || {
///     let start = time::now();
///     thread::sleep(Duration::from_secs(3_600));
///     assert_eq!(time::now() - start, Duration::from_secs(3_600));
/// });
/// ```
#[track_caller]
pub fn now() -> Instant {
    // A caller may ask again and again until some time has come.
    current::step(None);
    current::with(|run| run.read_clock())
}
