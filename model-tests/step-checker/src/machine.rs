//! Threads that move only when told to.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};

use crate::running::{Context, RUNNING};

const STACK_BYTES: usize = 1 << 20;

std::thread_local! {
    /// Mapping a stack costs more than a whole execution does.
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// A set of threads, numbered from 0 in the order of spawning.
#[derive(Default)]
pub struct Machine {
    threads: Vec<(Coroutine<(), (), ()>, Rc<Context>)>,
}

/// A thread of a [`Machine`], and the place for its result.
pub struct Task<T> {
    /// The thread's number.
    pub thread: usize,
    result: Rc<Cell<Option<T>>>,
}

/// Why [`Machine::run`] could not finish every thread.
#[derive(Debug, PartialEq, Eq)]
pub enum Stuck {
    /// These threads sleep, and all others have finished.
    Asleep(Vec<usize>),
    /// The steps allowed ran out.
    StillRunning,
}

impl<T> Task<T> {
    /// What the thread returned. Panics if it has not finished.
    pub fn result(self) -> T {
        self.result.take().expect("the thread has not finished")
    }
}

impl Machine {
    /// Adds a thread, and runs it to just before its first step.
    pub fn spawn<T: 'static>(&mut self, body: impl FnOnce() -> T + 'static) -> Task<T> {
        let (context, result) = (Rc::<Context>::default(), Rc::<Cell<Option<T>>>::default());
        let (own, place) = (context.clone(), result.clone());
        let stack = SPARE_STACKS.with_borrow_mut(Vec::pop);
        let stack = stack.unwrap_or_else(|| DefaultStack::new(STACK_BYTES).expect("out of memory"));
        let coroutine = Coroutine::with_stack(stack, move |yielder: &Yielder<(), ()>, ()| {
            own.yielder.set(Some(yielder.into()));
            place.set(Some(body()));
            drop(own.locals.take());
            own.yielder.set(None);
        });
        let thread = self.threads.len();
        self.threads.push((coroutine, context));
        self.step(thread);
        Task { thread, result }
    }

    /// Whether `thread` has returned.
    pub fn is_finished(&self, thread: usize) -> bool {
        self.threads[thread].0.done()
    }

    /// Whether `thread` can take a step: it has not finished, and awaits no token or lock.
    pub fn is_runnable(&self, thread: usize) -> bool {
        !self.is_finished(thread) && !self.threads[thread].1.sleeper.is_asleep()
    }

    /// Lets a runnable `thread` take one step. If it panics, so does this call.
    pub fn step(&mut self, thread: usize) {
        struct Restore(Rc<Context>);
        impl Drop for Restore {
            fn drop(&mut self) {
                RUNNING.set(self.0.clone());
            }
        }
        assert!(self.is_runnable(thread), "thread {thread} cannot move");
        let (coroutine, context) = &mut self.threads[thread];
        let _caller = Restore(RUNNING.replace(context.clone()));
        coroutine.resume(());
    }

    /// Runs all threads to their ends. Before each step, `choose` gets the runnable threads in
    /// rising order, and returns one of them.
    pub fn run(
        &mut self,
        most_steps: u64,
        mut choose: impl FnMut(&[usize]) -> usize,
    ) -> Result<(), Stuck> {
        let all = 0..self.threads.len();
        let mut runnable = Vec::with_capacity(all.len());
        for _ in 0..most_steps {
            runnable.clear();
            runnable.extend(all.clone().filter(|&thread| self.is_runnable(thread)));
            if runnable.is_empty() {
                let asleep: Vec<_> = all.filter(|&thread| !self.is_finished(thread)).collect();
                return if asleep.is_empty() {
                    Ok(())
                } else {
                    Err(Stuck::Asleep(asleep))
                };
            }
            self.step(choose(&runnable));
        }
        Err(Stuck::StillRunning)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        for (coroutine, _) in self.threads.drain(..) {
            if coroutine.done() {
                SPARE_STACKS.with_borrow_mut(|spare| spare.push(coroutine.into_stack()));
            } else {
                // The code under test does not expect to unwind from an atomic access.
                std::mem::forget(coroutine);
            }
        }
    }
}
