//! Waiting on several queues at once.

use std::cell::Cell;
use std::fmt;
use std::time::{Duration, Instant};

use super::receiver::Receiver;
use super::sender::Sender;
use crate::sync::MODEL;
use crate::waiting::observer::{Act, Call, Outcome, here};
use crate::waiting::thread::{self, Interest};
use crate::waiting::want::Want;

/// As a fraction of 2^32. Steps of the golden ratio spread evenly, even if only every nth is used.
const GOLDEN_STEP: u32 = 0x9e37_79b9;

thread_local! {
    /// How far round its operations this thread's next selection begins, as a fraction of 2^32.
    static NEXT_START: Cell<u32> = const { Cell::new(0) };
}

/// Waits until one of several sends and receives could go ahead.
///
/// It only says which. Follow it with a `try_` call, and wait again if another thread was quicker.
/// So a selection never holds a row. An operation on a queue that has ended is ready for good:
/// [`remove`](Self::remove) it.
///
/// ```
/// use forebay::{Options, Select};
/// let (work, _workers) = forebay::queue::<u32>(Options::new().buffer_len(1).limit(1));
/// let (done, results) = forebay::queue::<u32>(Options::new());
/// work.send([1]).unwrap();
/// done.send([2]).unwrap();
///
/// let mut select = Select::new();
/// let _can_send = select.send(&work, 1);
/// let can_recv = select.recv(&results);
/// assert_eq!(select.ready(), can_recv);
/// assert_eq!(results.try_recv().unwrap(), [2]);
/// ```
#[derive(Default)]
pub struct Select<'a> {
    interests: Vec<Interest<'a>>,
    /// The number of each interest, in rising order.
    numbers: Vec<usize>,
    added: usize,
    biased: bool,
    /// Where the next search begins. The first search decides it.
    first: Option<usize>,
}

impl<'a> Select<'a> {
    /// A selection in which ready operations take turns, so that none starves. A thread's first begins
    /// at its first operation, and later ones at others, so it may be made afresh in a loop.
    pub fn new() -> Self {
        Self::default()
    }

    /// A selection in which the ready operation that was added first wins.
    pub fn new_biased() -> Self {
        Self {
            biased: true,
            ..Self::default()
        }
    }

    /// Adds a receive, and returns its number. Operations are numbered from 0.
    pub fn recv<T>(&mut self, receiver: &'a Receiver<T>) -> usize {
        self.add(receiver.interest())
    }

    /// Adds a send of a buffer of `rows` rows, and returns its number. Under a byte limit each counts
    /// as `size_of::<T>()`, so with a size function use [`send_of`](Self::send_of).
    pub fn send<T>(&mut self, sender: &'a Sender<T>, rows: usize) -> usize {
        self.add_send(sender, rows, || rows.saturating_mul(size_of::<T>()))
    }

    /// Adds a send of these rows as one buffer, and returns its number.
    pub fn send_of<T>(&mut self, sender: &'a Sender<T>, rows: &[T]) -> usize {
        self.add_send(sender, rows.len(), || sender.queue.bytes_of(rows))
    }

    fn add_send<T>(
        &mut self,
        sender: &'a Sender<T>,
        rows: usize,
        bytes: impl FnOnce() -> usize,
    ) -> usize {
        let queue = &*sender.queue;
        let want = queue.load(rows, bytes).want(None);
        self.add(Interest { queue, want })
    }

    fn add(&mut self, interest: Interest<'a>) -> usize {
        self.interests.push(interest);
        self.numbers.push(self.added);
        self.added += 1;
        self.added - 1
    }

    /// Removes an operation, if it is there. The others keep their numbers.
    pub fn remove(&mut self, number: usize) {
        if let Ok(index) = self.numbers.binary_search(&number) {
            self.numbers.remove(index);
            self.interests.remove(index);
        }
    }

    /// Whether there is no operation to wait for.
    pub fn is_empty(&self) -> bool {
        self.interests.is_empty()
    }

    /// Waits until an operation is ready, and returns its number.
    ///
    /// # Panics
    ///
    /// If there is no operation, since that would wait for ever.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn ready(&mut self) -> usize {
        assert!(
            !self.is_empty(),
            "a selection needs an operation to wait for"
        );
        self.ready_until(None)
            .expect("only a deadline cuts a wait short")
    }

    /// The number of an operation that is ready now. This is lock-free.
    pub fn try_ready(&mut self) -> Option<usize> {
        self.begin_somewhere();
        let ready = self.find_ready();
        if ready.is_none() {
            self.interests
                .iter()
                .for_each(|each| each.queue.gave_up(each.want.side()));
        }
        ready.map(|index| self.choose(index))
    }

    /// Like [`ready`](Self::ready), but waits no longer than `timeout`.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn ready_timeout(&mut self, timeout: Duration) -> Option<usize> {
        self.ready_until(thread::now(&self.interests).checked_add(timeout))
    }

    /// Like [`ready`](Self::ready), but waits no later than `deadline`. It looks at least once.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn ready_deadline(&mut self, deadline: Instant) -> Option<usize> {
        self.ready_until(Some(deadline))
    }

    #[cfg_attr(feature = "_sites", track_caller)]
    fn ready_until(&mut self, deadline: Option<Instant>) -> Option<usize> {
        self.begin_somewhere();
        let mut calls = self.calls();
        let wait = || thread::block(&self.interests[..], deadline, || self.find_ready());
        let index = self.find_ready().or_else(wait)?;
        // The caller's own send or receive will stand for it, and the others count as missed.
        calls
            .get_mut(index)
            .into_iter()
            .for_each(|call| call.end(Outcome::Selected));
        Some(self.choose(index))
    }

    /// A call for each operation while calls are observed, and otherwise none.
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    fn calls(&self) -> Vec<Call> {
        let site = here();
        let call = |interest: &Interest<'_>| match interest.want {
            Want::Buffer => interest.queue.observers().begin(Act::Receive, site),
            _ => interest.queue.observers().begin(Act::Send, site),
        };
        match self.interests.first() {
            Some(first) if first.queue.observers().see_calls() => {
                self.interests.iter().map(call).collect()
            }
            _ => Vec::new(),
        }
    }

    fn begin_somewhere(&mut self) {
        if let Some(steering) = thread::steering(&self.interests) {
            steering.step_to_receive();
            if self.first.is_none() && !self.biased {
                self.first = Some(steering.choose(self.interests.len()));
            }
        }
        // A model's threads all share one real thread, and each execution must be like the last.
        if self.first.is_none() && !self.biased && !MODEL {
            let start = NEXT_START.replace(NEXT_START.get().wrapping_add(GOLDEN_STEP));
            self.first =
                Some(((u64::from(start) * self.interests.len() as u64) >> u32::BITS) as usize);
        }
    }

    fn find_ready(&self) -> Option<usize> {
        let first = self.first.unwrap_or(0).min(self.interests.len());
        let mut turn = (first..self.interests.len()).chain(0..first);
        turn.find(|&index| {
            self.interests[index]
                .queue
                .can_go_ahead(self.interests[index].want)
        })
    }

    fn choose(&mut self, index: usize) -> usize {
        if !self.biased {
            self.first = Some(index + 1);
        }
        self.numbers[index]
    }
}

impl fmt::Debug for Select<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Select")
            .field("operations", &self.numbers)
            .finish_non_exhaustive()
    }
}
