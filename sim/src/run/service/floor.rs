//! Makes one move at a time, and keeps track of who is awake.

use forebay::Buffer;
use forebay_model::Effect;
use forebay_model::holdings::Holdings;
use forebay_model::machine::{Act, Meeting, Reply, Request, Want};

use super::benches::Benches;
use super::channels::Channel;
use super::commons::Commons;
use super::ways::{Way, Ways, has_arm};
use crate::run::agenda::Agenda;
use crate::run::forecast::GRACE_MOVES;
use crate::run::outlet::Row;
use crate::run::ports::{Attempt, Met, Ports};
use crate::run::shared::{Event, Shared};

/// Where a thread is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// It has never had a task, so no real thread exists yet.
    Unborn,
    /// It has finished.
    Idle,
    /// It works towards its next request.
    Away,
    /// It has come with a request.
    Here,
    /// It sleeps on a bench.
    Benched,
    /// It sleeps in the line for permits or for a fair queue.
    InLine,
}

#[derive(Clone)]
pub(super) struct Seat {
    pub presence: Presence,
    /// The time of arrival of what it would send.
    pub arrived: u64,
    /// Its arm in a meeting that has taken place, and when the item arrived.
    pub met: Option<(usize, u64)>,
    /// Whether it has waited long enough for a timeout.
    pub is_late: bool,
    /// Whether it has been given a task that it has yet to begin.
    pub has_task: bool,
}

pub(super) struct Floor<'a> {
    pub commons: Commons<'a>,
    pub seats: Vec<Seat>,
    pub agenda: Agenda,
    pub holdings: Holdings,
    pub moves: u64,
    /// Once set, nothing moves.
    pub is_over: bool,
    /// The threads to be notified before the lock is given up.
    pub called: Vec<usize>,
    benches: Benches<'a>,
    /// The threads that are away or here.
    awake: usize,
    may_revive: bool,
    shared: &'a Shared,
}

impl<'a> Floor<'a> {
    pub fn new(commons: Commons<'a>, agenda: Agenda, shared: &'a Shared) -> Self {
        let machine = commons.machine;
        let seat = |thread: usize| {
            let has_task = !machine.is_spawned(machine.node_of(thread));
            let presence = if has_task {
                Presence::Away
            } else {
                Presence::Unborn
            };
            Seat {
                presence,
                arrived: 0,
                met: None,
                is_late: false,
                has_task,
            }
        };
        let seats: Vec<Seat> = (0..machine.thread_count()).map(seat).collect();
        let mut floor = Self {
            awake: seats.iter().filter(|seat| seat.has_task).count(),
            benches: Benches::new(machine.programs.len()),
            may_revive: machine.may_revive(),
            commons,
            seats,
            agenda,
            holdings: Holdings::default(),
            moves: 0,
            is_over: shared.is_halted(),
            called: Vec::new(),
            shared,
        };
        floor.go_on();
        floor
    }

    pub fn ways(&self) -> Ways<'_, 'a> {
        Ways {
            commons: &self.commons,
            benches: &self.benches,
        }
    }

    /// Makes a thread's move. It gives nothing to a thread that has joined a line, or whose seat
    /// now tells of a meeting.
    pub fn make(
        &mut self,
        thread: usize,
        request: &Request,
        way: Way,
        ports: &mut Ports,
        how: &Attempt,
    ) -> Option<Met> {
        let met = match way {
            Way::Alone(choice) => self.alone(thread, request, choice, ports, how),
            Way::Together { sender, meeting } => {
                self.together(sender, meeting);
                None
            }
        };
        self.moves += 1;
        if self.agenda.next.is_some() {
            match self.agenda.advance() {
                Some(next) => self.called.push(next.thread),
                None => self.called.extend(0..self.seats.len()),
            }
        }
        self.wake_those_who_can_move();
        self.go_on();
        met
    }

    fn alone(
        &mut self,
        thread: usize,
        request: &Request,
        choice: u64,
        ports: &mut Ports,
        how: &Attempt,
    ) -> Option<Met> {
        let (node, mut met) = (ports.node, Met::by(choice));
        match (request, request.want(choice as usize)) {
            (_, Some(Want::Receive(copy) | Want::ReceiveOrEnd(copy))) => {
                if let Some(buffer) = self.commons.channels[copy].receive() {
                    met = ports.took(choice, copy, buffer);
                }
            }
            (_, Some(Want::Send { copy, rows })) => {
                if !self.commons.channels[copy].take_turn(thread, rows) {
                    self.retire(thread, Presence::InLine);
                    return None;
                }
                let Some(buffer) = ports.give_up_buffer(request, copy, rows, how) else {
                    self.is_over = true;
                    return None;
                };
                self.shared
                    .free_room(self.commons.channels[copy].send(buffer));
            }
            (_, Some(Want::Acquire { permits, count })) => {
                let semaphore = &mut self.commons.permits[permits];
                if matches!(request, Request::Select { .. }) {
                    semaphore.take(count);
                } else if !semaphore.acquire(thread, count) {
                    self.retire(thread, Presence::InLine);
                    return None;
                }
                self.holdings
                    .note(node, Effect::Acquired { permits, count });
            }
            (&Request::Act(Act::Release { permits, count }), _) => {
                self.holdings.note(
                    node,
                    Effect::Released {
                        permits,
                        count,
                        too_many: false,
                    },
                );
                for served in self.commons.permits[permits].release(count) {
                    self.wake(served);
                }
            }
            (&Request::Act(Act::Spawn(node)), _) => {
                self.spawn(self.commons.machine.threads_of(node).start + choice as usize)
            }
            _ => self.shared.free_room(self.commons.apply(thread, request)),
        }
        let rows = met
            .taken
            .as_ref()
            .map_or(0, |(_, buffer)| buffer.len() as u64);
        self.answer(thread, Reply { choice, rows });
        if *request == Request::Finish {
            self.retire(thread, Presence::Idle);
        }
        Some(met)
    }

    fn together(&mut self, sender: usize, meeting: Meeting) {
        let arrived = self.seats[sender].arrived;
        for (thread, arm, rows) in [
            (sender, meeting.arm, 0),
            (meeting.receiver, meeting.receivers_arm, 1),
        ] {
            self.wake(thread);
            self.seats[thread].met = Some((arm, arrived));
            self.answer(
                thread,
                Reply {
                    choice: arm as u64,
                    rows,
                },
            );
        }
    }

    /// A thread's own side of a meeting that has taken place. `None` halts the run.
    pub fn take_part(
        &self,
        request: &Request,
        (arm, arrived): (usize, u64),
        ports: &mut Ports,
        how: &Attempt,
    ) -> Option<Met> {
        match request.want(arm)? {
            Want::Send { copy, rows } => {
                self.shared
                    .free_room(ports.give_up_buffer(request, copy, rows, how)?.len());
                Some(Met::by(arm as u64))
            }
            Want::Receive(copy) | Want::ReceiveOrEnd(copy) => {
                let item = Buffer::from(vec![Row { arrived, group: 0 }]);
                Some(Met {
                    choice: arm as u64,
                    taken: Some((ports.process.input_of(ports.node, copy), item)),
                })
            }
            other => unreachable!("{other:?} meets nobody"),
        }
    }

    fn answer(&mut self, thread: usize, reply: Reply) {
        self.commons.cursors[thread].answer(reply);
        self.seats[thread].presence = Presence::Away;
    }

    fn spawn(&mut self, thread: usize) {
        self.commons.enlist(thread, 0);
        let seat = &mut self.seats[thread];
        if seat.presence == Presence::Unborn {
            self.shared.tell(Event::Spawned(thread));
        }
        (seat.presence, seat.has_task) = (Presence::Away, true);
        self.awake += 1;
        self.called.push(thread);
    }

    /// Notes that a thread cannot move, and is about to sleep.
    pub fn bench(&mut self, thread: usize, request: &Request<'a>) {
        self.benches
            .add(self.commons.machine.node_of(thread), thread, request);
        self.retire(thread, Presence::Benched);
        self.go_on();
    }

    fn retire(&mut self, thread: usize, presence: Presence) {
        self.seats[thread].presence = presence;
        self.awake -= 1;
    }

    pub fn wake(&mut self, thread: usize) {
        let was = std::mem::replace(&mut self.seats[thread].presence, Presence::Here);
        if was == Presence::Benched {
            self.benches
                .remove(self.commons.machine.node_of(thread), thread);
        }
        self.awake += usize::from(was != Presence::Here);
        self.called.push(thread);
    }

    /// One of each bench is enough: its own move will wake the next.
    fn wake_those_who_can_move(&mut self) {
        let ways = self.ways();
        let able = self
            .benches
            .all()
            .filter(|bench| ways.first(bench.threads[0], &bench.request).is_some());
        let served = self.commons.channels.iter().filter_map(Channel::served);
        let served = served.filter(|&thread| self.seats[thread].presence == Presence::InLine);
        for thread in Vec::from_iter(able.map(|bench| bench.threads[0]).chain(served)) {
            self.wake(thread);
        }
    }

    /// Ends a run that has finished or come to rest. With nobody awake, a timeout need not wait for the clock.
    fn go_on(&mut self) {
        // A daemon may yet start a node, so it is given a while to do so.
        let is_done = self.commons.owed == 0 && (!self.may_revive || self.moves >= GRACE_MOVES);
        if self.agenda.next.is_some() || (self.awake > 0 && !is_done) {
            return;
        }
        let timed = self
            .benches
            .all()
            .filter(|bench| has_arm(&bench.request, Want::Timeout));
        let timed = Vec::from_iter(timed.map(|bench| bench.threads[0]));
        if is_done || timed.is_empty() {
            self.is_over = true;
            return self.shared.tell(Event::Over);
        }
        let thread = timed[fastrand::usize(..timed.len())];
        self.seats[thread].is_late = true;
        self.wake(thread);
    }
}
