//! All that one thread can do with no deadline. `.ci/long wasm` runs it on WebAssembly, where to read a clock panics.

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use forebay::{Options, Ordered, Select, bounded, queue, unbounded};

fn main() {
    let context = &mut Context::from_waker(Waker::noop());

    for is_fair in [false, true] {
        let (tx, rx) = queue(Options::new().buffer_len(1).limit(1).fair(is_fair));
        let mut receiving = pin!(rx.recv_async());
        assert!(receiving.as_mut().poll(context).is_pending());
        tx.send_one(1).unwrap();
        let mut crowd = Vec::from_iter((2..30).map(|row| Box::pin(tx.send_one_async(row))));
        assert!((crowd.iter_mut()).all(|send| send.as_mut().poll(context).is_pending()));
        assert_eq!(receiving.poll(context), Poll::Ready(Ok([1].into())));
        assert!(crowd[0].as_mut().poll(context).is_ready());
        assert_eq!(tx.stats().high_water > 1, is_fair);
    }

    let (tx, rx) = bounded(100);
    let mut out = tx.into_writer().max_wait(Duration::from_secs(1));
    out.push(1).unwrap();
    assert!(pin!(rx.recv_async()).poll(context).is_ready());
    out.push_all([2, 3]).unwrap();
    out.finish().unwrap();
    let mut select = Select::new();
    select.recv(&rx);
    assert_eq!(select.try_ready(), Some(0));
    assert_eq!(rx.recv_block(100).unwrap(), [2, 3]);

    let (tx, rx) = bounded(1_000);
    for _ in 0..2 {
        (0..900).for_each(|row| tx.send_one(row).unwrap());
        assert_eq!(rx.recv_block(895).unwrap().len(), 895);
        assert_eq!(rx.recv_block(100).unwrap().len(), 5);
    }
    drop(tx);
    assert_eq!(rx.iter().count(), 0);

    let ((tx, rx), (next, last)) = (unbounded(), unbounded());
    (0..100_000_u64).for_each(|row| tx.send_one(row).unwrap());
    drop(tx);
    Ordered::new(rx, next, 4).run(|rows| rows).unwrap();
    assert!(last.into_reader().eq(0..100_000));
}
