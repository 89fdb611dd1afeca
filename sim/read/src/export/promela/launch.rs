//! How a node's threads come to run, and when a process has finished.
//!
//! SPIN frees a process's number only after those of all later ones, so tasks that come and go would
//! use the numbers up. A spawned node therefore has `TASKS` threads, each of which runs one task
//! after another.

use forebay_model::Process;
use forebay_model::process::Launch;

use super::link::Link;
use super::queries::{first_threads, is_counted};
use super::syntax::{
    atomic, comment_text, guarded, proctype_name, repeat, repeat_while, sequence, when,
};

pub(super) fn declaration(process: &Process, node: usize) -> Option<String> {
    let more = match process.wiring(node).launch {
        Launch::Started => format!(" bool started{node};"),
        Launch::Spawned => format!(" bool busy{node}[TASKS];"),
        _ => String::new(),
    };
    let (threads, name) = (
        first_threads(process, &[node]),
        comment_text(&process.nodes()[node].name),
    );
    is_counted(process, node).then(|| format!("byte running{node} = {threads};{more} /* {name} */"))
}

/// What `init` does for the node.
pub(super) fn run(process: &Process, node: usize) -> String {
    let wired = &process.nodes()[node];
    let name = proctype_name(node, wired);
    match process.wiring(node).launch {
        Launch::Spawned => sequence([
            repeat_while("slot < TASKS", format!("run {name}(slot); slot++")),
            "slot = 0".into(),
        ]),
        _ => sequence(std::iter::repeat_n(
            format!("run {name}()"),
            wired.threads as usize,
        )),
    }
}

/// The parameters and the body of the node's proctype. A declaration that follows a statement
/// sets its variable each time, so each task starts afresh.
pub(super) fn proctype(
    process: &Process,
    node: usize,
    locals: String,
    work: String,
) -> (&'static str, String) {
    match process.wiring(node).launch {
        Launch::Spawned => (
            "byte slot",
            repeat([guarded(
                &format!("busy{node}[slot]"),
                sequence([locals, work]),
            )]),
        ),
        Launch::Started => ("", sequence([locals, format!("started{node}"), work])),
        _ => ("", sequence([locals, work])),
    }
}

pub(super) fn spawn(process: &Process, links: &[Box<dyn Link + '_>], node: usize) -> String {
    let wiring = process.wiring(node);
    let read = wiring
        .outputs
        .iter()
        .filter(|&&queue| !process.queues()[queue].copies.is_empty());
    let begin = sequence([
        format!("busy{node}[stretch] = true; running{node}++"),
        sequence(
            wiring
                .inputs
                .iter()
                .map(|&copy| links[copy].reader_spawned()),
        ),
        sequence(read.map(|queue| format!("writers{queue}++"))),
    ]);
    atomic(sequence([
        format!("assert(running{node} < TASKS)"),
        repeat_while(
            &format!("stretch < TASKS && busy{node}[stretch]"),
            "stretch++".into(),
        ),
        when("stretch < TASKS", begin),
        "stretch = 0".into(),
    ]))
}

/// Counts a thread out.
pub(super) fn finish(process: &Process, node: usize) -> String {
    match process.wiring(node).launch {
        Launch::Spawned => format!("running{node}--; busy{node}[slot] = false"),
        _ if is_counted(process, node) => format!("running{node}--"),
        _ => String::new(),
    }
}

pub(super) fn has_finished(node: usize) -> String {
    format!("running{node} == 0")
}

/// The condition that every node of a service has finished, or need not.
pub(super) fn is_done(process: &Process) -> String {
    let needed = (0..process.nodes().len()).filter(|&node| !process.nodes()[node].daemon);
    let terms = needed.map(|node| match process.wiring(node).launch {
        Launch::Started => format!("(!started{node} || {})", has_finished(node)),
        _ => has_finished(node),
    });
    Vec::from_iter(terms.chain(["true".into()])).join(" && ")
}
