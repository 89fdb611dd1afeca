//! A place in the user's source.

pub type Site = &'static std::panic::Location<'static>;
