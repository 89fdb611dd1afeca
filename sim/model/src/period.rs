//! Plays stretches of a run, and jumps over repeats.
//!
//! One round of a repeat is played by the plain rules while a `Span` notes how far each counter
//! could have been from where it was without any comparison going the other way. Each further
//! round shifts the counters by the same amounts, so the rounds that fit in that slack are legal
//! and need not be played. A repeat passes its remaining slack outwards, so repeats nest.

use std::sync::Arc;

use crate::machine::{CEILING, Effect, Machine, Move, Request, Slot, State, Watch};
use crate::routine::Holding;

/// A part of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stretch {
    Move(Move),
    Repeat { times: u64, body: Arc<[Stretch]> },
}

impl Stretch {
    /// The moves that it stands for.
    pub fn moves(&self) -> u128 {
        match self {
            Self::Move(_) => 1,
            Self::Repeat { times, body } => Self::moves_in(body).saturating_mul((*times).into()),
        }
    }

    pub fn moves_in(stretches: &[Self]) -> u128 {
        stretches
            .iter()
            .map(Self::moves)
            .fold(0, u128::saturating_add)
    }
}

/// A hash of the comparisons and changes in a stretch. It finds candidates and proves nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature(pub u64);

impl Signature {
    #[inline]
    pub fn and(self, word: u64) -> Self {
        let product = u128::from(self.0 ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        Self(product as u64 ^ (product >> 64) as u64)
    }
}

/// What a stretch needs of one counter, and does to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reach {
    slot: Slot,
    /// The stretch is legal from any value in `low..=high`.
    low: u64,
    high: u64,
    shift: i64,
}

#[derive(Clone, Copy, Debug)]
struct Touched {
    slot: Slot,
    start: u64,
    slack_down: u64,
    /// `u64::MAX` where nothing bounds the counter from above.
    slack_up: u64,
}

/// The counters that one round has touched.
#[derive(Debug, Default)]
struct Span {
    touched: Vec<Touched>,
    /// For each slot, 1 more than its position in `touched`, or 0.
    positions: Vec<u32>,
}

impl Span {
    #[inline]
    fn touch(&mut self, slot: Slot, value: u64) -> &mut Touched {
        if self.positions[slot] == 0 {
            self.touched.push(Touched {
                slot,
                start: value,
                slack_down: value,
                slack_up: u64::MAX,
            });
            self.positions[slot] = self.touched.len() as u32;
        }
        &mut self.touched[self.positions[slot] as usize - 1]
    }

    fn reaches<'s>(&'s self, state: &'s State) -> impl Iterator<Item = Reach> + 's {
        self.touched.iter().map(|touched| Reach {
            slot: touched.slot,
            low: touched.start.strict_sub(touched.slack_down),
            high: touched.start.saturating_add(touched.slack_up),
            shift: (state.values[touched.slot] as i64).strict_sub(touched.start as i64),
        })
    }

    /// How many more rounds are legal. `None` is without end.
    fn further_rounds(&self, state: &State) -> Option<u64> {
        let rounds = |touched: &Touched| match state.values[touched.slot] {
            now if now < touched.start => {
                Some(touched.slack_down.strict_div(touched.start.strict_sub(now)))
            }
            now if now > touched.start && touched.slack_up != u64::MAX => {
                Some(touched.slack_up.strict_div(now.strict_sub(touched.start)))
            }
            _ => None,
        };
        self.touched.iter().filter_map(rounds).min()
    }

    fn clear(&mut self) {
        self.touched
            .drain(..)
            .for_each(|touched| self.positions[touched.slot] = 0);
    }
}

/// The spans of the repeats being played, innermost last, and the signature of the current move.
#[derive(Debug, Default)]
struct Spans {
    stack: Vec<Span>,
    depth: usize,
    signature: Signature,
}

impl Spans {
    #[inline]
    fn innermost(&mut self) -> Option<&mut Span> {
        self.stack[..self.depth].last_mut()
    }
}

impl Watch for Spans {
    #[inline]
    fn bound(&mut self, slot: Slot, value: u64, low: u64, high: u64) {
        self.signature = self
            .signature
            .and(low ^ high.rotate_left(23) ^ (slot as u64).rotate_left(43));
        if let Some(span) = self.innermost() {
            let touched = span.touch(slot, value);
            touched.slack_down = touched.slack_down.min(value.saturating_sub(low));
            if high != u64::MAX {
                touched.slack_up = touched.slack_up.min(high.saturating_sub(value));
            }
        }
    }

    #[inline]
    fn change(&mut self, slot: Slot, old: u64, new: u64) {
        self.signature = self
            .signature
            .and(new.wrapping_sub(old) ^ (slot as u64).rotate_left(37));
        if let Some(span) = self.innermost() {
            span.touch(slot, old);
        }
    }
}

/// What came of trying to go on with a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Continued {
    /// This many more rounds were made, perhaps none.
    Rounds(u64),
    /// One more round was made, and they would never end.
    Forever,
}

/// Is told what is played. A repeat's body is played once.
pub trait Audience {
    fn moved(&mut self, next: Move, effect: Effect);
    fn repeat_starts(&mut self) {}
    fn repeat_ends(&mut self, _times: u64) {}
}

impl Audience for () {
    fn moved(&mut self, _: Move, _: Effect) {}
}

/// Plays stretches on a state. Each method gives `None` where the rules forbid the stretch.
pub struct Player<'m> {
    machine: &'m Machine<'m>,
    pub state: State,
    spans: Spans,
    work: u64,
    /// For each node, whether a thread other than its first has taken a buffer.
    shared_its_rows: Vec<bool>,
}

impl<'m> Player<'m> {
    pub fn new(machine: &'m Machine<'m>, state: State) -> Self {
        Self {
            machine,
            state,
            spans: Spans::default(),
            work: 0,
            shared_its_rows: vec![false; machine.programs.len()],
        }
    }

    /// Whether a node's first thread has taken every buffer that was sent to the node, and has no row
    /// of them in hand. One that holds all its rows may still be sending, since its inputs have ended.
    pub fn has_caught_up_alone(&self, node: usize) -> bool {
        let (machine, state) = (self.machine, &self.state);
        let is_through = |thread: usize| match machine.request(state, thread) {
            Request::Receive(_) | Request::Select { .. } => !machine.can_move(state, thread),
            Request::Send { .. } => machine.routine(node).holding == Holding::All,
            _ => false,
        };
        let mut inputs = machine.process.wiring(node).inputs.iter();
        let is_idle = inputs.all(|&copy| machine.waiting(state, copy) == 0)
            && machine.threads_of(node).take(1).all(is_through);
        !self.shared_its_rows[node] && (is_idle || machine.has_finished(state, node))
    }

    /// The steps owed since the last call.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work).strict_add(self.state.irregulars.take_work())
    }

    pub fn play(&mut self, stretch: &Stretch, audience: &mut impl Audience) -> Option<Signature> {
        match stretch {
            Stretch::Move(next) => {
                self.work = self
                    .work
                    .strict_add(self.machine.cost_of_a_move(next.thread));
                self.spans.signature = Signature(next.thread as u64).and(next.choice);
                let effect = self.machine.step(&mut self.state, *next, &mut self.spans)?;
                if let Effect::Took { .. } = effect {
                    let node = self.machine.node_of(next.thread);
                    self.shared_its_rows[node] |= next.thread > self.machine.threads_of(node).start;
                }
                audience.moved(*next, effect);
                Some(self.spans.signature)
            }
            Stretch::Repeat { times, body } => {
                audience.repeat_starts();
                let (signature, further) = self.first_round(body, audience)?;
                if *times == 0 || further.is_some_and(|further| further < times.strict_sub(1)) {
                    return self.undo_round();
                }
                self.jump(times.strict_sub(1));
                audience.repeat_ends(*times);
                Some(signature.and(*times))
            }
        }
    }

    pub fn play_all(
        &mut self,
        stretches: &[Stretch],
        audience: &mut impl Audience,
    ) -> Option<Signature> {
        stretches
            .iter()
            .try_fold(Signature::default(), |all, stretch| {
                Some(all.and(self.play(stretch, audience)?.0))
            })
    }

    /// Repeats `body` as often as it goes the way that `expected` stands for, if one is given.
    pub fn continue_period(
        &mut self,
        body: &[Stretch],
        expected: Option<Signature>,
        audience: &mut impl Audience,
    ) -> Continued {
        let Some((signature, further)) = self.first_round(body, audience) else {
            return Continued::Rounds(0);
        };
        if expected.is_some_and(|expected| expected != signature) {
            self.undo_round::<()>();
            return Continued::Rounds(0);
        }
        self.jump(further.unwrap_or(0));
        further.map_or(Continued::Forever, |further| {
            Continued::Rounds(further.strict_add(1))
        })
    }

    /// Plays as many rounds of `body` as are legal, and says how many. `most` is shown the signature
    /// of the first and the state after it, and may ask for fewer, or for none.
    pub fn repeat_up_to(
        &mut self,
        body: &[Stretch],
        most: impl FnOnce(Signature, &State) -> u64,
    ) -> u64 {
        let Some((signature, further)) = self.first_round(body, &mut ()) else {
            return 0;
        };
        let rounds = most(signature, &self.state).min(further.unwrap_or(CEILING).saturating_add(1));
        match rounds.checked_sub(1) {
            Some(further) => self.jump(further),
            None => _ = self.undo_round::<()>(),
        }
        rounds
    }

    /// Plays a stretch, and gives its number of rounds and exactly what one round needs and does.
    pub fn summarize(&mut self, stretch: &Stretch) -> Option<(u64, Vec<Reach>)> {
        let (times, body) = match stretch {
            Stretch::Move(_) => (1, std::slice::from_ref(stretch)),
            Stretch::Repeat { times, body } => (*times, &body[..]),
        };
        let (_, further) = self.first_round(body, &mut ())?;
        if further.is_some_and(|further| further < times.strict_sub(1)) {
            return self.undo_round();
        }
        let reaches = self.spans.stack[self.spans.depth - 1]
            .reaches(&self.state)
            .collect();
        self.jump(times.strict_sub(1));
        Some((times, reaches))
    }

    /// Plays one round in a new span, which stays open, and says how many more could follow.
    fn first_round(
        &mut self,
        body: &[Stretch],
        audience: &mut impl Audience,
    ) -> Option<(Signature, Option<u64>)> {
        let spans = &mut self.spans;
        if spans.stack.len() == spans.depth {
            spans.stack.push(Span {
                touched: Vec::new(),
                positions: vec![0; self.machine.slots],
            });
        }
        spans.depth += 1;
        match self.play_all(body, audience) {
            Some(signature) => Some((
                signature,
                self.spans.stack[self.spans.depth - 1].further_rounds(&self.state),
            )),
            None => self.undo_round(),
        }
    }

    fn undo_round<T>(&mut self) -> Option<T> {
        self.spans.depth -= 1;
        let span = &mut self.spans.stack[self.spans.depth];
        span.touched
            .iter()
            .for_each(|touched| self.state.values[touched.slot] = touched.start);
        span.clear();
        None
    }

    /// Adds `rounds` more rounds to the open span's, and closes it into the span around it.
    fn jump(&mut self, rounds: u64) {
        self.spans.depth -= 1;
        let mut span = std::mem::take(&mut self.spans.stack[self.spans.depth]);
        self.work = self
            .work
            .strict_add((span.touched.len() as u64).strict_div(8));
        for &Touched {
            slot,
            start,
            slack_down,
            slack_up,
        } in &span.touched
        {
            let now = self.state.values[slot];
            let skipped = now.abs_diff(start).saturating_mul(rounds);
            let (end, slack_down, slack_up) = match slack_up {
                _ if now < start => (
                    now.saturating_sub(skipped),
                    slack_down.strict_sub(skipped),
                    slack_up,
                ),
                u64::MAX => (now.saturating_add(skipped), slack_down, slack_up),
                _ => (
                    now.strict_add(skipped),
                    slack_down,
                    slack_up.strict_sub(skipped),
                ),
            };
            // No guard keeps a variable from falling out of its range.
            self.state.overflowed |= end > CEILING || (now < start && skipped > now);
            self.state.values[slot] = end.min(CEILING);
            self.spans.bound(
                slot,
                start,
                start.strict_sub(slack_down),
                start.saturating_add(slack_up),
            );
        }
        span.clear();
        self.spans.stack[self.spans.depth] = span;
    }
}
