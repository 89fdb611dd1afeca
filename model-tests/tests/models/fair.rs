//! Senders that wait in a fair queue's line.

use crate::harness::Op::*;
use crate::harness::Script;

#[test]
fn a_sender_in_line_is_woken_when_its_buffer_is_in() {
    Script::limit(1)
        .fair()
        .before(&[Send("a")])
        .thread(&[Send("b")])
        .thread(&[Recv])
        .sees(&["z ok | a | b empty", "ok | a | b empty"]);
}

#[test]
fn rows_in_line_go_to_a_receiver_or_back_to_their_sender() {
    Script::limit(1)
        .fair()
        .before(&[Send("a")])
        .thread(&[SendTimeout("b")])
        .thread(&[Recv, TryRecv])
        .stale_loads(0)
        .sees(&["z full | a empty | empty", "ok | a b | empty"]);
}

#[test]
fn the_last_receiver_leaves_a_waiting_sender_its_rows() {
    Script::limit(1)
        .fair()
        .before(&[Send("a")])
        .thread(&[SendAsync("b")])
        .thread(&[DropReceiver])
        .sees(&["z closed", "closed"]);
}

#[test]
fn a_cancelled_task_has_its_rows_back_unless_a_receiver_has_them() {
    Script::limit(1)
        .fair()
        .before(&[Send("a")])
        .thread(&[SendCancelled("b")])
        .thread(&[Recv, TryRecv])
        .stale_loads(0)
        .sees(&["full | a empty | empty", "ok | a b | empty"]);
}

#[test]
fn a_place_that_is_given_up_lets_the_next_sender_in() {
    Script::limit(2)
        .fair()
        .before(&[Send("a")])
        .thread(&[SendCancelled("bb")])
        .thread(&[Send("c")])
        .stale_loads(0)
        .sees(&["full | z ok | a c empty", "full | ok | a c empty"]);
}

#[test]
fn a_receiver_that_passes_such_a_place_leaves_the_limit_as_it_was() {
    Script::limit(2)
        .fair()
        .before(&[Send("a"), SendCancelled("bb"), Send("c")])
        .thread(&[Recv, Recv])
        .thread(&[Send("dd")])
        .stale_loads(0)
        .sees(&["a c | z ok | d empty", "a c | ok | d empty"]);
}

#[test]
fn a_reserved_place_is_filled_or_passed_but_not_both() {
    Script::limit(1)
        .fair()
        .before(&[Send("a")])
        .thread(&[SendOneAsync("b")])
        .thread(&[Recv, TryRecv])
        .stale_loads(0)
        .sees(&["z ok | a empty | b empty", "z ok | a b | empty"]);
}

#[test]
fn a_row_that_goes_with_its_future_is_never_received() {
    Script::limit(1)
        .fair()
        .before(&[Send("a")])
        .thread(&[SendOneCancelled("b")])
        .thread(&[Recv, TryRecv])
        .stale_loads(0)
        .sees(&["full | a empty | empty", "ok | a b | empty"]);
}
