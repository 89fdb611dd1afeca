//! The rules for cutting, a whole group at a time. The writer sees one row at a time.

use super::case::{Case, Kind, Output, Row, Run};
use crate::Met;

pub(super) fn output(case: &Case, runs: &[Run], met: &mut Met) -> Output {
    let mut output = Output::default();
    let mut buffers: Vec<Vec<Vec<Row>>> = vec![Vec::new()];
    let mut is_open = false;
    for (key, run) in runs.iter().enumerate() {
        let rows = case.rows(key, run);
        let is_plain = case.kind == Kind::Plain;
        for group in rows.chunks(if is_plain { 1 } else { rows.len() }) {
            let held = || buffers[buffers.len() - 1].iter().flatten();
            let is_due = held().count() >= case.buffer_len();
            let overflows = bytes(held().chain(group)) > case.cap_bytes();
            let is_refused = bytes(group.iter()) > case.cap_bytes();
            is_open = !is_plain && !run.ends_group && !is_refused;
            if is_due || overflows || is_open && run.flushes {
                buffers.push(Vec::new());
            }
            if is_refused {
                met.insert("refused");
                output.refused.extend(group);
            } else {
                met.extend((overflows && !is_due).then_some("cut by the cap"));
                let last = buffers.len() - 1;
                buffers[last].push(group.to_vec());
            }
        }
        if run.flushes && !is_open {
            buffers.push(Vec::new());
        }
    }
    if case.abandons && is_open {
        met.insert("open group dropped");
        buffers.last_mut().and_then(Vec::pop);
    }
    buffers.retain(|buffer| !buffer.is_empty());
    Output { buffers, ..output }
}

fn bytes<'a>(rows: impl Iterator<Item = &'a Row>) -> usize {
    rows.map(|row| row.bytes).sum()
}
