//! A queue's calls, as they appear in a recording.

use super::record::{self, Call, Tap};
use crate::queue::options::Options;
use crate::waiting::observer::{Act, ObservedCall, Observer, Observers, Outcome, Site};
use crate::waiting::want::Side;

struct Recorded(Tap);

/// If a recording is being made, adds its observer, and sets the limit that the queue is to have in this run.
#[track_caller]
pub(crate) fn record(options: &mut Options, observers: &mut Observers) {
    if options.fair || options.byte_limit != 0 {
        Tap::refuse();
    }
    let asked = (options.limit != 0).then_some(options.limit);
    let (tap, limit) = Tap::open(&observers.name, asked, options.buffer_len);
    if tap.is_on() {
        options.limit = limit.unwrap_or(0);
        observers.add(Recorded(tap));
    }
}

impl Observer for Recorded {
    fn sees_calls(&self) -> bool {
        true
    }

    fn call(&self, act: Act, site: Site) -> Option<Box<dyn ObservedCall>> {
        let act = match act {
            Act::Send => record::Act::SendBuffer,
            Act::Push => record::Act::Send,
            Act::Flush => record::Act::Flush,
            Act::Receive => record::Act::Receive,
        };
        Some(Box::new(self.0.call(act, site)))
    }

    fn cut(&self, rows: usize) {
        self.0.note(record::Act::Cut, rows);
    }

    fn admits(&self, rows: usize) -> bool {
        self.0.admits(rows)
    }

    fn end_is_dropping(&self, side: Side) {
        match side {
            Side::Receivers => self.0.note(record::Act::DropReceiver, 0),
            _ => self.0.note(record::Act::DropSender, 0),
        }
    }
}

impl ObservedCall for Call {
    fn begin(&mut self) {
        Call::begin(self);
    }

    fn end(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Done(rows) => Call::end(self, record::Outcome::Done, rows),
            Outcome::Ended(rows) => Call::end(self, record::Outcome::Ended, rows),
            Outcome::Selected => self.forget(),
        }
    }
}
