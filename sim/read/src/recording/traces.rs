//! From an actor's calls to its trace.

use std::collections::{BTreeSet, HashSet};

use forebay::record::format::{Act, Outcome};

use super::file::{Actor, Event, Site};
use super::op::{Deed, Op};
use super::pipes::Pipe;
use super::spread::spread;

/// One side of a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct End {
    pub(super) pipe: usize,
    pub(super) is_sending: bool,
}

/// An event, on a known pipe.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) end: End,
    pub(super) event: &'a Event,
}

/// One actor, or the part of a concurrent one that works one end.
pub(super) struct Member<'a> {
    pub(super) actor: &'a Actor,
    pub(super) sample: usize,
    pub(super) calls: Vec<Call<'a>>,
    /// The call that it was in when the run ended.
    pub(super) waiting: Option<Call<'a>>,
}

/// A line of the program, and the end that it works.
pub(super) type Line<'a> = (End, &'a Site);

/// What a call that missed means.
#[derive(Clone, Copy)]
pub(super) enum Reading<'a> {
    /// It is tried again, or it lost a select. These lines have been seen to lose.
    Waits(&'a BTreeSet<Line<'a>>),
    /// This line goes on whether it succeeds or not, which is this deed.
    Tries(Line<'a>, Deed),
}

impl<'a> Call<'a> {
    pub(super) fn line(self) -> Option<Line<'a>> {
        Some((self.end, self.event.site.as_ref()?))
    }

    pub(super) fn is_miss(self) -> bool {
        self.event.outcome == Outcome::Missed
    }
}

impl<'a> Member<'a> {
    pub(super) fn is_main(&self) -> bool {
        !self.actor.is_task && &*self.actor.name == "main"
    }

    /// Whether it is in a call, or polls one.
    pub(super) fn is_held(&self) -> bool {
        let polls = self.calls.last().is_some_and(|call| call.is_miss());
        self.waiting.is_some() || (polls && !self.actor.has_ended)
    }

    /// Its sends and receives, whether they got through or not.
    pub(super) fn lines(&self) -> impl Iterator<Item = Line<'a>> {
        let all = self.calls.iter().chain(&self.waiting);
        all.filter_map(|call| call.line())
    }

    /// The lines at which it missed, and then got through at another end.
    pub(super) fn lost_lines(&self) -> BTreeSet<Line<'a>> {
        let (mut lost, mut next) = (BTreeSet::new(), None);
        for call in self.calls.iter().rev() {
            match call.line() {
                Some(line) if call.is_miss() && next.is_some_and(|end| end != call.end) => {
                    lost.insert(line);
                }
                Some(_) if !call.is_miss() => next = Some(call.end),
                _ => {}
            }
        }
        lost
    }

    pub(super) fn gave_up_at(&self, line: Line<'_>) -> bool {
        let last = self.calls.iter().rfind(|call| call.line() == Some(line));
        self.actor.has_ended && last.is_some_and(|call| call.is_miss())
    }

    /// Whether each success at this line is followed by another call there.
    pub(super) fn sweeps(&self, line: Line<'_>) -> bool {
        self.calls.windows(2).all(|pair| {
            let got = pair[0].line() == Some(line) && pair[0].event.outcome == Outcome::Done;
            !got || pair[1].line() == Some(line)
        })
    }

    fn is_over(&self) -> bool {
        self.actor.has_ended || (self.is_main() && self.waiting.is_none())
    }

    /// Its calls up to the end of the program, and those that the end left waiting or cancelled.
    pub(super) fn split_at_exit(&self) -> (&[Call<'a>], Vec<Call<'a>>) {
        let got_through = |call: &Call<'_>| !call.is_miss() && !call.event.act.is_drop();
        let done = self.calls.iter().rposition(got_through);
        let (before, after) = self.calls.split_at(done.map_or(0, |last| last + 1));
        let misses = after.iter().chain(&self.waiting).copied();
        match Vec::from_iter(misses.filter(|call| call.is_miss() && !self.is_over())) {
            misses if misses.is_empty() => (&self.calls, misses),
            misses => (before, misses),
        }
    }

    /// Its trace in a run that finished, and whether that may have been cut short.
    pub(super) fn trace(&self, pipes: &[Pipe], reading: Reading<'_>) -> (Vec<Op>, bool) {
        let is_refused =
            |call: &Call<'_>| call.end.is_sending && call.event.outcome == Outcome::Ended;
        if let Some(refused) = self.calls.iter().position(is_refused) {
            return (ops(&self.calls[..refused], pipes, reading), true);
        }
        let (before, misses) = self.split_at_exit();
        if misses.is_empty() {
            let is_done = before.last().is_some_and(|call| call.event.act.is_drop());
            return (ops(before, pipes, reading), !is_done && !self.is_over());
        }
        // It was left waiting as the program ended, which for a reader is as good as an end.
        let mut ops = ops(before, pipes, reading);
        for call in misses.into_iter().filter(|call| !call.end.is_sending) {
            let end = Op::new(Deed::End, call.end.pipe);
            if !ops.contains(&end) && pipes[call.end.pipe].ordinal.is_some() {
                ops.push(end);
            }
        }
        (ops, true)
    }
}

pub(super) fn ops(calls: &[Call<'_>], pipes: &[Pipe], reading: Reading<'_>) -> Vec<Op> {
    let mut found: Vec<(Op, usize)> = Vec::new();
    let mut ended = HashSet::new();
    for call in calls {
        let (event, pipe) = (call.event, &pipes[call.end.pipe]);
        let op = |deed: Deed| Op::new(deed, call.end.pipe);
        let rows = event.rows as usize;
        let is_polled = match reading {
            Reading::Tries(line, deed) if call.line() == Some(line) => {
                if deed != Deed::Sweep || event.outcome != Outcome::Done {
                    found.push((op(deed), 1));
                }
                continue;
            }
            Reading::Tries(..) => false,
            Reading::Waits(lost) => call.line().is_some_and(|line| lost.contains(&line)),
        };
        let moving = |deed: Deed| {
            let mut op = op(deed);
            op.is_polled = is_polled;
            (op, rows)
        };
        let is_alone = pipe.ordinal.is_some();
        match (event.act, event.outcome) {
            (_, Outcome::Missed) | (Act::Cut, _) => {}
            (Act::Send, _) => found.push(moving(Deed::Send)),
            (Act::SendBuffer, _) => {
                found.push(moving(Deed::Send));
                if pipe.buffer_len.is_some_and(|full| event.rows < full) {
                    found.push((op(Deed::Flush), 1));
                }
            }
            (Act::Flush, _) if pipe.buffer_len.is_some() => found.push((op(Deed::Flush), 1)),
            (Act::Receive, Outcome::Done) => found.push(moving(Deed::Receive)),
            (Act::Receive, _) if is_alone && ended.insert(call.end) => {
                found.push((op(Deed::End), 1));
            }
            (Act::DropSender, _) if is_alone => found.push((op(Deed::CloseOutput), 1)),
            (Act::DropReceiver, _) if is_alone && pipe.has_leftovers => {
                found.push((op(Deed::CloseInput), 1));
            }
            _ => {}
        }
    }
    spread(&without_idle_ops(found))
}

/// Leaves out the drop of a clone while another is in use, and a flush that a close is about to do.
fn without_idle_ops(mut found: Vec<(Op, usize)>) -> Vec<(Op, usize)> {
    let (mut used_later, mut closing) = (HashSet::new(), Vec::new());
    found.reverse();
    found.retain(|&(op, _)| {
        let is_sending = matches!(
            op.deed,
            Deed::Send | Deed::TrySend | Deed::Flush | Deed::CloseOutput
        );
        let is_last_use = used_later.insert((op.pipe(), is_sending));
        match op.deed {
            Deed::CloseOutput | Deed::CloseInput if !is_last_use => return false,
            Deed::CloseOutput => closing.push(op.pipe()),
            Deed::Flush => return !closing.contains(&op.pipe()),
            Deed::End | Deed::CloseInput => {}
            _ => closing.clear(),
        }
        true
    });
    found.reverse();
    found
}
