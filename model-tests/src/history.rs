//! Linearizability, by search for an order of the calls that the sequential queue agrees with.

use std::collections::HashSet;
use std::ops::Range;

use crate::sequential::{Call, Reply, Sequential};

/// One finished call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    /// What was asked.
    pub call: Call,
    /// What the queue answered.
    pub reply: Reply,
    /// For each thread, how many of its calls happened before this one. Missing counts are zero.
    pub after: Vec<usize>,
    /// When it ran, where there is real time. It follows each call whose span had ended.
    pub span: Option<Range<u64>>,
}

/// Each thread's calls, in program order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct History(pub Vec<Vec<Event>>);

impl History {
    /// Whether `queue` gives these replies in some order that keeps every order of the history.
    pub fn is_linearizable(&self, queue: &Sequential) -> bool {
        self.extends(&mut vec![0; self.0.len()], queue, &mut HashSet::new())
    }

    /// Whether the calls after the first `done` of each thread can be put in order.
    fn extends(
        &self,
        done: &mut Vec<usize>,
        queue: &Sequential,
        dead_ends: &mut HashSet<(Vec<usize>, Sequential)>,
    ) -> bool {
        if self.next_events(done).next().is_none() {
            return true;
        }
        for (thread, events) in self.0.iter().enumerate() {
            let Some(event) = events
                .get(done[thread])
                .filter(|next| self.may_go(next, done))
            else {
                continue;
            };
            let mut queue = queue.clone();
            if queue.apply(event.call) != event.reply {
                continue;
            }
            done[thread] += 1;
            let state = (done.clone(), queue);
            let known = !dead_ends.is_empty() && dead_ends.contains(&state);
            if !known && self.extends(done, &state.1, dead_ends) {
                return true;
            }
            dead_ends.insert(state);
            done[thread] -= 1;
        }
        false
    }

    fn next_events(&self, done: &[usize]) -> impl Iterator<Item = &Event> {
        self.0
            .iter()
            .zip(done)
            .filter_map(|(events, &done)| events.get(done))
    }

    fn may_go(&self, event: &Event, done: &[usize]) -> bool {
        let precedes = |other: &Event| match (&other.span, &event.span) {
            (Some(other), Some(span)) => other.end <= span.start,
            _ => false,
        };
        event
            .after
            .iter()
            .zip(done)
            .all(|(needed, done)| needed <= done)
            && !self.next_events(done).any(precedes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rows;

    const A: Rows = Rows { id: 0, len: 1 };
    const B: Rows = Rows { id: 1, len: 1 };

    fn at(span: Range<u64>, call: Call, reply: Reply) -> Event {
        Event {
            call,
            reply,
            after: vec![],
            span: Some(span),
        }
    }

    fn passes(limit: usize, threads: &[&[Event]]) -> bool {
        History(threads.iter().map(|events| events.to_vec()).collect())
            .is_linearizable(&Sequential::new(limit))
    }

    #[test]
    fn empty_may_overlap_a_send_but_not_follow_it() {
        let send = [at(0..5, Call::Send(A), Reply::Done)];
        let mut empty = [at(4..9, Call::Receive, Reply::Empty)];
        assert!(passes(1, &[&send, &empty]));
        assert!(!passes(
            1,
            &[&send, &[at(5..9, Call::Receive, Reply::Empty)]]
        ));
        empty[0].after = vec![1];
        assert!(!passes(1, &[&send, &empty]));
    }

    #[test]
    fn reordered_and_duplicated_buffers_fail() {
        let sends = [A, B].map(|rows| at(0..9, Call::Send(rows), Reply::Done));
        let got = |rows| at(0..9, Call::Receive, Reply::Received(rows));
        assert!(passes(0, &[&sends, &[got(B)], &[got(A)]]));
        assert!(!passes(0, &[&sends, &[got(B), got(A)]]));
        assert!(!passes(0, &[&sends, &[got(A)], &[got(A)]]));
    }

    #[test]
    fn the_limit_decides_what_is_full() {
        let send = |rows, reply| [at(0..9, Call::Send(rows), reply)];
        let (a, b, full) = (
            send(A, Reply::Done),
            send(B, Reply::Done),
            send(B, Reply::Full),
        );
        assert!(passes(1, &[&a, &full]) && !passes(2, &[&a, &full]));
        assert!(passes(2, &[&a, &b]) && !passes(1, &[&a, &b]));
    }

    #[test]
    fn the_end_comes_after_the_rows() {
        let sender = [Call::Send(A), Call::DropSender].map(|call| at(0..9, call, Reply::Done));
        let end = at(0..9, Call::Receive, Reply::Ended { abandoned: false });
        let got = at(0..9, Call::Receive, Reply::Received(A));
        assert!(passes(0, &[&sender, &[got, end.clone()]]));
        assert!(!passes(0, &[&sender, &[end]]));
    }
}
