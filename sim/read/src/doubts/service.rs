//! The doubts of a service: undeclared channels, ended arms, and parts that are used by halves.

use std::collections::HashSet;
use std::sync::Arc;

use forebay_model::process::{
    Arm, Capacity, Channel, Doubt, Event, Launch, Like, Place, Queue, Reading, Shared, Step,
};
use forebay_model::{Draft, Node, Process};

use super::amend;
use super::written::{Written, likeliest_first};
use crate::form::flow;
use crate::lints;
use crate::words::{list, nearest, quote};

/// Up to so many undeclared queues between nodes without scripts are each a doubt of their own.
const LINKS_READ_SINGLY: usize = 3;

pub(super) fn doubts(written: &Written<'_>) -> Vec<Doubt> {
    let process = written.process;
    if !process.is_service() && process.draft().like.is_none() {
        return Vec::new();
    }
    let mut doubts = Vec::new();
    if process.draft().like == Some(Like::Rust) {
        doubts.extend(written.nodes().iter().filter_map(ended_arms));
    }
    doubts.extend(undeclared_channels(written));
    doubts.extend(unused_channels(written));
    doubts.extend(halves(process, process.variables(), &VARIABLES));
    doubts.extend(halves(process, process.permits(), &PERMITS));
    doubts.extend(never_started(process));
    doubts.extend(only_daemons(process));
    doubts
}

fn undeclared_channels(written: &Written<'_>) -> Vec<Doubt> {
    let (process, draft) = (written.process, written.process.draft());
    let is_undeclared =
        |queue: &&Queue| queue.capacity.is_none() && !written.is_listed(&queue.name);
    let is_a_plain_link = |queue: &&Queue| {
        let mut users = written.readers(queue).chain(queue.writers.iter().copied());
        written.is_read(queue)
            && written.is_written(queue)
            && users.all(|node| process.nodes()[node].script.is_none())
    };
    let all = process.queues().iter().filter(is_undeclared);
    let (mut links, mut undeclared): (Vec<&Queue>, Vec<&Queue>) =
        all.clone().partition(is_a_plain_link);
    if links.len() <= LINKS_READ_SINGLY {
        (links, undeclared) = (Vec::new(), all.collect());
    }
    let channels: Arc<[String]> = draft.channels.keys().cloned().collect();
    let used = HashSet::<&String>::from_iter(process.queues().iter().map(|queue| &queue.name));
    let unused: Arc<[String]> = channels
        .iter()
        .filter(|channel| !used.contains(channel))
        .cloned()
        .collect();
    let doubt = |queue: &&Queue| {
        let name = queue.name.clone();
        let is_whole = written.is_read(queue) && written.is_written(queue);
        let others = if is_whole { &unused } else { &channels };
        let others = likeliest_first(&name, undeclared.len(), others, String::as_str);
        // Only the order depends on the spelling: a channel of nearly this name comes first.
        let alike = usize::from(nearest(&name, others.first().map(String::as_str)).is_some());
        let has_like = draft.like.is_some();
        Doubt::new(
            "undeclared-channel",
            lints::undeclared(queue),
            written.vouch_for(&name),
        )
        .at(written.place_of(queue))
        .numbered(others.len() + 2, move |index| {
            match index.checked_sub(alike) {
                Some(room @ (0 | 1)) => bounded(&name, room as u64, has_like),
                Some(_) => respelt(&name, &others[index - 2]),
                None => respelt(&name, &others[index]),
            }
        })
    };
    undeclared
        .iter()
        .map(doubt)
        .chain(pipeline(written, &links))
        .collect()
}

/// A channel that no node names may be a queue with settings. The others are doubts of their own.
fn unused_channels(written: &Written<'_>) -> Vec<Doubt> {
    let (queues, draft) = (written.process.queues(), written.process.draft());
    let names = queues.iter().map(|queue| &queue.name);
    let used = HashSet::<&String>::from_iter(names.clone());
    let listed = names.filter(|name| written.is_listed(name) && !written.is_vouched_for(name));
    let listed: Arc<[String]> = listed.cloned().collect();
    let doubt = |(name, channel): (&String, &Channel)| {
        let message = format!("no node uses the channel {}", quote(name));
        let queues = likeliest_first(name, draft.channels.len(), &listed, String::as_str);
        let (confirm, name) = (format!("remove {}", quote(name)), name.clone());
        Doubt::new("unused-channel", message, confirm)
            .at(channel.place.as_ref())
            .for_each(queues, move |queue| respelt(queue, &name))
    };
    let unused = draft
        .channels
        .iter()
        .filter(|entry| !used.contains(entry.0));
    unused.map(doubt).collect()
}

/// One doubt for the many undeclared queues of a pipeline within a service: all are channels or none is.
fn pipeline(written: &Written<'_>, links: &[&Queue]) -> Option<Doubt> {
    let place = written.place_of(links.first()?);
    let names: Arc<[String]> = links.iter().map(|queue| queue.name.clone()).collect();
    let all = list(&names, ", ");
    let message = format!("{all} are not under `channels`, so they are queues");
    let bounded = move |&room: &u64| {
        let names = Arc::clone(&names);
        Reading::new(
            format!("its undeclared queues are channels of capacity {room}"),
            "add each under `channels:`, with its capacity".into(),
            move |draft| {
                names
                    .iter()
                    .all(|name| amend::make_channel(draft, name, Capacity::Items(room)))
            },
        )
    };
    let doubt = Doubt::new(
        "undeclared-channel",
        message,
        "add each under `queues:`, as `NAME: {}`".into(),
    );
    Some(doubt.at(place).for_each([0, 1], bounded))
}

fn bounded(queue: &str, room: u64, has_like: bool) -> Reading {
    let (name, key) = (queue.to_owned(), flow::scalar(queue));
    let like = if has_like { "" } else { ", with `like: rust`" };
    Reading::new(
        format!("{} is a channel of capacity {room}", quote(queue)),
        format!("add `{key}: {room}`, or its real capacity, under `channels:`{like}"),
        move |draft| amend::make_channel(draft, &name, Capacity::Items(room)),
    )
}

fn respelt(queue: &str, channel: &str) -> Reading {
    let (from, to) = (queue.to_owned(), channel.to_owned());
    Reading::new(
        format!("{} is the channel {}", quote(queue), quote(channel)),
        format!("change {} to {}", quote(queue), quote(channel)),
        move |draft| {
            let is_used = amend::is_used(draft, &from);
            amend::rename(draft, &from, &to);
            is_used
        },
    )
}

/// In crossbeam's `select!`, and in tokio's without a `Some` pattern, an ended channel is ready.
fn ended_arms(node: &Node) -> Option<Doubt> {
    let queues = add_end_arms(&mut node.script.clone()?);
    let (name, first) = (node.name.clone(), flow::scalar(queues.first()?));
    let message = format!(
        "a `select` of {} has no `end` arm for {}, so it waits on once that has ended",
        quote(&name),
        list(&queues, " or ")
    );
    let ready = Reading::new(
        format!(
            "a `receive` arm of {} is ready once its channel has ended",
            quote(&name)
        ),
        format!("add an arm such as `end: {first}`, with the same `do`, beside each `receive` arm"),
        move |draft| {
            let steps = amend::node(draft, &name).and_then(|node| node.script.as_mut());
            steps.is_some_and(|steps| !add_end_arms(steps).is_empty())
        },
    );
    let confirm = "put the select in a loop of one round: `{repeat: 1, do: {select: ...}}`";
    Some(
        Doubt::new("ended-arm", message, confirm.into())
            .at(node.place.as_ref())
            .or([ready]),
    )
}

/// Gives each `receive` arm outside loops an `end` arm with its steps, and returns their queues.
fn add_end_arms(steps: &mut [Step]) -> Vec<String> {
    let mut queues = Vec::new();
    for step in steps {
        if !matches!(step, Step::Repeat { .. } | Step::Each { .. }) {
            queues.extend(
                step.branches_mut()
                    .into_iter()
                    .flat_map(|branch| add_end_arms(branch)),
            );
        }
        let Step::Select { arms, .. } = step else {
            continue;
        };
        for index in (0..arms.len()).rev() {
            let Event::Receive(queue) = arms[index].on.clone() else {
                continue;
            };
            let on = Event::End(queue.clone());
            if arms.iter().all(|arm| arm.on != on) {
                let then = arms[index].then.clone();
                arms.insert(index + 1, Arm { on, then });
                queues.push(queue);
            }
        }
    }
    queues.sort_unstable();
    queues.dedup();
    queues
}

/// What tells variables from permits, where each is used by halves.
struct Half {
    remark: fn(&Shared) -> Option<(&'static str, String)>,
    place: for<'a> fn(&'a Draft, &String) -> Option<&'a Place>,
    /// Whether some wait for it could need a giver.
    needs_a_giver: fn(&Process, &Shared) -> bool,
    /// The name in a step that changes a variable or releases permits.
    given: fn(&mut Step) -> Option<&mut String>,
}

const VARIABLES: Half = Half {
    remark: lints::idle_variable,
    needs_a_giver: fails_a_test,
    place: |draft, name| draft.variables[name].place.as_ref(),
    given: |step| match step {
        Step::Set { variable, .. } | Step::Add { variable, .. } => Some(variable),
        _ => None,
    },
};

const PERMITS: Half = Half {
    remark: lints::idle_permits,
    needs_a_giver: |_, permits| !permits.waiters.is_empty(),
    place: |draft, name| draft.permits[name].place.as_ref(),
    given: |step| match step {
        Step::Release { permits, .. } => Some(permits),
        _ => None,
    },
};

/// Whether some `when` does not hold of a variable's first value. Otherwise it is a constant in use.
fn fails_a_test(process: &Process, shared: &Shared) -> bool {
    let first = process.draft().variables[&shared.name].first;
    let fails = |arm: &Arm| matches!(&arm.on, Event::When { variable, is, value } if *variable == shared.name && !is.holds(first, *value));
    let mut found = false;
    for &tester in &shared.waiters {
        process.nodes()[tester].each_step(|step| {
            found |= matches!(step, Step::Select { arms, .. } if arms.iter().any(fails))
        });
    }
    found
}

/// What is given to and never awaited may be anything that is awaited and never given to.
fn halves(process: &Process, all: &[Shared], half: &'static Half) -> Vec<Doubt> {
    let only_awaited = all
        .iter()
        .filter(|shared| shared.givers.is_empty() && (half.needs_a_giver)(process, shared));
    let only_awaited: Arc<[String]> = only_awaited.map(|shared| shared.name.clone()).collect();
    let only_given = all
        .iter()
        .filter(|shared| shared.waiters.is_empty() && !shared.givers.is_empty());
    let doubt = |shared: &Shared| {
        let ((code, message), name) = ((half.remark)(shared)?, shared.name.clone());
        let confirm = format!("remove the steps on {}", quote(&name));
        let others = likeliest_first(&name, all.len(), &only_awaited, String::as_str);
        let doubt = Doubt::new(code, message, confirm).at((half.place)(process.draft(), &name));
        Some(doubt.for_each(others, move |other| {
            let (from, to) = (name.clone(), other.clone());
            Reading::new(
                format!("{} is {}", quote(&from), quote(&to)),
                format!("change {} to {} in the steps", quote(&from), quote(&to)),
                move |draft| {
                    amend::each_step(draft, &mut |step| {
                        let named = (half.given)(step).filter(|mention| **mention == from);
                        named
                            .into_iter()
                            .for_each(|mention| mention.clone_from(&to));
                    });
                    true
                },
            )
        }))
    };
    only_given.filter_map(doubt).collect()
}

/// The nodes that are launched only by nodes which never run. `safe` says nothing of them.
fn never_started(process: &Process) -> Option<Doubt> {
    let nodes = 0..process.nodes().len();
    let mut launched = vec![Vec::new(); nodes.len()];
    for node in nodes.clone() {
        for &launcher in &process.wiring(node).launchers {
            launched[launcher].push(node);
        }
    }
    let mut runs = vec![false; nodes.len()];
    let is_first = |&node: &usize| process.wiring(node).launch == Launch::AtOnce;
    let mut pending = Vec::from_iter(nodes.clone().filter(is_first));
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut runs[node], true) {
            pending.extend(&launched[node]);
        }
    }
    let idle = Vec::from_iter(nodes.filter(|&node| !runs[node]));
    let first = &process.nodes()[*idle.first()?];
    let launch = |&node: &usize| {
        let name = process.nodes()[node].name.clone();
        let (key, step) = match process.wiring(node).launch {
            Launch::Spawned => ("spawn", Step::Spawn(name.clone())),
            _ => ("start", Step::Start(name.clone())),
        };
        Reading::new(
            format!("{} runs", quote(&name)),
            format!(
                "add `{key}: {}` to a node that runs from the beginning",
                flow::scalar(&name)
            ),
            move |draft| {
                let launcher = Node::new(format!("{key} {name}")).script([step.clone()]);
                draft.nodes.push(launcher);
                true
            },
        )
    };
    let name = quote(&first.name);
    let message = format!("{name} never runs, since no node that runs starts or spawns it");
    let doubt = Doubt::new(
        "never-started",
        message,
        "remove the nodes that never run".into(),
    );
    Some(doubt.at(first.place.as_ref()).or(idle.iter().map(launch)))
}

/// A source that never has to wait finishes whatever the daemons do, so it tests nothing.
fn only_daemons(process: &Process) -> Option<Doubt> {
    let nodes = process.nodes();
    let can_be_stuck = |index: usize| {
        let wiring = process.wiring(index);
        let mut outputs = wiring.outputs.iter();
        !nodes[index].is_source()
            || !wiring.after.is_empty()
            || outputs.any(|&queue| process.queues()[queue].can_block())
    };
    let daemon = nodes.iter().find(|node| node.daemon)?;
    (0..nodes.len())
        .all(|index| nodes[index].daemon || !can_be_stuck(index))
        .then_some(())?;
    let must_finish = Reading::new(
        "the daemons have to finish".into(),
        "take `daemon: true` from those whose work must get done".into(),
        |draft| {
            draft.nodes.iter_mut().for_each(|node| node.daemon = false);
            true
        },
    );
    let message = "every node that can wait is a daemon, so nothing could count as a hang";
    let confirm = "add a client that waits for their work";
    let doubt = Doubt::new("only-daemons", message.into(), confirm.into());
    Some(doubt.at(daemon.place.as_ref()).or([must_finish]))
}
