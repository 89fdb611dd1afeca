//! Rows that travel alone, between threads.

use std::hint::black_box;
use std::time::{Duration, Instant};

use forebay::{Options, Sender};

use crate::channels::{Channel, Crossbeam, Kanal, Std, rivals};
use crate::load::{Load, read, sum};
use crate::race::{Job, Run, job};

const LINGER: Duration = Duration::from_millis(2);

pub fn jobs() -> Vec<Job> {
    let lingering: Vec<(&str, Run)> = vec![
        (Crossbeam::NAME, |load| {
            linger_by_hand::<Crossbeam>(load, |rx, at| rx.recv_deadline(at).ok())
        }),
        (Kanal::NAME, |load| {
            linger_by_hand::<Kanal>(load, |rx, at| {
                rx.try_recv()
                    .ok()?
                    .or_else(|| rx.recv_timeout(left(at)).ok())
            })
        }),
        (Std::NAME, |load| {
            linger_by_hand::<Std>(load, |rx, at| {
                rx.try_recv()
                    .ok()
                    .or_else(|| rx.recv_timeout(left(at)).ok())
            })
        }),
    ];
    vec![
        job(
            "`send([row])`, at length 1",
            |load| arrays(load, load.options().buffer_len(1)),
            rivals!(singly),
        ),
        job(
            "`send([row])`, at the default length",
            |load| arrays(load, Options::new().limit(load.limit)),
            rivals!(singly),
        ),
        job("`send_one` and a `Reader`", one_by_one, rivals!(singly)),
        job(
            "Single rows, by `recv_block`",
            blocks,
            rivals!(blocks_by_hand),
        ),
        job("Single rows, by `recv_block_within`", linger, lingering),
        job("Request and reply", replies, rivals!(replies_by_hand)),
        job(
            "Make a queue, pass one row, drop it",
            short_lived,
            rivals!(short_lived_by_hand),
        ),
    ]
}

fn left(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

fn send_each(load: &Load, tx: Sender<u64>) {
    load.values().for_each(|row| tx.send_one(row).unwrap());
}

fn send_each_by_hand<C: Channel>(load: &Load, tx: C::Tx<u64>) {
    load.values().for_each(|row| C::send(&tx, row));
}

fn arrays(load: &Load, options: Options) -> Duration {
    let (tx, rx) = forebay::queue(options);
    load.time_pair(
        move || load.values().for_each(|row| tx.send([row]).unwrap()),
        || read(rx),
    )
}

fn one_by_one(load: &Load) -> Duration {
    let (tx, rx) = forebay::bounded(load.limit);
    load.time_pair(
        || send_each(load, tx),
        || rx.into_reader().map(black_box).sum(),
    )
}

pub fn singly<C: Channel>(load: &Load) -> Duration {
    let (tx, rx) = C::new(load.limit);
    load.time_pair(
        || send_each_by_hand::<C>(load, tx),
        || C::iter(rx).map(black_box).sum(),
    )
}

fn blocks(load: &Load) -> Duration {
    let (tx, rx) = forebay::bounded(load.limit);
    let next = move || Some(sum(&rx.recv_block(load.buffer_len).ok()?));
    load.time_pair(|| send_each(load, tx), || std::iter::from_fn(next).sum())
}

fn linger(load: &Load) -> Duration {
    let (tx, rx) = forebay::bounded(load.limit);
    let next = move || Some(sum(&rx.recv_block_within(load.buffer_len, LINGER).ok()?));
    load.time_pair(|| send_each(load, tx), || std::iter::from_fn(next).sum())
}

/// `fill` is given one vector again and again.
fn gather<C: Channel>(
    load: &Load,
    fill: impl Fn(&mut C::Rx<u64>, &mut Vec<u64>) + Send,
) -> Duration {
    let ((tx, mut rx), mut block) = (C::new(load.limit), Vec::new());
    let next = move || {
        block.clear();
        fill(&mut rx, &mut block);
        (!block.is_empty()).then(|| sum(&block))
    };
    load.time_pair(
        || send_each_by_hand::<C>(load, tx),
        || std::iter::from_fn(next).sum(),
    )
}

fn blocks_by_hand<C: Channel>(load: &Load) -> Duration {
    gather::<C>(load, |rx, block| C::recv_many(rx, load.buffer_len, block))
}

fn linger_by_hand<C: Channel>(
    load: &Load,
    recv_until: impl Fn(&C::Rx<u64>, Instant) -> Option<u64> + Send,
) -> Duration {
    gather::<C>(load, move |rx, block| {
        block.extend(C::recv(rx));
        let deadline = Instant::now() + LINGER;
        block.extend(std::iter::from_fn(|| recv_until(rx, deadline)).take(load.buffer_len - 1));
    })
}

fn replies(load: &Load) -> Duration {
    let [(ask, asked), (answer, answers)] = [(); 2].map(|()| forebay::bounded(1));
    let serve = move || {
        asked
            .into_reader()
            .for_each(|row| answer.send_one(row).unwrap())
    };
    let mut answers = answers.into_reader();
    let call = move |row: u64| {
        ask.send_one(row).unwrap();
        answers.recv().unwrap()
    };
    load.time_pair(serve, || load.values().map(call).sum())
}

fn replies_by_hand<C: Channel>(load: &Load) -> Duration {
    let [(ask, asked), (answer, mut answers)] = [(); 2].map(|()| C::new(1));
    let serve = move || C::iter(asked).for_each(|row| C::send(&answer, row));
    let call = move |row: u64| {
        C::send(&ask, row);
        C::recv(&mut answers).unwrap()
    };
    load.time_pair(serve, || load.values().map(call).sum())
}

fn short_lived(load: &Load) -> Duration {
    let pass = |row: u64| {
        let (tx, rx) = black_box(forebay::bounded(1));
        tx.send_one(row).unwrap();
        rx.recv().unwrap()[0]
    };
    load.time(1, vec![Box::new(|| load.values().map(pass).sum())])
}

fn short_lived_by_hand<C: Channel>(load: &Load) -> Duration {
    let pass = |row: u64| {
        let (tx, mut rx) = black_box(C::new(1));
        C::send(&tx, row);
        C::recv(&mut rx).unwrap()
    };
    load.time(1, vec![Box::new(|| load.values().map(pass).sum())])
}
