//! `probe`, on programs that this binary plays when it is run as `main play NAME ROWS`.

mod command;
mod generated;
mod programs;
mod recordings;
mod shapes;

use std::ffi::OsString;

use forebay_sim::probe::Probe;

/// A tenth of the default sizes.
const SIZES: [u64; 5] = [401, 800, 1_200, 1_501, 1_999];

/// The command that plays a program. The harness takes its last words for filters that match nothing.
fn command(program: &str) -> Vec<OsString> {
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

fn probe(program: &str) -> Probe {
    let command = command(program);
    Probe::new(&command[0]).args(&command[1..]).sizes(SIZES)
}

#[test]
#[ignore = "it is the program that the other tests probe"]
fn play() {
    let words = Vec::from_iter(std::env::args().skip_while(|word| word != "play"));
    if let [_, program, rows] = &words[..] {
        match program.parse() {
            Ok(seed) => generated::Program::new(seed).run(rows.parse().unwrap()),
            Err(_) => programs::run(program, rows.parse().unwrap()),
        }
    }
}
