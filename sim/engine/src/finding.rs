//! What a check found.

use forebay_model::process::{Doubt, DoubtKind, Reading};
use forebay_model::{Caution, Hang, Process, words};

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
    /// Why a process that is safe as written is not called so. Where only the size of a sample is in
    /// doubt and another size hangs, that hang is this finding's own. Otherwise the verdict is `unknown`.
    pub withheld: Option<Withheld>,
}

/// The doubts that stand between a process and `safe`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Withheld {
    /// At least one.
    pub doubts: Vec<Doubt>,
    /// A reading of each doubt, which together hang or were not decided. Empty where the budget ran
    /// out before all combinations were tried.
    pub readings: Vec<Reading>,
    /// The process under those readings, with its finding, if it hangs.
    pub hanging: Option<Box<(Process, Finding)>>,
}

impl Finding {
    /// Whether a `safe` for this process holds with any larger limits too. Structure does not look
    /// at their size, and counting only uses that a sender is stuck no sooner.
    pub(crate) fn holds_with_more_room(&self, process: &Process) -> bool {
        process.is_monotone() || matches!(self.basis, Basis::Structure | Basis::Counting)
    }

    /// What becomes of a `safe`.
    pub(crate) fn despite(self, withheld: Withheld, interrupted: bool) -> Self {
        let finding = match withheld.hanging.as_deref() {
            Some((_, open)) if withheld.kind() == DoubtKind::Sample => open.clone(),
            _ => Self {
                verdict: Verdict::Unknown,
                basis: Basis::None,
                interrupted,
                ..self
            },
        };
        Self {
            withheld: Some(withheld),
            ..finding
        }
    }
}

impl Withheld {
    /// The gravest kind among its doubts.
    pub fn kind(&self) -> DoubtKind {
        let kinds = self.doubts.iter().map(|doubt| doubt.kind);
        kinds.max().unwrap_or(DoubtKind::Slip)
    }

    /// Its readings as one clause that can follow "if".
    pub fn condition(&self) -> String {
        words::list(
            self.readings
                .iter()
                .map(|reading| reading.condition.clone()),
        )
    }

    /// What was found, as a clause about "it".
    pub fn summary(&self) -> String {
        match (&self.hanging, &self.readings[..]) {
            (Some(_), _) => format!("it can hang if {}", self.condition()),
            (None, []) => "the budget ran out before every other way to read it was checked".into(),
            (None, _) => format!("it was not decided if {}", self.condition()),
        }
    }

    /// What settles it, either way.
    pub fn help(&self) -> String {
        let confirm = self.doubts.iter().map(|doubt| doubt.confirm.clone());
        let edits = self.readings.iter().map(|reading| reading.edit.clone());
        match &self.readings[..] {
            [] => format!("if it is meant as written, {}", words::list(confirm)),
            _ => format!(
                "if so, {}; if not, {}",
                Vec::from_iter(edits).join(", and "),
                Vec::from_iter(confirm).join(", or ")
            ),
        }
    }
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
    /// The budget ran out, or a doubt [withholds](Finding::withheld) `safe`.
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
