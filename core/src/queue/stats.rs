//! What a queue reports of itself.

use std::time::Duration;

use super::shared::Queue;
use crate::waiting::observer::Level;
use crate::waiting::waitable::Waitable;
use crate::waiting::want::Side;

/// How full a queue is and has been, and how long its ends have waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The rows waiting.
    pub depth: usize,
    /// The most rows that a send found waiting, its own included. If sends and receives have run at the same
    /// instant, it can be up to a sixteenth too low, though not in the last quarter below the limit.
    pub high_water: usize,
    /// The limit in force, in rows.
    pub limit: Option<usize>,
    /// The time that all senders together have waited for room, sleeps under way included.
    pub send_blocked: Duration,
    /// The time that all receivers together have waited for rows, sleeps under way included.
    pub recv_blocked: Duration,
    /// The threads and tasks that are asleep in a send.
    pub senders_waiting: usize,
    /// The threads and tasks that are asleep in a receive.
    pub receivers_waiting: usize,
}

impl<T> Queue<T> {
    /// The rows waiting.
    pub(crate) fn depth(&self) -> usize {
        self.observers.step();
        self.rows_waiting()
    }

    #[cold]
    pub(super) fn level(&self) -> Level {
        Level {
            rows: self.rows_waiting() as u64,
            limit: self.limit.rows(),
            bytes: self.limit.bytes(|| self.list.totals().waiting),
        }
    }

    fn rows_waiting(&self) -> usize {
        let totals = || self.list.totals();
        let waiting = match self.withdrawn() {
            Some(withdrawn) => withdrawn.weight_waiting(totals),
            None => totals().waiting,
        };
        let returned = self
            .outside
            .get()
            .map_or(0, |outside| outside.returned_rows());
        let rows = self.limit.rows_of(waiting).saturating_add(returned);
        usize::try_from(rows).unwrap_or(usize::MAX)
    }

    /// About the same, and with no lock.
    pub(crate) fn rows_in_list(&self) -> usize {
        usize::try_from(self.limit.rows_of(self.list.totals().waiting)).unwrap_or(usize::MAX)
    }

    pub(crate) fn stats(&self) -> Stats {
        let depth = self.depth();
        let high_water = usize::try_from(self.list.most_waiting()).unwrap_or(usize::MAX);
        let blocked = |side: Side| self.waitlist(side).map(|waitlist| waitlist.blocked(self));
        let (send_blocked, senders_waiting) = blocked(Side::Senders).unwrap_or_default();
        let (recv_blocked, receivers_waiting) = blocked(Side::Receivers).unwrap_or_default();
        Stats {
            depth,
            high_water: high_water.max(depth),
            limit: self.limit.rows().map(|rows| rows as usize),
            send_blocked,
            recv_blocked,
            senders_waiting,
            receivers_waiting,
        }
    }
}
