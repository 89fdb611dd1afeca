//! Who holds which end and who waits for what, and the search for a hang in that.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Weak};

use super::alarm::{Handle, Ringer};
use super::hang::{Blocked, Hang, Operation, Waiting};
use crate::queue::abandoned::Cause;
use crate::queue::shared::Queue as Watched;
use crate::queue::stats::Stats;
use crate::sync::counted::Counted;
use crate::sync::thread::{self, ThreadId};
use crate::waiting::waitable::Waitable;
use crate::waiting::want::{Side, Want};

/// A watched queue, with its row type erased.
pub(super) trait AnyQueue: Send + Sync {
    fn queue(&self) -> &dyn Waitable;
    fn stats(&self) -> Stats;
    fn abandon(&self);
    fn let_iterators_end(&self);
    fn close(&self);
}

impl<T: Send> AnyQueue for Counted<Watched<T>> {
    fn queue(&self) -> &dyn Waitable {
        &**self
    }

    fn stats(&self) -> Stats {
        Watched::stats(self)
    }

    fn abandon(&self) {
        Watched::abandon(self, Cause::Hang);
    }

    fn let_iterators_end(&self) {
        Watched::let_iterators_end(self);
    }

    fn close(&self) {
        self.close_on_purpose(Side::Receivers);
    }
}

/// Queues and threads are numbered in the order in which the monitor met them, and ends by their queues.
pub(super) type Number = u64;

#[derive(Clone, Copy, Debug)]
pub(super) struct EndId {
    pub(super) queue: Number,
    pub(super) sends: bool,
    pub(super) number: Number,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Who {
    Thread(ThreadId),
    /// One of the threads that an explorer runs on that one.
    #[cfg(feature = "explore")]
    Explored(ThreadId, usize),
    /// By the address of its handle.
    Task(usize),
}

impl Who {
    pub(super) fn this_thread() -> Self {
        #[cfg(feature = "explore")]
        if let number @ 1.. = crate::watch::explored::NUMBER.get() {
            return Self::Explored(thread::current().id(), number);
        }
        Self::Thread(thread::current().id())
    }
}

#[derive(Default)]
pub(super) struct State {
    queues: BTreeMap<Number, Queue>,
    threads: BTreeMap<Number, Thread>,
    numbers: HashMap<Who, Number>,
    last_number: Number,
}

struct Queue {
    watched: Arc<dyn AnyQueue>,
    /// The thread that holds each receiver, and each sender. It may since have left.
    holders: [BTreeMap<Number, Option<Number>>; 2],
}

/// A thread or a task.
pub(super) struct Thread {
    name: String,
    /// Empty unless it is in an untimed sleep. A task's are brought up to date for each search.
    waits: Vec<(EndId, Want)>,
    reported: bool,
    task: Option<Task>,
}

struct Task {
    handle: Handle,
    is_between_polls: bool,
    /// Each is a wait for as long as its queue keeps it.
    bells: Vec<(EndId, Want, Weak<Ringer>)>,
}

impl Thread {
    /// A future that was forgotten may leave its bell in a queue that has no ends any more.
    fn update_waits(&mut self, queues: &BTreeMap<Number, Queue>) {
        let Some(task) = &mut self.task else { return };
        // In this order, since a bell that has gone may have rung.
        task.bells
            .retain(|(end, _, bell)| bell.strong_count() > 0 && queues.contains_key(&end.queue));
        let is_asleep = task.is_between_polls && task.handle.is_silent();
        self.waits.clear();
        self.waits.extend(
            task.bells
                .iter()
                .filter(|_| is_asleep)
                .map(|&(end, want, _)| (end, want)),
        );
    }

    /// A task that may be asleep counts, since this only decides whether to search.
    fn seems_asleep(&self) -> bool {
        self.task.as_ref().map_or(!self.waits.is_empty(), |task| {
            task.is_between_polls && task.handle.is_silent()
        })
    }
}

impl State {
    pub(super) fn next_number(&mut self) -> Number {
        self.last_number += 1;
        self.last_number
    }

    /// Adds a queue, with one end of each kind.
    pub(super) fn add_queue(&mut self, number: Number, watched: Arc<dyn AnyQueue>) {
        let holders = [(); 2].map(|()| BTreeMap::from([(0, None)]));
        self.queues.insert(number, Queue { watched, holders });
    }

    pub(super) fn set_holder(&mut self, end: EndId, holder: Option<Who>) {
        let holder = holder.and_then(|thread| self.numbers.get(&thread).copied());
        self.holders(end).insert(end.number, holder);
    }

    /// Also returns the queue if that was its last end, to be dropped outside the lock.
    pub(super) fn remove_end(&mut self, end: EndId) -> (Option<Arc<dyn AnyQueue>>, Option<Hang>) {
        self.holders(end).remove(&end.number);
        let unused = self.queues[&end.queue]
            .holders
            .iter()
            .all(BTreeMap::is_empty);
        let queue = unused.then(|| self.queues.remove(&end.queue)).flatten();
        (queue.map(|queue| queue.watched), self.new_hang())
    }

    fn holders(&mut self, end: EndId) -> &mut BTreeMap<Number, Option<Number>> {
        let queue = self
            .queues
            .get_mut(&end.queue)
            .expect("a queue outlives its ends");
        &mut queue.holders[usize::from(end.sends)]
    }

    pub(super) fn queues(&self) -> Vec<Arc<dyn AnyQueue>> {
        self.queues
            .values()
            .map(|queue| Arc::clone(&queue.watched))
            .collect()
    }

    pub(super) fn enter(&mut self, id: Who, name: String, handle: Option<Handle>) -> bool {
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
                task: handle.map(|handle| Task {
                    handle,
                    is_between_polls: false,
                    bells: Vec::new(),
                }),
            },
        );
        true
    }

    /// Gives the entry back, to be dropped outside the lock: a task's holds a waker.
    pub(super) fn leave(&mut self, id: Who) -> Option<Thread> {
        self.threads.remove(&self.numbers.remove(&id)?)
    }

    fn thread(&mut self, id: Who) -> Option<&mut Thread> {
        self.threads.get_mut(self.numbers.get(&id)?)
    }

    /// What a queue should keep in place of this task's handle, if the task is one of this monitor's.
    pub(super) fn bell(&mut self, id: Who, end: EndId, want: Want) -> Option<Arc<Ringer>> {
        let task = self.thread(id)?.task.as_mut()?;
        let bell = task.handle.bell();
        if task.bells.len() == task.bells.capacity() {
            task.bells.retain(|(.., bell)| bell.strong_count() > 0);
        }
        task.bells.push((end, want, Arc::downgrade(&bell)));
        Some(bell)
    }

    /// A task has no `waits` to give, since its bells say what they are.
    pub(super) fn sleep(
        &mut self,
        id: Who,
        waits: impl Iterator<Item = (EndId, Want)>,
    ) -> Option<Hang> {
        let thread = self.threads.get_mut(self.numbers.get(&id)?)?;
        thread.waits.extend(waits);
        thread
            .task
            .iter_mut()
            .for_each(|task| task.is_between_polls = true);
        thread.update_waits(&self.queues);
        // A new hang would include this thread, and most sleepers have a running peer.
        let waits = &self.threads[&self.numbers[&id]].waits;
        if waits.is_empty() || waits.iter().any(|&(end, _)| self.has_a_running_peer(end)) {
            return None;
        }
        self.new_hang()
    }

    pub(super) fn wake(&mut self, id: Who) {
        if let Some(thread) = self.thread(id) {
            thread.waits.clear();
            thread
                .task
                .iter_mut()
                .for_each(|task| task.is_between_polls = false);
        }
    }

    pub(super) fn hang(&mut self) -> Option<Hang> {
        let hung = self.hung();
        (!hung.is_empty()).then(|| self.describe(&hung))
    }

    /// A new hang, where only those who wait on this side of a queue can have joined one.
    pub(super) fn hang_at(&mut self, side: EndId) -> Option<Hang> {
        (!self.has_a_running_peer(side)).then(|| self.new_hang())?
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
    fn hung(&mut self) -> BTreeSet<Number> {
        self.threads
            .values_mut()
            .for_each(|thread| thread.update_waits(&self.queues));
        let asleep = self
            .threads
            .keys()
            .copied()
            .filter(|&number| self.is_asleep(number));
        let mut hung = self.closed_subset(asleep.collect());
        // Only now do the queues stand still for those that remain.
        hung.retain(|number| {
            let is_ready = |&(end, want): &(EndId, Want)| {
                let queue = self.queues[&end.queue].watched.queue();
                queue.is_ready(want) || (want == Want::Buffer && queue.alarm().is_some())
            };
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

    fn has_a_running_peer(&self, end: EndId) -> bool {
        let is_asleep = |peer: Number| self.threads.get(&peer).is_some_and(Thread::seems_asleep);
        self.opposite(end).any(|peer| !peer.is_some_and(is_asleep))
    }

    /// The holders of the ends that could release a sleeper.
    fn peers(&self, number: Number) -> impl Iterator<Item = Option<Number>> {
        self.threads[&number].waits.iter().flat_map(|&(end, want)| {
            // Whoever waits for the end may well expect it from another sender's `close`.
            let own_side = (want == Want::End).then_some(EndId {
                sends: !end.sends,
                ..end
            });
            own_side
                .into_iter()
                .chain([end])
                .flat_map(|end| self.opposite(end))
        })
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
                .filter_map(|&(end, want)| self.describe_wait(end, want));
            Blocked {
                node: thread.name.clone(),
                waits: waits.collect(),
            }
        });
        let mut blocked: Vec<Blocked> = blocked.collect();
        blocked.sort_by(|a, b| a.node.cmp(&b.node));
        Hang { blocked }
    }

    /// A wait for the end alone is no operation.
    fn describe_wait(&self, end: EndId, want: Want) -> Option<Waiting> {
        let watched = &self.queues[&end.queue].watched;
        let Stats { depth, limit, .. } = watched.stats();
        let peers: BTreeSet<&String> = self
            .opposite(end)
            .flatten()
            .map(|peer| &self.threads[&peer].name)
            .collect();
        Some(Waiting {
            queue: watched.queue().observers().name.clone(),
            operation: match want {
                Want::Buffer => Operation::Receive,
                Want::End => return None,
                Want::Room { rows, .. } => Operation::Send {
                    rows: rows as usize,
                },
            },
            depth,
            limit,
            peers: peers.into_iter().cloned().collect(),
        })
    }
}
