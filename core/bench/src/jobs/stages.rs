//! Pipelines of several queues, with more threads than a small machine has cores.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Duration;

use forebay::{Buffer, Fanout, Ordered, Receiver, Select, Sender, TryRecvError};

use super::writers::{read_by_hand, write};
use crate::channels::{Channel, Crossbeam, CrossfireSpsc, rivals};
use crate::load::{ByHand, Load, Part, read, source, sum};
use crate::race::{Job, job};

const STAGES: usize = 3;
const INPUTS: u64 = 8;
const WORKERS: usize = 3;
const WINDOW: usize = 16;

pub fn jobs() -> Vec<Job> {
    fn sent_on<C: Channel>(load: &Load) -> Duration {
        chain_by_hand::<C>(load, |_, rx, tx| {
            C::iter(rx).for_each(|rows| C::send(&tx, touched(rows)))
        })
    }
    fn by_value<C: Channel>(load: &Load) -> Duration {
        chain_by_hand::<C>(load, |load, rx, tx| {
            let mut out = ByHand::new(load, |rows| C::send(&tx, rows));
            C::iter(rx).for_each(|rows| rows.into_iter().for_each(|row| out.push(black_box(row))));
            out.finish_with([]);
        })
    }
    let selections = vec![
        (Crossbeam::NAME, select_crossbeam as _),
        (CrossfireSpsc::NAME, select_crossfire as _),
    ];
    vec![
        job(
            "Three stages that send each buffer on",
            |load| chain(load, send_on),
            rivals!(sent_on),
        ),
        job(
            "Three stages that take rows by value",
            |load| chain(load, push_on),
            rivals!(by_value),
        ),
        job("`Fanout` to two", fanout, rivals!(fanout_by_hand)),
        job("`Select` over eight queues", select, selections),
        job(
            "`Ordered`, with three workers",
            ordered,
            rivals!(ordered_by_hand, many),
        ),
    ]
}

#[inline(always)]
fn touched<R: std::ops::DerefMut<Target = [u64]>>(mut rows: R) -> R {
    rows.iter_mut().for_each(|row| *row = black_box(*row));
    rows
}

fn send_on(rx: Receiver<u64>, tx: Sender<u64>) {
    rx.iter()
        .for_each(|buffer| tx.send(touched(buffer)).unwrap());
}

fn push_on(rx: Receiver<u64>, tx: Sender<u64>) {
    let mut out = tx.into_writer();
    for buffer in rx {
        for row in buffer {
            out.push(black_box(row)).unwrap();
        }
    }
    out.finish().unwrap();
}

fn chain(load: &Load, stage: fn(Receiver<u64>, Sender<u64>)) -> Duration {
    let (tx, mut rx) = forebay::queue(load.options());
    let mut parts = vec![source(|| write(tx.into_writer(), load.values()))];
    for _ in 0..STAGES {
        let (tx, next) = forebay::queue(load.options());
        let rx = std::mem::replace(&mut rx, next);
        parts.push(source(move || stage(rx, tx)));
    }
    parts.push(Box::new(|| read(rx)));
    load.time(1, parts)
}

type Stage<C> = fn(&Load, <C as Channel>::Rx<Vec<u64>>, <C as Channel>::Tx<Vec<u64>>);

fn write_by_hand<C: Channel>(load: &Load, tx: C::Tx<Vec<u64>>, rows: impl Iterator<Item = u64>) {
    ByHand::new(load, |rows| C::send(&tx, rows)).finish_with(rows);
}

fn chain_by_hand<C: Channel>(load: &Load, stage: Stage<C>) -> Duration {
    let (tx, mut rx) = C::new(load.buffers());
    let mut parts = vec![source(|| write_by_hand::<C>(load, tx, load.values()))];
    for _ in 0..STAGES {
        let (tx, next) = C::new(load.buffers());
        let rx = std::mem::replace(&mut rx, next);
        parts.push(source(move || stage(load, rx, tx)));
    }
    parts.push(Box::new(|| read_by_hand::<C>(rx)));
    load.time(1, parts)
}

fn fanout(load: &Load) -> Duration {
    let [(left, left_rx), (right, right_rx)] = [(); 2].map(|()| forebay::queue(load.options()));
    let send = || {
        let mut both = Fanout::new([left.into_writer(), right.into_writer()]);
        load.values().for_each(|row| both.push(row).unwrap());
        both.finish().unwrap();
    };
    load.time(
        2,
        vec![
            source(send),
            Box::new(|| read(left_rx)),
            Box::new(|| read(right_rx)),
        ],
    )
}

fn fanout_by_hand<C: Channel>(load: &Load) -> Duration {
    let [(left, left_rx), (right, right_rx)] = [(); 2].map(|()| C::new(load.buffers()));
    let both = move |rows: Vec<u64>| {
        C::send(&left, rows.clone());
        C::send(&right, rows);
    };
    let send = source(|| ByHand::new(load, both).finish_with(load.values()));
    let read = |rx: C::Rx<Vec<u64>>| -> Part<'_> { Box::new(|| read_by_hand::<C>(rx)) };
    load.time(2, vec![send, read(left_rx), read(right_rx)])
}

fn select(load: &Load) -> Duration {
    let input = |sender: u64| {
        let (tx, rx) = forebay::queue(load.options());
        (
            source(move || write(tx.into_writer(), load.share(sender, INPUTS))),
            rx,
        )
    };
    let (mut parts, inputs): (Vec<_>, Vec<_>) = (0..INPUTS).map(input).unzip();
    parts.push(Box::new(move || {
        let (mut select, mut total) = (Select::new(), 0);
        inputs.iter().for_each(|input| _ = select.recv(input));
        while !select.is_empty() {
            let ready = select.ready();
            match inputs[ready].try_recv() {
                Ok(buffer) => total += sum(&buffer),
                Err(TryRecvError::Empty) => {}
                Err(_) => select.remove(ready),
            }
        }
        total
    }));
    load.time(1, parts)
}

fn select_by_hand<C: Channel>(load: &Load, receive: fn(Vec<C::Rx<Vec<u64>>>) -> u64) -> Duration {
    let input = |sender: u64| {
        let (tx, rx) = C::new(load.buffers());
        (
            source(move || write_by_hand::<C>(load, tx, load.share(sender, INPUTS))),
            rx,
        )
    };
    let (mut parts, inputs): (Vec<_>, Vec<_>) = (0..INPUTS).map(input).unzip();
    parts.push(Box::new(move || receive(inputs)));
    load.time(1, parts)
}

fn select_crossbeam(load: &Load) -> Duration {
    select_by_hand::<Crossbeam>(load, |inputs| {
        let (mut select, mut total, mut open) = (crossbeam_channel::Select::new(), 0, inputs.len());
        inputs.iter().for_each(|input| _ = select.recv(input));
        while open != 0 {
            let ready = select.ready();
            match inputs[ready].try_recv() {
                Ok(rows) => total += sum(&rows),
                Err(error) if error.is_empty() => {}
                Err(_) => {
                    select.remove(ready);
                    open -= 1;
                }
            }
        }
        total
    })
}

fn select_crossfire(load: &Load) -> Duration {
    select_by_hand::<CrossfireSpsc>(load, |inputs| {
        let (mut select, mut total) = (crossfire::select::Select::new(), 0);
        inputs.iter().for_each(|input| select.add(input));
        while let Ok(ready) = select.select() {
            let input = inputs
                .iter()
                .find(|input| ready.is_from(*input))
                .expect("it is one of them");
            match input.read_select(ready) {
                Ok(rows) => total += sum(&rows),
                Err(_) => select.remove(input),
            }
        }
        total
    })
}

fn ordered(load: &Load) -> Duration {
    let [(tx, rx), (next, last)] = [(); 2].map(|()| forebay::queue(load.options()));
    let stage = &Ordered::new(rx, next, WINDOW);
    let mut parts = vec![
        source(|| write(tx.into_writer(), load.values())),
        Box::new(|| read(last)),
    ];
    parts.extend((0..WORKERS).map(|_| source(|| stage.run(touched::<Buffer<u64>>).unwrap())));
    load.time(1, parts)
}

/// The source numbers its buffers, and the sink sorts them. Unlike `Ordered`, nothing bounds what it holds.
fn ordered_by_hand<C: Channel<Tx<Numbered>: Clone, Rx<Numbered>: Clone>>(load: &Load) -> Duration {
    let [(tx, rx), (next, last)] = [(); 2].map(|()| C::new::<Numbered>(load.buffers()));
    let mut numbers = 0..;
    let number = move |rows: Vec<u64>| C::send(&tx, (numbers.next().unwrap_or_default(), rows));
    let sort = move || {
        let (mut early, mut due, mut total) = (BTreeMap::new(), 0, 0);
        for (number, rows) in C::iter(last) {
            early.insert(number, rows);
            while let Some(rows) = early.remove(&due) {
                (due, total) = (due + 1, total + sum(&rows));
            }
        }
        total
    };
    let mut parts = vec![
        source(|| ByHand::new(load, number).finish_with(load.values())),
        Box::new(sort),
    ];
    parts.extend(std::iter::repeat_n((rx, next), WORKERS).map(|(rx, next)| {
        source(move || {
            C::iter(rx).for_each(|(number, rows)| C::send(&next, (number, touched(rows))))
        })
    }));
    load.time(1, parts)
}

type Numbered = (u64, Vec<u64>);
