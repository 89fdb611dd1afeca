//! The run's side of the queue's seam.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use forebay::explore::{Awaited, Level, STAGE_FILE, Steering};

use super::clock::Sleeper;
use super::current;
use super::queues::Queue;
use super::state::{QueueWait, Run, Signs};
use crate::outcome::{Ending, Reason, Site, Wait};
use crate::schedule::Move;

/// The queues that one line makes beyond so many are measured as one.
const KEYS_FOR_A_LINE: usize = 64;
const CALLS_KEPT: usize = 8;
const COST_OF_A_QUEUE: u64 = 8;

const OUTLIVED: &str =
    "a queue has outlived the run that made it: make it afresh in each, and not in a `static`";

struct Steered {
    run: u64,
    queue: usize,
    signs: Arc<Signs>,
}

/// Adds a queue to the current run.
pub(super) fn steer(name: &str, site: Site) -> Box<dyn Steering> {
    let steered = current::try_with(|run| {
        let made = run.queues_made_at.entry(site).or_default();
        run.queues
            .push(Queue::new(name, (site, KEYS_FOR_A_LINE.min(*made))));
        *made += 1;
        run.overhead += COST_OF_A_QUEUE;
        (run.id, run.queues.len() - 1, Arc::clone(&run.signs))
    });
    let (run, queue, signs) = steered.unwrap_or_default();
    Box::new(Steered { run, queue, signs })
}

impl Steered {
    /// Gives no result outside the run that made the queue.
    #[inline]
    fn with<R>(&self, access: impl FnOnce(&mut Run) -> R) -> Option<R> {
        current::try_with(|run| (run.id == self.run).then(|| access(run))).flatten()
    }

    #[inline]
    fn step_to(&self, sends: Option<u64>) {
        let queue = self.queue;
        let note = |run: &mut Run| {
            let (queue, Some(rows)) = (&mut run.queues[queue], sends) else {
                return;
            };
            queue.last_send = rows;
            if queue.is_nearly_full() {
                let is_full = !queue.has_room_for(rows);
                queue.load.was_full |= is_full;
                run.schedule.reach_the_brink(is_full);
            }
        };
        if self.with(note).is_some() {
            current::step(Some(Move { queue, sends }));
        }
    }
}

impl Steering for Steered {
    fn called(&self, site: Site) {
        let noted = self.with(|run| {
            let thread = run.thread();
            let site = thread
                .stage
                .filter(|_| site.file() == STAGE_FILE)
                .unwrap_or(site);
            thread.last_call = Some((site, Some(self.queue)));
            match thread.calls.iter().rposition(|call| call.0 == self.queue) {
                Some(index) => thread.calls[index].1 = site,
                None if thread.calls.len() < CALLS_KEPT => thread.calls.push((self.queue, site)),
                None => {
                    thread.calls.remove(0);
                    thread.calls.push((self.queue, site));
                }
            }
        });
        if noted.is_none() && current::try_with(|run| run.end(Ending::Refused(OUTLIVED))).is_none()
        {
            // Ordering: it publishes nothing.
            self.signs.has_strayed.store(true, Relaxed);
        }
    }

    fn works_in_stage(&self, site: Site) {
        self.with(|run| {
            run.queues[self.queue].is_window = true;
            run.thread().stage = Some(site);
        });
    }

    fn step(&self) {
        if self.with(|_| ()).is_some() {
            current::step(None);
        }
    }

    fn step_to_receive(&self) {
        self.step_to(None);
    }

    fn step_to_send(&self, rows: usize) {
        self.step_to(Some(rows as u64));
    }

    fn missed(&self) {
        self.with(Run::note_miss);
    }

    fn changed(&self, level: Level) {
        self.with(|run| {
            let sent = run.queues[self.queue].set_level(level);
            run.note_sent(sent);
            run.note_progress();
        });
    }

    fn choose(&self, ways: usize) -> usize {
        self.with(|run| run.schedule.choose(ways, &mut None))
            .unwrap_or(0)
    }

    fn waker(&self, awaited: Awaited, task: Option<&Waker>) -> Waker {
        let mut task = task.cloned();
        let waker = self.with(|run| {
            let (id, number, is_window) = (run.id, run.current, run.queues[self.queue].is_window);
            let thread = run.thread();
            let call = thread.calls.iter().find(|call| call.0 == self.queue);
            let wait = Wait {
                site: call
                    .map(|call| call.1)
                    .or(thread.last_call.map(|call| call.0)),
                reason: match is_window {
                    true => Reason::Window(self.queue),
                    false => Reason::Queue(self.queue, awaited),
                },
            };
            let wait = Arc::new(QueueWait {
                run: id,
                thread: number,
                wait,
                task: task.take(),
            });
            let waits = &mut thread.queue_waits;
            if waits.len() == waits.capacity() {
                waits.retain(|wait| wait.strong_count() != 0);
                waits.reserve(waits.len());
            }
            // A stage's worker also waits for its window to close, which says nothing of its own.
            if !(is_window && awaited == Awaited::End) {
                waits.push(Arc::downgrade(&wait));
            }
            Waker::from(wait)
        });
        waker.or(task).unwrap_or_else(|| Waker::noop().clone())
    }

    fn park(&self, deadline: Option<Instant>) {
        match current::try_with(|_| ()) {
            Some(()) => current::park(deadline),
            // Nothing here can wake a thread of the system's, so it looks again now and then.
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }

    fn now(&self) -> Instant {
        self.with(|run| run.clock.now())
            .unwrap_or_else(Instant::now)
    }

    fn adopt(&self, deadline: Instant) -> Instant {
        self.with(|run| run.clock.adopt(deadline))
            .unwrap_or(deadline)
    }

    fn wake_after(&self, time: Duration, task: &Waker) {
        let Some(deadline) = self.now().checked_add(time) else {
            return;
        };
        if self.with(|run| run.clock.wakes(deadline, task)) == Some(false) {
            let sleeper = Sleeper::Task(task.clone());
            self.with(|run| run.clock.set(deadline, sleeper));
        }
    }
}

impl Wake for QueueWait {
    fn wake(self: Arc<Self>) {
        let goes_on = current::try_with(|run| {
            let goes_on = run.id == self.run && run.ending.is_none();
            match self.task {
                None if goes_on => run.wake(self.thread),
                _ => run.is_stale = true,
            }
            goes_on
        });
        if let (Some(task), Some(true)) = (&self.task, goes_on) {
            task.wake_by_ref();
        }
    }
}
