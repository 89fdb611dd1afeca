//! Closing and dropping, in a race with each other call.

use crate::harness::Op::*;
use crate::harness::Script;

#[test]
fn a_close_meets_a_send_and_a_receive() {
    Script::limit(1)
        .thread(&[TrySend("a")])
        .thread(&[Close, TryRecv])
        .exhaustive()
        .sees(&["ok | ok a | end", "closed | ok end"]);
}

#[test]
fn one_of_two_closes_wins() {
    Script::limit(1)
        .thread(&[Close, TrySend("a")])
        .thread(&[Close, TryRecv])
        .exhaustive()
        .sees(&["ok closed | closed end", "closed closed | ok end"]);
}

#[test]
fn a_close_wakes_a_sender() {
    Script::limit(1)
        .before(&[Send("a")])
        .thread(&[Send("b")])
        .thread(&[Close])
        .sees(&["z closed | ok | a end", "closed | ok | a end"]);
}

#[test]
fn a_close_wakes_every_receiver() {
    Script::limit(1)
        .sleeper(&[Recv])
        .thread(&[Recv])
        .thread(&[Close])
        .sees(&["z end | z end", "z end | end"]);
}

#[test]
fn receivers_drain_before_they_learn_of_the_end() {
    Script::limit(1)
        .thread(&[Recv, Recv])
        .thread(&[Send("a"), DropSender])
        .sees(&["z a z end", "a end", "z a end"]);
}

#[test]
fn only_the_last_sender_to_go_closes() {
    Script::limit(0)
        .thread(&[TrySend("a"), DropSender])
        .thread(&[DropSender])
        .thread(&[TryRecv, TryRecv])
        .sees(&["* | * | a end", "* | * | a empty", "* | * | empty a"]);
}

#[test]
fn the_last_receiver_wakes_a_sender_and_drops_the_rows() {
    Script::limit(2)
        .before(&[Send("a")])
        .thread(&[Send("b"), Send("c")])
        .thread(&[DropReceiver])
        .sees(&["ok z closed", "closed closed"]);
}

#[test]
fn only_the_last_receiver_to_go_drops_the_rows() {
    Script::limit(2)
        .before(&[Send("a"), Send("b")])
        .thread(&[TryRecv, DropReceiver])
        .thread(&[DropReceiver])
        .exhaustive()
        .sees(&["a ok | ok"]);
}

#[test]
fn a_send_meets_the_drop_of_both_ends() {
    Script::limit(1)
        .thread(&[TrySend("a"), DropSender])
        .thread(&[DropReceiver])
        .exhaustive()
        .sees(&["ok ok", "closed ok"]);
}

#[test]
fn a_close_meets_a_timed_send() {
    Script::limit(1)
        .before(&[Send("a")])
        .thread(&[SendTimeout("b")])
        .thread(&[DropReceiver])
        .sees(&["z full", "z closed", "closed"]);
}

#[test]
fn a_close_meets_a_timed_receive() {
    Script::limit(1)
        .thread(&[RecvTimeout])
        .thread(&[Send("a"), DropSender])
        .sees(&["z empty | * | a end", "z a | * | end"]);
}

#[test]
fn a_close_meets_a_block() {
    Script::limit(0)
        .before(&[Send("a")])
        .thread(&[RecvBlock(2)])
        .thread(&[TryRecv, Close])
        .sees(&["a empty | empty ok", "end | a ok", "z end | a ok"]);
}

#[test]
fn the_drop_of_the_rows_meets_a_length() {
    Script::limit(1)
        .before(&[Send("a")])
        .thread(&[Len])
        .thread(&[DropReceiver])
        .exhaustive()
        .sees(&["0", "1"]);
}

#[test]
fn a_clone_keeps_the_queue_open() {
    Script::limit(1)
        .thread(&[ReplaceSender, DropSender])
        .thread(&[TrySend("a"), DropSender, TryRecv, TryRecv])
        .exhaustive()
        .sees(&["ok | ok ok a end", "ok | ok ok a empty"]);
}

#[test]
fn a_close_finds_a_receiver_behind_an_old_mark() {
    Script::limit(1)
        .before(&[RecvCancelled])
        .thread(&[Recv])
        .thread(&[Close])
        .sees(&["z end", "end"]);
}

#[test]
fn a_close_finds_a_sender_behind_an_old_mark() {
    Script::limit(1)
        .before(&[Send("a"), SendCancelled("b")])
        .thread(&[Send("c")])
        .thread(&[Close])
        .sees(&["z closed", "closed"]);
}
