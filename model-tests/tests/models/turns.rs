//! Calls that pass a crowd without its lock: a future that slips away, and a receive that finds the lock held. No
//! turn may be lost.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};

use forebay::{Options, Receiver, Sender};
use model_actor::poll_once;

use crate::harness::{Depth, check, race};

#[derive(Default)]
pub(super) struct Flag(pub(super) AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

/// A send of one row, which is polled by hand.
struct Task {
    send: Option<Pin<Box<dyn Future<Output = ()>>>>,
    flag: Arc<Flag>,
}

impl Task {
    fn poll(&mut self) -> bool {
        self.flag.0.store(false, Relaxed);
        let waker = Waker::from(self.flag.clone());
        let is_ready = |send: &mut Pin<Box<dyn Future<Output = ()>>>| {
            (send.as_mut().poll(&mut Context::from_waker(&waker))).is_ready()
        };
        self.send.take_if(is_ready).is_some()
    }

    fn is_woken(&self) -> bool {
        self.send.is_some() && self.flag.0.load(Relaxed)
    }
}

/// So many tasks, which wait for room in a full queue.
fn waiting(sender: &Sender<()>, tasks: usize) -> Vec<Task> {
    let task = |sender: Sender<()>| Task {
        send: Some(Box::pin(
            async move { sender.send_one_async(()).await.unwrap() },
        )),
        flag: Arc::default(),
    };
    let mut tasks = Vec::from_iter(vec![sender.clone(); tasks].into_iter().map(task));
    assert!(tasks.iter_mut().all(|task| !task.poll()));
    tasks
}

/// The same in a new queue that these buffers fill.
fn crowd(buffers: &[usize], tasks: usize) -> (Vec<Task>, Sender<()>, Receiver<()>) {
    let options = Options::new().buffer_len(1).limit(buffers.iter().sum());
    let (sender, receiver) = forebay::queue(options);
    (buffers.iter()).for_each(|&rows| sender.send(vec![(); rows]).unwrap());
    (waiting(&sender, tasks), sender, receiver)
}

/// Polls those that are woken until none is, and then gives the rows in the queue and the senders that wait.
fn settle(tasks: &mut [Task], sender: &Sender<()>) -> (usize, usize) {
    while let Some(task) = tasks.iter_mut().find(|task| task.is_woken()) {
        task.poll();
    }
    (sender.len(), sender.stats().senders_waiting)
}

#[test]
fn the_room_that_comes_as_it_leaves_is_filled() {
    check(2, Depth::Usual, &["filled"], || {
        let (mut tasks, sender, receiver) = crowd(&[1, 2], 6);
        receiver.try_recv().unwrap();
        let mut first = tasks.remove(0);
        let _kept = race![
            (assert!(first.poll()), Some(first), None),
            (drop(receiver.try_recv().unwrap()), None, Some(receiver))
        ];
        assert_eq!(settle(&mut tasks, &sender), (3, 3));
        "filled".to_owned()
    });
}

/// A look for room reads the head twice, so to be stale takes two stale loads.
#[test]
fn one_that_is_cancelled_as_its_turn_comes_passes_it_on() {
    check(2, Depth::StaleLoads(2), &["filled"], || {
        let (mut tasks, sender, receiver) = crowd(&[1], 5);
        let first = tasks.remove(0);
        let _kept = race![
            (drop(first), None),
            (drop(receiver.try_recv().unwrap()), Some(receiver))
        ];
        assert_eq!(settle(&mut tasks, &sender), (1, 3));
        "filled".to_owned()
    });
}

#[test]
fn two_that_leave_together_are_both_cleared_away() {
    check(2, Depth::Usual, &["cleared"], || {
        let (mut tasks, sender, receiver) = crowd(&[2], 5);
        receiver.try_recv().unwrap();
        sender.try_send([(); 2]).unwrap();
        let (first, second) = (tasks.remove(0), tasks.remove(0));
        race![drop(first), drop(second)];
        assert_eq!(settle(&mut tasks, &sender), (2, 3));
        "cleared".to_owned()
    });
}

#[test]
fn one_that_gets_in_out_of_turn_takes_its_waker_with_it() {
    check(1, Depth::Usual, &["dropped"], || {
        let (mut tasks, _sender, receiver) = crowd(&[1], 5);
        receiver.try_recv().unwrap();
        assert!(!tasks[1].is_woken() && tasks[1].poll());
        assert_eq!(Arc::strong_count(&tasks[1].flag), 1);
        "dropped".to_owned()
    });
}

#[test]
fn a_call_that_is_served_with_another_has_its_room_seen() {
    check(2, Depth::StaleLoads(2), &["filled"], || {
        let (sender, receiver) = forebay::queue(Options::new().buffer_len(1).limit(1));
        let other = receiver.clone();
        // To cancel it tells the crowd of a call that has made no room.
        let mut receive = Box::pin(async move { drop(other.recv_async().await) });
        assert!(poll_once(receive.as_mut()).is_none());
        sender.send_one(()).unwrap();
        let mut tasks = waiting(&sender, 3);
        let _kept = race![
            (drop(receive), None),
            (drop(receiver.try_recv().unwrap()), Some(receiver))
        ];
        assert_eq!(settle(&mut tasks, &sender), (1, 2));
        "filled".to_owned()
    });
}
