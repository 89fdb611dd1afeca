//! The receiving ends.

use std::fmt;
use std::task::{Context, Poll};

use forebay::record::{Call, Site, here};
use real::error::TryRecvError;
use tokio::sync::mpsc as real;

use super::call::{poll, recorded};
use crate::end::{End, queries};

macro_rules! receiver {
    ($name:ident) => {
        pub struct $name<T> {
            polled: Option<Call>,
            end: End,
            real: real::$name<T>,
        }

        impl<T> $name<T> {
            pub(super) fn new(end: End, real: real::$name<T>) -> Self {
                Self { polled: None, end, real }
            }

            #[inline]
            #[track_caller]
            pub fn recv(&mut self) -> impl Future<Output = Option<T>> {
                recorded(&self.end, 1, self.real.recv())
            }

            #[inline]
            #[track_caller]
            pub fn recv_many(&mut self, buffer: &mut Vec<T>, limit: usize) -> impl Future<Output = usize> {
                recorded(&self.end, limit, self.real.recv_many(buffer, limit))
            }

            #[inline]
            #[track_caller]
            pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
                self.end.run(here(), || self.real.try_recv())
            }

            #[track_caller]
            pub fn blocking_recv(&mut self) -> Option<T> {
                self.end.run(here(), || self.real.blocking_recv())
            }

            #[track_caller]
            pub fn blocking_recv_many(&mut self, buffer: &mut Vec<T>, limit: usize) -> usize {
                self.end.run_for(limit, here(), || self.real.blocking_recv_many(buffer, limit))
            }

            #[inline]
            #[track_caller]
            pub fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Option<T>> {
                self.poll_at(here(), context)
            }

            #[inline]
            pub(super) fn poll_at(&mut self, site: Site, context: &mut Context<'_>) -> Poll<Option<T>> {
                poll((&self.end, site), &mut self.polled, 1, || self.real.poll_recv(context))
            }

            #[inline]
            #[track_caller]
            pub fn poll_recv_many(&mut self, context: &mut Context<'_>, buffer: &mut Vec<T>, limit: usize) -> Poll<usize> {
                poll((&self.end, here()), &mut self.polled, limit, || self.real.poll_recv_many(context, buffer, limit))
            }

            pub fn close(&mut self) {
                self.real.close();
            }

            queries!(is_closed -> bool, is_empty -> bool, len -> usize);
            queries!(sender_strong_count -> usize, sender_weak_count -> usize);
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.real.fmt(f)
            }
        }
    };
}

receiver!(Receiver);
receiver!(UnboundedReceiver);

impl<T> Receiver<T> {
    queries!(capacity -> usize, max_capacity -> usize);
}
