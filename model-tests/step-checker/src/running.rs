//! What a thread of a machine knows of itself.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use corosensei::Yielder;

#[derive(Default)]
pub(crate) struct Context {
    pub(crate) sleeper: Sleeper,
    /// Set while the thread's body runs, and never for code outside a machine.
    pub(crate) yielder: Cell<Option<NonNull<Yielder<(), ()>>>>,
    pub(crate) locals: RefCell<Vec<(usize, Rc<dyn Any>)>>,
    /// The steps of the call that `span` is timing.
    call: Cell<Option<(u64, u64)>>,
}

std::thread_local! {
    pub(crate) static RUNNING: RefCell<Rc<Context>> = RefCell::default();
    /// Whether the thread that moved last wants another to move next.
    pub(crate) static HAS_YIELDED: Cell<bool> = const { Cell::new(false) };
    /// The steps taken so far by all threads.
    static TIME: Cell<u64> = const { Cell::new(0) };
}

fn running() -> Rc<Context> {
    RUNNING.with_borrow(Rc::clone)
}

/// Waits until the schedule gives this thread its next step.
pub fn step() {
    let context = running();
    // Unwinding is a state of the real thread, so no other coroutine may run meanwhile.
    if let Some(yielder) = context.yielder.get().filter(|_| !std::thread::panicking()) {
        // SAFETY: the yielder is set only within the body that borrows it, which is running now.
        unsafe { yielder.as_ref() }.suspend(());
    }
    let now = TIME.replace(TIME.get() + 1);
    let first = context.call.get().map_or(now, |(first, _)| first);
    context.call.set(Some((first, now)));
}

/// A step before which a search of schedules moves another thread, if one can move.
pub fn yield_now() {
    HAS_YIELDED.set(true);
    step();
}

/// Runs `call`, and gives the real time from its first step to its last, if it took any.
pub fn span<T>(call: impl FnOnce() -> T) -> (T, Option<Range<u64>>) {
    let context = running();
    context.call.set(None);
    let result = call();
    let steps = context.call.get().map(|(first, last)| first..last + 1);
    (result, steps)
}

/// Takes a thread out of the schedule and puts it back.
#[derive(Clone, Debug, Default)]
pub struct Sleeper(Arc<AtomicBool>);

impl Sleeper {
    /// The calling thread's.
    pub fn current() -> Self {
        running().sleeper.clone()
    }

    /// Withholds the calling thread's next step until `wake`.
    pub fn sleep(&self) {
        let scheduled = running().yielder.get().is_some() && !std::thread::panicking();
        assert!(scheduled, "no other thread can run to end this wait");
        self.0.store(true, Relaxed);
    }

    /// Lets the thread move again.
    pub fn wake(&self) {
        self.0.store(false, Relaxed);
    }

    pub(crate) fn is_asleep(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Stands in for [`std::thread::LocalKey`].
pub struct LocalKey<T>(fn() -> T);

#[expect(missing_docs, reason = "as in std")]
impl<T: 'static> LocalKey<T> {
    pub const fn new(first: fn() -> T) -> Self {
        Self(first)
    }

    pub fn with<R>(&'static self, read: impl FnOnce(&T) -> R) -> R {
        let (context, key) = (running(), std::ptr::from_ref(self).addr());
        let known = context
            .locals
            .borrow()
            .iter()
            .find(|local| local.0 == key)
            .cloned();
        let (_, value) = known.unwrap_or_else(|| {
            let local: (usize, Rc<dyn Any>) = (key, Rc::new(self.0()));
            context.locals.borrow_mut().push(local.clone());
            local
        });
        read(value.downcast_ref().expect("a key has one type"))
    }

    pub fn try_with<R>(&'static self, read: impl FnOnce(&T) -> R) -> Result<R, Infallible> {
        Ok(self.with(read))
    }
}
