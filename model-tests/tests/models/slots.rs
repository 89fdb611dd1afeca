//! The sleepers' slots without a queue around them. Through a queue, these races take three threads
//! and millions of executions.

use std::rc::Rc;
use std::task::Waker;

use forebay::slots::{Sleeper, Sleepers, Ticket, Wake};

use crate::harness::{Depth, check, race};

fn arm(sleepers: &Sleepers) -> Ticket {
    let ticket = sleepers.arm(Sleeper::Task(Waker::noop().clone()), Wake::InTurn);
    ticket.ok().expect("a free slot")
}

/// With one sleeper armed, races `waker` against `owner`, which has that sleeper's ticket.
fn with_a_sleeper(
    waker: fn(&Sleepers),
    owner: fn(&Sleepers, Ticket) -> bool,
    afterwards: fn(&Sleepers, bool),
) {
    check(2, Depth::Exhaustive, &["true", "false"], move || {
        let sleepers = Rc::new(Sleepers::new());
        let (ticket, left, right) = (arm(&sleepers), sleepers.clone(), sleepers.clone());
        let woken = race![(waker(&left), false).1, owner(&right, ticket)][1];
        afterwards(&sleepers, woken);
        woken.to_string()
    });
}

fn arm_another_and_wake_one(sleepers: &Sleepers) {
    arm(sleepers);
    sleepers.wake(1);
}

#[test]
fn a_woken_sleeper_sees_those_that_its_waker_saw() {
    with_a_sleeper(
        arm_another_and_wake_one,
        |sleepers, ticket| {
            let woken = sleepers.disarm(ticket);
            assert!(!woken || sleepers.any_in_turn(), "it would not relay");
            woken
        },
        |_, _| {},
    );
}

#[test]
fn a_wake_up_passes_over_a_sleeper_that_leaves() {
    with_a_sleeper(
        arm_another_and_wake_one,
        Sleepers::disarm,
        |sleepers, woken| assert!(sleepers.any_in_turn() == woken, "not one was woken"),
    );
}

#[test]
fn an_old_ticket_leaves_the_next_sleeper_alone() {
    with_a_sleeper(
        |sleepers| {
            sleepers.wake(1);
            arm(sleepers);
        },
        Sleepers::disarm,
        |sleepers, _| assert!(sleepers.any_in_turn(), "the next sleeper is gone"),
    );
}

#[test]
fn a_slot_is_reused_as_soon_as_it_is_free() {
    with_a_sleeper(
        |sleepers| sleepers.wake(1),
        |sleepers, ticket| {
            let next = arm(sleepers);
            assert!(sleepers.is_armed(next), "one wake-up reached two");
            sleepers.disarm(ticket)
        },
        |_, _| {},
    );
}

#[test]
fn a_slot_that_was_left_is_free_again() {
    check(1, Depth::Exhaustive, &["free"], || {
        let sleepers = Sleepers::new();
        (0..8).for_each(|_| assert!(!sleepers.disarm(arm(&sleepers))));
        "free".into()
    });
}
