//! Warnings and notes on a valid process. None of them bears on its verdict: see `doubts` for that.

mod channels;
mod ends;
mod queues;
mod shared;

use std::collections::HashSet;

use forebay_model::Process;

use crate::keys::Keys;
use crate::remark::Remark;
use crate::system::System;

pub(crate) use ends::{undeclared, unread, unwritten};
pub(crate) use queues::copied_tokens;
pub(crate) use shared::{idle_permits, idle_variable};

/// `ports` are the queues whose other end is rightly missing.
pub(super) fn about(
    process: &Process,
    system: &System,
    keys: &Keys,
    ports: &HashSet<String>,
) -> Vec<Remark> {
    let mut remarks = queues::about(process, system, keys);
    remarks.extend(ends::about(process, ports));
    remarks.extend(channels::about(process, system, keys));
    remarks.extend(shared::about(process, keys));
    remarks
}
