//! Waiters that take turns. In a model, three tasks that sleep are a crowd.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Waker};

use forebay::{Builder, Options};
use model_actor::poll_once;

use super::turns::Flag;
use crate::harness::Op::{self, *};
use crate::harness::{Depth, Script, check};

/// Under a limit of three, they fit only in an empty queue.
const HEAVY_CROWD: &[Op] = &[SendForgotten("yyy"); 3];

#[test]
fn the_room_of_one_buffer_serves_two_senders() {
    Script::limit(3)
        .before(&[Send("aa"), Send("z")])
        .before(HEAVY_CROWD)
        .sleeper(&[SendAsync("b")])
        .sleeper(&[Send("c")])
        .thread(&[Recv])
        .shallow()
        .sees(&["z ok | z ok | a"]);
}

#[test]
fn a_sender_that_fits_is_not_hidden_by_those_that_do_not() {
    Script::limit(3)
        .before(&[Send("a"), Send("bb")])
        .before(HEAVY_CROWD)
        .before(&[SendForgotten("xx")])
        .thread(&[Send("c")])
        .thread(&[Recv])
        .stale_loads(0)
        .sees(&["z ok | a", "ok | a"]);
}

#[test]
fn a_waiter_that_is_cancelled_with_the_turn_passes_it_on() {
    // The light one is served first, and the heavy one does not fit beside it.
    Script::limit(3)
        .before(&[Send("aa"), Send("z")])
        .before(HEAVY_CROWD)
        .sleeper(&[Send("bb")])
        .thread(&[SendCancelled("c"), CloseIfServed])
        .thread(&[Recv])
        .shallow()
        .sees(&["z ok | full"]);
}

#[test]
fn a_send_that_finds_the_lock_held_is_served_by_the_holder() {
    Script::limit(1)
        .sleeper(&[Recv])
        .thread(&[RecvCancelled, CloseIfServed])
        .thread(&[TrySend("a")])
        .sees(&["z a | empty", "z end | a ok"]);
}

#[test]
fn a_sender_does_not_sleep_behind_a_forgotten_turn() {
    Script::limit(1)
        .before(&[RecvForgotten; 4])
        .sleeper(&[Recv])
        .thread(&[Send("a"), Send("b")])
        .shallow()
        .sees(&["z a"]);
}

#[test]
fn nor_does_a_task() {
    Script::limit(1)
        .before(&[RecvForgotten; 4])
        .sleeper(&[Recv])
        .thread(&[Send("a"), SendAsync("b")])
        .shallow()
        .sees(&["z a"]);
}

#[test]
fn a_try_in_vain_makes_up_for_a_forgotten_turn() {
    Script::limit(1)
        .before(&[RecvForgotten; 3])
        .thread(&[Recv])
        .thread(&[Send("a"), TrySend("b")])
        .shallow()
        .sees(&["z a | ok full"]);
}

#[test]
fn streams_that_nobody_polls_keep_no_turn() {
    Script::limit(1)
        .before(&[StreamIdle; 4])
        .thread(&[Recv])
        .thread(&[Send("a")])
        .stale_loads(0)
        .sees(&["z a", "a"]);
}

#[test]
fn a_close_wakes_the_whole_crowd() {
    Script::limit(1)
        .before(&[RecvForgotten; 4])
        .thread(&[Recv])
        .thread(&[Close])
        .sees(&["z end", "end"]);
}

/// A row is its own size. Under two limits, a newcomer can shut out the sender whose turn it is, and not the next.
#[test]
fn a_task_that_finds_its_room_taken_passes_the_turn_on() {
    check(1, Depth::Usual, &["woken"], || {
        let options = Options::new().buffer_len(1).limit(4).byte_limit(11);
        let (sender, receiver) = Builder::new(options).row_size(|&row: &usize| row).build();
        sender.send([4, 3, 3]).unwrap();
        sender.send([1]).unwrap();
        let mut rows = [vec![11], vec![11], vec![11], vec![1, 1], vec![9]];
        let [crowd @ .., long, wide] = &mut rows;
        let mut crowd = crowd
            .each_mut()
            .map(|rows| Box::pin(sender.send_async(rows)));
        assert!(
            crowd
                .iter_mut()
                .all(|send| poll_once(send.as_mut()).is_none())
        );
        let mut sends = [pin!(sender.send_async(long)), pin!(sender.send_async(wide))];
        let flags = [(); 2].map(|()| Arc::new(Flag::default()));
        let mut waits = |which: usize| {
            let waker = Waker::from(flags[which].clone());
            sends[which]
                .as_mut()
                .poll(&mut Context::from_waker(&waker))
                .is_pending()
        };
        assert!(waits(0) && waits(1));
        receiver.try_recv().unwrap();
        let first = usize::from(flags[1].0.load(Relaxed));
        assert!(flags[first].0.load(Relaxed) && !flags[1 - first].0.load(Relaxed));
        sender
            .try_send([vec![1, 0], vec![2]][first].clone())
            .unwrap();
        assert!(waits(first) && flags[1 - first].0.load(Relaxed));
        "woken".to_owned()
    });
}
