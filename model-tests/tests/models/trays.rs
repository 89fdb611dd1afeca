//! `max_wait`: receivers claim the rows in a writer's tray while it writes, sends and ends.

use std::time::Duration;

use forebay::{Options, Receiver, Writer, queue};

use super::writers::{close_as_it_sends, holding, read_all, show};
use crate::harness::{Depth, block_on, check, race};

const SECOND: Duration = Duration::from_secs(1);

fn lending(buffer_len: usize, max_wait: Duration, rows: &str) -> (Writer<char>, Receiver<char>) {
    let (sender, receiver) = queue(Options::new().buffer_len(buffer_len).spare_bytes(0));
    let mut writer = sender.into_writer().max_wait(max_wait);
    rows.chars().for_each(|row| writer.push(row).unwrap());
    (writer, receiver)
}

/// Receives until it has the `rows`, which must come in order, and says in which buffers they came.
fn receive(receiver: &Receiver<char>, rows: &str) -> String {
    let mut buffers: Vec<String> = Vec::new();
    while buffers.concat().len() < rows.len() {
        buffers.push(receiver.recv().unwrap().into_iter().collect());
    }
    assert_eq!(buffers.concat(), rows);
    buffers.join(" ")
}

/// Races a push, after which the writer does nothing more, against a receiver that waits for all the `rows`.
fn idle_after(
    mut writer: Writer<char>,
    row: char,
    receiver: Receiver<char>,
    rows: &'static str,
) -> String {
    let mut ends = race![
        (String::new(), writer.push(row).map(|()| writer).ok(), None),
        (receive(&receiver, rows), None, Some(receiver))
    ];
    std::mem::take(&mut ends[1].0)
}

#[test]
fn a_first_row_makes_a_sleeping_receiver_set_its_alarm() {
    check(2, Depth::Usual, &["a"], || {
        let (writer, receiver) = lending(9, SECOND, "");
        idle_after(writer, 'a', receiver, "a")
    });
}

#[test]
fn so_it_does_a_task() {
    check(2, Depth::Shallow, &["a"], || {
        let (mut writer, receiver) = lending(9, SECOND, "");
        let mut ends = race![
            (String::new(), writer.push('a').map(|()| writer).ok(), None),
            (
                show(block_on(receiver.recv_async()).unwrap()),
                None,
                Some(receiver)
            )
        ];
        std::mem::take(&mut ends[1].0)
    });
}

#[test]
fn a_row_that_races_with_a_claim_is_claimed_or_lent_anew() {
    check(2, Depth::Usual, &["ab", "a b"], || {
        let (writer, receiver) = lending(9, Duration::ZERO, "a");
        idle_after(writer, 'b', receiver, "ab")
    });
}

/// A load is never stale here. One that is may miss the claim, which is what the grace is for.
#[test]
fn so_is_that_of_a_fast_writer() {
    check(2, Depth::Shallow, &["ab", "a b"], || {
        let (writer, receiver) = lending(3, Duration::ZERO, "xyza");
        receive(&receiver, "xyz");
        idle_after(writer, 'b', receiver, "ab")
    });
}

#[test]
fn a_buffer_that_falls_due_races_with_a_claim_of_its_first_row() {
    check(2, Depth::Usual, &["ab", "a b"], || {
        let (writer, receiver) = lending(2, Duration::ZERO, "a");
        idle_after(writer, 'b', receiver, "ab")
    });
}

/// With one row lent, of a buffer of two. It knows of room for that, so it takes the quick way.
fn under_way(max_wait: Duration) -> (Writer<char>, Receiver<char>) {
    let (mut writer, receiver) = lending(2, max_wait, "");
    for rows in ["wxyz", "z"] {
        writer.sender().send(Vec::from_iter(rows.chars())).unwrap();
        receive(&receiver, rows);
    }
    writer.push('a').unwrap();
    (writer, receiver)
}

#[test]
fn so_does_one_that_takes_the_quick_way() {
    check(2, Depth::Usual, &["ab", "a b"], || {
        let (writer, receiver) = under_way(Duration::ZERO);
        idle_after(writer, 'b', receiver, "ab")
    });
}

#[test]
fn a_close_finds_its_rows_sent_or_left_behind() {
    check(2, Depth::Usual, &["abandoned", "a.b end"], || {
        let (writer, receiver) = under_way(SECOND);
        close_as_it_sends(writer, &receiver)
    });
}

#[test]
fn a_tray_is_filled_again_while_a_receiver_looks_at_it() {
    check(2, Depth::Usual, &["ab c"], || {
        let (writer, receiver) = lending(2, Duration::ZERO, "ab");
        idle_after(writer, 'c', receiver, "abc")
    });
}

#[test]
fn a_tray_that_is_listed_while_the_others_are_locked_is_found() {
    check(2, Depth::StaleLoads(2), &["2"], || {
        let (first, receiver) = lending(9, Duration::ZERO, "a");
        let mut second = first
            .sender()
            .clone()
            .into_writer()
            .max_wait(Duration::ZERO);
        let ends = race![
            (0, second.push('b').map(|()| second).ok(), None),
            (receiver.iter().take(2).count(), None, Some(receiver))
        ];
        ends[1].0.to_string()
    });
}

#[test]
fn complete_groups_are_claimed_whole_or_sent_by_the_finish() {
    check(2, Depth::Shallow, &["aA.b.c end", "aA.b c end"], || {
        let (sender, receiver) = queue(Options::new().buffer_len(9).spare_bytes(0));
        let writer = holding(sender, "aAbc").max_wait(Duration::ZERO);
        let seen = race![
            writer.finish().map(|()| String::new()).unwrap(),
            read_all(&receiver)
        ]
        .concat();
        assert_eq!(seen.replace(" c", ".c"), "aA.b.c end");
        seen
    });
}

#[test]
fn a_close_finds_rows_on_their_way_into_a_tray_or_out_of_it() {
    for (buffer_len, expected) in [(9, &["abandoned"][..]), (2, &["abandoned", "a.b end"])] {
        check(2, Depth::Usual, expected, move || {
            let (mut writer, receiver) = lending(buffer_len, SECOND, "a");
            let closer = receiver.clone();
            let _writers = race![
                (writer.push('b').is_ok(), Some(writer)),
                (closer.close(), None)
            ];
            let seen = read_all(&receiver);
            assert!(seen == "abandoned" || seen == "a.b end", "{seen}");
            seen
        });
    }
}

#[test]
fn a_close_finds_a_group_on_its_way_into_a_tray() {
    check(2, Depth::Usual, &["a abandoned"], || {
        let (sender, receiver) = queue(Options::new().buffer_len(9).spare_bytes(0));
        let mut writer = holding(sender, "ab").max_wait(SECOND);
        // The tray stays listed, so to open it again takes no lock.
        writer.flush().unwrap();
        let closer = receiver.clone();
        let _writers = race![
            (writer.end_group(), Some(writer)).1,
            (closer.close(), None).1
        ];
        let seen = read_all(&receiver);
        assert_eq!(seen, "a abandoned");
        seen
    });
}

#[test]
fn a_close_finds_rows_on_their_way_into_the_first_tray() {
    check(2, Depth::Usual, &["abandoned"], || {
        let (sender, receiver) = queue(Options::new().buffer_len(9).spare_bytes(0));
        let mut writer = sender.into_writer();
        writer.push('a').unwrap();
        let closer = receiver.clone();
        let _writers = race![Some(writer.max_wait(SECOND)), (closer.close(), None).1];
        let seen = read_all(&receiver);
        assert_eq!(seen, "abandoned");
        seen
    });
}

/// Once a queue has had a tray, no receive goes the quick way, whose refusals are checked again.
#[test]
fn a_block_behind_a_tray_is_not_cut_short_by_the_weight_of_a_recycled_node() {
    check(2, Depth::Shallow, &["ab", "ac"], || {
        let (writer, receiver) = lending(9, SECOND, "x");
        let (sender, other) = (writer.sender().clone(), receiver.clone());
        writer.finish().unwrap();
        let send = move |rows: &str| rows.chars().for_each(|row| sender.send_one(row).unwrap());
        // These two take the list into its ring of four.
        send("y");
        receive(&receiver, "xy");
        send("abc");
        let blocks = race![
            String::from_iter(receiver.recv_block(2).unwrap()),
            (drop(other.try_recv()), send("de"), String::new()).2
        ];
        assert_eq!(blocks[0].len(), 2);
        blocks.concat()
    });
}
