//! Two workers of an ordered stage.

use forebay::{Buffer, Ordered, Receiver, Sender};

use super::writers::read_all;
use crate::harness::{Depth, block_on, check, race};

fn stage(rows: &str, window: usize) -> (Sender<char>, Ordered<char, char>, Receiver<char>) {
    let ((sender, input), (output, receiver)) = (forebay::unbounded(), forebay::unbounded());
    rows.chars().for_each(|row| sender.send_one(row).unwrap());
    (sender, Ordered::new(input, output, window), receiver)
}

/// Works until the end, and says on which rows.
fn work(stage: &Ordered<char, char>, fails_at: char) -> String {
    let mut seen = String::new();
    let result = stage.try_run(|buffer: Buffer<char>| {
        seen.extend(&buffer);
        (buffer[0] != fails_at).then_some(buffer).ok_or("failed")
    });
    seen + if result.is_ok() { "." } else { "!" }
}

#[test]
fn results_leave_in_order_whoever_has_them_first() {
    for window in [1, 2] {
        check(2, Depth::Long, &["a. | b.", "ab. | ."], move || {
            let (_, first, receiver) = stage("ab", window);
            let second = first.clone();
            let seen = race![work(&first, ' '), work(&second, ' ')];
            assert_eq!(read_all(&receiver), "a b end");
            seen.join(" | ")
        });
    }
}

#[test]
fn a_worker_that_goes_straight_on_keeps_its_room_in_the_window() {
    check(2, Depth::Long, &["a b c d end"], || {
        let (_, first, receiver) = stage("abcd", 1);
        let work = |stage: Ordered<char, char>, sent: Receiver<char>| {
            let in_turn = |buffer: Buffer<char>| {
                assert_eq!(Some(sent.len()), "abcd".find(buffer[0]));
                buffer
            };
            stage.run(in_turn).is_ok()
        };
        let (second, sent, also_sent) = (first.clone(), receiver.clone(), receiver.clone());
        assert_eq!(race![work(first, sent), work(second, also_sent)], [true; 2]);
        read_all(&receiver)
    });
}

#[test]
fn a_failure_wakes_the_idle_worker_and_keeps_the_earlier_results() {
    check(2, Depth::Long, &["a! | b!", "ab! | !"], || {
        let (sender, first, receiver) = stage("ab", 2);
        let second = first.clone();
        let seen = race![work(&first, 'b'), work(&second, 'b')];
        assert!(sender.is_closed());
        assert_eq!(read_all(&receiver), "a abandoned");
        seen.join(" | ")
    });
}

#[test]
fn and_drops_the_later_ones_though_a_task_has_them_ready() {
    check(2, Depth::Long, &["abandoned"], || {
        let (_sender, first, receiver) = stage("ab", 2);
        let second = first.clone();
        let task = move |buffer: Buffer<char>| {
            std::future::ready((buffer[0] != 'a').then_some(buffer).ok_or("failed"))
        };
        let results = race![
            work(&first, 'a').ends_with('!'),
            block_on(second.try_run_async(task)).is_err()
        ];
        assert_eq!(
            (results, read_all(&receiver)),
            (vec![true; 2], "abandoned".to_owned())
        );
        "abandoned".to_owned()
    });
}
