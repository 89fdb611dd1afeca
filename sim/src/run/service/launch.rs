//! Starts the threads of a service, watches them, and describes where they ended.

use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Instant;

use forebay_model::machine::{Act, Cursor, Machine, Request, Sizes, State};
use forebay_model::{Hang, Witness, knot};

use super::runtime::Runtime;
use super::scheduler::Scheduler;
use crate::run::forecast::{Forecast, POLL};
use crate::run::meters::{Meters, Tap};
use crate::run::outcome::{Outcome, Run};
use crate::run::outlet::options;
use crate::run::plan::{MOST_THREADS, Plan, Refusal, Stop};
use crate::run::shared::{Event, Shared};
use crate::run::turns::Turns;
use crate::run::wiring::{Ends, ends_of, filled};
use crate::run::worker::{Alarm, Worker};

/// However the supervisor leaves, the threads must return, or joining them would hang.
struct HaltOnDrop<'r, 'a>(&'r Runtime<'a>, &'a Shared);

impl Drop for HaltOnDrop<'_, '_> {
    fn drop(&mut self) {
        self.0.halt();
        self.1.halt();
    }
}

pub(in crate::run) fn run(
    machine: &Machine,
    sizes: &Sizes,
    plan: &Plan,
    mut forecast: Forecast,
) -> Result<Run, Refusal> {
    let process = machine.process;
    let (shared, events) = &Shared::new(0, Turns::new(machine, None), plan.most_rows);
    let queues = (0..process.copies().len()).map(|copy| process.queue_of(copy));
    let copies: &Vec<Ends> = &queues
        .map(|queue| filled(forebay::queue(options(queue)), queue, shared))
        .collect();
    let runtime = &Runtime::new(Scheduler::new(machine, sizes, plan, copies, shared));
    let (stop, elapsed, taps) = thread::scope(|scope| {
        let halt = HaltOnDrop(runtime, shared);
        let mut threads = Vec::new();
        let mut start = |thread: usize| {
            if threads.len() as u64 == MOST_THREADS {
                return Ok(Some(Stop::Tasks));
            }
            let node = machine.node_of(thread);
            let (ports, rows) = (
                move || ends_of(process, node, copies, shared),
                sizes[node].unwrap_or(0),
            );
            let mut worker = Worker::new(machine, thread, ports(), rows, plan);
            let builder = worker.real_thread();
            let serve = move || {
                let _alarm = Alarm(shared);
                let meet = |worker: &mut _, request: &_| runtime.meet(thread, worker, request);
                if !machine.is_spawned(node) {
                    worker.follow(meet);
                    return worker.tap;
                }
                while meet(&mut worker, &Request::Done).is_some() && worker.follow(meet) {
                    (worker.cursor, worker.ports) =
                        (Cursor::new(&machine.programs[node], rows), ports());
                }
                worker.tap
            };
            threads.push(builder.spawn_scoped(scope, serve).map_err(Refusal::Spawn)?);
            Ok(None)
        };
        for thread in (0..machine.thread_count())
            .filter(|&thread| !machine.is_spawned(machine.node_of(thread)))
        {
            start(thread)?;
        }
        let stop = watch(runtime, events, &mut forecast, start)?;
        let elapsed = shared.started.elapsed();
        drop(halt);
        let joined = threads.into_iter().map(|thread| thread.join());
        let taps: Vec<Option<Tap>> = joined
            .map(|tap| tap.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect();
        Ok((stop, elapsed, taps))
    })?;
    let scheduler = runtime.lock();
    Ok(Run {
        threads: taps.len(),
        moves: scheduler.moves,
        meters: Meters::new(
            taps.into_iter().flatten(),
            scheduler.buffers.stats(),
            elapsed,
            plan,
            shared,
        ),
        outcome: outcome(
            &scheduler,
            sizes,
            plan.witness,
            stop,
            forecast.livelock(stop, scheduler.moves),
        ),
    })
}

/// Listens until the run is over. Gives the reason, if threads that could still move are to be stopped.
fn watch(
    runtime: &Runtime,
    events: &Receiver<Event>,
    forecast: &mut Forecast,
    mut start: impl FnMut(usize) -> Result<Option<Stop>, Refusal>,
) -> Result<Option<Stop>, Refusal> {
    let mut looked = Instant::now();
    loop {
        let stop = match events.recv_timeout(POLL) {
            Ok(Event::Over) => return Ok(None),
            Ok(Event::Spawned(thread)) => start(thread)?,
            Ok(Event::Stop(stop)) => Some(stop),
            // Joining that thread raises the panic again.
            Ok(Event::Panicked) => Some(Stop::Interrupted),
            Ok(Event::Finished(_) | Event::Hung(_)) => unreachable!("only a pipeline says so"),
            Err(_) => None,
        };
        if stop.is_some() {
            return Ok(stop);
        } else if looked.elapsed() < POLL {
            continue;
        }
        let scheduler = runtime.lock();
        let (machine, moves) = (scheduler.machine, scheduler.moves);
        let state = scheduler.agenda.next.is_none().then(|| State {
            values: scheduler.state.values.clone(),
            ..State::default()
        });
        drop(scheduler);
        // Threads that wait for each other have hung, however busy the others are.
        if state.is_some_and(|state| !knot::endless_waits(machine, &state).is_empty()) {
            forecast.part_has_hung(moves);
        }
        if let Some(stop) = forecast.look(moves) {
            return Ok(Some(stop));
        }
        looked = Instant::now();
    }
}

fn outcome(
    scheduler: &Scheduler,
    sizes: &Sizes,
    witness: Option<&Witness>,
    stop: Option<Stop>,
    livelock: Option<Box<Hang>>,
) -> Outcome {
    let (machine, state) = (scheduler.machine, &scheduler.state);
    let lacks_initial_rows = stop == Some(Stop::Rows) && scheduler.moves == 0;
    if lacks_initial_rows || state.overflowed {
        return Outcome::Stopped(stop.unwrap_or(Stop::Rows));
    } else if machine.is_done(state) && scheduler.agenda.next.is_none() {
        return Outcome::Finished;
    }
    let lacks_a_thread =
        |thread: &usize| matches!(machine.request(state, *thread), Request::Act(Act::Spawn(_)));
    let mut asleep =
        (0..machine.thread_count()).filter(|thread| stop.is_none() && !lacks_a_thread(thread));
    if let Some(thread) = asleep.find(|&thread| machine.can_move(state, thread)) {
        let node = &machine.process.nodes()[machine.node_of(thread)];
        panic!(
            "`{}` sleeps for ever on real threads, but can move in the simulator",
            node.name
        );
    }
    let mut blocked = knot::endless_waits(machine, state);
    scheduler
        .holdings
        .name_holders(machine.process, &mut blocked);
    let circling = match livelock {
        Some(proved) => proved.circling,
        None if !knot::has_failed(machine, state) => {
            return Outcome::Stopped(stop.unwrap_or(Stop::Tasks));
        }
        None => Vec::new(),
    };
    let sizes_alone = || Witness::new(machine.process, sizes, Vec::new(), Vec::new());
    let witness = witness.map_or_else(sizes_alone, Witness::clone);
    Outcome::Hung(Box::new(knot::hang(
        machine, state, sizes, blocked, circling, witness,
    )))
}
