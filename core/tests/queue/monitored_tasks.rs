use std::pin::pin;
use std::time::Duration;

use forebay::Options;
use forebay::monitor::{Hang, Monitor};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::{sleep, timeout};

use crate::support::{PATIENCE, Task};

const TINY: Options = Options::new().buffer_len(1).limit(1);

fn monitor() -> (Monitor, UnboundedReceiver<Hang>) {
    let (report, reports) = unbounded_channel();
    (
        Monitor::new(move |hang, _| drop(report.send(hang.clone()))),
        reports,
    )
}

fn runtimes() -> [Runtime; 2] {
    [Builder::new_current_thread(), Builder::new_multi_thread()]
        .map(|mut own| own.enable_time().build().unwrap())
}

#[test]
fn a_join_among_tasks_is_reported_in_the_same_words() {
    for runtime in runtimes() {
        let (monitor, mut reports) = monitor();
        let (loans, loans_rx) = monitor.queue::<u32>("loans", Options::new().limit(1_000));
        let (totals, totals_rx) = monitor.queue::<u32>("totals", Options::new());
        let (load, share) = (monitor.task("load"), monitor.task("share"));
        load.holds(&loans).holds(&totals);
        share.holds(&loans_rx).holds(&totals_rx);
        runtime.spawn(share.run(async move { (totals_rx.recv_async().await.is_ok(), loans_rx) }));
        runtime.spawn(load.run(async move {
            let (mut out, _totals) = (loans.into_writer(), totals);
            while out.push_async(1).await.is_ok() {}
        }));
        let hang = runtime
            .block_on(async { timeout(PATIENCE, reports.recv()).await })
            .unwrap()
            .unwrap();
        assert_eq!(
            hang.to_string(),
            "hang by backpressure
  `load` waits to send 50 rows to `loans`, which holds 1,000 of 1,000 (read by `share`)
  `share` waits for rows from `totals`, which is empty (written by `load`)"
        );
        monitor.close_queues();
    }
}

#[test]
fn a_task_that_a_timer_may_wake_is_not_reported_until_the_timer_is_over() {
    for runtime in runtimes() {
        let (monitor, mut reports) = monitor();
        let (tx, rx) = monitor.queue::<u8>("own", TINY);
        let task = monitor.task("patient");
        task.holds(&tx).holds(&rx);
        runtime.block_on(async {
            let running = task.run(async {
                assert!(
                    timeout(Duration::from_millis(20), rx.recv_async())
                        .await
                        .is_err()
                );
                assert!(reports.is_empty() && monitor.hang().is_none());
                tokio::select! { _ = rx.recv_async() => {}, () = tx.closed() => {} }
            });
            let is_hung = async {
                while monitor.hang().is_none() {
                    sleep(Duration::from_millis(1)).await;
                }
            };
            tokio::select! { () = running => panic!("it cannot finish"), () = is_hung => {} }
        });
        assert_eq!(reports.try_recv().unwrap().blocked[0].waits.len(), 1);
        assert_eq!(
            monitor.hang(),
            None,
            "a task that was dropped hangs no more"
        );
    }
}

#[test]
fn a_busy_crowd_is_never_reported_and_a_stuck_one_is_reported_whole() {
    for runtime in runtimes() {
        let (monitor, mut reports) = monitor();
        let ((tx, rx), (done, done_rx)) = (
            monitor.queue::<u32>("work", TINY),
            monitor.queue::<u8>("done", TINY),
        );
        let reader = monitor.task("reader");
        reader.holds(&rx).holds(&done).holds(&done_rx);
        for tx in vec![tx; 100] {
            let task = monitor.task("writer");
            task.holds(&tx);
            runtime
                .spawn(task.run(async move { while tx.send_async(&mut vec![1]).await.is_ok() {} }));
        }
        runtime.block_on(async {
            let reading = reader.run(async {
                for _ in 0..5_000 {
                    rx.recv_async().await.unwrap();
                }
                assert_eq!(monitor.hang(), None);
                done_rx.recv_async().await
            });
            let whole = async { while reports.recv().await.unwrap().blocked.len() < 101 {} };
            tokio::select! { _ = reading => panic!("it cannot finish"), whole = timeout(PATIENCE, whole) => whole.unwrap() }
        });
    }
}

#[test]
fn a_wait_for_the_end_is_not_reported_while_another_sender_may_close() {
    let (monitor, _reports) = monitor();
    let (tx, rx) = monitor.queue::<u8>("work", TINY);
    let (acks, acks_rx) = monitor.queue::<u8>("acks", TINY);
    let (writer, reader, supervisor) = (monitor.task("writer"), monitor.task("reader"), tx.clone());
    writer.holds(&tx).holds(&acks);
    reader.holds(&rx).holds(&acks_rx);
    let (writer, reader) = (
        pin!(writer.run(tx.closed())),
        pin!(reader.run(acks_rx.recv_async())),
    );
    assert!(Task::new().poll(writer).is_pending() && Task::new().poll(reader).is_pending());
    assert!(monitor.hang().is_none());
    drop(supervisor);
    assert_eq!(monitor.hang().unwrap().blocked.len(), 2);
}
