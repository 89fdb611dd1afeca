//! The iterators over a queue's buffers. None of them ends in silence where rows may be missing.

use std::iter::FusedIterator;

use super::receiver::{Receiver, Wait};
use crate::buffer::Buffer;
use crate::list::Ending;
use crate::queue::abandoned::Abandoned;
use crate::waiting::observer::{Site, here};

impl<T> Receiver<T> {
    /// The buffers until the queue ends. For rows, add `.flatten()`.
    ///
    /// # Panics
    ///
    /// With the reason, if the queue is abandoned, as a poisoned lock does. After a call of `close` it just
    /// ends. [`results`](Self::results) gives an error instead.
    ///
    /// ```should_panic
    /// let (tx, rx) = forebay::unbounded();
    /// let mut out = tx.into_writer();
    /// out.push(1).unwrap();
    /// drop(out); // without `finish`
    /// let total: u32 = rx.iter().flatten().sum();
    /// ```
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self, UntilEnd::new(here()))
    }

    /// The buffers until none is waiting. At an abandoned end it panics, as [`iter`](Self::iter) does.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self, UntilEnd::new(here()))
    }

    /// The buffers until the queue ends, and then an error if rows may be missing.
    ///
    /// ```
    /// let (tx, rx) = forebay::unbounded();
    /// let mut out = tx.into_writer();
    /// out.push(1).unwrap();
    /// drop(out); // without `finish`
    /// let mut results = rx.results();
    /// assert_eq!(results.next().unwrap().unwrap(), [1]);
    /// assert!(results.next().unwrap().is_err() && results.next().is_none());
    /// ```
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn results(&self) -> Results<'_, T> {
        Results(Some(self), here())
    }

    /// What an iterator or a stream makes of a receive.
    #[inline(always)]
    #[track_caller]
    pub(super) fn item_of<I>(&self, received: Result<I, Option<Ending>>) -> Option<I> {
        if let Err(Some(ending)) = received {
            self.queue.end_iteration(ending);
        }
        received.ok()
    }

    /// The same for one that gives results.
    #[inline(always)]
    pub(super) fn result_of<I>(
        &self,
        received: Result<I, Option<Ending>>,
    ) -> Option<Result<I, Abandoned>> {
        match received {
            Ok(item) => Some(Ok(item)),
            Err(Some(Ending::Abandoned)) => Some(Err(self.queue.abandoned())),
            Err(_) => None,
        }
    }
}

/// An iterator's way through a queue. It stays at the end, though a dropped reader may give rows back after that.
#[derive(Debug)]
struct UntilEnd {
    site: Site,
    has_ended: bool,
}

impl UntilEnd {
    #[inline(always)]
    fn new(site: Site) -> Self {
        let has_ended = false;
        Self { site, has_ended }
    }

    #[inline(always)]
    #[track_caller]
    fn next<T>(&mut self, receiver: &Receiver<T>, wait: &Wait) -> Option<Buffer<T>> {
        // Rows that were given back are never taken at a glance.
        match receiver.take_at_a_glance() {
            Some(buffer) => Some(buffer),
            None if self.has_ended => None,
            None => {
                let received = receiver.receive_with_care(wait, self.site);
                let is_end = match received {
                    // It panics below, unless the thread is unwinding already, and must again at the next call.
                    Err(Some(Ending::Abandoned)) => !std::thread::panicking(),
                    Err(Some(Ending::Clean)) => true,
                    Ok(_) | Err(None) => false,
                };
                let item = receiver.item_of(received);
                self.has_ended = is_end;
                item
            }
        }
    }
}

/// The buffers until the queue ends, from [`Receiver::iter`].
#[derive(Debug)]
pub struct Iter<'a, T>(&'a Receiver<T>, UntilEnd);

/// The buffers until none is waiting, from [`Receiver::try_iter`].
#[derive(Debug)]
pub struct TryIter<'a, T>(&'a Receiver<T>, UntilEnd);

/// The buffers until the queue ends, from a [`Receiver`] by value.
#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>, UntilEnd);

/// The buffers and then any error, from [`Receiver::results`].
#[derive(Debug)]
pub struct Results<'a, T>(Option<&'a Receiver<T>>, Site);

impl<T> Iterator for Iter<'_, T> {
    type Item = Buffer<T>;

    #[inline(always)]
    #[track_caller]
    fn next(&mut self) -> Option<Buffer<T>> {
        self.1.next(self.0, &Wait::ForEver)
    }
}

impl<T> Iterator for TryIter<'_, T> {
    type Item = Buffer<T>;

    #[inline(always)]
    #[track_caller]
    fn next(&mut self) -> Option<Buffer<T>> {
        self.1.next(self.0, &Wait::Not)
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = Buffer<T>;

    #[inline(always)]
    #[track_caller]
    fn next(&mut self) -> Option<Buffer<T>> {
        self.1.next(&self.0, &Wait::ForEver)
    }
}

impl<T> Iterator for Results<'_, T> {
    type Item = Result<Buffer<T>, Abandoned>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let receiver = self.0?;
        let received = receiver.receive(&Wait::ForEver, self.1);
        self.0.take_if(|_| received.is_err());
        receiver.result_of(received)
    }
}

impl<T> FusedIterator for Results<'_, T> {}
impl<T> FusedIterator for Iter<'_, T> {}
impl<T> FusedIterator for IntoIter<T> {}

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = Buffer<T>;
    type IntoIter = Iter<'a, T>;

    #[cfg_attr(feature = "_sites", track_caller)]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = Buffer<T>;
    type IntoIter = IntoIter<T>;

    #[cfg_attr(feature = "_sites", track_caller)]
    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self, UntilEnd::new(here()))
    }
}
