//! A node's script as Promela statements.

use forebay_model::process::script::walk;
use forebay_model::process::{Arm, Event, Step};

use super::channel::Channel;
use super::syntax::{atomic, guarded, one_of, repeat, repeat_while, sequence};
use super::thread::{Thread, leave_if};
use super::writing::Output;

impl Thread<'_> {
    /// A counter for each depth at which a loop may stand.
    pub fn script_locals(&self) -> String {
        let Some(steps) = &self.node.script else {
            return String::new();
        };
        let mut deepest = 0;
        walk(steps, 0, &mut |_, depth| deepest = deepest.max(depth));
        format!("int rounds[{}]", deepest + 1)
    }

    pub fn script(&self, steps: &[Step]) -> String {
        sequence([self.steps(steps, 0), "stop: todo = 0".into()])
    }

    fn input(&self, name: &str) -> &Channel<'_> {
        let mut inputs = self.inputs().zip(&self.node.inputs);
        let found = inputs.find(|(_, input)| *input == name);
        found.expect("a script reads only its node's inputs").0
    }

    fn output(&self, name: &str) -> Output<'_> {
        let found = self
            .outputs()
            .into_iter()
            .find(|output| output.queue.name == name);
        found.expect("a script writes only its node's outputs")
    }

    /// `loops` is the number of loops around the steps.
    fn steps(&self, steps: &[Step], loops: usize) -> String {
        sequence(steps.iter().map(|step| self.step(step, loops)))
    }

    fn step(&self, step: &Step, loops: usize) -> String {
        let rounds = format!("rounds[{loops}]");
        let round = |first: String, body| sequence([first, self.steps(body, loops + 1)]);
        match step {
            Step::Receive { queue, rows } => receive(self.input(queue), *rows),
            Step::Drain(queue) => {
                let input = self.input(queue);
                repeat([sequence([
                    fetch_or_leave(input),
                    format!("hand{} = 0", input.id),
                ])])
            }
            Step::Send { queue, rows } => self.output(queue).write(*rows),
            Step::Flush(queue) => self.output(queue).flush(),
            Step::CloseOutput(queue) => self.output(queue).close(),
            Step::CloseInput(queue) => self.input(queue).give_up(),
            Step::Stop => "goto stop".into(),
            Step::Break => "break".into(),
            // SPIN refuses a loop that holds nothing but jumps.
            Step::Repeat { times: None, body } => repeat([round(format!("{rounds} = 0"), body)]),
            Step::Repeat {
                times: Some(times),
                body,
            } => sequence([
                format!("{rounds} = {times}"),
                repeat_while(&format!("{rounds} > 0"), round(format!("{rounds}--"), body)),
            ]),
            Step::Each { queue, rows, body } => {
                let input = self.input(queue);
                repeat([round(
                    sequence([fetch_or_leave(input), receive(input, *rows)]),
                    body,
                )])
            }
            Step::Select { priority, arms } => self.select(*priority, arms, loops),
            // The guard commits the thread to a branch, even to one that then has to wait.
            Step::Choose(branches) => one_of(
                branches
                    .iter()
                    .map(|steps| guarded("true", self.steps(steps, loops))),
            ),
            other => unreachable!("{other:?} has no Promela"),
        }
    }

    fn select(&self, priority: bool, arms: &[Arm], loops: usize) -> String {
        let mut choices = Vec::new();
        let mut none_before = String::new();
        for Arm { on, then } in arms {
            let (ready, action) = self.event(on);
            let take = atomic(guarded(&format!("{none_before}{ready}"), action));
            choices.push(sequence([take, self.steps(then, loops)]));
            if priority {
                none_before += &format!("!{ready} && ");
            }
        }
        let end = |arm: &Arm| match &arm.on {
            Event::Receive(queue) => Some(self.event(&Event::End(queue.clone())).0),
            _ => None,
        };
        if let Some(ends) = arms.iter().map(end).collect::<Option<Vec<String>>>() {
            let leave = if loops > 0 { "break" } else { "skip" };
            choices.push(guarded(&ends.join(" && "), leave.into()));
        }
        one_of(choices)
    }

    /// When an arm is ready, and what it does then.
    fn event(&self, event: &Event) -> (String, String) {
        match event {
            Event::Receive(queue) => {
                let input @ Channel { id, .. } = self.input(queue);
                let action = sequence([input.fetch(), format!("hand{id}--")]);
                (format!("(hand{id} > 0 || waiting{id} > 0)"), action)
            }
            Event::Send(queue) => {
                let output = self.output(queue);
                (output.has_room(), output.write(1))
            }
            Event::End(queue) => {
                let input = self.input(queue);
                (
                    format!("(hand{} == 0 && {})", input.id, input.has_ended()),
                    String::new(),
                )
            }
            other => unreachable!("{other:?} has no Promela"),
        }
    }
}

fn fetch_or_leave(input: &Channel) -> String {
    sequence([input.fetch(), leave_if(&format!("hand{} == 0", input.id))])
}

fn receive(input: &Channel, rows: u64) -> String {
    let hand = format!("hand{}", input.id);
    let used =
        format!("stretch = MIN(todo, {hand}); {hand} = {hand} - stretch; todo = todo - stretch");
    sequence([
        format!("todo = {rows}"),
        repeat_while("todo > 0", sequence([fetch_or_leave(input), used])),
        "todo = 0; stretch = 0".into(),
    ])
}
