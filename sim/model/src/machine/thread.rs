//! What a thread does next. Search, replay and the real-thread runner all ask here.
//!
//! A thread rests at a [`Request`]. Whoever drives it carries the request out, on simulated queues
//! or on real ones, and gives a [`Reply`]. The thread then computes as far as its next request.

use std::ops::Deref;

use super::counters::{Counters, Edit, Slot, State, Watch};
use super::op::{HEAD, Op, Pc, SERVED, Target, Trigger, hand, register};
use super::program::Program;
use super::request::{Decision, Reply, Request, Ticket, Want};
use crate::routine::{Holding, Stage};

/// A program, and where one thread's counters start.
#[derive(Clone, Copy, Debug)]
pub struct Thread<'p> {
    pub(super) program: &'p Program,
    pub(super) base: Slot,
}

impl<'p> Thread<'p> {
    pub(super) fn slot(self, offset: Slot) -> Slot {
        self.base + offset
    }

    /// Each stage, with its counter: the rows still to skip or take, or the position in a window's period.
    pub(super) fn stages(self) -> impl DoubleEndedIterator<Item = (Slot, Stage)> {
        let stages = self.program.routine.stages.iter().enumerate();
        stages.map(move |(number, &stage)| (self.slot(self.program.first_stage + number), stage))
    }

    /// Brings a thread whose other counters are zero to its first request. `rows` is a source's size, or open-ended.
    pub(super) fn start<W: Watch>(self, at: &mut Edit<W>, rows: Option<u64>) {
        at.add(self.slot(register::PASSING), rows.unwrap_or(0));
        at.add(self.slot(register::OPEN_ENDED), rows.is_none().into());
        if let Holding::Rows(rows) = self.program.routine.holding {
            at.add(self.slot(register::HOLD), rows);
        }
        for (slot, stage) in self.stages() {
            match stage {
                Stage::Skip(rows) | Stage::Take(rows) => at.add(slot, rows),
                Stage::Pick(_) | Stage::Sift | Stage::Times(_) => {}
            }
        }
        self.settle(at, 0, false);
    }

    /// Makes it a finished thread, which is also what waits for a spawn.
    pub(super) fn retire(self, state: &mut State) {
        state.values[self.slot(register::PC)] = self.last_position();
    }

    pub(super) fn last_position(self) -> u64 {
        (self.program.ops.len() - 1) as u64
    }

    /// The instruction at which it rests.
    pub fn position(self, state: &State) -> u64 {
        state.values[self.slot(register::PC)]
    }

    /// The Rust channels, as copies, of which it still holds a reader's share.
    pub(super) fn shares<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
    ) -> Vec<usize> {
        let inputs = self.program.inputs.iter().zip(&self.program.given_up);
        inputs
            .filter_map(|(&copy, slot)| at.is_zero(self.slot((*slot)?)).then_some(copy))
            .collect()
    }

    #[inline]
    pub fn request<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
    ) -> Request<'p> {
        let program = self.program;
        match &program.ops[at.pin(self.slot(register::PC)) as usize] {
            Op::Await(nodes) => Request::After(nodes),
            Op::Act(act) => Request::Act(*act),
            Op::Take { inputs, .. } => Request::Receive(&program.inputs[inputs.clone()]),
            Op::Merge { .. } => Request::Decide(Decision::Merge {
                inputs: program.inputs.len(),
            }),
            Op::More { .. } => Request::Decide(Decision::More),
            Op::Pass => Request::Decide(Decision::Drop {
                rows: at.pin(self.slot(register::PASSING)),
            }),
            Op::Write { .. } => Request::Decide(Decision::Route {
                outputs: program.outputs.len(),
            }),
            Op::Deliver {
                outputs, partial, ..
            } => self.delivery(at, outputs.start, *partial),
            Op::Select { priority, arms, .. } => Request::Select {
                priority: *priority,
                arms: arms
                    .iter()
                    .map(|&(trigger, _)| self.want(at, trigger))
                    .collect(),
            },
            Op::Choose(branches) => Request::Decide(Decision::Branch {
                branches: branches.len(),
            }),
            Op::Again(_) => Request::Decide(Decision::Branch { branches: 1 }),
            Op::CloseInput(input) => Request::CloseInput(program.inputs[*input]),
            Op::CloseOutput(output) => Request::CloseOutput(program.outputs[*output].queue),
            Op::Finish => Request::Finish,
            Op::Done => Request::Done,
            op => unreachable!("no thread rests at {op:?}"),
        }
    }

    /// Whether the data could make this choice.
    pub fn allows<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
        decision: Decision,
        choice: u64,
    ) -> bool {
        match decision {
            Decision::Drop { rows } => choice <= rows,
            Decision::Route { outputs } => choice < (outputs as u64).strict_mul(2),
            Decision::Merge { inputs } => {
                choice < (inputs as u64).strict_mul(2)
                    && !at.is_zero(self.slot(hand(choice as usize % inputs)))
            }
            Decision::Branch { branches } => choice < branches as u64,
            Decision::More => choice < 2,
        }
    }

    fn want<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
        trigger: Trigger,
    ) -> Want {
        let mut has_given_up = |input: usize| {
            self.program.given_up[input].is_some_and(|slot| !at.is_zero(self.slot(slot)))
        };
        match trigger {
            Trigger::Receive(input) if has_given_up(input) => Want::GivenUp,
            Trigger::End(input) if has_given_up(input) => Want::Ready,
            Trigger::ReceiveOrEnd(input) => Want::ReceiveOrEnd(self.program.inputs[input]),
            Trigger::Fixed(want) => want,
            Trigger::InLine {
                permits,
                count,
                line,
            } => Want::InLine {
                permits,
                count,
                line,
                ticket: self.ticket(at, line),
            },
            Trigger::Receive(input) if at.is_zero(self.slot(hand(input))) => {
                Want::Receive(self.program.inputs[input])
            }
            Trigger::Receive(_) => Want::Ready,
            Trigger::End(input) if at.is_zero(self.slot(hand(input))) => {
                Want::End(self.program.inputs[input])
            }
            Trigger::End(input) => Want::Never(self.program.inputs[input]),
            Trigger::Send(output) => self.want_room(at, output),
        }
    }

    pub(super) fn ticket<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
        line: usize,
    ) -> Ticket {
        let slot = self.slot(self.program.tickets.start + line);
        match () {
            () if !at.at_least(slot, SERVED) => Ticket::None,
            () if at.at_least(slot, HEAD) => Ticket::InLine,
            () => Ticket::Served,
        }
    }

    /// Takes the reply to the current request, and computes as far as the next.
    pub fn answer<W: Watch>(self, at: &mut Edit<W>, reply: Reply) {
        let pc = at.peek(self.slot(register::PC)) as usize;
        let choice = reply.choice as usize;
        let next = match &self.program.ops[pc] {
            Op::Take { ended, .. } if reply.rows == 0 => *ended,
            Op::Take { hand, .. } => {
                at.add(self.slot(*hand), reply.rows);
                pc + 1
            }
            Op::Merge { .. } => {
                let inputs = self.program.inputs.len();
                let most = if choice < inputs { 1 } else { u64::MAX };
                let rows = at.sub_up_to(self.slot(hand(choice % inputs)), most);
                at.add(self.slot(register::PASSING), rows);
                pc + 1
            }
            Op::More { .. } if choice == 0 => pc + 1,
            Op::More { again } => {
                at.add(self.slot(register::PASSING), 1);
                *again
            }
            Op::Pass => {
                self.sift(at, reply.choice);
                pc + 1
            }
            Op::Write { .. } => {
                let outputs = self.program.outputs.len();
                self.write_to(
                    at,
                    choice % outputs,
                    if choice < outputs { 1 } else { u64::MAX },
                );
                pc + 1
            }
            Op::Deliver {
                outputs, partial, ..
            } => {
                self.delivered(at, outputs.start, *partial);
                pc
            }
            Op::Select { arms, ended, .. } => {
                arms.get(choice).map_or(*ended, |&(trigger, next)| {
                    self.fire(at, trigger, reply.rows);
                    next
                })
            }
            Op::Choose(branches) => branches[choice],
            Op::Again(start) => return self.settle(at, *start, true),
            Op::CloseInput(input) => {
                at.reset(self.slot(hand(*input)), 0);
                if let Some(slot) = self.program.given_up[*input] {
                    at.add(self.slot(slot), 1);
                }
                pc + 1
            }
            Op::CloseOutput(output) => {
                at.replace(self.slot(self.program.outputs[*output].closed), 1);
                pc + 1
            }
            Op::Finish => {
                // Finished threads are all alike, which lets a search merge their states.
                for offset in register::PC + 1..self.program.slots {
                    at.reset(self.slot(offset), 0);
                }
                pc + 1
            }
            _ => pc + 1,
        };
        self.settle(at, next, false);
    }

    fn fire<W: Watch>(self, at: &mut Edit<W>, trigger: Trigger, rows: u64) {
        match trigger {
            Trigger::Receive(input) => {
                at.add(self.slot(hand(input)), rows);
                at.sub(self.slot(hand(input)), 1);
            }
            Trigger::Send(output) => self.wrote_selected(at, output),
            Trigger::ReceiveOrEnd(_)
            | Trigger::End(_)
            | Trigger::InLine { .. }
            | Trigger::Fixed(_) => {}
        }
    }

    fn settle<W: Watch>(self, at: &mut Edit<W>, mut pc: Pc, mut looped: bool) {
        while let Some(next) = self.compute(at, pc, &mut looped) {
            pc = next;
        }
        at.replace(self.slot(register::PC), pc as u64);
    }

    /// Runs one instruction, unless it needs a request.
    fn compute<W: Watch>(self, at: &mut Edit<W>, pc: Pc, looped: &mut bool) -> Option<Pc> {
        let passing = self.slot(register::PASSING);
        match &self.program.ops[pc] {
            Op::Take { hand, .. } if !at.is_zero(self.slot(*hand)) => {}
            Op::Zip { ended } | Op::Merge { ended }
                if self.hands().all(|hand| at.is_zero(hand)) =>
            {
                return Some(*ended);
            }
            Op::Zip { .. } => self.zip(at),
            Op::More { .. } if at.is_zero(self.slot(register::OPEN_ENDED)) => {}
            Op::Pass => {
                let rows = at.replace(passing, 0);
                return self.pass(at, 0, rows).then_some(pc + 1);
            }
            Op::Release => self.release(at),
            Op::Write { done, .. } if at.is_zero(self.slot(register::PENDING)) => {
                return Some(*done);
            }
            Op::Write {
                to: Target::All, ..
            } => self.write_to_all(at),
            Op::Write {
                to: Target::RoundRobin { chunk },
                ..
            } => self.write_in_turn(at, *chunk),
            Op::Write {
                to: Target::One(output),
                ..
            } => self.write_to(at, *output, u64::MAX),
            Op::Deliver {
                outputs,
                partial,
                next,
            } => return (!self.find_due(at, outputs.clone(), *partial)).then_some(*next),
            Op::Consume { hand, again } => {
                let rows = at.peek(passing).min(at.peek(self.slot(*hand)));
                at.sub_up_to(self.slot(*hand), rows);
                at.sub_up_to(passing, rows);
                return Some(if at.is_zero(passing) { pc + 1 } else { *again });
            }
            Op::Received { rows, nothing } => {
                let came = !at.at_least(passing, *rows);
                at.reset(passing, 0);
                return Some(if came { pc + 1 } else { *nothing });
            }
            Op::CloseOutput(output)
                if !at.is_zero(self.slot(self.program.outputs[*output].closed)) => {}
            Op::Load(slot, value) => at.reset(self.slot(*slot), *value),
            Op::JumpIf { slot, to } => {
                return Some(if at.is_zero(self.slot(*slot)) {
                    pc + 1
                } else {
                    *to
                });
            }
            Op::Offset(slot) => {
                let rows = at.pin(passing);
                at.sub_up_to(self.slot(*slot), rows);
            }
            Op::Pour { from, to } => {
                let rows = at.replace(self.slot(*from), 0);
                at.add(self.slot(*to), rows);
            }
            Op::CountDown { slot, done } if at.is_zero(self.slot(*slot)) => return Some(*done),
            Op::CountDown { slot, .. } => at.sub(self.slot(*slot), 1),
            Op::Jump(to) => return Some(*to),
            Op::Again(start) if !std::mem::replace(looped, true) => return Some(*start),
            _ => return None,
        }
        Some(pc + 1)
    }

    fn hands(self) -> impl Iterator<Item = Slot> {
        (0..self.program.inputs.len()).map(move |input| self.slot(hand(input)))
    }

    /// An empty hand here means that its input has ended.
    fn zip<W: Watch>(self, at: &mut Edit<W>) {
        let rounds = self
            .hands()
            .map(|hand| at.peek(hand))
            .filter(|&rows| rows > 0)
            .min()
            .unwrap_or(0);
        for hand in self.hands() {
            at.sub_up_to(hand, rounds);
        }
        at.add(self.slot(register::PASSING), rounds);
    }
}

/// One thread on its own, for a driver that has real queues.
#[derive(Debug)]
pub struct Cursor<'p> {
    pub(super) thread: Thread<'p>,
    pub(super) state: State,
}

impl<'p> Cursor<'p> {
    /// `rows` is the size of a source, and zero for any other node.
    pub fn new(program: &'p Program, rows: u64) -> Self {
        let thread = Thread { program, base: 0 };
        let mut state = State {
            values: vec![0; program.slots],
            ..State::default()
        };
        thread.start(&mut Counters::new(&mut state, &mut ()), Some(rows));
        Self { thread, state }
    }

    pub fn request(&self) -> Request<'p> {
        self.thread
            .request(&mut Counters::new(&self.state, &mut ()))
    }

    pub fn allows(&self, decision: Decision, choice: u64) -> bool {
        self.thread
            .allows(&mut Counters::new(&self.state, &mut ()), decision, choice)
    }
}
