//! Writes a crew's pieces as the steps of a script.

use forebay_model::process::{Arm, Event, Step};

use super::op::{Deed, Op};
use super::piece::{Count, Driver, Piece, Rounds, Until};

/// The longest run of steps whose repeats are looked for.
const LONGEST_REPEAT: usize = 256;

pub(super) struct Writer<'a> {
    /// Of the pipes, and then of the imaginary channels.
    pub(super) names: &'a [String],
    /// Makes a source of so many rows, and gives the name of its queue.
    pub(super) feed: &'a mut dyn FnMut(Count) -> String,
}

fn arm(on: Event, then: Vec<Step>) -> Arm {
    Arm { on, then }
}

fn select(arms: Vec<Arm>) -> Step {
    let priority = false;
    Step::Select { priority, arms }
}

fn forever(step: Step) -> Step {
    let (times, body) = (None, vec![step]);
    Step::Repeat { times, body }
}

pub(super) fn each(queue: String, rows: u64, body: Vec<Step>) -> Step {
    Step::Each { queue, rows, body }
}

impl Writer<'_> {
    pub(super) fn script(&mut self, pieces: &[Piece]) -> Vec<Step> {
        pieces.iter().flat_map(|piece| self.piece(piece)).collect()
    }

    fn piece(&mut self, piece: &Piece) -> Vec<Step> {
        match piece {
            Piece::Straight(ops) => self.steps(ops, ""),
            Piece::Either(rounds) => self.one_of(rounds),
            Piece::Steady {
                driver,
                body,
                finishes_round,
            } => {
                vec![self.steady(*driver, body, *finishes_round)]
            }
            Piece::Varied { driver, rounds } => {
                vec![each(self.queue(*driver), 1, self.one_of(rounds))]
            }
            Piece::Merge { arms, until } => {
                let leaves = |op: Op| match *until {
                    Until::AllEnded => false,
                    Until::Op(last) | Until::Count(_, Some(last)) => op == last,
                    Until::Count(_, None) => true,
                };
                let mut all = Vec::new();
                for (&op, rounds) in arms {
                    let mut then = self.one_of(rounds);
                    then.extend(leaves(op).then_some(Step::Break));
                    all.push(arm(self.event(op), then));
                }
                if let Until::Op(
                    end @ Op {
                        deed: Deed::End, ..
                    },
                ) = *until
                {
                    all.push(arm(self.event(end), vec![Step::Break]));
                }
                vec![match *until {
                    Until::Count(count, _) => {
                        each((self.feed)(count), 1, vec![forever(select(all))])
                    }
                    _ => forever(select(all)),
                }]
            }
        }
    }

    fn queue(&mut self, driver: Driver) -> String {
        match driver {
            Driver::Input(pipe) => self.names[pipe].clone(),
            Driver::Count(count) => (self.feed)(count),
        }
    }

    fn steady(&mut self, driver: Driver, body: &[Op], finishes_round: bool) -> Step {
        let queue = self.queue(driver);
        let leading = body.iter().take_while(|op| **op == Op::TICK).count();
        if leading == body.len() {
            return Step::Drain(queue);
        } else if finishes_round {
            let steps = self.steps(&body[leading..], &queue);
            return each(queue, leading as u64, steps);
        }
        // A select with one arm leaves the loop at the end of the input, as `each` does.
        let mut rows = body[1..].split(|op| *op == Op::TICK);
        let mut steps = self.steps(rows.next().unwrap_or_default(), &queue);
        let guarded = |ops: &[Op]| {
            select(vec![arm(
                Event::Receive(queue.clone()),
                self.steps(ops, &queue),
            )])
        };
        steps.extend(fold(&Vec::from_iter(rows.map(guarded))));
        each(queue, 1, steps)
    }

    fn one_of(&self, rounds: &Rounds) -> Vec<Step> {
        let mut all = Vec::from_iter(rounds.iter().map(|ops| self.steps(ops, "")));
        match all.len() {
            1 => all.remove(0),
            _ => vec![Step::Choose(all)],
        }
    }

    fn event(&self, op: Op) -> Event {
        let queue = self.names[op.pipe()].clone();
        match op.deed {
            Deed::Send | Deed::TrySend => Event::Send(queue),
            Deed::End => Event::End(queue),
            _ => Event::Receive(queue),
        }
    }

    /// A tick reads `driver`.
    fn steps(&self, ops: &[Op], driver: &str) -> Vec<Step> {
        let step = |&op: &Op| {
            let queue = match op.deed {
                Deed::Tick => driver.to_owned(),
                _ => self.names[op.pipe()].clone(),
            };
            let or_else = |then: Vec<Step>| {
                select(vec![
                    arm(self.event(op), Vec::new()),
                    arm(Event::Default, then),
                ])
            };
            match op.deed {
                Deed::Send => Step::Send { queue, rows: 1 },
                Deed::Receive | Deed::End | Deed::Tick => Step::Receive { queue, rows: 1 },
                Deed::Flush => Step::Flush(queue),
                Deed::CloseOutput => Step::CloseOutput(queue),
                Deed::CloseInput => Step::CloseInput(queue),
                Deed::TrySend | Deed::TryReceive => or_else(Vec::new()),
                Deed::Sweep => forever(or_else(vec![Step::Break])),
            }
        };
        fold(&Vec::from_iter(ops.iter().map(step)))
    }
}

/// The same steps, with their repeats as loops.
fn fold(mut steps: &[Step]) -> Vec<Step> {
    let mut folded = Vec::new();
    while let [first, ..] = steps {
        let mut best = (1, 1);
        for length in 1..=LONGEST_REPEAT.min(steps.len() / 2) {
            let chunks = steps.chunks_exact(length);
            let times = chunks
                .take_while(|chunk| **chunk == steps[..length])
                .count();
            if times > 1 && length * times > best.0 * best.1 {
                best = (length, times);
            }
        }
        let (length, times) = best;
        folded.push(match (first.clone(), length, times as u64) {
            (step, _, 1) => step,
            (Step::Send { queue, .. }, 1, rows) => Step::Send { queue, rows },
            (Step::Receive { queue, .. }, 1, rows) => Step::Receive { queue, rows },
            (_, _, times) => Step::Repeat {
                times: Some(times),
                body: fold(&steps[..length]),
            },
        });
        steps = &steps[length * times..];
    }
    folded
}
