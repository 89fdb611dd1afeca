//! What `linux` offers, for systems that show none of it. No run is ever seen to hang there.

use std::ops::Range;
use std::path::Path;

use super::scene::{Scene, Usage};

pub(in crate::probe) struct Family;

impl Family {
    pub(in crate::probe) fn of_run(_: u32, _: &Path) -> Self {
        Self
    }

    pub(in crate::probe) fn around(_: u32) -> Result<Self, String> {
        Err("only Linux shows what a thread waits for".into())
    }

    pub(in crate::probe) fn refresh(&mut self) -> Option<Usage> {
        None
    }

    pub(in crate::probe) fn is_running(&self) -> bool {
        false
    }

    pub(in crate::probe) fn look(&self) -> Scene {
        Scene {
            is_partial: true,
            ..Scene::default()
        }
    }

    pub(in crate::probe) fn end_orphans(&mut self) {}
}

pub(in crate::probe) struct Shrinker;

impl Shrinker {
    pub(in crate::probe) fn new(_: u64) -> Self {
        Self
    }

    pub(in crate::probe) fn shrink(&mut self, _: &Family) -> bool {
        false
    }

    pub(in crate::probe) fn missed_one(&self) -> bool {
        false
    }
}

pub(in crate::probe) fn adopt_orphans() {}

pub(in crate::probe) fn on_one_core<T>(_: impl FnOnce() -> T) -> Option<T> {
    None
}

pub(in crate::probe) fn pipe_sizes() -> Range<u64> {
    0..0
}

pub(in crate::probe) fn spare_memory() -> Option<u64> {
    None
}
