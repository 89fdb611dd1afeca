//! Starts the threads, listens until the run is over, and joins them.

use std::ops::ControlFlow;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use forebay_engine::{Budget, Verdict, check_with};
use forebay_model::graph::Shape;
use forebay_model::{Activity, Cause, Hang, Process};

use super::outcome::Stop;
use super::plan::{Plan, Refusal};
use super::shared::{Event, Shared};
use super::turns::moves_to_follow;
use super::worker::Worker;

const STACK_BYTES: usize = 256 << 10;
/// How often the moves are counted. No hang is found by it.
const POLL: Duration = Duration::from_millis(10);
/// Once a part is known to hang, the rest has this long to finish or to join it.
const GRACE: Duration = Duration::from_secs(5);
const GRACE_MOVES: u64 = 200_000;
/// After this many moves, the simulator is asked whether a run that could go on for ever will.
const MOVES_BEFORE_ASKING: u64 = 50_000;
const STEPS_FOR_ASKING: u64 = 5_000_000;

/// What is known of where the run is going.
enum Outlook {
    /// It finishes, or all of it comes to rest.
    Ends,
    /// It has hung once it has made this many moves.
    Hangs(u64, Box<Hang>),
    NotAsked,
    Open,
}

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
    process: &Process,
    shared: &Shared,
    workers: &mut [Worker],
    listener: Listener,
) -> Result<Heard, Refusal> {
    thread::scope(|scope| {
        let _halt = HaltOnDrop(shared);
        for worker in workers {
            let name = process.nodes()[worker.ports.node].name.replace('\0', " ");
            let thread = thread::Builder::new().name(name).stack_size(STACK_BYTES);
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
    process: &'a Process,
    events: Receiver<Event>,
    progress: &'a mut dyn FnMut(u64) -> ControlFlow<()>,
    most_moves: u64,
    outlook: Outlook,
    finished: Vec<bool>,
    hung: Vec<bool>,
    /// The threads that are neither.
    moving: usize,
    /// When the first hang was reported, and after how many moves.
    hung_since: Option<(Instant, u64)>,
}

impl<'a> Listener<'a> {
    /// `foretold` is where the witness ends, if one is followed.
    pub fn new(
        process: &'a Process,
        plan: &Plan,
        foretold: Option<Hang>,
        events: Receiver<Event>,
        progress: &'a mut dyn FnMut(u64) -> ControlFlow<()>,
    ) -> Self {
        let outlook = match foretold {
            Some(hang) => Outlook::Hangs(moves_to_follow(&hang.witness) as u64, Box::new(hang)),
            None if Shape::new(process).always_stops => Outlook::Ends,
            None => Outlook::NotAsked,
        };
        let threads = (process.nodes().iter())
            .map(|node| node.threads as usize)
            .sum();
        Self {
            process,
            events,
            progress,
            most_moves: plan.most_moves,
            outlook,
            finished: vec![false; threads],
            hung: vec![false; threads],
            moving: threads,
            hung_since: None,
        }
    }

    fn listen(mut self, shared: &Shared) -> Heard {
        let mut stop = None;
        while self.moving > 0 && stop.is_none() {
            stop = match self.events.try_recv() {
                Ok(event) => self.note(event, shared),
                Err(_) => self.look(shared.moves()).or_else(|| {
                    let event = self.events.recv_timeout(POLL).ok()?;
                    self.note(event, shared)
                }),
            };
        }
        let elapsed = shared.started.elapsed();
        shared.halt();
        if stop == Some(Stop::Rows) {
            self.ask();
        }
        let livelock = match self.outlook {
            Outlook::Hangs(after, hang) if hang.cause == Cause::Livelock => {
                (stop.is_some() && shared.moves() >= after).then_some(hang)
            }
            _ => None,
        };
        Heard {
            hung: self.hung,
            stop,
            livelock,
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
                        (self.hung_since).get_or_insert_with(|| (Instant::now(), shared.moves()));
                    }
                }
            }
            Event::OutOfRoom => return Some(Stop::Rows),
            // Joining that thread raises the panic again.
            Event::Panicked => return Some(Stop::Interrupted),
        }
        None
    }

    /// Whether to stop threads that are still moving.
    fn look(&mut self, moves: u64) -> Option<Stop> {
        if (self.progress)(moves).is_break() {
            return Some(Stop::Interrupted);
        }
        if let Some((since, before)) = self.hung_since {
            return (moves > before + GRACE_MOVES || since.elapsed() > GRACE)
                .then_some(Stop::Moves);
        }
        if moves >= MOVES_BEFORE_ASKING.min(self.most_moves) {
            self.ask();
        }
        let most = match &self.outlook {
            Outlook::Ends => u64::MAX,
            Outlook::Hangs(after, hang) if hang.cause == Cause::Livelock => *after,
            Outlook::Hangs(after, _) => after.saturating_add(GRACE_MOVES),
            Outlook::NotAsked | Outlook::Open => self.most_moves,
        };
        (moves >= most).then_some(Stop::Moves)
    }

    /// Threads that move look the same whether or not they will stop, so that takes a proof.
    fn ask(&mut self) {
        if !matches!(self.outlook, Outlook::NotAsked) {
            return;
        }
        let mut budget = Budget::default();
        budget.steps = STEPS_FOR_ASKING;
        let finding = check_with(self.process, budget, &mut |_| ControlFlow::Continue(()));
        let is_at_rest = |hang: &Hang| !hang.last.nodes.contains(&Activity::Running);
        self.outlook = match (finding.verdict, finding.hang) {
            (Verdict::Safe, _) => Outlook::Ends,
            (Verdict::Hangs, Some(hang)) if hang.cause == Cause::Livelock => {
                Outlook::Hangs(0, Box::new(hang))
            }
            (_, Some(hang)) if self.process.is_determinate() && is_at_rest(&hang) => Outlook::Ends,
            _ => Outlook::Open,
        };
    }
}
