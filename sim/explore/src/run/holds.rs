//! Who holds each lock, and who waits for it. A lock is known by its address.

use crate::outcome::Site;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Shared,
    Alone,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hold {
    pub(super) lock: usize,
    pub(super) access: Access,
    pub(super) thread: usize,
    pub(super) site: Site,
}

#[derive(Default)]
pub(super) struct Holds {
    held: Vec<Hold>,
    /// The hold that each waiting thread wants.
    wanted: Vec<Hold>,
}

impl Holds {
    /// Returns whether the thread has the lock. If not and it `waits`, it is among those that the next release wakes.
    /// A reader does not pass a writer that waits for other readers, as in std on Linux.
    #[inline]
    pub(super) fn acquire(&mut self, hold: Hold, waits: bool) -> bool {
        self.wanted.retain(|wanted| wanted.thread != hold.thread);
        let is_alone = |other: &Hold| other.lock == hold.lock && other.access == Access::Alone;
        let is_free = self.holder(hold.lock).is_none_or(|holder| {
            !is_alone(holder) && !is_alone(&hold) && !self.wanted.iter().any(is_alone)
        });
        if is_free {
            self.held.push(hold);
        } else if waits {
            self.wanted.push(hold);
        }
        is_free
    }

    /// Gives the threads to wake.
    #[inline]
    pub(super) fn release(&mut self, hold: Hold) -> impl Iterator<Item = usize> {
        let is_this = |held: &Hold| (held.lock, held.thread) == (hold.lock, hold.thread);
        if let Some(index) = self.held.iter().rposition(is_this) {
            self.held.remove(index);
        }
        (self.wanted.iter())
            .filter(move |wanted| wanted.lock == hold.lock)
            .map(|wanted| wanted.thread)
    }

    #[inline]
    fn holder(&self, lock: usize) -> Option<&Hold> {
        self.held.iter().find(|held| held.lock == lock)
    }

    /// The line at which a thread waits for a lock, and a hold on that lock.
    pub(super) fn wait_of(&self, thread: usize) -> Option<(Site, Option<&Hold>)> {
        let wanted = self.wanted.iter().find(|wanted| wanted.thread == thread)?;
        Some((wanted.site, self.holder(wanted.lock)))
    }
}
