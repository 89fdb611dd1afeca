//! What a run knows of each queue.

use forebay::explore::Level;
use forebay::rules::admits;

use crate::outcome::{Identity, Load, QueueKey};

pub(super) struct Queue {
    pub(super) identity: Identity,
    pub(super) key: QueueKey,
    pub(super) level: Level,
    /// Its limit is zero while it is not known to have one.
    pub(super) load: Load,
    /// Whether it is the window of an ordered stage.
    pub(super) is_window: bool,
    /// The most rows that it has held.
    peak: u64,
    /// The rows of the last send that was tried.
    pub(super) last_send: u64,
}

impl Queue {
    pub(super) fn new(name: &str, key: QueueKey) -> Self {
        Self {
            identity: Identity {
                noun: "queue",
                name: (!name.is_empty()).then(|| name.into()),
                made_at: Some(key.0),
            },
            key,
            level: Level::default(),
            load: Load::default(),
            is_window: false,
            peak: 0,
            last_send: 0,
        }
    }

    /// Returns the rows that have come.
    #[inline]
    pub(super) fn set_level(&mut self, level: Level) -> u64 {
        let sent = level.rows.saturating_sub(self.level.rows);
        self.load.sent += sent;
        self.level = level;
        if level.rows > self.peak {
            self.peak = level.rows;
            let by_bytes = level.bytes.and_then(|(waiting, limit)| {
                let rows =
                    (u128::from(limit) * u128::from(level.rows)).checked_div(waiting.into())?;
                Some(u64::try_from(rows).ok()?.max(1))
            });
            self.load.limit = level.limit.into_iter().chain(by_bytes).min().unwrap_or(0);
        }
        sent
    }

    #[inline]
    pub(super) fn has_room_for(&self, rows: u64) -> bool {
        admits(self.level.rows, rows, self.load.limit)
    }

    /// Whether only a few more sends like the last would fit.
    #[inline]
    pub(super) fn is_nearly_full(&self) -> bool {
        const FEW: u64 = 4;
        !self.has_room_for(FEW.saturating_mul(self.last_send))
    }

    /// Whether so many rows fit its own limit, and not the shrunk one. That starts at `least`.
    #[inline]
    pub(super) fn holds_back(&self, rows: u64, least: u64) -> bool {
        self.load.limit != 0
            && !admits(self.level.rows, rows, self.load.needed.max(least))
            && self.has_room_for(rows)
    }

    pub(super) fn raise_shrunk_limit(&mut self, rows: u64) {
        self.load.needed = self.level.rows + rows;
    }
}
