//! Proves a process safe by counting rows, for every schedule and at any size, without running it.
//!
//! # The idea
//!
//! A process whose rows cannot go round in a circle always comes to *rest*: a state in which no thread
//! can move. If it has hung, then some of its nodes wait for each other in a cycle there. Counting
//! shows that every such cycle would need more rows than there are.
//!
//! Take a source that writes each row to `a` and to `b`, and a join that reads all of `b` first. The
//! limit is 1,000. In the only cycle, the join waits to receive from `b`, and the source waits to
//! send to `a`. The join has taken nothing from `a`, so the source can be stuck there only at its
//! row 1,001. With 600 rows in all, it never is.
//!
//! # Terms
//!
//! - A *wait* is one way for one node to be stuck, such as "`join` waits to receive from `b`".
//! - A wait's *count* is the rows that have crossed that input or output by then.
//! - An *edge* leads from a wait to one that the awaited node could be in. Its *chain* says: if
//!   that wait's count is at least x, then this one's is at least chain(x).
//! - A *part* is a set of waits that could hold a cycle, with a lower bound on each one's count.
//! - A *suspect* is a cycle that counting could not rule out. It proves nothing.
//!
//! # The steps
//!
//! 1. `wait_graph` lists the waits and edges. The chains come from `sent` and `taken`, which
//!    ask `scripts` about a node that has one. `abandoned` adds the sends to a script that has finished.
//! 2. `totals` says the most that each count can be.
//! 3. `raise` goes round the edges and raises the lower bounds. A wait whose bound passes its most
//!    cannot happen, so it is removed. Where the bounds rise too slowly, `leap` jumps to their end,
//!    or `endless` sees that they have none.
//! 4. `cases` splits a part whose cycles would need one node in two waits at once.
//! 5. `bounds` repeats 3 and 4. If no part is left, the process is safe.

mod abandoned;
mod boundaries;
mod bounds;
mod cases;
mod chain;
mod endless;
mod leap;
mod line;
mod part;
mod pools;
mod ports;
mod proof;
mod raise;
mod rates;
mod scripts;
mod sent;
mod straighten;
mod taken;
mod totals;
mod wait;
mod wait_graph;

pub(crate) use bounds::{Role, Suspect};
pub(crate) use proof::{Counted, count};
