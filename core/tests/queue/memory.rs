//! Allocations, as counted on the test's own thread.

use std::pin::pin;
use std::time::Duration;

use allocation_counter::measure;
use forebay::{Grouping, Options, Receiver, Writer};

use crate::support::{Task, queue, start};

fn fill_and_drain(out: &mut Writer<u64, impl Grouping<u64>>, rx: &Receiver<u64>, rounds: usize) {
    for round in 0..rounds {
        (0..).take_while(|&row| out.try_push(row).is_ok()).count();
        match round % 2 {
            0 => rx.try_iter().for_each(drop),
            _ => rx.try_iter().flatten().for_each(drop),
        }
    }
}

#[test]
fn the_steady_state_allocates_nothing() {
    fn allocations(mut out: Writer<u64, impl Grouping<u64>>, rx: Receiver<u64>) -> u64 {
        fill_and_drain(&mut out, &rx, 100);
        measure(|| fill_and_drain(&mut out, &rx, 100)).count_total
    }
    for buffer_len in [1, 50, 500] {
        let (tx, rx) = queue(buffer_len, 2_000);
        assert_eq!(allocations(tx.into_writer(), rx), 0);
        let (tx, rx) = queue(buffer_len, 2_000);
        assert_eq!(allocations(tx.into_grouped_writer(|row| row / 8), rx), 0);
    }
}

#[test]
fn waiting_allocates_nothing_after_the_first_time() {
    let ((_tx, rx), task) = (queue::<u8>(1, 1), Task::new());
    let wait = || {
        assert!(rx.recv_timeout(Duration::from_millis(2)).is_err());
        assert!(task.poll(pin!(rx.recv_async())).is_pending());
    };
    wait();
    assert_eq!(measure(|| (0..20).for_each(|_| wait())).count_total, 0);
}

#[test]
fn two_threads_allocate_for_the_buffers_in_flight_and_no_more() {
    let (tx, rx) = queue(50, 1_000);
    let reading = start(move || measure(|| rx.iter().for_each(drop)).count_total);
    let mut out = tx.into_writer();
    let writing = measure(|| (0..5_000_000u64).for_each(|row| out.push(row).unwrap()));
    out.finish().unwrap();
    let allocations = writing.count_total + reading.result();
    assert!(allocations < 60, "{allocations} for 100,000 buffers");
}

#[test]
fn memory_follows_the_high_water_mark_and_not_the_limit() {
    let peak = |limit, depth: u64| {
        let run = measure(|| {
            let (tx, rx) = queue(50, limit);
            let mut out = tx.into_writer();
            for _ in 0..20 {
                (0..depth).for_each(|row| out.push(row).unwrap());
                rx.try_iter().for_each(drop);
            }
        });
        assert_eq!(run.bytes_current, 0);
        run.bytes_max
    };
    assert_eq!(peak(1_000_000_000, 1_000), peak(1_000, 1_000));
    assert_eq!(peak(0, 1_000), peak(1_000, 1_000));
    for depth in [1_000, 10_000, 100_000] {
        assert!((8 * depth..24 * depth + 8_192).contains(&peak(0, depth)));
    }
}

#[test]
fn spare_buffers_are_capped_in_bytes() {
    const BUFFER_BYTES: i64 = 80_000;
    for cap in [0, 100_000, 1_000_000] {
        let (tx, rx) = forebay::queue(Options::new().buffer_len(10_000).spare_bytes(cap as usize));
        let mut out = tx.into_writer();
        let burst = measure(|| {
            (0..500_000u64).for_each(|row| out.push(row).unwrap());
            rx.try_iter().for_each(drop);
        });
        // The writer has a buffer too, and the list keeps its nodes.
        let most = cap + BUFFER_BYTES + 20_000;
        assert!((cap - BUFFER_BYTES..most).contains(&burst.bytes_current));
    }
}

#[test]
fn one_huge_buffer_is_not_kept_as_a_spare() {
    let (tx, rx) = forebay::queue(Options::new().spare_bytes(10_000));
    let mut out = tx.into_grouped_writer(|_| 0);
    let burst = measure(|| {
        (0..100_000u64).for_each(|row| out.push(row).unwrap());
        out.end_group();
        out.flush().unwrap();
        assert_eq!(rx.recv().unwrap().len(), 100_000);
    });
    assert!(burst.bytes_current < 10_000);
}

#[test]
fn a_list_that_is_never_longer_grows_no_further() {
    for depth in [1, 7, 8, 9, 100] {
        let (tx, rx) = queue(1, depth);
        let churn = |rounds| {
            for round in 0..rounds {
                while tx.try_send([round]).is_ok() {}
                rx.try_iter().take(1 + round % depth).for_each(drop);
            }
        };
        // At most four nodes of 64 bytes for each row, and as many for the head's.
        assert!(measure(|| churn(1_000)).bytes_max <= 256 * (depth as u64 + 1));
        assert_eq!(measure(|| churn(1_000)).count_total, 0);
    }
}
