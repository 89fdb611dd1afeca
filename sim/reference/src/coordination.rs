//! The steps that touch no queue: those on permits, on variables and on other nodes.

use forebay_model::process::Step;

use crate::graph::Graph;
use crate::interpreter::{State, Task, Thread, Waiter};

impl<'a> Graph<'a> {
    pub fn has_finished(&self, state: &State, node: usize) -> bool {
        (self.threads_of(node)).all(|thread| state.threads[thread].tasks.is_empty())
    }

    /// Whether every node that must finish has.
    pub fn is_done(&self, state: &State) -> bool {
        (state.threads.iter().zip(&self.node_of)).all(|(thread, &node)| {
            self.nodes[node].daemon || matches!(thread.tasks.last(), None | Some(Task::AwaitStart))
        })
    }

    pub fn can_coordinate(&self, state: &State, step: &Step) -> bool {
        match step {
            Step::Wait(nodes) => {
                (nodes.iter()).all(|name| self.has_finished(state, self.named(name)))
            }
            _ => true,
        }
    }

    pub fn coordinate(&self, state: &mut State<'a>, thread: usize, step: &Step) {
        match step {
            Step::Acquire { permits, count } => {
                if !state.permits(permits).arrive((thread, None), *count) {
                    state.thread(thread).next([Task::AwaitPermits]);
                }
            }
            Step::Release { permits, count } => {
                let served = state.permits(permits).release(*count);
                self.serve(state, served);
            }
            Step::Start(name) => {
                for started in self.threads_of(self.named(name)) {
                    self.let_go(state, started, Task::AwaitStart);
                }
            }
            Step::Spawn(name) => self.spawn(state, self.named(name)),
            Step::Wait(_) => {}
            Step::Set { variable, value } => *state.variable(variable) = *value,
            Step::Add { variable, amount } => *state.variable(variable) += *amount,
            other => panic!("no rule for {other:?}"),
        }
    }

    pub fn serve(&self, state: &mut State<'a>, served: Vec<Waiter>) {
        for (thread, arm) in served {
            match arm {
                Some(arm) => _ = state.thread(thread).claims.insert(arm, true),
                None => self.let_go(state, thread, Task::AwaitPermits),
            }
        }
    }

    /// Ends the thread's wait, if it waits so.
    fn let_go(&self, state: &mut State<'a>, thread: usize, wait: Task<'a>) {
        if state.threads[thread].tasks.last() == Some(&wait) {
            state.thread(thread).tasks.pop();
            self.settle(state, thread);
        }
    }

    fn spawn(&self, state: &mut State<'a>, node: usize) {
        let is_free = |&thread: &usize| state.threads[thread].tasks.is_empty();
        match self.threads_of(node).find(is_free) {
            Some(thread) => {
                *state.thread(thread) = Thread::new(&self.nodes[node]);
                self.settle(state, thread);
            }
            None => state.common.change().lacks_a_thread = true,
        }
    }
}
