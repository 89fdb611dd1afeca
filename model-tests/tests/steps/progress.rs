//! Lock-freedom: each call of the queue frozen at each step, alone and in pairs.

use std::time::Duration;

use forebay::monitor::Monitor;
use forebay::{Buffer, Options, Receiver, Sender, TryRecvError, TrySendError};
use model_sync::Machine;

use crate::freeze::{CAPACITY, Offer, Scene, Take, Tried, Victim, at_every_step};
use crate::harness::block_on;
use crate::harness::check::report;

type Ends = (Sender<u32>, Receiver<u32>);

const TIMEOUT: Duration = Duration::from_secs(1);

/// The most items of a model's arena. To lose one in each of so many rounds would use it up.
const ARENA: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Frozen {
    TrySend,
    /// Covers the drop of the buffer too, which recycles it.
    TryRecv,
    Send,
    Recv,
    SendTimeout,
    RecvTimeout,
    SendAsync,
    RecvAsync,
    /// Takes a spare buffer, and sends it.
    Write,
    RecvBlock,
    Select,
    /// Sleeps under the monitor, and so is frozen with its lock in hand.
    RecvMonitored,
    Len,
    Close,
}

use Frozen::*;

const ALL: [Frozen; 14] = [
    TrySend,
    TryRecv,
    Send,
    Recv,
    SendTimeout,
    RecvTimeout,
    SendAsync,
    RecvAsync,
    Write,
    RecvBlock,
    Select,
    RecvMonitored,
    Len,
    Close,
];

/// Every other call is a beginning of one of these, or the same steps for another kind of sleeper.
const PAIRED: [Frozen; 4] = [Send, Recv, Write, Close];

fn victim(frozen: Frozen, row: u32, (sender, receiver): Ends, monitor: Monitor) -> Victim {
    let sent = move |is_ok: bool| (Vec::from_iter(is_ok.then_some(row)), vec![]);
    let received = |buffer: Option<Buffer<u32>>| (vec![], buffer.unwrap_or_default().to_vec());
    Box::new(move || match frozen {
        TrySend => sent(sender.try_send([row]).is_ok()),
        TryRecv => received(receiver.try_recv().ok()),
        Send => sent(sender.send([row]).is_ok()),
        Recv => received(receiver.recv().ok()),
        SendTimeout => sent(sender.send_timeout([row], TIMEOUT).is_ok()),
        RecvTimeout => received(receiver.recv_timeout(TIMEOUT).ok()),
        SendAsync => sent(block_on(sender.send_async(&mut vec![row])).is_ok()),
        RecvAsync => received(block_on(receiver.recv_async()).ok()),
        Write => {
            let mut writer = sender.into_writer();
            sent(writer.push(row).and_then(|()| writer.finish()).is_ok())
        }
        RecvBlock => received(receiver.recv_block(CAPACITY).ok()),
        Select => {
            let mut select = forebay::Select::new();
            select.recv(&receiver);
            select.send(&sender, 1);
            select.ready();
            sent(false)
        }
        RecvMonitored => {
            let node = monitor.enter("victim");
            node.holds(&receiver);
            received(receiver.recv().ok())
        }
        Len => {
            assert!(sender.clone().len() <= CAPACITY && receiver.clone().len() <= CAPACITY);
            sent(false)
        }
        Close => {
            sender.close();
            sent(false)
        }
    })
}

fn tried(result: Result<(), TrySendError<u32>>) -> Tried<()> {
    match result {
        Ok(()) => Tried::Done(()),
        Err(error) if error.is_full() => Tried::Later,
        Err(_) => Tried::Closed,
    }
}

fn offer(sender: &Sender<u32>) -> Offer {
    let sender = sender.clone();
    Box::new(move |row| tried(sender.try_send([row])))
}

/// Sends each row in a buffer of its own, so that buffers are recycled all the while.
fn offer_by_writer(sender: &Sender<u32>) -> Offer {
    let mut writer = sender.clone().into_writer();
    Box::new(move |row| {
        if writer.is_empty() {
            writer.try_push(row).expect("one row makes no buffer due");
        }
        tried(writer.try_flush())
    })
}

fn take(receiver: &Receiver<u32>) -> Take {
    let receiver = receiver.clone();
    Box::new(move || match receiver.try_recv() {
        Ok(buffer) => Tried::Done(buffer[0]),
        Err(TryRecvError::Empty) => Tried::Later,
        Err(_) => Tried::Closed,
    })
}

fn scene(waiting: usize, frozen: &[Frozen]) -> Scene {
    let options = Options::new().buffer_len(CAPACITY).limit(CAPACITY);
    let monitor = Monitor::new(|hang, _| panic!("{hang}"));
    let (sender, receiver) = match frozen.contains(&RecvMonitored) {
        true => monitor.queue("queue", options),
        false => forebay::queue(options),
    };
    let offers = [offer(&sender), offer_by_writer(&sender)];
    // One buffer becomes a spare.
    sender.send(vec![0]).unwrap();
    receiver.recv().unwrap();
    let waiting: Vec<u32> = (1..).take(waiting).collect();
    waiting
        .iter()
        .for_each(|&row| sender.send(vec![row]).unwrap());
    let victims = frozen.iter().zip(10..);
    Scene {
        waiting,
        victims: victims
            .map(|(&frozen, row)| {
                victim(
                    frozen,
                    row,
                    (sender.clone(), receiver.clone()),
                    monitor.clone(),
                )
            })
            .collect(),
        offers,
        takes: [take(&receiver), take(&receiver)],
        offer: offer(&sender),
        take: take(&receiver),
        close: Box::new(move || _ = sender.close()),
    }
}

/// Freezes each set of calls in a queue that is empty, half full and full.
fn freeze_each(sets: impl IntoIterator<Item = Vec<Frozen>>) {
    let mut executions = 0;
    for frozen in sets {
        for waiting in 0..=CAPACITY {
            executions += at_every_step(|| scene(waiting, &frozen)).unwrap_or_else(|(fault, points)| {
                panic!("{fault:?} with {waiting} rows waiting, {frozen:?} frozen after {points:?} steps")
            });
        }
    }
    report(&format!("{executions} executions"));
}

fn pairs(calls: &[Frozen]) -> impl Iterator<Item = Vec<Frozen>> {
    calls
        .iter()
        .flat_map(|&first| calls.iter().map(move |&second| vec![first, second]))
}

#[test]
fn nodes_and_slots_are_used_again() {
    let (sender, receiver) = forebay::queue(Options::new().buffer_len(1).limit(1));
    for row in 0..2 * ARENA {
        sender.try_send([row]).unwrap();
        assert!(sender.send_timeout([row], TIMEOUT).is_err());
        assert_eq!(receiver.try_recv().unwrap(), [row]);
    }
}

/// Only the receive is frozen. A send's steps vary with the free nodes, and would shift the point.
#[test]
fn a_node_that_a_frozen_thread_held_is_used_again() {
    for point in 0.. {
        let (sender, receiver) = forebay::queue(Options::new());
        let receive = move || drop(receiver.try_recv());
        for _ in 0..ARENA {
            sender.try_send([0]).unwrap();
            let mut machine = Machine::default();
            let frozen = machine.spawn(receive.clone()).thread;
            let mut steps = 0..point;
            while !machine.is_finished(frozen) && steps.next().is_some() {
                machine.step(frozen);
            }
            if machine.is_finished(frozen) {
                return assert!(point > 3, "the scheduler saw none of the queue's steps");
            }
            for _ in 0..ARENA {
                sender.try_send([0]).unwrap();
                receive();
            }
            machine.run(1_000, |_| frozen).unwrap();
        }
    }
}

#[test]
fn one_frozen_thread_stops_nobody() {
    freeze_each(ALL.map(|frozen| vec![frozen]));
}

#[test]
fn two_frozen_threads_stop_nobody() {
    freeze_each(pairs(&PAIRED));
}

#[test]
#[ignore = "takes minutes"]
fn no_two_frozen_calls_stop_anybody() {
    freeze_each(pairs(&ALL));
}
