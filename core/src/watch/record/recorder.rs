//! The one recorder of a process: its channels, its places in the source and its kinds of event.
//!
//! One lock guards it all, so a queue that is being recorded is not lock-free.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fs, process};

use super::actors::{Actors, Ticket};
use super::file::Words;
use super::format::{self, Act, Outcome, Sort, given_up, header, kind};
use super::plan::Plan;
use super::site::Site;
use super::tally::Tally;

static RECORDER: LazyLock<Option<Mutex<Recorder>>> = LazyLock::new(Recorder::start);

thread_local! {
    static THREAD_END: ThreadEnd = const { ThreadEnd };
}

struct ThreadEnd;

impl Drop for ThreadEnd {
    fn drop(&mut self) {
        with(|recorder| {
            recorder.actors.end_thread(&mut recorder.words);
            Some(())
        });
    }
}

/// Works on the recorder, if there is one. `work` gives `None` where it met a limit, which ends the
/// recording and leaves the program to run on.
pub(super) fn with<R>(work: impl FnOnce(&mut Recorder) -> Option<R>) -> Option<R> {
    let recorder = RECORDER.as_ref()?;
    // The first use arms the destructor. It fails only once that has run.
    let _ = THREAD_END.try_with(|_| ());
    let recorder = &mut *recorder.lock().unwrap_or_else(PoisonError::into_inner);
    if recorder.words.get(header::GIVEN_UP) != 0 {
        return None;
    }
    let result = work(recorder);
    if result.is_none() {
        recorder.give_up(given_up::AT_A_LIMIT);
    }
    result
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Event {
    channel: u32,
    act: Act,
    outcome: Outcome,
    rows: usize,
    site: Option<Site>,
}

impl Event {
    #[inline(always)]
    pub(super) fn new(
        channel: u32,
        act: Act,
        outcome: Outcome,
        rows: usize,
        site: Option<Site>,
    ) -> Self {
        Self {
            channel,
            act,
            outcome,
            rows,
            site,
        }
    }
}

pub(super) struct Recorder {
    words: Words,
    plan: Plan,
    actors: Actors,
    sites: HashMap<Site, u64>,
    events: HashMap<Event, u64>,
    /// The channels made at each place.
    made: HashMap<Site, Vec<u32>>,
    channels: usize,
    /// The rows that each channel with a gate still admits.
    gates: HashMap<u32, usize>,
}

impl Recorder {
    fn start() -> Option<Mutex<Self>> {
        let folder = PathBuf::from(env::var_os(format::FOLDER_VARIABLE)?);
        let path = folder.join(format!("{}.{}", process::id(), format::EXTENSION));
        let words = Words::create(&path)
            .inspect_err(|why| eprintln!("forebay: cannot record to {}: {why}", path.display()))
            .ok()?;
        let plan = fs::read_to_string(folder.join(format::PLAN_FILE)).unwrap_or_default();
        Some(Mutex::new(Self {
            words,
            plan: Plan::parse(&plan),
            actors: Actors::default(),
            sites: HashMap::new(),
            events: HashMap::new(),
            made: HashMap::new(),
            channels: 0,
            gates: HashMap::new(),
        }))
    }

    pub(super) fn give_up(&mut self, why: u64) {
        self.words.set(header::GIVEN_UP, why);
    }

    /// The channel's place, and its capacity in this run.
    pub(super) fn open(
        &mut self,
        (site, sort): (Site, Sort),
        name: &str,
        capacity: Option<usize>,
        buffer_len: usize,
    ) -> Option<(u32, Option<usize>)> {
        let made = self.made.entry(site).or_default();
        // A oneshot is mostly made for each row, and telling those apart would only slow the run.
        let told_apart = if sort == Sort::Oneshot {
            1
        } else {
            format::MOST_ORDINAL as usize
        };
        let ordinal = if made.len() < told_apart {
            made.len() as u64
        } else {
            format::MOST_ORDINAL
        };
        let planned =
            capacity.map(|asked| self.plan.capacity(site, sort, ordinal, asked, buffer_len));
        if let Some(&shared) = made.get(told_apart) {
            return Some((shared, planned));
        }
        self.channels += 1;
        if self.channels > format::MOST_CHANNELS {
            return None;
        }
        let body = [
            self.site(site)?,
            ordinal,
            capacity.map_or(format::UNBOUNDED, |asked| asked as u64),
            buffer_len as u64,
            self.words.append_text(name)? as u64,
        ];
        let channel = self.words.append(kind::CHANNEL, &body)? as u32;
        Tally::append(&mut self.words, sort)?;
        self.made.entry(site).or_default().push(channel);
        let gate = self.plan.gate(site, ordinal);
        self.gates.extend(gate.map(|rows| (channel, rows)));
        Some((channel, planned))
    }

    pub(super) fn admits(&mut self, channel: u32, rows: usize) -> bool {
        self.gates.get_mut(&channel).is_none_or(|left| {
            let fits = rows <= *left;
            *left = left.saturating_sub(rows);
            fits
        })
    }

    pub(super) fn begin(&mut self, event: Event) -> Option<Ticket> {
        let place = self.event(event)?;
        Tally::of(event.channel).begin(&mut self.words, event.act);
        self.actors.begin(&mut self.words, event.act, place)
    }

    pub(super) fn finish(&mut self, event: Event, ticket: Option<Ticket>) -> Option<()> {
        let place = self.event(event)?;
        let tally = Tally::of(event.channel);
        tally.finish(&mut self.words, event.act, event.outcome, event.rows);
        if ticket.is_some() {
            tally.withdraw(&mut self.words, event.act);
        }
        if event.outcome != Outcome::Missed {
            let progress = self.words.get(header::PROGRESS);
            self.words.set(header::PROGRESS, progress + 1);
        }
        self.actors
            .add(&mut self.words, (event.act, event.outcome), place, ticket)
    }

    pub(super) fn forget(&mut self, channel: u32, act: Act, ticket: Ticket) -> Option<()> {
        Tally::of(channel).withdraw(&mut self.words, act);
        self.actors.withdraw(&mut self.words, ticket);
        Some(())
    }

    fn event(&mut self, event: Event) -> Option<u64> {
        if let Some(&place) = self.events.get(&event) {
            return Some(place);
        }
        let body = [
            event.channel.into(),
            event.act as u64,
            event.outcome as u64,
            event.rows as u64,
            event.site.map_or(Some(0), |site| self.site(site))?,
        ];
        let place = self.words.append(kind::EVENT, &body)? as u64;
        self.events.insert(event, place);
        Some(place)
    }

    fn site(&mut self, site: Site) -> Option<u64> {
        if let Some(&place) = self.sites.get(site) {
            return Some(place);
        }
        let file = self.words.append_text(site.file())? as u64;
        let body = [file, site.line().into(), site.column().into()];
        let place = self.words.append(kind::SITE, &body)? as u64;
        self.sites.insert(site, place);
        Some(place)
    }
}
