//! What looks like a mistake in a valid process.

mod channels;
mod queues;
mod shared;

use forebay_model::Process;

use crate::keys::Keys;
use crate::remark::Remark;
use crate::system::System;

pub(super) fn about(process: &Process, system: &System, keys: &Keys) -> Vec<Remark> {
    let mut remarks = queues::about(process, system, keys);
    remarks.extend(channels::about(process, system, keys));
    remarks.extend(shared::about(process, keys));
    remarks
}
