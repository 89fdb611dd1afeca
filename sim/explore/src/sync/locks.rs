//! Locks that know who holds them.
//!
//! The value, its guards and its poison are std's. A thread only ever tries that lock, and parks in the run while it
//! cannot have it. Shuttle's own locks tell neither a line nor a holder, and cost several steps' time.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::{self as inner, LockResult, PoisonError, TryLockError, TryLockResult};

use crate::outcome::Ending;
use crate::run::current;
use crate::run::holds::{Access, Hold};

const SHARED: &str = "a lock is held by another run, of this test or of one beside it: make it inside the program, \
    or with `forebay_explore::lazy_static!`, and not in a `static`";

/// It lets go when it is dropped, which is just before std's guard is.
struct Holding(Hold);

impl Drop for Holding {
    fn drop(&mut self) {
        if current::try_with(|_| ()).is_some() {
            current::step(None);
            current::with(|run| run.release(self.0));
        }
    }
}

#[track_caller]
fn attempt<L: ?Sized, G>(
    lock: &L,
    access: Access,
    waits: bool,
    take: impl Fn() -> TryLockResult<G>,
) -> Option<LockResult<(Holding, G)>> {
    let site = Location::caller();
    let hold =
        current::with(|run| run.acquire(std::ptr::from_ref(lock).addr(), access, site, waits))?;
    let taken = match take() {
        Ok(guard) => Ok(guard),
        Err(TryLockError::Poisoned(poisoned)) => Err(poisoned),
        // A `static` lock stays held after a run that hangs, and the next would then seem to hang too.
        Err(TryLockError::WouldBlock) => {
            current::with(|run| run.end(Ending::Refused(SHARED)));
            current::halt()
        }
    };
    Some(map(taken, |guard| (Holding(hold), guard)))
}

#[track_caller]
fn wait<L: ?Sized, G>(
    lock: &L,
    access: Access,
    take: impl Fn() -> TryLockResult<G>,
) -> LockResult<(Holding, G)> {
    current::step(None);
    loop {
        if let Some(taken) = attempt(lock, access, true, &take) {
            return taken;
        }
        current::park(None);
    }
}

/// Keeps the poison.
pub(super) fn map<G, W>(result: LockResult<G>, wrap: impl FnOnce(G) -> W) -> LockResult<W> {
    match result {
        Ok(guard) => Ok(wrap(guard)),
        Err(poisoned) => Err(PoisonError::new(wrap(poisoned.into_inner()))),
    }
}

macro_rules! lock {
    ($lock:ident: $($guard:ident for $access:ident by $wait:ident or $attempt:ident),*) => {
        #[doc = concat!("As [`std::sync::", stringify!($lock), "`].")]
        #[derive(Default)]
        // So a lock that is inside another has an address of its own.
        #[repr(C)]
        pub struct $lock<T: ?Sized> {
            _first: u8,
            inner: inner::$lock<T>,
        }

        impl<T> $lock<T> {
            /// A lock that nobody holds.
            pub const fn new(value: T) -> Self {
                Self { _first: 0, inner: inner::$lock::new(value) }
            }

            /// Its value.
            pub fn into_inner(self) -> LockResult<T> {
                self.inner.into_inner()
            }
        }

        impl<T: ?Sized> $lock<T> {
            $(
                /// Waits for the lock.
                #[track_caller]
                pub fn $wait(&self) -> LockResult<$guard<'_, T>> {
                    let taken = wait(self, Access::$access, || self.inner.$attempt());
                    map(taken, |(_holding, inner)| $guard { _holding, inner, lock: self })
                }

                /// Takes the lock if it can be had at once.
                #[track_caller]
                pub fn $attempt(&self) -> TryLockResult<$guard<'_, T>> {
                    current::step(None);
                    let taken = attempt(self, Access::$access, false, || self.inner.$attempt()).ok_or(TryLockError::WouldBlock)?;
                    Ok(map(taken, |(_holding, inner)| $guard { _holding, inner, lock: self })?)
                }
            )*

            /// Its value, which nobody else can reach.
            pub fn get_mut(&mut self) -> LockResult<&mut T> {
                self.inner.get_mut()
            }

            /// Whether a thread has panicked with it held.
            pub fn is_poisoned(&self) -> bool {
                self.inner.is_poisoned()
            }

            /// Forgets that.
            pub fn clear_poison(&self) {
                self.inner.clear_poison();
            }
        }

        impl<T> From<T> for $lock<T> {
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: ?Sized + fmt::Debug> fmt::Debug for $lock<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.inner.fmt(f)
            }
        }

        $(
            #[doc = concat!("As [`std::sync::", stringify!($guard), "`].")]
            #[must_use = "the lock is let go when this is dropped"]
            pub struct $guard<'a, T: ?Sized> {
                _holding: Holding,
                inner: inner::$guard<'a, T>,
                #[allow(dead_code, reason = "a condition variable needs it of a mutex alone")]
                pub(super) lock: &'a $lock<T>,
            }

            impl<T: ?Sized> Deref for $guard<'_, T> {
                type Target = T;

                fn deref(&self) -> &T {
                    &self.inner
                }
            }

            impl<T: ?Sized + fmt::Debug> fmt::Debug for $guard<'_, T> {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    T::fmt(self, f)
                }
            }

            impl<T: ?Sized + fmt::Display> fmt::Display for $guard<'_, T> {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    T::fmt(self, f)
                }
            }
        )*
    };
}

lock!(Mutex: MutexGuard for Alone by lock or try_lock);
lock!(RwLock: RwLockReadGuard for Shared by read or try_read, RwLockWriteGuard for Alone by write or try_write);

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

impl<T: ?Sized> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}
