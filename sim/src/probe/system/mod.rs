//! What the operating system tells of a running program. Only Linux tells what a thread waits for.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod native;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod scene;

pub(super) use native::{Family, Shrinker, adopt_orphans, on_one_core, pipe_sizes, spare_memory};
pub(super) use scene::{Scene, Thread, Usage};
