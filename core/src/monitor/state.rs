//! Who holds which end and who waits for what, and the search for a hang in that.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::hang::{Blocked, Hang, Operation, Waiting};
use crate::stats::Stats;
use crate::sync::thread::ThreadId;
use crate::waitable::Waitable;
use crate::want::Want;

/// A watched queue, with its row type erased.
pub(crate) trait Probe: Send + Sync {
    fn queue(&self) -> &dyn Waitable;
    fn stats(&self) -> Stats;
    fn abandon(&self);
    fn close(&self);
}

/// Queues, ends and threads are numbered in the order in which the monitor met them.
type Number = u64;

#[derive(Clone, Copy, Debug)]
pub struct EndId {
    queue: Number,
    sends: bool,
    number: Number,
}

#[derive(Default)]
pub(super) struct State {
    queues: BTreeMap<Number, Queue>,
    threads: BTreeMap<Number, Thread>,
    numbers: HashMap<ThreadId, Number>,
    last_number: Number,
}

struct Queue {
    probe: Arc<dyn Probe>,
    /// The thread that holds each receiver, and each sender. It may since have left.
    holders: [BTreeMap<Number, Option<Number>>; 2],
}

struct Thread {
    name: String,
    /// Empty unless the thread is in an untimed sleep.
    waits: Vec<(EndId, Want)>,
    reported: bool,
}

impl State {
    fn next_number(&mut self) -> Number {
        self.last_number += 1;
        self.last_number
    }

    pub(super) fn add_queue(&mut self, probe: Arc<dyn Probe>) -> [EndId; 2] {
        let queue = self.next_number();
        let holders = Default::default();
        self.queues.insert(queue, Queue { probe, holders });
        [true, false].map(|sends| {
            self.add_end_like(EndId {
                queue,
                sends,
                number: 0,
            })
        })
    }

    pub(super) fn add_end_like(&mut self, like: EndId) -> EndId {
        let end = EndId {
            number: self.next_number(),
            ..like
        };
        self.set_holder(end, None);
        end
    }

    pub(super) fn set_holder(&mut self, end: EndId, holder: Option<ThreadId>) {
        let holder = holder.and_then(|thread| self.numbers.get(&thread).copied());
        self.holders(end).insert(end.number, holder);
    }

    /// Also returns the queue if that was its last end, to be dropped outside the lock.
    pub(super) fn remove_end(&mut self, end: EndId) -> (Option<Arc<dyn Probe>>, Option<Hang>) {
        self.holders(end).remove(&end.number);
        let unused = self.queues[&end.queue]
            .holders
            .iter()
            .all(BTreeMap::is_empty);
        let queue = unused.then(|| self.queues.remove(&end.queue)).flatten();
        (queue.map(|queue| queue.probe), self.new_hang())
    }

    fn holders(&mut self, end: EndId) -> &mut BTreeMap<Number, Option<Number>> {
        let queue = self
            .queues
            .get_mut(&end.queue)
            .expect("a queue outlives its ends");
        &mut queue.holders[usize::from(end.sends)]
    }

    pub(super) fn probes(&self) -> Vec<Arc<dyn Probe>> {
        self.queues
            .values()
            .map(|queue| Arc::clone(&queue.probe))
            .collect()
    }

    pub(super) fn enter(&mut self, id: ThreadId, name: String) -> bool {
        if self.numbers.contains_key(&id) {
            return false;
        }
        let number = self.next_number();
        self.numbers.insert(id, number);
        self.threads.insert(
            number,
            Thread {
                name,
                waits: Vec::new(),
                reported: false,
            },
        );
        true
    }

    pub(super) fn leave(&mut self, id: ThreadId) {
        if let Some(number) = self.numbers.remove(&id) {
            self.threads.remove(&number);
        }
    }

    pub(super) fn sleep(
        &mut self,
        id: ThreadId,
        waits: impl Iterator<Item = (EndId, Want)>,
    ) -> Option<Hang> {
        let number = *self.numbers.get(&id)?;
        self.threads.get_mut(&number)?.waits.extend(waits);
        // A new hang would include this thread, and most sleepers have a running peer.
        if self.may_be_released(number, |peer| self.is_asleep(peer)) {
            return None;
        }
        self.new_hang()
    }

    pub(super) fn wake(&mut self, id: ThreadId) {
        if let Some(thread) = self
            .numbers
            .get(&id)
            .and_then(|number| self.threads.get_mut(number))
        {
            thread.waits.clear();
        }
    }

    pub(super) fn hang(&self) -> Option<Hang> {
        let hung = self.hung();
        (!hung.is_empty()).then(|| self.describe(&hung))
    }

    /// The hang, if it has a thread that was not in the last report.
    pub(super) fn new_hang(&mut self) -> Option<Hang> {
        let hung = self.hung();
        let mut is_new = false;
        for (number, thread) in &mut self.threads {
            is_new |= hung.contains(number) && !thread.reported;
            thread.reported = hung.contains(number);
        }
        is_new.then(|| self.describe(&hung))
    }

    /// The largest set of sleepers of which none can go ahead, or be released from outside the set.
    fn hung(&self) -> BTreeSet<Number> {
        let asleep = self
            .threads
            .keys()
            .copied()
            .filter(|&number| self.is_asleep(number));
        let mut hung = self.closed_subset(asleep.collect());
        // Only now do the queues stand still for those that remain.
        hung.retain(|number| {
            let is_ready =
                |&(end, want): &(EndId, Want)| self.queues[&end.queue].probe.queue().is_ready(want);
            !self.threads[number].waits.iter().any(is_ready)
        });
        self.closed_subset(hung)
    }

    /// Removes the threads that an outsider may release, and those that they may release in turn.
    fn closed_subset(&self, mut set: BTreeSet<Number>) -> BTreeSet<Number> {
        let mut waiters: HashMap<Number, Vec<Number>> = HashMap::new();
        let mut released = Vec::new();
        for &number in &set {
            for peer in self.peers(number) {
                match peer.filter(|peer| set.contains(peer)) {
                    Some(peer) => waiters.entry(peer).or_default().push(number),
                    None => released.push(number),
                }
            }
        }
        while let Some(number) = released.pop() {
            set.remove(&number);
            released.extend(waiters.remove(&number).unwrap_or_default());
        }
        set
    }

    fn is_asleep(&self, number: Number) -> bool {
        self.threads
            .get(&number)
            .is_some_and(|thread| !thread.waits.is_empty())
    }

    fn may_be_released(&self, number: Number, is_stuck: impl Fn(Number) -> bool) -> bool {
        self.peers(number).any(|peer| !peer.is_some_and(&is_stuck))
    }

    /// The holders of the ends that could release a sleeper.
    fn peers(&self, number: Number) -> impl Iterator<Item = Option<Number>> {
        self.threads[&number]
            .waits
            .iter()
            .flat_map(|&(end, _)| self.opposite(end))
    }

    fn opposite(&self, end: EndId) -> impl Iterator<Item = Option<Number>> {
        self.queues[&end.queue].holders[usize::from(!end.sends)]
            .values()
            .copied()
    }

    fn describe(&self, hung: &BTreeSet<Number>) -> Hang {
        let blocked = hung.iter().map(|number| {
            let thread = &self.threads[number];
            let waits = thread
                .waits
                .iter()
                .map(|&(end, want)| self.describe_wait(end, want));
            Blocked {
                node: thread.name.clone(),
                waits: waits.collect(),
            }
        });
        let mut blocked: Vec<Blocked> = blocked.collect();
        blocked.sort_by(|a, b| a.node.cmp(&b.node));
        Hang { blocked }
    }

    fn describe_wait(&self, end: EndId, want: Want) -> Waiting {
        let probe = &self.queues[&end.queue].probe;
        let Stats { depth, limit, .. } = probe.stats();
        let peers: BTreeSet<&String> = self
            .opposite(end)
            .flatten()
            .map(|peer| &self.threads[&peer].name)
            .collect();
        Waiting {
            queue: probe.queue().name().to_owned(),
            operation: match want {
                Want::Buffer => Operation::Receive,
                Want::End => unreachable!("only tasks wait for the end alone"),
                Want::Room { rows, .. } => Operation::Send {
                    rows: rows as usize,
                },
            },
            depth,
            limit,
            peers: peers.into_iter().cloned().collect(),
        }
    }
}
