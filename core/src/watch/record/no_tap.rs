//! The hooks of `tap.rs` without the feature `record`: empty, and of no size.

use super::format::{Act, Outcome};

#[derive(Clone, Copy, Debug)]
pub struct Site;

#[inline(always)]
pub fn here() -> Site {
    Site
}

#[derive(Clone, Copy, Debug)]
pub struct Tap;

impl Tap {
    #[inline(always)]
    pub fn refuse() {}

    #[inline(always)]
    pub fn open(_: &str, capacity: Option<usize>, _: usize) -> (Self, Option<usize>) {
        (Self, capacity)
    }

    #[inline(always)]
    pub fn is_on(self) -> bool {
        false
    }

    #[inline(always)]
    pub fn call(self, _: Act, _: Site) -> Call {
        Call
    }

    #[inline(always)]
    pub fn begin(self, _: Act, _: Site) -> Call {
        Call
    }

    #[inline(always)]
    pub fn note(self, _: Act, _: usize) {}

    #[inline(always)]
    pub fn admits(self, _: usize) -> bool {
        true
    }
}

#[derive(Debug)]
pub struct Call;

impl Call {
    #[inline(always)]
    pub fn begin(&mut self) {}

    #[inline(always)]
    pub fn end(&mut self, _: Outcome, _: usize) {}

    #[inline(always)]
    pub fn forget(&mut self) {}
}
