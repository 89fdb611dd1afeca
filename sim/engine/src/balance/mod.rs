//! Proves a process safe by balancing its moves, whatever its capacities, threads and sizes.
//!
//! # The idea
//!
//! Identical threads are only a number for each place in their script, and a channel is a number of
//! items. So a process of single rows is a Petri net: counters, and *transitions* that test them and
//! add to them. In any state that a run reaches, each counter is its first value plus what the transitions
//! have added. That is a linear equation in how often each has fired, and its size does not depend on the numbers.
//!
//! Take 64 workers between two channels of 100, and a `main` that sends every job before it reads a
//! result. In a state where nobody can move, `main` holds a job, so `jobs` is full, so each worker holds
//! one, so `results` is full. The equation then says that 1 + 100 + 64 + 100 rows were read. With
//! 264 rows it has no such solution, so no run gets there.
//!
//! # The proof
//!
//! A process is safe if it can finish from every state that it reaches. Choose some transitions, the
//! *helpful* ones, and show two things:
//!
//! 1. Helpful transitions alone cannot go on for ever.
//! 2. No solution is *stuck*: not done, with no helpful transition enabled.
//!
//! From any state, then, firing helpful transitions comes to a stop, and only a state that is done is
//! one. Which are chosen does not matter to the argument. Left out are usually timeouts, ticks and retries.
//!
//! A panic and a deadlock of daemons fail a run that could still finish. So a third claim is needed:
//!
//! 3. No solution that is not done has a thread about to panic, or such a deadlock.
//!
//! A stuck or failed solution proves nothing, since no order of its firings may be legal. It becomes a *guide*:
//! a run is tried that makes just those moves.
//!
//! # The steps
//!
//! 1. `extract` gets the `net` from the machine, by trying each move on each of its `regions`.
//! 2. `equation` states the balance, and `causes` adds that no transition fires before what it needs.
//! 3. `facts` proves by induction what the balance forgets about the order of moves.
//! 4. `progress` chooses the helpful transitions, and shows claim 1.
//! 5. `proof` shows claim 2, and claim 3 as `failures` states it, or finds the smallest size at which one fails.
//!    If a stuck solution has a variable above its first value, `last_rise` adds what must have happened since.
//! 6. If no choice of helpful transitions will do, `split` makes finer ones, and steps 2 to 5 are tried again.

mod causes;
mod equation;
mod extract;
mod facts;
mod failures;
mod last_rise;
mod net;
mod places;
mod progress;
mod proof;
mod regions;
mod split;

pub(crate) use proof::{Balanced, Guide, balance};
