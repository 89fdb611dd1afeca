//! It finds the size, and raises no false alarm.

use forebay::bounded;
use forebay_explore::sync::atomic::{AtomicBool, Ordering::SeqCst};
use forebay_explore::sync::{Arc, Mutex};
use forebay_explore::{Explorer, thread};

use crate::programs::PROGRAMS;
use crate::{assert_says, explorer, hang, hangs_from};

#[test]
fn each_program_hangs_within_twice_its_least_size_and_no_cured_one_does() {
    for program in &PROGRAMS {
        println!("{}", program.name);
        let run = |rows, cured| (program.run)(rows, 200, cured);
        match (program.least)(200) {
            Some(least) => drop(hangs_from(least, run)),
            None => drop(explorer().explore(move |rows| run(rows, false)).unwrap()),
        }
    }
}

#[test]
#[ignore = "it searches for as long as a user's test does"]
fn the_same_holds_at_productions_limits() {
    for program in &PROGRAMS {
        let find = |cured| {
            forebay_explore::find_hang(move |rows| (program.run)(rows, program.limit, cured))
        };
        assert!(find(true).is_none(), "{}", program.name);
        match ((program.least)(program.limit), find(false)) {
            (Some(least), Some(found)) => {
                assert!((least..=2 * least).contains(&found.rows()), "{found}")
            }
            (least, found) => assert!(least.is_none() && found.is_none(), "{}", program.name),
        }
    }
}

#[test]
fn the_size_is_exact_where_one_row_too_many_hangs() {
    assert_eq!(
        hang(|rows| (PROGRAMS[0].run)(rows, 100_000, false)).rows(),
        100_001
    );
}

#[test]
fn a_drift_is_followed_far_beyond_the_sizes_that_are_tried_on_spec() {
    let drift = |rows, cured| (PROGRAMS[5].run)(rows, 2_000, cured);
    let explorer = Explorer::new().effort(0.01);
    let least = (PROGRAMS[5].least)(2_000).unwrap();
    let hangs_with = |rows| {
        let replay = explorer.clone().replay(format!("{rows}:0:{rows}"));
        replay.explore(move |rows| drift(rows, false)).is_err()
    };
    assert!(hangs_with(least) && !hangs_with(least - 1));
    let on_spec = explorer
        .explore(move |rows| drift(rows, true))
        .unwrap()
        .rows();
    let found = explorer
        .explore(move |rows| drift(rows, false))
        .unwrap_err()
        .rows();
    assert!(
        on_spec < 40_000 && (least..=2 * least).contains(&found),
        "{on_spec}, {found}"
    );
}

#[test]
fn a_hang_that_is_out_of_reach_is_a_hint_and_no_failure() {
    let limit = 1_000_000_000_000;
    let tried = explorer()
        .explore(move |rows| (PROGRAMS[0].run)(rows, limit, false))
        .unwrap();
    assert!(
        tried.suspect().unwrap().abs_diff(limit) < limit / 100,
        "{tried}"
    );
    assert_says(
        &tried,
        &["no hang in ", "was never full", "may pass a limit near"],
    );
    assert!(!tried.to_string().contains("prove"));
}

#[test]
fn an_empty_input_is_a_size() {
    hangs_from(0, |rows, cured| {
        let (tx, rx) = bounded(10);
        (0..rows.min(1)).for_each(|row| tx.send_one(row).unwrap());
        let _kept = (!cured).then_some(tx);
        let _ = rx.recv();
    });
}

#[test]
fn a_race_that_only_a_full_queue_opens_is_found() {
    hangs_from(501, |rows, cured| {
        let (tx, rx) = bounded(500);
        let locks = Arc::new([Mutex::new(()), Mutex::new(())]);
        let theirs = Arc::clone(&locks);
        let reader = thread::spawn(move || {
            rx.iter()
                .for_each(|_| drop((theirs[0].lock(), theirs[1].lock())));
        });
        for row in 0..rows {
            if tx.try_send_one(row).is_err() {
                drop((
                    locks[usize::from(!cured)].lock(),
                    locks[usize::from(cured)].lock(),
                ));
            }
        }
        drop(tx);
        reader.join().unwrap();
    });
}

#[test]
fn a_reader_that_leaves_early_hangs_its_writer_only_if_it_is_starved() {
    hangs_from(301, |rows, cured| {
        let (tx, rx) = bounded(300);
        let has_begun = Arc::new(AtomicBool::new(false));
        let theirs = Arc::clone(&has_begun);
        let writer = thread::spawn(move || {
            theirs.store(true, SeqCst);
            (0..rows).try_for_each(|row| tx.send_one(row))
        });
        if cured || has_begun.load(SeqCst) {
            rx.iter().for_each(drop);
        }
        writer.join().unwrap().unwrap();
    });
}

#[test]
#[ignore = "it spawns ten thousand threads"]
fn a_thread_for_each_row_stops_the_sizes_and_not_the_process() {
    let tried = Explorer::new().effort(0.001).explore(|rows| {
        for _ in 0..if rows < 3 { 1 } else { 20_000 } {
            thread::Builder::new()
                .stack_size(1 << 16)
                .spawn(thread::park)
                .unwrap();
        }
    });
    assert_says(
        tried.unwrap(),
        &["up to 2 rows", "more threads than can be explored"],
    );
}

#[test]
fn a_writer_that_is_told_to_stop_too_late_is_found_though_most_runs_are_short() {
    use forebay_explore::sync::atomic::{AtomicBool, Ordering::SeqCst};

    let program = |rows, cured: bool| {
        let ((tx, rx), stop) = (bounded(12_000), AtomicBool::new(false));
        thread::scope(|scope| {
            let wanted = (0..=rows).take_while(|_| !stop.load(SeqCst));
            scope.spawn(move || wanted.for_each(|row| tx.send_one(row).unwrap()));
            rx.recv().unwrap();
            stop.store(true, SeqCst);
            cured.then(|| rx.iter().count());
        });
    };
    assert_eq!(hang(move |rows| program(rows, false)).rows(), 12_001);
    let tried = explorer().explore(move |rows| program(rows, true));
    assert!((12_001..1_000_000).contains(&tried.unwrap().rows()));
}

#[test]
#[ignore = "it spawns twelve thousand tasks"]
fn a_task_for_each_row_is_run_under_a_schedule_that_ends_them_early() {
    let found = forebay_explore::find_hang(|rows| {
        let (tx, _unread) = bounded(12_000);
        let spawn = |row| {
            let tx = tx.clone();
            forebay_explore::future::spawn(async move { tx.send_one_async(row).await.unwrap() })
        };
        for task in Vec::from_iter((0..rows).map(spawn)) {
            forebay_explore::future::block_on(task).unwrap();
        }
    });
    assert_eq!(found.unwrap().rows(), 12_001);
}
