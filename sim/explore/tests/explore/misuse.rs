//! A program that cannot be explored is refused with the reason, and is never said to hang.

use std::sync::OnceLock;
use std::time::Duration;

use forebay::{Sender, bounded, unbounded};
use forebay_explore::sync::Mutex;
use forebay_explore::thread;

use crate::{assert_says, explorer, hang, panic_of, passes};

#[test]
fn a_thread_of_stds() {
    let text = panic_of(|| {
        explorer().explore(|_| {
            let (tx, rx) = bounded(1);
            let tx = std::thread::spawn(move || tx.send_one(1).map(|()| tx)).join();
            drop((rx.recv(), rx.recv(), tx));
        })
    });
    assert_says(
        text,
        &["cannot be explored", "take `thread` from `forebay_explore`"],
    );
}

#[test]
fn a_wait_that_the_explorer_cannot_see() {
    let (release, released) = std::sync::mpsc::channel::<()>();
    let released = std::sync::Mutex::new(released);
    let explorer = explorer().up_to(0).longest_step(Duration::from_millis(20));
    let text = panic_of(|| explorer.explore(move |_| _ = released.lock().unwrap().recv()));
    drop(release);
    assert_says(text, &["cannot be explored", "taken no step"]);
}

#[test]
fn a_queue_that_is_kept_between_runs() {
    static LOG: OnceLock<Sender<u64>> = OnceLock::new();
    let log = |rows| drop(LOG.get_or_init(|| unbounded().0).send_one(rows));
    assert_says(
        panic_of(|| explorer().explore(log)),
        &["a queue has outlived the run that made it"],
    );
}

#[test]
fn a_static_lock_that_a_hang_leaves_held() {
    static LOCK: Mutex<()> = Mutex::new(());
    let program = |rows| {
        let _held = LOCK.lock();
        (rows >= 30).then(thread::park);
    };
    assert!(hang(program).rows() >= 30);
    assert_says(
        panic_of(|| explorer().explore(program)),
        &["a lock is held by another run"],
    );
}

#[test]
fn a_queue_from_outside_keeps_the_systems_threads_and_time() {
    let (log, lines) = bounded(1);
    let (_never, silent) = bounded::<u8>(1);
    let reader = std::thread::spawn(move || lines.into_reader().max());
    passes(move |rows| {
        log.send_one(rows).unwrap();
        silent.recv_timeout(Duration::from_micros(10)).unwrap_err();
    });
    assert_eq!(reader.join().unwrap(), Some(300));
}

#[test]
fn its_threads_outside_a_run() {
    assert_says(
        panic_of(|| thread::spawn(|| {})),
        &["work only in a program that it is running"],
    );
}
