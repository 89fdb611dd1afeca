//! Withholds `safe` unless every other way to read a process's files is safe too.

mod harmless;
mod weigh;

pub use weigh::{check, check_with, weigh};
