use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use forebay::{Buffer, Options, Receiver, Sender};
use proptest::test_runner::{Config, RngSeed};

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn queue<T>(buffer_len: usize, limit: usize) -> (Sender<T>, Receiver<T>) {
    forebay::queue(Options::new().buffer_len(buffer_len).limit(limit))
}

/// The buffers that are there, however the queue ends.
pub fn waiting<T>(rx: &Receiver<T>) -> Vec<Vec<T>> {
    std::iter::from_fn(|| Some(rx.try_recv().ok()?.into_vec())).collect()
}

pub fn is_done(future: impl Future) -> bool {
    Task::new().poll(std::pin::pin!(future)).is_ready()
}

/// The message of the panic that `work` must end in.
#[track_caller]
pub fn panic_of<R>(work: impl FnOnce() -> R) -> String {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(work())));
    let panic = panic.expect_err("it did not panic");
    let literal = panic.downcast_ref::<&str>().map(|text| text.to_string());
    literal.unwrap_or_else(|| *panic.downcast().unwrap())
}

pub fn groups<T: Clone>(buffer: &Buffer<T>) -> Vec<Vec<T>> {
    buffer.groups().map(<[T]>::to_vec).collect()
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A thread whose hang fails the test.
pub struct Job<R>(mpsc::Receiver<R>);

pub fn start<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Job<R> {
    let (done, result) = mpsc::channel();
    thread::spawn(move || done.send(work()));
    Job(result)
}

/// Starts `work`, which must block, and gives it time to fall asleep.
pub fn blocked<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Job<R> {
    let job = start(work);
    job.assert_blocked();
    job
}

impl<R> Job<R> {
    #[track_caller]
    pub fn result(self) -> R {
        self.0.recv_timeout(PATIENCE).expect("hung or panicked")
    }

    #[track_caller]
    pub fn assert_blocked(&self) {
        let outcome = self.0.recv_timeout(Duration::from_millis(25));
        assert!(matches!(outcome, Err(mpsc::RecvTimeoutError::Timeout)));
    }
}

/// Polls futures by hand, and counts its wake-ups.
#[derive(Default)]
pub struct Task(AtomicUsize);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

impl Task {
    pub fn new() -> Arc<Self> {
        Arc::default()
    }

    pub fn poll<F: Future>(self: &Arc<Self>, future: Pin<&mut F>) -> Poll<F::Output> {
        future.poll(&mut Context::from_waker(&Waker::from(self.clone())))
    }

    pub fn wakes(&self) -> usize {
        self.0.load(SeqCst)
    }
}
