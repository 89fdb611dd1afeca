//! Takes out the sources whose buffers keep a service from being balanced.
//!
//! Threads that share a queue each take a whole buffer, so one may see the end while another has rows in
//! hand. To a script that only loops over those rows, the queue says no more than "another round" or
//! "no more". So the queue and its source are removed, and the data makes that choice.
//!
//! **If the result is safe, so is the process, at any size.** Each of its states is one of the result's,
//! from which some run finishes. Follow that run up to its first such choice. The source serves nobody else, so the
//! real thread gets a row or the end. Either is a choice that the result has too, and some run finishes
//! from there. This happens only once for each row and each thread. The source finishes as well: its queue
//! never blocks, or its readers do not finish before they have seen the end.

use forebay_model::Process;
use forebay_model::machine::Machine;
use forebay_model::process::{Launch, Queue, Step, script};

use crate::apart::{is_fed, outlasted};

/// `None` if no source can be taken out.
pub(crate) fn unfed(machine: &Machine) -> Option<Process> {
    let process = machine.process;
    let (mut draft, mut gone) = (process.to_draft(), Vec::new());
    for queue in process.queues() {
        if let Some(reader) = looping_reader(machine, queue) {
            let node = &mut draft.nodes[reader];
            node.inputs.retain(|input| *input != queue.name);
            leave_to_the_data(node.script.as_mut()?, &queue.name);
            draft.queues.remove(&queue.name);
            gone.push(&process.nodes()[queue.writers[0]].name);
        }
    }
    gone.first()?;
    draft.nodes.retain(|node| !gone.contains(&&node.name));
    outlasted(draft.build().ok()?)
}

fn looping_reader(machine: &Machine, queue: &Queue) -> Option<usize> {
    let process = machine.process;
    let is_batched = queue.capacity.is_none() && queue.largest_buffer() > 1;
    (is_batched && is_fed(machine, queue)).then_some(())?;
    let &[reader] = machine.readers(queue.copies[0]) else {
        return None;
    };
    let node = &process.nodes()[reader];
    let steps = node.script.as_deref()?;
    let (mut only_loops, mut stops) = (true, false);
    node.each_step(|step| match step {
        Step::Select { arms, .. } => {
            only_loops &= arms.iter().all(|arm| arm.on.queue() != Some(&queue.name))
        }
        Step::CloseInput(name) => only_loops &= *name != queue.name,
        Step::Stop => stops = true,
        _ => {}
    });
    let reads_to_the_end = |step: &Step| match step {
        Step::Drain(name) => *name == queue.name,
        Step::Each {
            queue: name, body, ..
        } => *name == queue.name && !may_leave(body),
        _ => false,
    };
    let must_finish = !node.daemon && process.wiring(reader).launch == Launch::AtOnce;
    let frees_the_source = !queue.can_block() || (!stops && steps.iter().any(reads_to_the_end));
    (only_loops && must_finish && frees_the_source).then_some(reader)
}

/// Whether a step could leave the loop around these. A `select` does once all its inputs have ended.
fn may_leave(body: &[Step]) -> bool {
    body.iter().any(|step| match step {
        Step::Break => true,
        Step::Repeat { .. } | Step::Each { .. } => false,
        Step::Select { arms, .. }
            if arms
                .iter()
                .all(|arm| matches!(arm.on, script::Event::Receive(_))) =>
        {
            true
        }
        _ => step.branches().into_iter().any(|steps| may_leave(steps)),
    })
}

fn leave_to_the_data(steps: &mut Vec<Step>, fed: &String) {
    steps.retain(
        |step| !matches!(step, Step::Drain(queue) | Step::Receive { queue, .. } if queue == fed),
    );
    for step in steps {
        (step.branches_mut().into_iter()).for_each(|inner| leave_to_the_data(inner, fed));
        if let Step::Each { queue, body, .. } = step
            && queue == fed
        {
            let body = vec![Step::Choose(vec![vec![Step::Break], std::mem::take(body)])];
            *step = Step::Repeat { times: None, body };
        }
    }
}
