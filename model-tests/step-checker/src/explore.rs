//! Depth-first search of every schedule within a bound on preemptions, with no reduction.

use std::cell::RefCell;

use crate::machine::Machine;
use crate::running::HAS_YIELDED;

/// No model's execution comes near this, unless it spins.
const MOST_STEPS: u64 = 10_000;

#[derive(Default)]
struct Search {
    bound: usize,
    /// For each choice of this execution: the option taken, and how many there were.
    choices: Vec<(usize, usize)>,
    made: usize,
    preemptions: usize,
    /// The thread of each step so far, to report a failure.
    schedule: Vec<usize>,
}

std::thread_local! {
    static SEARCH: RefCell<Search> = RefCell::default();
}

impl Search {
    /// Picks the next thread. Option 0 keeps the last one going, if it can go on.
    fn choose(&mut self, runnable: &[usize]) -> usize {
        let last = self.schedule.last();
        let staying = runnable.iter().position(|thread| Some(thread) == last);
        let has_yielded = HAS_YIELDED.take() && runnable.len() > 1;
        let option = match staying {
            Some(_) if has_yielded => 1 + self.branch(runnable.len() - 1),
            Some(_) if self.preemptions == self.bound => 0,
            _ => self.branch(runnable.len()),
        };
        self.preemptions += usize::from(staying.is_some() && option != 0 && !has_yielded);
        let thread = runnable[(staying.unwrap_or(0) + option) % runnable.len()];
        self.schedule.push(thread);
        thread
    }

    fn branch(&mut self, options: usize) -> usize {
        if self.made == self.choices.len() {
            self.choices.push((0, options));
        }
        let (option, before) = self.choices[self.made];
        assert_eq!(options, before, "the model is not deterministic");
        self.made += 1;
        option
    }

    /// Moves to the next schedule, if one is left.
    fn advance(&mut self) -> bool {
        (self.made, self.preemptions) = (0, 0);
        self.schedule.clear();
        while let Some((option, options)) = self.choices.pop() {
            if option + 1 < options {
                self.choices.push((option + 1, options));
                return true;
            }
        }
        false
    }
}

struct ReportSchedule;

impl Drop for ReportSchedule {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let Search { schedule, .. } = SEARCH.take();
            let runs = schedule.chunk_by(|a, b| a == b);
            let runs: Vec<_> = runs.map(|run| (run[0], run.len())).collect();
            eprintln!("failing schedule, as (thread, steps): {runs:?}");
        }
    }
}

/// Runs `model`, which calls [`race`], on every schedule within `preemptions`, and counts them.
/// No load is ever stale here.
pub fn explore(preemptions: Option<usize>, _stale_loads: Option<usize>, model: impl Fn()) -> u64 {
    let bound = preemptions.unwrap_or(usize::MAX);
    SEARCH.set(Search {
        bound,
        ..Search::default()
    });
    let _report = ReportSchedule;
    let mut executions = 0;
    loop {
        model();
        executions += 1;
        if !SEARCH.with_borrow_mut(Search::advance) {
            return executions;
        }
    }
}

/// Runs each closure on a thread of its own, and returns what they return.
/// Unlike under loom, none starts asleep: the way there is explored too.
pub fn race<T: 'static>(_asleep: usize, threads: Vec<Box<dyn FnOnce() -> T>>) -> Vec<T> {
    let mut machine = Machine::default();
    let tasks: Vec<_> = threads
        .into_iter()
        .map(|body| machine.spawn(body))
        .collect();
    let choose = |runnable: &[usize]| SEARCH.with_borrow_mut(|search| search.choose(runnable));
    if let Err(stuck) = machine.run(MOST_STEPS, choose) {
        panic!("not every thread finished: {stuck:?}");
    }
    tasks.into_iter().map(|task| task.result()).collect()
}
