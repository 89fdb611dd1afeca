//! Several workers, with the output in the order of the input.

use std::error::Error;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

use forebay::{Buffer, Ordered, OrderedError, Receiver, Sender};

use crate::support::{Job, Task, blocked, groups, queue, start, waiting};

/// Sends the numbers from zero on, one in each buffer, until the queue closes or so many have gone.
fn numbers(rows: u32) -> Receiver<u32> {
    let (tx, rx) = queue(1, 2);
    start(move || (0..rows).try_for_each(|row| tx.send_one(row)));
    rx
}

fn workers(
    (input, output, window): (Receiver<u32>, Sender<u32>, usize),
    work: impl Fn(Buffer<u32>) -> Result<Buffer<u32>, String> + Clone + Send + 'static,
) -> [Job<Option<Result<(), OrderedError>>>; 4] {
    let stage = Ordered::new(input, output, window);
    [(); 4].map(|()| {
        let (stage, work) = (stage.clone(), work.clone());
        start(move || {
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| stage.try_run(work))).ok()
        })
    })
}

#[test]
fn the_order_and_the_groups_are_kept_and_an_empty_result_sends_nothing() {
    for window in [1, 3, usize::MAX] {
        let ((tx, rx), (next, last)) = (queue(4, 8), queue(4, 4));
        let work = |buffer: Buffer<u32>| {
            (0..buffer[0] % 5).for_each(|_| std::thread::yield_now());
            Ok(if buffer[0].is_multiple_of(60) {
                Buffer::default()
            } else {
                buffer
            })
        };
        let workers = workers((rx, next, window), work);
        let mut out = tx.into_grouped_writer(|row| row / 3);
        start(move || {
            out.push_all(Vec::from_iter(0..3_000))
                .and_then(|()| out.finish())
        });
        let received = Vec::from_iter(last.iter().flat_map(|buffer| groups(&buffer)));
        let kept = Vec::from_iter((0..3_000).filter(|row| row % 60 >= 6));
        assert_eq!(received, Vec::from_iter(kept.chunks(3)));
        assert!(
            workers
                .into_iter()
                .all(|worker| matches!(worker.result(), Some(Ok(()))))
        );
    }
}

#[test]
fn one_slow_buffer_stops_the_others_at_the_window() {
    let ((next, last), (release, released)) = (queue(1, 0), mpsc::channel::<()>());
    let (taken, released) = (
        Arc::new(AtomicUsize::new(0)),
        Arc::new(std::sync::Mutex::new(released)),
    );
    let counted = taken.clone();
    let work = move |buffer: Buffer<u32>| {
        counted.fetch_add(1, SeqCst);
        if buffer[0] == 0 {
            released.lock().unwrap().recv().unwrap_err();
        }
        Ok(buffer)
    };
    let [worker, ..] = workers((numbers(100), next, 7), work);
    while taken.load(SeqCst) < 7 {
        std::thread::yield_now();
    }
    worker.assert_blocked();
    assert_eq!((taken.load(SeqCst), last.len()), (7, 0));
    drop(release);
    assert!(last.into_reader().eq(0..100));
}

#[test]
fn a_worker_that_fails_or_panics_ends_the_stage_after_the_earlier_results() {
    for panics in [false, true] {
        let ((tx, rx), (next, last)) = (queue(1, 2), queue(1, 1));
        let work = move |buffer: Buffer<u32>| match buffer[0] {
            50 if panics => std::panic::resume_unwind(Box::new(())),
            50 => Err("no price".to_owned()),
            _ => Ok(buffer),
        };
        let workers = workers((rx, next, 8), work);
        // The input stays open and silent, so the idle workers must be woken.
        let source = start(move || (0..=50).try_for_each(|row| tx.send_one(row)).map(|()| tx));
        let mut rows = last.into_reader();
        assert!(rows.by_ref().take(50).eq(0..50));
        let error = rows.results().next().unwrap().unwrap_err();
        assert_eq!(
            error.source().map(ToString::to_string),
            (!panics).then(|| "no price".to_owned())
        );
        let results = workers.map(Job::result);
        assert_eq!(
            results.iter().filter(|result| result.is_none()).count(),
            usize::from(panics)
        );
        assert!(
            results
                .iter()
                .flatten()
                .all(|result| result.as_ref().unwrap_err().to_string() == error.to_string())
        );
        assert!(source.result().unwrap().is_closed());
    }
}

#[test]
fn an_output_that_has_gone_ends_it_too() {
    let (next, last) = queue(1, 1);
    let workers = workers((numbers(u32::MAX), next, 8), Ok);
    assert!(last.into_reader().take(20).eq(0..20));
    assert!(
        workers
            .into_iter()
            .all(|worker| matches!(worker.result(), Some(Err(OrderedError::Disconnected))))
    );
}

#[test]
fn the_output_ends_with_the_input_though_a_clone_is_kept_and_is_abandoned_if_all_go_early() {
    let (next, last) = queue(1, 0);
    let stage = Ordered::new(numbers(3), next, 2);
    stage.run(|buffer| [buffer[0] + 1]).unwrap();
    assert!(last.into_reader().eq(1..=3));

    let (next, last) = queue::<u32>(1, 0);
    drop(Ordered::new(numbers(3), next, 2));
    assert!(last.is_abandoned());
}

#[tokio::test(start_paused = true)]
async fn tasks_keep_the_order_too() {
    let ((tx, rx), (next, last)) = (queue(1, 0), queue(1, 2));
    (0..100).for_each(|row| tx.send_one(row).unwrap());
    drop(tx);
    let stage = Ordered::new(rx, next, 10);
    for stage in std::iter::repeat_n(stage, 12) {
        let work = |buffer: Buffer<u64>| async {
            tokio::time::sleep(std::time::Duration::from_millis(buffer[0] * 7 % 13)).await;
            buffer
        };
        tokio::spawn(async move { stage.run_async(work).await.unwrap() });
    }
    assert_eq!(
        futures_util::StreamExt::collect::<Vec<_>>(last.into_reader().into_stream()).await,
        Vec::from_iter(0..100)
    );
}

#[test]
fn a_task_may_be_cancelled_while_idle_but_not_in_silence_with_a_buffer() {
    let ((tx, rx), (next, last), task) = (queue(1, 0), queue(1, 0), Task::new());
    let stage = Ordered::new(rx, next, 1);
    let stuck = |_| std::future::pending::<[u32; 1]>();
    assert!(task.poll(pin!(stage.run_async(stuck))).is_pending());
    tx.send_one(1).unwrap();
    assert!(
        task.poll(pin!(stage.run_async(std::future::ready)))
            .is_pending()
    );
    assert_eq!(waiting(&last), [[1]]);
    tx.send_one(2).unwrap();
    let mut working = Box::pin(stage.run_async(stuck));
    assert!(task.poll(working.as_mut()).is_pending());
    let other = stage.clone();
    let idle = blocked(move || other.run(|buffer| buffer));
    drop(working);
    assert!(idle.result().is_err() && last.is_abandoned() && tx.is_closed());
}

#[test]
fn an_error_that_an_earlier_one_replaces_may_use_the_stage_as_it_is_dropped() {
    struct Failure(Option<std::pin::Pin<Box<dyn Future<Output = ()> + Send + Sync>>>);

    impl std::fmt::Debug for Failure {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            std::fmt::Display::fmt(self, f)
        }
    }

    impl std::fmt::Display for Failure {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(if self.0.is_some() { "later" } else { "earlier" })
        }
    }

    impl Error for Failure {}

    let job = start(|| {
        let ((tx, rx), (next, _last)) = (queue::<u32>(1, 4), queue::<u32>(1, 4));
        let (stage, (go, gate)) = (Ordered::new(rx, next, 4), queue::<()>(1, 1));
        (0..3).for_each(|row| tx.send_one(row).unwrap());
        let mut first = pin!(stage.try_run_async(|_| async {
            drop(gate.recv_async().await);
            Err::<Vec<u32>, _>(Failure(None))
        }));
        assert!(Task::new().poll(first.as_mut()).is_pending());
        let other = stage.clone();
        let mut second = Box::pin(async move {
            drop(
                other
                    .run_async(|_| std::future::pending::<Vec<u32>>())
                    .await,
            )
        });
        assert!(Task::new().poll(second.as_mut()).is_pending());
        let mut second = Some(second as _);
        assert!(
            stage
                .try_run(|_| Err::<Vec<u32>, _>(Failure(second.take())))
                .is_err()
        );
        drop(go);
        Task::new()
            .poll(first)
            .map(|ended| ended.unwrap_err().to_string())
    });
    assert!(matches!(job.result(), std::task::Poll::Ready(error) if error.contains("earlier")));
}

#[test]
fn a_waker_on_either_side_may_use_the_stage() {
    struct DropsAWorker(
        std::sync::Mutex<Option<std::pin::Pin<Box<dyn Future<Output = ()> + Send>>>>,
    );

    impl std::task::Wake for DropsAWorker {
        fn wake(self: Arc<Self>) {
            drop(self.0.lock().unwrap().take());
        }
    }

    for is_a_receiver in [true, false] {
        let job = start(move || {
            let ((tx, rx), (next, last)) = (queue::<u32>(1, 2), queue::<u32>(1, 2));
            let stage = Ordered::new(rx, next, 4);
            tx.send_one(0).unwrap();
            let (go, gate) = queue::<()>(1, 1);
            let mut first = pin!(stage.run_async(|rows| async {
                drop(gate.recv_async().await);
                rows
            }));
            assert!(Task::new().poll(first.as_mut()).is_pending());
            tx.send_one(1).unwrap();
            let other = stage.clone();
            let mut second = Box::pin(async move {
                drop(
                    other
                        .run_async(|_| std::future::pending::<Vec<u32>>())
                        .await,
                )
            });
            assert!(Task::new().poll(second.as_mut()).is_pending());
            (2..4).for_each(|row| tx.send_one(row).unwrap());

            let waker = Arc::new(DropsAWorker(Some(second as _).into())).into();
            let mut waiting = pin!(async {
                match is_a_receiver {
                    true => drop(last.recv_async().await),
                    false => drop(tx.send_one_async(4).await),
                }
            });
            assert!(
                waiting
                    .as_mut()
                    .poll(&mut std::task::Context::from_waker(&waker))
                    .is_pending()
            );
            drop(go);
            Task::new().poll(first).map(|ended| ended.is_err())
        });
        assert_eq!(job.result(), std::task::Poll::Ready(true));
    }
}
