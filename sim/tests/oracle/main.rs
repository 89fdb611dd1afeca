//! Holds the engine against a naive interpreter that shares no code with it, against SPIN, and
//! against the channels of Go and of crossbeam.
//!
//! Each comparison takes a short range of seeds; `SEEDS=FROM..TO` gives it another.

mod campaign;
mod cases;
mod engine;
mod gallery;
mod methods;
mod overruns;
mod reach;
mod reference_itself;
#[path = "../../src/run/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the command uses the rest")]
mod run;
mod runtimes;
mod scripts;
mod service_families;
mod service_proofs;
mod service_rules;
mod services;
mod shrink;
mod sizes;
mod spin;
mod threads;
