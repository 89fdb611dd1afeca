use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use forebay::{Options, RecvError, SendError};

use crate::support::{PATIENCE, blocked, groups, queue, start, waiting};

fn tens(row: &u32) -> u32 {
    row / 10
}

#[test]
fn the_defaults_are_buffers_of_fifty_and_no_limit() {
    let (tx, rx) = forebay::queue(Options::default());
    let mut out = tx.into_writer();
    (0..100_049).for_each(|row| out.try_push(row).unwrap());
    assert_eq!((rx.len(), out.len(), rx.stats().limit), (100_000, 49, None));
    assert_eq!(rx.recv().unwrap().len(), 50);
    assert_eq!(queue::<u8>(50, 10).0.stats().limit, Some(50));
}

#[test]
fn the_default_size_cap_is_512_mib() {
    let (tx, _rx) = forebay::Builder::new(Options::new())
        .row_size(|bytes| *bytes)
        .build();
    tx.send([(512 << 20) - 1, 1]).unwrap();
    assert_eq!(
        tx.send([512 << 20, 1]),
        Err(SendError::TooLarge([512 << 20, 1].into()))
    );
    assert!(
        tx.send([usize::MAX, usize::MAX])
            .unwrap_err()
            .is_too_large()
    );
}

#[test]
fn a_due_buffer_waits_for_the_next_group() {
    let (tx, rx) = queue(2, 0);
    let mut out = tx.into_grouped_writer(tens);
    out.push_all([11, 21, 22]).unwrap();
    assert!(rx.is_empty());
    out.push(31).unwrap();
    let mut buffer = rx.try_recv().unwrap();
    buffer.groups_mut().for_each(<[u32]>::reverse);
    assert_eq!(groups(&buffer), [&[11][..], &[22, 21]]);
}

#[test]
fn a_group_is_one_run_from_one_writer() {
    let (tx, rx) = queue(50, 0);
    for tx in [tx.clone(), tx] {
        let mut out = tx.into_grouped_writer(tens);
        out.push_all([11, 21, 12]).unwrap();
        out.end_group();
        out.push(13).unwrap();
        out.finish().unwrap();
    }
    let block = rx.recv_block(100).unwrap();
    assert_eq!(groups(&block), [[11], [21], [12], [13]].repeat(2));
}

#[test]
fn a_full_queue_blocks_the_writer_and_counts_the_time() {
    let (tx, rx) = queue(2, 2);
    let writing = blocked(move || {
        let mut out = tx.into_writer();
        out.push_all([1, 2, 3, 4, 5]).unwrap();
        out.finish()
    });
    while rx.is_empty() {
        thread::yield_now();
    }
    writing.assert_blocked();
    assert_eq!(rx.iter().flatten().collect::<Vec<_>>(), [1, 2, 3, 4, 5]);
    writing.result().unwrap();
    let stats = rx.stats();
    assert_eq!((stats.depth, stats.high_water), (0, 2));
    assert!(stats.send_blocked > Duration::ZERO);
}

#[test]
fn time_blocked_is_counted_for_the_side_that_waited() {
    let ((tx, rx), wait) = (queue::<u8>(1, 1), Duration::from_millis(50));
    while rx.stats().recv_blocked < wait {
        rx.recv_timeout(wait).unwrap_err();
    }
    assert_eq!(tx.stats().send_blocked, Duration::ZERO);
}

#[test]
fn a_dropped_writer_passes_the_limit_but_keeps_the_open_group() {
    let (tx, rx) = queue(3, 3);
    tx.send([1, 2, 3]).unwrap();
    let mut out = tx.clone().into_grouped_writer(tens);
    out.push_all([11, 12, 21]).unwrap();
    drop(out);
    assert_eq!(waiting(&rx), [&[1, 2, 3][..], &[11, 12]]);
    assert!(rx.try_recv().unwrap_err().is_empty());
    tx.into_writer().finish().unwrap();
    assert_eq!(rx.recv(), Err(RecvError::Abandoned));
}

#[test]
fn a_closed_queue_hands_back_every_row_with_its_groups() {
    let (tx, rx) = queue(3, 0);
    let mut out = tx.into_grouped_writer(tens);
    out.push_all([11, 12, 21]).unwrap();
    drop(rx);
    let error = out.push(31).unwrap_err();
    assert!(error.is_disconnected() && out.is_empty());
    assert_eq!(groups(&error.into_inner()), [&[11, 12][..], &[21], &[31]]);
    assert_eq!(out.push(41).unwrap_err().into_inner(), [41]);
    assert!(out.try_push(42).unwrap_err().is_disconnected());
    out.finish().unwrap();
}

#[test]
fn the_rest_of_an_oversized_group_never_passes_for_a_group() {
    let (tx, rx) = forebay::queue(Options::new().size_cap(2 * size_of::<u32>()));
    let mut out = tx.into_grouped_writer(tens);
    out.push_all([1, 11, 12]).unwrap();
    assert_eq!(out.push(13), Err(SendError::TooLarge([11, 12, 13].into())));
    assert_eq!(out.push(14), Err(SendError::TooLarge([14].into())));
    out.push(21).unwrap();
    out.finish().unwrap();
    assert_eq!(waiting(&rx), [[1], [21]]);
}

#[test]
fn an_idle_producer_flushes_by_its_deadline() {
    let max_wait = Duration::from_millis(30);
    let ((tx, rx), (source, input)) = (queue(50, 0), mpsc::channel());
    let producer = start(move || {
        let mut out = tx.into_writer().max_wait(max_wait);
        loop {
            let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
            match input.recv_timeout(out.flush_deadline().map_or(Duration::MAX, left)) {
                Ok(row) => out.push(row).unwrap(),
                Err(mpsc::RecvTimeoutError::Timeout) => out.flush().unwrap(),
                Err(mpsc::RecvTimeoutError::Disconnected) => return out.finish(),
            }
        }
    });
    for row in 0..3 {
        let sent = Instant::now();
        source.send(row).unwrap();
        assert_eq!(rx.recv_timeout(PATIENCE).unwrap(), [row]);
        assert!(sent.elapsed() >= max_wait);
    }
    drop(source);
    producer.result().unwrap();
}

#[test]
fn the_deadline_follows_the_oldest_complete_row() {
    let ((tx, rx), hour) = (queue(50, 0), Duration::from_secs(3_600));
    let mut out = tx.into_grouped_writer(tens).max_wait(hour);
    out.push(11).unwrap();
    assert_eq!(out.flush_deadline(), None);
    let before = Instant::now();
    out.push(21).unwrap();
    let between = Instant::now();
    out.push(31).unwrap();
    assert!((before + hour..=between + hour).contains(&out.flush_deadline().unwrap()));
    out.flush().unwrap();
    assert_eq!(
        (out.flush_deadline(), waiting(&rx)),
        (None, vec![vec![11, 21]])
    );
    out.end_group();
    assert!(out.flush_deadline().unwrap() >= between + hour);
}

#[test]
fn a_busy_producer_keeps_the_deadline_in_its_pushes() {
    let ((tx, rx), max_wait) = (queue(50, 0), Duration::from_millis(5));
    let mut out = tx.into_writer().max_wait(max_wait);
    out.push(1).unwrap();
    thread::sleep(max_wait);
    out.push(2).unwrap();
    assert_eq!(rx.try_recv().unwrap()[0], 1);
}
