//! Rows that travel alone, at speed.

use std::thread;
use std::time::Duration;

use forebay::bounded;

#[test]
fn threads_that_share_a_sender_join_one_that_is_under_way() {
    const ROWS: u32 = 20_000;
    for limit in [3, 40, 1_000] {
        let (tx, rx) = bounded(limit);
        let send = |sender: usize, rows: std::ops::Range<u32>| {
            rows.for_each(|row| tx.send_one((sender, row)).unwrap())
        };
        thread::scope(|scope| {
            scope.spawn(|| {
                send(0, 0..ROWS / 2);
                (1..3).for_each(|sender| drop(scope.spawn(move || send(sender, 0..ROWS))));
                send(0, ROWS / 2..ROWS);
            });
            let mut next = [0; 3];
            while next != [ROWS; 3] {
                for (sender, row) in rx.recv_block(37).unwrap() {
                    assert_eq!(row, next[sender]);
                    next[sender] += 1;
                }
            }
        });
        assert!(rx.is_empty() && rx.stats().high_water <= limit);
    }
}

#[test]
fn a_race_leaves_the_high_water_mark_at_most_a_sixteenth_too_low() {
    const LIMIT: usize = 4_000;
    for rows in [500, 2_000, 5_000, 50_000] {
        let (tx, rx) = bounded(LIMIT);
        let deepest = thread::scope(|scope| {
            let receiving = scope.spawn(|| {
                let depths = (0..rows).map(|_| (rx.len(), rx.recv().unwrap()).0);
                depths.max().unwrap()
            });
            (0..rows).for_each(|row| tx.send_one(row).unwrap());
            receiving.join().unwrap()
        });
        let high_water = rx.stats().high_water;
        let leeway = if deepest > LIMIT / 4 * 3 {
            0
        } else {
            high_water / 16
        };
        assert!(high_water <= LIMIT && deepest <= high_water + leeway);
    }
}

#[test]
fn a_thread_that_never_lacks_rows_or_room_is_never_blocked() {
    let (tx, rx) = bounded(1_000);
    for _ in 0..100 {
        (0..5).for_each(|row| tx.send_one(row).unwrap());
        assert_eq!(rx.recv_block(100).unwrap().len(), 5);
    }
    (0..800).for_each(|row| tx.send_one(row).unwrap());
    (0..100).for_each(|_| tx.send(rx.recv().unwrap()).unwrap());
    drop(tx);
    assert_eq!(rx.iter().count(), 800);
    let stats = rx.stats();
    assert_eq!(stats.send_blocked + stats.recv_blocked, Duration::ZERO);
}
