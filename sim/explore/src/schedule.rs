//! A schedule: which threads are preferred, and when that changes.
//!
//! Of the threads that can move, those of the highest tier come first, and among them the one with the highest
//! priority. Tiers aim the schedule at a state, such as a full queue. Priorities change at random steps, which finds
//! the races in that state: a few changes in a run are PCT (Burckhardt and others, 2010), and one at each step is
//! close to partial order sampling (Yuan and others, 2018).
//!
//! A schedule only ever delays a thread. So each run is one that the program can make with its own limits.

use fastrand::Rng;

/// The schedule that shrinks the limits, and otherwise switches as seldom as it can.
pub(crate) const SHRINKING: u64 = 0;
/// The numbers below this one name the schedules that most often find a hang. The others are drawn.
pub(crate) const FIRST_DRAWN: u64 = 5;

const MIDDLE_PRIORITY: u64 = 1 << 62;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    /// It has long got nothing done, so it may be waiting for any of the others.
    Spinning,
    /// A shrunk limit holds its send back.
    Held,
    Slow,
    Normal,
    Fast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Aim {
    Nothing,
    /// Each queue is given the least room with which the program goes on.
    Shrink,
    /// A receive waits until nothing else can happen.
    FillAll,
    /// Some queues are filled, and some starved.
    Queues,
    /// Some threads are slow, and some fast.
    Threads,
    /// The same, with all that one line has spawned alike.
    Pools,
}

#[derive(Clone, Copy, Debug)]
enum Order {
    OldestFirst,
    NewestFirst,
    Drawn,
}

/// What becomes of the running thread's priority at a change.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    To(u64),
    /// This priority goes to another thread instead, whose number is taken modulo the count of those that can move.
    Other(usize, u64),
}

/// A call of a queue that a thread is about to make.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub(crate) queue: usize,
    /// The rows that it sends, if it is a send.
    pub(crate) sends: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct Schedule {
    rng: Rng,
    salt: u64,
    aim: Aim,
    order: Order,
    /// Whether a thread gives way at once to one of higher priority, and not only when it must wait.
    pub(crate) preempts: bool,
    /// Whether a short timeout may run out while threads could still move.
    pub(crate) stalls: bool,
    /// The mean number of steps between changes.
    period: Option<u64>,
    /// Whether a change makes the thread the very last.
    demotes: bool,
    steps_to_change: u64,
    changes: u64,
    /// A fuzzer's changes, the next one last: the steps before each, and the thread that it prefers.
    script: Vec<[u8; 2]>,
    /// One in so many of a thread's choices differs from its last.
    fickleness: u64,
}

impl Schedule {
    /// The schedule with this number, for a run of about so many `steps`.
    pub(crate) fn new(number: u64, steps: u64) -> Self {
        use {Aim::*, Order::*};
        let mut rng = Rng::with_seed(mix(number));
        let (aim, order, preempts, stalls, period) = match number {
            SHRINKING => (Shrink, OldestFirst, false, false, None),
            1 => (Nothing, NewestFirst, true, false, None),
            2 => (FillAll, OldestFirst, true, true, None),
            3 => (FillAll, Drawn, true, false, Some(2)),
            4 => (Nothing, Drawn, true, true, Some(1)),
            _ => {
                let aims = [
                    Nothing, Nothing, Shrink, FillAll, Queues, Queues, Threads, Pools,
                ];
                let few = (steps / rng.u64(1..=4)).max(2);
                let periods = [
                    None,
                    Some(1),
                    Some(1),
                    Some(2 << rng.u32(..6)),
                    Some(few),
                    Some(few),
                ];
                (
                    pick(&mut rng, aims),
                    Drawn,
                    rng.u8(..4) != 0,
                    rng.u8(..3) == 0,
                    pick(&mut rng, periods),
                )
            }
        };
        let mut schedule = Self {
            salt: rng.u64(..),
            aim,
            order,
            preempts,
            stalls,
            period,
            demotes: period > Some(2) && rng.bool(),
            steps_to_change: 0,
            changes: 0,
            script: Vec::new(),
            fickleness: pick(&mut rng, [1, 1, 4, 32, u64::MAX, u64::MAX]),
            rng,
        };
        schedule.set_next_change();
        schedule
    }

    /// The first two bytes are the number of a schedule, and each further two a change that replaces its own.
    pub(crate) fn of_bytes(bytes: &[u8], steps: u64) -> Self {
        let (pairs, _) = bytes.as_chunks();
        let number = pairs.first().map_or(0, |&pair| u16::from_le_bytes(pair));
        let mut schedule = Self::new(number.into(), steps);
        schedule.script = pairs.iter().skip(1).rev().copied().collect();
        schedule.set_next_change();
        schedule
    }

    /// From now on, each thread that can move soon does.
    pub(crate) fn become_fair(&mut self) {
        (self.aim, self.preempts, self.stalls) = (Aim::Nothing, true, false);
        (self.period, self.demotes, self.script) = (Some(8), true, Vec::new());
        self.set_next_change();
    }

    pub(crate) fn shrinks(&self) -> bool {
        self.aim == Aim::Shrink
    }

    pub(crate) fn first_priority(&mut self, thread: usize) -> u64 {
        match self.order {
            Order::OldestFirst => MIDDLE_PRIORITY - thread as u64,
            Order::NewestFirst => MIDDLE_PRIORITY + thread as u64,
            Order::Drawn => self.draw_priority(),
        }
    }

    fn draw_priority(&mut self) -> u64 {
        MIDDLE_PRIORITY + u64::from(self.rng.u32(..))
    }

    /// The tier of a thread from this `pool`, apart from spinning and shrunk limits.
    #[inline]
    pub(crate) fn tier(&self, thread: usize, pool: usize, next: Option<Move>) -> Tier {
        let drawn = |of: usize| {
            [Tier::Slow, Tier::Normal, Tier::Fast][(mix(self.salt ^ of as u64) % 3) as usize]
        };
        match (self.aim, next) {
            (Aim::FillAll, Some(Move { sends: None, .. })) => Tier::Slow,
            (Aim::Queues, Some(Move { queue, sends })) => {
                drawn(2 * queue + usize::from(sends.is_some())).min(Tier::Normal)
            }
            (Aim::Threads, _) => drawn(thread),
            (Aim::Pools, _) => drawn(pool),
            _ => Tier::Normal,
        }
    }

    /// Counts a step.
    #[inline]
    pub(crate) fn change(&mut self) -> Option<Change> {
        self.steps_to_change -= 1;
        if self.steps_to_change != 0 {
            return None;
        }
        self.changes += 1;
        let change = match self.script.pop() {
            Some([_, thread]) => Change::Other(thread.into(), 2 * MIDDLE_PRIORITY + self.changes),
            None if self.demotes => Change::To(MIDDLE_PRIORITY / 2 - self.changes),
            None => Change::To(self.draw_priority()),
        };
        self.set_next_change();
        Some(change)
    }

    fn set_next_change(&mut self) {
        self.steps_to_change = match (self.script.last(), self.period) {
            // From 1 to about 16,000, and mostly short.
            (Some(&[gap, _]), _) => {
                1 + (u64::from(gap % 32) << (gap / 32).saturating_sub(4).pow(2))
            }
            (None, Some(period)) => self.rng.u64(1..period.saturating_mul(2)),
            (None, None) => u64::MAX,
        };
    }

    /// One of so many ways. Data seldom looks like noise, so under most schedules a thread keeps to its `habit`.
    pub(crate) fn choose(&mut self, ways: usize, habit: &mut Option<u64>) -> usize {
        habit.take_if(|_| self.rng.u64(..self.fickleness) == 0);
        (*habit.get_or_insert_with(|| self.rng.u64(..)) % ways.max(1) as u64) as usize
    }

    pub(crate) fn draw(&mut self) -> u64 {
        self.rng.u64(..)
    }
}

fn pick<T: Copy, const N: usize>(rng: &mut Rng, items: [T; N]) -> T {
    items[rng.u32(..N as u32) as usize]
}

#[inline]
fn mix(number: u64) -> u64 {
    Rng::with_seed(number.wrapping_mul(0x9e37_79b9_7f4a_7c15)).u64(..)
}
