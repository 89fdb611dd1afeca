//! What a search tells its user.

pub(crate) mod hang;
mod names;
pub(crate) mod tried;
mod words;
