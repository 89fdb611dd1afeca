//! Plain shuttle, with its own schedulers and a limit on its time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use cpu_time::ProcessTime;
use shuttle::scheduler::{PctScheduler, RandomScheduler, Schedule, Scheduler, Task, TaskId};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

#[derive(Clone, Copy)]
pub enum Strategy {
    Random,
    Pct,
}

pub fn is_deadlock(message: &str) -> bool {
    message.starts_with("deadlock!")
}

/// Whether one of so many runs deadlocks in time.
pub fn hangs(
    strategy: Strategy,
    seed: u64,
    runs: usize,
    time: Duration,
    program: impl Fn() + Send + Sync + 'static,
) -> bool {
    let inner: Box<dyn Scheduler + Send> = match strategy {
        Strategy::Random => Box::new(RandomScheduler::new_from_seed(seed, runs)),
        Strategy::Pct => Box::new(PctScheduler::new_from_seed(seed, 3, runs)),
    };
    let mut config = Config::new();
    config.failure_persistence = FailurePersistence::None;
    config.max_steps = MaxSteps::None;
    config.silence_warnings = true;
    let runner = Runner::new(
        Timed {
            inner,
            start: ProcessTime::now(),
            time,
            steps: 0,
        },
        config,
    );
    let panic = catch_unwind(AssertUnwindSafe(|| runner.run(program))).err();
    panic
        .is_some_and(|panic| is_deadlock(panic.downcast_ref::<String>().map_or("", String::as_str)))
}

/// Runs one size until the time is up. With none, it doubles the size after each run, as a user's script would.
pub fn search(
    strategy: Strategy,
    seed: u64,
    size: Option<u64>,
    time: Duration,
    program: impl Fn(u64) + Clone + Send + Sync + 'static,
) -> bool {
    let start = ProcessTime::now();
    let try_size = |rows: u64, runs, left| {
        let program = program.clone();
        hangs(strategy, seed ^ rows, runs, left, move || program(rows))
    };
    match size {
        Some(rows) => try_size(rows, usize::MAX, time),
        None => (0..64)
            .map_while(|power| Some((1 << power, time.checked_sub(start.elapsed())?)))
            .any(|(rows, left)| try_size(rows, 1, left)),
    }
}

struct Timed {
    inner: Box<dyn Scheduler + Send>,
    start: ProcessTime,
    time: Duration,
    steps: u64,
}

impl Scheduler for Timed {
    fn new_execution(&mut self) -> Option<Schedule> {
        (self.start.elapsed() < self.time).then(|| self.inner.new_execution())?
    }

    fn next_task(
        &mut self,
        tasks: &[&Task],
        current: Option<TaskId>,
        is_yielding: bool,
    ) -> Option<TaskId> {
        self.steps += 1;
        let is_late = self.steps.is_multiple_of(4_096) && self.start.elapsed() >= self.time;
        (!is_late).then(|| self.inner.next_task(tasks, current, is_yielding))?
    }

    fn next_u64(&mut self) -> u64 {
        self.inner.next_u64()
    }
}
