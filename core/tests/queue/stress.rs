//! 32 real threads that use every kind of call, and account for every row.
//!
//! `FOREBAY_STRESS_ROWS` sets the rows of each run.

use std::thread;
use std::time::Duration;

use forebay::{Buffer, Receiver, Select, Sender};

use crate::support::queue;

const SENDERS: u64 = 16;
const RECEIVERS: u64 = 16;
const LIMIT: usize = 1_000;
const MOMENT: Duration = Duration::from_micros(50);

#[derive(Clone, Copy)]
struct Row {
    sender: u64,
    number: u64,
}

/// Groups have 1, 3, 5 rows and so on up to 127, and then start again.
fn group_of(number: u64) -> u64 {
    number / 4_096 * 64 + (number % 4_096).isqrt()
}

/// The sum of these tells one set of rows from another.
fn fingerprint(row: &Row) -> u64 {
    let mixed = (row.number * SENDERS + row.sender + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap()
}

fn send(tx: Sender<Row>, sender: u64, count: u64) {
    let mut rows = (0..count).map(|number| Row { sender, number });
    match sender % 4 {
        0 => {
            let mut out = tx.into_grouped_writer(|row| group_of(row.number));
            rows.for_each(|row| out.push(row).unwrap());
            out.finish().unwrap();
        }
        1 => {
            let mut out = tx.into_writer();
            rows.for_each(|row| out.push(row).unwrap());
            out.finish().unwrap();
        }
        2 => runtime().block_on(async {
            let mut out = tx.into_writer();
            for row in rows {
                out.push_async(row).await.unwrap();
            }
            out.finish_async().await.unwrap();
        }),
        _ => {
            for len in (1..200).cycle() {
                let mut buffer: Buffer<Row> = rows.by_ref().take(len).collect();
                if buffer.is_empty() {
                    return;
                }
                while let Err(error) = tx.send_timeout(buffer, MOMENT) {
                    assert!(error.is_timeout());
                    buffer = error.into_inner();
                }
            }
        }
    }
}

/// Returns the number of rows, and the sum of their fingerprints.
fn receive(rx: Receiver<Row>, receiver: u64, count: u64) -> (u64, u64) {
    let (runtime, mut select) = (runtime(), Select::new());
    select.recv(&rx);
    let (mut next, mut rows, mut sum) = ([0; SENDERS as usize], 0, 0u64);
    while !(rx.is_closed() && rx.is_empty()) {
        let buffer = match receiver % 8 {
            0 => rx.recv_timeout(MOMENT).ok(),
            1 => runtime.block_on(rx.recv_async()).ok(),
            2 => (select.ready(), rx.try_recv().ok()).1,
            3 => rx.recv_block(300).ok(),
            _ => rx.recv().ok(),
        };
        for group in buffer.iter().flat_map(Buffer::groups) {
            let Row { sender, number } = group[0];
            let end = number + group.len() as u64;
            assert!(number >= next[sender as usize], "out of order");
            next[sender as usize] = end;
            if sender % 4 == 0 {
                let is_edge = |at| at == 0 || at == count || group_of(at - 1) != group_of(at);
                assert!(is_edge(number) && is_edge(end) && group_of(number) == group_of(end - 1));
            }
            rows += group.len() as u64;
            sum = group.iter().map(fingerprint).fold(sum, u64::wrapping_add);
        }
    }
    (rows, sum)
}

fn stress(prepare_thread: impl Fn() + Sync) {
    let rows = std::env::var("FOREBAY_STRESS_ROWS").map_or(4_000_000, |rows| rows.parse().unwrap());
    assert!(rows > 0, "a run of no rows checks nothing");
    let (count, prepare_thread) = (u64::div_ceil(rows, SENDERS), &prepare_thread);
    let (tx, rx) = queue(50, LIMIT);
    let received = thread::scope(|scope| {
        for (sender, tx) in (0..).zip(vec![tx; SENDERS as usize]) {
            scope.spawn(move || (prepare_thread(), send(tx, sender, count)));
        }
        let spawn = |receiver| {
            let rx = rx.clone();
            scope.spawn(move || (prepare_thread(), receive(rx, receiver, count)).1)
        };
        let receivers: Vec<_> = (0..RECEIVERS).map(spawn).collect();
        let totals = receivers.into_iter().map(|thread| thread.join().unwrap());
        totals.fold((0, 0u64), |a, b| (a.0 + b.0, a.1.wrapping_add(b.1)))
    });
    let sent = (0..SENDERS).flat_map(|sender| (0..count).map(move |number| Row { sender, number }));
    let sum = sent.map(|row| fingerprint(&row)).fold(0, u64::wrapping_add);
    assert_eq!(received, (count * SENDERS, sum));
    assert!(rx.stats().high_water <= LIMIT && !rx.is_abandoned());
}

#[test]
fn every_row_arrives_once_in_order_and_in_its_group() {
    stress(|| {});
}

#[test]
#[cfg(any(target_os = "linux", windows))]
fn the_same_pinned_to_one_core() {
    let core = core_affinity::get_core_ids().unwrap()[0];
    stress(|| assert!(core_affinity::set_for_current(core)));
}
