use std::pin::pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Wake, Waker};
use std::thread;
use std::time::Duration;

use forebay::monitor::{Hang, Monitor};
use forebay::{Fanout, Options, Receiver, RecvError, Select, Sender};

use crate::support::{Job, PATIENCE, blocked, start};

const TINY: Options = Options::new().buffer_len(1).limit(1);

fn monitor() -> (Monitor, mpsc::Receiver<Hang>) {
    let (report, reports) = mpsc::channel();
    (
        Monitor::new(move |hang, _| drop(report.send(hang.clone()))),
        reports,
    )
}

fn names(hang: &Hang) -> Vec<&str> {
    hang.blocked.iter().map(|blocked| &*blocked.node).collect()
}

/// A thread that waits for a row before it would write one.
fn stage(
    monitor: &Monitor,
    name: &'static str,
    (input, output): (Receiver<u8>, Sender<u8>),
) -> Job<Result<(), RecvError>> {
    let monitor = monitor.clone();
    blocked(move || {
        let node = monitor.enter(name);
        node.holds(&input).holds(&output);
        input.recv().map(drop)
    })
}

#[test]
fn a_join_that_reads_its_inputs_in_turn_is_reported_in_words() {
    let (monitor, reports) = monitor();
    let options = Options::new().limit(1_000);
    let ((loans, loans_rx), (totals, totals_rx)) = (
        monitor.queue("loans", options),
        monitor.queue("totals", Options::new().buffer_len(9_999)),
    );
    let (for_load, for_share) = (monitor.clone(), monitor.clone());
    let load = start(move || {
        let node = for_load.enter("load");
        node.holds(&loans).holds(&totals);
        let mut both = Fanout::new([loans.into_writer(), totals.into_writer()]);
        (0..2_000).try_for_each(|row| both.push(row)).unwrap_err()
    });
    let share = start(move || {
        let node = for_share.enter("sha\x1bre");
        node.holds(&loans_rx).holds(&totals_rx);
        totals_rx.iter().for_each(drop);
        totals_rx.is_abandoned()
    });
    let hang = reports.recv_timeout(PATIENCE).unwrap();
    assert_eq!(
        hang.to_string(),
        "hang by backpressure\n  \
         `load` waits to send 50 rows to `loans`, which holds 1,000 of 1,000 (read by `sha\\u{1b}re`)\n  \
         `sha\\u{1b}re` waits for rows from `totals`, which is empty (written by `load`)"
    );
    assert_eq!(monitor.hang(), Some(hang));
    monitor.close_queues();
    load.result();
    assert!(share.result());
    assert!(reports.try_recv().is_err() && monitor.hang().is_none());
}

/// The waker stands for a node that is quicker than the monitor: it ends the second queue while the first is being closed.
#[test]
fn an_iterator_just_ends_at_a_queue_that_closes_before_the_monitor_comes_to_it() {
    struct Node(
        Mutex<Option<Sender<u8>>>,
        Receiver<u8>,
        mpsc::Sender<(usize, bool)>,
    );
    impl Wake for Node {
        fn wake(self: Arc<Self>) {
            drop(self.0.lock().unwrap().take());
            let end = (self.1.iter().count(), self.1.is_abandoned());
            self.2.send(end).unwrap();
        }
    }
    let (monitor, _) = monitor();
    let (_first, first_rx) = monitor.queue::<u8>("first", TINY);
    let (second, second_rx) = monitor.queue("second", TINY);
    second.send([1]).unwrap();
    let (report, ends) = mpsc::channel();
    let node = Waker::from(Arc::new(Node(Mutex::new(Some(second)), second_rx, report)));
    let mut receive = pin!(first_rx.recv_async());
    let poll = receive.as_mut().poll(&mut Context::from_waker(&node));
    assert!(poll.is_pending());
    monitor.close_queues();
    assert_eq!(ends.try_recv(), Ok((1, true)));
}

#[test]
fn a_slow_node_is_never_reported() {
    let (monitor, reports) = monitor();
    let ((there, there_rx), (back, back_rx)) = (monitor.queue("a", TINY), monitor.queue("b", TINY));
    let waiter = stage(&monitor, "waiter", (there_rx, back));
    let node = monitor.enter("slow");
    node.holds(&there).holds(&back_rx);
    let nap = Duration::from_millis(40);
    thread::sleep(nap);
    assert!(back_rx.recv_timeout(nap).is_err());
    let (elsewhere, unwatched) = forebay::queue::<u8>(TINY);
    start(move || (thread::sleep(nap), drop(elsewhere)));
    assert!(unwatched.recv().is_err() && monitor.hang().is_none());
    there.send([1]).unwrap();
    waiter.result().unwrap();
    assert!(reports.try_recv().is_err());
}

#[test]
fn a_ring_that_keeps_falling_asleep_is_never_reported() {
    let (monitor, reports) = monitor();
    let (mut senders, receivers): (Vec<_>, Vec<_>) =
        (0..5).map(|_| monitor.queue::<u32>("ring", TINY)).unzip();
    senders[0].send([0]).unwrap();
    senders.rotate_left(1);
    let stages = senders.into_iter().zip(receivers).map(|(output, input)| {
        let monitor = monitor.clone();
        start(move || {
            let node = monitor.enter("stage");
            node.holds(&input).holds(&output);
            let mut turns = input
                .iter()
                .map(|rows| rows[0])
                .take_while(|&turn| turn < 1_000);
            turns.try_for_each(|turn| {
                thread::sleep(Duration::from_micros(u64::from(turn % 3) * 50));
                output.send([turn + 1])
            })
        })
    });
    stages
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|job| job.result().unwrap());
    assert!(reports.try_recv().is_err());
}

#[test]
fn an_undeclared_end_puts_off_the_report_until_it_is_dropped() {
    let (monitor, reports) = monitor();
    let ((there, there_rx), (back, back_rx)) = (monitor.queue("a", TINY), monitor.queue("b", TINY));
    let spare = there.clone();
    let jobs = [
        stage(&monitor, "left", (back_rx, there)),
        stage(&monitor, "right", (there_rx, back)),
    ];
    assert!(reports.try_recv().is_err());
    drop(spare);
    let hang = reports.recv_timeout(PATIENCE).unwrap();
    assert_eq!(
        (names(&hang), hang.is_backpressure()),
        (vec!["left", "right"], false)
    );
    monitor.close_queues();
    assert_eq!(jobs.map(Job::result), [Err(RecvError::Abandoned); 2]);
}

#[test]
fn a_hang_is_reported_although_the_thread_that_took_the_last_buffer_runs_on() {
    let (monitor, reports) = monitor();
    let ((work, jobs), (done, results)) = (
        monitor.queue("work", TINY),
        monitor.queue::<u8>("done", TINY),
    );
    let (for_outsider, (_keep_running, running)) = (jobs.clone(), mpsc::channel::<()>());
    blocked(move || (for_outsider.recv(), running.recv()));
    let (for_worker, for_boss) = (monitor.clone(), monitor.clone());
    blocked(move || {
        let node = for_worker.enter("worker");
        node.holds(&jobs).holds(&done);
        jobs.iter().count()
    });
    start(move || {
        let node = for_boss.enter("boss");
        node.holds(&work).holds(&results);
        work.send([1]).unwrap();
        results.recv()
    });
    assert_eq!(
        names(&reports.recv_timeout(PATIENCE).unwrap()),
        ["boss", "worker"]
    );
    monitor.close_queues();
}

#[test]
fn a_selection_is_hung_only_if_none_of_its_queues_can_release_it() {
    let (monitor, reports) = monitor();
    let ((own, own_rx), (other, other_rx)) = (
        monitor.queue::<u8>("own", TINY),
        monitor.queue("other", TINY),
    );
    other.send([1]).unwrap();
    let (for_job, spare) = (monitor.clone(), other_rx.clone());
    let selecting = blocked(move || {
        let node = for_job.enter("alone");
        node.holds(&own)
            .holds(&own_rx)
            .holds(&other)
            .holds(&other_rx);
        let mut select = Select::new();
        select.recv(&own_rx);
        select.send(&other, 1);
        select.ready()
    });
    assert!(reports.try_recv().is_err());
    drop(spare);
    let hang = reports.recv_timeout(PATIENCE).unwrap();
    assert!(
        hang.to_string()
            .contains("(written by `alone`), or to send 1 row to `other`")
    );
    monitor.close_queues();
    selecting.result();
}
