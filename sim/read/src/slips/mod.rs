//! Slips of the pen that leave a valid process, which is plainly not the one that was meant.
//!
//! A name that is listed under `queues` is taken as meant.

mod channels;
mod find;
mod idle;
mod lists;
mod spelling;

pub(crate) use find::find;
