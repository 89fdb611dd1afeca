//! One real thread of a node.

use std::thread;
use std::time::Duration;

use fastrand::Rng;
use forebay_model::machine::{Cursor, Machine, Reply, Request};
use forebay_model::process::Write;

use super::flow::Flow;
use super::meters::Tap;
use super::plan::{Cost, Plan, Stop};
use super::ports::{Attempt, Met, Ports};
use super::shared::{Event, Shared};

const STACK_BYTES: usize = 256 << 10;
/// A sleep overshoots by about this much, so the end of a cost is spent awake.
const SLEEP_SLACK: Duration = Duration::from_micros(200);
/// How often a long cost looks for a halt.
const LONGEST_SLEEP: Duration = Duration::from_millis(20);

pub(super) struct Worker<'a> {
    thread: usize,
    pub cursor: Cursor<'a>,
    pub ports: Ports<'a>,
    /// Present if no node reads this one's rows.
    pub tap: Option<Tap>,
    flow: Flow,
    data: Rng,
    cost: Cost,
    is_scripted: bool,
    writes_to_all: bool,
    takes_turns: bool,
}

/// Keeps the supervisor from waiting for a thread that has panicked.
pub(super) struct Alarm<'a>(pub &'a Shared);

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.tell(Event::Panicked);
        }
    }
}

impl<'a> Worker<'a> {
    pub fn new(
        machine: &'a Machine,
        thread: usize,
        ports: Ports<'a>,
        rows: u64,
        plan: &Plan,
    ) -> Self {
        let (node, keys) = (ports.node, &machine.process.nodes()[ports.node]);
        let is_last = ports.outlets.iter().all(|outlet| outlet.senders.is_empty());
        Self {
            thread,
            cursor: Cursor::new(&machine.programs[node], rows),
            ports,
            tap: is_last.then(|| Tap::new(node, plan)),
            flow: Flow::new(machine.process, node),
            data: Rng::with_seed(Rng::with_seed(plan.seed).u64(..) ^ thread as u64),
            cost: plan.costs.get(node).copied().unwrap_or_default(),
            is_scripted: keys.script.is_some(),
            writes_to_all: keys.script.is_none() && keys.write == Write::All,
            takes_turns: true,
        }
    }

    pub fn real_thread(&self) -> thread::Builder {
        let name = &self.ports.process.nodes()[self.ports.node].name;
        thread::Builder::new()
            .name(name.replace('\0', " "))
            .stack_size(STACK_BYTES)
    }

    /// Moves in a pipeline until it has finished or the run is halted. Its ends outlive that, so that
    /// a halt looks like the end of a queue to nobody.
    pub fn work(&mut self) {
        let shared = self.ports.shared;
        let _alarm = Alarm(shared);
        let watched = shared.monitor.enter(self.thread.to_string());
        self.ports.declare(&watched);
        if self.follow(Self::meet) {
            shared.tell(Event::Finished(self.thread));
            self.ports.linger();
        }
    }

    /// Has `meet` carry out each of its cursor's requests, and says whether it came to their end.
    pub fn follow(&mut self, mut meet: impl FnMut(&mut Self, &Request<'a>) -> Option<Met>) -> bool {
        while self.write() {
            let request = self.cursor.request();
            if request == Request::Done {
                return true;
            }
            let Some(met) = meet(self, &request) else {
                break;
            };
            self.answer(&request, met);
        }
        false
    }

    /// Its ports, and what it brings to a move on them.
    pub fn attempt(
        &mut self,
        choice: Option<u64>,
        may_block: bool,
    ) -> (&mut Ports<'a>, Attempt<'_>) {
        let attempt = Attempt {
            cursor: &self.cursor,
            data: &mut self.data,
            choice,
            may_block,
            arrived: self.flow.latest(),
        };
        (&mut self.ports, attempt)
    }

    /// Waits until the request is met, or the run is halted.
    fn meet(&mut self, request: &Request) -> Option<Met> {
        let shared = self.ports.shared;
        loop {
            let turn = (self.takes_turns.then(|| shared.turns.take(self.thread))).flatten();
            self.takes_turns = turn.is_some();
            if shared.is_halted() {
                return None;
            }
            let choice = turn.as_ref().and_then(|turn| turn.choice());
            let (ports, mut attempt) = self.attempt(choice, turn.is_none());
            if let Some(met) = ports.meet(request, &mut attempt) {
                shared.count_move(self.thread);
                turn.into_iter().for_each(|turn| turn.pass_on());
                return Some(met);
            }
            drop(turn);
            if shared.is_halted() {
                return None;
            }
            assert!(
                choice.is_none(),
                "the real queues refuse a move of the witness: {request:?}"
            );
            self.ports.wait(request);
        }
    }

    fn answer(&mut self, request: &Request, Met { choice, taken }: Met) {
        let shared = self.ports.shared;
        let rows = taken.as_ref().map_or(0, |(_, buffer)| buffer.len() as u64);
        if let Some((input, buffer)) = &taken {
            self.spend(nanos(self.cost.row, rows).saturating_add(nanos(self.cost.buffer, 1)));
            self.flow.take(*input, buffer);
        } else if self.ports.inputs.is_empty() && self.has_sent_a_buffer(request) {
            self.spend(nanos(self.cost.buffer, 1));
        }
        let emitted = self.cursor.answer(Reply { choice, rows });
        if self.cursor.has_overflowed() {
            return;
        }
        self.flow.follow(&self.cursor, emitted);
        match (&mut self.tap, &taken) {
            (Some(tap), Some((_, buffer))) if self.is_scripted => {
                let now = shared.now();
                for alike in buffer.chunk_by(|one, other| one.arrived == other.arrived) {
                    tap.record(alike[0].arrived, alike.len() as u64, now);
                }
            }
            (Some(tap), _) if !self.is_scripted && emitted > 0 => {
                let now = shared.now();
                (self.flow.emitted.entries()).for_each(|(time, rows)| tap.record(time, rows, now));
            }
            _ => {}
        }
    }

    fn has_sent_a_buffer(&self, request: &Request) -> bool {
        let first_copy = |copy: usize| self.ports.process.queue_of(copy).copies[0];
        matches!(*request, Request::Send { copy, .. } if copy == first_copy(copy))
    }

    /// Writes the rows that the cursor has counted into its open buffers. False if there is no room.
    fn write(&mut self) -> bool {
        let shared = self.ports.shared;
        if self.cursor.has_overflowed() {
            shared.tell(Event::Stop(Stop::Rows));
            return false;
        }
        let (mut most, mut sum, mut in_all_copies) = (0, 0, 0_u64);
        for (output, outlet) in self.ports.outlets.iter().enumerate() {
            let rows = self.cursor.open(output) - outlet.open;
            (most, sum) = (rows.max(most), sum + rows);
            in_all_copies += rows * outlet.senders.len() as u64;
        }
        if sum == 0 {
            return true;
        } else if !shared.make_room(in_all_copies) {
            return false;
        }
        if self.flow.emitted.rows() == 0 {
            self.begin_rows(if self.writes_to_all { most } else { sum });
        }
        for (output, outlet) in self.ports.outlets.iter_mut().enumerate() {
            let rows = self.cursor.open(output) - outlet.open;
            (self.flow.emitted.spread(rows)).for_each(|(time, rows)| outlet.write(time, rows));
        }
        true
    }

    /// Gives times to rows that come of no others: those of a source arrive as it makes them.
    fn begin_rows(&mut self, rows: u64) {
        let now = self.ports.shared.now();
        if !self.ports.inputs.is_empty() || self.cost.row.is_zero() {
            let time = self.flow.latest().unwrap_or(now);
            return self.flow.emitted.push(time, rows);
        }
        for row in 1..=rows {
            let time = now.saturating_add(nanos(self.cost.row, row));
            self.flow.emitted.push(time, 1);
        }
        self.spend(nanos(self.cost.row, rows));
    }

    /// Lets time pass.
    fn spend(&self, nanos: u64) {
        if nanos == 0 {
            return;
        }
        let shared = self.ports.shared;
        let end = shared.now().saturating_add(nanos);
        while let Some(left) = end
            .checked_sub(shared.now())
            .filter(|_| !shared.is_halted())
        {
            match Duration::from_nanos(left).checked_sub(SLEEP_SLACK) {
                Some(asleep) => thread::sleep(asleep.min(LONGEST_SLEEP)),
                None => std::hint::spin_loop(),
            }
        }
    }
}

fn nanos(each: Duration, times: u64) -> u64 {
    u64::try_from(each.as_nanos().saturating_mul(times.into())).unwrap_or(u64::MAX)
}
