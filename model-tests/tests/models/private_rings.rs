//! A thread claims the nodes of its private ring with plain stores, though others may share its sender.

use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Waker};

use forebay::{Receiver, Sender, bounded};

use crate::harness::{Depth, check, race};

/// The calling thread has a ring of four nodes to itself, and knows of room for three rows.
fn go_round(sender: &Sender<char>, receiver: &Receiver<char>) {
    "xyz".chars().for_each(|row| sender.send_one(row).unwrap());
    receiver.try_iter().for_each(drop);
    sender.send_one('x').unwrap();
    receiver.try_iter().for_each(drop);
}

fn rows(receiver: &Receiver<char>) -> String {
    receiver.try_iter().flatten().collect()
}

#[test]
fn another_thread_keeps_out_of_it() {
    check(2, Depth::Usual, &["ab", "ba"], || {
        let (sender, receiver) = bounded(4);
        let (sender, receiver) = (Rc::new(sender), Rc::new(receiver));
        let (shared, drained) = (Rc::clone(&sender), Rc::clone(&receiver));
        let (has_begun, begun) = bounded(1);
        let holder = move || {
            go_round(&sender, &drained);
            has_begun.send_one(()).unwrap();
            sender.send_one('a').unwrap();
        };
        let other = move || {
            begun.recv().unwrap();
            shared.send_one('b').unwrap();
        };
        race![holder(), other()];
        let seen = rows(&receiver);
        assert!(seen == "ab" || seen == "ba", "{seen}");
        seen
    });
}

/// It is left to others, as by a task that may move.
fn give_up(sender: &Sender<char>) {
    let mut too_many = vec!['x'; 4];
    let sending = pin!(sender.send_async(&mut too_many));
    let polled = sending.poll(&mut Context::from_waker(Waker::noop()));
    assert!(polled.is_pending());
}

/// Races the `first` thread's send of `a` against another's of `b`, in a ring that has been given up.
fn race_for_it(depth: Depth, first: fn(&Sender<char>)) {
    check(2, depth, &["xab", "xba"], move || {
        let (sender, receiver) = bounded(4);
        go_round(&sender, &receiver);
        sender.send_one('x').unwrap();
        give_up(&sender);
        let (other, _keeps_it_open) = (sender.clone(), sender.clone());
        race![first(&sender), other.send_one('b').unwrap()];
        let seen = rows(&receiver);
        assert!(seen == "xab" || seen == "xba", "{seen}");
        seen
    });
}

#[test]
fn one_thread_takes_it_over() {
    race_for_it(Depth::Usual, |sender| sender.send_one('a').unwrap());
}

#[test]
fn only_its_holder_gives_it_up() {
    race_for_it(Depth::Usual, |sender| {
        give_up(sender);
        sender.send_one('a').unwrap();
    });
}

/// The second may have read the tail before the first sent, and have seen nothing of its claim.
#[test]
fn the_next_holder_sees_the_claims_of_the_last() {
    race_for_it(Depth::StaleLoads(3), |sender| {
        sender.send_one('a').unwrap();
        give_up(sender);
    });
}
