//! Each proof for scripts and services alone. These say `safe` without a run.

use forebay_engine::methods;
use forebay_reference::threshold::{near_threshold, truth};
use forebay_reference::{
    Dice, contended, misspelt, natural_in_miniature, opened, respelt, scripted, services,
    signalled, small, with_pumps, with_rows, with_sizes,
};
use forebay_sim::process::{Capacity, Like, Step};
use forebay_sim::read::from_yaml;
use forebay_sim::{Draft, Process, Verdict};

use crate::campaign::{Outcome, campaign};
use crate::require;
use crate::services::{open, server, stuck_below};

/// Gives the size below which it proves the process safe.
type Proof = fn(&Process) -> u64;

fn net(process: &Process) -> u64 {
    methods::net(process).unwrap_or(0)
}

fn apart(process: &Process) -> u64 {
    if methods::apart(process) { u64::MAX } else { 0 }
}

fn unfed(process: &Process) -> u64 {
    if methods::net_unfed(process) {
        u64::MAX
    } else {
        0
    }
}

fn counting(process: &Process) -> u64 {
    methods::counted_below(process)
}

/// A natural model, often with a step or two changed.
fn natural(dice: &mut Dice) -> Draft {
    let mut models = natural_in_miniature(dice);
    let yaml = models.swap_remove(dice.index(models.len())).yaml;
    let draft = from_yaml(&yaml).unwrap().process.to_draft();
    if dice.percent(70) {
        misspelt(dice, &draft)
    } else {
        draft
    }
}

/// A service whose source sends buffers to several threads.
fn fed_in_buffers(dice: &mut Dice) -> Draft {
    loop {
        let mut draft = dice.pick(&[natural, open, server])(dice);
        let source = draft.nodes.iter().find(|node| node.is_source());
        let Some(queue) = source.and_then(|node| node.outputs.first()).cloned() else {
            continue;
        };
        draft.channels.remove(&queue);
        let queue = draft.queues.entry(queue).or_default();
        (queue.bufferlen, queue.queuelimit) = (Some(2), Some(dice.pick(&[0, 2])));
        if draft.clone().build().is_ok() {
            return draft;
        }
    }
}

/// A pipeline, often with scripts, some of whose queues are channels.
fn on_channels(dice: &mut Dice) -> Draft {
    loop {
        let keys = dice.pick(&[small, contended, with_pumps, scripted])(dice);
        let mut draft = respelt(dice, &keys, 40).like(dice.pick(&[Like::Go, Like::Rust]));
        for queue in keys.nodes.iter().flat_map(|node| &node.inputs) {
            if dice.percent(70) {
                draft.queues.remove(queue);
                draft = draft.channel(queue, Capacity::Items(dice.below(3)));
            }
        }
        for node in draft.nodes.iter_mut().filter(|_| dice.percent(80)) {
            let closes = node.outputs.iter().cloned().map(Step::CloseOutput);
            if let Some(steps) = &mut node.script {
                steps.extend(
                    closes
                        .filter(|close| !steps.contains(close))
                        .collect::<Vec<_>>(),
                );
            }
        }
        let draft = if dice.percent(40) {
            misspelt(dice, &draft)
        } else {
            draft
        };
        let draft = opened(dice, &draft);
        if draft.clone().build().is_ok() {
            return draft;
        }
    }
}

fn any_family(dice: &mut Dice) -> Draft {
    match dice.below(8) {
        0..=2 => services::searchable(dice),
        3 | 4 => open(dice),
        5 => scripted(dice),
        6 => near_threshold(dice),
        _ => {
            let draft = scripted(dice);
            opened(dice, &draft)
        }
    }
}

fn hold_to_search(proof: Proof, draft: &Draft) -> Outcome {
    let process = draft.clone().build().unwrap();
    let (safe_below, open) = (proof(&process), process.open_sources().count());
    let mut outcome = if safe_below == 0 {
        "unproved"
    } else {
        "unexplored"
    };
    // A proof errs at its edge, if anywhere, so the sizes go up to it.
    for rows in 0..safe_below.min(if open == 0 { 1 } else { 8 }) {
        let Some(truth) = truth(&with_rows(draft, rows)) else {
            break;
        };
        require!(
            truth.verdict == Verdict::Safe,
            "{truth:?} at {rows} rows, proved below {safe_below}"
        );
        outcome = if safe_below == u64::MAX {
            "proved"
        } else {
            "proved in part"
        };
    }
    let mut dice = Dice::seeded(0);
    for _ in (0..4).filter(|_| open > 1 && safe_below == u64::MAX) {
        let truth = truth(&with_sizes(draft, || dice.below(5)));
        require!(
            truth.is_none_or(|truth| truth.verdict == Verdict::Safe),
            "unequal sizes hang"
        );
    }
    Ok(outcome.into())
}

fn hold_to_unfair_runs(proof: Proof, draft: &Draft) -> Outcome {
    let safe_below = proof(&draft.clone().build().unwrap());
    let stuck = stuck_below(draft, safe_below);
    require!(
        stuck.is_none(),
        "stuck at {stuck:?} rows, proved below {safe_below}"
    );
    Ok(if safe_below == u64::MAX {
        "proved"
    } else {
        "other"
    }
    .into())
}

#[test]
fn what_the_net_proves_is_safe() {
    campaign(150, any_family, |draft| hold_to_search(net, draft)).assert_common(&["proved"], 10.0);
    campaign(60, server, |draft| hold_to_search(net, draft)).assert_common(&["proved"], 10.0);
    campaign(8, services::modest, |draft| hold_to_unfair_runs(net, draft))
        .assert_common(&["proved"], 10.0);
}

#[test]
fn what_taking_apart_proves_is_safe() {
    campaign(150, any_family, |draft| hold_to_search(apart, draft)).assert_common(&["proved"], 3.0);
    campaign(60, server, |draft| hold_to_search(apart, draft)).assert_common(&["proved"], 3.0);
    campaign(8, services::modest, |draft| {
        hold_to_unfair_runs(apart, draft)
    });
}

#[test]
fn what_the_net_proves_of_natural_models_is_safe() {
    campaign(25, natural, |draft| hold_to_search(net, draft)).assert_common(&["proved"], 20.0);
}

#[test]
fn what_the_net_proves_of_counted_waiters_is_safe() {
    let generate = |dice: &mut Dice| {
        let draft = from_yaml(&signalled(dice)).unwrap().process.to_draft();
        match dice.percent(30) {
            true => misspelt(dice, &draft),
            false => draft,
        }
    };
    campaign(60, generate, |draft| hold_to_search(net, draft)).assert_common(&["proved"], 15.0);
}

#[test]
fn what_the_net_proves_without_the_source_is_safe() {
    let tally = campaign(40, fed_in_buffers, |draft| hold_to_search(unfed, draft));
    tally.assert_common(&["proved"], 10.0);
}

#[test]
fn what_counting_proves_of_channels_is_safe() {
    for (seeds, family) in [
        (60, on_channels as fn(&mut Dice) -> Draft),
        (150, any_family),
    ] {
        let tally = campaign(seeds, family, |draft| hold_to_search(counting, draft));
        tally.assert_common(&["proved"], 5.0);
    }
}
