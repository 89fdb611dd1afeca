//! Each part of the queue, in a program that hangs and in its cure.

use std::time::Duration;

use forebay::monitor::Monitor;
use forebay::{Builder, Fanout, Options, Ordered, Select, TryRecvError, bounded, queue};
use forebay_explore::sync::{Arc, Mutex};
use forebay_explore::{future, thread};

use crate::{assert_says, hangs_from, passes};

#[test]
fn groups_and_blocks() {
    // A group passes whole into an empty queue, so only the second is too many.
    hangs_from(151, |rows, cured| {
        let (tx, rx) = bounded(100);
        let writer = thread::spawn(move || {
            let mut out = tx.into_grouped_writer(|row: &u64| row / 150);
            (0..rows).for_each(|row| out.push(row).unwrap());
            out.finish().unwrap();
        });
        let read = move || {
            std::iter::from_fn(|| rx.recv_block(200).ok())
                .map(|block| block.len() as u64)
                .sum::<u64>()
        };
        let early = if cured { read() } else { 0 };
        writer.join().unwrap();
        assert_eq!(early + read(), rows);
    });
}

#[test]
fn a_block_of_lone_rows_leaves_its_queue_empty_in_the_report() {
    let found = crate::hang(|_| {
        let (tx, rx) = bounded(7);
        (0..5).for_each(|row| tx.send_one(row).unwrap());
        rx.recv_block(10).unwrap();
        rx.recv().unwrap();
    });
    assert_says(found, &["which is empty"]);
}

#[test]
fn a_limit_in_bytes() {
    let found = hangs_from(1_001, |rows, cured| {
        let options = Options::new().byte_limit(if cured { 0 } else { 16_000 });
        let (lines, _rx) = Builder::new(options)
            .row_size(|line: &&str| line.len())
            .build();
        (0..rows).for_each(|_| lines.send_one("sixteen bytes...").unwrap());
    });
    assert_says(found, &["1,000 rows and 16,000 of 16,000 bytes"]);
}

#[test]
fn a_fair_queue_holds_a_small_send_behind_a_large_one() {
    hangs_from(100, |rows, cured| {
        let (tx, rx) = queue(Options::new().buffer_len(1).limit(100).fair(!cured));
        tx.send_one(0).unwrap();
        let theirs = tx.clone();
        let large = thread::spawn(move || theirs.send(vec![0; if rows < 100 { 0 } else { 100 }]));
        tx.send_one(1).unwrap();
        drop(tx);
        rx.iter().for_each(drop);
        large.join().unwrap().unwrap();
    });
}

#[test]
fn a_fanout_and_a_selection() {
    hangs_from(201, |rows, cured| {
        let ((left, left_rx), (right, right_rx)) = (bounded(200), bounded(200));
        thread::spawn(move || {
            let mut both = Fanout::new([left.into_writer(), right.into_writer()]);
            (0..rows).try_for_each(|row| both.push(row))?;
            both.finish()
        });
        let (inputs, mut select) = ([left_rx, right_rx], Select::new());
        inputs
            .iter()
            .take(if cured { 2 } else { 1 })
            .for_each(|input| _ = select.recv(input));
        while !select.is_empty() {
            let ready = select.ready();
            if inputs[ready].try_recv() == Err(TryRecvError::Disconnected) {
                select.remove(ready);
            }
        }
    });
}

#[test]
fn an_ordered_stage_of_threads_or_tasks() {
    for are_tasks in [false, true] {
        // Each queue holds 30 rows, and the stage's window 4.
        let found = hangs_from(65, move |rows, cured| {
            let (tx, rx) = bounded::<u64>(30);
            let (next, squares) = bounded(30);
            let stage = Ordered::new(rx, next, 4);
            for stage in vec![stage; 3] {
                match are_tasks {
                    true => drop(future::spawn(async move {
                        stage
                            .run_async(|rows| async move { [rows[0].pow(2)] })
                            .await
                    })),
                    false => drop(thread::spawn(move || stage.run(|rows| [rows[0].pow(2)]))),
                }
            }
            let load = thread::spawn(move || (0..rows).try_for_each(|row| tx.send_one(row)));
            (!cured).then(|| load.join());
            assert!(squares.into_reader().eq((0..rows).map(|row| row * row)));
        });
        assert_says(
            &found,
            &[
                "for room in the window of `stage`, which holds 4 buffers",
                "to send 1 row to `next`",
            ],
        );
        assert!(!found.to_string().contains("core/src"), "{found}");
    }
}

#[test]
fn a_crowd_of_tasks_that_feed_their_own_queue() {
    hangs_from(26, |rows, cured| {
        let (tx, rx) = bounded::<u64>(if cured { 1 << 20 } else { 25 });
        let left = Arc::new(Mutex::new(1 + rows));
        tx.send_one(rows).unwrap();
        let worker = |_| {
            let (tx, rx, left) = (tx.clone(), rx.clone(), Arc::clone(&left));
            future::spawn(async move {
                while let Ok(job) = rx.recv_async().await {
                    // It looks at no other job until it has split this one.
                    let mut left = if job[0] == 0 {
                        left.lock().unwrap()
                    } else {
                        let mut out = tx.clone().into_writer();
                        for _ in 0..job[0] {
                            out.push_async(0).await.unwrap();
                            out.flush_async().await.unwrap();
                        }
                        out.finish_async().await.unwrap();
                        left.lock().unwrap()
                    };
                    *left -= 1;
                    (*left == 0).then(|| tx.close());
                }
            })
        };
        let pool: Vec<_> = (0..if cured { 12 } else { 1 }).map(worker).collect();
        pool.into_iter()
            .for_each(|worker| future::block_on(worker).unwrap());
    });
}

#[test]
fn sends_that_time_out_in_a_fair_line_lose_no_row() {
    passes(|rows| {
        let (tx, rx) = queue(Options::new().buffer_len(1).limit(2).fair(true));
        for tx in vec![tx; 3] {
            thread::spawn(move || {
                (0..rows).for_each(|row| {
                    while tx.send_one_timeout(row, Duration::from_millis(1)).is_err() {}
                })
            });
        }
        let slowly = rx
            .into_reader()
            .inspect(|_| thread::sleep(Duration::from_millis(1)));
        assert_eq!(slowly.count() as u64, 3 * rows);
    });
}

#[test]
fn each_thread_passes_on_its_own_failure_and_enters_a_monitor_for_itself() {
    passes(|_| {
        let monitor = Monitor::new(|hang, _| panic!("{hang}"));
        let stages = ["torn", "late"].map(|reason| {
            let ((tx, rx), (next, last)) = (
                bounded::<u8>(1),
                monitor.queue::<u8>(reason, Options::new()),
            );
            tx.abort(reason);
            let monitor = monitor.clone();
            thread::spawn(move || {
                let _node = monitor.enter(reason);
                let error = rx.results().next();
                thread::yield_now();
                drop((next.into_writer(), error));
            });
            (reason, last)
        });
        for (reason, last) in stages {
            assert!(
                last.results()
                    .next()
                    .unwrap()
                    .unwrap_err()
                    .to_string()
                    .ends_with(reason)
            );
        }
    });
}
