//! A process in the languages of other tools.

mod promela;
mod yaml;

pub use promela::{TooLargeForSpin, promela_caveat, to_promela};
pub use yaml::to_yaml;
