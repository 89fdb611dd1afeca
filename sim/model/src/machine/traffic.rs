//! The *traffic* of a script: a graph of the points where its thread may wait, and the rows between them.
//!
//! It is read off the compiled program. A point is an instruction, together with the inputs that have
//! ended, the outputs that are closed, and the rounds left of each counted loop. Every run of the thread
//! is a path from point 0, so what holds of all paths holds of all runs.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use super::counters::Slot;
use super::op::{Op, Pc, Target, Trigger, register};
use super::program::Program;
use super::request::Act;

/// The points allowed for a program, beside two for each instruction. With more, the rounds of loops are forgotten.
const SPARE_POINTS: usize = 600;

#[derive(Debug)]
pub struct Traffic {
    pub points: Vec<Point>,
    pub legs: Vec<Leg>,
}

/// Inputs and outputs go by their position in the node.
#[derive(Debug)]
pub struct Point {
    pub stop: Stop,
    /// The inputs that the thread has seen end, or has closed.
    pub ended: FixedBitSet,
    pub closed: FixedBitSet,
}

/// What may keep a thread at a point.
#[derive(Debug, PartialEq, Eq)]
pub enum Stop {
    Nothing,
    /// All these inputs are empty. The step may have got `so_far` rows already.
    Receive {
        inputs: Vec<usize>,
        so_far: u64,
    },
    /// A buffer is due, within a step that writes `rows`.
    Send {
        output: usize,
        rows: u64,
    },
    /// The partial buffer of one of these outputs. If it is their `last`, no more rows follow.
    Flush {
        outputs: Range<usize>,
        last: bool,
    },
    After(Vec<usize>),
    /// The thread has finished.
    End,
}

/// A way from one point to the next.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub from: usize,
    pub to: usize,
    pub work: Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Nothing,
    /// Uses so many rows of an input.
    Takes {
        input: usize,
        least: u64,
        most: u64,
    },
    Writes {
        output: usize,
        rows: u64,
    },
    /// Begins a round of a counted loop whose rounds were forgotten.
    Counts,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Standing {
    pc: Pc,
    /// The rounds left of the loops that it is in, the innermost last.
    rounds: Vec<(Slot, u64)>,
    ended: FixedBitSet,
    closed: FixedBitSet,
}

impl Standing {
    fn at(&self, pc: Pc) -> Self {
        Self { pc, ..self.clone() }
    }

    fn ending(mut self, inputs: impl IntoIterator<Item = usize>) -> Self {
        self.ended.extend(inputs);
        self
    }
}

type Onward = Vec<(Standing, Work)>;

impl Program {
    /// `None` for a script that could panic, or does more than move rows and wait for nodes.
    pub fn traffic(&self) -> Option<Traffic> {
        self.walk(true).or_else(|| self.walk(false))
    }

    fn walk(&self, counts_rounds: bool) -> Option<Traffic> {
        let first = Standing {
            pc: 0,
            rounds: Vec::new(),
            ended: FixedBitSet::with_capacity(self.inputs.len()),
            closed: FixedBitSet::with_capacity(self.outputs.len()),
        };
        let mut numbers: HashMap<_, _> = HashMap::from_iter([(first.clone(), 0)]);
        let (mut found, mut points, mut legs) = (vec![first], Vec::new(), Vec::new());
        while let Some(here) = found.get(points.len()).cloned() {
            let (stop, onward) = self.leave(&here, counts_rounds)?;
            for (mut there, work) in onward {
                while let Op::Jump(pc) = self.ops[there.pc] {
                    there.pc = pc;
                }
                let to = *numbers.entry(there).or_insert_with_key(|there| {
                    found.push(there.clone());
                    found.len() - 1
                });
                let from = points.len();
                legs.push(Leg { from, to, work });
            }
            let Standing { ended, closed, .. } = here;
            points.push(Point {
                stop,
                ended,
                closed,
            });
            (found.len() <= SPARE_POINTS + 2 * self.ops.len()).then_some(())?;
        }
        Some(Traffic { points, legs })
    }

    fn leave(&self, here: &Standing, counts_rounds: bool) -> Option<(Stop, Onward)> {
        let mut next = here.at(here.pc + 1);
        let go = |there: Standing| vec![(there, Work::Nothing)];
        let onward = match self.ops[here.pc..] {
            [Op::Await(ref nodes), ..] => return Some((Stop::After(nodes.clone()), go(next))),
            [Op::Done] => return Some((Stop::End, Vec::new())),
            [Op::Take { .. }, ..] => return self.take(here),
            [
                Op::Select {
                    ref arms, ended, ..
                },
                ..,
            ] => return select(here, arms, ended),
            [
                Op::Load(register::PENDING, rows),
                Op::Write {
                    to: Target::One(output),
                    done,
                },
                ..,
            ] => {
                if !here.closed[output] {
                    let onward = vec![(here.at(done), Work::Writes { output, rows })];
                    return Some((Stop::Send { output, rows }, onward));
                }
                // The rows are discarded, but a Go channel that counts no writers panics.
                self.outputs[output].counted.then(|| go(here.at(done)))?
            }
            [
                Op::Deliver {
                    ref outputs,
                    partial: true,
                    ..
                },
                ref then,
                ..,
            ] => {
                let last = then.ends_an_output();
                let outputs = outputs.clone();
                return Some((Stop::Flush { outputs, last }, go(next)));
            }
            [
                Op::Load(slot, rounds),
                Op::CountDown { slot: counter, .. },
                ..,
            ] if slot == counter => {
                next.rounds.extend(counts_rounds.then_some((slot, rounds)));
                go(next)
            }
            [Op::CountDown { done, .. }, ..] => match next.rounds.last_mut() {
                None => vec![(here.at(done), Work::Nothing), (next, Work::Counts)],
                Some((_, 0)) => go(here.at(done)),
                Some((_, left)) => {
                    *left = left.strict_sub(1);
                    go(next)
                }
            },
            // It clears a loop's counter or a hand, or notes the rows that a `receive` wants.
            [Op::Load(slot, _), ..] => {
                next.rounds.retain(|round| round.0 != slot);
                go(next)
            }
            [Op::Choose(ref branches), ..] => {
                (branches.iter().flat_map(|&pc| go(here.at(pc)))).collect()
            }
            [Op::CloseInput(input), ..] => go(next.ending([input])),
            [Op::CloseOutput(output), ..] => {
                next.closed.insert(output);
                go(next)
            }
            // On a Go channel, a second close panics.
            [Op::Act(Act::Close(queue)), ..] => {
                let output = self
                    .outputs
                    .iter()
                    .position(|output| output.queue == queue)?;
                (!next.closed.put(output)).then(|| go(next))?
            }
            [Op::Jump(pc) | Op::Again(pc), ..] => go(here.at(pc)),
            // The jump skips an input that was given up, which the next instruction finds ended.
            [Op::JumpIf { .. } | Op::Finish, ..] => go(next),
            _ => return None,
        };
        Some((Stop::Nothing, onward))
    }

    /// A `receive` gets all its rows, or some and then the end, or only the end. A `drain` is a loop of single rows.
    fn take(&self, here: &Standing) -> Option<(Stop, Onward)> {
        let (input, rows, some, none) = match self.ops[here.pc..] {
            [
                Op::Take { ref inputs, .. },
                Op::Consume { .. },
                Op::Received { rows, nothing },
                ..,
            ] => (inputs.start, rows, here.pc + 3, nothing),
            [
                Op::Take {
                    ref inputs, ended, ..
                },
                Op::Load(_, 0),
                ..,
            ] if inputs.len() == 1 => (inputs.start, 1, here.pc + 2, ended),
            _ => return None,
        };
        let mut onward = vec![(here.at(none).ending([input]), Work::Nothing)];
        if here.ended[input] {
            return Some((Stop::Nothing, onward));
        }
        let (takes, so_far) = (
            |least, most| Work::Takes { input, least, most },
            rows.strict_sub(1),
        );
        onward.push((here.at(some), takes(rows, rows)));
        onward.extend((so_far > 0).then(|| (here.at(some).ending([input]), takes(1, so_far))));
        let inputs = vec![input];
        Some((Stop::Receive { inputs, so_far }, onward))
    }
}

/// Any arm may be taken, which covers `prefer`. An `end` arm needs a `receive` arm for its input, or
/// the thread could wait for the end of rows that it never takes.
fn select(here: &Standing, arms: &[(Trigger, Pc)], all_ended: Pc) -> Option<(Stop, Onward)> {
    let (mut inputs, mut ends, mut onward) = (Vec::new(), Vec::new(), Vec::new());
    for &(trigger, pc) in arms {
        match trigger {
            Trigger::Receive(input) if here.ended[input] => {}
            Trigger::Receive(input) => {
                inputs.push(input);
                let (least, most) = (1, 1);
                onward.push((here.at(pc), Work::Takes { input, least, most }));
            }
            Trigger::End(input) => {
                ends.push(input);
                onward.push((here.at(pc).ending([input]), Work::Nothing));
            }
            _ => return None,
        }
    }
    inputs.sort_unstable();
    inputs.dedup();
    if ends.is_empty() {
        let ended = here.at(all_ended).ending(inputs.iter().copied());
        onward.push((ended, Work::Nothing));
    }
    if inputs.is_empty() && ends.is_empty() || ends.iter().any(|&input| here.ended[input]) {
        return Some((Stop::Nothing, onward));
    }
    let is_taken = |input: &usize| inputs.binary_search(input).is_ok();
    (ends.iter().all(is_taken)).then_some((Stop::Receive { inputs, so_far: 0 }, onward))
}
