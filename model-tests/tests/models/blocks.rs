//! Blocks, which are several receives in one call.

use crate::harness::Op::{self, *};
use crate::harness::Script;

#[test]
fn a_block_waits_for_its_first_buffer_only() {
    Script::limit(0)
        .thread(&[RecvBlock(2)])
        .thread(&[Send("a"), Send("b")])
        .deep()
        .sees(&["z a empty", "z a b", "a b"]);
}

#[test]
fn a_block_leaves_the_buffer_that_does_not_fit() {
    Script::limit(0)
        .before(&[Send("a"), Send("b"), Send("cc"), Send("d")])
        .thread(&[RecvBlock(2)])
        .thread(&[TryRecv, TryRecv])
        .exhaustive()
        .sees(&["a b | c d", "a empty | b c", "a d | b c", "c | a b"]);
}

#[test]
fn a_block_weighs_the_next_buffer_while_others_come_and_go() {
    Script::limit(0)
        .before(&[Send("a"), Send("b")])
        .thread(&[RecvBlock(2)])
        .thread(&[TryRecv, Send("c"), Send("dd")])
        .sees(&["a b", "a c", "a empty", "b c"]);
}

#[test]
fn a_block_is_not_cut_short_by_the_weight_of_a_recycled_node() {
    Script::limit(0)
        // These two take the list into its ring of four.
        .before(&[Send("x"), Send("y"), Recv, Recv])
        .before(&[Send("a"), Send("b"), Send("c")])
        .thread(&[RecvBlock(2)])
        .thread(&[TryRecv, Send("d"), Send("e")])
        .shallow()
        .sees(&["a b", "a c"]);
}

#[test]
fn the_room_that_a_block_leaves_wakes_a_sender() {
    Script::limit(2)
        .before(&[Send("a"), Send("b")])
        .thread(&[Send("cc")])
        .thread(&[RecvBlock(2)])
        .sees(&["z ok | a b", "ok | a b"]);
}

/// A block takes its first two one by one. The others lie in a ring of four, and may go in one step.
const LONE_ROWS: &[Op] = &[
    SendOneAsync("1"),
    SendOneAsync("2"),
    SendOneAsync("a"),
    SendOneAsync("b"),
];

#[test]
fn lone_rows_go_to_a_block_or_to_another_receiver() {
    Script::limit(0)
        .before(LONE_ROWS)
        .thread(&[RecvBlock(4)])
        .thread(&[TryRecv, SendOneAsync("d"), Send("ee")])
        .sees(&["1 2 a b", "1 2 b d", "1 2 b empty"]);
}

#[test]
fn a_run_of_lone_rows_ends_before_a_buffer() {
    Script::limit(0)
        .before(&LONE_ROWS[..3])
        .thread(&[RecvBlock(4)])
        .thread(&[Send("bb")])
        .sees(&["1 2 a empty | ok | b empty"]);
}

#[test]
fn the_nodes_of_a_blocks_lone_rows_are_used_again() {
    Script::limit(0)
        .before(LONE_ROWS)
        .thread(&[RecvBlock(4)])
        .thread(&[SendOneAsync("d"), SendOneAsync("e"), SendOneAsync("f")])
        .shallow()
        .sees(&["1 2 a b | ok ok ok | d e f empty"]);
}

#[test]
fn the_room_that_its_lone_rows_leave_wakes_a_sender() {
    Script::limit(4)
        .before(LONE_ROWS)
        .thread(&[Send("cccc")])
        .thread(&[RecvBlock(4)])
        .sees(&["z ok | 1 2 a b", "ok | 1 2 a b"]);
}
