//! Timeouts, on a clock that costs no real time.

use std::time::{Duration, Instant};

use forebay::{RecvTimeoutError, Select, bounded};
use forebay_explore::sync::{Condvar, Mutex, mpsc};
use forebay_explore::{assert_schedule_finishes, future, thread, time};

use crate::{assert_says, hangs_from, passes};

const HOUR: Duration = Duration::from_secs(3_600);

#[test]
fn each_timeout_takes_just_its_time() {
    assert_schedule_finishes(&[], || {
        let ((full, _full_rx), (_empty, empty)) = (bounded(1), bounded::<u8>(1));
        let ((short, short_rx), (_tx, channel)) = (bounded(10), mpsc::channel::<u8>());
        full.send_one(1).unwrap();
        let (lock, changed) = (Mutex::new(()), Condvar::new());
        let waits: [&dyn Fn() -> bool; 10] = [
            &|| full.send_one_timeout(2, HOUR).is_err(),
            &|| empty.recv_timeout(HOUR).is_err(),
            &|| empty.recv_deadline(time::now() + HOUR).is_err(),
            &|| {
                let mut select = Select::new();
                select.recv(&empty);
                select.ready_timeout(HOUR).is_none()
            },
            &|| short.send_one(1).is_ok() && short_rx.recv_block_within(5, HOUR).is_ok(),
            &|| {
                short.send_one(1).is_ok()
                    && future::block_on(short_rx.recv_block_within_using(5, HOUR, future::sleep))
                        .is_ok()
            },
            &|| future::block_on(future::timeout(HOUR, empty.recv_async())).is_err(),
            &|| {
                changed
                    .wait_timeout(lock.lock().unwrap(), HOUR)
                    .unwrap()
                    .1
                    .timed_out()
            },
            &|| channel.recv_timeout(HOUR).is_err(),
            &|| {
                thread::park_timeout(HOUR);
                true
            },
        ];
        for (index, wait) in waits.iter().enumerate() {
            let start = time::now();
            assert_eq!((index, wait(), time::now() - start), (index, true, HOUR));
        }
    });
}

#[test]
fn a_deadline_from_the_systems_clock_keeps_its_distance() {
    assert_schedule_finishes(&[], || {
        let (tx, rx) = bounded(1);
        thread::sleep(5 * HOUR);
        thread::spawn(move || {
            thread::sleep(2 * HOUR);
            tx.send_one(1)
        });
        assert_eq!(
            rx.recv_deadline(Instant::now() + HOUR),
            Err(RecvTimeoutError::Timeout)
        );
        assert!(rx.recv_deadline(Instant::now() + 2 * HOUR).is_ok());
    });
}

#[test]
fn a_long_timeout_never_runs_out_while_its_answer_can_come() {
    passes(|rows| {
        let ((tx, rx), (done, is_done)) = (bounded(3), mpsc::channel());
        let start = time::now();
        thread::spawn(move || {
            (0..rows)
                .try_for_each(|row| tx.send_one_timeout(row, HOUR))
                .map(|()| done.send(()))
        });
        (0..rows).for_each(|row| assert_eq!(rx.recv_timeout(HOUR).unwrap(), [row]));
        is_done.recv_timeout(HOUR).unwrap();
        assert!(time::now() - start < Duration::from_secs(1));
    });
}

#[test]
fn a_short_timeout_can_lose_to_a_slow_thread() {
    let found = hangs_from(41, |rows, cured| {
        let (tx, rx) = bounded(40);
        let writer = thread::spawn(move || (0..rows).try_for_each(|row| tx.send_one(row)));
        while rx.recv_timeout(Duration::from_millis(100)).is_ok() {}
        let _kept = (!cured).then_some(rx);
        let _ = writer.join().unwrap();
    });
    assert_says(found, &["time ran on while a thread was slow"]);
}

#[test]
fn a_program_may_insist_on_its_short_timeouts() {
    passes(|rows| {
        let (tx, rx) = bounded(3);
        thread::spawn(move || (0..rows).try_for_each(|row| tx.send_one(row)));
        (0..rows).for_each(|_| drop(rx.recv_timeout(Duration::from_millis(10)).unwrap()));
    });
}

#[test]
fn max_wait_cures_a_request_that_sits_in_its_writer() {
    for is_a_task in [false, true] {
        hangs_from(1, move |rows, cured| {
            let ((ask, asked), (answer, answers)) = (bounded::<u64>(100), bounded(100));
            let receive = move || {
                if is_a_task {
                    future::block_on(asked.recv_async())
                } else {
                    asked.recv()
                }
            };
            thread::spawn(move || {
                std::iter::from_fn(|| receive().ok()).try_for_each(|rows| answer.send(rows))
            });
            let mut ask = if cured {
                ask.into_writer().max_wait(HOUR)
            } else {
                ask.into_writer()
            };
            for row in 0..rows {
                let start = time::now();
                ask.push(row).unwrap();
                assert_eq!(answers.recv().unwrap(), [row]);
                assert_eq!(time::now() - start, HOUR);
            }
            ask.finish().unwrap();
        });
    }
}
