//! Splits the transitions that can go on for ever, by the values of the variables that they bear on.
//!
//! A ticker that refills a bucket is no help as it stands, since it never stops. But "refill while the
//! bucket is empty" stops once the work is done, and is all that the workers need. Likewise a thread that
//! polls under a lock need only take the lock while its condition holds.
//!
//! The pieces of a transition have guards that do not overlap and leave no value out. So the net has
//! the same runs as before, and only the choice of helpful transitions is finer.

use forebay_model::Process;
use hashbrown::HashMap;

use super::net::{Counter, Net, Range, Transition};

/// A transition is split by no further variable once it would have more pieces.
const MOST_PIECES: usize = 12;

/// `None` if there is nothing to split.
pub(super) fn split(net: &Net, process: &Process, may_repeat: &[bool]) -> Option<Net> {
    let variables = net.variables.clone().zip(process.variables());
    let variables = Vec::from_iter(
        variables.map(|(variable, users)| (variable, users, regions(net, variable))),
    );
    let (mut transitions, mut groups) = (Vec::new(), HashMap::new());
    let repeats = |group: usize| {
        let mut all = net.transitions.iter().zip(may_repeat);
        all.any(|(transition, &repeats)| repeats && transition.group == group)
    };
    for whole in &net.transitions {
        let mut pieces = vec![whole.clone()];
        let is_used_by = |nodes: &[usize]| whole.sites.iter().any(|site| nodes.contains(&site.0));
        for (counter, users, regions) in &variables {
            if (is_used_by(&users.givers) || is_used_by(&users.waiters)) && repeats(whole.group) {
                let finer = pieces.iter().flat_map(|piece| {
                    (regions.iter()).filter_map(|&region| within(net, piece, *counter, region))
                });
                let finer = Vec::from_iter(finer);
                pieces = if finer.len() <= MOST_PIECES {
                    finer
                } else {
                    pieces
                };
            }
        }
        for mut piece in pieces {
            piece.guards.sort_unstable();
            let next = groups.len();
            piece.group = *groups
                .entry((whole.group, piece.guards.clone()))
                .or_insert(next);
            transitions.push(piece);
        }
    }
    (transitions.len() > net.transitions.len()).then(|| Net {
        transitions,
        ..net.clone()
    })
}

/// The ranges of a counter within which no guard tells values apart.
fn regions(net: &Net, counter: Counter) -> Vec<Range> {
    let guards = net
        .transitions
        .iter()
        .map(|transition| transition.guard(counter));
    let firsts =
        guards.flat_map(|guard| [guard.lower(), guard.upper().map(|high| high.strict_add(1))]);
    let mut lows = Vec::from_iter(firsts.flatten().chain([Range::ALL.low]));
    lows.sort_unstable();
    lows.dedup();
    let highs = lows[1..]
        .iter()
        .map(|low| low.strict_sub(1))
        .chain([Range::ALL.high]);
    (lows.iter().zip(highs))
        .map(|(&low, high)| Range { low, high })
        .collect()
}

/// The transition where the counter lies in `region`, unless it never fires there.
fn within(net: &Net, whole: &Transition, counter: Counter, region: Range) -> Option<Transition> {
    let (guard, known) = (
        whole.guard(counter).within(region),
        net.counters[counter].range,
    );
    let mut piece = (!guard.within(known).is_empty()).then(|| whole.clone())?;
    piece.guards.retain(|guard| guard.0 != counter);
    piece
        .guards
        .extend(Some((counter, guard.beyond(known))).filter(|entry| entry.1 != Range::ALL));
    for overwrite in piece
        .overwrites
        .iter_mut()
        .filter(|overwrite| overwrite.counter == counter)
    {
        overwrite.old = overwrite.old.within(guard);
    }
    Some(piece)
}
