//! Threads that sleep. A lost wake-up leaves one asleep for ever, which fails the model.

use crate::harness::Op::*;
use crate::harness::Script;

#[test]
fn a_send_wakes_a_receiver() {
    Script::limit(1)
        .thread(&[Send("a")])
        .thread(&[Recv])
        .exhaustive()
        .sees(&["ok | a", "ok | z a"]);
}

#[test]
fn a_receive_wakes_a_sender() {
    Script::limit(1)
        .before(&[Send("a")])
        .thread(&[Send("b")])
        .thread(&[Recv])
        .exhaustive()
        .sees(&["ok | a", "z ok | a"]);
}

#[test]
fn both_sides_sleep_in_turn() {
    Script::limit(1)
        .sleeper(&[Recv, Recv])
        .thread(&[Send("a"), Send("b")])
        .stale_loads(0)
        .sees(&["z a z b | ok z ok", "z a z b | ok ok"]);
}

#[test]
fn a_large_buffer_sleeps_again_until_it_fits() {
    Script::limit(2)
        .before(&[Send("a"), Send("b")])
        .thread(&[Send("cc")])
        .thread(&[Recv, Recv])
        .sees(&["z ok | a b", "ok | a b"]);
}

#[test]
fn room_reaches_the_sender_that_fits() {
    Script::limit(2)
        .before(&[Send("a"), Send("b")])
        .sleeper(&[Send("cc")])
        .sleeper(&[Send("d"), Close])
        .thread(&[Recv])
        .sees(&["z closed | z ok ok | a"]);
}

#[test]
fn room_for_two_wakes_two() {
    Script::limit(2)
        .before(&[Send("aa")])
        .sleeper(&[Send("b")])
        .sleeper(&[Send("c")])
        .thread(&[Recv])
        .sees(&["z ok | z ok | a | b c empty", "z ok | z ok | a | c b empty"]);
}

#[test]
fn two_buffers_wake_two_receivers() {
    Script::limit(0)
        .sleeper(&[Recv])
        .sleeper(&[Recv])
        .thread(&[Send("a"), Send("bb")])
        .sees(&["z a | z b", "z b | z a"]);
}

#[test]
fn a_receiver_that_was_robbed_sleeps_again() {
    Script::limit(0)
        .thread(&[Recv])
        .thread(&[Send("a"), TryRecv, Send("b")])
        .sees(&["z b | ok a ok", "z a | ok empty ok"]);
}

#[test]
fn a_timed_receive_ends_with_the_buffer_or_leaves_it() {
    Script::limit(1)
        .thread(&[RecvTimeout])
        .thread(&[Send("a")])
        .sees(&["a", "z a", "z empty | ok | a empty"]);
}

#[test]
fn a_timed_send_ends_with_room_or_keeps_its_rows() {
    Script::limit(1)
        .before(&[Send("a")])
        .thread(&[SendTimeout("b")])
        .thread(&[Recv])
        .exhaustive()
        .sees(&["ok", "z ok", "z full | a | empty"]);
}

#[test]
fn a_receiver_that_times_out_swallows_no_wake_up() {
    Script::limit(0)
        .sleeper(&[RecvTimeout, CloseIfServed])
        .sleeper(&[Recv])
        .thread(&[Send("a")])
        .sees(&["z empty | z a", "z a ok | z end"]);
}

#[test]
fn a_send_finds_a_receiver_behind_an_old_mark() {
    Script::limit(1)
        .before(&[RecvCancelled])
        .thread(&[Recv])
        .thread(&[Send("a")])
        .sees(&["z a", "a"]);
}

#[test]
fn a_receive_finds_a_sender_behind_an_old_mark() {
    Script::limit(1)
        .before(&[Send("a"), SendCancelled("b")])
        .thread(&[Send("c")])
        .thread(&[Recv])
        .sees(&["z ok | a", "ok | a"]);
}

#[test]
fn a_second_receiver_counts_on_the_mark_of_the_first() {
    for (op, outcomes) in [(Send("a"), ["z a", "a"]), (Close, ["z end", "end"])] {
        Script::limit(1)
            .before(&[RecvForgotten])
            .thread(&[Recv])
            .thread(&[op])
            .sees(&outcomes);
    }
}

#[test]
fn so_does_a_second_sender_and_each_receive_hands_it_on() {
    Script::limit(2)
        .before(&[Send("a"), Send("b"), SendForgotten("xx")])
        .thread(&[Send("cc")])
        .thread(&[Recv, Recv])
        .sees(&["z ok | a b", "ok | a b"]);
}

#[test]
fn a_sleeper_that_comes_as_the_mark_is_cleared_sets_it_again() {
    Script::limit(0)
        .before(&[RecvCancelled])
        .thread(&[Recv, Recv])
        .thread(&[Send("a"), Send("b")])
        .shallow()
        .sees(&["z a z b", "a z b"]);
}

#[test]
fn two_senders_and_two_receivers_all_wait() {
    Script::limit(1)
        .sleeper(&[Recv])
        .sleeper(&[Recv])
        .thread(&[Send("a")])
        .thread(&[Send("bb")])
        .sees(&[
            "z a | z b",
            "z b | z a",
            "* | * | z ok | ok",
            "* | * | ok | z ok",
        ]);
}
