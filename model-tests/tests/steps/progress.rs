//! Lock-freedom: each call of the queue frozen at each step, alone and in pairs.

use std::rc::Rc;
use std::time::Duration;

use forebay::monitor::Monitor;
use forebay::{Buffer, Builder, Options, Receiver, Sender, TryRecvError, TrySendError};
use model_actor::poll_once;
use model_sync::Machine;

use crate::freeze::{CAPACITY, Offer, Scene, Take, Tried, Victim, at_every_step};
use crate::harness::block_on;
use crate::harness::check::report;

type Ends = (Sender<u32>, Receiver<u32>);

const TIMEOUT: Duration = Duration::from_secs(1);

/// More than all the nodes of a model's arena. To lose one in each of so many rounds would use it up.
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
    Write,
    /// Writes with `max_wait`, and so is frozen at its tray, and with the lock on all trays in hand.
    Lend,
    /// Takes a buffer, and gives it back.
    GiveBack,
    RecvBlock,
    Select,
    /// Sleeps under the monitor, and so is frozen with its lock in hand.
    RecvMonitored,
    Len,
    Close,
}

use Frozen::*;

const ALL: [Frozen; 16] = [
    TrySend,
    TryRecv,
    Send,
    Recv,
    SendTimeout,
    RecvTimeout,
    SendAsync,
    RecvAsync,
    Write,
    Lend,
    GiveBack,
    RecvBlock,
    Select,
    RecvMonitored,
    Len,
    Close,
];

/// Every other call is a beginning of one of these, or the same steps for another kind of sleeper.
const PAIRED: [Frozen; 4] = [Send, Recv, Write, Close];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Plain,
    /// So many tasks wait that they take turns.
    Crowded,
    Fair,
    /// Limited by the measured size of its rows alone.
    Weighed,
    /// One of the live senders has a `max_wait`.
    Timed,
    /// A burst has left long rings behind, which the next calls free.
    AfterBurst,
}

fn victim(
    frozen: Frozen,
    row: u32,
    most_rows: usize,
    (sender, receiver): Ends,
    monitor: Monitor,
) -> Victim {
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
        Write | Lend => {
            let mut writer = writer(sender, frozen == Lend);
            sent(writer.push(row).and_then(|()| writer.finish()).is_ok())
        }
        GiveBack => {
            let lingering = receiver
                .recv_block_within_using(CAPACITY + 1, TIMEOUT, |_| std::future::pending::<()>());
            received(poll_once(std::pin::pin!(lingering)).and_then(Result::ok))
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
            assert!(sender.clone().len() <= most_rows && receiver.clone().len() <= most_rows);
            sent(false)
        }
        Close => {
            sender.close();
            sent(false)
        }
    })
}

fn writer(sender: Sender<u32>, lends: bool) -> forebay::Writer<u32> {
    match lends {
        true => sender.into_writer().max_wait(Duration::ZERO),
        false => sender.into_writer(),
    }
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

/// Sends each row in a buffer of its own.
fn offer_by_writer(sender: &Sender<u32>, lends: bool) -> Offer {
    let (mut writer, mut pushed) = (writer(sender.clone(), lends), None);
    Box::new(move |row| {
        if pushed.replace(row) != Some(row) && writer.try_push(row).is_err() {
            return Tried::Closed;
        }
        tried(writer.try_flush())
    })
}

/// Takes one row at a time, also of a buffer that has several.
fn take(receiver: &Receiver<u32>) -> Take {
    let mut reader = receiver.clone().into_reader();
    Box::new(move || match reader.try_recv() {
        Ok(row) => Tried::Done(row),
        Err(TryRecvError::Empty) => Tried::Later,
        Err(_) => Tried::Closed,
    })
}

fn scene(kind: Kind, waiting: usize, frozen: &[Frozen]) -> Scene {
    let options = Options::new().buffer_len(CAPACITY).fair(kind == Kind::Fair);
    let builder = match kind {
        Kind::Weighed => Builder::new(options.byte_limit(10 * CAPACITY)).row_size(|_| 10),
        _ => Builder::new(options.limit(CAPACITY)),
    };
    let monitor = Monitor::new(|hang, _| panic!("{hang}"));
    let (sender, receiver) = match frozen.contains(&RecvMonitored) {
        true => builder.build_monitored(&monitor),
        false => builder.build(),
    };
    let offers = [
        offer(&sender),
        offer_by_writer(&sender, kind == Kind::Timed),
    ];
    if kind == Kind::AfterBurst {
        // Only dropped writers can take the list so far past the limit.
        let mut writers = Vec::from_iter((0..6).map(|_| sender.clone().into_writer()));
        writers
            .iter_mut()
            .for_each(|writer| writer.push(0).unwrap());
        drop(writers);
        receiver.try_iter().for_each(drop);
    }
    let waiting: Vec<u32> = (1..).take(waiting).collect();
    waiting
        .iter()
        .for_each(|&row| sender.send(vec![row]).unwrap());
    for _ in (0..6).filter(|_| kind == Kind::Crowded) {
        match waiting.len() {
            0 => forget(receiver.recv_async()),
            CAPACITY => forget(sender.send_async(&mut vec![99])),
            _ => {}
        }
    }
    // A block that is given back counts as waiting, though senders may have taken its room.
    let most_rows = CAPACITY
        + if frozen.contains(&GiveBack) {
            CAPACITY + 1
        } else {
            0
        };
    let victims = frozen.iter().zip(10..);
    Scene {
        waiting,
        victims: victims
            .map(|(&frozen, row)| {
                victim(
                    frozen,
                    row,
                    most_rows,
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

fn forget(future: impl Future) {
    let mut future = Box::pin(future);
    assert!(poll_once(future.as_mut()).is_none());
    std::mem::forget(future);
}

/// Freezes each set of calls in a queue that is empty, half full and full.
fn freeze_each(kind: Kind, sets: impl IntoIterator<Item = Vec<Frozen>>) {
    let mut executions = 0;
    for frozen in sets {
        for waiting in 0..=CAPACITY {
            executions += at_every_step(|| scene(kind, waiting, &frozen)).unwrap_or_else(|(fault, points)| {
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
fn nodes_are_used_again() {
    let (sender, receiver) = forebay::queue(Options::new().buffer_len(1).limit(1));
    for row in 0..2 * ARENA {
        sender.try_send([row]).unwrap();
        assert!(sender.send_timeout([row], TIMEOUT).is_err());
        assert_eq!(receiver.try_recv().unwrap(), [row]);
    }
}

/// Freezes `call` after `point` steps, runs `meanwhile`, and lets the call finish. Gives its result,
/// or none if it was over by that point.
pub fn across_a_freeze<R: 'static>(
    point: u32,
    call: impl FnOnce() -> R + 'static,
    meanwhile: impl FnOnce(),
) -> Option<R> {
    let mut machine = Machine::default();
    let task = machine.spawn(call);
    let mut steps = 0..point;
    while !machine.is_finished(task.thread) && steps.next().is_some() {
        machine.step(task.thread);
    }
    if machine.is_finished(task.thread) {
        return None;
    }
    meanwhile();
    machine.run(1_000, |_| task.thread).unwrap();
    Some(task.result())
}

/// Empties a queue, and takes it round its ring, past any node that is held.
/// Gives the most steps that a send took.
fn lap((sender, receiver): &Ends) -> usize {
    receiver.try_iter().for_each(drop);
    let pass = |_| {
        let ((), steps) = model_sync::span(|| sender.try_send([0]).unwrap());
        receiver.try_recv().unwrap();
        steps.expect("a send takes steps").count()
    };
    (0..ARENA).map(pass).fold(0, usize::max)
}

fn fill(ends: &Ends) {
    while ends.0.try_send([0]).is_ok() {}
}

/// Its ring has grown, or a held node would make it move to a new ring, and leave that node behind.
fn fresh() -> Rc<Ends> {
    let ends = Rc::new(forebay::queue(Options::new().buffer_len(1).limit(6)));
    fill(&ends);
    ends
}

/// A single lost node lengthens some send. The first lap mends a stale tail, which also costs steps.
fn slowest_send(ends: &Ends) -> usize {
    lap(ends);
    lap(ends)
}

#[test]
fn a_node_that_a_frozen_receive_held_is_used_again() {
    let all_free = slowest_send(&fresh());
    for point in 0.. {
        let ends = fresh();
        lap(&ends);
        fill(&ends);
        let own = ends.clone();
        if across_a_freeze(point, move || drop(own.1.try_recv()), || _ = lap(&ends)).is_none() {
            return assert!(point > 3, "the scheduler saw none of the queue's steps");
        }
        assert!(slowest_send(&ends) <= all_free, "a node was lost");
    }
}

#[test]
fn a_node_that_a_frozen_send_held_is_used_again() {
    let all_free = slowest_send(&fresh());
    for thaws_when_full in [false, true] {
        let (mut saw_a_held_node, mut was_refused) = (false, false);
        for point in 0.. {
            let ends = fresh();
            lap(&ends);
            let own = ends.clone();
            let meanwhile = || {
                saw_a_held_node |= slowest_send(&ends) > all_free;
                if thaws_when_full {
                    fill(&ends);
                }
            };
            let Some(sent) = across_a_freeze(point, move || own.0.try_send([0]), meanwhile) else {
                assert!(point > 10, "the scheduler saw none of the queue's steps");
                break;
            };
            was_refused |= sent.is_err();
            assert!(
                slowest_send(&ends) <= all_free,
                "a node was lost: frozen after {point} steps"
            );
        }
        assert!(saw_a_held_node, "a lap does not show a node that is held");
        assert_eq!(was_refused, thaws_when_full);
    }
}

/// The others run on for more than a ring's length of tries, and a sender that took that for a full ring would add one.
#[test]
fn a_sender_that_others_have_passed_adds_no_ring() {
    for point in 0.. {
        let ends = Rc::new(forebay::queue(Options::new()));
        let send = |rows: u32| (0..rows).for_each(|row| ends.0.try_send([row]).unwrap());
        // The last ring of a model's arena has been added, so to add another panics.
        send(ARENA / 2 + 2);
        let own = ends.clone();
        if across_a_freeze(point, move || own.0.try_send([0]).unwrap(), || send(70)).is_none() {
            return assert!(point > 10, "the scheduler saw none of the queue's steps");
        }
    }
}

/// A receiver stalls on its way to the trays. Another takes the rows and sleeps, and the writer stalls as it lends more.
#[test]
fn a_late_visit_to_the_trays_leaves_no_sleeper_without_an_alarm() {
    for (late_steps, writer_steps) in
        (0..12).flat_map(|late| (0..40).map(move |writer| (late, writer)))
    {
        let (sender, receiver) = forebay::unbounded();
        let (mut writer, late) = (sender.into_writer().max_wait(TIMEOUT), receiver.clone());
        let mut overdue = writer
            .sender()
            .clone()
            .into_writer()
            .max_wait(Duration::ZERO);
        overdue.push(1).unwrap();
        let mut machine = Machine::default();
        let late = machine.spawn(move || late.try_recv().ok());
        let sleeper = machine.spawn(move || receiver.iter().flatten().find(|&row| row == 2));
        let writing = machine.spawn(move || writer.push(2).map(|()| writer));
        let turns = [
            (late.thread, late_steps),
            (sleeper.thread, 200),
            (writing.thread, writer_steps),
            (late.thread, 200),
        ];
        for (thread, steps) in turns {
            for _ in 0..steps {
                if machine.is_runnable(thread) {
                    machine.step(thread);
                }
            }
        }
        let mut turn = 0;
        let in_turn = |runnable: &[usize]| runnable[(turn += 1, turn).1 % runnable.len()];
        machine.run(5_000, in_turn).unwrap();
        assert_eq!(sleeper.result(), Some(2));
    }
}

#[test]
fn one_frozen_thread_stops_nobody() {
    freeze_each(Kind::Plain, ALL.map(|frozen| vec![frozen]));
}

#[test]
fn nor_does_one_in_a_crowd() {
    freeze_each(
        Kind::Crowded,
        [Send, Recv, SendAsync, RecvAsync, Select].map(|frozen| vec![frozen]),
    );
}

#[test]
fn nor_does_one_in_a_fair_queues_line() {
    freeze_each(
        Kind::Fair,
        [Send, SendTimeout, SendAsync, Write, Recv].map(|frozen| vec![frozen]),
    );
}

#[test]
fn nor_does_one_under_a_limit_in_bytes() {
    freeze_each(Kind::Weighed, PAIRED.map(|frozen| vec![frozen]));
}

#[test]
fn nor_does_one_at_a_tray() {
    freeze_each(
        Kind::Timed,
        [TryRecv, Recv, RecvAsync, Lend, Close].map(|frozen| vec![frozen]),
    );
}

#[test]
fn nor_does_one_that_pins_or_frees_the_long_rings() {
    freeze_each(
        Kind::AfterBurst,
        [TrySend, TryRecv, Len].map(|frozen| vec![frozen]),
    );
}

#[test]
fn two_frozen_threads_stop_nobody() {
    freeze_each(Kind::Plain, pairs(&PAIRED));
}

#[test]
#[ignore = "takes minutes"]
fn no_two_frozen_calls_stop_anybody() {
    freeze_each(Kind::Plain, pairs(&ALL));
    [
        Kind::Crowded,
        Kind::Fair,
        Kind::Weighed,
        Kind::Timed,
        Kind::AfterBurst,
    ]
    .into_iter()
    .for_each(|kind| freeze_each(kind, pairs(&PAIRED)));
}
