//! The mutex, recorded as a semaphore with one permit.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock, PoisonError};

use forebay::record::{Act, Outcome, Sort, Tap, here};
use tokio::sync::{self as real, TryLockError};

use super::call::{Held, take};
use crate::end::Failure;

impl Failure for TryLockError {
    fn is_final(&self) -> bool {
        false
    }
}

/// Unlike tokio's, it holds only a sized value.
pub struct Mutex<T> {
    tap: Tap,
    /// Owned guards need it in an `Arc` of its own, which `const_new` cannot make.
    real: OnceLock<Arc<real::Mutex<T>>>,
    /// The value until then.
    first: std::sync::Mutex<Option<T>>,
}

const UNSHARED: &str = "each owned guard keeps the wrapper too";

impl<T> Mutex<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        let mut mutex = Self::const_new(value);
        mutex.tap = Tap::open_as(Sort::Lock, "", Some(1), 0).0;
        mutex
    }

    /// One that is made so is not recorded.
    pub const fn const_new(value: T) -> Self {
        Self {
            tap: Tap::OFF,
            real: OnceLock::new(),
            first: std::sync::Mutex::new(Some(value)),
        }
    }

    fn real(&self) -> &Arc<real::Mutex<T>> {
        self.real.get_or_init(|| {
            let first = self
                .first
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .take();
            Arc::new(real::Mutex::new(first.expect("it is taken only here")))
        })
    }

    fn held(&self) -> Held {
        Held {
            tap: self.tap,
            permits: 1,
        }
    }

    fn guard<'a>(&'a self, real: real::MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        MutexGuard {
            held: self.held(),
            real,
            mutex: self,
        }
    }

    fn owned(self: Arc<Self>, real: real::OwnedMutexGuard<T>) -> OwnedMutexGuard<T> {
        OwnedMutexGuard {
            held: self.held(),
            real,
            mutex: self,
        }
    }

    #[track_caller]
    pub fn lock(&self) -> impl Future<Output = MutexGuard<'_, T>> {
        let mut call = self.tap.call(Act::Send, here());
        async move {
            call.begin();
            let real = self.real().lock().await;
            call.end(Outcome::Done, 1);
            self.guard(real)
        }
    }

    #[track_caller]
    pub fn lock_owned(self: Arc<Self>) -> impl Future<Output = OwnedMutexGuard<T>> {
        let mut call = self.tap.call(Act::Send, here());
        async move {
            call.begin();
            let real = Arc::clone(self.real()).lock_owned().await;
            call.end(Outcome::Done, 1);
            self.owned(real)
        }
    }

    #[track_caller]
    pub fn blocking_lock(&self) -> MutexGuard<'_, T> {
        let mut call = self.tap.begin(Act::Send, here());
        let real = self.real().blocking_lock();
        call.end(Outcome::Done, 1);
        self.guard(real)
    }

    #[track_caller]
    pub fn blocking_lock_owned(self: Arc<Self>) -> OwnedMutexGuard<T> {
        let mut call = self.tap.begin(Act::Send, here());
        let real = Arc::clone(self.real()).blocking_lock_owned();
        call.end(Outcome::Done, 1);
        self.owned(real)
    }

    #[track_caller]
    pub fn try_lock(&self) -> Result<MutexGuard<'_, T>, TryLockError> {
        take(self.tap, Act::Send, 1, || self.real().try_lock()).map(|real| self.guard(real))
    }

    #[track_caller]
    pub fn try_lock_owned(self: Arc<Self>) -> Result<OwnedMutexGuard<T>, TryLockError> {
        let real = || Arc::clone(self.real()).try_lock_owned();
        take(self.tap, Act::Send, 1, real).map(|real| self.owned(real))
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.real();
        self.real
            .get_mut()
            .and_then(Arc::get_mut)
            .expect(UNSHARED)
            .get_mut()
    }

    pub fn into_inner(self) -> T {
        self.real();
        self.real
            .into_inner()
            .and_then(Arc::into_inner)
            .expect(UNSHARED)
            .into_inner()
    }
}

impl<T> From<T> for Mutex<T> {
    #[track_caller]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Default> Default for Mutex<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: fmt::Debug> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real().fmt(f)
    }
}

/// Declares a guard of a `$value`, and the guard that mapping it to a `Part` gives. The release is
/// recorded before the real one, and the field `mutex` goes last.
macro_rules! guard {
    (
        $name:ident [$($declared:tt)*] [$($named:tt)*] of $value:ident $(in $mutex:ty)?,
        to $mapped:ident [$($part:tt)*] $(keeping $kept:ident)?
    ) => {
        #[must_use = "if unused the Mutex will immediately unlock"]
        pub struct $name<$($declared)*> {
            held: Held,
            real: real::$name<$($named)*>,
            $(mutex: $mutex,)?
        }

        impl<$($declared)*> $name<$($named)*> {
            pub fn map<Part, F>(this: Self, part: F) -> $mapped<$($part)*>
            where
                F: FnOnce(&mut $value) -> &mut Part,
            {
                let real = real::$name::map(this.real, part);
                $mapped { held: this.held, real, $($kept: this.$kept)? }
            }

            pub fn try_map<Part, F>(this: Self, part: F) -> Result<$mapped<$($part)*>, Self>
            where
                F: FnOnce(&mut $value) -> Option<&mut Part>,
            {
                match real::$name::try_map(this.real, part) {
                    Ok(real) => Ok($mapped { held: this.held, real, $($kept: this.$kept)? }),
                    Err(real) => Err(Self { real, ..this }),
                }
            }
        }

        impl<$($declared)*> Deref for $name<$($named)*> {
            type Target = $value;

            fn deref(&self) -> &$value {
                &self.real
            }
        }

        impl<$($declared)*> DerefMut for $name<$($named)*> {
            fn deref_mut(&mut self) -> &mut $value {
                &mut self.real
            }
        }

        impl<$($declared)*> fmt::Debug for $name<$($named)*> where $value: fmt::Debug {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&**self, f)
            }
        }

        impl<$($declared)*> fmt::Display for $name<$($named)*> where $value: fmt::Display {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&**self, f)
            }
        }
    };
}

guard!(MutexGuard ['a, T] ['a, T] of T in &'a Mutex<T>, to MappedMutexGuard ['a, Part]);
guard!(MappedMutexGuard ['a, T: ?Sized] ['a, T] of T, to MappedMutexGuard ['a, Part]);
guard!(OwnedMutexGuard [T] [T] of T in Arc<Mutex<T>>, to OwnedMappedMutexGuard [T, Part] keeping mutex);
guard!(OwnedMappedMutexGuard [T, U: ?Sized] [T, U] of U in Arc<Mutex<T>>, to OwnedMappedMutexGuard [T, Part] keeping mutex);

impl<'a, T> MutexGuard<'a, T> {
    pub fn mutex(this: &Self) -> &'a Mutex<T> {
        this.mutex
    }
}

impl<T> OwnedMutexGuard<T> {
    pub fn mutex(this: &Self) -> &Arc<Mutex<T>> {
        &this.mutex
    }
}
