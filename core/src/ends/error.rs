//! The errors of sending and receiving. Every failed send hands its rows back.

use std::error::Error;
use std::fmt;
use std::task::Poll;

use crate::buffer::Buffer;
use crate::list::Ending;

/// Defines an error that holds rows. `Debug` leaves them out, so `unwrap` works on any row type.
macro_rules! send_error {
    ($(#[$doc:meta])* $name:ident { $($(#[$why:meta])* $variant:ident, $test:ident, $text:literal;)? }) => {
        send_error! {
            @define $(#[$doc])* $name {
                $($(#[$why])* $variant, $test, $text;)?
                /// The queue is closed, or has no receiver left.
                Disconnected, is_disconnected, "the queue is closed";
                /// The rows must travel together, and are over the size cap.
                TooLarge, is_too_large, "they are over the size cap";
            }
        }
    };
    (@define $(#[$doc:meta])* $name:ident { $($(#[$why:meta])* $variant:ident, $test:ident, $text:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name<T> {
            $($(#[$why])* $variant(Buffer<T>),)*
        }

        impl<T> $name<T> {
            /// The rows that were not sent.
            pub fn into_inner(self) -> Buffer<T> {
                match self {
                    $(Self::$variant(rows))|* => rows,
                }
            }

            $(
                #[doc = concat!("Whether this is [`", stringify!($variant), "`](Self::", stringify!($variant), ").")]
                pub fn $test(&self) -> bool {
                    matches!(self, Self::$variant(_))
                }
            )*
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant(_) => f.write_str(concat!(stringify!($variant), "(..)")),)*
                }
            }
        }

        impl<T> fmt::Display for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant(_) => f.write_str(concat!("rows were not sent: ", $text)),)*
                }
            }
        }

        impl<T> Error for $name<T> {}
    };
}

send_error! {
    /// Why a send that may wait failed.
    SendError {}
}

send_error! {
    /// Why a send that may not wait failed.
    TrySendError {
        /// The rows do not fit under the limit at present.
        Full, is_full, "the queue is full";
    }
}

send_error! {
    /// Why a timed send failed.
    SendTimeoutError {
        /// The rows did not fit under the limit in time.
        Timeout, is_timeout, "the queue stayed full until the deadline";
    }
}

impl<T> SendError<T> {
    /// Hands `rows` back too, after the others.
    pub(crate) fn and(mut self, rows: Buffer<T>) -> Self {
        let (Self::Disconnected(unsent) | Self::TooLarge(unsent)) = &mut self;
        unsent.append(rows);
        self
    }
}

impl<T> From<SendError<T>> for TrySendError<T> {
    fn from(error: SendError<T>) -> Self {
        match error {
            SendError::Disconnected(rows) => Self::Disconnected(rows),
            SendError::TooLarge(rows) => Self::TooLarge(rows),
        }
    }
}

impl<T> From<SendError<T>> for SendTimeoutError<T> {
    fn from(error: SendError<T>) -> Self {
        match error {
            SendError::Disconnected(rows) => Self::Disconnected(rows),
            SendError::TooLarge(rows) => Self::TooLarge(rows),
        }
    }
}

macro_rules! recv_error {
    ($(#[$doc:meta])* $name:ident { $($(#[$why:meta])* $variant:ident, $test:ident, $text:literal;)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        // A narrower error would split a word of the `Buffer` that shares its `Result`, and each
        // move of that would stall the processor.
        #[repr(usize)]
        pub enum $name {
            $($(#[$why])* $variant,)?
            /// The queue is drained, and ended cleanly.
            Disconnected,
            /// The queue is drained and has ended, but rows may be missing: a writer did not
            /// [`finish`](crate::Writer::finish), or a sender panicked.
            /// [`Receiver::abandoned`](crate::Receiver::abandoned) has the reason.
            Abandoned,
        }

        impl $name {
            $(
                #[doc = concat!("Whether this is [`", stringify!($variant), "`](Self::", stringify!($variant), ").")]
                pub fn $test(&self) -> bool {
                    matches!(self, Self::$variant)
                }
            )?

            /// Whether the queue has ended, cleanly or not.
            pub fn is_disconnected(&self) -> bool {
                matches!(self, Self::Disconnected | Self::Abandoned)
            }

            /// Whether this is [`Abandoned`](Self::Abandoned).
            pub fn is_abandoned(&self) -> bool {
                matches!(self, Self::Abandoned)
            }

            /// The error for an ending, or with `None` for a queue that only has no buffer.
            #[inline(always)]
            #[allow(unreachable_patterns)]
            pub(crate) fn of(ending: Option<Ending>) -> Self {
                match ending {
                    Some(Ending::Clean) => Self::Disconnected,
                    Some(Ending::Abandoned) => Self::Abandoned,
                    $(None => Self::$variant,)?
                    None => unreachable!("only a deadline cuts a wait short"),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $text,)?
                    Self::Disconnected => "the queue has ended",
                    Self::Abandoned => "the queue was abandoned, so rows may be missing",
                })
            }
        }

        impl Error for $name {}
    };
}

recv_error! {
    /// Why a receive that may wait failed.
    RecvError {}
}

recv_error! {
    /// Why a receive that may not wait failed.
    TryRecvError {
        /// No buffer is waiting at present.
        Empty, is_empty, "the queue is empty";
    }
}

recv_error! {
    /// Why a timed receive failed.
    RecvTimeoutError {
        /// No buffer came in time.
        Timeout, is_timeout, "the queue stayed empty until the deadline";
    }
}

/// The same result, rebuilt field by field. One that comes from a call would be copied whole, and where it meets
/// that of a fast path, the copy would cost each row a store.
#[inline(always)]
pub(crate) fn in_registers<T>(
    polled: Poll<Result<(), SendError<T>>>,
) -> Poll<Result<(), SendError<T>>> {
    Poll::Ready(match std::task::ready!(polled) {
        Ok(()) => Ok(()),
        Err(SendError::Disconnected(rows)) => Err(SendError::Disconnected(rows)),
        Err(SendError::TooLarge(rows)) => Err(SendError::TooLarge(rows)),
    })
}
