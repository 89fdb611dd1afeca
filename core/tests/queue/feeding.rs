//! Writing from tasks as tokio's users do.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use forebay::{Fanout, Receiver, Sender};
use futures_util::SinkExt;

use crate::support::{Task, groups, is_done, queue, waiting};

#[test]
fn a_cancelled_push_from_leaves_its_row_with_the_caller() {
    let (tx, rx) = queue(2, 2);
    let mut out = tx.into_writer();
    out.push_all([1, 2, 3]).unwrap();
    let mut row = Some(4);
    for _ in 0..3 {
        assert!(!is_done(out.push_from(&mut row)));
        assert_eq!((row, out.len()), (Some(4), 1));
    }
    assert_eq!(waiting(&rx), [[1, 2]]);
    assert!(is_done(out.push_from(&mut row)) && row.is_none());
    assert_eq!(waiting(&rx), [[3, 4]]);
}

#[test]
fn so_does_one_that_begins_a_group() {
    let (tx, rx) = queue(2, 2);
    let mut out = tx.into_grouped_writer(|row: &u32| row / 10);
    for row in [11, 12, 21, 22, 23] {
        assert!(is_done(out.push_from(&mut Some(row))));
    }
    let mut row = Some(31);
    assert!(!is_done(out.push_from(&mut row)) && !is_done(out.push_from(&mut row)));
    assert_eq!((row, waiting(&rx)), (Some(31), vec![vec![11, 12]]));
    assert!(is_done(out.push_from(&mut row)) && is_done(out.push_from(&mut Some(32))));
    assert_eq!(waiting(&rx), [[21, 22, 23]]);
    out.finish().unwrap();
    assert_eq!(groups(&rx.recv().unwrap()), [[31, 32]]);
}

#[test]
fn a_cancelled_push_all_goes_on_where_it_was() {
    let (tx, rx) = queue(2, 2);
    let (mut out, mut rows, mut received) = (tx.into_writer(), 0..10, Vec::new());
    while !is_done(out.push_all_async(&mut rows)) {
        received.extend(rx.recv().unwrap());
    }
    received.extend(rx.recv().unwrap());
    assert_eq!(received, Vec::from_iter(0..10));
}

#[test]
fn a_cancelled_fanout_gives_each_queue_each_row_once() {
    let [(left, lefts), (right, rights), (gone, _)] = [1, 3, 1].map(|limit| queue(1, limit));
    gone.close();
    let mut all = Fanout::new([gone, left, right].map(Sender::into_writer));
    let (mut received, mut failures) = ([Vec::new(), Vec::new()], 0);
    let mut drain = || {
        received
            .iter_mut()
            .zip([&lefts, &rights])
            .for_each(|(own, rx)| own.extend(rx.try_iter().flatten()))
    };
    for mut row in (0..9).map(Some) {
        loop {
            match Task::new().poll(pin!(all.push_from(&mut row))) {
                std::task::Poll::Ready(result) => break failures += usize::from(result.is_err()),
                std::task::Poll::Pending => drain(),
            }
        }
    }
    assert!(is_done(all.finish_async()));
    drain();
    assert_eq!(
        (received, failures),
        ([Vec::from_iter(0..9), Vec::from_iter(0..9)], 1)
    );
    assert!(!lefts.is_abandoned());
}

#[tokio::test]
async fn a_sink_sends_whole_buffers_and_its_close_is_a_clean_end() {
    let (tx, rx) = queue(2, 2);
    let receiving = std::thread::spawn(move || {
        (
            rx.iter().map(Vec::from).collect::<Vec<_>>(),
            rx.is_abandoned(),
        )
    });
    let mut sink = tx.into_writer().into_sink();
    sink.send_all(&mut futures_util::stream::iter((0..5).map(Ok)))
        .await
        .unwrap();
    sink.feed(5).await.unwrap();
    sink.close().await.unwrap();
    assert_eq!(
        receiving.join().unwrap(),
        (vec![vec![0, 1], vec![2, 3], vec![4], vec![5]], false)
    );
    assert_eq!(sink.send(6).await.unwrap_err().into_inner(), [6]);
}

#[tokio::test]
async fn a_task_that_never_waits_lets_its_neighbours_run() {
    async fn yields(mut step: impl AsyncFnMut()) -> bool {
        let has_run = Arc::new(AtomicBool::new(false));
        let flag = has_run.clone();
        tokio::spawn(async move { flag.store(true, SeqCst) });
        for _ in 0..5_000 {
            step().await;
        }
        has_run.load(SeqCst)
    }
    let (tx, rx): (_, Receiver<u8>) = queue(10, 0);
    let writer = || tx.clone().into_writer();
    let (mut out, mut sink, mut fanout) = (writer(), writer().into_sink(), Fanout::new([writer()]));
    assert!(yields(async || tx.send_async(&mut vec![0]).await.unwrap()).await);
    assert!(yields(async || drop(rx.recv_async().await)).await);
    assert!(yields(async || out.push_async(0).await.unwrap()).await);
    assert!(yields(async || out.push_from(&mut Some(0)).await.unwrap()).await);
    assert!(yields(async || sink.feed(0).await.unwrap()).await);
    assert!(yields(async || fanout.push_from(&mut Some(0)).await.unwrap()).await);

    let keys = std::cell::Cell::new(0);
    let grouped = || {
        tx.clone()
            .into_grouped_writer(|_| keys.replace(keys.get() + 1))
    };
    let timed = || writer().max_wait(std::time::Duration::MAX);
    let (mut out, mut sink) = (grouped(), grouped().into_sink());
    assert!(yields(async || out.push_async(0).await.unwrap()).await);
    keys.set(0);
    assert!(yields(async || sink.feed(0).await.unwrap()).await);
    assert_eq!(keys.get(), 5_000);
    let (mut out, mut sink) = (timed(), timed().into_sink());
    assert!(yields(async || out.push_async(0).await.unwrap()).await);
    assert!(yields(async || sink.feed(0).await.unwrap()).await);
}

#[test]
fn receivers_can_tell_that_a_close_left_rows_in_a_writer() {
    for held in [0, 1] {
        let (tx, rx) = queue(2, 0);
        let mut out = tx.into_writer();
        out.push_all(vec![0; 2 + held]).unwrap();
        assert!(!rx.may_have_missed_rows());
        rx.close();
        assert!(rx.may_have_missed_rows());
        assert_eq!(rx.is_abandoned(), held > 0);
        drop(out.flush());
        out.finish().unwrap();
        assert_eq!(rx.may_have_missed_rows(), held > 0);
    }
}
