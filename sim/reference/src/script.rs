//! The rules of scripts, as further tasks of the interpreter.

use forebay_model::process::{Node, Step};

use crate::graph::{Graph, port};
use crate::interpreter::{State, Task, Thread};
use crate::script_task::{Script, Steps};
use crate::select::NO_ARM;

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
        _ => then(&[Script::Coordinate(Steps(std::slice::from_ref(step)))]),
    }
}

impl<'a> Graph<'a> {
    pub fn script_ways(&self, state: &State<'a>, thread: usize, task: Script) -> Vec<usize> {
        match task {
            Script::Choose(branches) => (0..branches.0.len()).collect(),
            Script::Select(priority, Steps(arms)) => {
                self.select_ways(state, thread, priority, arms)
            }
            Script::Coordinate(Steps([step])) if !self.can_coordinate(state, step) => Vec::new(),
            _ => vec![0],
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
        let running = state.thread(thread);
        match task {
            Script::Run(Steps([step, rest @ ..])) => {
                running.next([run(rest)]);
                begin(running, &self.nodes[node], step);
            }
            Script::Receive(input, rows) if running.use_row(input) && rows != Some(1) => {
                running.next(receive(input, rows.map(|rows| rows - 1)))
            }
            Script::Send(port, left @ 1..) => running.next([
                Task::Write(port),
                Task::Script(Script::Send(port, left - 1)),
            ]),
            Script::CloseOutput(port) => self.close_output(state, thread, port),
            Script::CloseInput(input) => self.close_input(state, thread, input),
            Script::Coordinate(Steps([step])) => self.coordinate(state, thread, step),
            Script::Repeat(times, body) if times != Some(0) => {
                let again = Script::Repeat(times.map(|times| times - 1), body);
                running.next([run(body.0), Task::Script(again)]);
            }
            Script::Each(input, rows, body) if running.hand[input] > 0 => {
                running.next([run(body.0), Task::Fetch(input), Task::Script(task)]);
                running.next(receive(input, Some(rows)));
            }
            Script::Select(..) if way == NO_ARM => leave_loop(running),
            Script::Select(_, arms) => {
                let stays = !self.choose_arm(state, thread, arms.0, way);
                state
                    .thread(thread)
                    .next(stays.then_some(Task::Script(task)));
            }
            Script::Choose(branches) => running.next([run(&branches.0[way])]),
            _ => {}
        }
    }
}
