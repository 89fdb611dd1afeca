//! Many waiters on one side.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use forebay::{Receiver, Select, Sender};
use futures_util::{SinkExt, StreamExt};

use crate::support::{Task, blocked, queue, start};

const CROWD: usize = 100;

struct Waiter {
    task: Arc<Task>,
    polled_at: usize,
    future: Pin<Box<dyn Future<Output = ()>>>,
}

impl Waiter {
    fn asleep(future: impl Future<Output = ()> + 'static) -> Self {
        let mut waiter = Self {
            task: Task::new(),
            polled_at: 0,
            future: Box::pin(future),
        };
        assert!(!waiter.poll() && !waiter.is_woken());
        waiter
    }

    fn is_woken(&self) -> bool {
        self.task.wakes() > self.polled_at
    }

    /// Whether it is done.
    fn poll(&mut self) -> bool {
        self.polled_at = self.task.wakes();
        self.task.poll(Pin::new(&mut self.future)).is_ready()
    }
}

fn sender(tx: &Sender<usize>, rows: usize) -> Waiter {
    let tx = tx.clone();
    Waiter::asleep(async move { drop(tx.send_async(&mut vec![0; rows]).await) })
}

fn receiver(rx: &Receiver<usize>) -> Waiter {
    let rx = rx.clone();
    Waiter::asleep(async move { drop(rx.recv_async().await) })
}

/// Polls those that are woken until none is, and counts the polls.
fn run(waiters: &mut Vec<Waiter>) -> usize {
    let mut polls = 0;
    while let Some(index) = waiters.iter().position(Waiter::is_woken) {
        polls += 1;
        if waiters[index].poll() {
            waiters.remove(index);
        }
    }
    polls
}

fn woken(waiters: &[Waiter]) -> Vec<usize> {
    (0..waiters.len())
        .filter(|&index| waiters[index].is_woken())
        .collect()
}

/// A full queue of one row, and a crowd of senders.
fn crowd_of_senders() -> (Receiver<usize>, Vec<Waiter>) {
    let (tx, rx) = queue(1, 1);
    tx.send([0]).unwrap();
    let mut waiters = Vec::from_iter((0..CROWD).map(|_| sender(&tx, 1)));
    rx.recv().unwrap();
    run(&mut waiters);
    (rx, waiters)
}

#[test]
fn a_buffer_wakes_one_of_a_crowd_on_either_side() {
    let (rx, mut senders) = crowd_of_senders();
    for _ in 0..CROWD / 2 {
        rx.try_recv().unwrap();
        assert_eq!((run(&mut senders), rx.len()), (1, 1));
    }
    let (tx, rx) = queue(1, 0);
    let mut receivers = Vec::from_iter((0..CROWD).map(|_| receiver(&rx)));
    for _ in 0..CROWD / 2 {
        tx.send([0]).unwrap();
        assert_eq!(run(&mut receivers), 1);
        assert!(rx.is_empty());
    }
}

#[test]
fn a_large_receive_wakes_all_that_fit_and_none_that_do_not() {
    let (tx, rx) = queue(1, 30);
    tx.send([0; 20]).unwrap();
    tx.send([0; 10]).unwrap();
    let mut large = Vec::from_iter((0..CROWD).map(|_| sender(&tx, 25)));
    let mut small = Vec::from_iter((0..CROWD).map(|_| sender(&tx, 2)));
    rx.recv().unwrap();
    assert_eq!((woken(&small).len(), woken(&large).len()), (10, 0));
    assert_eq!((run(&mut large), run(&mut small), rx.len()), (0, 10, 30));
}

#[test]
fn a_cancelled_waiter_passes_its_turn_on() {
    let (rx, mut senders) = crowd_of_senders();
    rx.recv().unwrap();
    for _ in 0..20 {
        let [index] = woken(&senders)[..] else {
            panic!()
        };
        senders.remove(index);
    }
    run(&mut senders);
    assert_eq!(rx.len(), 1);
}

#[test]
fn a_cancelled_push_passes_its_turn_on() {
    let (tx, rx) = queue(1, 2);
    tx.send([0, 0]).unwrap();
    let (mut out, task) = (tx.clone().into_writer(), Task::new());
    let mut pushing = Box::pin(out.push_async(1));
    assert!(task.poll(pushing.as_mut()).is_pending());
    let others = Vec::from_iter((0..CROWD).map(|_| sender(&tx, 2)));
    rx.recv().unwrap();
    assert_eq!((task.wakes(), woken(&others).len()), (1, 0));
    drop(pushing);
    assert_eq!(woken(&others).len(), 1);
}

#[test]
fn a_forgotten_turn_lasts_only_until_the_other_sides_next_call() {
    let calls: [fn(&Receiver<usize>); 4] = [
        |rx| drop(rx.try_recv()),
        |rx| drop(rx.recv_timeout(Duration::ZERO)),
        |rx| drop(Task::new().poll(pin!(rx.recv_async()))),
        |rx| {
            let mut select = Select::new();
            select.recv(rx);
            select.try_ready();
        },
    ];
    for call in calls {
        let (rx, mut senders) = crowd_of_senders();
        rx.recv().unwrap();
        std::mem::forget(senders.remove(woken(&senders)[0]));
        call(&rx);
        run(&mut senders);
        assert_eq!(rx.len(), 1);
    }
}

#[test]
fn the_other_side_stays_awake_until_each_that_fits_is_woken() {
    let (rx, senders) = crowd_of_senders();
    rx.recv().unwrap();
    let (task, mut receiving) = (Task::new(), pin!(rx.recv_async()));
    let mut polls = 0;
    while task.wakes() == polls {
        polls += 1;
        assert!(task.poll(receiving.as_mut()).is_pending());
    }
    assert_eq!(woken(&senders).len(), senders.len());

    let (rx, senders) = crowd_of_senders();
    rx.recv().unwrap();
    let _thread = blocked(move || rx.recv());
    while woken(&senders).len() < senders.len() {
        std::thread::yield_now();
    }
}

#[test]
fn a_close_wakes_every_crowd() {
    let (tx, rx) = queue(1, 0);
    let closed = |tx: Sender<usize>| Waiter::asleep(async move { tx.closed().await });
    let mut waiters = Vec::from_iter((0..CROWD).flat_map(|_| [receiver(&rx), closed(tx.clone())]));
    rx.close();
    run(&mut waiters);
    let (rx, mut senders) = crowd_of_senders();
    drop(rx);
    run(&mut senders);
    assert_eq!((waiters.len(), senders.len()), (0, 0));
}

#[test]
fn crowds_of_threads_tasks_and_selections_lose_nothing() {
    for fair in [false, true] {
        let (tx, rx) =
            forebay::queue::<usize>(forebay::Options::new().buffer_len(1).limit(3).fair(fair));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_time()
            .build()
            .unwrap();
        let mut counts = Vec::new();
        for number in 0..20 {
            let (rows, [by_thread, by_task]) = (1 + number % 4, [tx.clone(), tx.clone()]);
            start(move || (0..50).for_each(|_| by_thread.send(vec![0; rows]).unwrap()));
            runtime.spawn(async move {
                for _ in 0..50 {
                    let mut rows = vec![0; rows];
                    while !rows.is_empty() {
                        drop(
                            tokio::time::timeout(
                                Duration::from_millis(1),
                                by_task.send_async(&mut rows),
                            )
                            .await,
                        );
                    }
                }
            });
            let rx = rx.clone();
            counts.push(start(move || {
                let mut select = Select::new();
                select.recv(&rx);
                let ready = std::iter::from_fn(|| {
                    (number % 2 == 0 || select.ready() == 0).then(|| rx.recv().ok())?
                });
                ready.flatten().count()
            }));
        }
        drop(tx);
        assert_eq!(
            counts.into_iter().map(|job| job.result()).sum::<usize>(),
            2 * 50 * 50
        );
    }
}

#[test]
fn waits_under_way_are_counted() {
    let (rx, senders) = crowd_of_senders();
    let time = Duration::from_millis(20);
    std::thread::sleep(time + Duration::from_millis(2));
    let stuck = rx.stats();
    assert_eq!(
        (stuck.senders_waiting, stuck.receivers_waiting),
        (senders.len(), 0)
    );
    assert!(stuck.send_blocked >= time * senders.len() as u32);
    drop(senders);
    assert_eq!(rx.stats().senders_waiting, 0);
    assert!(rx.stats().send_blocked >= stuck.send_blocked);
    assert!(matches!(
        Task::new().poll(pin!(rx.recv_async())),
        Poll::Ready(Ok(_))
    ));
}

#[test]
fn selections_made_afresh_starve_no_operation() {
    let chosen = start(|| {
        let queues = [(); 2].map(|()| queue::<u8>(1, 0));
        let choose = || {
            let mut select = Select::new();
            queues.iter().for_each(|(tx, _)| _ = select.send(tx, 1));
            select.ready()
        };
        Vec::from_iter((0..200).map(|_| choose()))
    });
    let chosen = chosen.result();
    assert_eq!(chosen[0], 0);
    for stride in 1..=4 {
        let seconds: usize = chosen.iter().step_by(stride).sum();
        assert!(
            seconds.abs_diff(100 / stride) <= 4,
            "{seconds} of every {stride}"
        );
    }
}

#[test]
fn a_stream_that_is_no_longer_polled_keeps_no_row_from_the_others() {
    for workers in [2, 18, CROWD] {
        let (tx, rx) = queue(1, 0);
        let mut streams =
            Vec::from_iter((0..workers).map(|_| (Task::new(), rx.clone().into_stream())));
        for (task, stream) in &mut streams {
            assert!(task.poll(pin!(stream.next())).is_pending());
        }
        tx.send([0]).unwrap();
        assert!(streams.iter().all(|(task, _)| task.wakes() == 1));
    }
}

#[test]
fn nor_does_a_sink_keep_room() {
    let (tx, rx) = queue(1, 1);
    tx.send([0]).unwrap();
    let mut sinks =
        Vec::from_iter((0..CROWD).map(|_| (Task::new(), tx.clone().into_writer().into_sink())));
    for (task, sink) in &mut sinks {
        assert!(task.poll(pin!(sink.send(1))).is_pending());
    }
    let last = sender(&tx, 1);
    rx.recv().unwrap();
    assert!(last.is_woken() && sinks.iter().all(|(task, _)| task.wakes() == 1));
}

#[test]
fn the_few_that_a_crowd_has_become_are_all_woken() {
    let (rx, mut senders) = crowd_of_senders();
    rx.recv().unwrap();
    std::mem::forget(senders.remove(woken(&senders)[0]));
    senders.truncate(1);
    assert!(senders[0].is_woken());
}
