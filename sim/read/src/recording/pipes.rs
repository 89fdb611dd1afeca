//! The program's channels and queues, matched across its runs.

use std::collections::{BTreeMap, BTreeSet};

use forebay::record::format::{Act, MOST_ORDINAL, Outcome};
use forebay_model::words::name;

use super::file::{Made, Recording, Site};
use super::sample::{Gap, Sample, unused_name};

/// A channel or a queue of the program.
#[derive(Clone, Debug)]
pub struct Pipe {
    pub name: String,
    pub site: Site,
    /// How many were made at that site before it. `None` for a *family*: the site makes more of them
    /// at some sizes than at others, as with one for each reply, and they are all taken as one.
    pub ordinal: Option<u64>,
    /// What the program asks for. `None` if that is no bound, or always enough for all its rows.
    pub capacity: Option<u64>,
    /// The least capacity that a run can give it.
    pub tightest: u64,
    /// The longest buffer seen, if it is Forebay's own queue.
    pub buffer_len: Option<u64>,
    /// Some run sent rows to it that nobody received.
    pub has_leftovers: bool,
    /// Its writers cut buffers by something other than their length, such as groups or a clock.
    pub has_uneven_buffers: bool,
}

/// Which pipe a channel of some run is.
pub fn pipe_of(pipes: &[Pipe], made: &Made) -> Option<usize> {
    let is_it = |pipe: &Pipe| {
        pipe.site == made.site && pipe.ordinal.is_none_or(|ordinal| ordinal == made.ordinal)
    };
    pipes.iter().position(is_it)
}

/// The same for each channel of a run.
pub(super) fn pipes_of(pipes: &[Pipe], recording: &Recording) -> Vec<Option<usize>> {
    let channels = recording.channels.iter();
    channels.map(|made| pipe_of(pipes, made)).collect()
}

pub(super) fn find(samples: &[Sample]) -> Result<Vec<Pipe>, Gap> {
    let mut pipes = list(samples);
    let (mut varies, mut always_fits) = (vec![false; pipes.len()], vec![true; pipes.len()]);
    for Sample { recording, .. } in samples {
        let (sent, received) = (recording.sent(), recording.received());
        let of_channels = pipes_of(&pipes, recording);
        for (channel, made) in recording.channels.iter().enumerate() {
            let Some(index) = of_channels[channel] else {
                continue;
            };
            varies[index] |= made.capacity != pipes[index].capacity;
            always_fits[index] &= made.capacity.is_none_or(|room| room >= sent[channel]);
            pipes[index].has_leftovers |= sent[channel] > received[channel];
        }
        for event in &recording.events {
            let Some(index) = of_channels[event.channel] else {
                continue;
            };
            let pipe = &mut pipes[index];
            pipe.has_leftovers |= event.act.is_sending() && event.outcome == Outcome::Ended;
            if event.act == Act::Reserve {
                pipe.tightest = pipe.tightest.max(event.rows);
            }
            if let (Some(longest), Act::Cut | Act::SendBuffer) = (&mut pipe.buffer_len, event.act) {
                *longest = event.rows.max(*longest);
            }
        }
    }
    for (index, pipe) in pipes.iter_mut().enumerate() {
        if varies[index] && always_fits[index] {
            pipe.capacity = None;
        } else if varies[index] {
            let message = format!("the capacity of {} varies between runs", name(&pipe.name));
            return Err(Gap::at(&pipe.site, message));
        }
        pipe.tightest = pipe.tightest.min(pipe.capacity.unwrap_or(u64::MAX));
    }
    for Sample { recording, .. } in samples {
        note_uneven_buffers(&mut pipes, recording);
    }
    Ok(pipes)
}

/// The pipes, with what can be told from their making alone.
fn list(samples: &[Sample]) -> Vec<Pipe> {
    // Locks and permits are left to the trials, which find whatever waits they cause.
    let channels = || samples.iter().flat_map(|sample| &sample.recording.channels);
    let all = || channels().filter(|made| made.sort.carries_rows());
    let distinct: BTreeMap<(&Site, u64), &Made> = all()
        .map(|made| ((&made.site, made.ordinal), made))
        .collect();
    let mut runs: BTreeMap<(&Site, u64), usize> = BTreeMap::new();
    all().for_each(|made| *runs.entry((&made.site, made.ordinal)).or_default() += 1);
    let families: BTreeSet<&Site> = (runs.iter())
        .filter(|&(&(_, ordinal), &runs)| {
            ordinal == MOST_ORDINAL || (ordinal > 0 && runs < samples.len())
        })
        .map(|(&(site, _), _)| site)
        .collect();
    let mut pipes: Vec<Pipe> = Vec::new();
    let mut names = BTreeSet::new();
    for made in distinct.into_values() {
        if pipe_of(&pipes, made).is_some() {
            continue;
        }
        let is_family = families.contains(&made.site);
        let wanted = match made.name.trim() {
            "" => made.site.short(),
            given => given.to_owned(),
        };
        pipes.push(Pipe {
            name: unused_name(&mut names, &wanted),
            site: made.site.clone(),
            ordinal: (!is_family).then_some(made.ordinal),
            capacity: made.capacity,
            // Tokio has no capacity of 0, and a queue always admits one buffer.
            tightest: made.buffer_len.max(1),
            buffer_len: (made.buffer_len > 0 && !is_family).then_some(1),
            has_leftovers: false,
            has_uneven_buffers: false,
        });
    }
    pipes
}

fn note_uneven_buffers(pipes: &mut [Pipe], recording: &Recording) {
    let of_channels = pipes_of(pipes, recording);
    for actor in &recording.actors {
        let events = Vec::from_iter(recording.history(actor));
        for pair in events.windows(2) {
            let Some(pipe) = of_channels[pair[0].channel].map(|pipe| &mut pipes[pipe]) else {
                continue;
            };
            // A cut is noted just before the call that made it.
            pipe.has_uneven_buffers |= (pair[0].act, pair[1].act) == (Act::Cut, Act::Send)
                && Some(pair[0].rows) != pipe.buffer_len;
        }
    }
}
