use std::panic::resume_unwind;

use forebay::BlockFailure;

use crate::support::{blocked, groups, queue, waiting};

#[test]
fn a_block_waits_only_for_its_first_buffer() {
    let (tx, rx) = queue(1, 0);
    let receiving = blocked(move || rx.recv_block(100));
    tx.send([1]).unwrap();
    assert_eq!(receiving.result().unwrap(), [1]);
}

#[test]
fn a_block_takes_whole_buffers_and_its_first_may_be_too_long() {
    let (tx, rx) = queue(1, 0);
    for rows in [vec![1; 5], vec![2], vec![3; 2], vec![4], vec![5; 3]] {
        tx.send(rows).unwrap();
    }
    drop(tx);
    let blocks: Vec<_> = std::iter::from_fn(|| rx.recv_block(3).ok()).collect();
    assert_eq!(blocks, [&[1; 5][..], &[2, 3, 3], &[4], &[5; 3]]);
}

#[test]
fn a_block_keeps_groups_among_plain_rows() {
    let (tx, rx) = queue(50, 0);
    tx.send(vec![0; 70]).unwrap();
    let mut out = tx.clone().into_grouped_writer(|row| *row);
    out.push_all([1, 1, 2]).unwrap();
    out.finish().unwrap();
    tx.send([2, 2]).unwrap();
    let lengths: Vec<_> = groups(&rx.recv_block(100).unwrap())
        .iter()
        .map(Vec::len)
        .collect();
    assert_eq!(lengths, [vec![1; 70], vec![2, 1, 1, 1]].concat());
}

#[test]
fn a_block_that_fails_or_panics_comes_back_whole() {
    let (tx, rx) = queue(1, 0);
    for row in ["a", "b", "c", "d"] {
        tx.send([row.to_owned()]).unwrap();
    }
    let block = rx.recv_block(3).unwrap();
    let failed = block.process(|_| Err::<(), _>("no disk")).unwrap_err();
    assert_eq!(failed.to_string(), "the work on a block failed: no disk");

    let retried = failed
        .block
        .process::<(), ()>(|_| resume_unwind(Box::new(7)));
    let failed = retried.unwrap_err();
    assert!(matches!(failed.cause, BlockFailure::Panic(payload) if payload.is::<i32>()));

    let retried = failed.block.process(|rows| Ok::<_, ()>(rows.concat()));
    assert_eq!(retried.unwrap(), "abc");
    assert_eq!(waiting(&rx), [["d"]]);
}

const HOUR: std::time::Duration = std::time::Duration::from_secs(3_600);

#[test]
fn a_block_waits_to_fill_until_it_is_full_or_the_next_does_not_fit_or_the_end() {
    let (tx, rx) = queue(1, 2);
    let blocks = crate::support::start(move || {
        Vec::from_iter(std::iter::from_fn(|| rx.recv_block_within(4, HOUR).ok()))
    });
    for rows in [&[1][..], &[2], &[3, 4], &[5, 6, 7], &[8, 9]] {
        tx.send(rows.to_vec()).unwrap();
    }
    drop(tx);
    assert_eq!(blocks.result(), [&[1, 2, 3, 4][..], &[5, 6, 7], &[8, 9]]);
}

#[test]
fn or_until_its_time_is_up() {
    let (tx, rx) = queue(1, 0);
    tx.send([1]).unwrap();
    let (linger, started) = (
        std::time::Duration::from_millis(5),
        std::time::Instant::now(),
    );
    assert_eq!(rx.recv_block_within(4, linger).unwrap(), [1]);
    assert!(started.elapsed() >= linger);
}

#[tokio::test(start_paused = true)]
async fn many_tasks_fill_few_blocks() {
    let ((tx, rx), second) = (forebay::bounded(10), std::time::Duration::from_secs(1));
    for event in 0..250 {
        let tx = tx.clone();
        tokio::spawn(async move { tx.send_one_async(event).await.unwrap() });
    }
    let (started, mut sizes) = (tokio::time::Instant::now(), Vec::new());
    for _ in 0..3 {
        sizes.push((
            rx.recv_block_within_async(100, second).await.unwrap().len(),
            started.elapsed().as_secs(),
        ));
    }
    assert_eq!(sizes, [(100, 0), (100, 0), (50, 1)]);
}

#[test]
fn a_cancelled_block_gives_its_rows_to_the_next_receive() {
    let ((tx, rx), task, other) = (
        queue(1, 0),
        crate::support::Task::new(),
        crate::support::Task::new(),
    );
    let mut lingering =
        Box::pin(rx.recv_block_within_using(5, HOUR, |_| std::future::pending::<()>()));
    for row in [1, 2] {
        tx.send([row]).unwrap();
        assert!(task.poll(lingering.as_mut()).is_pending());
    }
    let mut waiting = std::pin::pin!(rx.recv_async());
    assert!(other.poll(waiting.as_mut()).is_pending());
    drop(lingering);
    assert_eq!((other.wakes(), rx.len()), (1, 2));
    tx.send([3]).unwrap();
    drop(tx);
    assert!(rx.iter().flatten().eq(1..=3));
}

#[tokio::test(start_paused = true)]
async fn and_their_time_runs_on() {
    let ((tx, rx), millis) = (queue(1, 0), std::time::Duration::from_millis);
    tx.send([1]).unwrap();
    let started = tokio::time::Instant::now();
    while tokio::time::timeout(millis(15), rx.recv_block_within_async(9, millis(50)))
        .await
        .is_err()
    {}
    assert_eq!(started.elapsed(), millis(50));
}
