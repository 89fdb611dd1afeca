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

#[test]
fn one_thread_takes_it_over() {
    check(2, Depth::Usual, &["xab", "xba"], || {
        let (sender, receiver) = bounded(4);
        go_round(&sender, &receiver);
        sender.send_one('x').unwrap();
        give_up(&sender);
        let (other, _keeps_it_open) = (sender.clone(), sender.clone());
        race![sender.send_one('a').unwrap(), other.send_one('b').unwrap()];
        let seen = rows(&receiver);
        assert!(seen == "xab" || seen == "xba", "{seen}");
        seen
    });
}

#[test]
fn only_its_holder_gives_it_up() {
    check(2, Depth::Usual, &["xab", "xba"], || {
        let (sender, receiver) = bounded(4);
        go_round(&sender, &receiver);
        sender.send_one('x').unwrap();
        give_up(&sender);
        let (other, _keeps_it_open) = (sender.clone(), sender.clone());
        let send = |sender: Sender<char>, row| {
            give_up(&sender);
            sender.send_one(row).unwrap();
        };
        race![sender.send_one('a').unwrap(), send(other, 'b')];
        let seen = rows(&receiver);
        assert!(seen == "xab" || seen == "xba", "{seen}");
        seen
    });
}

/// The second may have read the tail before the first sent, and have seen nothing of its claim.
#[test]
fn the_next_holder_sees_the_claims_of_the_last() {
    check(2, Depth::StaleLoads(3), &["xab", "xba"], || {
        let (sender, receiver) = bounded(4);
        go_round(&sender, &receiver);
        sender.send_one('x').unwrap();
        give_up(&sender);
        let (other, _keeps_it_open) = (sender.clone(), sender.clone());
        let send = |sender: Sender<char>, row| {
            sender.send_one(row).unwrap();
            give_up(&sender);
        };
        race![send(sender, 'a'), other.send_one('b').unwrap()];
        let seen = rows(&receiver);
        assert!(seen == "xab" || seen == "xba", "{seen}");
        seen
    });
}
