//! All that the stored files of earlier releases need. Each becomes today's form here, as it is
//! opened, so that no other code knows of them.
//!
//! Release 0.1.0 read the same files in two ways. In its *first reading* a query had no `most` and
//! no `passes`, each source had a size of its own, and each split queue had a dealer. Its *last
//! reading* is today's, except that a split queue kept its dealer if the file had settings for that.
//! A *dealer* was a node `QUEUE.split`, which gave each reader a queue of one row, `QUEUE.READER`.

mod fingerprint;
mod keys;
mod readings;
mod witness;

pub(crate) use keys::Retired;
pub(crate) use readings::Today;
pub(crate) use witness::upgrade as witness;
