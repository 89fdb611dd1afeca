//! Picks the next move among the threads that have called, and has the machine make it.

use std::collections::BTreeSet;

use fastrand::Rng;
use forebay::Buffer;
use forebay_model::holdings::Holdings;
use forebay_model::machine::{Machine, Meeting, Move, Request, Sizes, State, Want};
use forebay_model::{Effect, knot};

use super::buffers::Buffers;
use super::options::Options;
use super::waitlist::{Call, Waitlist};
use crate::run::agenda::Agenda;
use crate::run::forecast::GRACE_MOVES;
use crate::run::outlet::{Outlet, Row};
use crate::run::plan::{Plan, Stop};
use crate::run::ports::Met;
use crate::run::shared::{Event, Shared};
use crate::run::wiring::Ends;

/// How a call was met, and the outlets that came with it.
type Reply<'a> = (Met, Vec<Outlet<'a>>);

pub(super) struct Scheduler<'a> {
    pub machine: &'a Machine<'a>,
    pub state: State,
    pub agenda: Agenda,
    pub holdings: Holdings,
    pub buffers: Buffers<'a>,
    pub moves: u64,
    /// For each thread, the reply that it has yet to fetch.
    pub replies: Vec<Option<Reply<'a>>>,
    /// The threads to be woken once the lock is given up.
    pub to_wake: Vec<usize>,
    /// Once set, nothing moves.
    pub is_over: bool,
    waitlist: Waitlist<'a>,
    /// For each spawned node, its threads that have no task.
    idle: Vec<BTreeSet<usize>>,
    /// For each thread, whether a real one has been asked for.
    exists: Vec<bool>,
    /// The real threads that are at work, and will call again.
    working: usize,
    /// Whether the sleepers have all been found unable to move, since the last move.
    is_settled: bool,
    may_revive: bool,
    rng: Rng,
    shared: &'a Shared,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        sizes: &Sizes,
        plan: &Plan,
        queues: &'a [Ends],
        shared: &'a Shared,
    ) -> Self {
        let is_task = |thread: usize| machine.is_spawned(machine.node_of(thread));
        let exists = Vec::from_iter((0..machine.thread_count()).map(|thread| !is_task(thread)));
        let tasks = |node| {
            machine
                .threads_of(node)
                .filter(|&thread| is_task(thread))
                .collect()
        };
        let mut scheduler = Self {
            machine,
            state: machine.start(sizes),
            agenda: Agenda::new(plan.witness),
            holdings: Holdings::default(),
            buffers: Buffers::new(queues, shared),
            moves: 0,
            replies: exists.iter().map(|_| None).collect(),
            to_wake: Vec::new(),
            waitlist: Waitlist::new(machine),
            idle: (0..sizes.len()).map(tasks).collect(),
            working: exists.iter().filter(|&&exists| exists).count(),
            exists,
            is_settled: true,
            is_over: shared.is_halted(),
            may_revive: machine.may_revive(),
            rng: Rng::with_seed(plan.seed),
            shared,
        };
        if scheduler.state.overflowed {
            scheduler.end(Event::Stop(Stop::Rows));
        }
        scheduler.go_on();
        scheduler
    }

    /// Takes a thread's call. One that is `Done` is met by the thread's next task.
    pub fn call(&mut self, thread: usize, call: Call<'a>) {
        let is_done = call.request == Request::Done;
        self.working -= 1;
        self.waitlist.add(thread, call);
        if self.is_over {
            return;
        } else if is_done {
            self.begin_task(thread);
        } else {
            let is_free = self.agenda.next.is_none();
            let (options, rng) = self.options();
            match is_free.then(|| options.pick(thread, rng)).flatten() {
                Some(next) => self.make(next),
                None => self.waitlist.put_to_sleep(thread),
            }
        }
        self.go_on();
    }

    /// Has a thread take a `timeout` arm, unless it has its reply.
    pub fn time_out(&mut self, thread: usize) {
        if self.is_over || !self.waitlist.has(thread) {
            return;
        }
        let (options, rng) = self.options();
        if let Some(next) = options.by_arm(thread, Want::Timeout, rng) {
            self.make(next);
            self.go_on();
        }
    }

    /// Leaves the state as it stands, and counts the sleeps that are under way.
    pub fn halt(&mut self) {
        self.is_over = true;
        for thread in 0..self.exists.len() {
            if self.waitlist.has(thread) {
                self.take_call(thread);
            }
        }
    }

    fn go_on(&mut self) {
        while let Some(next) = self.next_move() {
            self.make(next);
        }
    }

    /// Ends the run, if that has finished or come to rest.
    fn next_move(&mut self) -> Option<Move> {
        if self.is_over {
            return None;
        } else if let Some(next) = self.agenda.next {
            // A witness parks tasks once they are too many to have a thread each.
            if next.parks_behind().is_some() {
                self.end(Event::Stop(Stop::Tasks));
                return None;
            }
            return self.have_called(next).then_some(next);
        }
        // A daemon may yet start a node, so it is given a while to do so.
        if self.machine.is_done(&self.state) && (!self.may_revive || self.moves >= GRACE_MOVES) {
            self.end(Event::Over);
            return None;
        }
        let next = self.move_of_a_sleeper();
        if next.is_some() || self.working > 0 {
            return next;
        }
        // With nobody at work, a timeout need not wait for the clock.
        let (options, rng) = self.options();
        let sleepers = options.waitlist.firsts();
        let timeouts = sleepers.filter_map(|thread| options.by_arm(thread, Want::Timeout, rng));
        let timeouts = Vec::from_iter(timeouts);
        if timeouts.is_empty() {
            self.end(Event::Over);
        }
        self.rng.choice(timeouts)
    }

    /// Whether the threads of a move are all there to make it.
    fn have_called(&self, next: Move) -> bool {
        let has_called = |thread: usize| {
            self.waitlist.has(thread) && self.waitlist.call(thread).request != Request::Done
        };
        has_called(next.thread)
            && Meeting::of(&self.waitlist.call(next.thread).request, next.choice)
                .is_none_or(|meeting| has_called(meeting.receiver))
    }

    /// Of those that can move, the one that has slept longest.
    fn move_of_a_sleeper(&mut self) -> Option<Move> {
        if std::mem::replace(&mut self.is_settled, true) {
            return None;
        }
        let (options, rng) = self.options();
        let waitlist = options.waitlist;
        let moves = waitlist
            .firsts()
            .filter_map(|thread| options.ready(thread, rng));
        moves.min_by_key(|next| waitlist.asleep_since(next.thread))
    }

    fn options(&mut self) -> (Options<'_, 'a>, &mut Rng) {
        let options = Options {
            machine: self.machine,
            state: &self.state,
            waitlist: &self.waitlist,
            idle: &self.idle,
        };
        (options, &mut self.rng)
    }

    /// Whether a move would end the run, and so hide a hang that has come about before it.
    fn would_hide_a_hang(&self, next: Move) -> bool {
        let (machine, state) = (self.machine, &self.state);
        let request = &self.waitlist.call(next.thread).request;
        let is_last = *request == Request::Finish
            && state.values[machine.owed] == 1
            && !machine.is_daemon(machine.node_of(next.thread));
        (is_last && !machine.deadlocked(state).is_empty())
            || (machine.would_panic(state, next, request) && knot::has_failed(machine, state))
    }

    fn make(&mut self, next: Move) {
        if self.agenda.next.is_none() && self.would_hide_a_hang(next) {
            return self.end(Event::Stop(Stop::Moves));
        }
        let effect = self.machine.step(&mut self.state, next, &mut ());
        let effect = effect.expect("a move is picked among those allowed, or has been replayed");
        (self.moves, self.is_settled) = (self.moves + 1, false);
        if self.agenda.next.is_some() && self.agenda.advance().is_none() {
            // Their timeouts now begin to run.
            self.to_wake.extend(0..self.exists.len());
        }
        self.holdings
            .note(self.machine.node_of(next.thread), effect);
        if self.state.overflowed {
            self.end(Event::Stop(match effect {
                Effect::Changed { .. } => Stop::Variable,
                Effect::Spawned { .. } => Stop::Tasks,
                _ => Stop::Rows,
            }));
        } else if matches!(effect, Effect::Panicked { .. }) {
            self.end(Event::Over);
        } else if matches!(effect, Effect::Queued { .. } | Effect::LinedUp { .. }) {
            self.waitlist.join_line(next);
        } else if self.carry_out(next, effect).is_none() {
            self.end(Event::Stop(Stop::Rows));
        }
    }

    /// Does to the rows and the real threads what a move did in the machine. `None` if memory is short.
    fn carry_out(&mut self, Move { thread, choice }: Move, effect: Effect) -> Option<()> {
        let mut call = self.take_call(thread);
        let (node, mut met) = (self.machine.node_of(thread), Met::by(choice));
        match effect {
            Effect::Sent { copy, rows } => {
                let buffer = self.buffers.cut(&mut call, copy, rows)?;
                self.buffers.push(copy, buffer);
            }
            Effect::Discarded { copy, rows } => {
                let buffer = self.buffers.cut(&mut call, copy, rows)?;
                self.shared.free_room(buffer.len());
            }
            Effect::Took { copy, .. } => {
                met.taken = self.taken(thread, copy, self.buffers.pop(copy))
            }
            Effect::Met { copy, .. } => {
                let meeting = Meeting::of(&call.request, choice).expect("only a meeting meets");
                let item = self.buffers.cut(&mut call, copy, 1)?;
                let theirs = Met {
                    choice: meeting.receivers_arm as u64,
                    taken: self.taken(meeting.receiver, copy, item),
                };
                let receivers_call = self.take_call(meeting.receiver);
                self.reply(meeting.receiver, theirs, receivers_call);
                met.choice = meeting.arm as u64;
            }
            Effect::ClosedInput { copy } if self.machine.waiting(&self.state, copy) == 0 => {
                self.buffers.clear(copy);
            }
            Effect::Spawned { node, thread } => {
                let task = self.machine.threads_of(node).start + thread;
                self.idle[node].remove(&task);
                if !std::mem::replace(&mut self.exists[task], true) {
                    self.working += 1;
                    self.shared.tell(Event::Spawned(task));
                } else if self.waitlist.has(task) {
                    self.begin_task(task);
                }
            }
            Effect::Finished if self.machine.is_spawned(node) => _ = self.idle[node].insert(thread),
            _ => {}
        }
        self.reply(thread, met, call);
        // Only the thread of a task calls again after it has finished.
        self.working -= usize::from(effect == Effect::Finished && !self.machine.is_spawned(node));
        Some(())
    }

    fn taken(
        &self,
        thread: usize,
        copy: usize,
        buffer: Buffer<Row>,
    ) -> Option<(usize, Buffer<Row>)> {
        self.shared.free_room(buffer.len());
        let node = self.machine.node_of(thread);
        Some((self.machine.process.input_of(node, copy), buffer))
    }

    /// Replies to a thread that waits for a task, if it has been given one.
    fn begin_task(&mut self, thread: usize) {
        if self.machine.request(&self.state, thread) != Request::Done {
            let call = self.take_call(thread);
            self.reply(thread, Met::by(0), call);
        }
    }

    fn take_call(&mut self, thread: usize) -> Call<'a> {
        let (call, asleep_since) = self.waitlist.remove(thread);
        if let Some(since) = asleep_since {
            self.buffers.note_sleep(&call.request, since.elapsed());
        }
        call
    }

    fn reply(&mut self, thread: usize, met: Met, call: Call<'a>) {
        self.working += 1;
        self.replies[thread] = Some((met, call.outlets));
        self.to_wake.push(thread);
    }

    fn end(&mut self, event: Event) {
        self.is_over = true;
        self.shared.tell(event);
    }
}
