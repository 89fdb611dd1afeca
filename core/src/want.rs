//! What can be waited for.

use crate::list::Totals;

/// What a waiter waits for. The end of the queue satisfies each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Want {
    Buffer,
    Room {
        rows: u64,
        weight: u64,
        /// For a buffer that is in a fair queue's line already: the running total before it.
        behind: Option<u64>,
    },
    End,
}

impl Want {
    /// Room for the lightest buffer.
    pub(crate) const ANY_ROOM: Self = Self::Room {
        rows: 1,
        weight: 1,
        behind: None,
    };

    /// How much it takes from the other waiters once it is served.
    #[inline]
    pub(crate) fn claim(self) -> u64 {
        match self {
            Self::Buffer => 1,
            Self::Room {
                weight,
                behind: None,
                ..
            } => weight,
            Self::Room { .. } | Self::End => 0,
        }
    }

    /// What the waiters on the other side want.
    #[inline]
    pub(crate) fn opposite(self) -> Option<Self> {
        match self {
            Self::Buffer => Some(Self::ANY_ROOM),
            Self::Room { .. } => Some(Self::Buffer),
            Self::End => None,
        }
    }
}

/// A queue's contents as its waiters see them.
pub(crate) trait Readiness {
    /// Makes the next call that may satisfy `want` wake the sleepers.
    fn mark(&self, want: Want);
    /// Whether it could go ahead even after others had taken what they were `promised`. A caller with
    /// several to ask about keeps what has been `seen` of the queue.
    fn is_ready_after(&self, want: &Want, promised: u64, seen: &mut Option<Totals>) -> bool;
    /// Whether it limits both rows and bytes, so that the lightest buffer may not be the one that fits.
    fn has_two_limits(&self) -> bool;

    #[inline(always)]
    fn is_ready(&self, want: Want) -> bool {
        self.is_ready_after(&want, 0, &mut None)
    }
}
