//! A schedule: which threads are preferred, and when that changes.
//!
//! Of the threads that can move, those of the highest tier come first, and among them the one with the highest
//! priority. Tiers aim the schedule at a state, such as a full queue. Priorities change at random steps, which finds
//! the races in that state: a few changes in a run are PCT (Burckhardt and others, 2010), and one at each step is
//! close to partial order sampling (Yuan and others, 2018).
//!
//! A large queue is full for only a tiny part of such a run. So the *brink* schedules fill it first, and keep their
//! races and timeouts for then.
//!
//! A schedule only ever delays a thread. So each run is one that the program can make with its own limits.

use fastrand::Rng;

/// The schedule that shrinks the limits, and otherwise switches as seldom as it can.
pub(crate) const SHRINKING: u64 = 0;
/// The numbers below this one name the schedules that most often find a hang. The others are drawn.
pub(crate) const FIRST_DRAWN: u64 = 5;

/// One number in so many names a brink schedule.
const BRINK_EVERY: u64 = 4;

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
    /// The same, but only until its queue is nearly full, so that the queue stays there.
    Hover,
    /// As `FillAll`, until a send is refused. So many steps later the running thread falls behind all others.
    Overtake(u64),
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

/// What a schedule does at each change.
#[derive(Clone, Copy, Debug)]
enum Reorder {
    /// The running thread draws a priority. The others keep theirs, so one that drew badly waits ever longer.
    Redraw,
    /// It becomes the very last.
    Demote,
    /// Any thread becomes the very first.
    Promote,
}

/// What becomes of the running thread's priority at a change.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    To(u64),
    /// This priority goes to another thread instead, whose number is taken modulo the count of those that can move.
    Other(usize, u64),
}

/// A send or a receive that a thread is about to make.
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
    /// Whether time may pass while threads could still move.
    stalls: bool,
    /// Whether that waits for a queue to be nearly full.
    awaits_the_brink: bool,
    /// The mean number of steps between changes.
    period: Option<u64>,
    reorder: Reorder,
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
        use {Aim::*, Order::*, Reorder::*};
        let mut rng = Rng::with_seed(mix(number));
        let (aim, order, preempts, stalls, period, reorder) = match number {
            SHRINKING => (Shrink, OldestFirst, false, false, None, None),
            1 => (Nothing, NewestFirst, true, false, None, None),
            2 => (FillAll, OldestFirst, true, true, None, None),
            3 => (FillAll, Drawn, true, false, Some(2), None),
            4 => (Nothing, Drawn, true, true, Some(1), Some(Promote)),
            _ if number.is_multiple_of(BRINK_EVERY) => {
                // In turn, since a large size has time for only a few.
                let kinds = [
                    (Hover, Some(2)),
                    (Overtake(1), None),
                    (Hover, None),
                    (Hover, Some(8)),
                    (Overtake(rng.u64(2..=4)), None),
                    (Hover, None),
                ];
                let (aim, period) = kinds[(number / BRINK_EVERY % kinds.len() as u64) as usize];
                let reorder = if matches!(aim, Hover) {
                    Promote
                } else {
                    Demote
                };
                (aim, Drawn, true, true, period, Some(reorder))
            }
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
                    None,
                )
            }
        };
        let reorder = reorder.unwrap_or_else(|| match period > Some(2) {
            true => pick(&mut rng, [Redraw, Demote, Demote, Promote]),
            false => pick(&mut rng, [Redraw, Redraw, Promote]),
        });
        let mut schedule = Self {
            salt: rng.u64(..),
            aim,
            order,
            preempts,
            stalls,
            awaits_the_brink: matches!(aim, Hover | Overtake(_)),
            period,
            reorder,
            steps_to_change: 0,
            changes: 0,
            script: Vec::new(),
            fickleness: pick(&mut rng, [1, 1, 4, 32, u64::MAX, u64::MAX]),
            rng,
        };
        schedule.set_next_change();
        schedule
    }

    /// The first number after this one that names a brink schedule.
    pub(crate) fn next_at_the_brink(number: u64) -> u64 {
        (number + 1).next_multiple_of(BRINK_EVERY)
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
        (self.period, self.reorder, self.script) = (Some(8), Reorder::Demote, Vec::new());
        self.set_next_change();
    }

    pub(crate) fn stalls(&self) -> bool {
        self.stalls && !self.awaits_the_brink
    }

    /// The running thread is about to send to a queue that is nearly full, or that `is_full`.
    #[inline]
    pub(crate) fn reach_the_brink(&mut self, is_full: bool) {
        match self.aim {
            Aim::Hover => self.awaits_the_brink = false,
            Aim::Overtake(steps) if is_full => {
                // The first step is that send's own.
                (self.awaits_the_brink, self.steps_to_change) = (false, steps + 1);
            }
            _ => {}
        }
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
    pub(crate) fn tier(
        &self,
        thread: usize,
        pool: usize,
        next: Option<Move>,
        is_nearly_full: impl FnOnce(usize) -> bool,
    ) -> Tier {
        let drawn = |of: usize| {
            [Tier::Slow, Tier::Normal, Tier::Fast][(mix(self.salt ^ of as u64) % 3) as usize]
        };
        match (self.aim, next) {
            (Aim::FillAll | Aim::Overtake(_), Some(Move { sends: None, .. })) => Tier::Slow,
            (Aim::Hover, Some(Move { queue, sends: None })) if !is_nearly_full(queue) => Tier::Slow,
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
        if matches!(self.aim, Aim::Overtake(_)) && !self.awaits_the_brink {
            self.aim = Aim::Nothing;
        }
        let highest = 2 * MIDDLE_PRIORITY + self.changes;
        let change = match (self.script.pop(), self.reorder) {
            (Some([_, thread]), _) => Change::Other(thread.into(), highest),
            (None, Reorder::Promote) => Change::Other(self.rng.u32(..) as usize, highest),
            (None, Reorder::Demote) => Change::To(MIDDLE_PRIORITY / 2 - self.changes),
            (None, Reorder::Redraw) => Change::To(self.draw_priority()),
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
