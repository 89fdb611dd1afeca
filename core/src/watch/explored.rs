//! How a queue finds the explorer that is to steer it.

use std::cell::Cell;
use std::panic::Location;

use crate::queue::abandoned::{Failing, swap_failing};
use crate::waiting::observer::{Observers, Steering};

/// Gives the steering for a queue that has this name, or an empty one, and is being made at this place.
type Explorer = fn(&str, &'static Location<'static>) -> Box<dyn Steering>;

thread_local! {
    static EXPLORER: Cell<Option<Explorer>> = const { Cell::new(None) };
    /// Which explored thread is running on this one.
    pub(super) static NUMBER: Cell<usize> = const { Cell::new(0) };
}

/// What the queues keep for a thread. Explored threads share one of the system's, so each brings its own.
#[derive(Debug)]
pub struct ThreadState {
    number: usize,
    failing: Option<Failing>,
}

impl ThreadState {
    /// That of a new thread, whose `number` no other has.
    pub fn new(number: usize) -> Self {
        Self {
            number,
            failing: None,
        }
    }

    /// Changes places with the state of the calling thread.
    pub fn swap(&mut self) {
        self.number = NUMBER.replace(self.number);
        swap_failing(&mut self.failing);
    }
}

/// Puts the queues that the calling thread makes from now on under `explorer`. No other queue changes.
pub fn explore_this_thread(explorer: Explorer) {
    EXPLORER.set(Some(explorer));
}

#[track_caller]
pub(crate) fn steer(observers: &mut Observers) {
    if let Some(explorer) = EXPLORER.get() {
        observers.steer_by(explorer(&observers.name, Location::caller()));
    }
}
