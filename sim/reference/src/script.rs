//! The rules of scripts, as further tasks of the interpreter.

use forebay_model::process::{Arm, Event, Node, Step};

use crate::graph::Graph;
use crate::interpreter::{State, Task, Thread};
use crate::script_task::{Script, Steps};

/// The way of a `Select` whose inputs have all ended.
const NO_ARM: usize = usize::MAX;

fn port(names: &[String], name: &String) -> usize {
    names.iter().position(|other| other == name).unwrap()
}

fn run(steps: &[Step]) -> Task<'_> {
    Task::Script(Script::Run(Steps(steps)))
}

fn receive<'a>(input: usize, rows: Option<u64>) -> [Task<'a>; 2] {
    [
        Task::Fetch(input),
        Task::Script(Script::Receive(input, rows)),
    ]
}

fn leave_loop(own: &mut Thread) {
    let is_end = |task: &Task| *task == Task::Script(Script::LoopEnd);
    if let Some(end) = own.tasks.iter().rposition(is_end) {
        own.tasks.truncate(end);
    }
}

fn begin<'a>(own: &mut Thread<'a>, node: &Node, step: &'a Step) {
    let input = |name| port(&node.inputs, name);
    let output = |name| port(&node.outputs, name);
    let mut then = |tasks: &[Script<'a>]| own.next(tasks.iter().copied().map(Task::Script));
    match step {
        Step::Receive { queue, rows } => own.next(receive(input(queue), Some(*rows))),
        Step::Drain(queue) => own.next(receive(input(queue), None)),
        Step::Send { queue, rows } => then(&[Script::Send(output(queue), *rows)]),
        Step::Flush(queue) => own.next([Task::Flush(output(queue))]),
        Step::CloseOutput(queue) => {
            then(&[Script::CloseOutput(output(queue))]);
            own.next([Task::Flush(output(queue))]);
        }
        Step::CloseInput(queue) => then(&[Script::CloseInput(input(queue))]),
        Step::Stop => own
            .tasks
            .retain(|task| !matches!(task, Task::Script(_) | Task::Fetch(_))),
        Step::Break => leave_loop(own),
        Step::Repeat { times, body } => {
            then(&[Script::Repeat(*times, Steps(body)), Script::LoopEnd])
        }
        Step::Each { queue, rows, body } => {
            then(&[
                Script::Each(input(queue), *rows, Steps(body)),
                Script::LoopEnd,
            ]);
            own.next([Task::Fetch(input(queue))]);
        }
        Step::Select { priority, arms } => then(&[Script::Select(*priority, Steps(arms))]),
        Step::Choose(branches) => then(&[Script::Choose(Steps(branches))]),
        other => panic!("no rule for {other:?}"),
    }
}

impl<'a> Graph<'a> {
    pub fn script_ways(&self, state: &State<'a>, thread: usize, task: Script) -> Vec<usize> {
        match task {
            Script::Choose(branches) => (0..branches.0.len()).collect(),
            Script::Select(priority, Steps(arms)) => {
                let is_over = |arm: &Arm| match &arm.on {
                    Event::Receive(queue) => {
                        self.is_ready(state, thread, &Event::End(queue.clone()))
                    }
                    _ => false,
                };
                if arms.iter().all(is_over) {
                    return vec![NO_ARM];
                }
                (0..arms.len())
                    .filter(|&arm| self.is_ready(state, thread, &arms[arm].on))
                    .take(if priority { 1 } else { arms.len() })
                    .collect()
            }
            _ => vec![0],
        }
    }

    fn is_ready(&self, state: &State<'a>, thread: usize, event: &Event) -> bool {
        let (index, own) = (self.node_of[thread], &state.threads[thread]);
        let node = &self.nodes[index];
        match event {
            Event::Receive(queue) => {
                let input = port(&node.inputs, queue);
                own.hand[input] > 0 || state.waiting(self.inputs[index][input]) > 0
            }
            Event::End(queue) => {
                let input = port(&node.inputs, queue);
                own.hand[input] == 0 && self.has_ended(state, self.inputs[index][input])
            }
            Event::Send(queue) => {
                let port = port(&node.outputs, queue);
                let (open, output) = (&own.open[port], &self.outputs[index][port]);
                let has_room = |&copy: &usize| self.can_hand_over(state, copy, output.bufferlen);
                open.closed
                    || open.rows + 1 < output.bufferlen
                    || output.copies.iter().all(has_room)
            }
            other => panic!("no rule for {other:?}"),
        }
    }

    pub fn perform_script(
        &self,
        state: &mut State<'a>,
        thread: usize,
        task: Script<'a>,
        way: usize,
    ) {
        let node = self.node_of[thread];
        let own = state.thread(thread);
        match task {
            Script::Run(Steps([step, rest @ ..])) => {
                own.next([run(rest)]);
                begin(own, &self.nodes[node], step);
            }
            Script::Receive(input, rows) if own.use_row(input) && rows != Some(1) => {
                own.next(receive(input, rows.map(|rows| rows - 1)))
            }
            Script::Send(port, left @ 1..) => own.next([
                Task::Write(port),
                Task::Script(Script::Send(port, left - 1)),
            ]),
            Script::CloseOutput(port) => own.open[port].closed = true,
            Script::CloseInput(input) => {
                own.hand[input] = 0;
                state.copies[self.inputs[node][input]] = None;
            }
            Script::Repeat(times, body) if times != Some(0) => {
                let again = Script::Repeat(times.map(|times| times - 1), body);
                own.next([run(body.0), Task::Script(again)]);
            }
            Script::Each(input, rows, body) if own.hand[input] > 0 => {
                own.next([run(body.0), Task::Fetch(input), Task::Script(task)]);
                own.next(receive(input, Some(rows)));
            }
            Script::Select(..) if way == NO_ARM => leave_loop(own),
            Script::Select(_, arms) => self.take_arm(state, thread, &arms.0[way]),
            Script::Choose(branches) => own.next([run(&branches.0[way])]),
            _ => {}
        }
    }

    /// The arm's row moves in the same instant in which the arm is found ready.
    fn take_arm(&self, state: &mut State<'a>, thread: usize, arm: &'a Arm) {
        let node = &self.nodes[self.node_of[thread]];
        state.thread(thread).next([run(&arm.then)]);
        match &arm.on {
            Event::Receive(queue) => {
                let input = port(&node.inputs, queue);
                self.fetch(state, thread, input);
                state.thread(thread).use_row(input);
            }
            Event::Send(queue) => {
                let others = state.threads[thread].tasks.len();
                state
                    .thread(thread)
                    .next([Task::Write(port(&node.outputs, queue))]);
                while state.threads[thread].tasks.len() > others {
                    self.perform(state, thread, 0);
                }
            }
            _ => {}
        }
    }
}
