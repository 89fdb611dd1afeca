//! Which runs to make. It reads no clock, so a program gets the same runs every time.

pub(crate) mod climb;
mod forecast;
mod minimise;
pub(crate) mod sampler;
