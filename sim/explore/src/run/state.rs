//! The state of a run.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Weak};
use std::task::Waker;

use forebay::explore::ThreadState;

use super::clock::Clock;
use super::holds::{Access, Hold, Holds};
use super::queues::Queue;
use crate::outcome::{Ending, Identity, Panic, Site, Wait};
use crate::plan::Plan;
use crate::schedule::{Move, Schedule};

pub(super) const SUPERVISOR: usize = 0;
pub(super) const MAIN: usize = 1;

/// Each has a stack, which is two of the 65,530 mappings that Linux allows a process.
const MOST_ALIVE: usize = 10_000;
/// Shuttle keeps a record of each.
const MOST_SPAWNED: usize = 250_000;
/// In steps.
const COST_OF_A_SPAWN: u64 = 30;

/// What the thread that waits for the runs can see of them.
#[derive(Debug, Default)]
pub(super) struct Signs {
    /// It changes with each step.
    pub(super) pulse: AtomicU64,
    /// Whether a thread of the system's has used an explored queue.
    pub(super) has_strayed: AtomicBool,
    /// Whether somebody is looking at this very run, and wants to see its panics as they happen.
    pub(super) is_watched: bool,
}

/// How long a run may go on before it counts as endless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patience {
    /// Enough for a hint.
    Little,
    Full,
}

pub(crate) struct Run {
    /// No other run of this process has it.
    pub(crate) id: u64,
    pub(super) plan: Plan,
    pub(super) patience: Patience,
    pub(super) signs: Arc<Signs>,
    pub(crate) schedule: Schedule,
    pub(crate) clock: Clock,

    /// By shuttle's numbers.
    pub(super) threads: Vec<Thread>,
    pub(crate) current: usize,
    /// Those that shuttle last offered, without the supervisor.
    pub(super) runnable: Vec<usize>,
    /// Whether shuttle may have more to offer by now.
    pub(super) is_stale: bool,
    /// Whether the step for which shuttle is about to ask has been counted.
    pub(super) is_switching: bool,
    /// Whether the last step changed a priority, which counts even under a schedule that does not preempt.
    pub(super) has_changed: bool,
    pub(super) errand: Errand,
    /// The threads that poll, each with whether another has taken a step of shuttle's since its last look.
    pub(super) pollers: BTreeMap<usize, bool>,
    pub(super) alive: usize,
    /// A number for each line that spawns.
    pools: BTreeMap<Option<Site>, usize>,

    pub(super) queues: Vec<Queue>,
    pub(super) queues_made_at: BTreeMap<Site, usize>,
    pub(super) holds: Holds,

    pub(super) waits_begun: u64,
    pub(super) steps: u64,
    /// The work besides the steps.
    pub(super) overhead: u64,
    pub(super) rows_sent: u64,
    /// The effort since anything was last got done. A step that asks for others to run counts as several.
    pub(super) in_vain: u64,
    /// It changes whenever those that spin deserve another try.
    pub(super) round: u64,
    pub(super) rounds_in_vain: u64,
    /// How often all threads have waited for a timer since anything was last got done.
    pub(super) polls_in_vain: u64,
    /// The step at which the program last read the clock.
    pub(super) clock_read_at: u64,
    /// The step at which the schedule becomes fair.
    pub(super) fair_from: u64,
    /// How often time has passed since the program returned.
    pub(super) waits_after_return: u64,

    pub(super) panic: Option<Panic>,
    /// Whether a thread has run while another was unwinding, which std takes for its own panic.
    pub(super) shares_a_panic: bool,
    pub(super) ending: Option<Ending>,
}

/// Why the supervisor has the turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Errand {
    /// Nobody can move.
    Idle,
    /// All that can are spinning.
    Round,
    /// The run is long, and that takes time.
    Tick,
    /// The schedule stalls the threads until the next timer.
    Stall,
}

pub(super) struct Thread {
    pub(super) identity: Identity,
    pub(super) pool: usize,
    pub(super) priority: u64,
    pub(super) has_ended: bool,
    /// Whether it is not to be picked until it is woken.
    pub(super) is_parked: bool,
    pub(super) is_woken: bool,
    /// Whether being woken ends a `park` of shuttle's.
    pub(super) has_park_timeout: bool,
    /// Whether it last gave up its turn in a call of shuttle's.
    pub(super) is_in_shuttle: bool,
    pub(super) next: Option<Move>,
    /// Its steps in the round of this number.
    pub(super) spin: (u64, u64),
    pub(super) habit: Option<u64>,
    pub(super) in_queues: ThreadState,

    /// What it waits for if it is blocked, apart from queues and locks, the innermost last. Each has a number.
    pub(super) waits: Vec<(Wait, u64)>,
    pub(super) queue_waits: Vec<Weak<QueueWait>>,
    /// Its latest call of each of a few queues, the very latest last.
    pub(super) calls: Vec<(usize, Site)>,
    pub(super) last_call: Option<(Site, Option<usize>)>,
    /// Where it runs an ordered stage.
    pub(super) stage: Option<Site>,
}

/// A queue keeps it as a waker, so it lives for just as long as the wait does.
pub(super) struct QueueWait {
    pub(super) run: u64,
    pub(super) thread: usize,
    pub(super) wait: Wait,
    pub(super) task: Option<Waker>,
}

impl Run {
    pub(super) fn new(
        plan: Plan,
        schedule: Schedule,
        patience: Patience,
        signs: Arc<Signs>,
    ) -> Self {
        static RUNS: AtomicU64 = AtomicU64::new(1);
        Self {
            // Ordering: the numbers need only differ.
            id: RUNS.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
            plan,
            patience,
            signs,
            schedule,
            clock: Clock::default(),
            threads: Vec::new(),
            current: SUPERVISOR,
            runnable: Vec::new(),
            is_stale: true,
            is_switching: false,
            has_changed: false,
            errand: Errand::Idle,
            pollers: BTreeMap::new(),
            alive: 0,
            pools: BTreeMap::new(),
            queues: Vec::new(),
            queues_made_at: BTreeMap::new(),
            holds: Holds::default(),
            waits_begun: 0,
            steps: 0,
            overhead: 0,
            rows_sent: 0,
            in_vain: 0,
            round: 0,
            rounds_in_vain: 0,
            polls_in_vain: 0,
            clock_read_at: 0,
            fair_from: plan.steps.saturating_mul(16).saturating_add(20_000),
            waits_after_return: 0,
            panic: None,
            shares_a_panic: false,
            ending: None,
        }
    }

    #[inline]
    pub(super) fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.current]
    }

    /// Follows shuttle's making of a thread, and returns its number.
    pub(super) fn add_thread(&mut self, identity: Identity) -> usize {
        let (number, pools) = (self.threads.len(), self.pools.len());
        self.threads.push(Thread {
            pool: *self.pools.entry(identity.made_at).or_insert(pools),
            identity,
            priority: self.schedule.first_priority(number),
            has_ended: false,
            is_parked: false,
            is_woken: false,
            has_park_timeout: false,
            is_in_shuttle: false,
            next: None,
            spin: (0, 0),
            habit: None,
            in_queues: ThreadState::new(number),
            waits: Vec::new(),
            queue_waits: Vec::new(),
            calls: Vec::new(),
            last_call: None,
            stage: None,
        });
        self.overhead += COST_OF_A_SPAWN;
        if self.alive > MOST_ALIVE || number > MOST_SPAWNED {
            self.end(Ending::TooManyThreads);
        }
        number
    }

    /// Something has been got done: a buffer has moved, say, or a thread has ended.
    #[inline]
    pub(crate) fn note_progress(&mut self) {
        (self.in_vain, self.rounds_in_vain, self.polls_in_vain) = (0, 0, 0);
        self.round += 1;
    }

    /// Lets a thread that is parked be picked, or else makes its next park return at once.
    pub(crate) fn wake(&mut self, thread: usize) {
        self.threads[thread].is_woken = true;
    }

    /// Takes the lock at this address for the current thread, if it can be had.
    #[inline]
    pub(crate) fn acquire(
        &mut self,
        lock: usize,
        access: Access,
        site: Site,
        waits: bool,
    ) -> Option<Hold> {
        self.thread().last_call = Some((site, None));
        let hold = Hold {
            lock,
            access,
            thread: self.current,
            site,
        };
        self.holds.acquire(hold, waits).then_some(hold)
    }

    #[inline]
    pub(crate) fn release(&mut self, hold: Hold) {
        for thread in self.holds.release(hold) {
            self.threads[thread].is_woken = true;
        }
    }

    pub(crate) fn choose(&mut self, ways: usize) -> usize {
        (self.schedule).choose(ways, &mut self.threads[self.current].habit)
    }

    /// The first ending stands.
    pub(crate) fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
    }
}
