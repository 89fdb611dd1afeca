//! Why rows may be missing, and how that reason follows a failure down a pipeline.

use std::cell::RefCell;
use std::error::Error;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

pub(crate) type BoxedError = Box<dyn Error + Send + Sync>;

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Unfinished,
    Panicked,
    ClosedOnRows,
    Hang,
    WorkerLeft,
    Aborted(Arc<dyn Error + Send + Sync>),
}

/// A queue has ended, and rows may be missing. It comes from [`Receiver::results`](crate::Receiver::results).
///
/// After an [`abort`](crate::Writer::abort), it has that error's text, and the error as its source. A writer
/// that is dropped while this thread still holds it, as by `?`, passes the same reason on.
#[derive(Clone, Debug)]
pub struct Abandoned(Arc<Cause>);

/// The failure that a thread may be passing on.
#[derive(Debug)]
pub(crate) enum Failing {
    /// It has met this error. The reference dies with the error, or with the queue if the error could not hold it.
    With(Weak<Cause>),
    /// An iterator has panicked for this reason.
    Unwinding(Cause),
}

thread_local! {
    static FAILING: RefCell<Option<Failing>> = const { RefCell::new(None) };
}

/// Spares programs that never fail the cost of a thread-local with a destructor.
// Ordering: Relaxed, as a thread needs to see only its own store.
static ANY_HAS_FAILED: AtomicBool = AtomicBool::new(false);

fn set_failing(failing: Option<Failing>) {
    drop(FAILING.try_with(|slot| slot.replace(failing)));
}

#[cfg(feature = "explore")]
pub(crate) fn swap_failing(other: &mut Option<Failing>) {
    FAILING.with_borrow_mut(|failing| std::mem::swap(failing, other));
}

impl Abandoned {
    pub(crate) fn of(cause: Cause) -> Self {
        Self(Arc::new(cause))
    }

    pub(crate) fn reason(&self) -> Cause {
        Cause::clone(&self.0)
    }

    /// The error for a caller who may fail for it.
    pub(super) fn new(cause: Cause) -> Self {
        let cause = Arc::new(cause);
        Cause::may_be_passed_on(&cause);
        Self(cause)
    }

    /// Panics with the reason, unless the thread is panicking already.
    #[cold]
    #[track_caller]
    pub(crate) fn raise(self) {
        if !std::thread::panicking() {
            set_failing(Some(Failing::Unwinding(self.reason())));
            panic!("{self}");
        }
    }
}

impl Cause {
    /// The reason that `error` gives. One that is itself an [`Abandoned`] passes its own on.
    pub(crate) fn of(error: BoxedError) -> Self {
        match error.downcast::<Abandoned>() {
            Ok(abandoned) => abandoned.reason(),
            Err(error) => Self::Aborted(error.into()),
        }
    }

    /// While `cause` lives, it is the reason for any end that this thread abandons.
    pub(super) fn may_be_passed_on(cause: &Arc<Self>) {
        if !std::thread::panicking() {
            ANY_HAS_FAILED.store(true, Relaxed);
            set_failing(Some(Failing::With(Arc::downgrade(cause))));
        }
    }

    /// Why an end is going before its time.
    pub(crate) fn of_this_thread() -> Self {
        let is_panicking = std::thread::panicking();
        let passed_on = FAILING.try_with(|failing| match &*failing.borrow() {
            Some(Failing::With(cause)) => cause.upgrade().as_deref().cloned(),
            Some(Failing::Unwinding(cause)) => is_panicking.then(|| cause.clone()),
            None => None,
        });
        (passed_on.ok().flatten()).unwrap_or(match is_panicking {
            true => Self::Panicked,
            false => Self::Unfinished,
        })
    }

    /// The same for a worker of an ordered stage.
    pub(crate) fn of_a_worker() -> Self {
        match Self::of_this_thread() {
            Self::Unfinished => Self::WorkerLeft,
            cause => cause,
        }
    }

    /// The thread has outlived its panic, whose reason must not be given for a later one.
    #[inline(always)]
    pub(super) fn forget_unwinding() {
        #[cold]
        fn forget() {
            let is_unwinding = |failing: &mut Failing| matches!(failing, Failing::Unwinding(_));
            drop(FAILING.try_with(|failing| failing.borrow_mut().take_if(is_unwinding)));
        }
        if ANY_HAS_FAILED.load(Relaxed) && !std::thread::panicking() {
            forget();
        }
    }
}

impl fmt::Display for Abandoned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the queue was abandoned, so rows may be missing: ")?;
        match &*self.0 {
            Cause::Unfinished => f.write_str("a writer was dropped without `finish`"),
            Cause::Panicked => f.write_str("a thread panicked before it had sent them"),
            Cause::ClosedOnRows => f.write_str("it was closed while a writer held rows"),
            Cause::WorkerLeft => {
                f.write_str("an ordered stage lost its workers before its input ended")
            }
            Cause::Hang => f.write_str("its monitor closed it"),
            Cause::Aborted(error) => fmt::Display::fmt(error, f),
        }
    }
}

impl Error for Abandoned {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &*self.0 {
            Cause::Aborted(error) => Some(&**error),
            _ => None,
        }
    }
}
