//! What a worker does for one item: locks, pools, calls and retries, each with its usual bug.

use forebay_model::process::{Capacity, Event, Node, Step};

use super::plan::Plan;
use super::steps::*;

/// More than a service has readers.
pub const READERS: u64 = 1_000;

impl Plan<'_, '_> {
    /// Steps that come to an end, and give back what they take.
    pub fn work(&mut self) -> Vec<Step> {
        let idioms = [
            Self::under_a_mutex,
            Self::under_a_mutex,
            Self::under_two_mutexes,
            Self::under_a_read_write_lock,
            Self::with_a_connection,
            Self::within_a_budget,
            Self::call,
            Self::retry,
            Self::report,
            Self::try_lock,
        ];
        let mut steps = Vec::new();
        for _ in 0..2 {
            if self.wants_extra() {
                steps.extend(self.dice.pick(&idioms)(self));
            }
        }
        steps
    }

    pub fn mutex(&mut self) -> String {
        self.shared("state", |plan| plan.permits_of("state", 1))
    }

    pub fn read_write_lock(&mut self) -> String {
        self.shared("config", |plan| plan.permits_of("config", READERS))
    }

    /// The bug: a path that returns without unlocking.
    fn under_a_mutex(&mut self) -> Vec<Step> {
        let mutex = self.mutex();
        match self.slips() {
            true => vec![acquire(&mutex, 1), either(vec![release(&mutex, 1)], vec![])],
            false => holding(&mutex, 1, vec![]),
        }
    }

    /// The bug: a path that takes them in the other order.
    fn under_two_mutexes(&mut self) -> Vec<Step> {
        let outer = self.mutex();
        let inner = self.shared("index", |plan| plan.permits_of("index", 1));
        let nested = |outer, inner| holding(outer, 1, holding(inner, 1, vec![]));
        match self.slips() {
            true => vec![either(nested(&outer, &inner), nested(&inner, &outer))],
            false => nested(&outer, &inner),
        }
    }

    /// The bug: a reader takes the lock again, behind a writer.
    fn under_a_read_write_lock(&mut self) -> Vec<Step> {
        let lock = self.read_write_lock();
        let mut read = holding(&lock, 1, vec![]);
        if self.slips() {
            read = holding(&lock, 1, read);
        }
        match self.dice.percent(50) {
            true => vec![either(read, holding(&lock, READERS, vec![]))],
            false => read,
        }
    }

    /// The bug: a query inside a transaction asks the pool for a second connection.
    fn with_a_connection(&mut self) -> Vec<Step> {
        let pool = self.shared("connections", |plan| plan.permits("connections"));
        let query = holding(&pool, 1, vec![]);
        match self.slips() {
            true => holding(&pool, 1, query),
            false => query,
        }
    }

    /// Small and large requests. The bug: a large one is taken in two parts.
    fn within_a_budget(&mut self) -> Vec<Step> {
        let budget = self.shared("memory", |plan| plan.permits("memory"));
        let large = self.dice.between(1, self.draft.permits[&budget].count);
        let mut steps = holding(&budget, large, vec![]);
        if large > 1 && self.slips() {
            steps = holding(&budget, 1, holding(&budget, large - 1, vec![]));
        }
        vec![either(holding(&budget, 1, vec![]), steps)]
    }

    /// Request and reply. The bug: a caller that times out leaves the server with its reply.
    fn call(&mut self) -> Vec<Step> {
        let requests = self.channel("requests");
        let room = self.dice.below(2);
        let replies = self.channel_of("replies", Capacity::Items(room));
        let mut serve = vec![send(&replies)];
        if self.wants_extra() {
            serve.splice(0..0, self.under_a_mutex());
        }
        let mut server = Node::new("server").script([each(&requests, serve)]);
        server.daemon = self.is_go() || self.dice.percent(50);
        self.add(server);
        let answer = match self.slips() {
            true => select([(Event::Receive(replies), vec![]), (Event::Timeout, vec![])]),
            false => receive(&replies),
        };
        match self.dice.percent(30) {
            true => vec![select([
                (Event::Send(requests), vec![answer]),
                (Event::Timeout, vec![]),
            ])],
            false => vec![send(&requests), answer],
        }
    }

    /// A few attempts with a pause between. The bug: a failed attempt keeps its connection.
    fn retry(&mut self) -> Vec<Step> {
        let pool = self.shared("connections", |plan| plan.permits("connections"));
        let mut pause = vec![(Event::Timeout, vec![])];
        pause
            .extend((self.context.clone()).map(|context| (Event::End(context), vec![Step::Break])));
        let mut failure = Vec::from_iter((!self.slips()).then(|| release(&pool, 1)));
        failure.push(select(pause));
        let attempt = either(vec![release(&pool, 1), Step::Break], failure);
        vec![repeat(
            self.batch().min(5),
            vec![acquire(&pool, 1), attempt],
        )]
    }

    /// An event that is dropped if there is no room. The bug: the send waits, for a reader that can quit.
    fn report(&mut self) -> Vec<Step> {
        let events = self.shared("events", |plan| {
            let events = plan.channel("events");
            let export = each(&events, vec![either(vec![], vec![Step::Break])]);
            plan.add(Node::new("exporter").script([export]).daemon());
            events
        });
        match self.slips() {
            true => vec![send(&events)],
            false => vec![select([
                (Event::Send(events), vec![]),
                (Event::Default, vec![]),
            ])],
        }
    }

    /// Whoever gets the mutex does the upkeep, and the others go on.
    fn try_lock(&mut self) -> Vec<Step> {
        let permits = self.mutex();
        let upkeep = vec![release(&permits, 1)];
        vec![select([
            (Event::Acquire { permits, count: 1 }, upkeep),
            (Event::Default, vec![]),
        ])]
    }
}
