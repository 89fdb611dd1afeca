//! What can be waited for.

use crate::list::Mark;

/// What a waiter waits for. The end of the queue satisfies each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Want {
    Buffer,
    Room {
        rows: u64,
        weight: u64,
        /// For a buffer that has a place in a fair queue's line: the running total before it.
        behind: Option<u64>,
    },
    End,
}

/// The waiters of a queue that share a waitlist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
pub(crate) enum Side {
    Senders,
    Receivers,
    /// Those who wait only for the end.
    Closing,
}

impl Want {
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

    #[inline(always)]
    pub(crate) fn side(self) -> Side {
        match self {
            Self::Buffer => Side::Receivers,
            Self::Room { .. } => Side::Senders,
            Self::End => Side::Closing,
        }
    }
}

impl Side {
    /// While this cannot be met, no want that takes turns on this side can.
    #[inline(always)]
    pub(crate) fn least_want(self) -> Want {
        match self {
            Self::Senders => Want::Room {
                rows: 1,
                weight: 1,
                behind: None,
            },
            Self::Receivers => Want::Buffer,
            Self::Closing => Want::End,
        }
    }

    #[inline(always)]
    pub(crate) fn opposite(self) -> Option<Self> {
        match self {
            Self::Senders => Some(Self::Receivers),
            Self::Receivers => Some(Self::Senders),
            Self::Closing => None,
        }
    }
}

/// A queue's contents as its waitlists see them.
pub(crate) trait Readiness {
    /// While it is set, each call that may serve this side tells its waitlist.
    fn mark(&self, side: Side, mark: Mark);
    /// The weight that a new buffer would join, in the usual case of an open queue with no withdrawn place.
    fn glance_for_room(&self) -> Option<u64>;
    /// Whether it could go ahead even after others had taken what they were `promised`. In doubt, yes. One `glance`
    /// for room serves for all the senders that a caller asks about.
    fn is_ready_after(&self, want: &Want, promised: u64, glance: Option<u64>) -> bool;
    /// Whether it limits both rows and bytes, so that the lightest buffer may not be the one that fits.
    fn has_two_limits(&self) -> bool;

    #[inline(always)]
    fn glance_for(&self, side: Side) -> Option<u64> {
        (side == Side::Senders).then(|| self.glance_for_room())?
    }

    /// Inlined into a spin, it makes a request and its reply a fifth slower.
    #[inline(never)]
    fn is_ready(&self, want: Want) -> bool {
        self.is_ready_after(&want, 0, self.glance_for(want.side()))
    }
}
