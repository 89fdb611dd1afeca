//! How this binary is run as a program to probe.

use std::ffi::OsString;

use forebay_sim::probe::Probe;

/// A tenth of the default sizes.
const SIZES: [u64; 5] = [401, 800, 1_200, 1_501, 1_999];

/// The command that plays a program. The harness takes its last words for filters that match nothing.
pub fn command(program: &str) -> Vec<OsString> {
    let words = [
        "--exact",
        "--ignored",
        "--nocapture",
        "--test-threads=1",
        "play",
        program,
        "{rows}",
    ];
    let own = std::env::current_exe().unwrap().into_os_string();
    [own].into_iter().chain(words.map(OsString::from)).collect()
}

pub fn probe(program: &str) -> Probe {
    let command = command(program);
    Probe::new(&command[0]).args(&command[1..]).sizes(SIZES)
}
