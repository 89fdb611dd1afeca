//! The ways to move rows. All but rtrb make their rows one at a time, and all add them up.

use std::mem::replace;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use crate::channels::{Channel, CrossfireMpmc, CrossfireSpsc, for_each_channel, many};
use crate::load::{Load, ONE_TO_ONE, Row, Shape, sum};

/// The rows in each group of the grouped writer.
const GROUP: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Grouped,
    Async,
    RowByRow,
    Batched,
    Recycling,
    AsyncBatched,
    Ceiling,
}

pub struct Contender {
    pub name: &'static str,
    pub style: Style,
    pub run: fn(&Load) -> Duration,
}

/// Forebay's plain writer, and then everything that suits `load`.
pub fn all<R: Row>(load: &Load) -> Vec<Contender> {
    let mut all = Vec::new();
    let mut add = |name, style, run| all.push(Contender { name, style, run });
    add("forebay", Style::Plain, plain::<R>);
    if load.buffer_len > 1 {
        add("forebay", Style::Grouped, grouped::<R>);
    }
    if load.buffer_len > 1 && load.shape.receivers == 1 {
        add("forebay", Style::Async, forebay_tasks::<R>);
        add("tokio", Style::AsyncBatched, tokio_tasks::<R>);
    }
    if load.shape == ONE_TO_ONE {
        add("rtrb", Style::Ceiling, rtrb_chunks::<R>);
    }
    for_each_channel!(add_channel::<_, R>(load, &mut add));
    all
}

fn add_channel<C: Channel, R: Row>(
    load: &Load,
    add: &mut impl FnMut(&'static str, Style, fn(&Load) -> Duration),
) {
    if !C::suits(load.shape) {
        return;
    }
    if load.buffer_len <= 50 {
        add(C::NAME, Style::RowByRow, row_by_row::<C, R>);
    }
    if load.buffer_len > 1 {
        add(C::NAME, Style::Batched, batched::<C, R>);
        match load.shape {
            ONE_TO_ONE => add(C::NAME, Style::Recycling, recycling::<C, CrossfireSpsc, R>),
            _ => add(C::NAME, Style::Recycling, recycling::<C, CrossfireMpmc, R>),
        }
    }
}

fn forebay_ends<R>(load: &Load) -> (Vec<forebay::Sender<R>>, Vec<forebay::Receiver<R>>) {
    let (tx, rx) = forebay::queue(
        forebay::Options::new()
            .buffer_len(load.buffer_len)
            .limit(load.limit),
    );
    (many(tx, load.shape.senders), many(rx, load.shape.receivers))
}

/// Inlined, so that the writer is a local variable of its loop, as the rivals' vectors are.
#[inline(always)]
fn write<R: Row>(load: &Load, mut out: forebay::Writer<R, impl forebay::Grouping<R>>) {
    for value in load.values() {
        out.push(R::new(value)).unwrap();
    }
    out.finish().unwrap();
}

fn read<R: Row>(rx: forebay::Receiver<R>) -> u64 {
    rx.iter().map(|buffer| sum(&buffer)).sum()
}

fn plain<R: Row>(load: &Load) -> Duration {
    load.time(
        forebay_ends::<R>(load),
        |tx| write(load, tx.into_writer()),
        read,
    )
}

fn grouped<R: Row>(load: &Load) -> Duration {
    let key = |row: &R| row.value() / GROUP;
    load.time(
        forebay_ends::<R>(load),
        |tx| write(load, tx.into_grouped_writer(key)),
        read,
    )
}

fn row_by_row<C: Channel, R: Row>(load: &Load) -> Duration {
    load.time(
        C::ends::<R>(load.limit, load.shape),
        |tx| load.values().for_each(|value| C::send(&tx, R::new(value))),
        |mut rx| {
            std::iter::from_fn(|| C::recv(&mut rx))
                .map(|row| row.value())
                .sum()
        },
    )
}

fn batch_by_hand<R: Row>(
    load: &Load,
    mut spare: impl FnMut() -> Option<Vec<R>>,
    mut send: impl FnMut(Vec<R>),
) {
    let len = load.buffer_len;
    let mut rows = Vec::with_capacity(len);
    for value in load.values() {
        rows.push(R::new(value));
        if rows.len() == len {
            send(replace(
                &mut rows,
                spare().unwrap_or_else(|| Vec::with_capacity(len)),
            ));
        }
    }
    send(rows);
}

fn batched<C: Channel, R: Row>(load: &Load) -> Duration {
    load.time(
        C::ends::<Vec<R>>(load.buffers(), load.shape),
        |tx| batch_by_hand(load, || None, |rows| C::send(&tx, rows)),
        |mut rx| {
            std::iter::from_fn(|| C::recv(&mut rx))
                .map(|rows| sum(&rows))
                .sum()
        },
    )
}

/// Emptied vectors return on a `Back` channel that has room for all of them.
fn recycling<C: Channel, Back: Channel, R: Row>(load: &Load) -> Duration {
    let Shape { senders, receivers } = load.shape;
    let (txs, rxs) = C::ends::<Vec<R>>(load.buffers(), load.shape);
    let reversed = Shape {
        senders: receivers,
        receivers: senders,
    };
    let (returns, spares) =
        Back::ends::<Vec<R>>(load.buffers() + 2 * (senders + receivers), reversed);
    load.time(
        (
            txs.into_iter().zip(spares).collect(),
            rxs.into_iter().zip(returns).collect(),
        ),
        |(tx, mut spares)| {
            batch_by_hand(
                load,
                || Back::try_recv(&mut spares),
                |rows| C::send(&tx, rows),
            )
        },
        |(mut rx, back)| {
            let mut total = 0;
            while let Some(mut rows) = C::recv(&mut rx) {
                total += sum(&rows);
                rows.clear();
                Back::try_send(&back, rows);
            }
            total
        },
    )
}

/// One sender and one receiver that never sleep, and write and read whole chunks in place.
fn rtrb_chunks<R: Row>(load: &Load) -> Duration {
    let (tx, rx) = rtrb::RingBuffer::<R>::new(load.limit);
    let chunk = |left: u64| left.min(load.buffer_len as u64) as usize;
    let send = |mut tx: rtrb::Producer<R>| {
        let mut values = load.values();
        while !values.is_empty() {
            match tx.write_chunk_uninit(chunk(values.end - values.start)) {
                Ok(slots) => {
                    values.start += slots.fill_from_iter(values.clone().map(R::new)) as u64
                }
                Err(_) => std::hint::spin_loop(),
            }
        }
    };
    let receive = |mut rx: rtrb::Consumer<R>| {
        let (mut total, mut left) = (0, load.rows());
        while left > 0 {
            let Ok(rows) = rx.read_chunk(chunk(left)) else {
                std::hint::spin_loop();
                continue;
            };
            total += sum(rows.as_slices().0) + sum(rows.as_slices().1);
            left -= rows.len() as u64;
            rows.commit_all();
        }
        total
    };
    load.time((vec![tx], vec![rx]), send, receive)
}

/// Runs each future as a task of tokio's multi-threaded runtime.
fn time_tasks<S>(
    load: &Load,
    senders: Vec<S>,
    receiver: impl Future<Output = u64> + Send + 'static,
) -> Duration
where
    S: Future<Output = ()> + Send + 'static,
{
    Runtime::new().unwrap().block_on(async {
        let started = Instant::now();
        let senders = JoinSet::from_iter(senders);
        load.check(tokio::spawn(receiver).await.unwrap());
        let elapsed = started.elapsed();
        senders.join_all().await;
        elapsed
    })
}

fn forebay_tasks<R: Row>(load: &Load) -> Duration {
    let (txs, mut rxs) = forebay_ends::<R>(load);
    let (load, rx) = (*load, rxs.remove(0));
    let send = async move |tx: forebay::Sender<R>| {
        let mut out = tx.into_writer();
        for value in load.values() {
            out.push_async(R::new(value)).await.unwrap();
        }
        out.finish_async().await.unwrap();
    };
    let receive = async move {
        let mut total = 0;
        while let Ok(buffer) = rx.recv_async().await {
            total += sum(&buffer);
        }
        total
    };
    let senders = txs.into_iter().map(|tx| async move { send(tx).await });
    time_tasks(&load, senders.collect(), receive)
}

fn tokio_tasks<R: Row>(load: &Load) -> Duration {
    let (tx, mut rx) = tokio::sync::mpsc::channel::<Vec<R>>(load.buffers());
    let (load, len) = (*load, load.buffer_len);
    let send = async move |tx: tokio::sync::mpsc::Sender<Vec<R>>| {
        let mut rows = Vec::with_capacity(len);
        for value in load.values() {
            rows.push(R::new(value));
            if rows.len() == len {
                tx.send(replace(&mut rows, Vec::with_capacity(len)))
                    .await
                    .unwrap();
            }
        }
        tx.send(rows).await.unwrap();
    };
    let receive = async move {
        let mut total = 0;
        while let Some(rows) = rx.recv().await {
            total += sum(&rows);
        }
        total
    };
    let senders = many(tx, load.shape.senders)
        .into_iter()
        .map(|tx| async move { send(tx).await });
    time_tasks(&load, senders.collect(), receive)
}
