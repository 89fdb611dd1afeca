//! Senders that wait in a fair queue's line.

use std::pin::pin;
use std::task::{Context, Waker};

use forebay::{Options, queue};

use super::writers::read_all;
use crate::harness::Op::*;
use crate::harness::{Depth, Script, check, race};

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

/// Two dropped writers may pass the limit, so a third takes its row out of the line.
#[test]
fn no_close_is_clean_over_a_row_that_a_dropped_writer_takes_back() {
    // The fault takes two preemptions and no stale load, and loom would take minutes over that.
    let depth = match crate::CHECKER {
        "steps" => Depth::Deep,
        _ => Depth::Long,
    };
    check(3, depth, &["x 1 2 end", "x 1 c abandoned"], || {
        let (sender, receiver) = queue(Options::new().buffer_len(1).limit(1).fair(true));
        sender.send_one('x').unwrap();
        let [first, second] = ['1', '2'].map(|row| {
            let mut writer = sender.clone().into_writer();
            writer.try_push(row).unwrap();
            let context = &mut Context::from_waker(Waker::noop());
            assert!(pin!(writer.flush_async()).poll(context).is_pending());
            writer
        });
        let later = sender.clone();
        let drop_two = move || {
            drop(first);
            let _ = later.into_writer().try_push('c');
        };
        race![_ = sender.close(), drop_two(), drop(second)];
        let seen = read_all(&receiver);
        assert!(seen.ends_with("abandoned") || seen == "x 1 2 end", "{seen}");
        seen
    });
}
