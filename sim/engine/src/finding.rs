//! What a check found.

use forebay_model::{Caution, Hang};

use crate::budget::Spent;

/// The answer of [`check`](crate::check).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The claim.
    pub verdict: Verdict,
    /// What the claim rests on.
    pub basis: Basis,
    /// A run that hangs, for `hangs` and `may-hang`.
    pub hang: Option<Hang>,
    /// With sources of any size: the smallest N at which a run hangs when each has N rows, where
    /// that was proved. The witness then has those sizes.
    pub hangs_from: Option<u64>,
    /// With sources of any size and no `safe`: no run hangs when each has the same N below this.
    pub safe_below: u64,
    /// What the runs that were tried did that suggests that the model is wrong.
    pub cautions: Vec<Caution>,
    /// With `unknown`, the nodes of the parts that were not proved safe, if other parts were.
    pub undecided: Vec<usize>,
    /// The part of the budget that was used.
    pub spent: Spent,
    /// Whether the caller stopped the check before the budget did.
    pub interrupted: bool,
}

/// A claim about every schedule and every choice left to the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// Proved: no run hangs.
    Safe,
    /// Proved: every run hangs.
    Hangs,
    /// At least one run hangs.
    MayHang,
    /// The budget ran out.
    Unknown,
}

/// The method that settled a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Basis {
    /// The graph allows no cycle of waits, or has a cycle that can never end.
    Structure,
    /// Counting rows rules out every cycle of waits that the graph allows.
    Counting,
    /// No numbers of moves add up to a state from which it cannot finish.
    Balance,
    /// It falls into parts, each of which is safe whatever the others do.
    Parts,
    /// The process is determinate, so one run stands for all.
    OneRun,
    /// One of the schedules tried hangs.
    Schedule,
    /// A search of every schedule.
    Search,
    /// Nothing settled it.
    None,
}

impl Verdict {
    /// The word for it in reports: `safe`, `hangs`, `may-hang` or `unknown`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Hangs => "hangs",
            Self::MayHang => "may-hang",
            Self::Unknown => "unknown",
        }
    }
}
