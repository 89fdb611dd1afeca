//! The panic hook, which notes the panics of explored code for the report, and leaves all others alone.

use std::panic::{self, PanicHookInfo};
use std::sync::{Arc, Once};

use shuttle::scheduler::RoundRobinScheduler;
use shuttle::{Config, Runner};

use super::current;
use crate::outcome::Panic;

/// What std says just before it aborts the process.
const ABORTS: [&str; 2] = [
    "panic in a destructor during cleanup",
    "panic in a function that cannot unwind",
];

/// Shuttle's first run sets a hook that speaks of a failed schedule at every panic in the process. So this makes
/// that run, and keeps that hook for the runs of plain shuttle.
pub(super) fn set_hook() {
    static SET: Once = Once::new();
    SET.call_once(|| {
        let earlier: Arc<dyn Fn(&PanicHookInfo<'_>) + Send + Sync> = panic::take_hook().into();
        let inner = Arc::clone(&earlier);
        panic::set_hook(Box::new(move |info| inner(info)));
        Runner::new(RoundRobinScheduler::new(1), Config::new()).run(|| {});
        let shuttles = panic::take_hook();
        panic::set_hook(Box::new(move |info| match note(info) {
            Some(true) => {}
            None if shuttle::current::try_get_current_task().is_some() => shuttles(info),
            _ => earlier(info),
        }));
    });
}

/// Returns whether the note is enough, or nothing outside a run.
fn note(info: &PanicHookInfo<'_>) -> Option<bool> {
    let message = info.payload_as_str().unwrap_or("(not text)");
    current::try_with(|run| {
        if ABORTS.contains(&message) {
            if let Some(Panic { place, message, .. }) = &run.panic {
                eprintln!(
                    "the explored run {} panicked at {place}: {message}",
                    run.plan
                );
            }
            return false;
        }
        if !run.shares_a_panic || run.panic.is_none() {
            run.panic = Some(Panic {
                thread: run.current,
                place: info
                    .location()
                    .map(|at| format!("{}:{}", at.file(), at.line()))
                    .unwrap_or_default(),
                message: message.into(),
            });
        }
        !run.signs.is_watched
    })
}
