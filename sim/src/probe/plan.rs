//! How one run is to differ from the program as written. docs/recording.md has a plan's lines.

use std::collections::BTreeSet;

use forebay::record::format::MOST_ORDINAL;
use forebay_read::recording::{Pipe, Site};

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
    pub(super) pipe_bytes: Option<u64>,
    pub(super) on_one_core: bool,
    /// It is given up on once it stands still, even if some thread only waits for a clock.
    pub(super) may_stall: bool,
}

impl Plan {
    fn new(rows: u64, purpose: Purpose, text: String) -> Self {
        let run = Run {
            rows,
            purpose,
            capacities: Vec::new(),
            hung: false,
            finished: false,
        };
        Self {
            run,
            text,
            pipe_bytes: None,
            on_one_core: purpose == Purpose::OneCore,
            may_stall: !purpose.has_own_capacities(),
        }
    }

    /// With the program's own capacities.
    pub(super) fn plain(rows: u64, purpose: Purpose) -> Self {
        Self::new(rows, purpose, String::new())
    }

    pub(super) fn as_written(rows: u64) -> Self {
        Self::plain(rows, Purpose::AsWritten)
    }

    /// What the `spared` sites make keeps its capacity.
    pub(super) fn small_channels(rows: u64, most: u64, spared: &BTreeSet<Site>) -> Self {
        let text = String::from_iter(spared.iter().map(|site| format!("0 spare 0 {site}\n")));
        let mut plan = Self::new(rows, Purpose::SmallChannels, format!("{most} most\n{text}"));
        plan.run.capacities.push(("channels".into(), most));
        plan
    }

    pub(super) fn small_pipes(rows: u64, bytes: u64) -> Self {
        let mut plan = Self::plain(rows, Purpose::SmallPipes);
        plan.run.capacities.push(("pipes".into(), bytes));
        Self {
            pipe_bytes: Some(bytes),
            ..plan
        }
    }

    /// The same, but with `room` in each channel that one of these sites makes.
    pub(super) fn widened(&self, sites: &BTreeSet<Site>, room: u64) -> Self {
        let mut plan = Self::new(self.run.rows, Purpose::Cure, self.text.clone());
        plan.run.capacities.clone_from(&self.run.capacities);
        for site in sites {
            plan.set("capacity", (site, None, &site.short()), room);
        }
        Self {
            on_one_core: self.on_one_core,
            ..plan
        }
    }

    pub(super) fn roomy(rows: u64, room: u64) -> Self {
        Self::new(rows, Purpose::Roomy, format!("{room} room\n"))
    }

    pub(super) fn tightened(rows: u64, pipes: &[Pipe], capacities: &Capacities) -> Self {
        let mut plan = Self::new(rows, Purpose::Tightened, String::new());
        for (pipe, &capacity) in pipes.iter().zip(capacities) {
            if let Some(capacity) = capacity.filter(|_| capacity != pipe.capacity) {
                plan.set("capacity", (&pipe.site, pipe.ordinal, &pipe.name), capacity);
            }
        }
        if plan.text.is_empty() {
            return Self::as_written(rows);
        }
        plan
    }

    /// Every channel has `room`, but `pipe` takes only `admitted` rows.
    pub(super) fn held_back(rows: u64, room: u64, pipe: &Pipe, admitted: u64) -> Self {
        let mut plan = Self::roomy(rows, room);
        plan.run.purpose = Purpose::HeldBack;
        plan.set("gate", (&pipe.site, pipe.ordinal, &pipe.name), admitted);
        plan
    }

    /// With no ordinal, it is for all that the site makes.
    fn set(
        &mut self,
        setting: &str,
        (site, ordinal, name): (&Site, Option<u64>, &str),
        value: u64,
    ) {
        for ordinal in ordinal.map_or(0..=MOST_ORDINAL, |only| only..=only) {
            self.text += &format!("{value} {setting} {ordinal} {site}\n");
        }
        self.run.capacities.push((name.into(), value));
    }
}
