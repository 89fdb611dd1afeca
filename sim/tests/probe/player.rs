//! How this binary is run as a program to probe.

use std::ffi::OsString;
use std::time::Duration;

use forebay_sim::probe::Probe;

/// A twentieth of the default sizes.
const SIZES: [u64; 5] = [201, 400, 600, 751, 999];
/// Only this ends the growth, so that a slow machine changes no answer.
pub const UP_TO: u64 = 1_000;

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
    let this_test = std::env::current_exe().unwrap().into_os_string();
    [this_test]
        .into_iter()
        .chain(words.map(OsString::from))
        .collect()
}

pub fn probe(program: &str) -> Probe {
    let command = command(program);
    Probe::new(&command[0])
        .args(&command[1..])
        .sizes(SIZES)
        .up_to(UP_TO)
        .run_time(Duration::from_secs(60))
        .timeout(Duration::from_secs(240))
}

/// The same for a shell script, whose `$1` is the size.
pub fn probe_script(script: &str, up_to: u64) -> Probe {
    let probe = Probe::new("bash")
        .args(["-c", script, "bash", "{rows}"])
        .up_to(up_to);
    probe
        .run_time(Duration::from_secs(60))
        .timeout(Duration::from_secs(240))
}

pub fn assert_says(text: &str, wanted: &[&str]) {
    for part in wanted {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

pub fn seeds(default: std::ops::Range<u64>) -> std::ops::Range<u64> {
    std::env::var("SEEDS").map_or(default, |given| {
        let (first, end) = given.split_once("..").expect("SEEDS=FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    })
}
