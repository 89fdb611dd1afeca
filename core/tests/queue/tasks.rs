//! Futures: their wake-ups, their cancellation (awslabs/shuttle#167, fereidani/kanal#24), and a
//! real runtime.

use std::pin::pin;
use std::sync::Arc;
use std::task::Poll::{Pending, Ready};
use std::time::Duration;

use forebay::{Grouping, Receiver, RecvError, Writer};

use crate::support::{Task, blocked, is_done, queue, start, waiting};

#[test]
fn a_cancelled_receive_takes_no_buffer_and_swallows_no_wake_up() {
    let ((tx, rx), task) = (queue(1, 0), Task::new());
    let mut cancelled = Box::pin(rx.recv_async());
    assert_eq!(task.poll(cancelled.as_mut()), Pending);
    let other = rx.clone();
    let thread = blocked(move || other.recv());
    tx.send([1]).unwrap();
    assert_eq!(task.wakes(), 1);
    drop(cancelled);
    assert_eq!(thread.result().unwrap(), [1]);
}

#[test]
fn the_next_task_is_woken_whatever_became_of_the_first() {
    for dispose in [drop, std::mem::forget] {
        let ((tx, rx), first, second) = (queue(1, 0), Task::new(), Task::new());
        let rx = &*Box::leak(Box::new(rx));
        let (mut cancelled, mut next) = (Box::pin(rx.recv_async()), pin!(rx.recv_async()));
        assert!(first.poll(cancelled.as_mut()).is_pending());
        assert!(second.poll(next.as_mut()).is_pending());
        tx.send([1]).unwrap();
        dispose(cancelled);
        assert_eq!(
            (second.wakes(), second.poll(next)),
            (1, Ready(Ok([1].into())))
        );
    }
}

#[test]
fn a_cancelled_send_leaves_its_rows_and_the_room() {
    for polls in 0..3 {
        let ((tx, rx), first, second) = (queue(1, 1), Task::new(), Task::new());
        tx.send([0]).unwrap();
        let (mut rows, mut others) = (vec![1], vec![2]);
        let mut cancelled = Box::pin(tx.send_async(&mut rows));
        (0..polls).for_each(|_| assert!(first.poll(cancelled.as_mut()).is_pending()));
        let mut next = pin!(tx.send_async(&mut others));
        assert!(second.poll(next.as_mut()).is_pending());
        rx.recv().unwrap();
        drop(cancelled);
        assert_eq!((second.wakes(), second.poll(next)), (1, Ready(Ok(()))));
        assert_eq!((rows, waiting(&rx)), (vec![1], vec![vec![2]]));
    }
}

#[test]
fn a_cancelled_push_has_not_sent_its_row() {
    for (fair, buffer_len, is_grouped) in (0..12).map(|n| (n % 2 == 1, 1 + n / 2 % 3, n >= 6)) {
        let (tx, rx) = forebay::queue(
            forebay::Options::new()
                .buffer_len(buffer_len)
                .limit(3)
                .fair(fair),
        );
        fn retry(mut out: Writer<u32, impl Grouping<u32> + Send + 'static>, rx: Receiver<u32>) {
            let mut received = Vec::new();
            for row in 0..40 {
                drop(out.push_async(row));
                for tries in 1.. {
                    if is_done(out.push_async(row)) {
                        break;
                    }
                    assert!(out.len() <= 4);
                    if tries % 5 == 0 {
                        received.extend(rx.try_recv().unwrap());
                    }
                }
            }
            let finishing = start(move || out.finish().is_ok());
            received.extend(rx.iter().flatten());
            assert!(finishing.result() && received.into_iter().eq(0..40));
        }
        match is_grouped {
            true => retry(tx.into_grouped_writer(|row| row / 2), rx),
            false => retry(tx.into_writer(), rx),
        }
    }
}

#[test]
fn a_push_that_was_never_polled_does_not_spoil_the_finish() {
    let (tx, rx) = forebay::queue(forebay::Options::new().buffer_len(4).limit(4).size_cap(4));
    tx.send([0u8; 4]).unwrap();
    let mut out = tx.into_grouped_writer(|row| *row);
    out.push_all([1, 2, 2, 2]).unwrap();
    assert!(out.try_push(2).is_ok() && out.try_flush().is_err());
    drop(out.push_async(2));
    let finishing = start(move || out.finish());
    assert!(rx.iter().flatten().eq([0, 0, 0, 0, 1, 2, 2, 2, 2]));
    finishing.result().unwrap();
}

#[test]
fn a_cancelled_finish_sends_every_row_and_counts_as_abandoned() {
    for polls in 0..2 {
        let (tx, rx) = queue(2, 2);
        tx.send([0, 0]).unwrap();
        let mut out = tx.into_grouped_writer(|row| *row);
        out.push(1).unwrap();
        let mut finishing = Box::pin(out.finish_async());
        (0..polls).for_each(|_| assert!(Task::new().poll(finishing.as_mut()).is_pending()));
        drop(finishing);
        assert_eq!(waiting(&rx), [&[0, 0][..], &[1]]);
        assert_eq!(rx.recv(), Err(RecvError::Abandoned));
    }
}

#[test]
fn only_the_latest_waker_is_kept_and_a_dropped_future_keeps_none() {
    let ((tx, rx), old, new) = (queue::<u8>(1, 0), Task::new(), Task::new());
    let mut receiving = Box::pin(rx.recv_async());
    assert!(old.poll(receiving.as_mut()).is_pending());
    assert!(new.poll(receiving.as_mut()).is_pending());
    assert!(old.poll(pin!(rx.recv_async())).is_pending());
    assert_eq!(Arc::strong_count(&old), 1);
    drop(tx);
    assert_eq!((old.wakes(), new.wakes()), (0, 1));
    assert_eq!(
        new.poll(receiving.as_mut()),
        Ready(Err(RecvError::Disconnected))
    );
}

#[test]
#[cfg(feature = "stream")]
fn a_stream_yields_the_buffers_and_ends() {
    use futures_core::Stream;
    let ((tx, rx), task) = (queue(1, 0), Task::new());
    let mut stream = pin!(rx.into_stream());
    let mut next = pin!(std::future::poll_fn(|context| stream
        .as_mut()
        .poll_next(context)));
    assert_eq!(task.poll(next.as_mut()), Pending);
    tx.send([1, 2]).unwrap();
    drop(tx);
    assert_eq!(task.wakes(), 1);
    assert_eq!(task.poll(next.as_mut()), Ready(Some([1, 2].into())));
    assert_eq!(task.poll(next.as_mut()), Ready(None));
    assert!(stream.receiver().is_closed());
}

#[test]
fn tasks_that_time_out_mix_with_threads_and_lose_nothing() {
    const ROWS: u64 = 100_000;
    let ((tx, rx), (middle, output)) = (queue(7, 14), queue(5, 5));
    let relay = start(move || {
        let patience = Duration::from_micros(1);
        let relay = async move {
            loop {
                let mut rows = match tokio::time::timeout(patience, rx.recv_block_async(20)).await {
                    Ok(Ok(rows)) => rows,
                    Ok(Err(end)) => return end,
                    Err(_) => continue,
                };
                while !rows.is_empty() {
                    let sent = tokio::time::timeout(patience, middle.send_async(&mut rows)).await;
                    sent.unwrap_or(Ok(())).unwrap();
                }
            }
        };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        runtime.block_on(runtime.spawn(relay)).unwrap()
    });
    let reading = start(move || {
        let rows = output.into_iter().flatten();
        rows.inspect(|row| pause_now_and_then(row + 5_000))
            .eq(0..ROWS)
    });
    let mut out = tx.into_writer();
    for row in 0..ROWS {
        pause_now_and_then(row);
        out.push(row).unwrap();
    }
    out.finish().unwrap();
    assert_eq!(
        (relay.result(), reading.result()),
        (RecvError::Disconnected, true)
    );
}

/// Longer than a tick of tokio's clock, so that timeouts fire.
fn pause_now_and_then(row: u64) {
    if row.is_multiple_of(10_000) {
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_send_that_is_polled_after_its_end_sends_nothing_more() {
    let ((tx, rx), task, mut rows) = (queue(1, 1), Task::new(), vec![2]);
    tx.send([1]).unwrap();
    let mut sending = pin!(tx.send_async(&mut rows));
    assert!(task.poll(sending.as_mut()).is_pending());
    for row in [1, 2] {
        assert_eq!(rx.try_recv().unwrap(), [row]);
        assert!(task.poll(sending.as_mut()).is_ready());
    }
    assert!(rx.try_recv().is_err());
}

#[test]
fn a_task_yields_before_it_sleeps_only_while_that_pays() {
    let ((tx, rx), task) = (queue(1, 1), Task::new());
    let waits_that_yield = |is_served_meanwhile: bool| {
        let yields = |row: &u32| {
            let (mut receiving, before) = (pin!(rx.recv_async()), task.wakes());
            assert!(task.poll(receiving.as_mut()).is_pending());
            let has_yielded = task.wakes() > before;
            if has_yielded && !is_served_meanwhile {
                (0..3).for_each(|_| assert!(task.poll(receiving.as_mut()).is_pending()));
                assert_eq!(
                    (task.wakes(), rx.stats().receivers_waiting),
                    (before + 3, 1)
                );
            }
            let before = task.wakes();
            tx.send_one(*row).unwrap();
            assert_eq!(task.wakes() > before, !(has_yielded && is_served_meanwhile));
            assert_eq!(task.poll(receiving), Ready(Ok([*row].into())));
            has_yielded
        };
        (0..1_000).filter(yields).count()
    };
    assert!(waits_that_yield(true) > 900);
    assert!(waits_that_yield(false) < 20);
}
