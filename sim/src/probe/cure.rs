//! Tries on the program whether room cures its hang.

use std::collections::BTreeSet;

use forebay::record::Sort;
use forebay_model::words::{count, list};
use forebay_read::recording::Site;

use super::answer::Cure;
use super::plan::Plan;
use super::runner::{Ran, Runner};
use super::stop::Stop;

/// The full channels of so many lines are tried alone, and as many more are added to them all.
const MOST_TRIED: usize = 4;
/// What stands for no bound: so many times the rows that the run is given, or has sent.
const AMPLE: u64 = 4;

/// The lines that make the channels at which a sender waited.
fn full_channels(ran: &Ran) -> BTreeSet<Site> {
    let recording = &ran.recording;
    let calls = recording
        .actors
        .iter()
        .filter_map(|actor| recording.held_at(actor));
    let full = calls
        .filter(|call| call.act.is_sending())
        .map(|call| &recording.channels[call.channel]);
    full.filter(|made| made.sort == Sort::Channel)
        .map(|made| made.site.clone())
        .collect()
}

/// Repeats the plan of a run that hung, with no bound on the channels that were full.
pub(super) fn try_room(
    runner: &mut Runner<'_>,
    hung: &Ran,
    plan: &Plan,
) -> Result<Option<Cure>, Stop> {
    let mut full = full_channels(hung);
    let sent = hung.recording.channels.iter().map(|made| made.totals.sent);
    let room = sent.fold(plan.run.rows, u64::max).saturating_mul(AMPLE);
    let mut tries = Vec::from_iter(
        full.iter()
            .take(MOST_TRIED)
            .map(|site| BTreeSet::from([site.clone()])),
    );
    let mut additions = 0;
    while let Some(sites) = tries.pop() {
        let ran = runner.run(&plan.widened(&sites, room))?;
        if ran.has_passed() {
            let each = |site: &Site| format!("the channel made at {}:{}", site.file, site.line);
            let message = format!("make {} unbounded", list(sites.iter().map(each)));
            let tried = Some(format!(
                "it then finished with {}",
                count(plan.run.rows, "row")
            ));
            return Ok(Some(Cure {
                message,
                tried,
                unbounded: sites.iter().map(Site::place).collect(),
            }));
        }
        full.extend(full_channels(&ran));
        if tries.is_empty() && full != sites && additions < MOST_TRIED {
            additions += 1;
            tries.push(full.clone());
        }
    }
    Ok(None)
}
