//! What the threads of a run share, besides its queues.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc;
use std::time::Instant;

use crossbeam_utils::CachePadded;
use forebay::monitor::Monitor;

use super::plan::Stop;
use super::turns::Turns;

/// What the supervisor is told.
pub(super) enum Event {
    Finished(usize),
    /// The monitor has found that these threads sleep for ever.
    Hung(Vec<usize>),
    /// This thread of a service has its first task.
    Spawned(usize),
    /// A service has finished, or none of its threads can move.
    Over,
    /// The run has met one of its limits.
    Stop(Stop),
    Panicked,
}

pub(super) struct Shared {
    /// Threads enter it under their numbers.
    pub monitor: Monitor,
    pub turns: Turns,
    pub started: Instant,
    events: mpsc::Sender<Event>,
    halted: AtomicBool,
    // Ordering: Relaxed for these three, which are counts that publish nothing.
    moves: Vec<CachePadded<AtomicU64>>,
    rows: CachePadded<AtomicU64>,
    peak_rows: AtomicU64,
    most_rows: u64,
}

impl Shared {
    pub fn new(threads: usize, turns: Turns, most_rows: u64) -> (Self, mpsc::Receiver<Event>) {
        let (events, heard) = mpsc::channel();
        let reports = events.clone();
        let monitor = Monitor::new(move |hang, _| {
            let threads = hang.blocked.iter().flat_map(|each| each.node.parse());
            _ = reports.send(Event::Hung(threads.collect()));
        });
        let shared = Self {
            monitor,
            turns,
            started: Instant::now(),
            events,
            halted: AtomicBool::new(false),
            moves: (0..threads).map(|_| CachePadded::default()).collect(),
            rows: CachePadded::default(),
            peak_rows: AtomicU64::new(0),
            most_rows,
        };
        (shared, heard)
    }

    pub fn tell(&self, event: Event) {
        // A supervisor that no longer listens has halted the run.
        _ = self.events.send(event);
    }

    /// The nanoseconds since the start.
    pub fn now(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }

    /// Makes every thread return, with its cursor and its queues as they stand.
    pub fn halt(&self) {
        // Ordering: pairs with `is_halted`. It precedes the closing, so a thread that finds a queue
        // closed can tell this from its reader's doing.
        self.halted.store(true, Release);
        self.turns.release_all();
        self.monitor.close_queues();
    }

    pub fn is_halted(&self) -> bool {
        // Ordering: see `halt`.
        self.halted.load(Acquire)
    }

    pub fn count_move(&self, thread: usize) {
        let moves = &self.moves[thread];
        moves.store(moves.load(Relaxed) + 1, Relaxed);
    }

    pub fn moves(&self) -> u64 {
        self.moves.iter().map(|moves| moves.load(Relaxed)).sum()
    }

    /// Counts rows that are about to exist. If they would be too many, tells the supervisor.
    #[must_use]
    pub fn make_room(&self, rows: u64) -> bool {
        let add = |before: u64| {
            before
                .checked_add(rows)
                .filter(|&sum| sum <= self.most_rows)
        };
        let Ok(before) = self.rows.fetch_update(Relaxed, Relaxed, add) else {
            self.tell(Event::Stop(Stop::Rows));
            return false;
        };
        if before + rows > self.peak_rows() {
            self.peak_rows.fetch_max(before + rows, Relaxed);
        }
        true
    }

    pub fn free_room(&self, rows: usize) {
        self.rows.fetch_sub(rows as u64, Relaxed);
    }

    pub fn peak_rows(&self) -> u64 {
        self.peak_rows.load(Relaxed)
    }
}
