//! The lock around the floor, and how one thread waits at it.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use forebay_model::machine::{Meeting, Request, Want};

use super::floor::{Floor, Presence};
use super::ways::{Way, has_arm};
use crate::run::ports::{Attempt, Met, Ports, decide};

/// How long a select waits before it takes a `timeout` arm, while other threads are busy.
const TIMEOUT: Duration = Duration::from_millis(1);

type Guard<'h, 'a> = MutexGuard<'h, Floor<'a>>;

pub(super) struct Hall<'a> {
    floor: Mutex<Floor<'a>>,
    /// One for each thread.
    bells: Vec<Condvar>,
}

impl<'a> Hall<'a> {
    pub fn new(floor: Floor<'a>) -> Self {
        Self {
            bells: floor.seats.iter().map(|_| Condvar::new()).collect(),
            floor: Mutex::new(floor),
        }
    }

    /// A thread's panic is raised again when it is joined.
    pub fn lock(&self) -> Guard<'_, 'a> {
        self.floor.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes every thread return, with the floor as it stands.
    pub fn close(&self) {
        self.lock().is_over = true;
        self.bells.iter().for_each(Condvar::notify_one);
    }

    /// Waits until a thread has work to begin, which is false once the run is over.
    pub fn next_task(&self, thread: usize) -> bool {
        let is_idle = |floor: &mut Floor| {
            !floor.is_over && !std::mem::take(&mut floor.seats[thread].has_task)
        };
        let floor = self.bells[thread].wait_while(self.lock(), is_idle);
        !floor.unwrap_or_else(PoisonError::into_inner).is_over
    }

    /// Waits until a request is met, or the run is over.
    pub fn meet(
        &self,
        thread: usize,
        request: &Request<'a>,
        ports: &mut Ports,
        how: &mut Attempt,
    ) -> Option<Met> {
        let mut floor = self.lock();
        let seat = &mut floor.seats[thread];
        (seat.presence, seat.is_late) = (Presence::Here, false);
        seat.arrived = how.arrived.unwrap_or_else(|| ports.shared.now());
        // The sender whose turn it is may be waiting for this thread.
        let next = floor.agenda.next.map(|next| next.thread);
        floor.called.extend(next);
        let met = loop {
            if let Some(met) = floor.seats[thread].met.take() {
                break floor.take_part(request, met, ports, how);
            } else if floor.is_over {
                break None;
            }
            let Some(way) = way(&floor, thread, request, how) else {
                floor = self.sleep(floor, thread, request);
                continue;
            };
            if let Some(met) = floor.make(thread, request, way, ports, how) {
                break Some(met);
            }
        };
        let called = std::mem::take(&mut floor.called);
        drop(floor);
        self.ring(called);
        // A thread that polls would otherwise keep the lock from those that it polls for.
        if met
            .as_ref()
            .is_some_and(|met| request.want(met.choice as usize) == Some(Want::Default))
        {
            std::thread::yield_now();
        }
        met
    }

    fn ring(&self, threads: Vec<usize>) {
        threads
            .into_iter()
            .for_each(|thread| self.bells[thread].notify_one());
    }

    /// Returns when there may be something new for this thread.
    fn sleep<'h>(
        &self,
        mut floor: Guard<'h, 'a>,
        thread: usize,
        request: &Request<'a>,
    ) -> Guard<'h, 'a> {
        let is_free = floor.agenda.next.is_none();
        if is_free && floor.seats[thread].presence == Presence::Here {
            floor.bench(thread, request);
        }
        self.ring(std::mem::take(&mut floor.called));
        let (bell, since) = (&self.bells[thread], Instant::now());
        let is_asleep = |floor: &mut Floor| {
            !floor.is_over
                && matches!(
                    floor.seats[thread].presence,
                    Presence::Benched | Presence::InLine
                )
        };
        if !is_free {
            return bell.wait(floor).unwrap_or_else(PoisonError::into_inner);
        } else if has_arm(request, Want::Timeout) {
            floor = bell
                .wait_timeout_while(floor, TIMEOUT, is_asleep)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
            if is_asleep(&mut floor) {
                floor.seats[thread].is_late = true;
                floor.wake(thread);
            }
        } else {
            floor = bell
                .wait_while(floor, is_asleep)
                .unwrap_or_else(PoisonError::into_inner);
        }
        for arm in request.wants() {
            let channels = &mut floor.commons.channels;
            match arm {
                Want::Send { copy, .. } => channels[copy].send_blocked += since.elapsed(),
                Want::Receive(copy) | Want::ReceiveOrEnd(copy) => {
                    channels[copy].receive_blocked += since.elapsed()
                }
                _ => {}
            }
        }
        floor
    }
}

/// The move that a thread makes now: any that it can or, while a witness lasts, the one that is next.
fn way(floor: &Floor, thread: usize, request: &Request, how: &mut Attempt) -> Option<Way> {
    let (seat, ways) = (&floor.seats[thread], floor.ways());
    let choice = match (floor.agenda.next, request) {
        (None, _) if seat.presence == Presence::InLine => return None,
        (None, Request::Decide(decision)) => return Some(Way::Alone(decide(*decision, how))),
        (None, _) => return ways.pick(thread, request, seat.is_late, how.data),
        (Some(next), _) if next.thread != thread => return None,
        (Some(next), Request::Decide(_)) => return Some(Way::Alone(next.choice)),
        (Some(next), _) => next.choice,
    };
    let (way, is_allowed) = match Meeting::of(request, choice) {
        Some(meeting) if floor.seats[meeting.receiver].presence == Presence::Away => return None,
        Some(meeting) => {
            let theirs = floor.commons.cursors[meeting.receiver].request();
            let sides = [(request, meeting.arm), (&theirs, meeting.receivers_arm)];
            (
                Way::Together {
                    sender: thread,
                    meeting,
                },
                ways.may_meet(sides),
            )
        }
        None => (
            Way::Alone(choice),
            seat.presence == Presence::Here && ways.allows(thread, request, choice),
        ),
    };
    assert!(
        is_allowed,
        "the real threads refuse a move of the witness: {request:?}"
    );
    Some(way)
}
