//! Turns a node's routine, or its script, into instructions.

use std::ops::Range;

use super::context::Context;
use super::counters::Slot;
use super::op::{Op, Pc, Target, hand, register};
use super::request::Act;
use crate::process::{Launch, Step};
use crate::routine::{Intake, Phase, Spread, Use};

/// The instructions, and the counters needed: the `slots` in use and those that loops and a surplus add.
pub(super) fn compile(of: Context, slots: usize) -> (Vec<Op>, usize) {
    let mut compiler = Compiler {
        of,
        ops: Vec::new(),
        labels: Vec::new(),
        slots,
    };
    compiler.node();
    let slots = compiler.slots;
    (compiler.link(), slots)
}

/// Until `link`, each `Pc` in an instruction is an index into `labels`.
struct Compiler<'a> {
    of: Context<'a>,
    ops: Vec<Op>,
    labels: Vec<Pc>,
    slots: usize,
}

/// Where `break` and `stop` go.
#[derive(Clone, Copy)]
struct Exits {
    of_loop: Option<Pc>,
    of_script: Pc,
}

impl Compiler<'_> {
    fn label(&mut self) -> Pc {
        self.labels.push(usize::MAX);
        self.labels.len() - 1
    }

    fn place(&mut self, label: Pc) {
        self.labels[label] = self.ops.len();
    }

    fn here(&mut self) -> Pc {
        let label = self.label();
        self.place(label);
        label
    }

    fn link(self) -> Vec<Op> {
        let Self {
            mut ops, labels, ..
        } = self;
        let link = |pc: &mut Pc| *pc = labels[*pc];
        for op in &mut ops {
            match op {
                Op::Take { ended: pc, .. }
                | Op::Zip { ended: pc }
                | Op::Merge { ended: pc }
                | Op::More { again: pc }
                | Op::Write { done: pc, .. }
                | Op::Deliver { next: pc, .. }
                | Op::Consume { again: pc, .. }
                | Op::Received { nothing: pc, .. }
                | Op::CountDown { done: pc, .. }
                | Op::JumpIf { to: pc, .. }
                | Op::Jump(pc)
                | Op::Again(pc) => link(pc),
                Op::Select { arms, ended, .. } => arms
                    .iter_mut()
                    .map(|(_, pc)| pc)
                    .chain([ended])
                    .for_each(link),
                Op::Choose(branches) => branches.iter_mut().for_each(link),
                Op::Await(_)
                | Op::Act(_)
                | Op::Pass
                | Op::Release
                | Op::CloseInput(_)
                | Op::CloseOutput(_)
                | Op::Load(..)
                | Op::Offset(_)
                | Op::Pour { .. }
                | Op::Finish
                | Op::Done => {}
            }
        }
        ops
    }

    fn node(&mut self) {
        let node = self.of.node;
        let wiring = self.of.process.wiring(self.of.index);
        if wiring.launch == Launch::Started {
            self.act(Act::Begin);
        }
        if !wiring.after.is_empty() {
            self.ops.push(Op::Await(wiring.after.clone()));
        }
        if let Some(steps) = &node.script {
            let of_script = self.label();
            self.steps(
                steps,
                Exits {
                    of_loop: None,
                    of_script,
                },
            );
            self.place(of_script);
        } else {
            self.reading();
            self.ops.push(Op::Release);
            self.write(self.target());
        }
        self.flush(0..node.outputs.len());
        self.ops.extend([Op::Finish, Op::Done]);
    }

    fn reading(&mut self) {
        match &self.of.routine.intake {
            Intake::Make => {
                let again = self.here();
                self.pass();
                self.ops.push(Op::More { again });
            }
            Intake::Phases(phases) => self.phases(phases.list()),
            Intake::Zip => self.rounds(|ended| Op::Zip { ended }),
            Intake::Merge => self.rounds(|ended| Op::Merge { ended }),
        }
    }

    /// A step cannot compare two counters, so the largest of several sizes is found by subtraction:
    /// the rows of each later phase are taken off the `surplus` that the earlier ones left.
    fn phases(&mut self, phases: &[Phase]) {
        let passing = register::PASSING;
        let mut surplus = None;
        for phase in phases {
            let measured = (phase.rows == Use::Measure).then(|| self.new_slot());
            let (start, ended) = (self.here(), self.label());
            self.ops.push(Op::Take {
                inputs: phase.inputs.clone(),
                hand: passing,
                ended,
            });
            self.ops.extend(
                surplus
                    .filter(|_| phase.rows != Use::Discard)
                    .map(Op::Offset),
            );
            match (phase.rows, measured) {
                (Use::Pass, _) => self.pass(),
                (Use::Measure, Some(to)) => self.ops.push(Op::Pour { from: passing, to }),
                (Use::Measure | Use::Discard, _) => self.ops.push(Op::Load(passing, 0)),
            }
            self.ops.push(Op::Jump(start));
            self.place(ended);
            if let Some(to) = measured {
                self.ops
                    .extend(surplus.replace(to).map(|from| Op::Pour { from, to }));
            }
        }
        if let Some(from) = surplus {
            self.ops.push(Op::Pour { from, to: passing });
            self.pass();
        }
    }

    fn rounds(&mut self, round: fn(Pc) -> Op) {
        let (start, ended) = (self.here(), self.label());
        for input in 0..self.of.node.inputs.len() {
            let next = self.label();
            self.take(input, next);
            self.place(next);
        }
        self.ops.push(round(ended));
        self.pass();
        self.ops.push(Op::Jump(start));
        self.place(ended);
    }

    fn take(&mut self, input: usize, ended: Pc) {
        let given_up = self.of.given_up[input].filter(|_| self.of.node.script.is_some());
        self.ops
            .extend(given_up.map(|slot| Op::JumpIf { slot, to: ended }));
        self.ops.push(Op::Take {
            inputs: input..input + 1,
            hand: hand(input),
            ended,
        });
    }

    fn drain(&mut self, input: usize) {
        let (start, ended) = (self.here(), self.label());
        self.take(input, ended);
        self.ops.extend([Op::Load(hand(input), 0), Op::Jump(start)]);
        self.place(ended);
    }

    fn target(&self) -> Target {
        match self.of.routine.spread {
            Spread::All => Target::All,
            Spread::InTurn { chunk } => Target::RoundRobin { chunk },
            Spread::Routed => Target::Any,
        }
    }

    fn pass(&mut self) {
        self.ops.push(Op::Pass);
        self.write(self.target());
    }

    fn write(&mut self, to: Target) {
        let outputs = match to {
            Target::One(output) => output..output + 1,
            _ => 0..self.of.node.outputs.len(),
        };
        let (next, done) = (self.here(), self.label());
        self.ops.extend([
            Op::Write { to, done },
            Op::Deliver {
                outputs,
                partial: false,
                next,
            },
        ]);
        self.place(done);
    }

    fn flush(&mut self, outputs: Range<usize>) {
        let next = self.label();
        self.ops.push(Op::Deliver {
            outputs,
            partial: true,
            next,
        });
        self.place(next);
    }

    fn steps(&mut self, steps: &[Step], exits: Exits) {
        steps.iter().for_each(|step| self.step(step, exits));
    }

    fn step(&mut self, step: &Step, exits: Exits) {
        let end = self.label();
        let in_loop = Exits {
            of_loop: Some(end),
            ..exits
        };
        let mut counter = None;
        match step {
            Step::Receive { queue, rows } => self.receive(self.of.input(queue), *rows, end),
            Step::Drain(queue) => self.drain(self.of.input(queue)),
            Step::Send { queue, rows } => {
                self.ops.push(Op::Load(register::PENDING, *rows));
                self.write(Target::One(self.of.output(queue)));
            }
            Step::CloseInput(name) | Step::CloseOutput(name) if self.of.is_go_channel(name) => {
                self.act(Act::Close(self.of.queue(name)))
            }
            Step::Flush(queue) | Step::CloseOutput(queue) => {
                let output = self.of.output(queue);
                self.flush(output..output + 1);
                self.ops.extend(
                    matches!(step, Step::CloseOutput(_)).then_some(Op::CloseOutput(output)),
                );
            }
            Step::CloseInput(queue) => {
                let input = self.of.input(queue);
                self.ops
                    .extend(self.of.given_up[input].map(|slot| Op::JumpIf { slot, to: end }));
                self.ops.push(Op::CloseInput(input));
            }
            Step::Stop => self.ops.push(Op::Jump(exits.of_script)),
            Step::Acquire { permits, count } => self.act(Act::Acquire {
                permits: self.of.permits(permits),
                count: *count,
            }),
            Step::Release { permits, count } => self.act(Act::Release {
                permits: self.of.permits(permits),
                count: *count,
            }),
            Step::Start(node) => self.act(Act::Start(self.of.directed(node))),
            Step::Spawn(node) => self.act(Act::Spawn(self.of.directed(node))),
            Step::Wait(nodes) => self.ops.push(Op::Await(
                nodes.iter().map(|node| self.of.directed(node)).collect(),
            )),
            Step::Set { variable, value } => self.act(Act::Set {
                variable: self.of.variable(variable),
                value: *value,
            }),
            Step::Add { variable, amount } => self.act(Act::Add {
                variable: self.of.variable(variable),
                amount: *amount,
            }),
            Step::Break => self.ops.push(Op::Jump(exits.of_loop.expect("validated"))),
            Step::Repeat { times, body } => {
                counter = times.map(|times| self.counter(times));
                let start = self.here();
                self.ops
                    .extend(counter.map(|slot| Op::CountDown { slot, done: end }));
                self.steps(body, in_loop);
                self.ops.push(Op::Again(start));
            }
            Step::Each { queue, rows, body } => {
                let start = self.here();
                self.receive(self.of.input(queue), *rows, end);
                self.steps(body, in_loop);
                self.ops.push(Op::Again(start));
            }
            Step::Select { priority, arms } => {
                let starts: Vec<Pc> = arms.iter().map(|_| self.label()).collect();
                let triggers = self
                    .of
                    .triggers(arms)
                    .into_iter()
                    .zip(starts.clone())
                    .collect();
                self.ops.push(Op::Select {
                    priority: *priority,
                    arms: triggers,
                    ended: exits.of_loop.unwrap_or(end),
                });
                self.branches(&starts, arms.iter().map(|arm| &arm.then), exits, end);
            }
            Step::Choose(branches) => {
                let starts: Vec<Pc> = branches.iter().map(|_| self.label()).collect();
                self.ops.push(Op::Choose(starts.clone()));
                self.branches(&starts, branches.iter(), exits, end);
            }
        }
        self.place(end);
        // What a `break` leaves in the counter would keep equal states apart.
        self.ops.extend(counter.map(|slot| Op::Load(slot, 0)));
    }

    fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }

    fn counter(&mut self, times: u64) -> Slot {
        let slot = self.new_slot();
        self.ops.push(Op::Load(slot, times));
        slot
    }

    fn receive(&mut self, input: usize, rows: u64, nothing: Pc) {
        self.ops.push(Op::Load(register::PASSING, rows));
        let (again, ended) = (self.here(), self.label());
        self.take(input, ended);
        self.ops.push(Op::Consume {
            hand: hand(input),
            again,
        });
        self.place(ended);
        self.ops.push(Op::Received { rows, nothing });
    }

    fn act(&mut self, act: Act) {
        self.ops.push(Op::Act(act));
    }

    fn branches<'s>(
        &mut self,
        starts: &[Pc],
        bodies: impl Iterator<Item = &'s Vec<Step>>,
        exits: Exits,
        end: Pc,
    ) {
        for (&start, body) in starts.iter().zip(bodies) {
            self.place(start);
            self.steps(body, exits);
            self.ops.push(Op::Jump(end));
        }
    }
}
