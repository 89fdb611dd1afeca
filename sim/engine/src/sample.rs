//! One run under one schedule, with its periods skipped.

use std::sync::Arc;

use forebay_model::knot::has_failed;
use forebay_model::machine::{Machine, Request, Site, State};
use forebay_model::overrun;
use forebay_model::period::{Continued, Player, Stretch};
use forebay_model::replay::movers;

use crate::account::{Account, Exhausted};
use crate::policy::Policy;
use crate::scheduler::Scheduler;
use crate::trace::Trace;

/// A hang in one part is first looked for after this many steps, and a few for each thread. Most
/// runs have come to rest by then, which shows the whole of the hang.
const PATIENCE: u64 = 20_000;
const PATIENCE_PER_THREAD: u64 = 16;
/// How often a run of a service is shaken out of an endless period.
const SHAKES: u64 = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Finished,
    /// Some nodes wait for ever, or one has panicked.
    Stuck,
    /// This period can go on for ever.
    Circling(Arc<[Stretch]>),
}

pub(crate) struct Run {
    pub stretches: Vec<Stretch>,
    /// The copies whose limits the stretches ignore. The state is within them.
    pub overrun: Vec<usize>,
    pub end: End,
    pub state: State,
}

/// Runs a process to its end. `skips` is off only to test skipping against.
pub(super) fn run(
    machine: &Machine,
    sizes: &[Option<u64>],
    policy: &Policy,
    skips: bool,
    account: &mut Account,
) -> Result<Run, Exhausted> {
    let mut overrun = policy.overrun.clone();
    loop {
        // A run that could not ignore a limit shows nothing, but it tells which limits to keep.
        match run_overrunning(
            machine,
            machine.start(sizes),
            policy,
            &overrun,
            skips,
            account,
        )? {
            Attempt::Made(run) => return Ok(run),
            Attempt::MayOnlyOverrun(fewer) => overrun = fewer,
        }
    }
}

/// A run that first makes only the moves that `rations` allow, and then goes on freely.
pub(super) fn guided(
    machine: &Machine,
    sizes: &[Option<u64>],
    rations: &[(Site, u64)],
    policy: &Policy,
    account: &mut Account,
) -> Result<Run, Exhausted> {
    let mut play = |machine: &Machine, start: State, policy: &Policy| match run_overrunning(
        machine,
        start,
        policy,
        &[],
        true,
        account,
    )? {
        Attempt::Made(run) => Ok(run),
        Attempt::MayOnlyOverrun(_) => Err(Exhausted),
    };
    let policy = &Policy {
        parks: true,
        ..policy.clone()
    };
    let (rationed, start) = machine.rationed(rations, sizes);
    let mut first = play(
        &rationed,
        start,
        &Policy {
            until_rest: true,
            ..policy.clone()
        },
    )?;
    first.state.values.truncate(machine.slots);
    let mut policy = Policy {
        wild_moves: 0,
        ..policy.clone()
    };
    if machine.may_deadlock() {
        // They may have yet to join their lines, and must do so before the others finish.
        policy.order.sort_by_key(|&node| !machine.is_daemon(node));
    }
    let rest = play(machine, first.state, &policy)?;
    Ok(Run {
        stretches: [first.stretches, rest.stretches].concat(),
        ..rest
    })
}

enum Attempt {
    Made(Run),
    MayOnlyOverrun(Vec<usize>),
}

fn run_overrunning(
    machine: &Machine,
    start: State,
    policy: &Policy,
    overrun: &[usize],
    skips: bool,
    account: &mut Account,
) -> Result<Attempt, Exhausted> {
    account.spent.schedules += 1;
    account.charge(machine.thread_count() as u64)?;
    let overrunning_machine = (!overrun.is_empty()).then(|| machine.overrunning(overrun));
    let machine = overrunning_machine.as_ref().unwrap_or(machine);
    let mut player = Player::new(machine, start);
    let mut scheduler = Scheduler::new(machine, policy);
    let mut trace = Trace::default();
    let (started_at, mut patience) = (
        account.spent.steps,
        PATIENCE + PATIENCE_PER_THREAD * machine.thread_count() as u64,
    );
    let (mut forgot_its_start, mut shakes) = (false, 0);
    let stops_when_done = !policy.until_rest && !machine.may_revive();
    let may_deadlock = !policy.until_rest && machine.may_deadlock();
    let end = loop {
        account.charge(player.take_work() + scheduler.take_work())?;
        if player.state.overflowed {
            return Err(Exhausted);
        }
        if stops_when_done && machine.is_done(&player.state) {
            break End::Finished;
        }
        let Some(next) = scheduler.next(&player.state) else {
            break if machine.is_done(&player.state) {
                End::Finished
            } else {
                End::Stuck
            };
        };
        let ends_the_run = || {
            player.state.values[machine.owed] == 1
                && !machine.is_daemon(machine.node_of(next.thread))
                && machine.request(&player.state, next.thread) == Request::Finish
        };
        // A deadlock of daemons lasts, so it is still there just before the end.
        if may_deadlock && ends_the_run() && !machine.deadlocked(&player.state).is_empty() {
            break End::Stuck;
        }
        let signature = player
            .play(&Stretch::Move(next), &mut scheduler)
            .expect("the scheduler picks legal moves");
        trace.push(Stretch::Move(next), signature);
        if skips
            && !scheduler.is_wild()
            && let Some(period) = skip_periods(&mut trace, &mut player, &mut scheduler)
        {
            if !machine.process.is_service() {
                break End::Circling(period);
            }
            let movers = movers(machine, &period);
            let only_daemons = movers.iter().all(|&node| machine.is_daemon(node));
            if (only_daemons && has_failed(machine, &player.state))
                || (may_deadlock && !machine.deadlocked(&player.state).is_empty())
            {
                break End::Stuck;
            } else if shakes == SHAKES {
                break if machine.is_done(&player.state) {
                    End::Finished
                } else {
                    End::Circling(period)
                };
            }
            // A service has tickers and polling loops, which only this schedule may prefer for ever.
            scheduler.shake(
                &movers,
                if shakes % 2 == 0 {
                    0
                } else {
                    4 << (shakes / 2)
                },
            );
            shakes += 1;
        }
        if trace.len() as u64 > account.budget.states {
            // Only a run that finishes is of use without its trace, and only as a proof.
            if !machine.process.is_determinate() {
                return Err(Exhausted);
            }
            (trace, forgot_its_start) = (Trace::default(), true);
        }
        if !policy.until_rest && account.spent.steps - started_at > patience {
            patience += patience / 2;
            if !player.state.overflowed
                && machine.is_within_limits(&player.state, overrun)
                && has_failed(machine, &player.state)
            {
                break End::Stuck;
            }
        }
    };
    // A hang without its witness is no answer.
    let lacked_a_task = end != End::Finished
        && !policy.until_rest
        && machine.lacks_a_task(&player.state)
        && (end != End::Stuck || !has_failed(machine, &player.state));
    if player.state.overflowed || lacked_a_task || (forgot_its_start && end != End::Finished) {
        return Err(Exhausted);
    }
    if !overrun.is_empty() {
        account.charge(overrun::cost(machine.process))?;
        let rightly = overrun::rightly_overrun(machine, &player, overrun);
        if rightly != overrun {
            return Ok(Attempt::MayOnlyOverrun(rightly));
        }
    }
    Ok(Attempt::Made(Run {
        stretches: if forgot_its_start {
            Vec::new()
        } else {
            trace.into_stretches()
        },
        overrun: overrun.to_vec(),
        end,
        state: player.state,
    }))
}

/// Folds and continues each period that the trace ends with. Returns one that never ends.
fn skip_periods(
    trace: &mut Trace,
    player: &mut Player,
    scheduler: &mut Scheduler,
) -> Option<Arc<[Stretch]>> {
    while let Some(len) = trace.doubled_tail() {
        let (body, signature) = trace.take_period(len);
        let continued = player.continue_period(&body, Some(signature), scheduler);
        let times = 2 + if let Continued::Rounds(rounds) = continued {
            rounds
        } else {
            1
        };
        trace.push(
            Stretch::Repeat {
                times,
                body: Arc::clone(&body),
            },
            signature.and(times),
        );
        if continued == Continued::Forever {
            return Some(body);
        }
    }
    None
}
