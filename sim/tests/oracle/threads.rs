//! Real threads on the queue crate's queues, against the engine and the naive interpreter.

use std::ops::ControlFlow;

use forebay_reference::threshold::{near_threshold, truth};
use forebay_sim::{Activity, Cause, Draft, Hang, Process, Verdict, Witness, check};

use crate::campaign::{Outcome, campaign};
use crate::methods::ending;
use crate::require;

use forebay_reference::{Truth, medium, run_once, services, with_options};

use crate::run::{Outcome as Ran, Plan, run};

fn on_threads(process: &Process, seed: u64, witness: Option<&Witness>) -> Ran {
    let plan = Plan {
        seed,
        witness,
        most_moves: 20_000,
        ..Plan::default()
    };
    let ran = run(process, &plan, &mut |_| ControlFlow::Continue(()));
    ran.unwrap().outcome
}

fn is_at_rest(hang: &Hang) -> bool {
    !hang.last.nodes.contains(&Activity::Running)
}

fn is_over(hang: &Hang) -> bool {
    is_at_rest(hang) || hang.cause == Cause::Panic
}

fn witness_hangs(process: &Process, foretold: &Hang) -> Result<(), String> {
    let seen = match on_threads(process, 0, Some(&foretold.witness)) {
        Ran::Hung(seen) => seen,
        other => return Err(format!("the witness ends as {other:?}")),
    };
    let is_same = if is_over(foretold) {
        *seen == *foretold
    } else {
        (seen.cause, &seen.blocked) == (foretold.cause, &foretold.blocked)
    };
    require!(is_same, "the witness ends in {seen:?}, not {foretold:?}");
    Ok(())
}

fn free_run_is_possible(process: &Process, seed: u64, truth: &Truth) -> Result<(), String> {
    let ran = on_threads(process, seed, None);
    let is_possible = match &ran {
        Ran::Finished => truth.verdict != Verdict::Hangs,
        Ran::Hung(hang) if is_at_rest(hang) => truth.hung.contains(&ending(&hang.last)),
        Ran::Hung(_) => truth.verdict != Verdict::Safe,
        Ran::Stopped(_) => truth.causes.contains(&Cause::Livelock),
    };
    require!(is_possible, "a free run ends as {ran:?} against {truth:?}");
    Ok(())
}

fn compare(draft: &Draft) -> Outcome {
    let Some(truth) = truth(draft) else {
        return Ok("unexplored".into());
    };
    let process = draft.clone().build().unwrap();
    (0..3).try_for_each(|seed| free_run_is_possible(&process, seed, &truth))?;
    let finding = check(&process);
    let verdict = finding.verdict.as_str();
    let Some(hang) = finding.hang else {
        return Ok(verdict.into());
    };
    witness_hangs(&process, &hang)?;
    Ok(format!("{verdict} from {}", hang.cause.as_str()))
}

#[test]
fn each_witness_hangs_and_each_safe_process_finishes() {
    let tally = campaign(150, near_threshold, compare);
    tally.assert_common(&["safe", "hangs", "may-hang"], 10.0);
}

/// Once a service's witness is over, threads that could still move may join its hang.
fn service_witness_hangs(process: &Process, foretold: &Hang) -> Result<(), String> {
    if is_over(foretold) {
        return witness_hangs(process, foretold);
    }
    let seen = match on_threads(process, 0, Some(&foretold.witness)) {
        Ran::Hung(seen) => seen,
        other => return Err(format!("the witness ends as {other:?}")),
    };
    let is_blocked = |node: usize| seen.blocked.iter().any(|entry| entry.node == node);
    // Once another node has hung too, that is the hang, and deadlocked daemons show only in its frame.
    let still_waits = |node: usize| {
        process.nodes()[node].daemon && matches!(seen.last.nodes[node], Activity::Waiting(_))
    };
    require!(
        (foretold.blocked.iter()).all(|entry| is_blocked(entry.node) || still_waits(entry.node))
            && seen.circling == foretold.circling,
        "the witness ends in {seen:?}, not {foretold:?}"
    );
    Ok(())
}

fn compare_service(draft: &Draft) -> Outcome {
    let Some(truth) = truth(draft) else {
        return Ok("unexplored".into());
    };
    let process = draft.clone().build().unwrap();
    // The interpreter does not tell apart the ways in which a daemon may be left.
    let has_daemon = draft.nodes.iter().any(|node| node.daemon);
    for seed in 0..3 {
        let ran = on_threads(&process, seed, None);
        let is_possible = match &ran {
            Ran::Finished => truth.verdict != Verdict::Hangs,
            Ran::Hung(hang) if hang.cause == Cause::Panic => truth.causes.contains(&Cause::Panic),
            Ran::Hung(hang) if is_at_rest(hang) && !has_daemon => {
                truth.hung.contains(&ending(&hang.last))
            }
            Ran::Hung(_) | Ran::Stopped(_) => truth.verdict != Verdict::Safe,
        };
        require!(is_possible, "a free run ends as {ran:?} against {truth:?}");
    }
    let finding = check(&process);
    if let Some(hang) = &finding.hang {
        service_witness_hangs(&process, hang)?;
    }
    Ok(finding.verdict.as_str().into())
}

#[test]
fn services_end_on_real_threads_as_they_can_in_the_interpreter() {
    let tally = campaign(75, services::searchable, compare_service);
    tally.assert_common(&["safe", "hangs", "may-hang"], 10.0);
}

#[test]
fn fair_queues_and_byte_limits_end_on_real_threads_as_they_can_in_the_interpreter() {
    let tally = campaign(50, with_options, compare_service);
    tally.assert_common(&["safe", "hangs", "may-hang"], 10.0);
}

#[test]
fn longer_determinate_runs_end_where_the_interpreter_does() {
    let tally = campaign(40, medium, |draft| {
        let Some(expected) = run_once(draft, 50_000) else {
            return Ok("long".into());
        };
        match on_threads(&draft.clone().build().unwrap(), 0, None) {
            Ran::Finished if !expected.finished.contains(&false) => Ok("safe".into()),
            Ran::Hung(hang) if ending(&hang.last) == expected => Ok("hangs".into()),
            other => Err(format!("threads end as {other:?}, not {expected:?}")),
        }
    });
    tally.assert_common(&["safe", "hangs"], 10.0);
}
