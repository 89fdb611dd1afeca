//! Nodes that are excused from finishing in every run, so that `safe` would say nothing of them.

use forebay_model::Process;
use forebay_model::process::Launch;

use crate::error::Error;
use crate::remark::Remark;
use crate::words::quote;

pub(super) fn find(process: &Process, remarks: &mut Vec<Remark>) -> Vec<Error> {
    let found = [
        ("never-started", never_started(process)),
        ("only-daemons", only_daemons(process)),
    ];
    let mut slips = Vec::new();
    for (code, slip) in found {
        let Some(slip) = slip else { continue };
        remarks.push(Remark::warning(
            code,
            slip.place.as_ref(),
            slip.message.clone(),
        ));
        slips.push(slip);
    }
    slips
}

/// The first node that is launched only by nodes which never run.
fn never_started(process: &Process) -> Option<Error> {
    let nodes = 0..process.nodes().len();
    let mut launched = vec![Vec::new(); nodes.len()];
    for node in nodes.clone() {
        for &launcher in &process.wiring(node).launchers {
            launched[launcher].push(node);
        }
    }
    let mut runs = vec![false; nodes.len()];
    let mut pending =
        Vec::from_iter(nodes.filter(|&node| process.wiring(node).launch == Launch::AtOnce));
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut runs[node], true) {
            pending.extend(&launched[node]);
        }
    }
    let idle = runs.iter().position(|runs| !runs)?;
    let step = if process.wiring(idle).launch == Launch::Spawned {
        "spawn"
    } else {
        "start"
    };
    let node = &process.nodes()[idle];
    let message = format!(
        "{} never runs, since no node that runs has a `{step}` of it",
        quote(&node.name)
    );
    let help = format!(
        "add `{step}: {}` to a node that runs from the beginning",
        crate::form::flow::scalar(&node.name)
    );
    Some(Error {
        place: node.place.clone(),
        ..Error::new(message).help(help)
    })
}

/// A source that never has to wait finishes whatever the daemons do, so it tests nothing.
fn only_daemons(process: &Process) -> Option<Error> {
    let nodes = process.nodes();
    let can_be_stuck = |index: usize| {
        let wiring = process.wiring(index);
        !nodes[index].is_source()
            || !wiring.after.is_empty()
            || wiring
                .outputs
                .iter()
                .any(|&queue| process.queues()[queue].can_block())
    };
    let daemon = nodes.iter().find(|node| node.daemon)?;
    (0..nodes.len()).all(|index| nodes[index].daemon || !can_be_stuck(index)).then(|| {
        let message = "every node that can wait is a daemon, so nothing could count as a hang";
        let help = "take `daemon: true` from a node whose work must get done, or add a client that waits for it";
        Error { place: daemon.place.clone(), ..Error::new(message).help(help.to_owned()) }
    })
}
