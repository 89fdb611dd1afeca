//! A model given as a list of calls for each thread.
//!
//! Every execution must end with all threads finished, so no wake-up was lost. The queue is then
//! drained, and the whole history must be linearizable, which covers loss, duplication, order, the
//! limit, and the truth of each `Full`, `Empty` and closed result. Each row must be dropped once.

use std::rc::Rc;

use forebay::Options;
use forebay_model_tests::{History, Sequential};
use model_actor::{Actor, Op, Stage};

use super::check::{Depth, check};

#[derive(Clone)]
pub struct Script {
    limit: usize,
    before: Vec<Op>,
    threads: Vec<Vec<Op>>,
    asleep: usize,
    is_fair: bool,
    depth: Depth,
}

impl Script {
    pub fn limit(limit: usize) -> Self {
        Self {
            limit,
            before: vec![],
            threads: vec![],
            asleep: 0,
            is_fair: false,
            depth: Depth::Usual,
        }
    }

    /// Calls made before the threads start.
    pub fn before(mut self, ops: &[Op]) -> Self {
        self.before.extend(ops);
        self
    }

    /// A thread that loom puts to sleep in its first call before the race. These come first.
    pub fn sleeper(mut self, ops: &[Op]) -> Self {
        assert_eq!(self.asleep, self.threads.len());
        self.asleep += 1;
        self.thread(ops)
    }

    pub fn thread(mut self, ops: &[Op]) -> Self {
        self.threads.push(ops.to_vec());
        self
    }

    pub fn fair(mut self) -> Self {
        self.is_fair = true;
        self
    }

    pub fn deep(mut self) -> Self {
        self.depth = Depth::Deep;
        self
    }

    pub fn shallow(mut self) -> Self {
        self.depth = Depth::Shallow;
        self
    }

    pub fn long(mut self) -> Self {
        self.depth = Depth::Long;
        self
    }

    pub fn exhaustive(mut self) -> Self {
        self.depth = Depth::Exhaustive;
        self
    }

    pub fn stale_loads(mut self, bound: usize) -> Self {
        self.depth = Depth::StaleLoads(bound);
        self
    }

    pub fn only_stale_loads(mut self, bound: usize) -> Self {
        self.depth = Depth::OnlyStaleLoads(bound);
        self
    }

    /// Explores the script. An outcome has a part for each thread, then one for the final drain.
    pub fn sees(self, expected: &[&str]) {
        check(self.threads.len(), self.depth, expected, move || {
            self.execute()
        });
    }

    fn execute(&self) -> String {
        let stage = Stage::new(self.limit);
        let (sender, receiver) = forebay::queue(
            Options::new()
                .buffer_len(1)
                .limit(self.limit)
                .fair(self.is_fair),
        );
        let mut main = Actor::new(self.threads.len(), &stage);
        (main.sender, main.receiver) = (Some(sender), Some(receiver));
        // With a second sender the rings are common, so the threads go on in them and use their nodes again.
        let second = main
            .sender
            .clone()
            .filter(|_| !self.before.contains(&Op::DropSender));
        self.before.iter().for_each(|&op| main.perform(op));
        drop(second);

        let mut actors = self.cast(&mut main, &stage);
        let mut queue = Sequential::new(self.limit);
        let all = || actors.iter().chain([&main]);
        queue.senders = all().filter(|actor| actor.sender.is_some()).count();
        queue.receivers = all().filter(|actor| actor.receiver.is_some()).count();

        let threads = actors.into_iter().zip(self.threads.clone());
        let threads = threads.map(|(mut actor, ops)| -> Box<dyn FnOnce() -> Actor> {
            Box::new(move || {
                ops.into_iter().for_each(|op| actor.perform(op));
                actor
            })
        });
        actors = model_sync::race(self.asleep, threads.collect());
        drain(&mut main, &mut actors);
        actors.push(main);

        // The ends are still alive here, so rows may not wait for the last of them to go.
        assert_eq!(
            Rc::strong_count(&stage),
            1 + actors.len(),
            "rows leaked or were dropped twice"
        );
        let events = actors
            .iter_mut()
            .map(|actor| std::mem::take(&mut actor.events));
        let history = History(events.collect());
        assert!(
            history.is_linearizable(&queue),
            "not linearizable: {history:?}"
        );
        let outcomes: Vec<_> = actors
            .iter()
            .map(|actor| actor.outcome.trim_end())
            .collect();
        outcomes.join(" | ")
    }

    /// Gives each thread the ends that it uses. `main` keeps no end of a kind that a thread drops.
    fn cast(&self, main: &mut Actor, stage: &Rc<Stage>) -> Vec<Actor> {
        let actors = self.threads.iter().enumerate().map(|(number, ops)| {
            let mut actor = Actor::new(number, stage);
            actor.after = vec![0; self.threads.len()];
            actor.after.push(main.events.len());
            if ops.iter().any(|op| op.needs_sender()) {
                actor.sender = main.sender.clone();
            }
            if ops.iter().any(|op| op.needs_receiver()) {
                actor.receiver = main.receiver.clone();
            }
            actor
        });
        let actors = actors.collect();
        let is_used = |op| self.threads.iter().any(|ops| ops.contains(&op));
        main.sender.take_if(|_| is_used(Op::DropSender));
        main.receiver.take_if(|_| is_used(Op::DropReceiver));
        actors
    }
}

/// Receives what is left, with any receiver that is still alive.
fn drain(main: &mut Actor, others: &mut [Actor]) {
    main.after = others.iter().map(|actor| actor.events.len()).collect();
    main.outcome.clear();
    if main.receiver.is_none() {
        main.receiver = others.iter_mut().find_map(|actor| actor.receiver.take());
    }
    while main.receiver.is_some() {
        main.perform(Op::TryRecv);
        if !main.was_served() {
            break;
        }
    }
}
