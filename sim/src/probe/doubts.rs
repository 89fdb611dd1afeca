//! Signs that a program which finished every run is heading for a bound that none of them reached.

use std::collections::BTreeSet;

use forebay::record::Sort;
use forebay::record::format::MOST_ORDINAL;
use forebay_model::words::{count, name, number};
use forebay_read::recording::{Made, Site};

use super::account::channel_name;
use super::answer::Note;
use super::growth::Growth;
use super::plan::Plan;
use super::runner::{Ran, Runner};
use super::stop::Stop;

/// A channel that has had one row after so many is taken to carry a result, and not batches.
const LONGEST_BATCH: u64 = 1_000_000;
/// The same if it has room for just that one.
const LONGEST_ONLY_BATCH: u64 = 100_000;
/// Fewer threads or tasks show no trend, and more have passed the bound of any pool.
const TELLING_COUNTS: std::ops::Range<u64> = 32..1 << 16;
/// A count that grows must be as large again in so many more runs.
const REPEATS: usize = 2;

/// The bounded channels on which no trial could put pressure, and which nobody was waiting to read.
pub(super) fn idle_channels(growth: &Growth) -> Vec<Note> {
    let Some(ran) = growth.finished.iter().rfind(|ran| ran.fault.is_none()) else {
        return Vec::new();
    };
    let doubt = |made: &Made| {
        let (channel, rows) = (name(&channel_name(made)), count(ran.run.rows, "row"));
        let longest = if made.capacity == Some(1) {
            LONGEST_ONLY_BATCH
        } else {
            LONGEST_BATCH
        };
        // Trials have filled any that was sent more.
        let told = match made.totals.sent {
            0 => format!(
                "no trial filled {channel}, and nobody was waiting to read it: nothing was sent to it with {rows}"
            ),
            sent if sent <= made.buffer_len.max(1) && ran.run.rows < longest => format!(
                "{channel} got a single send with {rows}, as of a batch that had not yet filled, and nobody was waiting to read it"
            ),
            _ => return None,
        };
        Some(Note::new(told, Some(made.site.place())))
    };
    // One for each row, as for a reply, never has more to carry.
    let is_for_a_row = |made: &Made| {
        let mut all = ran.recording.channels.iter();
        all.any(|other| other.ordinal == MOST_ORDINAL && other.site == made.site)
    };
    let bounded = ran
        .recording
        .channels
        .iter()
        .filter(|made| made.sort == Sort::Channel && made.capacity.is_some());
    let unread = bounded.filter(|made| made.totals.was_unread && !is_for_a_row(made));
    let mut notes = Vec::from_iter(unread.filter_map(doubt));
    notes.dedup_by(|note, other| note.place == other.place);
    notes
}

/// The lines whose channels get more room as the rows grow, and so have no fixed bound to head for.
pub(super) fn sized_by_the_input(growth: &Growth) -> BTreeSet<Site> {
    let [.., before, last] = &growth.finished[..] else {
        return BTreeSet::new();
    };
    let has_grown = |made: &&Made| {
        let mut earlier = before
            .recording
            .channels
            .iter()
            .filter(|other| other.site == made.site)
            .peekable();
        earlier.peek().is_some() && earlier.all(|before| before.capacity < made.capacity)
    };
    last.recording
        .channels
        .iter()
        .filter(has_grown)
        .map(|made| made.site.clone())
        .collect()
}

/// The most threads, or senders waiting at one channel, that a run had at once.
fn most_at_once(ran: &Ran) -> u64 {
    let senders = ran
        .recording
        .channels
        .iter()
        .filter(|made| made.ordinal < MOST_ORDINAL)
        .map(|made| made.totals.most_sending);
    senders.fold(ran.seen.usage.threads, u64::max)
}

/// Threads or tasks that grow with the rows.
pub(super) fn growing_threads(
    runner: &mut Runner<'_>,
    growth: &Growth,
) -> Result<Option<Note>, Stop> {
    let Some((last, earlier)) = growth.finished.split_last() else {
        return Ok(None);
    };
    let rows = last.run.rows;
    let smaller = earlier.iter().filter(|ran| ran.run.rows <= rows / 3);
    let (Some(before), Some(few)) = (
        smaller.clone().next_back(),
        smaller.map(|ran| most_at_once(ran)).max(),
    ) else {
        return Ok(None);
    };
    let grows = |ran: &Ran| {
        TELLING_COUNTS.contains(&most_at_once(ran))
            && most_at_once(ran) >= 2 * few
            && earlier
                .iter()
                .all(|other| most_at_once(other) < most_at_once(ran))
    };
    if !grows(last) {
        return Ok(None);
    }
    for _ in 0..REPEATS {
        if !grows(&*runner.run(&Plan::as_written(rows))?) {
            return Ok(None);
        }
    }
    let told = format!(
        "its threads or tasks grow with the rows, and a pool or the system will bound them: {} at once with {}, and {} with {}",
        number(few),
        count(before.run.rows, "row"),
        number(most_at_once(last)),
        number(rows),
    );
    Ok(Some(Note::new(told, None)))
}
