//! Runs a model under loom, with nothing that could end the search early.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use loom::thread::Thread;

/// In words: room to print a backtrace, which loom's default stack lacks.
const STACK: usize = 1 << 15;

/// What the model's own thread does outside a race is seen by all.
pub(crate) const EVERY_THREAD: u64 = u64::MAX;

std::thread_local! {
    pub(crate) static STALE_LOADS_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
    static HAS_SLEPT: Cell<bool> = const { Cell::new(false) };
    /// While threads are being put to sleep: those among them whose wait is timed.
    static HELD: RefCell<Option<Vec<Thread>>> = const { RefCell::new(None) };
    static REVERSED: Cell<bool> = const { Cell::new(false) };
    static EXECUTIONS: Cell<u64> = const { Cell::new(0) };
}

loom::thread_local! {
    static THREAD_BIT: Cell<u64> = Cell::new(EVERY_THREAD);
}

pub(crate) fn this_thread() -> u64 {
    // The destructors of thread-locals may touch atomics.
    THREAD_BIT.try_with(Cell::get).unwrap_or(0)
}

/// Runs `model` on every execution within the bounds, in both spawn orders, and counts them.
pub fn explore(
    preemptions: Option<usize>,
    stale_loads: Option<usize>,
    model: impl Fn() + Clone + Send + Sync + 'static,
) -> u64 {
    let mut loom = loom::model::Builder::new();
    loom.preemption_bound = preemptions;
    // Loom takes these from the environment, and reports success on reaching them.
    loom.max_duration = None;
    loom.max_permutations = None;
    loom.checkpoint_file = None;
    // Reaching this one fails the model.
    loom.max_branches = 5_000;
    EXECUTIONS.set(0);
    for reversed in [false, true] {
        REVERSED.set(reversed);
        let model = model.clone();
        loom.check(move || {
            EXECUTIONS.set(EXECUTIONS.get() + 1);
            STALE_LOADS_LEFT.set(stale_loads);
            model();
        });
    }
    EXECUTIONS.get()
}

/// Runs each closure on a thread of its own, and returns what they return. The first `asleep` of
/// them are run one by one until they sleep, and only what follows is explored.
///
/// The caller waits by parking, because each `join` would be one more race for loom to explore.
pub fn race<T: 'static>(asleep: usize, threads: Vec<Box<dyn FnOnce() -> T>>) -> Vec<T> {
    let results: Rc<RefCell<Vec<Option<T>>>> = Rc::default();
    results.borrow_mut().resize_with(threads.len(), || None);
    let mut threads: Vec<_> = threads.into_iter().enumerate().collect();
    if REVERSED.get() {
        threads[..asleep].reverse();
        threads[asleep..].reverse();
    }
    let mut held = Vec::new();
    for (index, body) in threads {
        let (results, caller) = (results.clone(), loom::thread::current());
        let body = SameOsThread(move || {
            THREAD_BIT.with(|bit| bit.set(1 << index));
            let result = body();
            results.borrow_mut()[index] = Some(result);
            caller.unpark();
        });
        let builder = loom::thread::Builder::new().stack_size(STACK);
        builder.spawn(|| body.run()).expect("loom always spawns");
        if index < asleep {
            held.extend(run_until_asleep());
        }
    }
    held.iter().for_each(Thread::unpark);
    while results.borrow().iter().any(Option::is_none) {
        loom::thread::park();
    }
    results.take().into_iter().flatten().collect()
}

/// Returns the thread if its wait is timed, and so must be let go when the race begins.
///
/// Yielding does not synchronise, so threads spawned later still know nothing of the sleeper.
fn run_until_asleep() -> Vec<Thread> {
    let stale_loads = STALE_LOADS_LEFT.replace(Some(0));
    loom::stop_exploring();
    HELD.set(Some(Vec::new()));
    HAS_SLEPT.set(false);
    while !HAS_SLEPT.get() {
        loom::thread::yield_now();
    }
    loom::explore();
    STALE_LOADS_LEFT.set(stale_loads);
    HELD.take().unwrap_or_default()
}

pub(crate) fn sleep() {
    HAS_SLEPT.set(true);
    loom::thread::park();
}

/// Keeps a timed wait from running out before the race begins.
pub fn linger() {
    let hold = |held: &mut Vec<Thread>| held.push(loom::thread::current());
    if HELD.with_borrow_mut(|held| held.as_mut().map(hold).is_some()) {
        sleep();
    }
}

/// Runs `call`. It has no span of real time, as a load may miss another thread's finished call.
pub fn span<T>(call: impl FnOnce() -> T) -> (T, Option<Range<u64>>) {
    (call(), None)
}

struct SameOsThread<F>(F);

// SAFETY: loom's threads are coroutines on the thread that called `explore`.
unsafe impl<F> Send for SameOsThread<F> {}

impl<F: FnOnce()> SameOsThread<F> {
    fn run(self) {
        self.0();
    }
}
