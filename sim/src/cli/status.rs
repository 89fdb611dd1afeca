//! The exit statuses.

use forebay_sim::Verdict;

/// How a command ends, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine,
    Unknown,
    Hang,
    BadInput,
}

impl Status {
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
