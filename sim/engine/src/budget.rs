//! How much work a check may do, and how much it did.

/// How much work a check may do. The same process and budget give the same finding anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The steps that all methods may take together.
    pub steps: u64,
    /// The states that a search may store, and the moves that a witness may have.
    pub states: u64,
    /// Chooses the random schedules.
    pub seed: u64,
    /// Whether to stop at the first hang, without looking for the smallest size that hangs or for
    /// a proof that every run does.
    pub first_hang: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            steps: 25_000_000,
            states: 2_000_000,
            seed: 0,
            first_hang: false,
        }
    }
}

/// Work done, in the units of a [`Budget`](crate::Budget).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spent {
    /// Steps taken.
    pub steps: u64,
    /// The most states stored by one search.
    pub states: u64,
    /// Schedules tried.
    pub schedules: u64,
}
