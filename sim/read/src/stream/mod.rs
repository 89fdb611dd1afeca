//! A VOR Stream file with its playpen and its override file.

pub(crate) mod conduct;
pub(crate) mod definitions;
mod doubts;
mod exceptions;
mod finder;
mod guesses;
mod library;
mod load;
mod names;
mod nodes;
mod options;
pub(crate) mod outline;
mod overrides;
mod paths;
mod playpen;
mod quotes;
mod records;
pub(crate) mod rewire;
mod scanner;
mod scripts;
mod sources;
mod spelling;
mod sql;
mod statement;
mod strays;
mod subprocess;
mod syntax;

mod too_large;
pub(crate) use load::load;
