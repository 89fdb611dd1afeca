//! Replays the committed corpora.

use std::fs;
use std::path::Path;

use forebay_fuzz::{
    Met, batching, crowds, ends, explored, processes, queue, readers, recordings, threads,
};

fn replay(target: &str, check: fn(&[u8]) -> Met, expected: &[&str]) {
    let corpora = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let mut met = Met::new();
    for entry in fs::read_dir(corpora.join(target)).unwrap() {
        let path = entry.unwrap().path();
        println!("{}", path.display());
        met.extend(check(&fs::read(path).unwrap()));
    }
    let missing: Vec<_> = expected
        .iter()
        .filter(|&case| !met.contains(case))
        .collect();
    assert!(missing.is_empty(), "no input meets {missing:?}");
}

#[test]
fn queue() {
    let cases = [
        "full",
        "abandoned",
        "destructor panicked",
        "woken",
        "cancelled",
        "block",
    ];
    replay("queue", queue::check, &cases);
}

#[test]
fn crowds() {
    let cases = [
        "fair crowd",
        "crowd under two limits",
        "cancelled with a turn",
        "taken back",
    ];
    replay("crowds", crowds::check, &cases);
}

#[test]
fn ends() {
    let cases = [
        "lent",
        "block given back",
        "many streams",
        "burst",
        "abandoned",
        "clean",
        "window full",
        "stage failed",
        "stage ended",
    ];
    replay("ends", ends::check, &cases);
}

#[test]
fn explored() {
    let cases = ["timed out", "many workers", "fair"];
    replay("explored", explored::check, &cases);
}

#[test]
fn threads() {
    let cases = ["slept", "asleep at rest", "ran alone", "full", "end"];
    replay("threads", threads::check, &cases);
}

#[test]
fn batching() {
    let cases = [
        "simulated",
        "cut by the cap",
        "refused",
        "full",
        "open group dropped",
    ];
    replay("batching", batching::check, &cases);
}

#[test]
fn processes() {
    let cases = [
        "safe",
        "hangs",
        "may-hang",
        "livelock",
        "remedy",
        "periods",
        "all sizes",
    ];
    replay("processes", processes::check, &cases);
}

#[test]
fn readers() {
    let cases = ["stream", "yaml", "error", "witness", "witness refused"];
    replay("readers", readers::check, &cases);
}

#[test]
fn recordings() {
    replay(
        "recordings",
        recordings::check,
        &["refused", "steady", "varied"],
    );
}
