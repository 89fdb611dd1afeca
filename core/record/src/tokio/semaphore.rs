//! The semaphore, recorded as a channel that holds the permits which are out.

use std::fmt;
use std::sync::{Arc, OnceLock};

use forebay::record::{Act, Sort, Tap};
use tokio::sync::{self as real, AcquireError, TryAcquireError};

use super::call::{Held, take, taking};
use crate::end::failures;

failures! {
    AcquireError: _,
    TryAcquireError: Self::Closed,
}

pub struct Semaphore {
    tap: Tap,
    permits: usize,
    /// Owned permits need it in an `Arc` of its own, which `const_new` cannot make.
    real: OnceLock<Arc<real::Semaphore>>,
}

#[must_use]
pub struct SemaphorePermit<'a> {
    held: Held,
    real: real::SemaphorePermit<'a>,
}

#[must_use]
pub struct OwnedSemaphorePermit {
    held: Held,
    real: real::OwnedSemaphorePermit,
    semaphore: Arc<Semaphore>,
}

impl Semaphore {
    pub const MAX_PERMITS: usize = real::Semaphore::MAX_PERMITS;

    #[track_caller]
    pub fn new(permits: usize) -> Self {
        let (tap, planned) = Tap::open_as(Sort::Semaphore, "", Some(permits), 0);
        let real = Arc::new(real::Semaphore::new(planned.unwrap_or(permits))).into();
        Self { tap, permits, real }
    }

    /// One that is made so is not recorded.
    pub const fn const_new(permits: usize) -> Self {
        Self {
            tap: Tap::OFF,
            permits,
            real: OnceLock::new(),
        }
    }

    fn real(&self) -> &Arc<real::Semaphore> {
        self.real
            .get_or_init(|| Arc::new(real::Semaphore::new(self.permits)))
    }

    fn held(&self, permits: usize) -> Held {
        Held {
            tap: self.tap,
            permits,
        }
    }

    fn permit<'a>(&self, real: real::SemaphorePermit<'a>) -> SemaphorePermit<'a> {
        SemaphorePermit {
            held: self.held(real.num_permits()),
            real,
        }
    }

    fn owned(self: Arc<Self>, real: real::OwnedSemaphorePermit) -> OwnedSemaphorePermit {
        OwnedSemaphorePermit {
            held: self.held(real.num_permits()),
            real,
            semaphore: self,
        }
    }

    pub fn available_permits(&self) -> usize {
        self.real().available_permits()
    }

    pub fn add_permits(&self, permits: usize) {
        drop(self.held(permits));
        self.real().add_permits(permits);
    }

    pub fn forget_permits(&self, permits: usize) -> usize {
        let forgotten = self.real().forget_permits(permits);
        self.tap.note(Act::Send, forgotten);
        forgotten
    }

    pub fn close(&self) {
        self.real().close();
    }

    pub fn is_closed(&self) -> bool {
        self.real().is_closed()
    }

    #[track_caller]
    pub fn acquire(&self) -> impl Future<Output = Result<SemaphorePermit<'_>, AcquireError>> {
        self.acquire_many(1)
    }

    #[track_caller]
    pub fn acquire_many(
        &self,
        permits: u32,
    ) -> impl Future<Output = Result<SemaphorePermit<'_>, AcquireError>> {
        let taken = taking(
            self.tap,
            Act::Send,
            permits as usize,
            self.real().acquire_many(permits),
        );
        async move { taken.await.map(|real| self.permit(real)) }
    }

    #[track_caller]
    pub fn try_acquire(&self) -> Result<SemaphorePermit<'_>, TryAcquireError> {
        self.try_acquire_many(1)
    }

    #[track_caller]
    pub fn try_acquire_many(&self, permits: u32) -> Result<SemaphorePermit<'_>, TryAcquireError> {
        let real = || self.real().try_acquire_many(permits);
        take(self.tap, Act::Send, permits as usize, real).map(|real| self.permit(real))
    }

    #[track_caller]
    pub fn acquire_owned(
        self: Arc<Self>,
    ) -> impl Future<Output = Result<OwnedSemaphorePermit, AcquireError>> {
        self.acquire_many_owned(1)
    }

    #[track_caller]
    pub fn acquire_many_owned(
        self: Arc<Self>,
        permits: u32,
    ) -> impl Future<Output = Result<OwnedSemaphorePermit, AcquireError>> {
        let real = Arc::clone(self.real()).acquire_many_owned(permits);
        let taken = taking(self.tap, Act::Send, permits as usize, real);
        async move { taken.await.map(|real| self.owned(real)) }
    }

    #[track_caller]
    pub fn try_acquire_owned(self: Arc<Self>) -> Result<OwnedSemaphorePermit, TryAcquireError> {
        self.try_acquire_many_owned(1)
    }

    #[track_caller]
    pub fn try_acquire_many_owned(
        self: Arc<Self>,
        permits: u32,
    ) -> Result<OwnedSemaphorePermit, TryAcquireError> {
        let real = || Arc::clone(self.real()).try_acquire_many_owned(permits);
        take(self.tap, Act::Send, permits as usize, real).map(|real| self.owned(real))
    }
}

impl fmt::Debug for Semaphore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real().fmt(f)
    }
}

/// What both kinds of permit have. The fields are those that a part shares with the whole.
macro_rules! permit {
    ($name:ty $(, $shared:ident)?) => {
        impl $name {
            pub fn forget(mut self) {
                self.held.permits = 0;
                self.real.forget();
            }

            #[track_caller]
            pub fn merge(&mut self, mut other: Self) {
                self.real.merge(other.real);
                self.held.permits += std::mem::take(&mut other.held.permits);
            }

            pub fn split(&mut self, permits: usize) -> Option<Self> {
                let real = self.real.split(permits)?;
                self.held.permits -= permits;
                let held = Held { tap: self.held.tap, permits };
                Some(Self { held, real, $($shared: self.$shared.clone())? })
            }

            pub fn num_permits(&self) -> usize {
                self.real.num_permits()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.real.fmt(f)
            }
        }
    };
}

permit!(SemaphorePermit<'_>);
permit!(OwnedSemaphorePermit, semaphore);

impl OwnedSemaphorePermit {
    pub fn semaphore(&self) -> &Arc<Semaphore> {
        &self.semaphore
    }
}
