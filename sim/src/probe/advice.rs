//! The usual cure for each shape of hang.

use forebay_model::words::{list, name};

use super::blocked::{Blocked, WaitKind};

/// `None` if the waits have no shape that is known.
pub(super) fn usual_cure(all: &[Blocked]) -> Option<String> {
    let first = |kinds: &[WaitKind]| all.iter().find(|blocked| kinds.contains(&blocked.on));
    let object = |blocked: &Blocked| blocked.object.clone().unwrap_or_default();
    // A full pipe, with what its reader does in place of reading it.
    let neglected = |kinds: &[WaitKind]| {
        let mut full = all.iter().filter(|blocked| blocked.on == WaitKind::Write);
        full.find_map(|blocked| {
            let reader = blocked
                .awaits
                .iter()
                .map(|&index| &all[index])
                .find(|other| kinds.contains(&other.on))?;
            Some((
                object(blocked),
                name(reader.node.split('/').next()?),
                object(reader),
            ))
        })
    };
    let cycle = Blocked::cycle(all);
    let unclosed = cycle
        .iter()
        .map(|&index| &all[index])
        .filter(|blocked| blocked.on == WaitKind::Read);
    // The holder that is itself waiting for a child is the likelier to have forgotten its end.
    let unclosed = unclosed.max_by_key(|blocked| {
        blocked
            .awaits
            .iter()
            .any(|&index| all[index].on == WaitKind::Child)
    });
    Some(
        if let Some((full, reader, other)) = neglected(&[WaitKind::Read]) {
            format!(
                "let {reader} read {full} while it waits for {other}, as on a thread of its own, or send one of the two through a file"
            )
        } else if let Some((full, reader, _)) = neglected(&[WaitKind::Child]) {
            format!(
                "let {reader} read {full} to its end before it waits for the child, as `communicate` and `wait_with_output` do"
            )
        } else if let Some(lock) = first(&[WaitKind::Lock]) {
            format!(
                "give up the lock that {} wants before waiting for anything else, and take locks in one order everywhere",
                name(&lock.node)
            )
        } else if let Some(fifo) = first(&[WaitKind::OpenToWrite, WaitKind::OpenToRead]) {
            format!(
                "open both ends of {} at the same time, and several FIFOs in the same order in every process",
                object(fifo)
            )
        } else if let Some((full, reader, other)) = neglected(&[WaitKind::Write]) {
            format!(
                "let {reader} read {full} while it writes to {other}, as on a thread of its own"
            )
        } else if let Some(permits) = first(&[WaitKind::Permits]) {
            format!(
                "give back each permit of {} before waiting for anything that needs another",
                object(permits)
            )
        } else if let Some(full) = first(&[WaitKind::Send, WaitKind::Write]) {
            format!(
                "read {} on a thread of its own, which starts before it is written",
                object(full)
            )
        } else if let Some(pipe) = unclosed {
            format!(
                "let {} close or flush {} once it has no more to write: a pipe ends only when every holder has closed it",
                list(pipe.nodes.iter().map(|node| name(node))),
                object(pipe)
            )
        } else if let Some(channel) = first(&[WaitKind::Receive]) {
            format!(
                "drop every sender of {} once it has no more to send",
                object(channel)
            )
        } else {
            first(&[WaitKind::Thread])?;
            "read each bounded channel while it is written, and not after a join or a last send; in Rust, `forebay_record` shows which one is full".into()
        },
    )
}
