//! The hooks that a channel calls. Outside a recording, each costs one test of a word.

use std::num::NonZeroU32;
use std::panic::Location;

use super::actors::Ticket;
use super::format::{Act, Outcome, Sort, given_up};
use super::recorder::{self, Event};
pub use super::site::Site;

#[inline]
#[track_caller]
pub fn here() -> Site {
    Location::caller()
}

/// A channel's place in the recording, if there is one.
#[derive(Clone, Copy, Debug)]
pub struct Tap(Option<NonZeroU32>);

impl Tap {
    pub const OFF: Self = Self(None);

    /// Gives up the recording, for a queue that it cannot describe.
    pub fn refuse() {
        recorder::with(|recorder| {
            recorder.give_up(given_up::FOR_AN_OPTION);
            Some(())
        });
    }

    /// Notes a new channel, and gives the capacity that it is to have in this run. `buffer_len` is
    /// 0 unless it is Forebay's own queue.
    #[track_caller]
    pub fn open(name: &str, capacity: Option<usize>, buffer_len: usize) -> (Self, Option<usize>) {
        Self::open_as(Sort::Channel, name, capacity, buffer_len)
    }

    /// The same for whatever else is recorded as a channel.
    #[track_caller]
    pub fn open_as(
        sort: Sort,
        name: &str,
        capacity: Option<usize>,
        buffer_len: usize,
    ) -> (Self, Option<usize>) {
        let site = here();
        match recorder::with(|recorder| recorder.open((site, sort), name, capacity, buffer_len)) {
            Some((channel, planned)) => (Self(NonZeroU32::new(channel)), planned),
            None => (Self::OFF, capacity),
        }
    }

    #[inline(always)]
    pub fn is_on(self) -> bool {
        self.0.is_some()
    }

    /// A call that has yet to begin, as a future has before its first poll.
    #[inline(always)]
    pub fn call(self, act: Act, site: Site) -> Call {
        Call {
            tap: self,
            act,
            site,
            ticket: None,
        }
    }

    #[inline(always)]
    pub fn begin(self, act: Act, site: Site) -> Call {
        let mut call = self.call(act, site);
        call.begin();
        call
    }

    /// Notes what takes no time, and has no place of its own in the source.
    #[inline(always)]
    pub fn note(self, act: Act, rows: usize) {
        if let Some(channel) = self.0 {
            finish(
                Event::new(channel.get(), act, Outcome::Done, rows, None),
                None,
            );
        }
    }

    /// Whether the run's plan lets these rows be sent. Once it does not, it never does again.
    #[inline(always)]
    pub fn admits(self, rows: usize) -> bool {
        self.0.is_none_or(|channel| admits(channel.get(), rows))
    }
}

/// A send or a receive. Dropped before its end, it is noted as missed.
#[derive(Debug)]
pub struct Call {
    tap: Tap,
    act: Act,
    site: Site,
    ticket: Option<Ticket>,
}

impl Call {
    pub fn is_on(&self) -> bool {
        self.tap.is_on()
    }

    /// From now on the caller counts as waiting in it.
    #[inline(always)]
    pub fn begin(&mut self) {
        if let (Some(channel), None) = (self.tap.0, self.ticket) {
            self.ticket = begin(self.event(channel, Outcome::Missed, 0));
        }
    }

    #[inline(always)]
    pub fn end(&mut self, outcome: Outcome, rows: usize) {
        if let Some(channel) = self.tap.0.take() {
            finish(self.event(channel, outcome, rows), self.ticket);
        }
    }

    /// Ends it with no event, where it only found that another call would succeed.
    #[inline(always)]
    pub fn forget(&mut self) {
        if let (Some(channel), Some(ticket)) = (self.tap.0.take(), self.ticket) {
            recorder::with(|recorder| recorder.forget(channel.get(), self.act, ticket));
        }
    }

    #[inline(always)]
    fn event(&self, channel: NonZeroU32, outcome: Outcome, rows: usize) -> Event {
        Event::new(channel.get(), self.act, outcome, rows, Some(self.site))
    }
}

impl Drop for Call {
    #[inline(always)]
    fn drop(&mut self) {
        self.end(Outcome::Missed, 0);
    }
}

#[cold]
fn begin(event: Event) -> Option<Ticket> {
    recorder::with(|recorder| recorder.begin(event))
}

#[cold]
fn finish(event: Event, ticket: Option<Ticket>) {
    recorder::with(|recorder| recorder.finish(event, ticket));
}

#[cold]
fn admits(channel: u32, rows: usize) -> bool {
    recorder::with(|recorder| Some(recorder.admits(channel, rows))).unwrap_or(true)
}
