//! Carrying the verdict of a small process over to one of production size.

use forebay_model::process::{Draft, Hold, Keep, Read, Rows, Step, Write};

/// The draft with `factor` rows for each row. Buffers then move in the same orders, so the verdict
/// stays. `None` where single rows matter: in groups, in `select`, or to the data.
pub fn scaled(draft: &Draft, factor: u64) -> Option<Draft> {
    let mut draft = draft.clone();
    let mut counts = vec![&mut draft.bufferlen, &mut draft.queuelimit];
    for queue in draft.queues.values_mut() {
        if !queue.groups.is_empty() {
            return None;
        }
        counts.extend(queue.bufferlen.iter_mut().chain(&mut queue.queuelimit));
        counts.push(&mut queue.initial);
    }
    for node in &mut draft.nodes {
        if node.read == Read::Sorted || node.keep == Keep::Any || node.write == Write::Any {
            return None;
        }
        counts.push(&mut node.skip);
        counts.extend(&mut node.most);
        if let Rows::Exactly(rows) = &mut node.rows {
            counts.push(rows);
        }
        if let Keep::Fraction { kept, of } = &mut node.keep {
            counts.extend([kept, of]);
        }
        if let Hold::Rows(rows) = &mut node.hold {
            counts.push(rows);
        }
        if let Write::RoundRobin { chunk } = &mut node.write {
            counts.push(chunk);
        }
        for step in node.script.iter_mut().flatten() {
            scale_step(step, factor)?;
        }
    }
    counts.into_iter().for_each(|count| *count *= factor);
    Some(draft)
}

fn scale_step(step: &mut Step, factor: u64) -> Option<()> {
    if let Step::Receive { rows, .. } | Step::Send { rows, .. } | Step::Each { rows, .. } = step {
        *rows *= factor;
    }
    let scale = |inner| scale_step(inner, factor);
    match step {
        Step::Select { .. } => None,
        Step::Repeat { body, .. } | Step::Each { body, .. } => body.iter_mut().try_for_each(scale),
        Step::Choose(branches) => branches.iter_mut().flatten().try_for_each(scale),
        _ => Some(()),
    }
}
