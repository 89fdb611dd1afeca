//! Linux, through `/proc`. Nothing here stops a thread or traces it.
//!
//! `family` finds the processes, `files` their pipes and sockets, `calls` the system call that each
//! thread is in, and `look` puts those together.

mod calls;
mod family;
mod files;
mod look;
mod runtimes;
mod shrink;
mod sockets;

use procfs::{Current, Meminfo};
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

pub(in crate::probe) use family::{Family, adopt_orphans};
pub(in crate::probe) use shrink::{Shrinker, pipe_sizes};

/// Calls `spawn` so that its child has a single core. `None` if that cannot be had.
pub(in crate::probe) fn on_one_core<T>(spawn: impl FnOnce() -> T) -> Option<T> {
    // sched_setaffinity(2): a child inherits the mask of the thread that makes it.
    let (all, mut one) = (sched_getaffinity(None).ok()?, CpuSet::new());
    one.set(sched_getcpu());
    sched_setaffinity(None, &one).ok()?;
    let spawned = spawn();
    // It fails only if those cores have gone meanwhile.
    let _ = sched_setaffinity(None, &all);
    Some(spawned)
}

/// The bytes that the machine has free, or that a container may use if those are fewer.
pub(in crate::probe) fn spare_memory() -> Option<u64> {
    let limit = std::fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
    let free = Meminfo::current().ok()?.mem_available?;
    Some(free.min(limit.trim().parse().unwrap_or(u64::MAX)))
}
