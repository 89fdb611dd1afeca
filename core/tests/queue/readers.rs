//! Single rows, in and out.

use std::pin::pin;
use std::task::Poll::Ready;
use std::time::{Duration, Instant};

use forebay::{RecvError, RecvTimeoutError, TryRecvError};

use crate::support::{Task, blocked, groups, is_done, queue};

#[test]
fn each_form_of_send_one_hands_its_row_back() {
    let (tx, rx) = forebay::bounded(1);
    tx.send_one(1).unwrap();
    assert_eq!(tx.try_send_one(2).unwrap_err().into_inner(), [2]);
    assert_eq!(
        tx.send_one_timeout(3, Duration::ZERO)
            .unwrap_err()
            .into_inner(),
        [3]
    );
    assert_eq!(
        tx.send_one_deadline(4, Instant::now())
            .unwrap_err()
            .into_inner(),
        [4]
    );
    let mut row = Some(5);
    assert!(
        !is_done(tx.send_one_from(&mut row)) && !is_done(tx.send_one_async(6)) && row == Some(5)
    );
    let other = tx.clone();
    let sending = blocked(move || other.send_one(7));
    assert_eq!(rx.recv().unwrap(), [1]);
    sending.result().unwrap();
    assert_eq!(rx.recv().unwrap(), [7]);
    assert!(is_done(tx.send_one_from(&mut row)) && row.is_none());
    drop(rx);
    assert_eq!(tx.send_one(8).unwrap_err().into_inner(), [8]);
}

#[test]
fn each_form_of_receive_goes_on_where_the_last_left_off() {
    let ((tx, rx), task) = (queue(1, 0), Task::new());
    let mut reader = rx.into_reader();
    assert_eq!(reader.try_recv(), Err(TryRecvError::Empty));
    assert_eq!(
        reader.recv_timeout(Duration::ZERO),
        Err(RecvTimeoutError::Timeout)
    );
    assert!(!is_done(reader.recv_async()));
    for rows in [vec![1, 2, 3], vec![4], vec![5, 6]] {
        tx.send(rows).unwrap();
    }
    drop(tx);
    assert_eq!((reader.recv(), reader.try_recv()), (Ok(1), Ok(2)));
    assert_eq!(task.poll(pin!(reader.recv_async())), Ready(Ok(3)));
    assert_eq!(
        (reader.recv_deadline(Instant::now()), reader.next()),
        (Ok(4), Some(5))
    );
    assert_eq!(
        (reader.recv(), reader.recv()),
        (Ok(6), Err(RecvError::Disconnected))
    );
}

#[test]
fn a_dropped_reader_leaves_the_rest_of_its_buffer_to_the_others() {
    let (tx, rx) = queue(5, 0);
    let mut out = tx.into_grouped_writer(|row: &u32| row / 10);
    out.push_all([11, 12, 21, 22, 31, 41]).unwrap();
    out.finish().unwrap();
    assert_eq!(rx.clone().into_reader().next(), Some(11));
    assert_eq!(rx.len(), 5);
    assert_eq!(
        groups(&rx.recv_block(9).unwrap()),
        [&[12][..], &[21, 22], &[31], &[41]]
    );
}

#[test]
fn an_iterator_stays_at_the_end_though_a_reader_gives_rows_back() {
    let (tx, rx) = forebay::unbounded();
    tx.send([1, 2, 3]).unwrap();
    drop(tx);
    let (mut reader, mut buffers) = (rx.clone().into_reader(), rx.iter());
    assert_eq!((reader.next(), buffers.next()), (Some(1), None));
    drop(reader);
    assert_eq!(buffers.next(), None);
    assert_eq!(rx.recv().unwrap(), [2, 3]);
}
