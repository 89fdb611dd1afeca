//! Locks that know who holds them.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

use shuttle::sync as inner;

use crate::outcome::{Ending, Reason, Site};
use crate::run::current::{self, Waiting};

const SHARED: &str = "a lock is held by another run, of this test or of one beside it: make it inside the program, \
    or with `forebay_explore::lazy_static!`, and not in a `static`";

/// The run in which a lock is held or wanted, or zero. A `static` one stays held after a run that hangs, and the
/// next would then seem to hang too.
#[derive(Debug, Default)]
struct Owner(AtomicU64);

/// A thread's claim on a lock, from when it asks until it lets go.
struct Claim<'a> {
    owner: &'a Owner,
    /// What the run has noted, once the lock is taken.
    held: Option<(usize, usize, Site)>,
}

/// The lower bits of an [`Owner`] count the claims.
const CLAIM_BITS: u32 = 20;

impl Owner {
    const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    #[track_caller]
    fn claim(&self) -> Claim<'_> {
        let run = current::with(|run| run.id);
        let add = |old: u64| match old % (1 << CLAIM_BITS) {
            0 => Some(run << CLAIM_BITS | 1),
            _ => (old >> CLAIM_BITS == run).then_some(old + 1),
        };
        // Ordering: pairs with the end of a claim, so that tests which take turns at a `static` see what each other did.
        if self.0.fetch_update(Acquire, Relaxed, add).is_err() {
            current::with(|run| run.end(Ending::Refused(SHARED)));
            current::halt();
        }
        Claim {
            owner: self,
            held: None,
        }
    }

    #[track_caller]
    fn wait<'a, G, W>(
        &'a self,
        take: impl FnOnce() -> LockResult<G>,
        wrap: impl FnOnce(G, Claim<'a>) -> W,
    ) -> LockResult<W> {
        let (claim, site) = (self.claim(), Location::caller());
        let _waiting = Waiting::at(site, Reason::Lock(None), self.address());
        map(take(), |guard| wrap(guard, claim.taken_at(site)))
    }

    #[track_caller]
    fn attempt<'a, G, W>(
        &'a self,
        take: impl FnOnce() -> TryLockResult<G>,
        wrap: impl FnOnce(G, Claim<'a>) -> W,
    ) -> TryLockResult<W> {
        let (claim, site) = (self.claim(), Location::caller());
        let taken = match take() {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Err(poisoned),
            Err(TryLockError::WouldBlock) => return Err(TryLockError::WouldBlock),
        };
        Ok(map(taken, |guard| wrap(guard, claim.taken_at(site)))?)
    }
}

impl Claim<'_> {
    fn taken_at(mut self, site: Site) -> Self {
        current::with(|run| {
            run.holders
                .push(*self.held.insert((self.owner.address(), run.current, site)))
        });
        self
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        current::try_with(|run| {
            let is_this = |held: &(usize, usize, Site)| {
                self.held
                    .is_some_and(|own| (own.0, own.1) == (held.0, held.1))
            };
            run.holders
                .iter()
                .rposition(is_this)
                .map(|index| run.holders.remove(index))
        });
        // Ordering: see `Owner::claim`.
        self.owner.0.fetch_sub(1, Release);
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
    ($lock:ident: $($guard:ident by $wait:ident or $attempt:ident),*) => {
        #[doc = concat!("As [`std::sync::", stringify!($lock), "`].")]
        #[derive(Default)]
        pub struct $lock<T: ?Sized> {
            owner: Owner,
            inner: inner::$lock<T>,
        }

        impl<T> $lock<T> {
            /// A lock that nobody holds.
            pub const fn new(value: T) -> Self {
                Self { owner: Owner::new(), inner: inner::$lock::new(value) }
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
                    self.owner.wait(|| self.inner.$wait(), |inner, _claim| $guard { inner, _claim, lock: self })
                }

                /// Takes the lock if it can be had at once.
                #[track_caller]
                pub fn $attempt(&self) -> TryLockResult<$guard<'_, T>> {
                    self.owner.attempt(|| self.inner.$attempt(), |inner, _claim| $guard { inner, _claim, lock: self })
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
                inner: inner::$guard<'a, T>,
                _claim: Claim<'a>,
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

lock!(Mutex: MutexGuard by lock or try_lock);
lock!(RwLock: RwLockReadGuard by read or try_read, RwLockWriteGuard by write or try_write);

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
