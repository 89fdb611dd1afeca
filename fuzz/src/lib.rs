//! The fuzz targets. Each module's `check` takes a fuzzer's bytes, panics where its oracle
//! disagrees, and names the cases that it met, so that a test can show the corpus to be no idle one.

#![forbid(unsafe_code)]

pub mod batching;
pub mod crowds;
pub mod ends;
pub mod explored;
mod flag;
pub mod processes;
pub mod queue;
pub mod readers;
pub mod recordings;
pub mod threads;

/// The cases that one input met.
pub type Met = std::collections::BTreeSet<&'static str>;

/// Makes a binary of a module: a fuzzer under `cargo fuzz`, and otherwise a program that replays
/// the files named.
#[macro_export]
macro_rules! target {
    ($module:ident) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            $crate::$module::check(bytes);
        });

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            for path in std::env::args().skip(1) {
                let met = $crate::$module::check(&std::fs::read(&path)?);
                println!("{path}: {met:?}");
            }
            Ok(())
        }
    };
}
