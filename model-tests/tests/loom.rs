//! The models under loom, which explores schedules and stale loads.

extern crate loom_actor as model_actor;
extern crate loom_queue as forebay;
extern crate loom_sync as model_sync;

mod harness;
mod models;

const CHECKER: &str = "loom";
