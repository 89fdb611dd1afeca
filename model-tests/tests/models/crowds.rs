//! Waiters for whom there is no slot. Leaked futures fill the three that a model has.

use crate::harness::Op::{self, *};
use crate::harness::Script;

const NO_SLOT_TO_RECEIVE: &[Op] = &[RecvForgotten; 3];
const NO_SLOT_TO_SEND: &[Op] = &[SendForgotten("x"); 3];

#[test]
fn a_send_meets_a_receiver_that_joins() {
    Script::limit(1)
        .before(NO_SLOT_TO_RECEIVE)
        .thread(&[Recv])
        .thread(&[Send("a")])
        .sees(&["z a", "a"]);
}

#[test]
fn each_of_two_buffers_reaches_one_of_the_crowd() {
    Script::limit(0)
        .before(NO_SLOT_TO_RECEIVE)
        .sleeper(&[RecvAsync])
        .sleeper(&[Recv])
        .thread(&[Send("a"), Send("b")])
        .shallow()
        .sees(&["z a | z b"]);
}

#[test]
fn the_room_of_one_buffer_serves_two_senders() {
    Script::limit(2)
        .before(&[Send("aa")])
        .before(NO_SLOT_TO_SEND)
        .sleeper(&[SendAsync("b")])
        .sleeper(&[Send("c")])
        .thread(&[Recv])
        .shallow()
        .sees(&["z ok | z ok | a"]);
}

#[test]
fn a_sender_that_fits_is_not_hidden_by_one_that_does_not() {
    Script::limit(2)
        .before(&[Send("a"), Send("b")])
        .before(NO_SLOT_TO_SEND)
        .before(&[SendForgotten("yy")])
        .thread(&[Send("c")])
        .thread(&[Recv])
        .stale_loads(0)
        .sees(&["z ok | a", "ok | a"]);
}

#[test]
fn a_waiter_that_is_cancelled_with_the_turn_passes_it_on() {
    // The light one is served first, and the heavy one does not fit beside it.
    Script::limit(2)
        .before(&[Send("aa")])
        .before(NO_SLOT_TO_SEND)
        .sleeper(&[Send("bb")])
        .thread(&[SendCancelled("c"), CloseIfServed])
        .thread(&[Recv])
        .sees(&["z ok | full"]);
}

#[test]
fn a_send_that_finds_the_lock_held_is_served_by_the_holder() {
    Script::limit(1)
        .before(NO_SLOT_TO_RECEIVE)
        .sleeper(&[Recv])
        .thread(&[RecvCancelled, CloseIfServed])
        .thread(&[TrySend("a")])
        .sees(&["z a | empty", "z end | a ok"]);
}

#[test]
fn a_sender_does_not_sleep_behind_a_forgotten_turn() {
    Script::limit(1)
        .before(NO_SLOT_TO_RECEIVE)
        .before(&[RecvForgotten, RecvForgotten])
        .sleeper(&[Recv])
        .thread(&[Send("a"), Send("b")])
        .shallow()
        .sees(&["z a"]);
}

#[test]
fn nor_does_a_task() {
    Script::limit(1)
        .before(NO_SLOT_TO_RECEIVE)
        .before(&[RecvForgotten, RecvForgotten])
        .sleeper(&[Recv])
        .thread(&[Send("a"), SendAsync("b")])
        .shallow()
        .sees(&["z a"]);
}

#[test]
fn a_try_in_vain_makes_up_for_a_forgotten_turn() {
    Script::limit(1)
        .before(NO_SLOT_TO_RECEIVE)
        .before(&[RecvForgotten])
        .sleeper(&[Recv])
        .thread(&[Send("a"), TrySend("b")])
        .sees(&["z a | ok full"]);
}

#[test]
fn a_close_wakes_the_whole_crowd() {
    Script::limit(1)
        .before(NO_SLOT_TO_RECEIVE)
        .before(&[RecvForgotten])
        .thread(&[Recv])
        .thread(&[Close])
        .sees(&["z end", "end"]);
}
