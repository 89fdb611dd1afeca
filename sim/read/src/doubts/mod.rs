//! What a process's files leave open, with the other ways to read them.
//!
//! Nothing here judges whether a reading is likely: the engine checks them all, and one that is safe
//! costs the user nothing. Spelling puts the likeliest first, and never rules one out. The doubts that only a stream file
//! has are in `stream::doubts`.

pub(crate) mod amend;
mod ends;
mod find;
mod idle_keys;
mod lists;
mod queues;
mod service;
mod settings;
mod written;

pub(crate) use find::find;
pub(crate) use written::{Written, likeliest_first};
