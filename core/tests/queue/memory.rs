//! Allocations, as counted on the test's own thread.

use std::pin::pin;
use std::time::Duration;

use allocation_counter::measure;
use forebay::{Grouping, Options, Receiver, Writer};

use crate::support::{Task, is_done, queue, start, waiting};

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
    // Each node gets a buffer once. Rings of 4, 8, 16 and 32 nodes lead up to the 20 buffers that may wait.
    assert!(allocations < 60 + 30, "{allocations} for 100,000 buffers");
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
            out.finish().unwrap();
        });
        assert_eq!(run.bytes_current, 0);
        run.bytes_max
    };
    // A sender that comes near the limit backs off, for which the queue makes its waitlist.
    assert!(peak(1_000_000_000, 1_000) <= peak(1_000, 1_000));
    assert_eq!(peak(1_000_000_000, 1_000), peak(2_000, 1_000));
    assert_eq!(peak(0, 1_000), peak(2_000, 1_000));
    for depth in [1_000, 10_000, 100_000] {
        assert!((8 * depth..24 * depth + 8_192).contains(&peak(0, depth)));
    }
}

#[test]
fn spare_buffers_are_capped_in_bytes() {
    const BUFFER_BYTES: i64 = 80_000;
    for cap in [0, 100_000, 1_000_000, 6_000_000] {
        let (tx, rx) = forebay::queue(Options::new().buffer_len(10_000).spare_bytes(cap as usize));
        let mut out = tx.into_writer();
        let bursts = measure(|| {
            for _ in 0..4 {
                (0..500_000u64).for_each(|row| out.push(row).unwrap());
                rx.try_iter().for_each(drop);
            }
        });
        // The writer has a buffer too, and the list keeps its nodes.
        assert!(bursts.bytes_current < cap + BUFFER_BYTES + 20_000);
        assert_eq!(bursts.bytes_current > 50 * BUFFER_BYTES, cap == 6_000_000);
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
        // At most four nodes of 80 bytes for each row, and as many for the head's.
        assert!(measure(|| churn(1_000)).bytes_max <= 4 * 80 * (depth as u64 + 1));
        assert_eq!(measure(|| churn(1_000)).count_total, 0);
    }
}

#[test]
fn threads_that_take_turns_at_one_sender_cost_one_more_ring() {
    let (tx, rx) = forebay::bounded(500);
    let pass = || {
        let passed = measure(|| (0..500_u64).for_each(|row| tx.send_one(row).unwrap()));
        assert!(rx.try_iter().flatten().eq(0..500));
        passed.bytes_total
    };
    (0..2).for_each(|_| _ = pass());
    let on_a_thread = |_| std::thread::scope(|scope| scope.spawn(pass).join().unwrap());
    let (others, first) = ((0..8).map(on_a_thread).sum::<u64>(), pass());
    assert!((1_024 * 80..1_100 * 80).contains(&(others + first)));
}

const MIB: u64 = 1 << 20;

type Wide = [u64; 8];

/// The most heap that a queue of 4 MiB takes, while `fill` keeps it full and `take` empties it bit by bit.
fn peak_under_a_byte_limit(
    mut fill: impl FnMut(&mut Writer<Wide, forebay::ByKey<fn(&Wide) -> u64, u64>>) -> bool,
    take: impl Fn(&Receiver<Wide>) -> usize,
) -> u64 {
    let run = measure(|| {
        let (tx, rx) = forebay::queue::<Wide>(Options::new().byte_limit(4 * MIB as usize));
        let key: fn(&Wide) -> u64 = |row| row[0];
        let (mut out, mut rows) = (tx.into_grouped_writer(key), 0);
        while rows < 400_000 {
            while fill(&mut out) {}
            rows += take(&rx);
        }
    });
    run.bytes_max
}

#[test]
fn a_byte_limit_bounds_the_heap_whatever_the_buffers_sizes() {
    let one_buffer = |rx: &Receiver<Wide>| rx.recv().unwrap().len();
    let numbered = |key: fn(u64) -> u64, flushes: bool| {
        let mut row = 0;
        move |out: &mut Writer<Wide, _>| {
            let is_accepted = out.try_push([key(row); 8]).is_ok();
            row += u64::from(is_accepted);
            if flushes && is_accepted {
                out.end_group();
                drop(out.try_flush());
            }
            is_accepted
        }
    };
    let blocks = |rx: &Receiver<Wide>| rx.recv_block(1_000).unwrap().len();
    assert!(peak_under_a_byte_limit(numbered(|row| row, false), blocks) < 12 * MIB);
    let rare_large_group = |row: u64| {
        if row % 20_000 < 2_000 {
            u64::MAX - row / 20_000
        } else {
            row / 3
        }
    };
    assert!(peak_under_a_byte_limit(numbered(rare_large_group, false), one_buffer) < 12 * MIB);
    assert!(peak_under_a_byte_limit(numbered(|row| row, true), one_buffer) < 24 * MIB);
}

#[test]
fn dropped_writers_pass_the_limit_by_one_buffer_for_each_that_was_alive() {
    for (alive, fair, cancels_finish) in (0..8).map(|n| (1 + n % 2 * 3, n / 2 % 2 == 1, n >= 4)) {
        let (tx, rx) = forebay::queue(Options::new().limit(100).fair(fair));
        for _ in 0..500 {
            let mut writers = Vec::from_iter((0..alive).map(|_| tx.clone().into_writer()));
            writers
                .iter_mut()
                .for_each(|out| out.push_all([0; 20]).unwrap());
            if cancels_finish {
                writers
                    .drain(..)
                    .for_each(|out| _ = is_done(out.finish_async()));
            }
        }
        assert_eq!(rx.len(), 100 + 20 * alive);
        // Once the receivers have caught up, there is room for that excess again.
        waiting(&rx);
        tx.send([0; 100]).unwrap();
        tx.clone().into_writer().push(0).unwrap();
        assert_eq!(rx.len(), 101);
    }
}

#[test]
fn the_memory_of_a_burst_is_given_back() {
    for (buffer_len, limit) in [(1, 0), (1, 2_000_000), (50, 0)] {
        let (tx, rx) = queue(buffer_len, limit);
        let (mut out, mut rows) = (tx.into_writer(), rx.into_reader());
        let mut pass = |burst: u64| {
            (0..burst).for_each(|row| out.push(row).unwrap());
            assert!(rows.by_ref().take(burst as usize).eq(0..burst));
        };
        let bursts = measure(|| {
            for _ in 0..2 {
                pass(300_000);
                (0..1_000).for_each(|_| pass(100));
            }
        });
        assert!(
            bursts.bytes_max > 2 * MIB && bursts.bytes_current < MIB as i64 / 2,
            "{bursts:?}"
        );
    }
}

#[test]
fn so_is_that_of_a_crowd_though_some_of_it_stay() {
    let ((_tx, rx), task) = (queue::<u8>(1, 1), Task::new());
    let wait = || {
        let mut receiving = Box::pin(rx.recv_async());
        assert!(task.poll(receiving.as_mut()).is_pending());
        receiving
    };
    let (_first, mut last) = (wait(), None);
    let crowd = measure(|| {
        let crowd = Vec::from_iter((0..100_000).map(|_| wait()));
        last = Some(wait());
        drop(crowd);
    });
    assert!(crowd.bytes_current < 10_000, "{crowd:?}");
}

#[test]
fn a_buffer_that_is_sent_on_comes_home() {
    let [(tx, first), (middle, last)] = [(); 2].map(|()| queue(50, 200));
    let mut out = tx.into_writer();
    let mut flow = || {
        for row in 0..10_000u64 {
            out.push(row).unwrap();
            first
                .try_iter()
                .for_each(|buffer| middle.send(buffer).unwrap());
            last.try_iter().for_each(drop);
        }
    };
    flow();
    assert_eq!(measure(flow).count_total, 0);
}

#[test]
fn single_rows_allocate_nothing_and_a_new_queue_little() {
    let (tx, rx) = forebay::bounded(100);
    let (mut out, mut rows) = (tx.clone().into_writer(), rx.into_reader());
    let mut pass = || {
        tx.send_one(1u64).unwrap();
        out.push(2).and_then(|()| out.flush()).unwrap();
        assert_eq!([rows.recv(), rows.recv()], [Ok(1), Ok(2)]);
    };
    (0..10).for_each(|_| pass());
    assert_eq!(measure(|| (0..100).for_each(|_| pass())).count_total, 0);
    assert!(measure(|| drop(forebay::bounded::<u64>(1))).bytes_total < 1_300);
}

#[test]
fn a_filter_that_sends_its_buffers_on_nearly_empty_does_not_send_their_memory() {
    for (kept, is_async) in [(1, false), (3, false), (3, true)] {
        let (tx, _rx) = forebay::queue::<Wide>(Options::new().byte_limit(MIB as usize));
        let filled = measure(|| {
            while tx.len() + kept <= MIB as usize / size_of::<Wide>() {
                let mut rows = vec![[0; 8]; 50];
                rows.truncate(kept);
                assert!(if is_async {
                    is_done(tx.send_async(&mut rows))
                } else {
                    tx.send(rows).is_ok()
                });
            }
        });
        assert!(filled.bytes_max < 6 * MIB, "{filled:?}");
    }
}
