//! Stands in for [`std::thread`]. These are shuttle's threads, which also tell where they wait, and keep the time.

use std::fmt;
use std::time::Duration;

use shuttle::thread as inner;
pub use shuttle::thread::{
    AccessError, LocalKey, Result, Thread, ThreadId, current, panicking, yield_now,
};

use crate::outcome::Reason;
use crate::run::current::{self as run, Waiting};
use crate::run::threads;

/// As [`std::thread::spawn`].
#[track_caller]
pub fn spawn<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(work: F) -> JoinHandle<T> {
    Builder::new()
        .spawn(work)
        .expect("shuttle's spawn never fails")
}

/// As [`std::thread::Builder`].
#[derive(Debug, Default)]
#[must_use]
pub struct Builder {
    inner: inner::Builder,
    name: Option<String>,
}

impl Builder {
    /// A thread with no name, and a stack of 2 MiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// Its name, in reports too.
    pub fn name(self, name: String) -> Self {
        Self {
            inner: self.inner.name(name.clone()),
            name: Some(name),
        }
    }

    /// The bytes of its stack.
    pub fn stack_size(self, bytes: usize) -> Self {
        Self {
            inner: self.inner.stack_size(bytes),
            ..self
        }
    }

    /// Starts it.
    #[track_caller]
    pub fn spawn<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(
        self,
        work: F,
    ) -> std::io::Result<JoinHandle<T>> {
        let (inner, number) = threads::spawn("thread", self.name, || {
            self.inner.spawn(|| threads::live(work))
        });
        Ok(JoinHandle {
            inner: inner?,
            number,
        })
    }

    /// Starts it in a scope, where it has the usual stack, and its name only in reports.
    #[track_caller]
    pub fn spawn_scoped<'scope, F: FnOnce() -> T + Send + 'scope, T: Send + 'scope>(
        self,
        scope: &'scope Scope<'scope, '_>,
        work: F,
    ) -> std::io::Result<ScopedJoinHandle<'scope, T>> {
        let (inner, number) = threads::spawn("thread", self.name, || {
            scope.0.spawn(|| threads::live(work))
        });
        Ok(ScopedJoinHandle { inner, number })
    }
}

macro_rules! join_handle {
    ($name:ident $(, $scope:lifetime)?) => {
        #[doc = concat!("As [`std::thread::", stringify!($name), "`].")]
        pub struct $name<$($scope,)? T> {
            inner: inner::$name<$($scope,)? T>,
            number: usize,
        }

        impl<$($scope,)? T> $name<$($scope,)? T> {
            /// Waits for the thread to end. It never fails, since a thread's panic ends the run.
            #[track_caller]
            pub fn join(self) -> Result<T> {
                let _waiting = Waiting::new(Reason::Join(self.number));
                self.inner.join()
            }

            /// The thread.
            pub fn thread(&self) -> &Thread {
                self.inner.thread()
            }

            /// Whether its work has returned.
            pub fn is_finished(&self) -> bool {
                threads::has_ended(self.number)
            }
        }

        impl<$($scope,)? T> fmt::Debug for $name<$($scope,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

join_handle!(JoinHandle);
join_handle!(ScopedJoinHandle, 'scope);

/// As [`std::thread::Scope`].
#[derive(Debug)]
pub struct Scope<'scope, 'env: 'scope>(&'scope inner::Scope<'scope, 'env>);

impl<'scope> Scope<'scope, '_> {
    /// Starts a thread that may borrow from outside the scope.
    #[track_caller]
    pub fn spawn<F: FnOnce() -> T + Send + 'scope, T: Send + 'scope>(
        &'scope self,
        work: F,
    ) -> ScopedJoinHandle<'scope, T> {
        (Builder::new().spawn_scoped(self, work)).expect("shuttle's spawn never fails")
    }
}

/// As [`std::thread::scope`].
#[track_caller]
pub fn scope<'env, F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T, T>(work: F) -> T {
    let _waiting = Waiting::new(Reason::Scope);
    // Only what is leaked can be borrowed for a lifetime that shuttle chooses. It is one word.
    inner::scope(|scope| work(Box::leak(Box::new(Scope(scope)))))
}

/// Sleeps on the [run's clock](crate::time), which costs no real time.
#[track_caller]
pub fn sleep(time: Duration) {
    let _waiting = Waiting::new(Reason::Other("in a sleep"));
    let deadline = run::deadline_after(time);
    // A sleep of no time is a yield.
    run::park(deadline);
    while !run::has_passed(deadline) {
        run::park(deadline);
    }
}

/// As [`std::thread::park`]. It returns only for an `unpark`.
#[track_caller]
pub fn park() {
    park_timeout(Duration::MAX);
}

/// As [`std::thread::park_timeout`], on the [run's clock](crate::time).
#[track_caller]
pub fn park_timeout(time: Duration) {
    let _waiting = Waiting::new(Reason::Other("to be unparked"));
    run::park_for_token(run::deadline_after(time));
}

/// Always four, so that a run is the same on every machine.
pub fn available_parallelism() -> std::io::Result<std::num::NonZero<usize>> {
    Ok(std::num::NonZero::new(4).expect("four is not zero"))
}
