//! Settings of queues that look like mistakes.

use std::collections::HashMap;

use forebay_model::Process;
use forebay_model::process::{Place, Queue};

use crate::keys::Keys;
use crate::loaded::Origin;
use crate::remark::Remark;
use crate::system::System;
use crate::words::quote;

/// VOR Stream's cap on a buffer, and the queue's default one.
const BUFFER_BYTES: u128 = 512 << 20;

pub(super) fn about(process: &Process, system: &System, keys: &Keys) -> Vec<Remark> {
    let mut remarks = limits(process, system);
    remarks.extend(oversize(process, keys));
    remarks.extend(
        process
            .queues()
            .iter()
            .filter_map(|queue| copied_tokens(process, queue)),
    );
    remarks
}

fn limits(process: &Process, system: &System) -> Vec<Remark> {
    let draft = process.draft();
    let system_place = match &system.queuelimit.origin {
        Origin::File(place) => Some(place),
        _ => None,
    };
    let settings_of = |queue: &Queue| {
        draft
            .queues
            .get(&queue.name)
            .filter(|queue| queue.bufferlen.is_some() || queue.queuelimit.is_some())
    };
    let mut remarks = Vec::new();
    if process
        .queues()
        .iter()
        .any(|queue| queue.capacity.is_none() && settings_of(queue).is_none())
    {
        remarks.extend(limit(
            "the limit",
            draft.queuelimit,
            draft.bufferlen,
            system_place,
        ));
    }
    for queue in process.queues() {
        if let Some(settings) = settings_of(queue) {
            let subject = format!("{}'s limit", quote(&queue.name));
            remarks.extend(limit(
                &subject,
                settings.queuelimit.unwrap_or(draft.queuelimit),
                queue.bufferlen,
                settings.place.as_ref(),
            ));
        }
    }
    remarks
}

fn limit(subject: &str, limit: u64, bufferlen: u64, place: Option<&Place>) -> Option<Remark> {
    if forebay::rules::effective_limit(limit, bufferlen) > limit {
        let message = format!("{subject} of {limit} is raised to the buffer length, {bufferlen}");
        return Some(Remark::warning("raised-limit", place, message));
    }
    (!limit.is_multiple_of(bufferlen)).then(|| {
        let message =
            format!("{subject} of {limit} is no multiple of the buffer length, {bufferlen}");
        Remark::warning("uneven-limit", place, message)
    })
}

fn oversize(process: &Process, keys: &Keys) -> Vec<Remark> {
    let document = &keys.document;
    let by_name: HashMap<&String, _> = document
        .queues
        .0
        .iter()
        .map(|(name, keys)| (&name.value.0, &keys.rowbytes))
        .collect();
    let remark = |queue: &Queue| {
        let rowbytes = by_name
            .get(&queue.name)
            .and_then(|bytes| bytes.as_ref())
            .or(document.system.rowbytes.as_ref())?;
        let group = queue.groups.iter().copied().max().unwrap_or(0);
        let buffer = queue.largest_buffer();
        let bytes = |rows: u64| u128::from(rows) * u128::from(rowbytes.value.0);
        let (what, rows) = [("group", group), ("buffer", buffer)]
            .into_iter()
            .find(|&(_, rows)| bytes(rows) > BUFFER_BYTES)?;
        let size = bytes(rows).div_ceil(1 << 20);
        let message = format!(
            "a {what} of {} can reach {size} MiB ({rows} rows), over the cap of 512 MiB",
            quote(&queue.name)
        );
        Some(Remark::warning(
            "oversize-buffer",
            Some(&rowbytes.place(&keys.file)),
            message,
        ))
    };
    let queues = process
        .queues()
        .iter()
        .filter(|queue| queue.capacity.is_none());
    queues.filter_map(remark).collect()
}

/// Initial rows often stand for permits, which their readers are meant to compete for.
pub(crate) fn copied_tokens(process: &Process, queue: &Queue) -> Option<Remark> {
    let (copies, initial) = (queue.copies.len(), queue.initial);
    (initial > 0 && copies > 1).then(|| {
        let message = format!(
            "{} has {copies} readers, and each gets a copy of all its initial rows ({initial}) and of \
             every row sent, so they do not compete for them",
            quote(&queue.name)
        );
        let place = process.draft().queues[&queue.name].place.as_ref();
        Remark::warning("copied-initial-rows", place, message)
    })
}
