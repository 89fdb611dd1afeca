//! A panic in a destructor, a key function or a size function drops no row twice and leaks none
//! (mgeier/rtrb#185).

use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Wake, Waker};

use forebay::{Builder, Options, Receiver, RecvError, Sender};

use crate::support::{Task, groups, queue, waiting};

const ROWS: usize = 7;

struct Row<'a> {
    drops: &'a AtomicUsize,
    panics: bool,
}

impl Drop for Row<'_> {
    fn drop(&mut self) {
        self.drops.fetch_add(1, SeqCst);
        if self.panics {
            quiet_panic();
        }
    }
}

fn quiet_panic() -> ! {
    resume_unwind(Box::new(()))
}

fn panics<R>(work: impl FnOnce() -> R) -> bool {
    catch_unwind(AssertUnwindSafe(|| drop(work()))).is_err()
}

fn fill<T>(tx: Sender<T>, rows: Vec<T>) {
    let mut out = tx.into_writer();
    out.push_all(rows).unwrap();
    out.finish().unwrap();
}

#[test]
fn a_destructor_that_panics_drops_each_row_once() {
    type Scene = for<'a> fn(Sender<Row<'a>>, Receiver<Row<'a>>, Vec<Row<'a>>);
    let scenes: [Scene; 7] = [
        |tx, rx, rows| (fill(tx, rows), drop(rx)).0,
        |tx, rx, rows| (fill(tx, rows), rx.iter().for_each(drop)).0,
        |tx, rx, rows| (fill(tx, rows), rx.iter().flatten().for_each(drop)).0,
        |tx, rx, rows| (fill(tx, rows), drop(rx.recv().unwrap().into_iter().next())).0,
        |tx, rx, rows| (fill(tx, rows), drop(rx.recv_block(5))).0,
        |tx, rx, rows| (drop(rx), drop(tx.into_writer().push_all(rows))).0,
        |tx, rx, rows| {
            let mut out = tx.into_grouped_writer_by(|_, _| true);
            out.push_all(rows).unwrap();
            drop((rx, out));
        },
    ];
    for (scene, buffer_len) in scenes.into_iter().flat_map(|s| [(s, 1), (s, 3), (s, 10)]) {
        for culprit in 0..ROWS {
            let drops = [const { AtomicUsize::new(0) }; ROWS];
            let rows = drops.iter().enumerate().map(|(place, drops)| Row {
                drops,
                panics: place == culprit,
            });
            let (tx, rx) = queue(buffer_len, 0);
            assert!(panics(|| scene(tx, rx, rows.collect())));
            assert_eq!(drops.map(AtomicUsize::into_inner), [1; ROWS]);
        }
    }
}

#[test]
fn the_queue_works_on_after_a_destructor_panics() {
    let drops = &AtomicUsize::new(0);
    let (tx, rx) = queue(2, 2);
    let mut out = tx.into_writer();
    for panicky in [true, false, true, false] {
        out.push_all([panicky, false].map(|panics| Row { drops, panics }))
            .unwrap();
        assert_eq!(panics(|| rx.try_recv().unwrap()), panicky);
    }
    assert_eq!(drops.load(SeqCst), 8);
}

#[test]
fn a_key_function_that_panics_costs_only_its_row() {
    let (tx, rx) = queue(50, 0);
    let key = |row: &u32| if *row == 13 { quiet_panic() } else { row / 10 };
    let mut out = tx.into_grouped_writer(key);
    for row in [1, 11, 13, 14, 21] {
        assert_eq!(panics(|| out.push(row).unwrap()), row == 13);
    }
    out.finish().unwrap();
    assert_eq!(groups(&rx.recv().unwrap()), [&[1][..], &[11, 14], &[21]]);
}

#[test]
fn a_size_function_that_panics_costs_only_its_rows() {
    let size = |row: &u32| if *row == 13 { quiet_panic() } else { 1 };
    let (tx, rx) = Builder::new(Options::new().size_cap(3))
        .row_size(size)
        .build();
    assert!(panics(|| tx.send([12, 13])));
    let mut out = tx.into_grouped_writer(|row| row / 10);
    for row in [1, 2, 13, 14, 15] {
        assert_eq!(panics(|| out.push(row).unwrap()), row == 13);
    }
    out.finish().unwrap();
    assert_eq!(waiting(&rx), [[1, 2], [14, 15]]);
}

#[test]
fn a_waker_that_panics_loses_no_row_and_strands_no_sleeper() {
    struct Panics;
    impl Wake for Panics {
        fn wake(self: Arc<Self>) {
            std::panic::resume_unwind(Box::new(Payload))
        }
    }
    struct Payload;
    impl Drop for Payload {
        fn drop(&mut self) {
            quiet_panic()
        }
    }
    let ((tx, rx), waker, task) = (queue(1, 1), Waker::from(Arc::new(Panics)), Task::new());
    tx.send([1]).unwrap();
    let (mut first, mut second) = (vec![2], vec![3]);
    let (mut first, mut second) = (
        pin!(tx.send_async(&mut first)),
        pin!(tx.send_async(&mut second)),
    );
    assert!(
        first
            .as_mut()
            .poll(&mut Context::from_waker(&waker))
            .is_pending()
    );
    assert!(task.poll(second.as_mut()).is_pending());
    assert_eq!(rx.recv().unwrap(), [1]);
    assert_eq!(task.wakes(), 1);
}

fn waker_that_panics_if_cloned() -> Waker {
    static PANICS_IF_CLONED: RawWakerVTable =
        RawWakerVTable::new(|_| quiet_panic(), drop, drop, drop);
    // SAFETY: none of its functions looks at the pointer.
    unsafe { Waker::new(std::ptr::null(), &PANICS_IF_CLONED) }
}

#[test]
fn a_task_keeps_its_rows_through_a_panic_in_its_send() {
    let waker = waker_that_panics_if_cloned();
    let context = || Context::from_waker(&waker);
    for is_fair in [false, true] {
        let (tx, rx) = forebay::queue(Options::new().buffer_len(1).limit(2).fair(is_fair));
        tx.send([1, 2]).unwrap();
        let mut rows = vec![3, 4];
        assert!(panics(
            || pin!(tx.send_async(&mut rows)).poll(&mut context())
        ));
        assert_eq!(rows, [3, 4]);
        let mut sending = pin!(tx.send_one_async(5));
        assert!(panics(|| sending.as_mut().poll(&mut context())));
        assert_eq!(waiting(&rx), [[1, 2]]);
        assert!(sending.poll(&mut context()).is_ready());
        assert_eq!(waiting(&rx), [[5]]);
    }
}

#[test]
fn an_iterator_panics_each_time_that_it_meets_an_abandoned_end() {
    let (tx, rx) = queue::<u32>(1, 0);
    drop(tx.into_writer());
    let mut buffers = rx.iter();
    assert!(panics(|| buffers.next()) && panics(|| buffers.next()));
}

#[test]
fn a_writer_keeps_its_rows_through_a_panic_in_its_wait() {
    let waker = waker_that_panics_if_cloned();
    for is_fair in [false, true] {
        let (tx, rx) = forebay::queue(Options::new().buffer_len(4).limit(4).fair(is_fair));
        let mut out = tx.into_writer();
        out.push_all(Vec::from_iter(0..7)).unwrap();
        assert!(panics(|| {
            pin!(out.push_async(7)).poll(&mut Context::from_waker(&waker))
        }));
        assert_eq!(rx.recv().unwrap(), [0, 1, 2, 3]);
        out.push(8).unwrap();
        assert_eq!(rx.recv().unwrap(), [4, 5, 6, 7]);
        out.finish().unwrap();
        assert_eq!(waiting(&rx), [[8]]);
        assert_eq!(rx.recv(), Err(RecvError::Disconnected));
    }
}

#[test]
fn a_producer_that_panics_sends_its_complete_groups() {
    let (tx, rx) = queue(50, 0);
    assert!(panics(|| {
        let mut out = tx.into_grouped_writer(|row: &u32| row / 10);
        out.push_all([1, 2, 11]).unwrap();
        quiet_panic()
    }));
    assert_eq!(waiting(&rx), [[1, 2]]);
    assert_eq!(rx.recv(), Err(RecvError::Abandoned));
}

#[test]
fn a_writer_measures_each_row_once_so_no_later_panic_can_lose_it() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let (tx, rx) = Builder::new(Options::new().buffer_len(2).byte_limit(2))
        .row_size(move |_: &u8| counted.fetch_add(1, SeqCst).min(1))
        .build();
    let mut out = tx.into_writer();
    (1..=4).for_each(|row| out.try_push(row).unwrap());
    assert!(out.try_flush().is_err());
    rx.recv().unwrap();
    out.finish().unwrap();
    assert_eq!((calls.load(SeqCst), waiting(&rx)), (4, vec![vec![3, 4]]));
}

/// Rows whose conversion to a buffer panics if they are `[0]`, and whose conversion back always does.
#[derive(Default)]
struct Awkward([u8; 1]);

impl AsRef<[u8]> for Awkward {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Awkward> for forebay::Buffer<u8> {
    fn from(rows: Awkward) -> Self {
        if rows.0 == [0] {
            quiet_panic()
        } else {
            rows.0.into()
        }
    }
}

impl From<forebay::Buffer<u8>> for Awkward {
    fn from(_: forebay::Buffer<u8>) -> Self {
        quiet_panic()
    }
}

#[test]
fn a_conversion_that_panics_costs_the_queue_no_memory() {
    let ((tx, _rx), task) = (queue(1, 100), Task::new());
    let fail = || assert!(panics(|| task.poll(pin!(tx.send_async(&mut Awkward([0]))))));
    let failures = allocation_counter::measure(|| (0..100).for_each(|_| fail()));
    assert_eq!(failures.bytes_current, 0);
}

#[test]
fn a_waker_that_panics_as_it_is_dropped_loses_no_row() {
    static PANICS_IF_DROPPED: RawWakerVTable = RawWakerVTable::new(
        |data| RawWaker::new(data, &PANICS_IF_DROPPED),
        drop,
        drop,
        |_| quiet_panic(),
    );
    // SAFETY: none of its functions looks at the pointer.
    let waker = ManuallyDrop::new(unsafe { Waker::new(std::ptr::null(), &PANICS_IF_DROPPED) });
    let ((tx, rx), task) = (queue(1, 1), Task::new());
    // In a crowd only the first is woken, so the last still has its waker in the queue when it gets the row.
    let mut crowd = Vec::from_iter((0..12).map(|_| Box::pin(rx.recv_async())));
    assert!(
        crowd
            .iter_mut()
            .all(|each| task.poll(each.as_mut()).is_pending())
    );
    let mut last = pin!(rx.recv_async());
    let mut poll = || last.as_mut().poll(&mut Context::from_waker(&waker));
    assert!(poll().is_pending() && poll().is_pending());
    tx.send_one(7).unwrap();
    assert!(matches!(poll(), Poll::Ready(Ok(rows)) if rows == [7]));
}

#[test]
fn an_abandoned_end_that_was_met_in_an_unwinding_still_panics_afterwards() {
    struct Drains<'a>(&'a mut dyn Iterator<Item = forebay::Buffer<u32>>);
    impl Drop for Drains<'_> {
        fn drop(&mut self) {
            self.0.for_each(drop);
        }
    }
    let (tx, rx) = queue::<u32>(1, 0);
    drop(tx.into_writer());
    let mut buffers = rx.iter();
    assert!(panics(|| {
        let _drains = Drains(&mut buffers);
        quiet_panic()
    }));
    assert!(panics(|| buffers.next()));
}
