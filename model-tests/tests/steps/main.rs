//! The checks under the step scheduler: the models in real-time order, and lock-freedom.

extern crate step_actor as model_actor;
extern crate step_queue as forebay;
extern crate step_sync as model_sync;

mod credits;
mod freeze;
#[path = "../harness/mod.rs"]
mod harness;
mod lone_rows;
#[path = "../models/mod.rs"]
mod models;
mod progress;
mod ring;

const CHECKER: &str = "steps";
