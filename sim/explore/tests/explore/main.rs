//! The explorer, as users call it.

mod brink;
mod campaign;
mod clock;
mod endings;
mod generated;
mod manual;
mod misuse;
mod programs;
mod reports;
mod sizes;
mod whole_queue;
mod written;

// The benchmark gives some of these files another queue, and other threads.
use ::forebay;
use forebay_explore::{Explorer, Hang, choose, sync, thread};

/// The tests are built with little optimisation, so they search for a twentieth as long as a user's do.
fn explorer() -> Explorer {
    Explorer::new().effort(0.05)
}

#[track_caller]
fn hang(program: impl Fn(u64) + Send + Sync + 'static) -> Hang {
    explorer().explore(program).expect_err("it can hang")
}

#[track_caller]
fn passes(program: impl Fn(u64) + Send + Sync + 'static) {
    explorer().up_to(300).explore(program).unwrap();
}

/// `program` takes whether its cure is on.
#[track_caller]
fn hangs_from(least: u64, program: impl Fn(u64, bool) + Copy + Send + Sync + 'static) -> Hang {
    let found = hang(move |rows| program(rows, false));
    assert!(
        (least..=2 * least).contains(&found.rows()),
        "the least is {least}, but {found}"
    );
    explorer()
        .up_to(4 * least + 20)
        .explore(move |rows| program(rows, true))
        .unwrap();
    found
}

#[track_caller]
fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
fn panic_of<R>(call: impl FnOnce() -> R) -> String {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)).err();
    *panic.expect("it panics").downcast().unwrap()
}
