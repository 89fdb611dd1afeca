//! A semaphore that serves its waiters in order of arrival.

use forebay_model::machine::ObservedPermits;

pub(super) struct Semaphore {
    count: u64,
    pub now: ObservedPermits,
}

impl Semaphore {
    pub fn new(count: u64) -> Self {
        Self {
            count,
            now: ObservedPermits {
                free: count,
                ..ObservedPermits::default()
            },
        }
    }

    pub fn has_free(&self, count: u64) -> bool {
        self.now.line.is_empty() && self.now.free >= count
    }

    /// Takes permits that it `has_free`.
    pub fn take(&mut self, count: u64) {
        self.now.free -= count;
    }

    /// Whether a thread has its permits now. If not, it has joined the line, and is to ask again once
    /// it is served.
    pub fn acquire(&mut self, thread: usize, count: u64) -> bool {
        if let Some(position) = self.now.served.iter().position(|&(own, _)| own == thread) {
            self.now.served.swap_remove(position);
        } else if self.has_free(count) {
            self.take(count);
        } else {
            self.now.line.push_back((thread, count));
            return false;
        }
        true
    }

    /// Returns the threads that are served by it.
    pub fn release(&mut self, count: u64) -> Vec<usize> {
        let (now, mut served) = (&mut self.now, Vec::new());
        now.free = (now.free + count).min(self.count);
        while let Some(&(thread, asked)) = now.line.front().filter(|&&(_, asked)| asked <= now.free)
        {
            now.free -= asked;
            now.served.extend(now.line.pop_front());
            served.push(thread);
        }
        served
    }
}
