//! Follows one lock through a script, to see how much of it is held at each step.

use forebay_model::Node;
use forebay_model::process::script::{Mention, mentions, walk};
use forebay_model::process::{Arm, Event, Step};

use super::lock::{Handover, Lock, Op, Path};

/// A place in a list of steps, and how much is held there.
#[derive(Clone)]
pub(in crate::fix) struct Point {
    pub path: Path,
    pub position: usize,
    pub held: u64,
}

#[derive(Default)]
pub(in crate::fix) struct Trace<'s> {
    /// What the steps and arms under the lock do.
    pub guarded: Vec<Mention<'s>>,
    /// Where a hold has to be given back so that no way through the script keeps it.
    pub leaks: Vec<Point>,
    /// Whether some way gives back more than it holds.
    pub overdraws: bool,
    /// Whether some way gets a hold with a row, and reads the next such row before it has given that back.
    pub piles_up: bool,
    /// The most that one taking leaves it with, in the first round of its loops.
    pub most_held: u64,
    /// What is held wherever it is handed on.
    pub handed_on: Vec<u64>,
}

struct Tracer<'l, 's> {
    lock: &'l Lock<'l>,
    handover: &'l Handover<'l>,
    path: Path,
    /// The ways out of the innermost loop so far.
    breaks: Vec<Point>,
    trace: Trace<'s>,
}

impl Lock<'_> {
    pub fn trace<'s>(&self, node: &'s Node) -> Trace<'s> {
        let none = Handover::default();
        let mut tracer = Tracer {
            lock: self,
            handover: self.handover.as_ref().unwrap_or(&none),
            path: Path::new(),
            breaks: Vec::new(),
            trace: Trace::default(),
        };
        let script = node.script.as_deref().unwrap_or_default();
        let inherited = match tracer.handover.tasks.contains(&node.name) {
            true => tracer.handover.count,
            false => 0,
        };
        if let Some(held) = tracer.list(script, inherited, false) {
            tracer.leak(tracer.point(script.len(), held), 0);
        }
        if self.handover.is_none() {
            tracer.trace.leaks.clear();
        }
        tracer.trace
    }
}

impl<'s> Tracer<'_, 's> {
    /// What is held at the end of the list, unless it always jumps out. `gives_next` tells whether the
    /// first thing that happens to the lock after the list is that it is given back.
    fn list(&mut self, steps: &'s [Step], mut held: u64, gives_next: bool) -> Option<u64> {
        let mut gives_after = vec![gives_next; steps.len()];
        for at in (1..steps.len()).rev() {
            gives_after[at - 1] = self.gives_first(&steps[at]).unwrap_or(gives_after[at]);
        }
        for (position, step) in steps.iter().enumerate() {
            let gives_next = gives_after[position];
            held = match step {
                Step::Stop => {
                    self.leak(self.point(position, held), 0);
                    return None;
                }
                Step::Break => {
                    self.breaks.push(self.point(position, held));
                    return None;
                }
                Step::Repeat { .. } | Step::Each { .. } => {
                    self.rounds(step, position, held, gives_next)?
                }
                Step::Select { .. } | Step::Choose(_) => {
                    self.branches(step, position, held, gives_next)?
                }
                _ => self.act(self.lock.op(step), mentions_of(step), held),
            };
        }
        Some(held)
    }

    fn gives_first(&self, step: &Step) -> Option<bool> {
        let mut first = None;
        walk(std::slice::from_ref(step), 0, &mut |step, _| {
            let effect = match self.lock.ops(std::slice::from_ref(step)).first() {
                Some(op) => Some(matches!(op, Op::Give(_))),
                None => (mentions_of(step)
                    .iter()
                    .any(|mention| self.hands_on(mention)))
                .then_some(true),
            };
            first = first.or(effect);
        });
        first
    }

    fn hands_on(&self, mention: &Mention) -> bool {
        match mention {
            Mention::Spawns(task) | Mention::Starts(task) => self.handover.tasks.contains(task),
            Mention::Writes(queue) => self.handover.carriers.contains(queue),
            _ => false,
        }
    }

    /// What is held after a step or an arm.
    fn act(&mut self, op: Option<Op>, mentions: Vec<Mention<'s>>, held: u64) -> u64 {
        if held > 0 {
            self.trace.guarded.extend(&mentions);
        }
        match (op, mentions.first()) {
            (Some(Op::Take(count)), _) => {
                let held = held.saturating_add(count);
                self.trace.most_held = self.trace.most_held.max(held);
                held
            }
            (Some(Op::Give(count)), _) => self.less(held, count),
            (_, Some(Mention::Reads(queue))) if self.handover.carriers.contains(queue) => {
                self.trace.piles_up |= held > 0;
                self.handover.count
            }
            (_, Some(mention)) if self.hands_on(mention) => {
                self.trace.handed_on.push(held);
                0
            }
            _ => held,
        }
    }

    fn less(&mut self, held: u64, count: u64) -> u64 {
        self.trace.overdraws |= count > held;
        held.saturating_sub(count)
    }

    /// The end of one of a step's lists.
    fn within(
        &mut self,
        at: (usize, usize),
        steps: &'s [Step],
        held: u64,
        gives_next: bool,
    ) -> Option<Point> {
        self.path.push(at);
        let end = self.list(steps, held, gives_next);
        let end = end.map(|held| self.point(steps.len(), held));
        self.path.pop();
        end
    }

    fn branches(&mut self, step: &'s Step, at: usize, held: u64, gives_next: bool) -> Option<u64> {
        let mut ends = Vec::new();
        for (branch, steps) in step.branches().into_iter().enumerate() {
            let held = match step {
                Step::Select { arms, .. } => self.arm(&arms[branch], held),
                _ => held,
            };
            ends.extend(self.within((at, branch), steps, held, gives_next));
        }
        self.join(ends, None, gives_next)
    }

    fn arm(&mut self, Arm { on, .. }: &'s Arm, held: u64) -> u64 {
        let mention = match on {
            Event::Receive(queue) | Event::End(queue) => Some(Mention::Reads(queue)),
            Event::Send(queue) => Some(Mention::Writes(queue)),
            Event::When { variable, .. } => Some(Mention::Tests(variable)),
            _ => None,
        };
        let after = self.act(self.lock.op_of_arm(on), Vec::from_iter(mention), held);
        // No row comes with the end of a queue, and so no hold.
        if matches!(on, Event::End(_)) {
            held
        } else {
            after
        }
    }

    fn rounds(&mut self, step: &'s Step, at: usize, held: u64, gives_next: bool) -> Option<u64> {
        let (body, outer) = (step.branches()[0], std::mem::take(&mut self.breaks));
        let (first, times) = match step {
            Step::Each { queue, .. } => (self.act(None, vec![Mention::Reads(queue)], held), None),
            Step::Repeat { times, .. } => (held, *times),
            _ => (held, None),
        };
        let is_endless = matches!(step, Step::Repeat { times: None, .. }) && !can_run_dry(body);
        let in_all = |each: u64| each.saturating_mul(times.unwrap_or(u64::MAX));
        let last = match self.within((at, 0), body, first, false) {
            Some(end) if end.held <= held => self.less(held, in_all(held.abs_diff(end.held))),
            // The rounds gather what is given back afterwards.
            Some(end) if gives_next => {
                self.trace.piles_up |= mentions(std::slice::from_ref(step))
                    .iter()
                    .any(|mention| matches!(mention, Mention::Reads(queue) if self.handover.carriers.contains(queue)));
                held.saturating_add(end.held.abs_diff(held).saturating_mul(times.unwrap_or(1)))
            }
            Some(end) => {
                self.leak(end, held);
                held
            }
            None => held,
        };
        let breaks = std::mem::replace(&mut self.breaks, outer);
        self.join(breaks, (!is_endless).then_some(last), gives_next)
    }

    /// Where ways meet, one that holds more than another has leaked, unless a `release` is still to come.
    fn join(&mut self, ends: Vec<Point>, also: Option<u64>, gives_next: bool) -> Option<u64> {
        let all = ends.iter().map(|end| end.held).chain(also);
        let held = if gives_next { all.max() } else { all.min() }?;
        ends.into_iter().for_each(|end| self.leak(end, held));
        Some(held)
    }

    fn point(&self, position: usize, held: u64) -> Point {
        Point {
            path: self.path.clone(),
            position,
            held,
        }
    }

    /// Notes whatever is held at the point beyond what is `allowed`.
    fn leak(&mut self, point: Point, allowed: u64) {
        let held = point.held.saturating_sub(allowed);
        self.trace
            .leaks
            .extend((held > 0).then_some(Point { held, ..point }));
    }
}

/// Nothing for a step that has others within it.
fn mentions_of(step: &Step) -> Vec<Mention<'_>> {
    match step.branches().is_empty() {
        true => mentions(std::slice::from_ref(step)),
        false => Vec::new(),
    }
}

/// Whether a select leaves this loop by itself, once its inputs have ended.
fn can_run_dry(body: &[Step]) -> bool {
    body.iter().any(|step| match step {
        Step::Select { arms, .. } => arms.iter().all(|arm| matches!(arm.on, Event::Receive(_))),
        _ => false,
    })
}
