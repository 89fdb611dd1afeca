//! Making runs, on a thread of the system's that does nothing else.
//!
//! A run that is left in the middle of a panic spoils its thread, and the caller's own stays free to notice a run
//! that shuttle has lost hold of.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use shuttle::scheduler::{Scheduler, Task, TaskId};
use shuttle::{Config, FailurePersistence, MaxSteps};

use super::clock::Sleeper;
use super::current::{self, RUN};
use super::state::{Patience, Run, SUPERVISOR, Signs};
use super::{panics, steering, threads};
use crate::outcome::{Cause, Ending, Identity, Outcome};
use crate::plan::Plan;
use crate::schedule::Schedule;

const STRAYED: &str = "a thread that `forebay_explore` did not spawn has used one of its queues: \
    take `thread` from `forebay_explore`, and not from std";
const SILENT: &str = "it has long taken no step. It may loop for ever, or wait for a lock, a thread or a \
    queue that is not explored: take `sync` and `thread` from `forebay_explore`, and make the queues inside it";

type Program = Arc<dyn Fn(u64) + Send + Sync>;

/// A run that is yet to be made.
pub(crate) struct Trial {
    pub(crate) plan: Plan,
    pub(crate) schedule: Schedule,
    pub(crate) patience: Patience,
}

impl Trial {
    pub(crate) fn new(plan: Plan, patience: Patience) -> Self {
        let schedule = Schedule::new(plan.schedule, plan.steps);
        Self {
            plan,
            schedule,
            patience,
        }
    }
}

pub(crate) struct Runner {
    program: Program,
    signs: Arc<Signs>,
    longest_step: Duration,
}

impl Runner {
    /// With no `longest_step`, somebody may be watching in a debugger, and panics are shown as they happen.
    pub(crate) fn new(
        program: impl Fn(u64) + Send + Sync + 'static,
        longest_step: Option<Duration>,
    ) -> Self {
        Self {
            program: Arc::new(program),
            signs: Arc::new(Signs {
                is_watched: longest_step.is_none(),
                ..Signs::default()
            }),
            longest_step: longest_step.unwrap_or(Duration::MAX),
        }
    }

    pub(crate) fn run(&self, trial: Trial) -> Outcome {
        self.run_all(vec![trial], u64::MAX).remove(0).1
    }

    /// Makes the runs in order, until one fails or is refused, or they have cost the `budget`.
    pub(crate) fn run_all(&self, trials: Vec<Trial>, budget: u64) -> Vec<(Plan, Outcome)> {
        let mut batch = Batch {
            trials: trials.into(),
            budget,
            outcomes: Vec::new(),
            signs: Arc::clone(&self.signs),
        };
        while let Some(first) = batch.trials.front().map(|trial| trial.plan) {
            batch = match self.on_a_new_thread(batch) {
                Some(batch) => batch,
                None => return vec![(first, refusal(SILENT))],
            };
        }
        if let Some((_, last)) = batch.outcomes.last_mut().filter(|_| self.has_strayed()) {
            last.ending = Ending::Refused(STRAYED);
        }
        batch.outcomes
    }

    fn has_strayed(&self) -> bool {
        // Ordering: it publishes nothing.
        self.signs.has_strayed.load(Relaxed)
    }

    /// Why a deadlock may be none: a thread that std has spawned is not waited for, and may only now be starting.
    pub(crate) fn doubt(&self) -> Option<&'static str> {
        std::thread::sleep(Duration::from_millis(20));
        self.has_strayed().then_some(STRAYED)
    }

    /// Gives nothing back if the program stops taking steps.
    fn on_a_new_thread(&self, batch: Batch) -> Option<Batch> {
        let (program, (done, result)) = (Arc::clone(&self.program), mpsc::channel());
        let thread = std::thread::Builder::new().name("explored".into());
        let thread = thread.spawn(move || done.send(batch.run(program)).ok());
        let thread = thread.expect("the system has no thread for the explorer");
        loop {
            // Ordering: it is only looked at for a change.
            let pulse = self.signs.pulse.load(Relaxed);
            match result.recv_timeout(self.longest_step) {
                Err(mpsc::RecvTimeoutError::Timeout) if self.signs.pulse.load(Relaxed) == pulse => {
                    return None;
                }
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                batch => {
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                    return batch.ok();
                }
            }
        }
    }
}

fn refusal(reason: &'static str) -> Outcome {
    Outcome {
        ending: Ending::Refused(reason),
        steps: 0,
        cost: 0,
        loads: Default::default(),
    }
}

struct Batch {
    trials: VecDeque<Trial>,
    budget: u64,
    outcomes: Vec<(Plan, Outcome)>,
    signs: Arc<Signs>,
}

impl Batch {
    /// It may leave trials for another thread.
    fn run(self, program: Program) -> Self {
        panics::set_hook();
        forebay::explore::explore_this_thread(steering::steer);
        let mut config = Config::new();
        config.failure_persistence = FailurePersistence::None;
        config.max_steps = MaxSteps::None;
        config.silence_warnings = true;
        let batch = Rc::new(RefCell::new(self));
        let runner = shuttle::Runner::new(Driver(Rc::clone(&batch)), config);
        // It is a panic that `threads::live` did not see, as in a thread-local's destructor.
        if catch_unwind(AssertUnwindSafe(|| {
            runner.run(move || supervise(Arc::clone(&program)))
        }))
        .is_err()
        {
            current::try_with(|run| run.fail(Cause::Panic));
        }
        let mut batch = Rc::into_inner(batch)
            .expect("shuttle has dropped its scheduler")
            .into_inner();
        batch.collect();
        batch
    }

    fn collect(&mut self) {
        if let Some(run) = RUN.take() {
            let (plan, outcome) = (run.plan, run.into_outcome());
            self.budget = self.budget.saturating_sub(outcome.cost);
            if self.budget == 0 || matches!(outcome.ending, Ending::Failed(_) | Ending::Refused(_))
            {
                self.trials.clear();
            }
            self.outcomes.push((plan, outcome));
        }
    }
}

fn supervise(program: Program) {
    let rows = current::with(|run| run.plan.rows);
    let main = shuttle::thread::Builder::new().name("main".into());
    // As much as the main thread has on Linux.
    let main = main.stack_size(8 << 20);
    let spawn = || main.spawn(move || threads::live(|| program(rows)));
    let (_, main) = threads::spawn("thread", Some("main".into()), || drop(spawn()));
    current::with(|run| run.threads[main].identity.made_at = None);
    while current::with(|run| run.ending.is_none()) {
        current::with(|run| run.count_step(None));
        current::switch();
        for sleeper in current::with(Run::pass_time) {
            match sleeper {
                Sleeper::Thread(thread) => current::with(|run| run.wake(thread)),
                Sleeper::Task(waker) => waker.wake(),
            }
        }
    }
    // Shuttle would take those that are left for a deadlock, so it is told to stop.
    if current::with(|run| run.alive != 0) {
        current::switch();
    }
}

/// Answers shuttle's questions from the current run.
struct Driver(Rc<RefCell<Batch>>);

impl Scheduler for Driver {
    fn new_execution(&mut self) -> Option<shuttle::scheduler::Schedule> {
        let mut batch = self.0.borrow_mut();
        batch.collect();
        if std::thread::panicking() {
            return None;
        }
        let Trial {
            plan,
            schedule,
            patience,
        } = batch.trials.pop_front()?;
        forebay::explore::ThreadState::new(SUPERVISOR).swap();
        RUN.set(Some(Run::new(
            plan,
            schedule,
            patience,
            Arc::clone(&batch.signs),
        )));
        Some(shuttle::scheduler::Schedule::new(plan.schedule))
    }

    fn next_task(
        &mut self,
        tasks: &[&Task],
        _: Option<TaskId>,
        is_yielding: bool,
    ) -> Option<TaskId> {
        current::with(|run| {
            run.runnable.clear();
            for task in tasks {
                let number = usize::from(task.id());
                while run.threads.len() <= number {
                    run.add_thread(Identity {
                        noun: "thread",
                        name: task.name(),
                        made_at: None,
                    });
                }
                // Shuttle also offers those in `park`, to wake them for no reason, which could hide a hang.
                let thread = &run.threads[number];
                if number != SUPERVISOR
                    && (task.runnable() || thread.has_park_timeout && thread.is_woken)
                {
                    run.runnable.push(number);
                }
            }
            let is_shuttles_step = !std::mem::take(&mut run.is_switching);
            // Shuttle asks once more as the supervisor returns. To stop the run there would leak what is on its stack.
            let is_over = run.ending.is_some() && run.alive == 0 && run.runnable.is_empty();
            if run.threads.len() == 1 || is_over {
                return Some(SUPERVISOR.into());
            }
            run.thread().is_in_shuttle = is_shuttles_step;
            if is_shuttles_step {
                run.count_step(None);
            }
            if is_yielding {
                run.note_miss();
            }
            let picked = run.ending.is_none().then(|| run.pick())?;
            let number = run.give_turn(picked);
            // Shuttle asks before a step of its own, which may then unblock others.
            run.is_stale = run.threads[number].is_in_shuttle;
            if run.is_stale && !run.pollers.contains_key(&number) {
                run.pollers
                    .values_mut()
                    .for_each(|has_news| *has_news = true);
            }
            Some(number.into())
        })
    }

    fn next_u64(&mut self) -> u64 {
        current::with(|run| run.schedule.draw())
    }
}
