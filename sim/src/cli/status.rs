//! The exit statuses.

use forebay_model::process::DoubtKind;
use forebay_sim::{Finding, Verdict};

/// How a command ends, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine,
    Unknown,
    Hang,
    BadInput,
}

impl Status {
    /// A hang that a slip hides is a fault of the input.
    pub fn of(finding: &Finding) -> Self {
        match &finding.withheld {
            Some(own) if own.kind() == DoubtKind::Slip && own.hanging.is_some() => Self::BadInput,
            _ => finding.verdict.into(),
        }
    }

    pub fn code(self) -> u8 {
        match self {
            Self::Fine => 0,
            Self::Hang => 1,
            Self::BadInput => 2,
            Self::Unknown => 3,
        }
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Safe => Self::Fine,
            Verdict::Hangs | Verdict::MayHang => Self::Hang,
            Verdict::Unknown => Self::Unknown,
        }
    }
}
