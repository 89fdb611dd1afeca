//! One queue, through which rows travel in buffers.

use std::hint::black_box;
use std::time::Duration;

use forebay::{Grouping, Options, Writer};

use super::rows::singly;
use crate::channels::{Channel, rivals};
use crate::load::{ByHand, Load, Part, read, source, sum};
use crate::race::{Job, Run, job};

const MAX_WAIT: Duration = Duration::from_millis(5);

pub fn jobs() -> Vec<Job> {
    let batching = || {
        let built_in: [(&str, Run); 2] = [
            ("batch-channel, its own batches", autobatch),
            ("thingbuf, in place", in_place),
        ];
        [rivals!(by_hand), built_in.into()].concat()
    };
    vec![
        job("A writer", |load| local(load, load.options()), batching()),
        job(
            "A writer behind a reference",
            behind_a_reference,
            batching(),
        ),
        job(
            "A writer, fair",
            |load| local(load, load.options().fair(true)),
            batching(),
        ),
        job(
            "A writer under a byte limit",
            under_a_byte_limit,
            batching(),
        ),
        job("A grouped writer", grouped, rivals!(grouped_by_hand)),
        job("A writer and a `Reader`", reader, batching()),
        job(
            "A writer with `max_wait`, against single rows",
            timed,
            rivals!(singly),
        ),
        job("Rows that are `String`s", strings, rivals!(strings_by_hand)),
        job(
            "`send` of the user's own `Vec`s",
            own_vecs,
            rivals!(by_hand),
        ),
    ]
}

pub fn comparisons() -> Vec<Job> {
    fn at_50<C: Channel>(load: &Load) -> Duration {
        by_hand::<C>(&load.with_buffer_len(50))
    }
    let plain_at_50: Run = |load| local(load, load.with_buffer_len(50).options());
    vec![
        job(
            "With `max_wait` ÷ without",
            timed,
            vec![("a plain writer", |load| local(load, load.options()))],
        ),
        job("Length 50 ÷ hand-batched, 1x1", plain_at_50, rivals!(at_50)),
        job(
            "Length 50 ÷ hand-batched, 4x4",
            four_by_four,
            rivals!(four_by_four_by_hand, many),
        ),
    ]
}

#[inline(always)]
pub fn write<T>(mut out: Writer<T, impl Grouping<T>>, rows: impl IntoIterator<Item = T>) {
    for row in rows {
        out.push(row).unwrap();
    }
    out.finish().unwrap();
}

pub fn read_by_hand<C: Channel>(rx: C::Rx<Vec<u64>>) -> u64 {
    C::iter(rx).map(|rows| sum(&rows)).sum()
}

fn local(load: &Load, options: Options) -> Duration {
    let (tx, rx) = forebay::queue(options);
    load.time_pair(|| write(tx.into_writer(), load.values()), || read(rx))
}

fn under_a_byte_limit(load: &Load) -> Duration {
    local(
        load,
        load.options()
            .limit(0)
            .byte_limit(load.limit * size_of::<u64>()),
    )
}

fn behind_a_reference(load: &Load) -> Duration {
    #[inline(never)]
    fn fill(out: &mut Writer<u64>, load: &Load) {
        load.values().for_each(|row| out.push(row).unwrap());
    }
    let (tx, rx) = forebay::queue(load.options());
    let send = || {
        let mut out = tx.into_writer();
        fill(black_box(&mut out), load);
        out.finish().unwrap();
    };
    load.time_pair(send, || read(rx))
}

fn timed(load: &Load) -> Duration {
    let (tx, rx) = forebay::queue(load.options());
    load.time_pair(
        || write(tx.into_writer().max_wait(MAX_WAIT), load.values()),
        || read(rx),
    )
}

fn reader(load: &Load) -> Duration {
    let (tx, rx) = forebay::queue(load.options());
    load.time_pair(
        || write(tx.into_writer(), load.values()),
        || rx.into_reader().map(black_box).sum(),
    )
}

fn by_hand<C: Channel>(load: &Load) -> Duration {
    let (tx, rx) = C::new(load.buffers());
    let send = move || ByHand::new(load, |rows| C::send(&tx, rows)).finish_with(load.values());
    load.time_pair(send, || read_by_hand::<C>(rx))
}

fn autobatch(load: &Load) -> Duration {
    let (mut tx, rx) = batch_channel::bounded_sync(load.limit);
    let send = move || {
        (tx.autobatch(load.buffer_len, |tx| {
            load.values().try_for_each(|row| tx.send(row))
        }))
        .unwrap()
    };
    let receive = move || {
        let mut rows = Vec::new();
        let next = || {
            rx.recv_vec(load.buffer_len, &mut rows);
            (!rows.is_empty()).then(|| sum(&rows))
        };
        std::iter::from_fn(next).sum()
    };
    load.time_pair(send, receive)
}

/// Each slot's `Vec` is filled and read where it lies.
fn in_place(load: &Load) -> Duration {
    let recycle = thingbuf::recycling::WithCapacity::new().with_min_capacity(load.buffer_len);
    let (tx, rx) = thingbuf::mpsc::blocking::with_recycle::<Vec<u64>, _>(load.buffers(), recycle);
    let send = move || {
        let mut slot = tx.send_ref().unwrap();
        for row in load.values() {
            slot.push(row);
            if slot.len() == load.buffer_len {
                drop(slot);
                slot = tx.send_ref().unwrap();
            }
        }
    };
    load.time_pair(send, move || {
        std::iter::from_fn(|| Some(sum(&rx.recv_ref()?))).sum()
    })
}

/// The rows in each group.
const GROUP: u64 = 6;

fn grouped(load: &Load) -> Duration {
    let (tx, rx) = forebay::queue(load.options());
    load.time_pair(
        || write(tx.into_grouped_writer(|row| row / GROUP), load.values()),
        || read(rx),
    )
}

fn grouped_by_hand<C: Channel>(load: &Load) -> Duration {
    let (tx, rx) = C::new(load.buffers());
    let send = move || {
        let new = || Vec::with_capacity(load.buffer_len + GROUP as usize);
        let (mut rows, mut key) = (new(), 0);
        for row in load.values() {
            if std::mem::replace(&mut key, row / GROUP) != key && rows.len() >= load.buffer_len {
                C::send(&tx, std::mem::replace(&mut rows, new()));
            }
            rows.push(row);
        }
        C::send(&tx, rows);
    };
    load.time_pair(send, || read_by_hand::<C>(rx))
}

fn parsed(rows: &[String]) -> u64 {
    rows.iter().map(|row| row.parse::<u64>().unwrap()).sum()
}

fn strings(load: &Load) -> Duration {
    let (tx, rx) = forebay::queue(load.options());
    let send = || write(tx.into_writer(), load.values().map(|row| row.to_string()));
    load.time_pair(send, move || rx.iter().map(|rows| parsed(&rows)).sum())
}

fn strings_by_hand<C: Channel>(load: &Load) -> Duration {
    let (tx, rx) = C::new(load.buffers());
    let rows = load.values().map(|row| row.to_string());
    let send = move || ByHand::new(load, |rows| C::send(&tx, rows)).finish_with(rows);
    load.time_pair(send, || {
        C::iter(rx).map(|rows: Vec<String>| parsed(&rows)).sum()
    })
}

fn own_vecs(load: &Load) -> Duration {
    let (tx, rx) = forebay::queue(load.options());
    let send = move || ByHand::new(load, |rows| tx.send(rows).unwrap()).finish_with(load.values());
    load.time_pair(send, || read(rx))
}

fn four_by_four(load: &Load) -> Duration {
    let (tx, rx) = forebay::queue(load.with_buffer_len(50).options());
    let pair = move |sender: u64| -> [Part<'_>; 2] {
        let (tx, rx) = (tx.clone(), rx.clone());
        [
            source(move || write(tx.into_writer(), load.share(sender, 4))),
            Box::new(|| read(rx)),
        ]
    };
    let parts = (0..4).flat_map(pair).collect();
    load.time(1, parts)
}

fn four_by_four_by_hand<C: Channel<Tx<Vec<u64>>: Clone, Rx<Vec<u64>>: Clone>>(
    load: &Load,
) -> Duration {
    let (load, (tx, rx)) = (
        &load.with_buffer_len(50),
        C::new::<Vec<u64>>(load.buffers()),
    );
    let pair = move |sender: u64| -> [Part<'_>; 2] {
        let (tx, rx) = (tx.clone(), rx.clone());
        let send =
            move || ByHand::new(load, |rows| C::send(&tx, rows)).finish_with(load.share(sender, 4));
        [source(send), Box::new(|| read_by_hand::<C>(rx))]
    };
    let parts = (0..4).flat_map(pair).collect();
    load.time(1, parts)
}
