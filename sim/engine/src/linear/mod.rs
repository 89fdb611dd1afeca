//! Decides whether linear constraints over whole numbers, with `or` between them, have a solution.
//!
//! All arithmetic is exact. "No solution" is a proof. A solution is only a candidate: it may have
//! fractions where the search gave up on removing them. A number that grows too large ends the
//! search with no answer.

mod cases;
mod literal;
mod simplex;

pub(crate) use cases::{Model, Question, solve};
pub(crate) use literal::{Clause, Literal, Unknown};
pub(crate) use simplex::Simplex;
