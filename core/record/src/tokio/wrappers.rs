//! In place of `tokio_stream::wrappers`.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use forebay::record::{Site, here};
use tokio_stream::Stream;
#[allow(
    unused_imports,
    reason = "what else it has depends on tokio-stream's features"
)]
pub use tokio_stream::wrappers::*;

use super::receivers::{Receiver, UnboundedReceiver};

/// Each keeps the place where it was made, since it is polled from inside other crates.
macro_rules! stream {
    ($name:ident($receiver:ident), |$inner:ident| $most:expr) => {
        pub struct $name<T> {
            inner: $receiver<T>,
            site: Site,
        }

        impl<T> $name<T> {
            #[track_caller]
            pub fn new(inner: $receiver<T>) -> Self {
                Self {
                    inner,
                    site: here(),
                }
            }

            pub fn into_inner(self) -> $receiver<T> {
                self.inner
            }

            pub fn close(&mut self) {
                self.inner.close();
            }
        }

        impl<T> Stream for $name<T> {
            type Item = T;

            #[inline]
            fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<T>> {
                let this = self.get_mut();
                this.inner.poll_at(this.site, context)
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                let $inner = &self.inner;
                ($inner.len(), $inner.is_closed().then(|| $most))
            }
        }

        impl<T> AsRef<$receiver<T>> for $name<T> {
            fn as_ref(&self) -> &$receiver<T> {
                &self.inner
            }
        }

        impl<T> AsMut<$receiver<T>> for $name<T> {
            fn as_mut(&mut self) -> &mut $receiver<T> {
                &mut self.inner
            }
        }

        impl<T> From<$receiver<T>> for $name<T> {
            #[track_caller]
            fn from(inner: $receiver<T>) -> Self {
                Self::new(inner)
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("inner", &self.inner)
                    .finish()
            }
        }
    };
}

// A permit that is out may still be used once the channel is closed.
stream!(ReceiverStream(Receiver), |inner| inner.max_capacity()
    - inner.capacity());
stream!(UnboundedReceiverStream(UnboundedReceiver), |inner| inner
    .len());
