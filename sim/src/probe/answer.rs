//! What a probe found.

use std::fmt;

use forebay_engine::{Finding, Verdict};
use forebay_model::Process;
use forebay_model::process::Place;
use forebay_model::words::{count, list, name, number, printable};

/// The answer of [`Probe::run`](super::Probe::run). Its `Display` form is a summary for a test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probed {
    /// `safe`, `may-hang` or `unknown`. It covers only the paths that the runs took.
    pub verdict: Verdict,
    /// The least size at which it was found to hang, if the model or `confirm` shows one.
    pub hangs_from: Option<u64>,
    /// A size at which the program itself hung, as it is written.
    pub hung_at: Option<u64>,
    /// The model, if there is one. Each node's place is the line at which it waits in the hang.
    pub model: Option<Process>,
    /// What the engine says of the model, unless the program has shown that to be wrong.
    pub finding: Option<Finding>,
    /// Why the verdict is `unknown`, or where the threads of a run that hung were waiting.
    pub reasons: Vec<Note>,
    /// What else bears on the verdict.
    pub notes: Vec<Note>,
    /// What the runs at the predicted size showed, if they were asked for.
    pub confirmation: Option<Confirmation>,
    /// Every run, in order.
    pub runs: Vec<Run>,
}

/// A sentence about the program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// It may quote the program's names as they are.
    pub message: String,
    /// The line of its source that this is about.
    pub place: Option<Place>,
}

/// How the program did at the size where it was predicted to hang.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confirmation {
    /// It hung at `hangs_from`, and finished with one row fewer.
    Exact,
    /// It hung there, and well below too.
    Earlier,
    /// It finished there, and a little above too.
    Finished,
}

/// One run of the program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// Its size.
    pub rows: u64,
    /// How it differed from the program as written.
    pub purpose: Purpose,
    /// The channels that had another capacity, or for [`Purpose::HeldBack`] the rows let through.
    pub capacities: Vec<(String, u64)>,
    /// Whether it hung, and was ended.
    pub hung: bool,
}

/// Why a run was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// To see the program as it is.
    AsWritten,
    /// To see all of a program that hangs, with room for every row.
    Roomy,
    /// To try the model, with less room.
    Tightened,
    /// To find what a thread waits for, with one channel's senders stopped at some row.
    HeldBack,
}

impl Note {
    pub(super) fn new(message: impl Into<String>, place: Option<Place>) -> Self {
        let message = message.into();
        Self { message, place }
    }
}

impl Purpose {
    /// The word for it in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::AsWritten => "as-written",
            Self::Roomy => "roomy",
            Self::Tightened => "tightened",
            Self::HeldBack => "held-back",
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = |(own, rows): &(String, u64)| format!("{} for {}", number(*rows), name(own));
        let (rows, all) = (
            count(self.rows, "row"),
            list(self.capacities.iter().map(each)),
        );
        match self.purpose {
            Purpose::AsWritten => write!(f, "{rows}"),
            Purpose::Roomy => write!(f, "{rows}, with room for all"),
            Purpose::Tightened => write!(f, "{rows}, with capacity {all}"),
            Purpose::HeldBack => write!(f, "{rows}, letting through {all}"),
        }
    }
}

impl Probed {
    /// The verdict as a sentence, without its subject.
    pub fn claim(&self) -> String {
        match (self.verdict, self.hangs_from, self.hung_at) {
            (Verdict::Safe, ..) => {
                "cannot hang at any size, on the paths that its runs took".into()
            }
            (Verdict::Unknown, ..) => "was not decided".into(),
            (_, Some(rows), _) => format!("can hang from {}", count(rows, "row")),
            (_, _, Some(rows)) => format!("hung with {}", count(rows, "row")),
            _ => "can hang, though not at any size that was found".into(),
        }
    }
}

impl fmt::Display for Probed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: the program {}", self.verdict.as_str(), self.claim())?;
        let hang = self
            .finding
            .as_ref()
            .and_then(|finding| finding.hang.as_ref());
        let waits = self.model.iter().zip(hang).flat_map(|(model, hang)| {
            let waits = forebay_model::words::hang(model, hang).into_iter();
            waits.map(|(node, told)| Note::new(told, model.nodes()[node].place.clone()))
        });
        for Note { message, place } in waits.chain(self.reasons.iter().chain(&self.notes).cloned())
        {
            let at = place.map(|place| format!(" ({}:{})", place.file.display(), place.line));
            write!(f, "\n  {}", printable(&(message + &at.unwrap_or_default())))?;
        }
        Ok(())
    }
}
