//! What a failure says, and that it can be had again.

use std::process::Command;

use forebay::{Builder, Options, bounded};
use forebay_explore::sync::{Barrier, Condvar, Mutex, RwLock, mpsc};
use forebay_explore::{Cause, assert_finishes, assert_schedule_finishes, future, thread};

use crate::programs::PROGRAMS;
use crate::{assert_says, explorer, hang, panic_of};

/// The place of the line that ends in this comment.
fn at(mark: &str) -> String {
    let mut lines = include_str!("reports.rs").lines();
    let index = lines
        .position(|line| line.ends_with(&format!("// {mark}")))
        .unwrap();
    format!("{}:{}", file!(), index + 1)
}

fn report(rows: u64) {
    let (priced, priced_rx) = bounded(1_000);
    let (total, total_rx) = bounded(1);
    let price = thread::spawn(move || {
        let mut priced = priced.into_writer();
        (0..rows).for_each(|row| priced.push(row).unwrap());
        priced.finish().unwrap(); // finish
        total.send_one(rows).unwrap();
    });
    total_rx.recv().unwrap(); // total
    priced_rx.iter().for_each(drop);
    price.join().unwrap();
}

#[test]
fn it_names_each_thread_its_line_and_its_queue() {
    let text = panic_of(|| assert_finishes(report));
    let (lines, replay) = text.rsplit_once('\n').unwrap();
    let (total, finish) = (at("total"), at("finish"));
    let expected = format!(
        "it hangs with 1,001 rows
  `main` waits at {total} for rows from `total`, which is empty
  `price` waits at {finish} to send 1 row to `priced`, which holds 1,000 of 1,000 rows"
    );
    assert_eq!(lines, expected);
    assert!(
        replay.starts_with("to replay it: FOREBAY_REPLAY=1001:"),
        "{replay}"
    );
}

#[test]
fn it_covers_every_other_kind_of_wait() {
    let found = hang(|_| {
        let (lock, table, barrier) = (Mutex::new(()), RwLock::new(()), Barrier::new(2));
        let (ready, changed) = (Mutex::new(false), Condvar::new());
        let ((_asks, asked), (tell, _told)) = (mpsc::channel::<u8>(), mpsc::sync_channel(0));
        let _held = lock.lock(); // holds
        let _read = table.read(); // reads
        thread::scope(|scope| {
            let locker = scope.spawn(|| drop(lock.lock())); // lock
            scope.spawn(|| drop(table.write())); // write
            scope.spawn(|| drop(changed.wait(ready.lock().unwrap()))); // wait
            scope.spawn(|| barrier.wait()); // barrier
            scope.spawn(move || asked.recv()); // message
            scope.spawn(|| tell.send(1)); // room
            scope.spawn(|| thread::park()); // park
            scope.spawn(|| locker.join()); // join
        });
    });
    let waits = [
        (
            "lock",
            format!("for a lock that `main` took at {}", at("holds")),
        ),
        (
            "write",
            format!("for a lock that `main` took at {}", at("reads")),
        ),
        ("wait", "for a notification".into()),
        ("barrier", "for the other threads of a barrier".into()),
        ("message", "for a message from a channel".into()),
        ("room", "for room in a channel".into()),
        ("park", "to be unparked".into()),
        ("join", "for `locker` to end".into()),
    ];
    for (mark, what) in waits {
        assert_says(&found, &[&format!("waits at {} {what}", at(mark))]);
    }
    assert_says(
        &found,
        &[
            "for the threads of its scope to end",
            &format!("the thread from {}", at("park")),
        ],
    );
}

#[test]
fn a_task_is_told_with_all_that_it_awaits() {
    let found = hang(|_| {
        let (left, left_rx) = bounded::<u8>(1);
        let (right, _right_rx) = bounded(1);
        let relay = future::spawn(async move {
            right.send_one_async(1).await.unwrap();
            let receive = left_rx.recv_async(); // receive
            let send = right.send_one_async(2); // send
            futures_util::future::select(receive, send).await;
        });
        future::block_on(async {
            relay.await.unwrap(); // await
        });
        drop(left);
    });
    let parts = [
        format!("`main` waits at {} for `relay` to end", at("await")),
        format!(
            "`relay` waits at {} for rows from `left`, which is empty, or",
            at("receive")
        ),
        format!(
            "waits at {} to send 1 row to `right`, which holds 1 of 1 row",
            at("send")
        ),
    ];
    assert_says(found, &parts.each_ref().map(String::as_str));
}

#[test]
fn a_pool_shares_a_line_and_given_names_stay_text() {
    let found = hang(|_| {
        let (_tx, rx) = Builder::<u8>::new(Options::new())
            .name("jobs\n\x1b[2J")
            .build();
        let spawn = |rx: forebay::Receiver<u8>| {
            thread::Builder::new()
                .name("worker".into())
                .spawn(move || rx.recv())
        };
        let pool: Vec<_> = vec![rx; 100].into_iter().map(spawn).collect();
        pool.into_iter()
            .for_each(|worker| drop(worker.unwrap().join()));
    });
    assert_says(
        &found,
        &[
            "`worker` #1, like 99 more, waits at",
            r"from `jobs\n\u{1b}[2J`",
        ],
    );
    assert_eq!(found.to_string().lines().count(), 4);
}

fn race(rows: u64) {
    (PROGRAMS[2].run)(rows, 10, false);
}

#[test]
fn searches_side_by_side_give_one_report_and_leave_other_queues_alone() {
    let search =
        || std::thread::spawn(|| [hang(race), hang(report)].map(|found| found.to_string()));
    let searches = [search(), search(), search()];
    let (tx, rx) = bounded(2);
    let plain = std::thread::spawn(move || (0..10_000).try_for_each(|row| tx.send_one(row)));
    assert!(rx.into_reader().eq(0..10_000) && plain.join().unwrap().is_ok());
    let [first, second, third] = searches.map(|search| search.join().unwrap());
    assert!(
        first == second && first == third,
        "{first:?}\n{second:?}\n{third:?}"
    );
}

#[test]
fn a_replay_is_that_one_run() {
    let found = hang(race);
    let replay = explorer().replay(found.run());
    assert_eq!(
        replay.explore(race).unwrap_err().to_string(),
        found.to_string()
    );
    assert_eq!(
        replay
            .explore(|rows| (PROGRAMS[2].run)(rows, 10, true))
            .unwrap()
            .runs(),
        1
    );
    assert_says(
        panic_of(|| explorer().replay("1:x").explore(race)),
        &["\"1:x\" names no run"],
    );
}

#[test]
fn the_printed_line_replays_it() {
    let found = hang(race);
    if std::env::var_os("FOREBAY_REPLAY").is_some() {
        return println!("{found}\n{}", explorer().explore(|_| {}).unwrap());
    }
    let text = found.to_string();
    let (setting, test) = text
        .rsplit_once("it: ")
        .unwrap()
        .1
        .split_once(" cargo test ")
        .unwrap();
    let (variable, run) = setting.split_once('=').unwrap();
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again
        .args([test, "--nocapture"])
        .env(variable, run)
        .output()
        .unwrap();
    assert_says(
        String::from_utf8_lossy(&output.stdout),
        &[&text, "no hang in 1 run "],
    );
}

#[test]
fn a_panic_under_some_schedule_is_told_and_replayed() {
    let program = |rows| {
        let (tx, rx) = bounded(100);
        let writer = thread::spawn(move || (0..rows).try_for_each(|row| tx.try_send_one(row)));
        rx.iter().for_each(drop);
        assert!(writer.join().unwrap().is_ok(), "a row was shed"); // shed
    };
    let found = hang(program);
    assert_eq!((found.cause(), found.rows()), (Cause::Panic, 101));
    assert_says(
        &found,
        &[
            "it panics with 101 rows",
            &format!("`main` panics at {}: a row was shed", at("shed")),
        ],
    );
    assert_eq!(
        explorer()
            .replay(found.run())
            .explore(program)
            .unwrap_err()
            .to_string(),
        found.to_string()
    );
}

#[test]
fn bytes_choose_the_schedule() {
    let fails = |bytes: [u8; 4]| {
        std::panic::catch_unwind(|| assert_schedule_finishes(&bytes, || race(1))).is_err()
    };
    // All share their first two bytes, so the others make the difference.
    let all = (0..12).flat_map(|gap| (0..2).map(move |thread| [0, 0, gap, thread]));
    let (failing, passing): (Vec<_>, Vec<_>) = all.partition(|&bytes| fails(bytes));
    assert!(!failing.is_empty() && !passing.is_empty(), "{failing:?}");
    let text = panic_of(|| assert_schedule_finishes(&failing[0], || race(1)));
    assert_says(text, &["it hangs\n", "for a lock that `audit` took"]);
}
