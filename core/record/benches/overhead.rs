//! What a wrapper costs outside `probe`: its time over that of the real channel.
//!
//! One thread fills a channel and empties it, so that no wait hides the cost. The two take turns,
//! and each ratio is of one pair of turns.

use std::hint::black_box;
use std::time::Instant;

const CAPACITY: usize = 1_024;
const ROUNDS: usize = 100;
const PAIRS: usize = 301;

macro_rules! blocking {
    ($make:path) => {
        || {
            let (tx, rx) = black_box($make(CAPACITY));
            for _ in 0..ROUNDS {
                (0..CAPACITY).for_each(|row| tx.send(row).unwrap());
                black_box(rx.iter().take(CAPACITY).sum::<usize>());
            }
        }
    };
}

macro_rules! selecting {
    ($($module:ident)::+) => {
        || {
            let ((tx, rx), (_open, idle)) = black_box(($($module)::+::bounded(CAPACITY), $($module)::+::bounded::<usize>(1)));
            for _ in 0..ROUNDS {
                (0..CAPACITY).for_each(|row| tx.send(row).unwrap());
                for _ in 0..CAPACITY {
                    let row = $($module)::+::select! { recv(rx) -> row => row, recv(idle) -> row => row };
                    black_box(row.unwrap());
                }
            }
        }
    };
}

macro_rules! awaiting {
    ($runtime:ident, $make:path) => {
        || {
            $runtime.block_on(async {
                let (tx, mut rx) = black_box($make(CAPACITY));
                for _ in 0..ROUNDS {
                    for row in 0..CAPACITY {
                        tx.send(row).await.unwrap();
                    }
                    for _ in 0..CAPACITY {
                        black_box(rx.recv().await);
                    }
                }
            })
        }
    };
}

fn seconds(work: &dyn Fn()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

fn compare(name: &str, real: &dyn Fn(), wrapped: &dyn Fn()) {
    let mut ratios = Vec::from_iter((0..PAIRS).map(|_| seconds(wrapped) / seconds(real)));
    ratios.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| ratios[PAIRS * quarter / 4]);
    println!("| {name} | {median:.3} | {low:.3} to {high:.3} |");
}

fn main() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    println!("| channel | wrapped ÷ real | middle half |\n| --- | --- | --- |");
    compare(
        "std",
        &blocking!(std::sync::mpsc::sync_channel),
        &blocking!(forebay_record::sync::mpsc::sync_channel),
    );
    compare(
        "crossbeam",
        &blocking!(crossbeam_channel::bounded),
        &blocking!(forebay_record::crossbeam_channel::bounded),
    );
    compare(
        "crossbeam `select!`",
        &selecting!(crossbeam_channel),
        &selecting!(forebay_record::crossbeam_channel),
    );
    compare(
        "tokio",
        &awaiting!(runtime, tokio::sync::mpsc::channel),
        &awaiting!(runtime, forebay_record::tokio::mpsc::channel),
    );
}
