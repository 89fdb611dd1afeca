//! Calls that never wait: order, the limit, `Full` and `Empty`, and the reuse of nodes.

use crate::harness::Op::*;
use crate::harness::Script;

#[test]
fn a_send_meets_a_receive() {
    Script::limit(1)
        .thread(&[TrySend("a")])
        .thread(&[TryRecv])
        .exhaustive()
        .sees(&["ok | a", "ok | empty | a empty"]);
}

#[test]
fn two_senders_race_for_the_last_room() {
    Script::limit(3)
        .before(&[TrySend("a")])
        .thread(&[TrySend("bb")])
        .thread(&[TrySend("c")])
        .sees(&["ok | full", "full | ok"]);
}

#[test]
fn two_receivers_race_for_the_last_buffer() {
    Script::limit(0)
        .before(&[TrySend("a"), TrySend("b"), TrySend("c")])
        .thread(&[TryRecv, TryRecv])
        .thread(&[TryRecv, TryRecv])
        .exhaustive()
        .sees(&[
            "a b | c empty",
            "a c | b empty",
            "b empty | a c",
            "c empty | a b",
        ]);
}

#[test]
fn each_sender_keeps_its_order_while_the_arena_grows() {
    Script::limit(0)
        .thread(&[TrySend("a"), TrySend("b")])
        .thread(&[TrySend("c")])
        .sees(&[
            "* | * | a b c empty",
            "* | * | a c b empty",
            "* | * | c a b empty",
        ]);
}

#[test]
fn an_oversized_buffer_is_admitted_alone() {
    Script::limit(2)
        .before(&[TrySend("a")])
        .thread(&[TrySend("bbb")])
        .thread(&[TryRecv, TrySend("c")])
        .sees(&["ok | a full", "full | a ok"]);
}

/// Below its high-water mark, a sender may be admitted on an old reading of the head.
#[test]
fn the_limit_holds_after_an_oversized_buffer() {
    Script::limit(2)
        .before(&[TrySend("aaaaaaa"), TryRecv])
        .thread(&[TrySend("bb")])
        .thread(&[TrySend("c")])
        .sees(&["ok | full", "full | ok"]);
}

#[test]
fn full_and_empty_are_never_both_stale() {
    Script::limit(2)
        .before(&[TrySend("a")])
        .thread(&[TryRecv, TryRecv])
        .thread(&[TrySend("b"), TrySend("c")])
        .exhaustive()
        .sees(&["a empty | ok ok", "a b | ok full", "a b | ok ok"]);
}

#[test]
fn a_call_sees_the_calls_that_happened_before_it() {
    Script::limit(1)
        .before(&[TrySend("a")])
        .thread(&[TryRecv, Tell])
        .thread(&[Listen, TrySend("b")])
        .exhaustive()
        .sees(&["a | heard ok", "a | ok", "a | full"]);
}

#[test]
fn a_sender_sees_the_room_that_another_found() {
    Script::limit(2)
        .before(&[TrySend("aa")])
        .thread(&[TryRecv, TrySend("b")])
        .thread(&[TrySend("c"), Len])
        .stale_loads(4)
        .sees(&["a ok | ok 2", "a ok | ok 1", "a ok | full 2"]);
}

#[test]
fn and_the_room_that_one_found_on_its_way_to_wait() {
    Script::limit(2)
        .before(&[TrySend("a"), TrySend("b")])
        .thread(&[TryRecv, TryRecv, Send("c")])
        .thread(&[TrySend("d"), Len])
        .stale_loads(3)
        .sees(&["a b ok | ok 1", "a b ok | full 2"]);
}

#[test]
fn a_sender_on_its_way_to_wait_sees_the_receive_that_made_its_room() {
    Script::limit(2)
        .before(&[TrySend("a"), TrySend("b")])
        .thread(&[TryRecv])
        .thread(&[Send("c"), Len])
        .stale_loads(3)
        .sees(&["a | ok 2"]);
}

#[test]
fn a_late_receiver_meets_recycled_nodes() {
    Script::limit(1)
        .before(&[TrySend("a")])
        .thread(&[TryRecv])
        .thread(&[TryRecv, TrySend("b"), TryRecv, TrySend("c")])
        .sees(&[
            "a | empty ok b ok",
            "b | a ok empty ok",
            "c | a ok b ok",
            "empty | a ok b ok",
        ]);
}

#[test]
fn a_late_sender_meets_recycled_nodes() {
    Script::limit(1)
        .before(&[TrySend("a")])
        .thread(&[TrySend("x")])
        .thread(&[TryRecv, TrySend("b"), TryRecv, TrySend("c")])
        .sees(&["ok | a full x ok", "ok | a ok b full", "full | a ok b ok"]);
}

#[test]
fn a_late_sender_claims_a_node_that_has_had_a_whole_life_meanwhile() {
    Script::limit(0)
        .thread(&[TrySend("x")])
        .thread(&[TrySend("a"), TryRecv, TrySend("b"), TryRecv])
        .sees(&["ok | ok a ok b | x empty", "ok | ok x ok a"]);
}

#[test]
fn a_length_is_taken_while_nodes_are_recycled() {
    Script::limit(3)
        .before(&[TrySend("aa")])
        .thread(&[Len])
        .thread(&[TryRecv, TrySend("bbb"), TryRecv, TrySend("c")])
        .deep()
        .sees(&["0", "1", "2", "3"]);
}

#[test]
fn two_senders_and_two_receivers() {
    Script::limit(2)
        .before(&[TrySend("a")])
        .thread(&[TrySend("b")])
        .thread(&[TrySend("c")])
        .thread(&[TryRecv])
        .thread(&[TryRecv])
        .sees(&[
            "ok | full",
            "full | ok",
            "ok | ok | a | c",
            "ok | ok | b | a",
            "* | * | a | empty",
        ]);
}

/// With no bound on stale loads, a retry that need not see more than the last would never end.
#[test]
fn a_retry_after_a_recycled_node_gets_further() {
    Script::limit(1)
        .before(&[TrySend("a")])
        .thread(&[TryRecv])
        .thread(&[TryRecv, TrySend("b")])
        .exhaustive()
        .sees(&["a | empty ok", "b | a ok", "empty | a ok"]);
}

/// A send that loses its link to a close leaves the node's word as it was.
#[test]
fn a_node_is_claimed_after_a_send_has_given_it_back() {
    Script::limit(0)
        .thread(&[TrySend("a")])
        .thread(&[TrySend("b")])
        .thread(&[Close])
        .stale_loads(1)
        .sees(&["closed | closed"]);
}

#[test]
fn a_node_is_reused_by_a_thread_that_did_not_free_it() {
    Script::limit(0)
        .before(&[TrySend("a")])
        .thread(&[TrySend("b")])
        .thread(&[TryRecv, TrySend("c")])
        .sees(&["ok | a ok | b c empty", "ok | a ok | c b empty"]);
}
