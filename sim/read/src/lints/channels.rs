//! Queues that differ from the channel which their author may expect.

use forebay_model::Process;
use forebay_model::process::{Launch, Place, Queue};

use crate::keys::Keys;
use crate::loaded::Origin;
use crate::remark::Remark;
use crate::system::System;
use crate::words::quote;

pub(super) fn about(process: &Process, system: &System, keys: &Keys) -> Vec<Remark> {
    let mut remarks = zero_limits(process, system, keys);
    for queue in process
        .queues()
        .iter()
        .filter(|queue| queue.capacity.is_none())
    {
        remarks.extend(copied_rows(process, queue));
        remarks.extend(whole_buffers(process, queue));
    }
    remarks
}

/// One note for each `queuelimit: 0` that the file gives to single rows.
fn zero_limits(process: &Process, system: &System, keys: &Keys) -> Vec<Remark> {
    let mut of_system = match &system.queuelimit.origin {
        Origin::File(place) if place.file == keys.file => Some(place),
        _ => None,
    };
    let mut remarks = Vec::new();
    let is_unlimited =
        |queue: &&Queue| queue.capacity.is_none() && queue.bufferlen == 1 && queue.limit == 0;
    for queue in process.queues().iter().filter(is_unlimited) {
        let place = match process.draft().queues.get(&queue.name) {
            Some(own) if own.queuelimit.is_some() => own.place.as_ref(),
            _ => of_system.take(),
        };
        remarks.extend(place.map(|place| {
            let message = format!(
                "a `queuelimit` of 0 gives {} no limit; Go's 0, which is no room, is a capacity under `channels`",
                quote(&queue.name)
            );
            Remark::note("zero-limit", Some(place), message)
        }));
    }
    remarks
}

fn place_of<'a>(process: &'a Process, queue: &Queue, reader: usize) -> Option<&'a Place> {
    let settings = process
        .draft()
        .queues
        .get(&queue.name)
        .and_then(|queue| queue.place.as_ref());
    settings.or(process.nodes()[reader].place.as_ref())
}

fn copied_rows(process: &Process, queue: &Queue) -> Option<Remark> {
    let &second = queue
        .copies
        .get(1)
        .filter(|_| process.draft().like.is_some() && queue.initial == 0)?;
    let message = format!(
        "{} is a queue, so each of its {} readers gets every row; those of a channel compete",
        quote(&queue.name),
        queue.copies.len()
    );
    Some(Remark::note(
        "copied-rows",
        place_of(process, queue, process.copies()[second].reader),
        message,
    ))
}

fn whole_buffers(process: &Process, queue: &Queue) -> Option<Remark> {
    let has_several_threads = |&reader: &usize| {
        let node = &process.nodes()[reader];
        (node.script.is_some() && node.threads > 1)
            || process.wiring(reader).launch == Launch::Spawned
    };
    let mut readers = queue
        .copies
        .iter()
        .flat_map(|&copy| process.readers(copy))
        .copied();
    let reader = readers
        .find(has_several_threads)
        .filter(|_| queue.bufferlen > 1)?;
    let message = format!(
        "one thread of {} takes a whole buffer of {} rows from {}; with `bufferlen: 1` they compete for each row",
        quote(&process.nodes()[reader].name),
        queue.bufferlen,
        quote(&queue.name)
    );
    Some(Remark::note(
        "whole-buffers",
        place_of(process, queue, reader),
        message,
    ))
}
