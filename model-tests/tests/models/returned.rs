//! Rows that a receiver gives back.

use forebay::{Reader, Receiver, Sender};

use super::writers::read_all;
use crate::harness::{Depth, check, race};

/// A reader that has `b` in hand.
fn in_mid_buffer() -> (Sender<char>, Reader<char>, Receiver<char>) {
    let (sender, receiver) = forebay::unbounded();
    sender.send(['a', 'b']).unwrap();
    let mut reader = receiver.clone().into_reader();
    assert_eq!(reader.recv(), Ok('a'));
    (sender, reader, receiver)
}

#[test]
fn they_wake_a_receiver() {
    check(2, Depth::Usual, &["b"], || {
        let (_sender, reader, receiver) = in_mid_buffer();
        race![
            (drop(reader), String::new()).1,
            receiver.recv().unwrap().iter().collect()
        ]
        .concat()
    });
}

#[test]
fn they_come_before_an_end_that_follows_them() {
    check(2, Depth::Usual, &["b end"], || {
        let (sender, reader, receiver) = in_mid_buffer();
        let seen = race![
            (drop(reader), drop(sender), String::new()).2,
            read_all(&receiver)
        ]
        .concat();
        assert_eq!(seen, "b end");
        seen
    });
}
