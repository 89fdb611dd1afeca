//! The long rings that a burst leaves behind are freed while other calls go on. Loom fails a model in which a
//! node's link is touched by a call that does not happen before the freeing.

use crate::harness::Op::{self, *};
use crate::harness::Script;

/// A model keeps rings of two and four nodes, so the sixth buffer goes to a long one.
const BURST: &[Op] = &[
    Send("1"),
    Send("2"),
    Send("3"),
    Send("4"),
    Send("5"),
    Send("6"),
];

/// The list is empty again, with its head and tail in the long ring.
fn after_a_burst() -> Script {
    Script::limit(0).before(BURST).before(&[Recv; 6])
}

/// The next push, once the head has followed, frees the long ring.
fn about_to_free() -> Script {
    after_a_burst().before(&[Send("a")])
}

#[test]
fn two_senders_enter_the_long_rings_together() {
    Script::limit(0)
        .before(&BURST[..5])
        .thread(&[TrySend("a")])
        .thread(&[TrySend("b")])
        .shallow()
        .sees(&[
            "ok | ok | 1 2 3 4 5 a b empty",
            "ok | ok | 1 2 3 4 5 b a empty",
        ]);
}

#[test]
fn a_receive_that_leaves_them_is_over_before_they_are_freed() {
    about_to_free()
        .thread(&[TryRecv])
        .thread(&[TrySend("b")])
        .sees(&["a | ok | b empty"]);
}

#[test]
fn a_late_look_at_them_holds_up_the_freeing() {
    about_to_free()
        .thread(&[Len])
        .thread(&[TryRecv, TrySend("b")])
        .stale_loads(3)
        .sees(&["* | a ok | b empty"]);
}

#[test]
fn so_does_a_late_sender() {
    after_a_burst()
        .thread(&[TrySend("a")])
        .thread(&[TrySend("b"), TryRecv, TrySend("c")])
        .shallow()
        .sees(&["ok | ok b ok", "ok | ok a ok"]);
}

#[test]
fn a_second_burst_meets_the_freeing() {
    about_to_free()
        .before(&[Recv])
        .thread(&[TrySend("b")])
        .thread(BURST)
        .long()
        .sees(&["ok | ok ok ok ok ok ok"]);
}

#[test]
fn a_place_from_before_the_freeing_is_not_followed_into_the_next_burst() {
    for late in [TryRecv, Len, TrySend("c")] {
        about_to_free()
            .thread(&[late])
            .thread(&[&[TryRecv, TrySend("b")], BURST].concat())
            .only_stale_loads(3)
            .sees(&["* | a ok ok ok ok ok ok ok"]);
    }
}

/// The second freeing goes back to the first table, which the third burst then uses.
#[test]
fn a_table_that_another_thread_freed_is_seen_to_be_empty() {
    let drain = [TryRecv; 7];
    let calm = [TrySend("c"), TryRecv, TrySend("d"), TryRecv];
    about_to_free()
        .before(&[Recv])
        .thread(&[TrySend("b")])
        .thread(&[BURST, &drain, &calm, BURST].concat())
        .only_stale_loads(1)
        .sees(&["ok"]);
}
