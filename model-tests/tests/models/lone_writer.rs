//! A writer that is its queue's only sender claims nodes, and makes pledges, with plain stores.

use std::cell::RefCell;
use std::rc::Rc;

use forebay::{Options, Receiver, Writer, queue};

use super::writers::read_all;
use crate::harness::{Depth, check, race};

/// It has been round a ring of four nodes, and knows of room for two rows.
fn under_way(buffer_len: usize) -> (Writer<char>, Receiver<char>) {
    let (sender, receiver) = queue(Options::new().buffer_len(buffer_len).spare_bytes(0));
    let mut writer = sender.into_writer();
    for rows in ["xyz", "x"] {
        writer.push_all(Vec::from_iter(rows.chars())).unwrap();
        writer.flush().unwrap();
        receiver.try_iter().for_each(drop);
    }
    (writer, receiver)
}

#[test]
fn it_is_alone_only_once_the_other_has_gone() {
    for buffer_len in [1, 2] {
        check(2, Depth::Usual, &["a b end", "b a end"], move || {
            let (first, receiver) = under_way(buffer_len);
            let second = first.sender().clone().into_writer();
            let write = |mut writer: Writer<char>, row| writer.push(row).and(writer.finish());
            race![write(first, 'a').unwrap(), write(second, 'b').unwrap()];
            let seen = read_all(&receiver);
            assert!(seen == "a b end" || seen == "b a end", "{seen}");
            seen
        });
    }
}

/// Its ring is full but for the head's node, which it will claim at a glance once a receive has passed that.
fn with_a_full_ring() -> (Writer<char>, Receiver<char>) {
    let (sender, receiver) = queue(Options::new().buffer_len(1).spare_bytes(0));
    for _ in 0..3 {
        sender.send(vec!['x'; 4]).unwrap();
    }
    receiver.try_iter().for_each(drop);
    let mut writer = sender.into_writer();
    "abc".chars().for_each(|row| writer.push(row).unwrap());
    (writer, receiver)
}

#[test]
fn it_uses_a_node_again_while_a_length_is_taken() {
    check(3, Depth::StaleLoads(1), &["2", "3", "4"], || {
        let (mut writer, receiver) = with_a_full_ring();
        let (other, _keeps_it_open) = (receiver.clone(), receiver.clone());
        let results = race![
            receiver.try_recv().unwrap().len(),
            writer.push('d').map(|()| 1).unwrap(),
            other.len()
        ];
        let length = results[2];
        assert!((2..=4).contains(&length), "{length} rows are waiting");
        length.to_string()
    });
}

/// With no bound on stale loads, a retry that need not see more than the last would never end.
#[test]
fn a_late_receiver_that_meets_its_claim_gets_further() {
    check(2, Depth::Exhaustive, &["a", "b"], || {
        // The ends go after the race, as their drops would multiply its executions.
        let (writer, receiver) = with_a_full_ring();
        let ends = Rc::new((RefCell::new(writer), receiver));
        let (early, late) = (Rc::clone(&ends), Rc::clone(&ends));
        let receive_and_push = move || {
            let row = early.1.try_recv().unwrap()[0];
            early.0.borrow_mut().push('d').unwrap();
            row
        };
        let rows = race![receive_and_push(), late.1.try_recv().unwrap()[0]];
        assert!(matches!(rows[..], ['a', 'b'] | ['b', 'a']), "{rows:?}");
        rows[1].to_string()
    });
}
