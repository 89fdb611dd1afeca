//! Makes the pipes of a running program smaller.

use std::collections::HashMap;
use std::ops::Range;

use procfs::process::Process;

use super::family::Family;
use super::files;

/// From the least capacity of a pipe to the usual one, which pipe(7) gives as 16 pages.
pub(in crate::probe) fn pipe_sizes() -> Range<u64> {
    procfs::page_size()..16 * procfs::page_size()
}

pub(in crate::probe) struct Shrinker {
    bytes: u64,
    /// Each pipe that has been seen, and whether it is dealt with.
    pipes: HashMap<(u64, u64), bool>,
}

impl Shrinker {
    pub(in crate::probe) fn new(bytes: u64) -> Self {
        Self {
            bytes,
            pipes: HashMap::new(),
        }
    }

    /// Tells whether it met a new pipe. One that holds too much to shrink is tried again next time.
    pub(in crate::probe) fn shrink(&mut self, family: &Family) -> bool {
        let ends = |id: u32| {
            Process::new(id.cast_signed())
                .map(|process| files::ends(&process))
                .unwrap_or_default()
        };
        if self.pipes.is_empty() {
            self.pipes
                .extend(ends(family.host()).iter().map(|end| (end.identity, true)));
        }
        let before = self.pipes.len();
        for end in family.members.iter().flat_map(|member| ends(member.id)) {
            let is_done = self.pipes.entry(end.identity).or_insert(end.is_socket);
            if let Some(pipe) = (!*is_done).then(|| end.open()).flatten() {
                *is_done = rustix::pipe::fcntl_setpipe_size(&pipe, self.bytes as usize).is_ok();
            }
        }
        self.pipes.len() > before
    }

    /// Whether some pipe kept its size to the end.
    pub(in crate::probe) fn missed_one(&self) -> bool {
        self.pipes.values().any(|is_done| !is_done)
    }
}
