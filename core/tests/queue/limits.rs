//! The options `fair` and `byte_limit`.

use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use forebay::{Builder, Options, Receiver, Select, Sender};
use proptest::prelude::*;

use crate::support::{Task, blocked, panic_of, seeded, start, waiting};

/// With room for three rows, of which two are taken.
fn fair() -> (Sender<u8>, Receiver<u8>) {
    let (tx, rx) = forebay::queue(Options::new().buffer_len(2).limit(3).fair(true));
    tx.send([1, 1]).unwrap();
    (tx, rx)
}

#[test]
fn nobody_passes_a_sender_that_waits() {
    let (tx, rx) = fair();
    let [first, second] = [tx.clone(), tx.clone()];
    let large = blocked(move || first.send([2; 4]));
    while tx.len() < 6 {
        std::thread::yield_now();
    }
    assert!(tx.try_send([9]).unwrap_err().is_full());
    let small = blocked(move || second.send([3]));
    assert_eq!(rx.recv().unwrap(), [1, 1]);
    large.result().unwrap();
    small.assert_blocked();
    assert_eq!(rx.recv().unwrap(), [2; 4]);
    small.result().unwrap();
    assert_eq!(waiting(&rx), [[3]]);
}

#[test]
fn a_sender_that_leaves_the_line_gets_its_rows_back() {
    let (tx, rx) = fair();
    assert_eq!(
        tx.send_timeout([2, 2], Duration::from_millis(1))
            .unwrap_err()
            .into_inner(),
        [2, 2]
    );
    let mut rows = vec![3, 3];
    assert!(
        Task::new()
            .poll(pin!(tx.send_async(&mut rows)))
            .is_pending()
    );
    let mut out = tx.clone().into_writer();
    out.push(4).unwrap();
    assert!(Task::new().poll(pin!(out.push_async(4))).is_pending());
    assert_eq!(
        (rows, out.len(), waiting(&rx)),
        (vec![3, 3], 1, vec![vec![1, 1]])
    );
    out.finish().unwrap();
    assert_eq!(waiting(&rx), [[4]]);
}

#[test]
fn rows_that_a_receiver_took_from_the_line_were_sent() {
    let (tx, rx) = fair();
    let (mut rows, mut out) = (vec![2, 2], tx.clone().into_writer());
    out.push(3).unwrap();
    {
        let mut row = Some(3);
        let (mut sending, mut pushing) = (
            pin!(tx.send_async(&mut rows)),
            pin!(out.push_from(&mut row)),
        );
        assert!(
            Task::new().poll(sending.as_mut()).is_pending()
                && Task::new().poll(pushing.as_mut()).is_pending()
        );
        assert_eq!(waiting(&rx), [[1, 1], [2, 2], [3, 3]]);
    }
    assert!(rows.is_empty());
    out.finish().unwrap();
    assert!(waiting(&rx).is_empty());
}

#[test]
fn the_end_of_a_fair_queue_hands_back_the_rows_in_line() {
    let (tx, rx) = fair();
    let mut out = tx.clone().into_writer();
    out.push(3).unwrap();
    let (task, mut pushing) = (Task::new(), pin!(out.push_async(3)));
    assert!(task.poll(pushing.as_mut()).is_pending());
    let sending = blocked(move || tx.send([2, 2]));
    drop(rx);
    assert_eq!(sending.result().unwrap_err().into_inner(), [2, 2]);
    assert!(matches!(task.poll(pushing), Poll::Ready(Err(error)) if error.is_disconnected()));
}

#[test]
fn without_a_size_function_bytes_are_rows_times_their_size() {
    let (tx, _rx) = forebay::queue::<u64>(Options::new().byte_limit(39));
    tx.try_send([0; 3]).unwrap();
    assert!(tx.try_send([0; 2]).is_err() && tx.try_send([0]).is_ok());
    assert_eq!(tx.stats().limit, Some(4));
}

#[test]
fn a_sender_and_a_selection_wait_for_bytes() {
    let (tx, rx) = Builder::new(Options::new().byte_limit(10))
        .row_size(|row: &usize| *row)
        .build();
    tx.send([4]).unwrap();
    tx.send([4]).unwrap();
    let mut select = Select::new_biased();
    let [_large, small] = [[3], [2]].map(|rows| select.send_of(&tx, &rows));
    assert_eq!(select.try_ready(), Some(small));
    let other = tx.clone();
    let sending = blocked(move || other.send([6]));
    rx.recv().unwrap();
    sending.result().unwrap();
    assert_eq!(rx.recv_block(2).unwrap(), [4, 6]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn rows_and_bytes_must_both_fit(
        limit in 0..6usize,
        bytes in 1..30usize,
        scale in prop::sample::select(vec![1usize, 1 << 25, 1 << 40]),
        calls in prop::collection::vec(prop::collection::vec(0..12usize, 0..4), 0..200),
    ) {
        let options = Options::new().buffer_len(1).limit(limit).byte_limit(bytes * scale).size_cap(usize::MAX);
        let (tx, rx) = Builder::new(options).row_size(move |row: &usize| row * scale).build();
        let mut model: std::collections::VecDeque<Vec<usize>> = Default::default();
        for rows in calls {
            if rows.is_empty() {
                prop_assert_eq!(rx.try_recv().ok().map(Vec::from), model.pop_front());
                continue;
            }
            let all = model.iter().flatten().chain(&rows);
            let fits = model.is_empty() || ((limit == 0 || all.clone().count() <= limit) && all.sum::<usize>() <= bytes);
            prop_assert_eq!(tx.try_send(rows.clone()).is_ok(), fits);
            model.extend(fits.then_some(rows));
            prop_assert_eq!(rx.len(), model.iter().flatten().count());
        }
    }
}

#[test]
fn a_fair_line_keeps_its_order_behind_a_crowd_of_selections() {
    let (tx, rx) = forebay::queue::<u8>(Options::new().buffer_len(1).limit(1).fair(true));
    tx.send([0]).unwrap();
    let selections = Vec::from_iter((0..9).map(|_| tx.clone()).map(|tx| {
        blocked(move || {
            let mut select = Select::new();
            select.send(&tx, 1);
            select.ready();
        })
    }));
    while tx.stats().senders_waiting < selections.len() {
        std::thread::yield_now();
    }
    let (task, mut first, mut second) = (Task::new(), vec![1], vec![2]);
    let (first, second) = (
        pin!(tx.send_async(&mut first)),
        pin!(tx.send_async(&mut second)),
    );
    let mut sends = [(task, first), (Task::new(), second)];
    for (task, send) in &mut sends {
        assert!(task.poll(send.as_mut()).is_pending());
    }
    assert_eq!(rx.try_recv().unwrap(), [0]);
    // One of the selections may be the thread that wakes it.
    let [(first, _), (second, _)] = &sends;
    let woken = first.clone();
    start(move || {
        while woken.wakes() == 0 {
            std::thread::yield_now()
        }
    })
    .result();
    assert_eq!(second.wakes(), 0);
    rx.close();
}

/// A fair queue whose rows are their own sizes.
fn fair_in_bytes(limit: usize) -> (Sender<usize>, Receiver<usize>) {
    Builder::new(
        Options::new()
            .byte_limit(limit)
            .size_cap(usize::MAX)
            .fair(true),
    )
    .row_size(|bytes| *bytes)
    .build()
}

const MIB: usize = 1 << 20;

#[test]
fn the_byte_limit_holds_once_more_than_four_gib_have_passed() {
    let (tx, rx) = fair_in_bytes(MIB);
    // A high-water mark this high lets a sender go long without a look at the head.
    tx.send(vec![0; 10_000]).unwrap();
    rx.recv().unwrap();
    tx.send([MIB]).unwrap();
    for _ in 0..5_000 {
        let mut rows = vec![MIB];
        let mut sending = pin!(tx.send_async(&mut rows));
        assert!(Task::new().poll(sending.as_mut()).is_pending());
        rx.recv().unwrap();
        assert!(Task::new().poll(sending).is_ready());
    }
}

#[test]
fn it_also_holds_with_more_than_four_gib_in_line() {
    let ((tx, rx), task) = (fair_in_bytes(64 * MIB), Task::new());
    tx.send([64 * MIB]).unwrap();
    let mut rows = vec![vec![64 * MIB]; 100];
    let mut sends: Vec<_> = rows
        .iter_mut()
        .map(|rows| Box::pin(tx.send_async(rows)))
        .collect();
    for left in (0..=100).rev() {
        sends.retain_mut(|sending| task.poll(sending.as_mut()).is_pending());
        assert_eq!(sends.len(), left);
        assert!(tx.try_send([1]).unwrap_err().is_full());
        assert_eq!(rx.try_recv().unwrap(), [64 * MIB]);
    }
}

#[test]
fn senders_that_keep_giving_up_leave_a_bounded_number_of_places() {
    let ((tx, rx), task) = (fair(), Task::new());
    let give_up = || assert!(task.poll(pin!(tx.send_async(&mut vec![2, 2]))).is_pending());
    (0..70_000).for_each(|_| give_up());
    assert_eq!(tx.len(), 2);
    // The line is full, so this one waits outside it.
    let mut rows = vec![2, 2];
    let mut outside = Box::pin(tx.send_async(&mut rows));
    assert!(task.poll(outside.as_mut()).is_pending() && tx.len() == 2);
    drop(outside);
    let sender = tx.clone();
    let outside = blocked(move || sender.send([3, 3]));
    assert_eq!([rx.recv().unwrap(), rx.recv().unwrap()], [[1, 1], [3, 3]]);
    outside.result().unwrap();
    // The line is open again.
    tx.send([1, 1]).unwrap();
    let mut in_line = pin!(tx.send_async(&mut rows));
    assert!(task.poll(in_line.as_mut()).is_pending() && tx.len() == 4);
}

proptest! {
    #![proptest_config(seeded(400))]

    /// Each call is a send that waits, a try, a receive, or the cancelling of some send that waits.
    #[test]
    fn rows_that_were_taken_back_count_against_nobody(
        limit in 1..8usize,
        in_bytes: bool,
        calls in prop::collection::vec((0..4u8, 1..4usize, any::<prop::sample::Index>()), 0..80),
    ) {
        let (tx, rx) = match in_bytes {
            true => fair_in_bytes(limit << 23),
            false => forebay::queue(Options::new().buffer_len(1).limit(limit).fair(true)),
        };
        let (mut line, mut waiters) = (Vec::<(usize, usize)>::new(), Vec::new());
        let fits = |before: &[(usize, usize)], rows: usize| {
            before.is_empty() || before.iter().map(|buffer| buffer.1).sum::<usize>() + rows <= limit
        };
        for (id, (call, len, index)) in calls.into_iter().enumerate() {
            let mut rows = vec![1 << 23; len];
            match call {
                0 => {
                    let (tx, task) = (&tx, Task::new());
                    let mut send = Box::pin(async move { tx.send_async(&mut rows).await.unwrap() });
                    let waits = task.poll(send.as_mut()).is_pending();
                    prop_assert_eq!(waits, !fits(&line, len));
                    waiters.extend(waits.then_some((id, task, send)));
                    line.push((id, len));
                }
                1 => {
                    prop_assert_eq!(tx.try_send(rows).is_ok(), fits(&line, len));
                    line.extend(fits(&line, len).then_some((id, len)));
                }
                2 => prop_assert_eq!(rx.try_recv().ok().map(|rows| rows.len()), (!line.is_empty()).then(|| line.remove(0).1)),
                _ if waiters.is_empty() => {}
                _ => {
                    let (cancelled, ..) = waiters.remove(index.index(waiters.len()));
                    line.retain(|buffer| buffer.0 != cancelled);
                }
            }
            waiters.retain_mut(|(id, task, send)| {
                let place = line.iter().position(|buffer| buffer.0 == *id);
                let is_in = place.is_none_or(|place| fits(&line[..place], line[place].1));
                assert_eq!(task.wakes() > 0, is_in);
                !is_in || task.poll(send.as_mut()).is_pending()
            });
            prop_assert_eq!(rx.len(), line.iter().map(|buffer| buffer.1).sum::<usize>());
        }
    }
}

#[test]
fn a_cancelled_row_is_not_sent_though_the_receivers_reach_its_place() {
    let (tx, rx) = fair();
    tx.send([2]).unwrap();
    let mut sending = Box::pin(tx.send_one_async(9));
    assert!(Task::new().poll(sending.as_mut()).is_pending());
    assert_eq!(waiting(&rx), [&[1, 1][..], &[2]]);
    drop(sending);
    assert!(rx.is_empty() && rx.try_recv().is_err());
}

#[test]
fn a_reserved_place_keeps_its_order() {
    let (tx, rx) = fair();
    tx.send([2]).unwrap();
    let (task, mut first, mut second) = (
        Task::new(),
        pin!(tx.send_one_async(3)),
        pin!(tx.send_one_async(4)),
    );
    assert!(task.poll(first.as_mut()).is_pending() && task.poll(second.as_mut()).is_pending());
    rx.recv().unwrap();
    assert!(tx.try_send_one(9).unwrap_err().is_full());
    assert!(task.poll(second).is_ready() && task.poll(first).is_ready());
    assert_eq!(waiting(&rx), [[2], [3], [4]]);
}

#[test]
fn a_byte_limit_that_would_miss_what_rows_own_is_refused() {
    let options = Options::new().byte_limit(MIB);
    assert!(panic_of(|| forebay::queue::<Vec<u8>>(options)).contains("needs `Builder::row_size`"));
    Builder::new(options).row_size(Vec::<u8>::len).build();
}

#[test]
fn bounded_admits_exactly_so_many_rows() {
    for rows in [1, 2, 49, 50, 51, 120] {
        let (tx, rx) = forebay::bounded(rows);
        assert_eq!(
            (0..)
                .take_while(|&row| tx.try_send_one(row).is_ok())
                .count(),
            rows
        );
        waiting(&rx);
        let mut out = tx.into_writer();
        while out.try_push(0).is_ok() {}
        assert!((rows / 2..=rows).contains(&rx.len()));
    }
    assert!(panic_of(|| forebay::bounded::<u8>(0)).contains("use `unbounded`"));
    assert_eq!(forebay::unbounded::<u8>().0.stats().limit, None);
}
