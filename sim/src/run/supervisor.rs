//! Starts the threads, listens until the run is over, and joins them.

use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Duration;

use forebay_model::Hang;

use super::forecast::{Forecast, POLL};
use super::plan::{Refusal, Stop};
use super::shared::{Event, Shared};
use super::worker::Worker;

/// Why the threads were halted.
pub(super) struct Heard {
    /// For each thread, whether the monitor found it asleep for ever.
    pub hung: Vec<bool>,
    /// Set if threads were still moving.
    pub stop: Option<Stop>,
    /// Set if they are proved never to stop.
    pub livelock: Option<Box<Hang>>,
    pub elapsed: Duration,
}

pub(super) fn supervise(
    shared: &Shared,
    workers: &mut [Worker],
    listener: Listener,
) -> Result<Heard, Refusal> {
    thread::scope(|scope| {
        let _halt = HaltOnDrop(shared);
        for worker in workers {
            let thread = worker.real_thread();
            (thread.spawn_scoped(scope, || worker.work())).map_err(Refusal::Spawn)?;
        }
        Ok(listener.listen(shared))
    })
}

/// However the supervisor leaves, the threads must return, or joining them would hang.
struct HaltOnDrop<'a>(&'a Shared);

impl Drop for HaltOnDrop<'_> {
    fn drop(&mut self) {
        self.0.halt();
    }
}

pub(super) struct Listener<'a> {
    events: Receiver<Event>,
    forecast: Forecast<'a>,
    finished: Vec<bool>,
    hung: Vec<bool>,
    /// The threads that are neither.
    moving: usize,
}

impl<'a> Listener<'a> {
    pub fn new(threads: usize, events: Receiver<Event>, forecast: Forecast<'a>) -> Self {
        Self {
            events,
            forecast,
            finished: vec![false; threads],
            hung: vec![false; threads],
            moving: threads,
        }
    }

    fn listen(mut self, shared: &Shared) -> Heard {
        let mut stop = None;
        while self.moving > 0 && stop.is_none() {
            stop = match self.events.try_recv() {
                Ok(event) => self.note(event, shared),
                Err(_) => self.forecast.look(shared.moves()).or_else(|| {
                    let event = self.events.recv_timeout(POLL).ok()?;
                    self.note(event, shared)
                }),
            };
        }
        let elapsed = shared.started.elapsed();
        shared.halt();
        Heard {
            hung: self.hung,
            stop,
            livelock: self.forecast.livelock(stop, shared.moves()),
            elapsed,
        }
    }

    fn note(&mut self, event: Event, shared: &Shared) -> Option<Stop> {
        match event {
            Event::Finished(thread) => {
                self.finished[thread] = true;
                self.moving -= 1;
            }
            Event::Hung(threads) => {
                for thread in threads {
                    // A script that has finished may be asleep too, holding an input.
                    if !self.finished[thread] && !std::mem::replace(&mut self.hung[thread], true) {
                        self.moving -= 1;
                        self.forecast.part_has_hung(shared.moves());
                    }
                }
            }
            Event::Spawned(_) | Event::Over => unreachable!("only a service says so"),
            Event::Stop(stop) => return Some(stop),
            // Joining that thread raises the panic again.
            Event::Panicked => return Some(Stop::Interrupted),
        }
        None
    }
}
