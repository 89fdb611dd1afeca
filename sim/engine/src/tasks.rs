//! How many threads a run sets aside for the tasks of each spawned node.
//!
//! A run that needs more is given up, so too few can only lead to `unknown`. Too many slow a search.

use forebay_model::Process;
use forebay_model::process::{Launch, Step};

use crate::balance::Guide;

/// The room where the scripts do not say how many they spawn, and no guide asks for more. A guide
/// that asks for more than a run may have gets this too, and parks its tasks.
const USUAL: u64 = 16;
/// Up to this, a script that spawns a known number gets room for them all.
const MOST_COUNTED: u64 = 2_000;

pub(crate) fn room(process: &Process, guides: &[Guide]) -> u32 {
    let spawned =
        (0..process.nodes().len()).filter(|&node| process.wiring(node).launch == Launch::Spawned);
    let counted = |node: usize| {
        let by = |&spawner: &usize| {
            let launcher = &process.nodes()[spawner];
            let threads = if process.wiring(spawner).launch == Launch::Spawned {
                u64::MAX
            } else {
                launcher.threads.into()
            };
            spawns(
                launcher.script.as_deref().unwrap_or_default(),
                &process.nodes()[node].name,
            )
            .saturating_mul(threads)
        };
        let all = process
            .wiring(node)
            .launchers
            .iter()
            .map(by)
            .fold(0, u64::saturating_add);
        if all <= MOST_COUNTED {
            all
        } else {
            guides
                .iter()
                .filter(|guide| guide.tasks <= process.most_tasks().into())
                .map(|guide| guide.tasks.saturating_add(USUAL))
                .fold(USUAL, u64::max)
        }
    };
    spawned
        .map(counted)
        .max()
        .unwrap_or(1)
        .clamp(1, process.most_tasks().into()) as u32
}

/// The most tasks of this name that one thread spawns.
fn spawns(steps: &[Step], task: &String) -> u64 {
    let of_step = |step: &Step| match step {
        Step::Spawn(name) => u64::from(name == task),
        Step::Repeat { times, body } => {
            spawns(body, task).saturating_mul(times.unwrap_or(u64::MAX))
        }
        Step::Each { body, .. } => spawns(body, task).saturating_mul(u64::MAX),
        Step::Select { arms, .. } => arms
            .iter()
            .map(|arm| spawns(&arm.then, task))
            .fold(0, u64::max),
        Step::Choose(branches) => branches
            .iter()
            .map(|steps| spawns(steps, task))
            .fold(0, u64::max),
        _ => 0,
    };
    steps.iter().map(of_step).fold(0, u64::saturating_add)
}
