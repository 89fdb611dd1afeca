//! Finds leaks by what runs do, whatever shape the scripts have.

use forebay_model::process::{Arm, Comparison, Event, Launch, Step};
use forebay_model::{Draft, Node, Process};

use super::lock::{Lock, Means, Op};
use crate::fix::proposal::Names;
use crate::room::Bound;

/// What must all be given back before more of it counts as a cure: any permits, and the room in a
/// channel that may be a semaphore, since its items are received for each task or row of a sender.
pub(in crate::fix) fn on_loan(process: &Process, bound: Bound) -> Option<Lock<'_>> {
    let name = bound.name(process);
    let Bound::Queue(queue) = bound else {
        return Some(Lock::new(name, Means::Permits));
    };
    let queue = &process.queues()[queue];
    let mut readers = queue.copies.iter().flat_map(|&copy| process.readers(copy));
    let lock = Lock::new(name, Means::Slots);
    let writes = |output: &String| {
        (queue.writers.iter()).any(|&writer| process.nodes()[writer].outputs.contains(output))
    };
    let gives_back = |&reader: &usize| {
        let (node, wiring) = (&process.nodes()[reader], process.wiring(reader));
        let (mut reads_all, mut is_per_row) = (node.script.is_none(), false);
        node.each_step(|step| match step {
            Step::Drain(own) | Step::Each { queue: own, .. } if own == name => reads_all = true,
            Step::Each { queue, body, .. } => {
                is_per_row |= writes(queue) && !lock.ops(body).is_empty()
            }
            _ => {}
        });
        let is_senders_task = wiring.launch == Launch::Spawned
            && (wiring.launchers.iter()).any(|launcher| queue.writers.contains(launcher));
        !reads_all && (is_senders_task || is_per_row)
    };
    let may_be_one = queue.capacity.is_some() && queue.initial == 0;
    (may_be_one && readers.clone().next().is_some() && readers.all(gives_back)).then_some(lock)
}

/// The process with a count of what is held, and a last thread that waits for that to be zero. Where
/// the process itself is safe, this one hangs just if some run cannot end with all given back.
pub(in crate::fix) fn audited(process: &Process, lock: &Lock<'_>) -> Draft {
    let mut draft = process.to_draft();
    let shared = (draft.variables.keys().chain(draft.permits.keys()))
        .chain(process.queues().iter().map(|queue| &queue.name));
    let held = Names::of(shared).fresh("held");
    for script in draft.nodes.iter_mut().flat_map(|node| &mut node.script) {
        count(script, lock, &held);
    }
    // Other nodes may never start or never finish. Some schedule lets them go first anyway.
    let awaited = (process.nodes().iter().enumerate())
        .filter(|&(at, node)| !node.daemon && process.wiring(at).launch == Launch::AtOnce);
    let awaited = Vec::from_iter(awaited.map(|(_, node)| node.name.clone()));
    let none_is_held = Step::Select {
        priority: false,
        arms: vec![Arm {
            on: Event::When {
                variable: held.clone(),
                is: Comparison::Equal,
                value: 0,
            },
            then: Vec::new(),
        }],
    };
    let wait = (!awaited.is_empty()).then_some(Step::Wait(awaited));
    let auditor = Node::new(Names::of_nodes(process).fresh("audit"));
    (draft.variable(held, 0)).node(auditor.script(wait.into_iter().chain([none_is_held])))
}

/// Follows each taking and giving with the same change to `held`.
fn count(steps: &mut Vec<Step>, lock: &Lock<'_>, held: &str) {
    let change = |op: Op| Step::Add {
        variable: held.to_owned(),
        amount: match op {
            Op::Take(count) => 0_i64.saturating_add_unsigned(count),
            Op::Give(count) => 0_i64.saturating_sub_unsigned(count),
        },
    };
    for mut step in std::mem::take(steps) {
        for branch in step.branches_mut() {
            count(branch, lock, held);
        }
        if let Step::Select { arms, .. } = &mut step {
            for arm in arms {
                arm.then.splice(0..0, lock.op_of_arm(&arm.on).map(change));
            }
        }
        let after = lock.op(&step).map(change);
        steps.extend([step].into_iter().chain(after));
    }
}
