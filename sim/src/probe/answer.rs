//! What a probe found.

use std::fmt;

use forebay_engine::Finding;
use forebay_model::Process;
use forebay_model::process::Place;
use forebay_model::words::{count, list, name, number, printable};

use super::blocked::Blocked;

/// What runs of a program can show. They are a sample, so none is `safe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// Every run as written finished, and nothing was seen to head for a bound.
    Passed,
    /// A run hung, or a model that passed its trials hangs at a larger size.
    MayHang,
    /// Neither, for the reasons given.
    #[default]
    Unknown,
}

/// The answer of [`Probe::run`](super::Probe::run). Its `Display` form is a summary for a test.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Probed {
    /// It covers only the paths that the runs took.
    pub verdict: Verdict,
    /// The least size at which it was found to hang, by runs or else by its model.
    pub hangs_from: Option<u64>,
    /// The least size at which the program itself hung, with its own capacities.
    pub hung_at: Option<u64>,
    /// It hung only when it had a single core.
    pub on_one_core: bool,
    /// The largest size at which it finished as written.
    pub largest_finished: Option<u64>,
    /// The waits of the run that hung, or that left a doubt. A predicted hang's are in `finding`.
    pub blocked: Vec<Blocked>,
    /// What may remove the hang.
    pub cures: Vec<Cure>,
    /// The model, if there is one. Each node's place is the line at which it waits in the hang.
    pub model: Option<Process>,
    /// What the engine says of the model, unless the program has shown that to be wrong.
    pub finding: Option<Finding>,
    /// Why the verdict is `unknown`.
    pub reasons: Vec<Note>,
    /// What else bears on the verdict.
    pub notes: Vec<Note>,
    /// What the runs at a predicted size showed, if they were asked for.
    pub confirmation: Option<Confirmation>,
    /// Every run, in order.
    pub runs: Vec<Run>,
}

/// A change to the program. Its `Display` form says whether it was tried.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cure {
    /// What to do.
    pub message: String,
    /// What the program did when it was run so, if it was.
    pub tried: Option<String>,
    /// Where the channels are made that it takes the bound from.
    pub unbounded: Vec<Place>,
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
    /// It hung there or nearby, and `hangs_from` is what bisection then found.
    Hung,
    /// It finished there, and up to a quarter above.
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
    /// Whether it hung, and was ended. With other capacities than its own, a long standstill counts.
    pub hung: bool,
    /// Whether it succeeded, having moved all its rows.
    pub finished: bool,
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
    /// To see it as it is in a small container.
    OneCore,
    /// To see what it needs, with every channel and semaphore cut down to one capacity.
    SmallChannels,
    /// The same for its pipes, in bytes.
    SmallPipes,
    /// To try whether more room in some channels cures it.
    Cure,
}

impl Verdict {
    /// The word for it in reports: `passed`, `may-hang` or `unknown`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::MayHang => "may-hang",
            Self::Unknown => "unknown",
        }
    }
}

impl Cure {
    pub(super) fn untried(message: String) -> Self {
        Self {
            message,
            tried: None,
            unbounded: Vec::new(),
        }
    }
}

impl fmt::Display for Cure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.tried {
            Some(outcome) => write!(f, "{} (tried: {outcome})", self.message),
            None => write!(f, "{} (not tried)", self.message),
        }
    }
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
            Self::OneCore => "one-core",
            Self::SmallChannels => "small-channels",
            Self::SmallPipes => "small-pipes",
            Self::Cure => "cure",
        }
    }

    pub(super) fn has_own_capacities(self) -> bool {
        matches!(self, Self::AsWritten | Self::OneCore)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each =
            |(channel, rows): &(String, u64)| format!("{} for {}", number(*rows), name(channel));
        let (rows, all) = (
            count(self.rows, "row"),
            list(self.capacities.iter().map(each)),
        );
        let room = self.capacities.first().map_or(0, |first| first.1);
        match self.purpose {
            Purpose::AsWritten => write!(f, "{rows}"),
            Purpose::OneCore => write!(f, "{rows} on one core"),
            Purpose::SmallChannels => {
                write!(f, "{rows} and capacities of at most {}", number(room))
            }
            Purpose::SmallPipes => write!(f, "{rows} and pipes of {}", count(room, "byte")),
            Purpose::Roomy => write!(f, "{rows}, with room for all"),
            Purpose::Tightened | Purpose::Cure => write!(f, "{rows}, with capacity {all}"),
            Purpose::HeldBack => write!(f, "{rows}, letting through {all}"),
        }
    }
}

impl Probed {
    /// The verdict as a sentence, without its subject.
    pub fn claim(&self) -> String {
        let rows = |rows: Option<u64>| count(rows.unwrap_or(0), "row");
        let condition = if self.on_one_core {
            " on a single core"
        } else {
            ""
        };
        match self.verdict {
            Verdict::Passed if self.model_covers_beyond() => format!(
                "finished every run up to {}, and its model cannot hang at any size",
                rows(self.largest_finished)
            ),
            Verdict::Passed => format!(
                "finished every run up to {}, and no model covers the sizes beyond",
                rows(self.largest_finished)
            ),
            Verdict::Unknown if self.largest_finished.is_some() => {
                format!("was not decided beyond {}", rows(self.largest_finished))
            }
            Verdict::Unknown => "was not decided".into(),
            Verdict::MayHang if self.hangs_from.is_none() => {
                format!("hung with {}{condition}", rows(self.hung_at))
            }
            Verdict::MayHang => format!("can hang from {}{condition}", rows(self.hangs_from)),
        }
    }

    /// Whether it passed, and a model that passed its trials too is proved safe at every size.
    pub fn model_covers_beyond(&self) -> bool {
        self.verdict == Verdict::Passed && self.finding.is_some()
    }

    /// Each wait as a sentence: those of a run, or else those of the model's hang.
    fn waits(&self) -> Vec<Note> {
        let hang = self
            .finding
            .as_ref()
            .and_then(|finding| finding.hang.as_ref());
        match self
            .model
            .as_ref()
            .zip(hang)
            .filter(|_| self.blocked.is_empty())
        {
            Some((model, hang)) => {
                let waits = forebay_model::words::hang(model, hang).into_iter();
                waits
                    .map(|(node, told)| Note::new(told, model.nodes()[node].place.clone()))
                    .collect()
            }
            None => self
                .blocked
                .iter()
                .map(|blocked| Note::new(blocked.to_string(), blocked.place.clone()))
                .collect(),
        }
    }
}

impl fmt::Display for Probed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: the program {}", self.verdict.as_str(), self.claim())?;
        let cures = self
            .cures
            .iter()
            .map(|cure| Note::new(format!("help: {cure}"), None));
        let notes = self.reasons.iter().chain(&self.notes).cloned();
        for Note { message, place } in self.waits().into_iter().chain(notes).chain(cures) {
            let at = place.map(|place| format!(" ({}:{})", place.file.display(), place.line));
            write!(f, "\n  {}", printable(&(message + &at.unwrap_or_default())))?;
        }
        Ok(())
    }
}
