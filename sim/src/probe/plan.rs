//! How one run is to differ from the program as written. docs/recording.md has a plan's lines.

use forebay::record::format::MOST_ORDINAL;
use forebay_read::recording::Pipe;

use super::answer::{Purpose, Run};

/// A capacity for each pipe, or `None` where it has no bound.
pub(super) type Capacities = Vec<Option<u64>>;

pub(super) fn all_tight(pipes: &[Pipe]) -> Capacities {
    let tight = |pipe: &Pipe| pipe.capacity.and(Some(pipe.tightest));
    pipes.iter().map(tight).collect()
}

#[derive(Clone)]
pub(super) struct Plan {
    pub(super) run: Run,
    pub(super) text: String,
}

impl Plan {
    fn new(rows: u64, purpose: Purpose, text: String) -> Self {
        let run = Run {
            rows,
            purpose,
            capacities: Vec::new(),
            hung: false,
        };
        Self { run, text }
    }

    pub(super) fn as_written(rows: u64) -> Self {
        Self::new(rows, Purpose::AsWritten, String::new())
    }

    pub(super) fn roomy(rows: u64, room: u64) -> Self {
        Self::new(rows, Purpose::Roomy, format!("{room} room\n"))
    }

    pub(super) fn tightened(rows: u64, pipes: &[Pipe], capacities: &Capacities) -> Self {
        let mut plan = Self::new(rows, Purpose::Tightened, String::new());
        for (pipe, &capacity) in pipes.iter().zip(capacities) {
            if let Some(capacity) = capacity.filter(|_| capacity != pipe.capacity) {
                plan.set("capacity", pipe, capacity);
            }
        }
        if plan.text.is_empty() {
            plan.run.purpose = Purpose::AsWritten;
        }
        plan
    }

    /// Every channel has `room`, but `pipe` takes only `admitted` rows.
    pub(super) fn held_back(rows: u64, room: u64, pipe: &Pipe, admitted: u64) -> Self {
        let mut plan = Self::roomy(rows, room);
        plan.run.purpose = Purpose::HeldBack;
        plan.set("gate", pipe, admitted);
        plan
    }

    fn set(&mut self, setting: &str, pipe: &Pipe, value: u64) {
        for ordinal in pipe.ordinal.map_or(0..=MOST_ORDINAL, |own| own..=own) {
            self.text += &format!("{value} {setting} {ordinal} {}\n", pipe.site);
        }
        self.run.capacities.push((pipe.name.clone(), value));
    }
}
