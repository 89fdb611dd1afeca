//! Lock-freedom of the quick ways for lone rows: a private ring, and a run that is taken in one step.

use std::rc::Rc;

use forebay::{Receiver, Sender, bounded};

use crate::progress::across_a_freeze;

const LIMIT: usize = 7;

/// Gives the rows that were waiting, and then passes ten times the limit.
fn carry_on((sender, receiver): &(Sender<u32>, Receiver<u32>)) -> Vec<u32> {
    let waiting = Vec::from_iter(receiver.try_iter().flatten());
    for _ in 0..10 {
        let sent = (100..).take_while(|&row| sender.try_send_one(row).is_ok());
        assert_eq!(sent.count(), LIMIT);
        assert!(receiver.try_iter().flatten().eq(100..100 + LIMIT as u32));
    }
    waiting
}

#[test]
fn a_sender_that_is_frozen_in_its_private_ring_stops_nobody() {
    for point in 0.. {
        let (ends, mut rows) = (Rc::new(bounded(LIMIT)), Vec::new());
        let own = ends.clone();
        // The second row adds the ring.
        let send = move || (0..4).for_each(|row| own.0.try_send_one(row).unwrap());
        if across_a_freeze(point, send, || rows = carry_on(&ends)).is_none() {
            return assert!(point > 40, "the scheduler saw none of the queue's steps");
        }
        rows.extend(carry_on(&ends));
        assert_eq!(rows, [0, 1, 2, 3], "frozen after {point} steps");
    }
}

#[test]
fn nor_does_a_block_that_is_frozen_in_a_run() {
    for point in 0.. {
        let (ends, mut rows) = (Rc::new(bounded(LIMIT)), Vec::new());
        carry_on(&ends);
        (0..6).for_each(|row| ends.0.try_send_one(row).unwrap());
        let own = ends.clone();
        let receive = move || own.1.try_recv_block(6).unwrap_or_default();
        let Some(block) = across_a_freeze(point, receive, || rows = carry_on(&ends)) else {
            return assert!(point > 40, "the scheduler saw none of the queue's steps");
        };
        assert!(
            block.into_iter().chain(rows).eq(0..6),
            "frozen after {point} steps"
        );
        assert_eq!(carry_on(&ends), []);
    }
}
