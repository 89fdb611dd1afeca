//! The receivers keep a writer's `max_wait`. Times are checked on tokio's paused clock.

use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use forebay::{Options, Select};
use futures_util::{SinkExt, StreamExt};
use tokio::time::{Instant, sleep};

use crate::support::{Task, blocked, groups, queue, start, waiting};

const MS: Duration = Duration::from_millis(1);
const HOUR: Duration = Duration::from_secs(3_600);

#[test]
fn an_idle_writers_row_wakes_each_kind_of_thread() {
    type Receive = fn(&forebay::Receiver<u8>) -> Vec<u8>;
    let receives: [Receive; 4] = [
        |rx| rx.recv().unwrap().into(),
        |rx| rx.recv_timeout(HOUR).unwrap().into(),
        |rx| rx.recv_block_within(1, HOUR).unwrap().into(),
        |rx| {
            let mut select = Select::new();
            select.recv(rx);
            select.ready();
            rx.try_recv().unwrap().into()
        },
    ];
    for receive in receives {
        let (tx, rx) = queue(50, 100);
        let mut out = tx.into_writer().max_wait(2 * MS);
        for row in 0..3 {
            let rx = rx.clone();
            let receiving = blocked(move || receive(&rx));
            out.push(row).unwrap();
            assert_eq!(receiving.result(), [row]);
        }
        rx.close();
        assert!(out.is_empty() && !rx.is_abandoned());
    }
}

#[tokio::test(start_paused = true)]
async fn rows_come_together_at_the_first_ones_deadline() {
    let (tx, rx) = queue(50, 100);
    let mut out = tx.into_writer().max_wait(10 * MS);
    let started = Instant::now();
    tokio::spawn(async move {
        for row in 0..6 {
            out.push_async(row).await.unwrap();
            sleep(4 * MS).await;
        }
        sleep(HOUR).await;
    });
    assert_eq!(
        (rx.recv_async().await.unwrap(), started.elapsed()),
        ([0, 1, 2].into(), 10 * MS)
    );
    assert_eq!(
        (rx.recv_async().await.unwrap(), started.elapsed()),
        ([3, 4, 5].into(), 22 * MS)
    );
}

#[tokio::test(start_paused = true)]
async fn each_writer_has_its_own_time_and_an_idle_sink_keeps_it() {
    let (tx, rx) = queue(50, 100);
    let mut sinks =
        [30, 10, 20].map(|millis| tx.clone().into_writer().max_wait(millis * MS).into_sink());
    for (row, sink) in sinks.iter_mut().enumerate() {
        sink.feed(row).await.unwrap();
    }
    let (started, mut stream) = (Instant::now(), rx.into_reader().into_stream());
    for (row, millis) in [(1, 10), (2, 20), (0, 30)] {
        assert_eq!(
            (stream.next().await, started.elapsed()),
            (Some(row), millis * MS)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_flood_from_others_does_not_hide_a_row_nor_let_it_pass_its_own_writers() {
    let (tx, rx) = queue(2, 0);
    let mut out = tx.clone().into_writer().max_wait(5 * MS);
    tx.send([0]).unwrap();
    out.push_all([1, 2, 3]).unwrap();
    (0..3).for_each(|_| tx.send([0]).unwrap());
    sleep(5 * MS).await;
    assert_eq!(waiting(&rx), [&[0][..], &[1, 2], &[3], &[0], &[0], &[0]]);
}

#[tokio::test(start_paused = true)]
async fn a_buffer_that_found_no_room_is_not_stranded_and_the_open_group_stays() {
    let (tx, rx) = queue(2, 2);
    let mut out = tx
        .into_grouped_writer(|row: &u32| row / 10)
        .max_wait(5 * MS);
    for row in [11, 12, 21, 31, 32, 41] {
        out.try_push(row).unwrap();
    }
    assert_eq!(waiting(&rx), [[11, 12]]);
    assert_eq!(
        groups(&rx.recv_async().await.unwrap()),
        [&[21][..], &[31, 32]]
    );
    sleep(HOUR).await;
    assert!(rx.try_recv().is_err() && out.len() == 1);
    out.push(42).unwrap();
    out.end_group();
    assert_eq!(groups(&rx.recv_async().await.unwrap()), [[41, 42]]);
    out.finish().unwrap();
    assert_eq!(rx.iter().count(), 0);
}

#[test]
fn a_task_with_no_timer_takes_the_rows_at_once() {
    let ((tx, rx), task) = (queue(50, 100), Task::new());
    let mut out = tx.into_writer().max_wait(HOUR);
    for row in 0..3 {
        let mut receiving = pin!(rx.recv_async());
        assert!(task.poll(receiving.as_mut()).is_pending());
        out.push(row).unwrap();
        assert_eq!(
            (task.wakes(), task.poll(receiving)),
            (row + 1, Poll::Ready(Ok([row].into())))
        );
    }
}

#[test]
fn once_a_writers_rows_have_gone_the_monitor_sees_its_receiver_asleep() {
    let monitor = forebay::monitor::Monitor::new(|_, monitor| monitor.close_queues());
    let (tx, rx) = monitor.queue::<u8>("rows", Options::new().buffer_len(2));
    let receiving = start(move || {
        let (node, mut out) = (monitor.enter("echo"), tx.into_writer().max_wait(MS));
        node.holds(&out).holds(&rx);
        out.push_all([1, 2, 3]).unwrap();
        rx.iter().flatten().collect::<Vec<_>>()
    });
    assert_eq!(receiving.result(), [1, 2, 3]);
}

#[test]
fn claims_that_race_with_pushes_lose_and_reorder_nothing() {
    const ROWS: u32 = 60_000;
    for (buffer_len, max_wait) in [(3, Duration::ZERO), (64, Duration::from_micros(5))] {
        let (tx, rx) = queue(buffer_len, 256);
        let (done, all_arrived) = std::sync::mpsc::channel::<()>();
        let mut plain = tx.clone().into_writer().max_wait(max_wait);
        let mut grouped = tx
            .into_grouped_writer(|row: &(u8, Box<u32>)| *row.1 / 3)
            .max_wait(max_wait);
        let writing = start(move || {
            for row in 0..ROWS {
                plain.push((0, Box::new(row))).unwrap();
                grouped.push((1, Box::new(row))).unwrap();
                if row % 97 == 0 {
                    std::thread::yield_now();
                }
            }
            grouped.end_group();
            all_arrived.recv().unwrap_err();
            plain.finish().and(grouped.finish())
        });
        let reading = start(move || {
            let mut next = [0; 2];
            while next != [ROWS; 2] {
                let buffer = rx.recv().unwrap();
                assert!(
                    buffer
                        .groups()
                        .all(|group| group.len() == [1, 3][usize::from(group[0].0)])
                );
                for (writer, row) in buffer {
                    assert_eq!(*row, next[usize::from(writer)]);
                    next[usize::from(writer)] += 1;
                }
            }
            drop(done);
            rx.iter().count()
        });
        assert_eq!((reading.result(), writing.result()), (0, Ok(())));
    }
}
