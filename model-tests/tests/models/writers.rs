//! Writers: whole groups, abandonment, and buffers on their way back.

use forebay::{Buffer, Fanout, Options, Receiver, Sender, queue};

use crate::harness::{Depth, block_on, check, race};

/// A buffer's rows, with a dot between groups.
pub fn show(buffer: Buffer<char>) -> String {
    let groups: Vec<String> = buffer.groups().map(String::from_iter).collect();
    groups.join(".")
}

/// Receives until the end, and says which end it was.
pub fn read_all(receiver: &Receiver<char>) -> String {
    let mut seen = String::new();
    loop {
        match receiver.recv() {
            Ok(buffer) => seen += &(show(buffer) + " "),
            Err(end) => {
                return seen
                    + if end.is_abandoned() {
                        "abandoned"
                    } else {
                        "end"
                    };
            }
        }
    }
}

/// A writer that holds `rows`, in which a letter's two cases are one group.
pub fn holding(
    sender: Sender<char>,
    rows: &str,
) -> forebay::Writer<char, impl forebay::Grouping<char> + use<>> {
    let mut writer = sender.into_grouped_writer(char::to_ascii_lowercase);
    rows.chars().for_each(|row| writer.push(row).unwrap());
    writer
}

fn unrecycled(buffer_len: usize, limit: usize) -> (Sender<char>, Receiver<char>) {
    queue(
        Options::new()
            .buffer_len(buffer_len)
            .limit(limit)
            .spare_bytes(0),
    )
}

#[test]
fn groups_of_two_writers_stay_whole() {
    check(2, Depth::Usual, &["aA bB end", "bB aA end"], || {
        let (sender, receiver) = unrecycled(1, 0);
        let (mut a, mut b) = (holding(sender.clone(), "a"), holding(sender, "b"));
        race![
            a.push('A').and_then(|()| a.finish()).unwrap(),
            b.push('B').and_then(|()| b.finish()).unwrap()
        ];
        let seen = read_all(&receiver);
        assert!(seen == "aA bB end" || seen == "bB aA end", "{seen}");
        seen
    });
}

#[test]
fn a_group_over_the_limit_reaches_one_receiver_whole() {
    check(
        3,
        Depth::Usual,
        &["* | aA | none", "* | none | aA", "* | none | none"],
        || {
            let (sender, first) = unrecycled(1, 1);
            let (mut writer, second, last) =
                (holding(sender.clone(), "aA"), first.clone(), first.clone());
            let take = |receiver: &Receiver<char>| receiver.try_recv().map_or("none".into(), show);
            writer.end_group();
            let seen = race![
                (
                    writer.flush().map(|()| "ok".into()).unwrap(),
                    Some(writer),
                    None
                ),
                (take(&first), None, Some(first)),
                (take(&second), None, Some(second))
            ];
            let seen: Vec<String> = seen
                .into_iter()
                .map(|(seen, ..)| seen)
                .chain([take(&last)])
                .collect();
            assert_eq!(
                Vec::from_iter(seen[1..].iter().filter(|seen| *seen != "none")),
                ["aA"]
            );
            seen.join(" | ")
        },
    );
}

#[test]
fn a_dropped_writer_sends_its_complete_groups_past_the_limit() {
    check(2, Depth::Usual, &["5", "3"], || {
        let (sender, receiver) = unrecycled(3, 3);
        sender.send(['x', 'y', 'z']).unwrap();
        let writer = holding(sender, "aAb");
        let seen = race![
            {
                drop(writer);
                String::new()
            },
            {
                let first = show(receiver.recv().unwrap());
                let rest = read_all(&receiver);
                assert_eq!([first, rest], ["x.y.z", "aA abandoned"]);
                receiver.stats().high_water.to_string()
            }
        ];
        seen.concat()
    });
}

#[test]
fn an_abandoned_writer_is_reported_whichever_end_goes_last() {
    check(2, Depth::Exhaustive, &["abandoned"], || {
        let (sender, receiver) = unrecycled(2, 0);
        let writer = holding(sender.clone(), "a");
        race![drop(writer), drop(sender)];
        assert_eq!(read_all(&receiver), "abandoned");
        "abandoned".into()
    });
}

#[test]
fn a_writer_that_meets_a_close_hands_its_rows_back() {
    check(2, Depth::Usual, &["sent", "returned"], || {
        let (sender, receiver) = unrecycled(3, 3);
        let (writer, closer) = (holding(sender, "aAb"), receiver.clone());
        let returned = race![
            writer.finish().err().map(|error| show(error.into_inner())),
            {
                closer.close();
                None
            }
        ];
        let seen = read_all(&receiver);
        match &returned[0] {
            Some(rows) => assert_eq!([rows, &seen], ["aA.b", "abandoned"]),
            None => assert_eq!(seen, "aA.b end"),
        }
        returned[0].as_ref().map_or("sent", |_| "returned").into()
    });
}

#[test]
fn a_fanout_feeds_one_queue_while_another_closes() {
    check(2, Depth::Usual, &["a end", "end"], || {
        let ((left, closing), (right, staying)) = (unrecycled(1, 0), unrecycled(1, 0));
        let mut fanout = Fanout::new([left.into_writer(), right.into_writer()]);
        let closer = closing.clone();
        let delivered = race![
            fanout.push('a').is_ok() & fanout.finish().is_ok(),
            closer.close()
        ];
        assert_eq!(read_all(&staying), "a end");
        let seen = read_all(&closing);
        assert_eq!(seen, if delivered[0] { "a end" } else { "end" });
        seen
    });
}

#[test]
fn an_async_writer_waits_for_room() {
    check(2, Depth::Usual, &["slept", "awake"], || {
        let (sender, receiver) = unrecycled(1, 1);
        sender.send(['x']).unwrap();
        let (writer, reader) = (holding(sender, "aA"), receiver.clone());
        let parks = race![
            {
                block_on(writer.finish_async()).unwrap();
                model_sync::thread::parks()
            },
            {
                assert_eq!(show(reader.recv().unwrap()), "x");
                0
            }
        ];
        assert_eq!(read_all(&receiver), "aA end");
        if parks[0] > 0 { "slept" } else { "awake" }.into()
    });
}

/// Races a close against the push of `b`, which makes the writer's buffer of `a` due.
pub fn close_as_it_sends(mut writer: forebay::Writer<char>, receiver: &Receiver<char>) -> String {
    let closer = receiver.clone();
    let writers = race![
        (writer.push('b').is_ok(), Some(writer)),
        (closer.close(), None)
    ];
    let seen = read_all(receiver);
    assert_eq!(seen, if writers[0].0 { "a.b end" } else { "abandoned" });
    seen
}

#[test]
fn a_close_is_clean_only_if_every_row_that_was_accepted_arrives() {
    check(2, Depth::Usual, &["a.b end", "abandoned"], || {
        let (sender, receiver) = unrecycled(2, 0);
        let mut writer = sender.into_writer();
        writer.push('a').unwrap();
        close_as_it_sends(writer, &receiver)
    });
}

#[test]
fn so_it_is_where_an_open_group_stays_behind() {
    check(2, Depth::Usual, &["aA abandoned", "abandoned"], || {
        let (sender, receiver) = unrecycled(3, 0);
        let (mut writer, closer) = (holding(sender, "aAb"), receiver.clone());
        let _writers = race![
            (writer.flush().is_ok(), Some(writer)),
            (closer.close(), None)
        ];
        let seen = read_all(&receiver);
        assert!(seen.ends_with("abandoned"), "{seen}");
        seen
    });
}

#[test]
fn two_writers_that_are_dropped_together_both_pass_the_limit() {
    check(
        2,
        Depth::Shallow,
        &["x.y a b abandoned", "x.y b a abandoned"],
        || {
            let (sender, receiver) = unrecycled(2, 2);
            sender.send(['x', 'y']).unwrap();
            let (mut a, mut b) = (sender.clone().into_writer(), sender.into_writer());
            a.push('a').and(b.push('b')).unwrap();
            race![drop(a), drop(b)];
            let seen = read_all(&receiver);
            assert_eq!(seen.len(), "x.y a b abandoned".len());
            seen
        },
    );
}

#[test]
fn an_emptied_buffer_returns_to_the_writer_through_a_node() {
    /// No writer would allocate room for this many rows, so it tells a recycled buffer.
    const ODD_CAPACITY: usize = 7;
    check(2, Depth::Shallow, &["true"], || {
        let (sender, receiver) = queue(Options::new().buffer_len(2).limit(2));
        let odd = || {
            let mut rows = Vec::with_capacity(ODD_CAPACITY);
            rows.extend(['x', 'y']);
            sender.send(rows).unwrap();
        };
        (0..3).for_each(|_| (odd(), drop(receiver.recv())).0);
        odd();
        let (mut writer, last) = (sender.clone().into_writer(), receiver.clone());
        let mut writers = race![
            writer.push_all(['a', 'b']).map(|()| writer).ok(),
            receiver.recv().ok().and(None)
        ];
        assert_eq!(last.recv().unwrap(), ['a', 'b']);
        // A writer holds a spare for one buffer's time, while its memory is fetched.
        let capacities = [['c', 'd'], ['e', 'f']].map(|rows| {
            writers[0].as_mut().unwrap().push_all(rows).unwrap();
            let buffer = last.recv().unwrap().into_vec();
            assert_eq!(buffer, rows);
            buffer.capacity()
        });
        capacities.contains(&ODD_CAPACITY).to_string()
    });
}
