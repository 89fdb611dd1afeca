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
