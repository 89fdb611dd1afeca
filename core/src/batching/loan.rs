//! What a writer with `max_wait` knows of the rows that it has lent.

use std::time::Duration;

use crate::queue::tray::Lender;
use crate::sync::clock::Moment;
use crate::sync::ticks::Lately;

pub(super) struct Loan<T> {
    pub(super) lender: Option<Lender<T>>,
    pub(super) max_wait: Option<Duration>,
    /// That of the rows that are lent, or have been recalled and are still to be sent.
    pub(super) deadline: Option<Moment>,
    /// Whether its last tray was filled before a receiver came.
    pub(super) is_fast: bool,
    /// The clock of a fast writer.
    pub(super) lately: Lately,
}

impl<T> Default for Loan<T> {
    fn default() -> Self {
        Self {
            lender: None,
            max_wait: None,
            deadline: None,
            is_fast: false,
            lately: Lately::default(),
        }
    }
}

impl<T> Loan<T> {
    #[inline(always)]
    pub(super) fn is_on(&self) -> bool {
        self.max_wait.is_some()
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.lender.as_ref().map_or(0, Lender::len)
    }

    /// The tray takes rows below this with no other check. It is zero for a grouped writer.
    #[inline(always)]
    pub(super) fn end(&self) -> usize {
        self.lender.as_ref().map_or(0, Lender::end)
    }

    /// Whether the next row goes to a tray that has several, with no check.
    #[cfg(feature = "sink")]
    #[inline(always)]
    pub(super) fn is_under_way(&self) -> bool {
        (2..self.end()).contains(&self.len())
    }

    pub(super) fn claimed(&self) -> usize {
        self.lender.as_ref().map_or(0, Lender::claimed)
    }

    pub(super) fn deadline(&self) -> Option<Moment> {
        self.deadline.filter(|_| self.len() > self.claimed())
    }
}
