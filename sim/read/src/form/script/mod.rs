//! The steps of a script, to and from their YAML form.

mod keys;
mod mentions;
mod ports;
mod read;
mod write;

pub(crate) use keys::Steps;
pub(crate) use mentions::{Mention, Role, mentions};
pub(crate) use ports::{Unlisted, which_end};
pub(crate) use read::{Surroundings, read};
pub(crate) use write::write;
