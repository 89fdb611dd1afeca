//! Where a thread stands in its script.

use forebay_model::process::{Arm, Event, Step};
use std::hash::{Hash, Hasher};

/// A part of a script, known by where it stands.
pub struct Steps<'a, T = Step>(pub &'a [T]);

impl<T> Clone for Steps<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Steps<'_, T> {}

impl<T> PartialEq for Steps<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Steps<'_, T> {}

impl<T> Hash for Steps<'_, T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self.0, hasher);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Script<'a> {
    Run(Steps<'a>),
    /// Follows a `Fetch`. With no count, until the input ends.
    Receive(usize, Option<u64>),
    Send(usize, u64),
    CloseOutput(usize),
    CloseInput(usize),
    Repeat(Option<u64>, Steps<'a>),
    /// Follows a `Fetch`.
    Each(usize, u64, Steps<'a>),
    /// Marks where a `Break` goes.
    LoopEnd,
    Select(bool, Steps<'a, Arm>),
    Choose(Steps<'a, Vec<Step>>),
    /// One step that touches no queue.
    Coordinate(Steps<'a>),
}

impl Script<'_> {
    pub fn is_private(self) -> bool {
        use Script::*;
        // A round of an endless loop is a move, or an empty one would never come to rest.
        !matches!(
            self,
            CloseOutput(_)
                | CloseInput(_)
                | Repeat(None, _)
                | Select(..)
                | Choose(_)
                | Coordinate(_)
        )
    }

    pub fn offers_a_row(self) -> bool {
        let sends = |arm: &Arm| matches!(arm.on, Event::Send(_));
        matches!(self, Script::Select(_, arms) if arms.0.iter().any(sends))
    }
}
