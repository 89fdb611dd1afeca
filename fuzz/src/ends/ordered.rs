//! The tasks of an ordered stage, polled, finished, failed and cancelled in any order. The output is a beginning of
//! the input, it ends cleanly only if it is all of it, the window holds, and nobody hangs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Waker};

use arbitrary::{Arbitrary, Unstructured};
use std_queue::{Buffer, Ordered, Receiver};

use super::calls::until_used_up;
use crate::Met;
use crate::flag::Flag;

const MOST_WORKERS: usize = 12;

#[derive(Arbitrary)]
enum Op {
    Feed(u8),
    AddWorker,
    Poll(u8),
    Cancel(u8),
    /// Ends the work on one of the buffers.
    Complete {
        buffer: u8,
        fails: u8,
    },
    Receive,
    /// So many steps in which nothing goes wrong, without which few failures would come late.
    RunOn(u8),
}

/// For each buffer that is being worked on, its result, or else the waker of its worker.
type InHand = RefCell<BTreeMap<u32, Result<bool, Waker>>>;

type Worker<'a> = (Pin<Box<dyn Future<Output = ()> + 'a>>, Arc<Flag>);

fn worker<'a>(stage: &'a Ordered<u32, u32>, in_hand: &'a InHand) -> Worker<'a> {
    let work = move |buffer: Buffer<u32>| {
        poll_fn(move |context| {
            let mut in_hand = in_hand.borrow_mut();
            let Some(Ok(succeeds)) = in_hand.remove(&buffer[0]) else {
                in_hand.insert(buffer[0], Err(context.waker().clone()));
                return Poll::Pending;
            };
            Poll::Ready(succeeds.then_some([buffer[0]]).ok_or("failed"))
        })
    };
    let flag = Arc::<Flag>::default();
    Waker::from(Arc::clone(&flag)).wake();
    (
        Box::pin(async move { drop(stage.try_run_async(work).await) }),
        flag,
    )
}

fn complete(in_hand: &InHand, index: usize, succeeds: bool) -> bool {
    let mut in_hand = in_hand.borrow_mut();
    let unfinished = in_hand.values_mut().filter(|work| work.is_err()).nth(index);
    let waker = unfinished.and_then(|work| std::mem::replace(work, Ok(succeeds)).err());
    waker.map(Waker::wake).is_some()
}

fn poll(workers: &mut Vec<Worker<'_>>, index: usize) {
    let (future, flag) = &mut workers[index];
    if flag
        .poll(|context| future.as_mut().poll(context))
        .is_ready()
    {
        drop(workers.remove(index));
    }
}

/// Returns whether there was a buffer.
fn receive(output: &Receiver<u32>, received: &mut u32) -> bool {
    let buffer = output
        .try_recv()
        .inspect(|buffer| assert_eq!(*buffer, [*received], "out of order"));
    *received += u32::from(buffer.is_ok());
    buffer.is_ok()
}

/// Polls a woken worker, or else completes some work, or else receives. Returns whether it could.
fn run_on(
    workers: &mut Vec<Worker<'_>>,
    in_hand: &InHand,
    output: &Receiver<u32>,
    received: &mut u32,
) -> bool {
    let woken = workers.iter().position(|(_, flag)| flag.is_woken());
    woken.map(|woken| poll(workers, woken)).is_some()
        || complete(in_hand, 0, true)
        || receive(output, received)
}

pub(super) fn check(mut input: Unstructured<'_>) -> Met {
    let (window, limit): (u8, u8) = input.arbitrary().unwrap_or_default();
    let window = u32::from(window % 16) + 1;
    let ((source, rows), (next, output)) = (
        std_queue::unbounded(),
        std_queue::bounded(usize::from(limit % 4) + 1),
    );
    let (stage, in_hand) = (
        &Ordered::new(rows, next, window as usize),
        &InHand::default(),
    );
    let (mut workers, mut fed, mut received, mut met) = (Vec::new(), 0, 0, Met::new());
    for op in until_used_up(input) {
        let chosen = |worker: u8| usize::from(worker).checked_rem(workers.len());
        match op {
            Op::Feed(rows) => {
                (0..=rows % 8).for_each(|_| fed += u32::from(source.try_send_one(fed).is_ok()))
            }
            Op::AddWorker => {
                workers.extend((workers.len() < MOST_WORKERS).then(|| worker(stage, in_hand)))
            }
            Op::Poll(worker) => chosen(worker)
                .into_iter()
                .for_each(|index| poll(&mut workers, index)),
            Op::Cancel(worker) => chosen(worker)
                .into_iter()
                .for_each(|index| drop(workers.remove(index))),
            Op::Complete { buffer, fails } => {
                _ = complete(in_hand, usize::from(buffer % 4), fails < 240)
            }
            Op::Receive => _ = receive(&output, &mut received),
            Op::RunOn(steps) => (0..steps % 16)
                .for_each(|_| _ = run_on(&mut workers, in_hand, &output, &mut received)),
        }
        let between = fed - source.len() as u32 - received - output.len() as u32;
        assert!(
            source.is_closed() || between <= window,
            "the window is exceeded"
        );
        met.extend((between == window && window > 1).then_some("window full"));
    }
    drop(source);
    workers.push(worker(stage, in_hand));
    while run_on(&mut workers, in_hand, &output, &mut received) {}
    assert!(workers.is_empty() && output.is_closed(), "the stage hangs");
    assert!(
        output.is_abandoned() || received == fed,
        "rows are missing at a clean end"
    );
    met.extend((received > 1).then_some(if output.is_abandoned() {
        "stage failed"
    } else {
        "stage ended"
    }));
    met
}
