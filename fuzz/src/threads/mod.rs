//! Threads on the queue's own source, moved one atomic step at a time as the fuzzer says.
//!
//! The history must be linearizable and every row dropped once. A call that never waits must
//! finish while all other threads stand still, and a thread may stay asleep only if its call
//! cannot go on.

mod arrival;
mod script;

use std::cell::Cell;
use std::rc::Rc;

use arbitrary::Unstructured;
use forebay_model_tests::{Call, Event, History, Reply, Sequential};
use step_actor::{Actor, Op, Stage};
use step_queue::Options;
use step_sync::{Machine, Stuck, Task};

use crate::Met;
use script::{Script, Turn};

/// No script comes near this, unless a call spins.
const MOST_STEPS: u64 = 100_000;

struct Thread {
    task: Task<Actor>,
    ops: Vec<Op>,
    /// The calls that it has finished.
    done: Rc<Cell<usize>>,
}

impl Thread {
    fn spawn(machine: &mut Machine, mut actor: Actor, ops: Vec<Op>) -> Self {
        let done = Rc::new(Cell::new(0));
        let (own_ops, own_done) = (ops.clone(), done.clone());
        let task = machine.spawn(move || {
            for op in own_ops {
                actor.perform(op);
                own_done.set(own_done.get() + 1);
            }
            actor
        });
        Self { task, ops, done }
    }

    fn op(&self) -> Option<Op> {
        self.ops.get(self.done.get()).copied()
    }
}

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let mut input = Unstructured::new(bytes);
    let Ok(script) = input.arbitrary::<Script>() else {
        return Met::new();
    };
    let stage = Stage::new(script.limit);
    let (mut actors, mut main) = cast(&script, &stage);
    let mut model = Sequential::new(script.limit);
    let all = || actors.iter().chain([&main]);
    model.senders = all().filter(|actor| actor.sender.is_some()).count();
    model.receivers = all().filter(|actor| actor.receiver.is_some()).count();

    let (mut machine, mut met) = (Machine::default(), Met::new());
    let spawn = |(actor, ops)| Thread::spawn(&mut machine, actor, ops);
    let threads: Vec<Thread> = actors.drain(..).zip(script.threads).map(spawn).collect();
    while let Some(turn) = (!input.is_empty())
        .then(|| input.arbitrary().ok())
        .flatten()
    {
        take_turn(&mut machine, &threads, turn, &mut met);
    }
    let asleep = come_to_rest(&mut machine);
    if !asleep.is_empty() {
        met.insert("asleep at rest");
        let ops = asleep.iter().flat_map(|&thread| threads[thread].op());
        release(&mut main, ops, script.limit);
        let asleep = come_to_rest(&mut machine);
        assert!(asleep.is_empty(), "closing left {asleep:?} asleep");
    }

    actors.extend(threads.into_iter().map(|thread| thread.task.result()));
    drain(&mut main, &mut actors);
    actors.push(main);
    let rows_alive = Rc::strong_count(&stage) - 1 - actors.len();
    assert_eq!(rows_alive, 0, "rows leaked");
    for (word, case) in [("z", "slept"), ("full", "full"), ("end", "end")] {
        let has_word = |actor: &Actor| actor.outcome.split(' ').any(|own| own == word);
        met.extend(actors.iter().any(has_word).then_some(case));
    }
    let mut history = History(actors.into_iter().map(|actor| actor.events).collect());
    arrival::order_sends(&mut history);
    assert!(
        history.is_linearizable(&model),
        "not linearizable: {history:?}"
    );
    met
}

/// Each thread gets the ends that it uses. The main one keeps one end, so that the threads can
/// drop the last of the other kind.
fn cast(script: &Script, stage: &Rc<Stage>) -> (Vec<Actor>, Actor) {
    let (sender, receiver) = step_queue::queue(Options::new().buffer_len(1).limit(script.limit));
    let actor = |number: usize, ops: &[Op]| {
        let mut actor = Actor::new(number, stage);
        actor.sender = ops
            .iter()
            .any(|op| op.needs_sender())
            .then(|| sender.clone());
        actor.receiver = ops
            .iter()
            .any(|op| op.needs_receiver())
            .then(|| receiver.clone());
        actor
    };
    let threads = script.threads.iter().enumerate();
    let actors: Vec<Actor> = threads.map(|(number, ops)| actor(number, ops)).collect();
    let mut main = Actor::new(actors.len(), stage);
    let sends = script.main_sends || actors.iter().all(|actor| actor.sender.is_none());
    let receives = !script.main_sends || actors.iter().all(|actor| actor.receiver.is_none());
    (main.sender, main.receiver) = (sends.then_some(sender), receives.then_some(receiver));
    (actors, main)
}

fn take_turn(machine: &mut Machine, threads: &[Thread], turn: Turn, met: &mut Met) {
    let number = turn.thread % threads.len();
    let (thread, done) = (&threads[number], threads[number].done.get());
    let is_over = |steps| {
        turn.steps
            .map_or(thread.done.get() > done, |most| steps == most)
    };
    let mut steps = 0;
    while machine.is_runnable(number) && !is_over(steps) && steps < script::STEPS_OF_A_CALL {
        machine.step(number);
        steps += 1;
    }
    if let (None, Some(op @ (Op::TrySend(_) | Op::TryRecv))) = (turn.steps, thread.ops.get(done)) {
        assert!(thread.done.get() > done, "{op:?} waits for another thread");
        met.insert("ran alone");
    }
}

/// Moves the threads in turn for as long as any can, and gives those that sleep.
fn come_to_rest(machine: &mut Machine) -> Vec<usize> {
    let mut turn = 0;
    let in_turn = |runnable: &[usize]| {
        turn += 1;
        runnable[turn / 8 % runnable.len()]
    };
    match machine.run(MOST_STEPS, in_turn) {
        Ok(()) => Vec::new(),
        Err(Stuck::Asleep(threads)) => threads,
        Err(Stuck::StillRunning) => panic!("a call spins"),
    }
}

/// Checks that these calls have reason to sleep, and closes the queue.
fn release(main: &mut Actor, asleep: impl Iterator<Item = Op>, limit: usize) {
    let ((waiting, was_open), span) = step_sync::span(|| match (&main.sender, &main.receiver) {
        (Some(sender), _) => (sender.len(), sender.close()),
        (_, Some(receiver)) => (receiver.len(), receiver.close()),
        (None, None) => unreachable!("the main thread keeps an end"),
    });
    for op in asleep {
        let must_wait = match op {
            Op::Send(rows) | Op::SendAsync(rows) => {
                limit > 0 && waiting > 0 && waiting + rows.len() > limit
            }
            Op::Recv | Op::RecvAsync | Op::RecvMoved | Op::RecvBlock(_) | Op::SelectOnly => {
                waiting == 0
            }
            _ => false,
        };
        assert!(
            was_open && must_wait,
            "{op:?} missed its wake-up, with {waiting} rows waiting"
        );
    }
    for (call, reply) in [(Call::Len, Reply::Len(waiting)), (Call::Close, Reply::Done)] {
        let (after, span) = (Vec::new(), span.clone());
        main.events.push(Event {
            call,
            reply,
            after,
            span,
        });
    }
}

/// Receives what is left, with any receiver that is still alive.
fn drain(main: &mut Actor, others: &mut [Actor]) {
    let any_receiver = || others.iter_mut().find_map(|actor| actor.receiver.take());
    main.receiver = main.receiver.take().or_else(any_receiver);
    while main.receiver.is_some() {
        main.perform(Op::TryRecv);
        if !main.was_served() {
            break;
        }
    }
}
