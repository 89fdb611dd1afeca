//! Hangs that need a large queue to be full, and a race or a timer just then.

use std::time::Duration;

use forebay::bounded;
use forebay_explore::sync::atomic::{AtomicBool, Ordering::SeqCst};
use forebay_explore::sync::{Condvar, Mutex};
use forebay_explore::{thread, time};

use crate::hangs_from;

const LIMIT: usize = 3_000;

#[test]
fn a_wake_up_is_lost_after_a_refused_send() {
    hangs_from(3_001, |rows, cured| {
        let (tx, rx) = bounded(LIMIT);
        let (gate, has_room) = (Mutex::new(()), Condvar::new());
        thread::scope(|scope| {
            scope.spawn(|| {
                while rx.recv_block(1_000).is_ok() {
                    let _held = gate.lock();
                    has_room.notify_all();
                }
            });
            for row in 0..rows {
                let mut early = cured.then(|| gate.lock().unwrap());
                while tx.try_send_one(row).is_err() {
                    let held = early.take().unwrap_or_else(|| gate.lock().unwrap());
                    early = Some(has_room.wait(held).unwrap()).filter(|_| cured);
                }
            }
            drop(tx);
        });
    });
}

#[test]
fn two_senders_count_on_the_same_room() {
    hangs_from(3_002, |rows, cured| {
        let ((tx, rx), totals) = (bounded(LIMIT), &Mutex::new(()));
        thread::scope(|scope| {
            for (first, tx) in vec![tx; 2].into_iter().enumerate() {
                scope.spawn(move || {
                    for row in (first as u64..rows).step_by(2) {
                        let _held = (tx.len() < LIMIT && !cured).then(|| totals.lock());
                        tx.send_one(row).unwrap();
                    }
                });
            }
            rx.iter().for_each(|_| drop(totals.lock()));
        });
    });
}

#[test]
fn a_timer_stops_the_reader_while_the_writer_waits() {
    hangs_from(3_001, |rows, cured| {
        let ((tx, rx), stops) = (bounded(LIMIT), AtomicBool::new(false));
        thread::scope(|scope| {
            scope.spawn(|| (0..rows).all(|row| !stops.load(SeqCst) && tx.send_one(row).is_ok()));
            scope.spawn(|| {
                while !stops.load(SeqCst) {
                    drop(rx.recv_timeout(Duration::from_millis(50)));
                }
                cured.then(|| rx.close())
            });
            thread::sleep(Duration::from_millis(200));
            stops.store(true, SeqCst);
        });
    });
}

#[test]
fn work_uses_up_a_budget_of_time() {
    hangs_from(3_001, |rows, cured| {
        let (tx, rx) = bounded(LIMIT);
        let writer = thread::spawn(move || (0..rows).all(|row| tx.send_one(row).is_ok()));
        let end = time::now() + Duration::from_secs(60);
        while time::now() < end && rx.recv().is_ok() {}
        let _kept = (!cured).then_some(rx);
        writer.join().unwrap();
    });
}
