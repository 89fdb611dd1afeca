//! What every wrapped end holds beside the real one.

use forebay::record::{Act, Call, Outcome, Site, Tap};

/// One end's part in a recording. Dropping it is an event.
#[derive(Clone)]
pub(crate) struct End {
    pub(crate) tap: Tap,
    /// `Send` or `Receive`.
    act: Act,
}

/// The sending and the receiving end of a new channel, and the capacity that it has in this run.
#[track_caller]
pub(crate) fn bounded(capacity: usize) -> (End, End, usize) {
    let (tap, planned) = Tap::open("", Some(capacity), 0);
    (
        End::sending(tap),
        End::receiving(tap),
        planned.unwrap_or(capacity),
    )
}

#[track_caller]
pub(crate) fn unbounded() -> (End, End) {
    let (tap, _) = Tap::open("", None, 0);
    (End::sending(tap), End::receiving(tap))
}

impl End {
    pub(crate) const fn sending(tap: Tap) -> Self {
        Self {
            tap,
            act: Act::Send,
        }
    }

    pub(crate) const fn receiving(tap: Tap) -> Self {
        Self {
            tap,
            act: Act::Receive,
        }
    }

    /// Makes a call of the real end, which the calling thread spends its time in.
    #[inline(always)]
    pub(crate) fn run<R: Tells>(&self, site: Site, real: impl FnOnce() -> R) -> R {
        self.run_for(1, site, real)
    }

    /// The same for a call that sends `rows` rows, if it sends.
    #[inline(always)]
    pub(crate) fn run_for<R: Tells>(&self, rows: usize, site: Site, real: impl FnOnce() -> R) -> R {
        if self.tap.is_on() {
            self.run_recorded(rows, site, real)
        } else {
            real()
        }
    }

    #[cold]
    #[inline(never)]
    fn run_recorded<R: Tells>(&self, rows: usize, site: Site, real: impl FnOnce() -> R) -> R {
        let mut call = self.begin(rows, site);
        let result = real();
        result.tell(&mut call, rows);
        result
    }

    /// Begins a call. A sender that the run's plan holds back never returns.
    #[inline(always)]
    pub(crate) fn begin(&self, rows: usize, site: Site) -> Call {
        let call = self.tap.begin(self.act, site);
        if self.is_held_back(rows) {
            loop {
                std::thread::park();
            }
        }
        call
    }

    #[inline(always)]
    pub(crate) fn is_held_back(&self, rows: usize) -> bool {
        self.tap.is_on() && self.act == Act::Send && !self.tap.admits(rows)
    }

    #[cfg(feature = "tokio")]
    #[inline(always)]
    pub(crate) fn call(&self, site: Site) -> Call {
        self.tap.call(self.act, site)
    }
}

impl Drop for End {
    #[inline]
    fn drop(&mut self) {
        match self.act {
            Act::Send => self.tap.note(Act::DropSender, 0),
            _ => self.tap.note(Act::DropReceiver, 0),
        }
    }
}

/// The result of a call, which tells how that ended.
pub trait Tells {
    /// Ends a call that was for `rows` rows.
    fn tell(&self, call: &mut Call, rows: usize);
}

/// An error of a channel.
pub trait Failure {
    /// Whether the other side has gone. If not, the call only came too early.
    fn is_final(&self) -> bool;
}

impl<T, E: Failure> Tells for Result<T, E> {
    #[inline(always)]
    fn tell(&self, call: &mut Call, rows: usize) {
        match self {
            Ok(_) => call.end(Outcome::Done, rows),
            Err(error) if error.is_final() => call.end(Outcome::Ended, rows),
            Err(_) => call.end(Outcome::Missed, 0),
        }
    }
}

/// Implements [`Failure`] for each error, with the pattern of its final form.
macro_rules! failures {
    ($($error:ident $(<$row:ident>)?: $is_final:pat,)*) => {$(
        impl$(<$row>)? crate::end::Failure for $error$(<$row>)? {
            #[inline]
            #[allow(unreachable_patterns)]
            fn is_final(&self) -> bool {
                matches!(self, $is_final)
            }
        }
    )*};
}
pub(crate) use failures;

/// Declares the wrapper of an end. Its field `end` comes first, so that the drop is recorded before
/// it can let the program finish.
macro_rules! wrapper {
    ($name:ident($real:ty)) => {
        pub struct $name<T> {
            end: crate::end::End,
            real: $real,
        }

        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.real.fmt(f)
            }
        }
    };
    ($name:ident($real:ty): Clone) => {
        crate::end::wrapper!($name($real));

        impl<T> Clone for $name<T> {
            #[inline]
            fn clone(&self) -> Self {
                Self {
                    end: self.end.clone(),
                    real: self.real.clone(),
                }
            }
        }
    };
}
pub(crate) use wrapper;

/// Methods that call their namesakes, and are recorded.
macro_rules! recorded {
    ($(fn $name:ident(&self $(, $argument:ident: $type:ty)*) -> $result:ty;)*) => {$(
        #[inline]
        #[track_caller]
        pub fn $name(&self $(, $argument: $type)*) -> $result {
            self.end.run(forebay::record::here(), || self.real.$name($($argument),*))
        }
    )*};
}
pub(crate) use recorded;

/// Methods that only ask, and are not.
#[cfg(any(feature = "crossbeam", feature = "tokio"))]
macro_rules! queries {
    ($($name:ident -> $result:ty),*) => {$(
        #[inline]
        pub fn $name(&self) -> $result {
            self.real.$name()
        }
    )*};
}
#[cfg(any(feature = "crossbeam", feature = "tokio"))]
pub(crate) use queries;
