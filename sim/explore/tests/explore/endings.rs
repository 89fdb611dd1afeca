//! Runs that never end, and right ones that look as if they might not.

use std::time::Duration;

use forebay::{TryRecvError, bounded, unbounded};
use forebay_explore::sync::atomic::{AtomicBool, Ordering::SeqCst};
use forebay_explore::sync::{Arc, Condvar, Mutex};
use forebay_explore::{Cause, future, thread, time};

use crate::{assert_says, explorer, hang, hangs_from, passes};

#[test]
fn a_retry_that_can_never_succeed_is_an_endless_run() {
    let found = hangs_from(21, |rows, cured| {
        let (results, rx) = bounded(20);
        let _unread = if cured {
            Err(thread::spawn(|| rx.into_iter().count()))
        } else {
            Ok(rx)
        };
        for row in 0..rows {
            while results.try_send_one(row).is_err() {}
        }
    });
    assert_eq!(found.cause(), Cause::Endless);
    assert_says(
        found,
        &[
            "it does not end with 21 rows",
            "`main` keeps running",
            "`results`, which holds 20 of 20",
        ],
    );
}

#[test]
#[ignore = "it takes ten million steps"]
fn rows_that_circle_for_ever_are_an_endless_run() {
    let found = hang(|rows| {
        let (tx, rx) = bounded(10);
        (0..rows.min(1)).for_each(|row| tx.send_one(row).unwrap());
        rx.try_iter().for_each(|buffer| tx.send(buffer).unwrap());
    });
    assert_eq!((found.cause(), found.rows()), (Cause::Endless, 1));
}

#[test]
fn no_way_to_spin_starves_the_thread_that_it_waits_for() {
    type Spin = fn(&forebay::Receiver<u64>, &AtomicBool, &thread::JoinHandle<()>);
    let spins: [Spin; 7] = [
        |rx, _, _| while rx.try_recv() != Err(TryRecvError::Disconnected) {},
        |rx, _, _| while !rx.is_closed() {},
        |rx, _, _| while rx.is_empty() {},
        |_, done, _| while !done.load(SeqCst) {},
        |_, _, writer| while !writer.is_finished() {},
        |_, done, _| {
            while !done.load(SeqCst) {
                thread::sleep(Duration::from_millis(1));
            }
        },
        |_, _, _| {
            let end = time::now() + Duration::from_secs(1);
            while time::now() < end {}
        },
    ];
    for spin in spins {
        let search = explorer().up_to(0).explore(move |_| {
            let ((tx, rx), done) = (bounded(1), Arc::new(AtomicBool::new(false)));
            let theirs = Arc::clone(&done);
            let writer = thread::spawn(move || {
                thread::sleep(Duration::from_millis(50));
                tx.send_one(1).unwrap();
                theirs.store(true, SeqCst);
            });
            spin(&rx, &done, &writer);
        });
        search.unwrap();
    }
}

#[test]
fn a_source_that_runs_until_it_is_told_to_stop_is_told() {
    let search = explorer().up_to(0).explore(|_| {
        let (tx, rx) = unbounded();
        let source = thread::spawn(move || (0..).try_for_each(|row: u64| tx.send_one(row)));
        thread::sleep(Duration::from_millis(10));
        drop(rx);
        source.join().unwrap().unwrap_err();
    });
    search.unwrap();
}

#[test]
fn a_run_that_ends_only_once_it_is_fair_does_not_lengthen_the_next() {
    let search = explorer().up_to(8).explore(|_| {
        let (tx, rx) = bounded(1);
        let theirs = rx.clone();
        thread::spawn(move || (0..).try_for_each(|row: u64| tx.send_one(row)));
        thread::spawn(move || theirs.iter().count());
        rx.recv().unwrap();
    });
    assert_eq!(search.unwrap().rows(), 8);
}

#[test]
fn a_thread_that_ticks_for_ever_is_no_hang_and_costs_no_reach() {
    let search = explorer().up_to(5_000).explore(|rows| {
        thread::spawn(|| {
            loop {
                thread::sleep(Duration::from_secs(1))
            }
        });
        let (tx, rx) = unbounded();
        (0..rows).for_each(|row| tx.send_one(row).unwrap());
        assert_eq!(rx.len() as u64, rows);
    });
    assert_eq!(search.unwrap().rows(), 5_000);
}

#[test]
fn a_thread_that_is_left_waiting_for_work_is_no_hang_but_one_that_is_stuck_is() {
    hangs_from(11, |rows, cured| {
        let (tx, rx) = bounded(10);
        let idle = tx.clone();
        thread::spawn(move || (0..rows).try_for_each(|row| tx.send_one(row)));
        future::spawn(async move {
            while cured && rx.recv_async().await.is_ok() {}
            idle.closed().await;
        });
    });
}

#[test]
fn a_lost_notification_is_found() {
    hangs_from(0, |_, cured| {
        let shared = Arc::new((Mutex::new(false), Condvar::new()));
        let theirs = Arc::clone(&shared);
        thread::spawn(move || {
            *theirs.0.lock().unwrap() = true;
            theirs.1.notify_one();
        });
        if !*shared.0.lock().unwrap() {
            let ready = shared.0.lock().unwrap();
            drop(if cured {
                shared.1.wait_while(ready, |ready| !*ready)
            } else {
                shared.1.wait(ready)
            });
        }
    });
}

#[test]
fn a_panic_that_is_caught_is_nobody_elses() {
    passes(|rows| {
        let ((tx, rx), (spare, _spare_rx)) = (bounded(4), bounded::<u8>(1));
        let writer = thread::spawn(move || (0..rows).try_for_each(|row| tx.send_one(row)));
        std::panic::catch_unwind(|| spare.send_one(1).map(move |()| panic!("{spare:?}")))
            .unwrap_err();
        assert_eq!(rx.into_reader().count() as u64, rows);
        writer.join().unwrap().unwrap();
    });
}

#[test]
fn a_destructor_that_waits_in_a_panic_does_not_stop_the_explorer() {
    struct Pool(Option<thread::JoinHandle<()>>);
    impl Drop for Pool {
        fn drop(&mut self) {
            self.0.take().unwrap().join().unwrap();
        }
    }
    let found = hang(|rows| {
        let (_jobs, rx) = bounded::<u8>(1);
        let _pool = (rows > 20).then(|| Pool(Some(thread::spawn(move || drop(rx.recv())))));
        assert!(rows <= 20, "too many");
    });
    assert_says(
        found,
        &[
            "it hangs with 21 rows",
            "`main` had panicked at",
            "too many",
        ],
    );
}

#[test]
fn idle_workers_that_share_a_receiver_under_a_lock_are_no_hang() {
    passes(|rows| {
        let (jobs, rx) = bounded(4);
        let shared = Arc::new(Mutex::new(rx));
        for rx in vec![shared; 3] {
            thread::spawn(move || while rx.lock().unwrap().recv().is_ok() {});
        }
        (0..rows).for_each(|row| jobs.send_one(row).unwrap());
        std::mem::forget(jobs);
    });
}

#[test]
fn threads_left_waiting_for_each_others_locks_at_one_line_are_a_hang() {
    let found = hang(|_| {
        let locks = Arc::new([Mutex::new(()), Mutex::new(())]);
        for (order, locks) in [([0, 1], Arc::clone(&locks)), ([1, 0], locks)] {
            thread::spawn(move || drop(order.map(|index| locks[index].lock())));
        }
    });
    assert_eq!(found.cause(), Cause::Deadlock);
}

#[test]
fn a_long_sleep_ends_beside_a_quick_poller_and_hides_no_hang() {
    let program = |rows| {
        let ((start, started), (tx, _unread)) = (bounded(1), bounded(1));
        let poller = thread::spawn(move || {
            while started.try_recv().is_err() {
                thread::sleep(Duration::from_millis(1));
            }
            (0..rows).for_each(|row| tx.send_one(row).unwrap());
        });
        thread::sleep(Duration::from_secs(900));
        start.send_one(()).unwrap();
        poller.join().unwrap();
    };
    // These runs are expected to be long, so they are not yet fair as the sleep ends.
    let run = |rows: u64| {
        explorer()
            .replay(format!("{rows}:0:1000000"))
            .explore(program)
    };
    run(1).unwrap();
    assert_eq!(run(2).unwrap_err().cause(), Cause::Deadlock);
}
